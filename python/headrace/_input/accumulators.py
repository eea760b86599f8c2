"""Accumulators, which combine the gradients of several workers and drop those that are stale."""

from __future__ import annotations

from typing import Any

from headrace import dtypes, raw_ops
from headrace._framework import (
    DType,
    IndexedSlices,
    Operation,
    Tensor,
    TensorLike,
    as_dtype,
    as_shape,
    convert_to_tensor,
)
from headrace.math._casts import cast, cast_dense


class ConditionalAccumulatorBase:
    """The ops of the accumulator behind `accumulator_ref`.

    It has a step, which each take advances. It drops a gradient whose `local_step` is earlier.
    """

    def __init__(self, dtype: Any, shape: Any, accumulator_ref: Tensor) -> None:
        self._dtype = as_dtype(dtype)
        self._shape = as_shape(shape)
        self._accumulator_ref = accumulator_ref

    @property
    def accumulator_ref(self) -> Tensor:
        """The accumulator's handle."""
        return self._accumulator_ref

    @property
    def name(self) -> str:
        """The name of the op that gives the handle, without its scope."""
        return self._accumulator_ref.op.name.rpartition("/")[2]

    @property
    def dtype(self) -> DType:
        """The dtype of the gradients."""
        return self._dtype

    def num_accumulated(self, name: str | None = None) -> Tensor:
        """How many gradients have been kept since the last take."""
        name = name or f"{self.name}_NumAccumulated"
        count: Tensor = self._add_op("AccumulatorNumAccumulated", name=name)
        return count

    def set_global_step(self, new_global_step: TensorLike, name: str | None = None) -> Operation:
        """An op that sets the accumulator's step."""
        step = _as_step(new_global_step)
        op: Operation = self._add_op("AccumulatorSetGlobalStep", new_global_step=step, name=name)
        return op

    def _add_op(self, op_type: str, **arguments: Any) -> Any:
        prefix = "Resource" if self._accumulator_ref.dtype == dtypes.resource else ""
        return getattr(raw_ops, prefix + op_type)(handle=self._accumulator_ref, **arguments)


class ConditionalAccumulator(ConditionalAccumulatorBase):
    """Accumulates dense gradients into their 'MEAN' or 'SUM'."""

    def __init__(
        self,
        dtype: Any,
        shape: Any = None,
        shared_name: str | None = None,
        name: str = "conditional_accumulator",
        reduction_type: str = "MEAN",
    ) -> None:
        handle = raw_ops.ResourceConditionalAccumulator(
            dtype=dtype,
            shape=as_shape(shape),
            shared_name=shared_name,
            reduction_type=reduction_type,
            name=name,
        )
        super().__init__(dtype, shape, handle)

    def apply_grad(
        self, grad: TensorLike, local_step: TensorLike = 0, name: str | None = None
    ) -> Operation:
        """An op that adds a gradient, unless it is stale."""
        gradient = convert_to_tensor(grad, self._dtype)
        gradient.shape.assert_is_compatible_with(self._shape)
        op: Operation = self._add_op(
            "AccumulatorApplyGradient",
            local_step=_as_step(local_step),
            gradient=gradient,
            name=name,
        )
        return op

    def take_grad(self, num_required: TensorLike, name: str | None = None) -> Tensor:
        """The combined gradient, once `num_required` are there. The accumulator starts afresh."""
        gradient: Tensor = self._add_op(
            "AccumulatorTakeGradient", num_required=num_required, dtype=self._dtype, name=name
        )
        gradient.set_shape(self._shape)
        return gradient


class SparseConditionalAccumulator(ConditionalAccumulatorBase):
    """Accumulates gradients that have only some rows. A row's mean is over those that have it."""

    def __init__(
        self,
        dtype: Any,
        shape: Any = None,
        shared_name: str | None = None,
        name: str = "sparse_conditional_accumulator",
        reduction_type: str = "MEAN",
    ) -> None:
        handle = raw_ops.SparseConditionalAccumulator(
            dtype=dtype,
            shape=as_shape(shape),
            shared_name=shared_name,
            reduction_type=reduction_type,
            name=name,
        )
        super().__init__(dtype, shape, handle)

    def apply_grad(
        self,
        grad_indices: TensorLike,
        grad_values: TensorLike,
        grad_shape: TensorLike = None,
        local_step: TensorLike = 0,
        name: str | None = None,
    ) -> Operation:
        """An op that adds the rows `grad_values` at `grad_indices`, unless they are stale."""
        op: Operation = self._add_op(
            "SparseAccumulatorApplyGradient",
            local_step=_as_step(local_step),
            gradient_indices=cast(grad_indices, dtypes.int64),
            gradient_values=convert_to_tensor(grad_values, self._dtype),
            gradient_shape=cast([] if grad_shape is None else grad_shape, dtypes.int64),
            has_known_shape=grad_shape is not None,
            name=name,
        )
        return op

    def apply_indexed_slices_grad(
        self, grad: IndexedSlices, local_step: TensorLike = 0, name: str | None = None
    ) -> Operation:
        """As `apply_grad`, of an IndexedSlices."""
        return self.apply_grad(grad.indices, grad.values, grad.dense_shape, local_step, name)

    def take_grad(self, num_required: TensorLike, name: str | None = None) -> Any:
        """The `indices`, `values` and `shape` of the combined gradient, once enough are there."""
        return self._add_op(
            "SparseAccumulatorTakeGradient", num_required=num_required, dtype=self._dtype, name=name
        )

    def take_indexed_slices_grad(
        self, num_required: TensorLike, name: str | None = None
    ) -> IndexedSlices:
        """As `take_grad`, as an IndexedSlices."""
        indices, values, shape = self.take_grad(num_required, name)
        return IndexedSlices(values, indices, shape)


def _as_step(step: TensorLike) -> Tensor:
    return cast_dense(convert_to_tensor(step), dtypes.int64)
