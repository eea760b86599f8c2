"""The phased LSTM of Neil et al. (2016)."""

from typing import Any

from headrace import _array, math, random
from headrace._framework import Tensor
from headrace._rnn.cell import LSTMStateTuple, Step, WithMemory
from headrace._rnn.cells import blend
from headrace._variables import (
    constant_initializer,
    get_variable,
    random_uniform_initializer,
    variable_scope,
)
from headrace.contrib.rnn._projections import linear
from headrace.math._casts import cast


class PhasedLSTMCell(WithMemory):
    """An LSTM whose units each change in one part of a period. Its input is (time, features)."""

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        leak: float = 0.001,
        ratio_on: float = 0.1,
        trainable_ratio_on: bool = True,
        period_init_min: float = 1.0,
        period_init_max: float = 1000.0,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse, dtype="float32")  # the time may be more precise
        self._num_units = num_units
        self._use_peepholes = use_peepholes
        self._leak = leak
        self._ratio_on = ratio_on
        self._trainable_ratio_on = trainable_ratio_on
        self._period_range = (period_init_min, period_init_max)

    def _first_periods(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        low, high = map(math.log, self._period_range)
        return math.exp(random.uniform(shape, low, high, dtype))

    def _openness(self, time: Tensor) -> Tensor:
        shape = [self._num_units]
        period = get_variable("period", shape, initializer=self._first_periods)
        phases = random_uniform_initializer(0.0, period.initial_value)
        phase = get_variable("phase", shape, initializer=phases)
        ratio_on = get_variable(
            "ratio_on",
            shape,
            initializer=constant_initializer(self._ratio_on),
            trainable=self._trainable_ratio_on,
        )
        period, phase = cast(period, time.dtype), cast(phase, time.dtype)
        shifted = time - phase
        # The remainder, with the gradient of the time itself.
        remainder = _array.stop_gradient(shifted % period - shifted) + shifted
        cycle = cast(remainder / period, ratio_on.dtype.base_dtype)
        rising = 2 * cycle / ratio_on
        falling, closed = 2 - rising, self._leak * cycle
        later = _array.where(cycle < ratio_on, falling, closed)
        return _array.where(cycle < 0.5 * ratio_on, rising, later)

    def call(self, inputs: Any, state: Any) -> Step:
        (time, x), (c, h), units = inputs, state, self._num_units

        def seen(memory: Tensor) -> list[Tensor]:
            return [x, h, memory] if self._use_peepholes else [x, h]

        with variable_scope("mask_gates"):
            admit, keep = _array.split(math.sigmoid(linear(seen(c), 2 * units, True)), 2, 1)
        with variable_scope("new_input"):
            candidate = math.tanh(linear([x, h], units, True))
        new_c = c * keep + admit * candidate
        with variable_scope("output_gate"):
            emit = math.sigmoid(linear(seen(new_c), units, True))
        new_h = math.tanh(new_c) * emit
        openness = self._openness(time)
        c, h = blend(openness, new_c, c), blend(openness, new_h, h)
        return h, LSTMStateTuple(c, h)
