"""The fully connected layer."""

from typing import Any

from headrace import dtypes, raw_ops
from headrace._array import SparseTensor
from headrace._framework import TensorShape, as_dtype
from headrace.layers import _by_name
from headrace.layers._input_spec import InputSpec
from headrace.layers._stock import ZEROS, StockLayer, as_function
from headrace.math._casts import cast


class Dense(StockLayer):
    """`activation(inputs @ kernel + bias)`, over the last axis of the inputs."""

    def __init__(
        self,
        units: int,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(trainable, name, **kwargs)
        self.units = int(units)
        self.activation = _by_name.activation(activation)
        self.use_bias = use_bias
        self.activity_regularizer = _by_name.regularizer(activity_regularizer)
        self._plan_weight("kernel", kernel_initializer, kernel_regularizer, kernel_constraint)
        self._plan_weight("bias", bias_initializer, bias_regularizer, bias_constraint)
        self.input_spec = InputSpec(min_ndim=2)

    def build(self, input_shape: Any) -> None:
        dtype = as_dtype(self.dtype or dtypes.float32)
        if not (dtype.is_floating or dtype.is_complex):
            raise TypeError(f"A Dense layer cannot have the non-floating point dtype {dtype.name}")
        width = _width(TensorShape(input_shape))
        self.input_spec = InputSpec(min_ndim=2, axes={-1: width})
        self.kernel = self._planned_weight("kernel", [width, self.units])
        self.bias = self._planned_weight("bias", [self.units]) if self.use_bias else None
        self.built = True

    def call(self, inputs: Any) -> Any:
        outputs = self._product(inputs)
        if self.use_bias:
            outputs = raw_ops.BiasAdd(value=outputs, bias=self.bias)
        return outputs if self.activation is None else self.activation(outputs)

    def _product(self, inputs: Any) -> Any:
        if (rank := inputs.shape.ndims) > 2:
            from headrace.linalg import tensordot

            outputs = tensordot(inputs, self.kernel, [[rank - 1], [0]])
            outputs.set_shape(inputs.shape[:-1].concatenate(self.units))
            return outputs
        inputs = cast(inputs, self.kernel.dtype.base_dtype)
        if isinstance(inputs, SparseTensor):
            from headrace.sparse import sparse_dense_matmul

            return sparse_dense_matmul(inputs, self.kernel)
        return raw_ops.MatMul(a=inputs, b=self.kernel)

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        shape = TensorShape(input_shape).with_rank_at_least(2)
        _width(shape)
        return shape[:-1].concatenate(self.units)


def _width(shape: TensorShape) -> int:
    width: int | None = shape[-1].value
    if width is None:
        raise ValueError(f"The last dimension of the inputs to `Dense` should be defined: {shape}")
    return width


dense = as_function(Dense, "dense")
