"""Cells whose state never passes through a matrix on its way to the next state."""

from typing import Any

from headrace import _array, math, nn
from headrace._framework import Tensor
from headrace._rnn.batches import input_depth
from headrace._rnn.cell import Activation, Step
from headrace._rnn.cells import MatrixCell, blend, joint_affine
from headrace.layers import _by_name
from headrace.math._matmul import matmul


class _Minimal(MatrixCell):
    def __init__(
        self,
        units: int,
        activation: Activation | str = "tanh",
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "ones",
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(units, activation, None, name=name, dtype=dtype, **kwargs)
        self.units = units
        self.kernel_initializer = _by_name.initializer(kernel_initializer)
        self.bias_initializer = _by_name.initializer(bias_initializer)

    def _add_kernel(self, name: str, rows: int, columns: int) -> Any:
        return self.add_weight(name, [rows, columns], initializer=self.kernel_initializer)


class MinimalRNNCell(_Minimal):
    """One gate blends the state with an encoding of the input (Chen et al., 2018)."""

    def build(self, inputs_shape: Any) -> None:
        rows = input_depth(inputs_shape) + 2 * self.units
        self.kernel = self._add_kernel("kernel", rows, self.units)
        self.bias = self._add_bias("bias", self.units, self.bias_initializer)
        self.built = True

    def call(self, inputs: Tensor, state: Tensor) -> Step:
        encoder, gate = _array.split(self.kernel, [input_depth(inputs.shape), 2 * self.units])
        encoded = self._activation(matmul(inputs, encoder))
        state = blend(math.sigmoid(joint_affine([encoded, state], gate, self.bias)), state, encoded)
        return state, state


class CFNCell(_Minimal):
    """The chaos-free network of Laurent and von Brecht (2016)."""

    def build(self, inputs_shape: Any) -> None:
        self.kernel = self._add_kernel("kernel", input_depth(inputs_shape), 3 * self.units)
        self.recurrent_kernel = self._add_kernel("recurrent_kernel", self.units, 2 * self.units)
        self.bias = self._add_bias("bias", 2 * self.units, self.bias_initializer)
        self.built = True

    def call(self, inputs: Tensor, state: Tensor) -> Step:
        to_gates, encoder = _array.split(self.kernel, [2 * self.units, self.units], 1)
        gates = matmul(state, self.recurrent_kernel) + matmul(inputs, to_gates)
        kept, shut_out = _array.split(math.sigmoid(nn.bias_add(gates, self.bias)), 2, 1)
        encoded = self._activation(matmul(inputs, encoder))
        state = kept * self._activation(state) + (1 - shut_out) * encoded
        return state, state
