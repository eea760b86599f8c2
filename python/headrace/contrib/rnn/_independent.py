"""Cells whose units each see only their own past (Li et al., 2018; Gonnet and Deselaers, 2019)."""

from typing import Any

from headrace import _array, nn
from headrace._framework import Tensor
from headrace._rnn.batches import input_depth
from headrace._rnn.cell import Activation, Step
from headrace._rnn.cells import BasicLSTMCell, GRUCell, MatrixCell
from headrace._variables import random_uniform_initializer
from headrace.math._matmul import matmul


def _add_kernels(
    cell: MatrixCell, names: tuple[str, str], inputs_shape: Any, gates: int, initializer: Any = None
) -> list[Any]:
    """A matrix for the inputs, and a row for the state."""
    width = gates * cell.output_size
    return [
        cell.add_weight(names[0], [input_depth(inputs_shape), width], initializer=initializer),
        cell.add_weight(names[1], [1, width], initializer=random_uniform_initializer(-1, 1)),
    ]


def _affine(inputs: Tensor, state: Tensor, gates: int, w: Any, u: Any, bias: Any) -> Tensor:
    product = matmul(inputs, w)
    repeated = state if gates == 1 else _array.tile(state, [1, gates])
    return nn.bias_add(product + repeated * u, bias)


class IndRNNCell(MatrixCell):
    """A `BasicRNNCell` with a diagonal recurrent matrix."""

    def __init__(
        self,
        num_units: int,
        activation: Activation | None = None,
        reuse: Any = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(num_units, activation, reuse, name=name, dtype=dtype)

    def build(self, inputs_shape: Any) -> None:
        kernels = _add_kernels(self, ("kernel_w", "kernel_u"), inputs_shape, 1)
        self._terms = [*kernels, self._add_bias("bias", self._num_units)]
        self.built = True

    def call(self, inputs: Tensor, state: Tensor) -> Step:
        output = self._activation(_affine(inputs, state, 1, *self._terms))
        return output, output


class IndyGRUCell(GRUCell):
    """A `GRUCell` with diagonal recurrent matrices."""

    def build(self, inputs_shape: Any) -> None:
        names = ("gates/kernel_w", "gates/kernel_u")
        kernels = _add_kernels(self, names, inputs_shape, 2, self._kernel_initializer)
        self._gate_terms = [*kernels, self._add_gate_bias()]
        names = ("candidate/kernel", "candidate/kernel_u")
        kernels = _add_kernels(self, names, inputs_shape, 1, self._kernel_initializer)
        bias = self._add_bias("candidate/bias", self._num_units, self._bias_initializer)
        self._candidate_terms = [*kernels, bias]
        self.built = True

    def _gate_inputs(self, inputs: Tensor, state: Tensor) -> Tensor:
        return _affine(inputs, state, 2, *self._gate_terms)

    def _candidate_inputs(self, inputs: Tensor, state: Tensor) -> Tensor:
        return _affine(inputs, state, 1, *self._candidate_terms)


class IndyLSTMCell(BasicLSTMCell):
    """A `BasicLSTMCell` with diagonal recurrent matrices."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        activation: Activation | None = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(num_units, forget_bias, True, activation, reuse, name, dtype)
        self._kernel_initializer = kernel_initializer
        self._bias_initializer = bias_initializer

    def build(self, inputs_shape: Any) -> None:
        names = ("kernel_w", "kernel_u")
        kernels = _add_kernels(self, names, inputs_shape, 4, self._kernel_initializer)
        self._terms = [
            *kernels,
            self._add_bias("bias", 4 * self._num_units, self._bias_initializer),
        ]
        self.built = True

    def _gate_inputs(self, inputs: Tensor, h: Tensor) -> Tensor:
        return _affine(inputs, h, 4, *self._terms)
