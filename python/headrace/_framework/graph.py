"""The graph that a program builds. Its nodes live in the engine."""

from __future__ import annotations

import contextlib
import re
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

from headrace import _core, _protos, errors
from headrace._framework.attrs import STRING, Attr, from_protos
from headrace._framework.device_spec import DeviceSpec
from headrace._framework.operand import Symbolic
from headrace._framework.operation import Operation
from headrace._framework.scope_state import ControlBlock, DeviceRequest, NodeScope, ScopeState
from headrace._framework.spelling import Spelling
from headrace._framework.stacks import Default, stacks
from headrace._framework.tensor import Tensor

__all__ = ["Graph"]

_is_valid_at_root = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_.\-/]*").fullmatch
_is_valid_in_scope = re.compile(r"[A-Za-z0-9_.\-/]+").fullmatch


class Graph:
    """Operations and the tensors between them, with collections and scopes for building more.

    Any thread may add operations, and each has its own scopes.
    """

    # With an operation's own seed, or else its place in the graph, this fixes its random numbers.
    seed: int | None = None
    # For the body of a function, the graph that the function belongs to.
    _outer: Graph | None = None

    def __init__(self) -> None:
        self._handle = _core.Graph()
        self._state = ScopeState()
        # Held while nodes are added or wrapped, so that each gets one wrapper.
        self._lock = threading.RLock()
        # By index. A node that the engine added is wrapped when it is first asked for.
        self._operations: dict[int, Operation] = {}
        self._collections: dict[Any, list[Any]] = {}
        self._unfeedable: set[Tensor] = set()
        self._unfetchable: set[Operation] = set()
        # What the graph's PyFunc nodes call, which lives as long as the graph does.
        self._host_functions: list[object] = []
        # The gradients that only this graph's nodes ask for, by name.
        self._gradient_functions: dict[str, Callable[..., Any]] = {}
        self._spelling = Spelling()
        self._finalized = False

    @property
    def version(self) -> int:
        """A number that grows as operations are added: how many there are."""
        return self._handle.num_nodes()

    def _position(self) -> int:
        """The next node's place, which seeds a random op."""
        return self.version

    def _move_to(self, position: int) -> None:
        """Set the next node's place. Only a function's body numbers its nodes out of order."""

    @property
    def finalized(self) -> bool:
        """Whether `finalize` has been called."""
        return self._finalized

    @property
    def building_function(self) -> bool:
        """Whether this graph is the body of a function."""
        return self._outer is not None

    @property
    def graph_def_versions(self) -> Any:
        """The VersionDef that `as_graph_def` writes."""
        return _protos.VersionDef.FromString(self._handle.versions())

    def finalize(self) -> None:
        """Make the graph read-only, so that a stray new operation raises RuntimeError."""
        self._finalized = True

    def _unsafe_unfinalize(self) -> None:
        """Undo `finalize`. Programs call it by this name."""
        self._finalized = False

    def switch_to_thread_local(self) -> None:
        """Give each thread its own scopes, as it always has here."""

    def as_default(self) -> AbstractContextManager[Graph, None]:
        """Return a context in which this is the current thread's default graph."""
        # Inside a function, that is where the graph's tensors are used.
        current = stacks.graphs[-1] if stacks.graphs else self
        return Default("graphs", current if current._is_inside(self) else self)

    def _is_inside(self, graph: Graph) -> bool:
        """Whether this is the body of a function of `graph`, directly or not."""
        return self._outer is not None and (self._outer is graph or self._outer._is_inside(graph))

    def as_graph_def(self, from_version: int | None = None, add_shapes: bool = False) -> Any:
        """Return the graph as a GraphDef.

        `from_version` leaves out the operations that the graph had at that `version`, and
        `add_shapes` gives each node an `_output_shapes` attribute.
        """
        graph_def = _protos.GraphDef.FromString(self._handle.graph_def(bool(add_shapes)))
        del graph_def.node[: from_version or 0]
        return graph_def

    def _repr_svg_(self) -> str | None:
        """The picture that a notebook shows."""
        from headrace._graphs.drawing import notebook_picture

        return notebook_picture(self)

    # Adding operations.

    def create_op(
        self,
        op_type: str,
        inputs: Sequence[Tensor],
        dtypes: Any = None,
        input_types: Any = None,
        name: str | None = None,
        attrs: Mapping[str, Any] | None = None,
        op_def: Any = None,
        compute_shapes: bool = True,
        compute_device: bool = True,
    ) -> Operation:
        """Add an operation under the open scopes. `attrs` holds AttrValue messages.

        Types that are given must be those that the op has. The registry already knows what `op_def`
        would tell, and shapes are always inferred.
        """
        outputs, values = self._as_outputs(inputs), from_protos(attrs or {})
        node_name = self._new_node_name(op_type if name is None else name)
        with contextlib.nullcontext() if compute_device else self.device(None):
            op = self._add_op(op_type, node_name, outputs, values)
        op._check_types(input_types, dtypes)
        return op

    def _add_op(
        self, op_type: str, name: str, inputs: list[tuple[int, int]], attrs: list[Attr]
    ) -> Operation:
        """Add an operation under the open scopes. `name` comes from `_new_node_name`."""
        state = self._state
        scope = state.node_scope(inputs)
        if op_type in state.gradient_names:
            attrs = [*attrs, ("_gradient_op_type", STRING, state.gradient_names[op_type].encode())]
        with self._lock:
            index, output_types = self._add_node(op_type, name, inputs, attrs, scope)
            op = object.__new__(Operation)._attach(self, index, name, op_type, output_types)
        for block in state.control_blocks:
            block.members.add(index)
        if state.device_functions:
            state.apply_device_functions(op)
        return op

    def _add_node(
        self,
        op_type: str,
        name: str,
        inputs: list[tuple[int, int]],
        attrs: list[Attr],
        scope: NodeScope,
    ) -> tuple[int, list[int]]:
        self._check_not_finalized()
        try:
            return self._handle.add_node(op_type, name, inputs, attrs, scope)
        except (errors.InvalidArgumentError, errors.OutOfRangeError) as error:
            raise ValueError(error.message) from None

    @contextlib.contextmanager
    def _node_scope(self) -> Iterator[NodeScope]:
        """Yield the open scopes, for a call into the engine that adds nodes under them."""
        self._check_not_finalized()
        state = self._state
        with self._lock:
            first = self.version
            try:
                yield state.node_scope()
            except errors.InvalidArgumentError as error:
                raise ValueError(error.message) from None
            added = range(first, self.version)
        for block in state.control_blocks:
            block.members.update(added)
        if state.device_functions:
            for op in self._operations_at(added):
                if state.colocated_with or not op._colocated_with:
                    state.apply_device_functions(op)

    def _check_not_finalized(self) -> None:
        if self._finalized:
            raise RuntimeError("The graph is finalized and cannot be modified")

    def _as_outputs(self, tensors: Iterable[Tensor]) -> list[tuple[int, int]]:
        """Return tensors as the bindings name them, having checked that they are in this graph."""
        outputs = []
        for tensor in tensors:
            if not isinstance(tensor, Tensor):
                raise TypeError(f"Expected a Tensor, got {tensor!r}")
            outputs.append((tensor if tensor._graph is self else self._capture(tensor))._output)
        return outputs

    def _capture(self, tensor: Tensor) -> Tensor:
        """Return what stands here for another graph's tensor. Only a function's body has that."""
        raise ValueError(f"{tensor!r} is not an element of this graph")

    # Finding operations and tensors.

    def get_operations(self) -> list[Operation]:
        """Return all the operations, in the order in which they were added."""
        return self._operations_at(range(self.version))

    def get_operation_by_name(self, name: str) -> Operation:
        """Return the operation that has this name, or raise KeyError."""
        if not isinstance(name, str):
            raise TypeError(f"The name of an operation is a string, not {name!r}")
        if ":" in name:
            raise ValueError(f"{name!r} is the name of a tensor, not of an operation")
        index = self._handle.find(name)
        if index is None:
            hint = self._spelling.nearest(name, self._operation_names())
            raise KeyError(f"The name {name!r} refers to an Operation not in the graph.{hint}")
        return self._operation(index)

    def get_tensor_by_name(self, name: str) -> Tensor:
        """Return the tensor that has a name such as "logits:0", or raise KeyError."""
        if not isinstance(name, str):
            raise TypeError(f"The name of a tensor is a string, not {name!r}")
        op_name, colon, index = name.partition(":")
        if not colon or not index.isdecimal():
            raise ValueError(f"{name!r} is not the name of a tensor, which is 'operation:index'")
        if (found := self._handle.find(op_name)) is None:
            hint = self._spelling.nearest(op_name, self._operation_names(), ":0")
        elif int(index) >= len(outputs := self._operation(found)._outputs):
            hint = f" The operation {op_name!r} has {len(outputs)} outputs."
        else:
            return outputs[int(index)]
        raise KeyError(f"The name {name!r} refers to a Tensor which does not exist.{hint}")

    def _operation_names(self) -> Iterator[str]:
        return (self._handle.describe(index)[0] for index in range(self.version))

    def as_graph_element(
        self, obj: Any, allow_tensor: bool = True, allow_operation: bool = True
    ) -> Tensor | Operation:
        """Return the tensor or operation of this graph that `obj` is, names or stands for."""
        if not (allow_tensor or allow_operation):
            raise ValueError("allow_tensor and allow_operation cannot both be False")
        if hasattr(obj, "_as_graph_element"):
            obj = obj._as_graph_element()
        if isinstance(obj, (str, bytes)):
            name = obj.decode() if isinstance(obj, bytes) else obj
            if allow_tensor and (":" in name or not allow_operation):
                return self.get_tensor_by_name(name)
            return self.get_operation_by_name(name)
        if (allow_tensor and isinstance(obj, Tensor)) or (
            allow_operation and isinstance(obj, Operation)
        ):
            if obj._graph is not self:
                raise ValueError(f"{obj!r} is not an element of this graph")
            return obj
        wanted = ["a Tensor"] * allow_tensor + ["an Operation"] * allow_operation
        raise TypeError(f"Cannot convert {type(obj).__name__} to {' or '.join(wanted)}")

    def _as_operation(self, obj: Any) -> Operation:
        """Return the operation that `obj` is, or that computes it."""
        if isinstance(obj, Symbolic):
            obj = obj.op  # type: ignore[attr-defined]
        element = self.as_graph_element(obj)
        return element.op if isinstance(element, Tensor) else element

    def _operation(self, index: int) -> Operation:
        op = self._operations.get(index)
        if op is not None:
            return op
        with self._lock:
            return self._operations.get(index) or object.__new__(Operation)._attach(
                self, index, *self._handle.describe(index)
            )

    def _operations_at(self, indices: Iterable[int]) -> list[Operation]:
        return [self._operation(index) for index in indices]

    def _tensor(self, output: tuple[int, int]) -> Tensor:
        return self._operation(output[0])._outputs[output[1]]

    # Feeding and fetching.

    def prevent_feeding(self, tensor: Tensor) -> None:
        """Make feeding `tensor` an error."""
        self._unfeedable.add(tensor)

    def is_feedable(self, tensor: Tensor) -> bool:
        """Whether `tensor` may be fed."""
        return tensor not in self._unfeedable and not (
            isinstance(tensor, Tensor) and _core.is_in_loop(tensor.graph._handle, tensor.op._index)
        )

    def prevent_fetching(self, op: Operation) -> None:
        """Make fetching `op`, or one of its outputs, an error."""
        self._unfetchable.add(op)

    def is_fetchable(self, tensor_or_op: Tensor | Operation) -> bool:
        """Whether a tensor or an operation may be fetched."""
        op = tensor_or_op.op if isinstance(tensor_or_op, Tensor) else tensor_or_op
        return op not in self._unfetchable and not op._is_in_control_flow()

    # Collections.

    @property
    def collections(self) -> list[Any]:
        """The names of the collections."""
        return list(self._collections)

    def get_all_collection_keys(self) -> list[str]:
        """Return the names of the collections, but only those that are strings."""
        return [key for key in self.collections if isinstance(key, str)]

    def add_to_collection(self, name: Hashable, value: Any) -> None:
        """Append `value` to a collection."""
        self._check_not_finalized()
        self.get_collection_ref(name).append(value)

    def add_to_collections(self, names: str | Iterable[Hashable], value: Any) -> None:
        """Append `value` once to each of several collections."""
        for name in [names] if isinstance(names, str) else dict.fromkeys(names):
            self.add_to_collection(name, value)

    def get_collection_ref(self, name: Hashable) -> list[Any]:
        """Return a collection's own list, so that changing it changes the collection."""
        return self._collections.setdefault(name, [])

    def get_collection(self, name: Hashable, scope: str | None = None) -> list[Any]:
        """Copy a collection, or the items whose names start with the pattern `scope`."""
        items = list(self._collections.get(name, ()))
        if scope is None:
            return items
        return [item for item in items if hasattr(item, "name") and re.match(scope, item.name)]

    def clear_collection(self, name: Hashable) -> None:
        """Remove a collection."""
        self._check_not_finalized()
        self._collections.pop(name, None)

    # Names.

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        """Return `name` inside the current name scope, with a suffix if it has been used."""
        return self._handle.unique_name(self._state.prefix + name, mark_as_used)

    def get_name_scope(self) -> str:
        """Return the current name scope, without its last slash."""
        return self._state.prefix[:-1]

    @contextlib.contextmanager
    def name_scope(self, name: str | None) -> Iterator[str]:
        """Prefix the names of new operations, and yield the prefix.

        A name that ends in a slash is the whole prefix, and None or "" returns to the root.
        """
        prefix = self._new_prefix(name)
        with self._state.override(prefix=prefix):
            yield prefix

    def _new_prefix(self, name: str | bytes | None) -> str:
        return self._new_node_name(name) + "/" if name else ""

    def _new_node_name(self, name: str | bytes) -> str:
        """Claim a full name. One that ends in a slash is that of a scope, claimed already."""
        if isinstance(name, bytes):
            name = name.decode()
        elif not isinstance(name, str):
            raise TypeError(f"The name of an operation or a scope must be a string, not {name!r}")
        prefix = self._state.prefix
        if not (_is_valid_in_scope if prefix else _is_valid_at_root)(name):
            raise ValueError(f"{name!r} is not a valid name for an operation or a scope")
        return name[:-1] if name[-1] == "/" else self._handle.unique_name(prefix + name, True)

    # Other scopes.

    @contextlib.contextmanager
    def device(self, device_name_or_function: DeviceRequest | None) -> Iterator[None]:
        """Ask for a device for new operations.

        A name or a DeviceSpec gives the parts that inner scopes leave open. A function takes each
        operation and returns its device. None cancels the scopes outside.
        """
        state, request = self._state, device_name_or_function
        device, functions = "", state.device_functions
        outer = DeviceSpec.from_string(state.device)
        if request is None:
            functions = ()
        elif isinstance(request, DeviceSpec):
            device = outer.make_merged_spec(request).to_string()
        elif isinstance(request, str):
            device = outer.make_merged_spec(DeviceSpec.from_string(request)).to_string()
        elif callable(request):
            functions = (request, outer, *functions) if state.device else (request, *functions)
        else:
            raise TypeError(f"A device is a string, a DeviceSpec or a function, not {request!r}")
        with state.override(device=device, device_functions=functions):
            yield

    @contextlib.contextmanager
    def colocate_with(self, op: Any, ignore_existing: bool = False) -> Iterator[None]:
        """Put new operations on the device of `op`, whatever the device scopes outside ask for.

        `ignore_existing` cancels the colocation scopes outside, and then `op` may be None.
        """
        if op is None and not ignore_existing:
            raise ValueError("colocate_with(None) needs ignore_existing=True")
        state = self._state
        names, device = (
            ((), "") if ignore_existing else (state.colocated_with, state.colocated_device)
        )
        if op is not None:
            op = self._as_operation(op)
            names = tuple(sorted({*names, *(op._colocated_with or [op.name])}))
            device = device or op.device
        with state.override(
            colocated_with=names, colocated_device=device, device="", device_functions=()
        ):
            yield

    def control_dependencies(
        self, control_inputs: Iterable[Any] | None
    ) -> AbstractContextManager[None]:
        """Return a context whose new operations run after `control_inputs`.

        None cancels the control dependencies outside, and leaves any control flow.
        """
        state = self._state
        if control_inputs is None:
            return state.override(control_blocks=(), control_context=None)
        current = {index for block in state.control_blocks for index in block.inputs}
        indices = dict.fromkeys(self._as_operation(each)._index for each in control_inputs)
        block = ControlBlock([index for index in indices if index not in current], set())
        return state.override(control_blocks=(*state.control_blocks, block))

    @contextlib.contextmanager
    def container(self, container_name: str) -> Iterator[str]:
        """Have new stateful operations keep their state in the named container."""
        with self._state.override(container=container_name):
            yield container_name

    def gradient_override_map(self, op_type_map: dict[str, str]) -> AbstractContextManager[None]:
        """Return a context whose new operations of the given types use other gradients.

        Each is named as in `RegisterGradient`, or by the op that it belongs to.
        """
        if not isinstance(op_type_map, dict) or not all(
            isinstance(name, str) for pair in op_type_map.items() for name in pair
        ):
            raise TypeError(f"op_type_map must map strings to strings, but is {op_type_map!r}")
        return self._state.override(gradient_names=self._state.gradient_names | op_type_map)
