"""Gated cells that are neither LSTMs nor GRUs."""

from typing import Any

from headrace import _array, math, nn
from headrace._framework import Tensor
from headrace._rnn.batches import input_depth
from headrace._rnn.cell import Activation, LayerRNNCell, LSTMStateTuple, Sized, Step, WithMemory
from headrace._rnn.cells import MatrixCell, blend
from headrace._variables import get_variable_scope, variable_scope, zeros_initializer
from headrace.contrib.rnn._projections import linear
from headrace.math._matmul import matmul


class NASCell(WithMemory, LayerRNNCell):
    """The cell that the architecture search of Zoph and Le (2017) found."""

    def __init__(
        self,
        num_units: int,
        num_proj: int | None = None,
        use_bias: bool = False,
        reuse: Any = None,
        **kwargs: Any,
    ) -> None:
        self._use_bias = kwargs.pop("use_biases", use_bias)  # its name until TensorFlow 1.13
        super().__init__(_reuse=reuse, **kwargs)
        self._num_units = num_units
        self._num_proj = num_proj

    def build(self, inputs_shape: Any) -> None:
        width = 8 * self._num_units
        self.recurrent_kernel = self.add_weight("recurrent_kernel", [self.output_size, width])
        self.kernel = self.add_weight("kernel", [input_depth(inputs_shape), width])
        if self._use_bias:
            self.bias = self.add_weight("bias", [width], initializer=zeros_initializer())
        if self._num_proj:
            shape = [self._num_units, self._num_proj]
            self.projection_weights = self.add_weight("projection_weights", shape)
        self.built = True

    def call(self, inputs: Tensor, state: Any) -> Step:
        sigmoid, tanh, relu = math.sigmoid, math.tanh, nn.relu
        c, h = state
        from_state = matmul(h, self.recurrent_kernel)
        from_inputs = matmul(inputs, self.kernel)
        if self._use_bias:
            from_state = nn.bias_add(from_state, self.bias)
        # The cell is a binary tree with eight leaves.
        functions: list[Activation] = [sigmoid, relu, sigmoid, relu, tanh, sigmoid, tanh, sigmoid]
        pairs = zip(_array.split(from_state, 8, 1), _array.split(from_inputs, 8, 1), strict=True)
        leaf = [functions[i](x * m if i == 3 else x + m) for i, (m, x) in enumerate(pairs)]
        c = tanh(tanh(leaf[0] * leaf[1]) + c) * tanh(leaf[2] + leaf[3])
        h = tanh(c * tanh(tanh(leaf[4] * leaf[5]) + sigmoid(leaf[6] + leaf[7])))
        if self._num_proj:
            h = matmul(h, self.projection_weights)
        return h, LSTMStateTuple(c, h)


class UGRNNCell(Sized):
    """A plain cell with an update gate (Collins et al., 2017)."""

    def __init__(
        self,
        num_units: int,
        initializer: Any = None,
        forget_bias: float = 1.0,
        activation: Activation = math.tanh,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units = num_units
        self._initializer = initializer
        self._forget_bias = forget_bias
        self._activation = activation

    def _gated(self, gate: Tensor, kept: Tensor, new: Tensor) -> Tensor:
        return blend(math.sigmoid(gate + self._forget_bias), kept, new)

    def call(self, inputs: Tensor, state: Tensor) -> Step:
        with variable_scope(get_variable_scope(), initializer=self._initializer):
            joined = linear(_array.concat([inputs, state], 1), 2 * self._num_units, True)
            gate, candidate = _array.split(joined, 2, 1)
            output = self._gated(gate, state, self._activation(candidate))
        return output, output


class IntersectionRNNCell(UGRNNCell):
    """Gates its output against its input too, for deep stacks (Collins et al., 2017).

    Inputs must have `num_units` columns, unless `num_in_proj` asks for their projection.
    """

    def __init__(
        self,
        num_units: int,
        num_in_proj: int | None = None,
        initializer: Any = None,
        forget_bias: float = 1.0,
        y_activation: Activation = nn.relu,
        reuse: Any = None,
    ) -> None:
        super().__init__(num_units, initializer, forget_bias, y_activation, reuse)
        self._num_input_proj = num_in_proj

    def call(self, inputs: Tensor, state: Tensor) -> Step:
        units = self._num_units
        with variable_scope(get_variable_scope(), initializer=self._initializer):
            if input_depth(inputs.shape) != units:
                if not self._num_input_proj:
                    raise ValueError(f"{inputs!r} needs {units} columns, or else num_in_proj")
                with variable_scope("in_projection"):
                    inputs = linear(inputs, units, True)
            joined = linear(_array.concat([inputs, state], 1), 4 * units, True)
            h_gate, h, y_gate, y = (joined[:, i * units : (i + 1) * units] for i in range(4))
            state = self._gated(h_gate, state, math.tanh(h))
            return self._gated(y_gate, inputs, self._activation(y)), state


class SRUCell(MatrixCell):
    """The simple recurrent unit of Lei et al. (2017), whose gates see only the inputs."""

    def __init__(
        self,
        num_units: int,
        activation: Activation | None = None,
        reuse: Any = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name=name, **kwargs)

    def build(self, inputs_shape: Any) -> None:
        self._kernel = self.add_weight("kernel", [input_depth(inputs_shape), 4 * self._num_units])
        self._bias = self._add_bias("bias", 2 * self._num_units)
        self.built = True

    def call(self, inputs: Tensor, state: Tensor) -> Step:
        candidate, *gates, shortcut = _array.split(matmul(inputs, self._kernel), 4, 1)
        opened = math.sigmoid(nn.bias_add(_array.concat(gates, 1), self._bias))
        forget, reset = _array.split(opened, 2, 1)
        state = blend(forget, state, candidate)
        return blend(reset, self._activation(state), shortcut), state
