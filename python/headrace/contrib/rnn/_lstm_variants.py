"""LSTMs with normalized, coupled, grouped or convolutional gates."""

from collections.abc import Sequence
from typing import Any

from headrace import _array, logging, math, nn
from headrace._framework import Tensor, TensorLike, TensorShape, name_scope
from headrace._rnn.batches import dimension, input_depth
from headrace._rnn.cell import Activation, LSTMStateTuple, RNNCell, Step, WithMemory
from headrace._rnn.cells import blend, clipped, peeping
from headrace._variables import (
    constant_initializer,
    get_variable,
    get_variable_scope,
    variable_scope,
    zeros_initializer,
)
from headrace.contrib.rnn._projections import linear
from headrace.math._matmul import matmul


def _next_memory(c: Tensor, i: Tensor, candidate: Tensor, f: Tensor, forget_bias: float) -> Tensor:
    memory: Tensor = c * math.sigmoid(f + forget_bias) + math.sigmoid(i) * candidate
    return memory


class Normalizing(WithMemory):
    """An LSTM that may apply layer normalization (Ba et al., 2016) to its gates and its memory."""

    _layer_norm: bool
    _norm_gain: float
    _norm_shift: float

    def _normalized(self, x: Tensor, name: str) -> Tensor:
        if not self._layer_norm:
            return x
        with variable_scope(name):
            gamma = get_variable(
                "gamma", x.shape[1:], x.dtype, constant_initializer(self._norm_gain)
            )
            beta = get_variable(
                "beta", x.shape[1:], x.dtype, constant_initializer(self._norm_shift)
            )
        with name_scope(name):
            mean, variance = nn.moments(x, [1], keep_dims=True)
            return nn.batch_normalization(x, mean, variance, beta, gamma, 1e-12)

    def _gates(self, joined: Tensor, names: list[str]) -> list[Tensor]:
        parts = _array.split(joined, len(names), 1)
        return [self._normalized(part, name) for part, name in zip(parts, names, strict=True)]


