"""LSTMs with all the options of `LSTMCell`, and normalized layers or weights."""

from typing import Any

from headrace import _array, math, nn
from headrace._framework import Tensor
from headrace._rnn.batches import input_depth
from headrace._rnn.cell import Activation, LSTMStateTuple, Step
from headrace._rnn.cells import clipped, peeping
from headrace._variables import (
    get_variable,
    get_variable_scope,
    variable_scope,
    zeros_initializer,
)
from headrace.contrib.rnn._lstm_variants import Normalizing
from headrace.math._matmul import matmul


class LayerNormLSTMCell(Normalizing):
    """With `layer_norm`, the offsets of the normalized gates take the place of the bias."""

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: float | None = None,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: float | None = None,
        forget_bias: float = 1.0,
        activation: Activation | None = None,
        layer_norm: bool = False,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
        reuse: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(_reuse=reuse, **kwargs)
        self._num_units, self._num_proj = num_units, num_proj
        self._cell_clip, self._proj_clip = cell_clip, proj_clip
        self._use_peepholes = use_peepholes
        self._initializer = initializer
        self._forget_bias = forget_bias
        self._activation = activation or math.tanh
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift

    def _scope_of_weights(self) -> Any:
        return get_variable_scope()

    def _kernel(self, depths: list[int], width: int) -> Any:
        """The matrix for inputs of these depths, side by side."""
        return get_variable("kernel", [sum(depths), width], self.dtype)

    def call(self, inputs: Tensor, state: Any) -> Step:
        (c, h), units = state, self._num_units
        with variable_scope(self._scope_of_weights(), initializer=self._initializer):
            kernel = self._kernel([input_depth(x.shape) for x in (inputs, h)], 4 * units)
            joined = matmul(_array.concat([inputs, h], 1), kernel)
            bias = get_variable("bias", [4 * units], self.dtype, zeros_initializer())
            if not self._layer_norm:
                joined = nn.bias_add(joined, bias)
            i, j, f, o = self._gates(joined, ["input", "transform", "forget", "output"])
            w_f, w_i, w_o = (
                get_variable(f"w_{gate}_diag", [units], self.dtype) if self._use_peepholes else None
                for gate in "fio"
            )
            kept = math.sigmoid(peeping(f + self._forget_bias, w_f, c)) * c
            added = math.sigmoid(peeping(i, w_i, c)) * self._activation(j)
            c = clipped(self._normalized(kept + added, "state"), self._cell_clip)
            h = math.sigmoid(peeping(o, w_o, c)) * self._activation(c)
            if self._num_proj:
                with variable_scope("projection"):
                    h = clipped(matmul(h, self._kernel([units], self._num_proj)), self._proj_clip)
        return h, LSTMStateTuple(c, h)


class WeightNormLSTMCell(LayerNormLSTMCell):
    """The length of each column of a kernel is a weight of its own (Salimans and Kingma, 2016)."""

    def __init__(
        self,
        num_units: int,
        norm: bool = True,
        use_peepholes: bool = False,
        cell_clip: float | None = None,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: float | None = None,
        forget_bias: float = 1,
        activation: Activation | None = None,
        reuse: Any = None,
    ) -> None:
        options = use_peepholes, cell_clip, initializer, num_proj, proj_clip, forget_bias
        super().__init__(num_units, *options, activation, reuse=reuse, name="wn_lstm_cell")
        self._norm = norm

    def _scope_of_weights(self) -> Any:
        return "wn_lstm_cell"

    def _kernel(self, depths: list[int], width: int) -> Any:
        kernel = super()._kernel(depths, width)
        if not self._norm:
            return kernel
        blocks, start = [], 0
        for i, depth in enumerate(depths):
            block = kernel[start : start + depth]
            lengths = get_variable(f"norm_{i}", [width], self.dtype)
            blocks.append(nn.l2_normalize(block, 0) * lengths)
            start += depth
        return _array.concat(blocks, 0)
