"""Cells whose step is one op."""

from typing import Any

from headrace import _array, raw_ops
from headrace._framework import Tensor, renamed
from headrace._rnn.batches import input_depth
from headrace._rnn.cell import LayerRNNCell, LSTMStateTuple, Sized, Step, WithMemory
from headrace._variables import constant_initializer
from headrace.layers import InputSpec, Layer


class BlockLSTMWeights(Layer):
    """The variables and settings of the LSTM ops. The variables are those of an `LSTMCell`."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float,
        cell_clip: float | None,
        use_peephole: bool,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._num_units = num_units
        self._forget_bias = forget_bias
        self._cell_clip = -1 if cell_clip is None else cell_clip
        self._use_peephole = use_peephole

    def build(self, inputs_shape: Any) -> None:
        units = self._num_units
        self._kernel = self.add_weight("kernel", [input_depth(inputs_shape) + units, 4 * units])
        self._bias = self.add_weight("bias", [4 * units], initializer=constant_initializer(0.0))
        gates = "ifo" if self._use_peephole else ""
        self._diagonals = [self.add_weight(f"w_{gate}_diag", [units]) for gate in gates]
        self.built = True

    def _op_arguments(self) -> dict[str, Any]:
        wci, wcf, wco = self._diagonals or [_array.zeros([self._num_units], self.dtype)] * 3
        return {
            "w": self._kernel,
            "b": self._bias,
            "wci": wci,
            "wcf": wcf,
            "wco": wco,
            "forget_bias": self._forget_bias,
            "cell_clip": self._cell_clip,
            "use_peephole": self._use_peephole,
        }


class LSTMBlockCell(BlockLSTMWeights, WithMemory, LayerRNNCell):
    """An `LSTMCell` without a projection, whose step is one op."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        dtype: Any = None,
        reuse: Any = None,
        name: str = "lstm_cell",
    ) -> None:
        super().__init__(
            num_units, forget_bias, cell_clip, use_peephole, dtype=dtype, _reuse=reuse, name=name
        )
        self.input_spec = InputSpec(ndim=2)

    def call(self, inputs: Tensor, state: Any) -> Step:
        c, h = state
        step = raw_ops.LSTMBlockCell(x=inputs, cs_prev=c, h_prev=h, **self._op_arguments())
        return step.h, LSTMStateTuple(step.cs, step.h)


class GRUBlockCell(Sized, LayerRNNCell):
    """A `GRUCell` whose step is one op. `cell_size` is the old name of `num_units`."""

    _NAMES = ("w_ru", "b_ru", "w_c", "b_c")

    def __init__(
        self,
        num_units: int | None = None,
        cell_size: int | None = None,
        reuse: Any = None,
        name: str = "gru_cell",
    ) -> None:
        super().__init__(_reuse=reuse, name=name)
        units = renamed("num_units", num_units, "cell_size", cell_size)
        if units is None:
            raise ValueError("A GRUBlockCell needs num_units")
        self._num_units = units
        self.input_spec = InputSpec(ndim=2)

    def build(self, input_shape: Any) -> None:
        units = self._num_units
        rows = input_depth(input_shape) + units
        w_ru, b_ru, w_c, b_c = self._NAMES
        self._op_weights = {
            "w_ru": self.add_weight(w_ru, [rows, 2 * units]),
            "b_ru": self.add_weight(b_ru, [2 * units], initializer=constant_initializer(1.0)),
            "w_c": self.add_weight(w_c, [rows, units]),
            "b_c": self.add_weight(b_c, [units], initializer=constant_initializer(0.0)),
        }
        self.built = True

    def call(self, inputs: Tensor, h_prev: Tensor) -> Step:
        h = raw_ops.GRUBlockCell(x=inputs, h_prev=h_prev, **self._op_weights).h
        return h, h


class GRUBlockCellV2(GRUBlockCell):
    """A `GRUBlockCell` whose variables have the names that a `GRUCell` gives them."""

    _NAMES = ("gates/kernel", "gates/bias", "candidate/kernel", "candidate/bias")
