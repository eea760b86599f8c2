"""The standard cells: plain, GRU and LSTM."""

from typing import Any

from headrace import _array, dtypes, math, nn
from headrace._framework import Tensor, constant
from headrace._rnn.batches import input_depth
from headrace._rnn.cell import (
    Activation,
    LayerRNNCell,
    Sized,
    Step,
    WithMemory,
)
from headrace._variables import constant_initializer, fixed_size_partitioner, zeros_initializer
from headrace.layers import InputSpec, _by_name
from headrace.math._clipping import clip_by_value
from headrace.math._matmul import matmul


class MatrixCell(Sized, LayerRNNCell):
    """A cell of `num_units` that takes one matrix of floats."""

    def __init__(
        self, num_units: int, activation: Activation | str | None, reuse: Any, **kwargs: Any
    ) -> None:
        super().__init__(_reuse=reuse, **kwargs)
        self.input_spec = InputSpec(ndim=2)
        self._num_units = num_units
        self._activation = _by_name.activation(activation or math.tanh)

    def _add_bias(self, name: str, size: int, initializer: Any = None) -> Any:
        dtype = dtypes.as_dtype(self.dtype or dtypes.float32)
        if not (dtype.is_floating or dtype.is_complex):
            raise ValueError(f"RNN cell only supports floating point inputs, but saw {dtype.name}")
        if initializer is None:
            initializer = zeros_initializer(dtype)
        return self.add_weight(name, [size], initializer=initializer)

    def _config(self, *names: str) -> dict[str, Any]:
        own = {name: getattr(self, "_" + name) for name in ("num_units", "reuse", *names)}
        return {**super().get_config(), **own, "activation": _by_name.described(self._activation)}


def joint_affine(parts: list[Tensor], kernel: Any, bias: Any) -> Tensor:
    """The matrices side by side, times `kernel`, plus `bias`."""
    return nn.bias_add(matmul(_array.concat(parts, 1), kernel), bias)


def blend(gate: Tensor, kept: Tensor, new: Tensor) -> Tensor:
    """`kept` where the gate is 1, and `new` where it is 0."""
    blended: Tensor = gate * kept + (1 - gate) * new
    return blended


def clipped(x: Tensor, limit: float | None) -> Tensor:
    """`x` within plus and minus `limit`, if there is one."""
    return x if limit is None else clip_by_value(x, -limit, limit)


def peeping(gate: Tensor, diagonal: Any, memory: Tensor) -> Tensor:
    """A gate's input, with its view of the memory if it has a peephole."""
    return gate if diagonal is None else gate + diagonal * memory


def lstm_step(
    gates: Tensor, c: Tensor, axis: Tensor, forget_bias: float, activation: Activation
) -> tuple[Tensor, Tensor]:
    """The next memory and output, from the input, candidate, forget and output gates' inputs."""
    i, j, f, o = _array.split(gates, 4, axis)
    kept = math.multiply(c, math.sigmoid(math.add(f, constant(forget_bias, f.dtype))))
    c = math.add(kept, math.multiply(math.sigmoid(i), activation(j)))
    return c, math.multiply(activation(c), math.sigmoid(o))


class BasicRNNCell(MatrixCell):
    """Its output and its state are both `activation([inputs, state] @ kernel + bias)`."""

    def __init__(
        self,
        num_units: int,
        activation: Activation | str | None = None,
        reuse: Any = None,
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name=name, dtype=dtype, **kwargs)

    def build(self, inputs_shape: Any) -> None:
        units = self._num_units
        self._kernel = self.add_weight("kernel", [input_depth(inputs_shape) + units, units])
        self._bias = self._add_bias("bias", units)
        self.built = True

    def call(self, inputs: Tensor, state: Tensor) -> Step:
        output = self._activation(joint_affine([inputs, state], self._kernel, self._bias))
        return output, output

    def get_config(self) -> dict[str, Any]:
        return self._config()


