"""The cells that compute on a CPU what cuDNN's layers do, from the checkpoints of those."""

from typing import Any

import headrace as tf
from headrace import _lazy
from headrace._framework import Tensor
from headrace._rnn.batches import input_depth
from headrace._rnn.cell import Step
from headrace._rnn.cells import GRUCell, blend
from headrace.contrib.rnn._blocks import LSTMBlockCell

__all__ = ["CudnnCompatibleGRUCell", "CudnnCompatibleLSTMCell"]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(__name__, others="the layers that need cuDNN")


class CudnnCompatibleLSTMCell(LSTMBlockCell):
    """An LSTM that adds nothing to its forget gate."""

    def __init__(self, num_units: int, reuse: Any = None) -> None:
        super().__init__(num_units, 0.0, reuse=reuse, name="cudnn_compatible_lstm_cell")


class CudnnCompatibleGRUCell(GRUCell):
    """A GRU whose reset gate applies after the state's projection, and not before it."""

    def __init__(self, num_units: int, reuse: Any = None, kernel_initializer: Any = None) -> None:
        super().__init__(num_units, reuse=reuse, kernel_initializer=kernel_initializer)

    def build(self, inputs_shape: Any) -> None:
        depth, units = input_depth(inputs_shape), self._num_units

        def kernel(part: str, *shape: int) -> Any:
            return self.add_weight(f"{part}/kernel", shape, initializer=self._kernel_initializer)

        def bias(part: str, size: int, value: float) -> Any:
            return self.add_weight(f"{part}/bias", [size], None, tf.constant_initializer(value))

        gates = kernel("gates", depth + units, 2 * units), bias("gates", 2 * units, 1.0)
        rows = {"candidate/input_projection": depth, "candidate/hidden_projection": units}
        kernels = [kernel(part, count, units) for part, count in rows.items()]
        biases = [bias(part, units, 0.0) for part in rows]
        self._affine_maps = [gates, *zip(kernels, biases, strict=True)]
        self.built = True

    def call(self, inputs: Tensor, state: Tensor) -> Step:
        sources = tf.concat([inputs, state], 1), inputs, state
        gates, of_inputs, of_state = (
            tf.nn.xw_plus_b(x, *pair) for x, pair in zip(sources, self._affine_maps, strict=True)
        )
        reset, update = tf.split(tf.sigmoid(gates), 2, 1)
        output = blend(update, state, tf.tanh(of_inputs + reset * of_state))
        return output, output