class LayerNormBasicLSTMCell(Normalizing):
    """An LSTM with layer normalization, and dropout of what it adds to its memory."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        input_size: int | None = None,
        activation: Activation = math.tanh,
        layer_norm: bool = True,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
        dropout_keep_prob: TensorLike = 1.0,
        dropout_prob_seed: int | None = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units = num_units
        self._forget_bias = forget_bias
        self._activation = activation
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift
        self._keep_prob = dropout_keep_prob
        self._seed = dropout_prob_seed

    def call(self, inputs: Tensor, state: Any) -> Step:
        c, h = state
        both, width = _array.concat([inputs, h], 1), 4 * self._num_units
        joined = matmul(both, get_variable("kernel", [input_depth(both.shape), width], h.dtype))
        if not self._layer_norm:
            joined = nn.bias_add(joined, get_variable("bias", [width], h.dtype))
        i, j, f, o = self._gates(joined, ["input", "transform", "forget", "output"])
        candidate = self._activation(j)
        if not isinstance(self._keep_prob, float) or self._keep_prob < 1:
            candidate = nn.dropout(candidate, self._keep_prob, seed=self._seed)
        c = self._normalized(_next_memory(c, i, candidate, f, self._forget_bias), "state")
        h = self._activation(c) * math.sigmoid(o)
        return h, LSTMStateTuple(c, h)


def _sharded_matrix(name: str, rows: int, columns: int, dtype: Any, count: int) -> Any:
    if count > rows:
        raise ValueError(f"Too many shards: {count} for the {rows} rows of {name}")
    shards = [
        get_variable(f"{name}_{i}", [rows // count + (i < rows % count), columns], dtype)
        for i in range(count)
    ]
    return shards[0] if count == 1 else _array.concat(shards, 0, name=f"{name}/concat")


class CoupledInputForgetGateLSTMCell(Normalizing):
    """An LSTM that admits as much as it forgets (Greff et al., 2015)."""

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: float | None = None,
        num_unit_shards: int = 1,
        num_proj_shards: int = 1,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Activation = math.tanh,
        reuse: Any = None,
        layer_norm: bool = False,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._num_unit_shards = num_units, num_unit_shards
        self._num_proj, self._num_proj_shards = num_proj, num_proj_shards
        self._use_peepholes = use_peepholes
        self._initializer = initializer
        self._proj_clip = proj_clip
        self._forget_bias = forget_bias
        self._state_is_tuple = state_is_tuple
        self._activation = activation
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift

    def call(self, inputs: Tensor, state: Any) -> Step:
        _default_to(self._initializer)
        units, dtype = self._num_units, inputs.dtype
        c, h = self._state_parts(state)
        rows = input_depth(inputs.shape) + self.output_size
        kernel = _sharded_matrix("W", rows, 3 * units, dtype, self._num_unit_shards)
        bias = get_variable("B", [3 * units], dtype, zeros_initializer())
        joined = matmul(_array.concat([inputs, h], 1), kernel)
        if not self._layer_norm:
            joined = nn.bias_add(joined, bias)
        j, f, o = self._gates(joined, ["transform", "forget", "output"])
        f_diagonal, o_diagonal = (
            get_variable(f"W_{gate}_diag", [units], dtype) if self._use_peepholes else None
            for gate in "FO"
        )
        forget = math.sigmoid(peeping(f + self._forget_bias, f_diagonal, c))
        c = self._normalized(blend(forget, c, self._activation(j)), "state")
        h = math.sigmoid(peeping(o, o_diagonal, c)) * self._activation(c)
        if self._num_proj:
            projection = _sharded_matrix("W_P", units, self._num_proj, dtype, self._num_proj_shards)
            h = clipped(matmul(h, projection), self._proj_clip)
        return h, self._state_of(c, h)


def _default_to(initializer: Any) -> None:
    if initializer is not None:
        get_variable_scope().set_initializer(initializer)


class GLSTMCell(WithMemory):
    """An LSTM whose gates are computed in separate groups (Kuchaiev and Ginsburg, 2017)."""

    def __init__(
        self,
        num_units: int,
        initializer: Any = None,
        num_proj: int | None = None,
        number_of_groups: int = 1,
        forget_bias: float = 1.0,
        activation: Activation = math.tanh,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        if num_units % number_of_groups or (num_proj or 0) % number_of_groups:
            raise ValueError("num_units and num_proj must be divisible by number_of_groups")
        self._num_units = num_units
        self._initializer = initializer
        self._num_proj = num_proj
        self._groups = number_of_groups
        self._forget_bias = forget_bias
        self._activation = activation

    def _group_gates(self, group: int, batch_size: TensorLike, *matrices: Tensor) -> Any:
        shares = []
        with variable_scope(f"group{group}"):
            for matrix in matrices:
                width, rest = divmod(input_depth(matrix.shape), self._groups)
                if rest:
                    raise ValueError(f"{matrix!r} cannot be cut into {self._groups} groups")
                shares.append(_array.slice(matrix, [0, group * width], [batch_size, width]))
            joined = linear(_array.concat(shares, 1), 4 * self._num_units // self._groups, False)
            return _array.split(joined, 4, 1)

    def call(self, inputs: Tensor, state: Any) -> Step:
        c, h = state
        batch_size = dimension(inputs, 0)
        with variable_scope(get_variable_scope(), initializer=self._initializer):
            groups = [self._group_gates(n, batch_size, inputs, h) for n in range(self._groups)]
            biases = [
                get_variable(f"bias_{gate}", [self._num_units], c.dtype, constant_initializer(0.0))
                for gate in "ijfo"
            ]
            i, j, f, o = (
                nn.bias_add(_array.concat(parts, 1), bias)
                for bias, *parts in zip(biases, *groups, strict=True)
            )
        c = _next_memory(c, i, math.tanh(j), f, self._forget_bias)
        h = math.sigmoid(o) * self._activation(c)
        if self._num_proj:
            with variable_scope("projection"):
                h = linear(h, self._num_proj, False)
        return h, LSTMStateTuple(c, h)


class ConvLSTMCell(RNNCell):
    """An LSTM over images, whose gates are convolutions (Shi et al., 2015).

    `input_shape` leaves out the batch. `skip_connection` appends the input to the output.
    """

    def __init__(
        self,
        conv_ndims: int,
        input_shape: Sequence[int],
        output_channels: int,
        kernel_shape: Sequence[int],
        use_bias: bool = True,
        skip_connection: bool = False,
        forget_bias: float = 1.0,
        initializers: Any = None,
        name: str = "conv_lstm_cell",
    ) -> None:
        super().__init__(name=name)
        if conv_ndims not in (1, 2, 3) or conv_ndims != len(input_shape) - 1:
            raise ValueError(f"Invalid input_shape {input_shape} for conv_ndims={conv_ndims}")
        if initializers is not None:  # programs pass it, and their numbers depend on its neglect
            logging.warning(
                "ConvLSTMCell's initializers have no effect, as in TensorFlow. "
                "Give the enclosing variable scope an initializer instead."
            )
        self._conv_ndims = conv_ndims
        self._input_shape = list(input_shape)
        self._output_channels = output_channels
        self._kernel_shape = list(kernel_shape)
        self._use_bias = use_bias
        self._skip_connection = skip_connection
        self._forget_bias = forget_bias

    @property
    def state_size(self) -> Any:
        shape = TensorShape([*self._input_shape[:-1], self._output_channels])
        return LSTMStateTuple(shape, shape)

    @property
    def output_size(self) -> Any:
        *area, channels = self._input_shape
        return TensorShape(
            [*area, self._output_channels + (channels if self._skip_connection else 0)]
        )

    def call(self, inputs: Tensor, state: Any, scope: Any = None) -> Step:
        c, h = state
        axis, width = self._conv_ndims + 1, 4 * self._output_channels
        depth = input_depth(inputs.shape) + input_depth(h.shape)
        kernel = get_variable("kernel", [*self._kernel_shape, depth, width], inputs.dtype)
        convolve: Any = (nn.conv1d, nn.conv2d, nn.conv3d)[self._conv_ndims - 1]
        strides = 1 if self._conv_ndims == 1 else [1] * (axis + 1)
        joined = convolve(_array.concat([inputs, h], axis), kernel, strides, "SAME")
        if self._use_bias:
            joined += get_variable("biases", [width], inputs.dtype, constant_initializer(0.0))
        i, j, f, o = _array.split(joined, 4, axis)
        c = _next_memory(c, i, math.tanh(j), f, self._forget_bias)
        h = math.tanh(c) * math.sigmoid(o)
        if self._skip_connection:
            h = _array.concat([h, inputs], -1)
        return h, LSTMStateTuple(c, h)


class Conv1DLSTMCell(ConvLSTMCell):
    """A `ConvLSTMCell` over lines."""

    def __init__(self, name: str = "conv_1d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(1, name=name, **kwargs)


class Conv2DLSTMCell(ConvLSTMCell):
    """A `ConvLSTMCell` over planes."""

    def __init__(self, name: str = "conv_2d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(2, name=name, **kwargs)


class Conv3DLSTMCell(ConvLSTMCell):
    """A `ConvLSTMCell` over volumes."""

    def __init__(self, name: str = "conv_3d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(3, name=name, **kwargs)
