"""The nodes of a graph."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from headrace import _core, _protos, dtypes, errors
from headrace._framework import attrs
from headrace._framework.device_spec import DeviceSpec
from headrace._framework.scope_state import NodeScope, lines_of, user_line
from headrace._framework.stacks import session_for
from headrace._framework.tensor import Tensor

if TYPE_CHECKING:
    from headrace._framework.graph import Graph

__all__ = ["Operation"]


class Operation:
    """A node of a graph, which takes tensors and computes others."""

    def __init__(
        self,
        node_def: Any,
        g: Graph,
        inputs: Sequence[Tensor] | None = None,
        output_types: Any = None,
        control_inputs: Iterable[Any] | None = None,
        input_types: Any = None,
        original_op: Operation | None = None,
        op_def: Any = None,
    ) -> None:
        """Add exactly the node that `node_def` describes to `g`, whatever scopes are open.

        Types that are given must be those that the op has. `original_op` and `op_def` are hints.
        """
        control = [g._as_operation(each)._index for each in control_inputs or ()]
        scope = NodeScope("", node_def.device, user_line(), control, (), None)
        outputs = g._as_outputs(inputs or ())
        with g._lock:
            node = g._add_node(
                node_def.op, node_def.name, outputs, attrs.from_protos(node_def.attr), scope
            )
            self._attach(g, node[0], node_def.name, node_def.op, node[1])
        self._check_types(input_types, output_types)

    def _check_types(self, input_types: Any, output_types: Any) -> None:
        for role, given, tensors in (
            ("inputs", input_types, self.inputs),
            ("outputs", output_types, self._outputs),
        ):
            actual = [tensor.dtype.base_dtype for tensor in tensors]
            if given is not None and [dtypes.as_dtype(t).base_dtype for t in given] != actual:
                raise TypeError(f"The {role} of {self._name} are {actual}, not {list(given)}")

    def _attach(
        self, graph: Graph, index: int, name: str, op_type: str, output_types: Sequence[int]
    ) -> Operation:
        """Become the one wrapper of a node of the engine's graph."""
        self._graph: Graph = graph
        self._index: int = index
        self._name = name
        self._type = op_type
        self._outputs = [
            Tensor(self, i, dtypes._BY_NUMBER[number]) for i, number in enumerate(output_types)
        ]
        graph._operations[index] = self
        return self

    @property
    def graph(self) -> Graph:
        """The graph that this operation is in."""
        return self._graph

    @property
    def name(self) -> str:
        """The name, which no other operation in the graph has."""
        return self._name

    @property
    def type(self) -> str:
        """The name of the op, such as "MatMul"."""
        return self._type

    @property
    def device(self) -> str:
        """The device that was asked for, which may be partial or empty."""
        return self._graph._handle.device(self._index)

    @property
    def inputs(self) -> list[Tensor]:
        """The tensors that this operation takes."""
        return [self._graph._tensor(output) for output in self._graph._handle.inputs(self._index)]

    @property
    def control_inputs(self) -> list[Operation]:
        """The operations that must run before this one."""
        return self._graph._operations_at(self._graph._handle.control_inputs(self._index))

    @property
    def outputs(self) -> list[Tensor]:
        """The tensors that this operation computes."""
        return list(self._outputs)

    @property
    def node_def(self) -> Any:
        """A copy of this operation as a NodeDef."""
        return _protos.NodeDef.FromString(self._graph._handle.node_def(self._index))

    @property
    def op_def(self) -> Any:
        """The signature of the op, as an OpDef."""
        return _protos.OpDef.FromString(self._graph._handle.op_def(self._type))

    @property
    def traceback(self) -> list[tuple[str, int, str, str]]:
        """Where the program made this operation: one (file, line, function, text) entry."""
        import linecache

        filename, _, line = lines_of(self._graph._handle.origin(self._index))[-1].rpartition(":")
        if not filename:
            return []
        return [(filename, int(line), "<unknown>", linecache.getline(filename, int(line)).strip())]

    def values(self) -> tuple[Tensor, ...]:
        """Return the outputs."""
        return tuple(self._outputs)

    def get_attr(self, name: str) -> Any:
        """Return an attribute's value. Strings are bytes; shapes and tensors are messages."""
        try:
            return attrs.to_python(*self._graph._handle.attr(self._index, name))
        except errors.InvalidArgumentError:
            raise ValueError(f"Operation {self._name!r} has no attribute {name!r}") from None

    def colocation_groups(self) -> list[bytes]:
        """Return b"loc:@name" for each operation that this one shares a device with, or itself."""
        return [b"loc:@" + name.encode() for name in self._colocated_with or [self._name]]

    def run(self, feed_dict: Any = None, session: Any = None) -> None:
        """Run this operation in `session`, or else in the default one."""
        session_for(self._graph, session, self._name).run(self, feed_dict)

    @property
    def _id(self) -> int:
        """The operation's place in its graph, counting from one."""
        return self._index + 1

    @functools.cached_property
    def _colocated_with(self) -> list[str]:
        try:
            groups = self.get_attr("_class")
        except ValueError:
            return []
        return [group[5:].decode() for group in groups if group.startswith(b"loc:@")]

    def _is_in_control_flow(self) -> bool:
        return _core.is_in_control_flow(self._graph._handle, self._index)

    def _set_device(self, device: str | DeviceSpec | None) -> None:
        name = device.to_string() if isinstance(device, DeviceSpec) else device or ""
        self._graph._handle.set_device(self._index, name)

    def _add_control_input(self, op: Operation) -> None:
        self._graph._handle.add_control_input(self._index, self._graph._as_operation(op)._index)

    def __str__(self) -> str:
        return str(self.node_def)

    def __repr__(self) -> str:
        return f"<tf.Operation '{self._name}' type={self._type}>"
