"""Ref variables, whose node yields the storage itself."""

from typing import Any

from headrace import raw_ops
from headrace._framework import (
    DType,
    Tensor,
    TensorLike,
    TensorShape,
    colocate_with,
    convert_to_tensor,
    device,
)
from headrace._variables.initial_values import built_for, guarded
from headrace._variables.scatters import scatter
from headrace._variables.variable import Variable


class RefVariable(Variable):
    """Operations use its snapshot, "<name>/read", which is read when they run."""

    @property
    def dtype(self) -> DType:
        return self._variable.dtype

    @property
    def shape(self) -> TensorShape:
        return self._variable.shape

    def set_shape(self, shape: Any) -> None:
        self._variable.set_shape(shape)
        self._snapshot.set_shape(shape)

    def value(self) -> Tensor:
        return self._snapshot

    def read_value(self) -> Tensor:
        value: Tensor = raw_ops.Identity(input=self._variable, name="read")
        return value

    def count_up_to(self, limit: int) -> Tensor:
        count: Tensor = raw_ops.CountUpTo(ref=self._variable, limit=limit)
        return count

    def _ref(self) -> Tensor:
        return self._variable

    def _convert_initial_value(self, value: TensorLike, dtype: Any, scope: str) -> Tensor:
        if callable(value):
            return built_for(scope, value, dtype)
        return convert_to_tensor(value, dtype, name="initial_value")

    def _build(self, scope: str, shape: Any, validate_shape: bool, caching_device: Any) -> None:
        initial = self._initial_value
        if validate_shape and not initial.shape.is_fully_defined():
            raise ValueError(
                f"The initial value {initial} needs a known shape, or else validate_shape=False"
            )
        if shape is None:
            shape = initial.shape if validate_shape else TensorShape(None)
        self._variable = raw_ops.VariableV2(shape=shape, dtype=initial.dtype, name=scope)
        self._initializer = raw_ops.Assign(
            ref=self._variable, value=guarded(initial, scope), validate_shape=validate_shape
        ).op
        # Colocation is what marks an Identity as the snapshot. A cached value is a copy.
        with colocate_with(self.op) if caching_device is None else device(caching_device):
            self._snapshot = self.read_value()

    def _first_read(self) -> Tensor:
        return self._snapshot

    def _adopt(self, first_read: Tensor) -> None:
        self._snapshot = first_read

    def _write(
        self, op_type: str, value: TensorLike, use_locking: bool, name: str | None, read: bool
    ) -> Any:
        write = getattr(raw_ops, op_type)
        written = write(ref=self._variable, value=value, use_locking=use_locking, name=name)
        return written if read else written.op

    def _scatter(
        self, op_type: str, indices: TensorLike, updates: TensorLike, locks: bool, name: str | None
    ) -> Any:
        return scatter(op_type, self._variable, indices, updates, locks, name)

    def _write_slice(self, where: dict[str, Any], value: TensorLike, name: str) -> Any:
        return raw_ops.StridedSliceAssign(ref=self._variable, value=value, **where, name=name)

    def _is_initialized(self) -> Tensor:
        initialized: Tensor = raw_ops.IsVariableInitialized(ref=self._variable)
        return initialized

    def _as_graph_element(self) -> Tensor:
        return self._variable

    def _as_tensor(self, as_ref: bool) -> Tensor:
        return self._variable if as_ref else self._snapshot
