"""tf.train.Checkpoint, which saves the variables that some objects lead to."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from headrace import dtypes, errors
from headrace._checkpoints import object_graph, state
from headrace._checkpoints.reader import CheckpointReader
from headrace._checkpoints.saveables import SaveableObject, SaveSpec
from headrace._checkpoints.saver import Saver
from headrace._control_flow import no_op
from headrace._file_system import Path, local_path
from headrace._framework import Tensor, constant, device, get_default_session, init_scope
from headrace._variables.variable import Variable


class Checkpoint:
    """Saves and restores its attributes, which start as the keywords, and what they lead to.

    They may be variables, mutable tables, optimizers, layers, templates, modules, other
    checkpoints, and lists and dicts of those. A value is found again by the attributes on the way
    to it, whatever its variable is called.
    """

    def __init__(self, **kwargs: Any) -> None:
        self._save_counter: Any = None
        self._savers: dict[Any, Saver] = {}
        for name, item in sorted(kwargs.items()):
            if not (isinstance(item, list | Mapping) or object_graph.is_tracked(item)):
                raise ValueError(f"A Checkpoint cannot hold {name}={item!r}, which it cannot save")
            setattr(self, name, item)

    @property
    def save_counter(self) -> Any:
        """The variable that counts the calls of `save`. It is made on first use."""
        self._make_counter()
        return self._save_counter

    def save(self, file_prefix: Path, session: Any = None) -> str:
        """Write a checkpoint with its number after the prefix, and make it the folder's latest."""
        prefix = self.write(f"{local_path(file_prefix)}-{self._count(session)}", session)
        state.update_relative_state(os.path.dirname(prefix), [prefix], None)
        return prefix

    def write(self, file_prefix: Path, session: Any = None) -> str:
        """Write a checkpoint under exactly this prefix, and neither count it nor list it."""
        session = session_or_default(session)
        with session.graph.as_default():
            graph, values = object_graph.describe(self)
            saver = self._saver(values, graph.SerializeToString())
        return str(saver.save(session, file_prefix, write_meta_graph=False, write_state=False))

    def restore(self, save_path: Path | None) -> RestoreStatus:
        """Open a checkpoint, or none. No variable changes until the result is told to run."""
        self._make_counter()
        return RestoreStatus(self, save_path)

    def _checkpoint_children(self) -> dict[str, Any]:
        children = dict(vars(self))
        children["save_counter"] = children.pop("_save_counter")
        return children

    def _make_counter(self) -> None:
        if self._save_counter is None:
            with init_scope(), device("/cpu:0"):
                self._save_counter = Variable(
                    0, False, name="save_counter", dtype=dtypes.int64, use_resource=True
                )
                self._increment = self._save_counter.assign_add(1, read_value=False)

    def _count(self, session: Any) -> int:
        """Add one to the counter, and return it."""
        session = session_or_default(session)
        with session.graph.as_default():
            self._make_counter()
        try:
            session.run(self._increment)
        except errors.FailedPreconditionError:  # It was made after the others were initialized.
            session.run(self._save_counter.initializer)
            session.run(self._increment)
        return int(session.run(self._save_counter))

    def _saver(self, values: Mapping[str, Any], graph: bytes | None = None) -> Saver:
        """A saver of values by their keys. It is kept, so that repeating a save adds no nodes."""
        identity = (graph, *((key, id(item)) for key, item in values.items()))
        if identity not in self._savers:
            with init_scope():
                named: dict[str, Any] = {
                    key: item if isinstance(item, Variable) else _Renamed(item._saveable, key)
                    for key, item in values.items()
                }
                if graph is not None:
                    named[object_graph.GRAPH_KEY] = _Constant(graph, object_graph.GRAPH_KEY)
                self._savers[identity] = Saver(named, allow_empty=True)
        return self._savers[identity]


