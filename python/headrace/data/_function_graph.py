"""The graph in which a function's body is built."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from headrace import _core, dtypes, raw_ops
from headrace._framework import Graph, Operation, Symbolic, Tensor, TensorSpec
from headrace._framework.stacks import Default


def is_stateful(op: Operation) -> bool:
    """Whether the operation has an effect, or a result that its inputs do not fix."""
    support = _core.op_support(op.type)
    return support is not None and support[-1]


class FunctionGraph(Graph):
    """A tensor of an outer graph that is used here becomes one more argument of the function."""

    def __init__(self, outer: Graph) -> None:
        super().__init__()
        self._outer: Graph = outer
        self.seed = outer.seed
        # What a function adds to a collection, such as a summary, would be of no use outside it.
        self._collections = {key: list(items) for key, items in outer._collections.items()}
        self._host_functions = outer._host_functions
        self._gradient_functions = outer._gradient_functions
        self._uncounted = 0
        self._arguments: list[Tensor] = []
        self._captures: dict[Tensor, Tensor] = {}  # the arguments, by the outer graph's tensors

    @property
    def captured(self) -> list[Tensor]:
        """The outer graph's tensors for the last arguments."""
        return list(self._captures)

    def add_argument(self, spec: TensorSpec) -> Tensor:
        """Return the function's next argument."""
        self._arguments.append(self._placeholder(spec, f"args_{len(self._arguments)}"))
        return self._arguments[-1]

    def define(self, label: str, results: Sequence[Tensor]) -> str:
        """Add the function to the outer graph's library, and return its name there."""
        outputs = self._as_outputs(results)
        arguments = self._as_outputs([*self._arguments, *self._captures.values()])
        effects = [op._index for op in self._order_effects()]
        # Functions that are alike must still differ in name, for each has its own random streams.
        name = f"{label}_{self._outer.version}"
        return self._outer._handle.add_function(name, self._handle, arguments, outputs, effects)

    def copy_in(self, tensor: Tensor) -> Tensor:
        """Add a copy of all that another graph's tensor depends on, and return the tensor's."""
        return self._tensor(self._handle.copy_in(tensor.graph._handle, tensor._output))

    def _position(self) -> int:
        return self.version - self._uncounted

    def _move_to(self, position: int) -> None:
        self._uncounted = self.version - position

    def _order_effects(self) -> list[Operation]:
        """Return what must run though no result needs it. Uses of one resource keep their order."""
        effects = []
        has_inner_effect = False
        last_users: dict[Tensor, Operation] = {}
        for op in self.get_operations():
            if op._is_in_control_flow():
                has_inner_effect = has_inner_effect or is_stateful(op)
                continue
            # A branch or a loop cannot be asked for, but its result can.
            if is_stateful(op) or (has_inner_effect and op.type in ("Merge", "Exit")):
                effects.append(op)
                has_inner_effect = False
            for handle in op.inputs:
                if handle.dtype == dtypes.resource and handle.op.type == "Placeholder":
                    if last_users.setdefault(handle, op) is not op:
                        op._add_control_input(last_users[handle])
                    last_users[handle] = op
        return effects

    def _placeholder(self, spec: TensorSpec, name: str) -> Tensor:
        with Default("graphs", self), self.control_dependencies(None), self.name_scope(None):
            dtype = spec.dtype.base_dtype
            argument: Tensor = raw_ops.Placeholder(dtype=dtype, shape=spec.shape, name=name)
            return argument

    def _capture(self, tensor: Tensor) -> Tensor:
        if tensor.graph is not self._outer:
            tensor = self._outer._capture(tensor)
        if tensor not in self._captures:
            self._captures[tensor] = self._placeholder(TensorSpec.from_tensor(tensor), "captured")
        return self._captures[tensor]

    def _is_foreign(self, value: Any) -> bool:
        return isinstance(value, Symbolic | Operation) and self._is_inside(value.graph)  # type: ignore[union-attr]

    def colocate_with(self, op: Any, ignore_existing: bool = False) -> AbstractContextManager[None]:  # type: ignore[override]
        """A function runs on one device, so what lies outside it is no constraint."""
        return nullcontext() if self._is_foreign(op) else super().colocate_with(op, ignore_existing)

    def control_dependencies(
        self, control_inputs: Iterable[Any] | None
    ) -> AbstractContextManager[None]:
        """An outer operation runs once, when the function's captured tensors are computed."""
        if control_inputs is None:
            return super().control_dependencies(None)
        return super().control_dependencies(
            [self._capture_effect(x) if self._is_foreign(x) else x for x in control_inputs]
        )

    def _capture_effect(self, value: Any) -> Tensor:
        op = value if isinstance(value, Operation) else value.op
        if not op.outputs:
            raise ValueError(f"A function cannot wait for {op.name!r}, which lies outside it")
        return self._capture(op.outputs[0])