class GRUCell(MatrixCell):
    """The gated recurrent unit of Cho et al. (2014)."""

    def __init__(
        self,
        num_units: int,
        activation: Activation | str | None = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name=name, dtype=dtype, **kwargs)
        self._kernel_initializer = kernel_initializer
        self._bias_initializer = bias_initializer

    def _add_gate_bias(self) -> Any:
        """Starts at 1, so that a new cell neither resets nor updates."""
        initializer = self._bias_initializer or constant_initializer(1.0)
        return self._add_bias("gates/bias", 2 * self._num_units, initializer)

    def build(self, inputs_shape: Any) -> None:
        units, initializer = self._num_units, self._kernel_initializer
        rows = input_depth(inputs_shape) + units
        self._gate_kernel = self.add_weight(
            "gates/kernel", [rows, 2 * units], initializer=initializer
        )
        self._gate_bias = self._add_gate_bias()
        self._candidate_kernel = self.add_weight(
            "candidate/kernel", [rows, units], initializer=initializer
        )
        self._candidate_bias = self._add_bias("candidate/bias", units, self._bias_initializer)
        self.built = True

    def _gate_inputs(self, inputs: Tensor, state: Tensor) -> Tensor:
        return joint_affine([inputs, state], self._gate_kernel, self._gate_bias)

    def _candidate_inputs(self, inputs: Tensor, state: Tensor) -> Tensor:
        return joint_affine([inputs, state], self._candidate_kernel, self._candidate_bias)

    def call(self, inputs: Tensor, state: Tensor) -> Step:
        reset, update = _array.split(math.sigmoid(self._gate_inputs(inputs, state)), 2, 1)
        candidate = self._activation(self._candidate_inputs(inputs, reset * state))
        output = blend(update, state, candidate)
        return output, output

    def get_config(self) -> dict[str, Any]:
        return self._config("kernel_initializer", "bias_initializer")


class BasicLSTMCell(WithMemory, MatrixCell):
    """An LSTM without peepholes, clipping or projection. `forget_bias` is added at each step."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Activation | str | None = None,
        reuse: Any = None,
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name=name, dtype=dtype, **kwargs)
        self._forget_bias = forget_bias
        self._state_is_tuple = state_is_tuple

    def build(self, inputs_shape: Any) -> None:
        units = self._num_units
        self._kernel = self.add_weight("kernel", [input_depth(inputs_shape) + units, 4 * units])
        self._bias = self._add_bias("bias", 4 * units)
        self.built = True

    def _gate_inputs(self, inputs: Tensor, h: Tensor) -> Tensor:
        return joint_affine([inputs, h], self._kernel, self._bias)

    def call(self, inputs: Tensor, state: Any) -> Step:
        axis = constant(1)
        c, h = state if self._state_is_tuple else _array.split(state, 2, axis)
        c, h = lstm_step(self._gate_inputs(inputs, h), c, axis, self._forget_bias, self._activation)
        return h, self._state_of(c, h)

    def get_config(self) -> dict[str, Any]:
        return self._config("forget_bias", "state_is_tuple")


class LSTMCell(WithMemory, MatrixCell):
    """An LSTM with the options of Sak et al. (2014): peepholes, clipping and a projection."""

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: float | None = None,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: float | None = None,
        num_unit_shards: int | None = None,
        num_proj_shards: int | None = None,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Activation | str | None = None,
        reuse: Any = None,
        name: str | None = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name=name, dtype=dtype, **kwargs)
        self._use_peepholes = use_peepholes
        self._cell_clip = cell_clip
        self._initializer = initializer
        self._num_proj = num_proj
        self._proj_clip = proj_clip
        self._num_unit_shards = num_unit_shards
        self._num_proj_shards = num_proj_shards
        self._forget_bias = forget_bias
        self._state_is_tuple = state_is_tuple

    def _add_kernel(self, name: str, shape: list[int], shards: int | None = None) -> Any:
        partitioner = None if shards is None else fixed_size_partitioner(shards)
        return self.add_weight(name, shape, initializer=self._initializer, partitioner=partitioner)

    def build(self, inputs_shape: Any) -> None:
        units = self._num_units
        rows = input_depth(inputs_shape) + self.output_size
        self._kernel = self._add_kernel("kernel", [rows, 4 * units], self._num_unit_shards)
        self._bias = self._add_bias("bias", 4 * units)
        self._w_f_diag, self._w_i_diag, self._w_o_diag = (
            self._add_kernel(f"w_{gate}_diag", [units]) if self._use_peepholes else None
            for gate in "fio"
        )
        if self._num_proj:
            self._proj_kernel = self._add_kernel(
                "projection/kernel", [units, self._num_proj], self._num_proj_shards
            )
        self.built = True

    def call(self, inputs: Tensor, state: Any) -> Step:
        c, h = self._state_parts(state)
        i, j, f, o = _array.split(joint_affine([inputs, h], self._kernel, self._bias), 4, 1)
        kept = math.sigmoid(peeping(f + self._forget_bias, self._w_f_diag, c)) * c
        added = math.sigmoid(peeping(i, self._w_i_diag, c)) * self._activation(j)
        c = clipped(kept + added, self._cell_clip)
        h = math.sigmoid(peeping(o, self._w_o_diag, c)) * self._activation(c)
        if self._num_proj:
            h = clipped(matmul(h, self._proj_kernel), self._proj_clip)
        return h, self._state_of(c, h)

    def get_config(self) -> dict[str, Any]:
        return self._config(
            "use_peepholes",
            "cell_clip",
            "initializer",
            "num_proj",
            "proj_clip",
            "num_unit_shards",
            "num_proj_shards",
            "forget_bias",
            "state_is_tuple",
        )