class RestoreStatus:
    """A checkpoint that is ready to be restored. Objects that are added meanwhile take part."""

    def __init__(self, root: Checkpoint, save_path: Path | None) -> None:
        self._root = root
        self._prefix = None if save_path is None else local_path(save_path)
        self._graph = None
        self._names: set[str] = set()
        if self._prefix is not None:
            reader = CheckpointReader(self._prefix)
            self._graph = object_graph.read_graph(reader, self._prefix)
            self._names = set(reader.get_variable_to_shape_map())
            root._saver(self._found())  # The graph may be finalized before the restore is run.

    def run_restore_ops(self, session: Any = None) -> None:
        """Give the variables that have a value in the checkpoint that value."""
        self._require_checkpoint()
        session = session_or_default(session)
        with session.graph.as_default():
            values = self._found()
            if self._graph is None:  # By names a value is required, as it is by a Saver.
                values |= {object_graph.name_of(item): item for item in self._absent(False)}
            self._root._saver(values).restore(session, self._prefix)

    def initialize_or_restore(self, session: Any = None) -> None:
        """Restore what the checkpoint has, if there is one, and initialize the other variables."""
        session = session_or_default(session)
        if self._prefix is not None:
            self.run_restore_ops(session)
        with session.graph.as_default():
            session.run([item.initializer for item in self._absent() if isinstance(item, Variable)])

    def assert_consumed(self) -> RestoreStatus:
        """Raise AssertionError unless each variable has a value, and each value a variable."""
        self.assert_existing_objects_matched()
        stored = object_graph.stored_values(self._graph).values() if self._graph else ()
        if unused := {value.checkpoint_key for value in stored} - self._found().keys():
            raise AssertionError(f"Nothing takes these values of {self._prefix}: {sorted(unused)}")
        return self

    def assert_existing_objects_matched(self) -> RestoreStatus:
        """Raise AssertionError unless each variable has a value in the checkpoint."""
        self._require_checkpoint()
        if absent := [object_graph.name_of(item) for item in self._absent(False)]:
            raise AssertionError(f"The checkpoint {self._prefix} has no value for {absent}")
        return self

    def assert_nontrivial_match(self) -> RestoreStatus:
        """Raise AssertionError if no variable has a value in the checkpoint."""
        self._require_checkpoint()
        if not self._found():
            raise AssertionError(f"Nothing matches the checkpoint {self._prefix}")
        return self

    def expect_partial(self) -> RestoreStatus:
        """Allow values that nothing takes. Only the assertions ever object to those."""
        return self

    def _require_checkpoint(self) -> None:
        if self._prefix is None:
            raise AssertionError("There is no checkpoint to restore: save_path is None")

    def _found(self) -> dict[str, Any]:
        """The variables and tables that have a value in the checkpoint, by its key."""
        if self._graph is None:
            items = object_graph.describe(self._root)[1].values()
            named = {object_graph.name_of(item): item for item in items}
            return {n: item for n, item in named.items() if self._names & {n, f"{n}-keys"}}
        matched = object_graph.match(self._graph, self._root)
        firsts: dict[int, tuple[str, Any]] = {}  # Several ways may lead to one variable.
        for number, value in object_graph.stored_values(self._graph).items():
            if object_graph.has_value(item := matched.get(number)):
                firsts.setdefault(id(item), (value.checkpoint_key, item))
        return dict(firsts.values())

    def _absent(self, with_counter: bool = True) -> list[Any]:
        """The variables and tables that have none. `write` and a Saver leave the counter out."""
        passed = {id(item) for item in self._found().values()}
        if not with_counter:
            passed.add(id(self._root.save_counter))
        items = object_graph.describe(self._root)[1].values()
        return [item for item in items if id(item) not in passed]


def session_or_default(session: Any) -> Any:
    """The given session, or else the default one. Raises ValueError if there is neither."""
    if session is None and (session := get_default_session()) is None:
        raise ValueError("A Checkpoint needs a session, and there is no default one")
    return session


class _Renamed(SaveableObject):
    """Another saveable object, whose tensors' names start with `name` in place of its own."""

    def __init__(self, inner: SaveableObject, name: str) -> None:
        specs = [
            SaveSpec(spec.tensor, spec.slice_spec, name + spec.name.removeprefix(inner.name))
            for spec in inner.specs
        ]
        super().__init__(inner.op, specs, name)
        self._inner = inner

    def restore(self, restored_tensors: Sequence[Tensor], restored_shapes: Any) -> Any:
        return self._inner.restore(restored_tensors, restored_shapes)


class _Constant(SaveableObject):
    """Bytes that are saved, and never restored."""

    def __init__(self, value: bytes, name: str) -> None:
        with device("/cpu:0"):
            tensor = constant(value)
        super().__init__(tensor, [SaveSpec(tensor, "", name)], name)

    def restore(self, restored_tensors: Sequence[Tensor], restored_shapes: Any) -> Any:
        return no_op()
