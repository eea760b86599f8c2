"""Linear maps whose variables come from the open scope, and the wrappers that are made of them."""

from typing import Any

from headrace import _array, math, nn
from headrace._framework import Tensor, device, nest
from headrace._rnn.batches import input_depth
from headrace._rnn.cell import Activation, Step
from headrace._rnn.wrappers import Wrapper, assert_same_shapes
from headrace._variables import (
    constant_initializer,
    get_variable,
    get_variable_scope,
    random_uniform_initializer,
    variable_scope,
)
from headrace.math._matmul import matmul


def _matrices(args: Any) -> list[Tensor]:
    matrices = [] if args is None else nest.flatten(args)
    if not matrices:
        raise ValueError("`args` must be specified")
    if any(matrix.shape.rank != 2 for matrix in matrices):
        raise ValueError(f"linear is expecting 2D arguments: {[m.shape for m in matrices]}")
    return matrices


class Linear:
    """Makes `kernel` and `bias` for matrices like `args`, which it then maps side by side."""

    def __init__(
        self,
        args: Any,
        output_size: int,
        build_bias: bool,
        bias_initializer: Any = None,
        kernel_initializer: Any = None,
    ) -> None:
        matrices = _matrices(args)
        shape = [sum(input_depth(matrix.shape) for matrix in matrices), output_size]
        dtype = matrices[0].dtype.base_dtype
        self._biases = None
        with variable_scope(get_variable_scope()) as scope:
            self._weights = get_variable("kernel", shape, dtype, kernel_initializer)
            if build_bias:
                scope.set_partitioner(None)
                initializer = bias_initializer or constant_initializer(0.0)
                self._biases = get_variable("bias", [output_size], dtype, initializer)

    def __call__(self, args: Any) -> Tensor:
        matrices = _matrices(args)
        joined = matrices[0] if len(matrices) == 1 else _array.concat(matrices, 1)
        product = matmul(joined, self._weights)
        return product if self._biases is None else nn.bias_add(product, self._biases)


def linear(
    args: Any,
    output_size: int,
    bias: bool,
    bias_initializer: Any = None,
    kernel_initializer: Any = None,
) -> Tensor:
    """The matrices `args` side by side, times the open scope's `kernel`, plus its `bias`."""
    return Linear(args, output_size, bias, bias_initializer, kernel_initializer)(args)


def _activated(x: Tensor, activation: Activation | None) -> Any:
    return activation(x) if activation else x


class OutputProjectionWrapper(Wrapper):
    """Follows a cell with a dense layer."""

    def __init__(
        self, cell: Any, output_size: int, activation: Activation | None = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        if output_size < 1:
            raise ValueError(f"Parameter output_size must be > 0: {output_size}")
        self._output_size = output_size
        self._activation = activation

    @property
    def output_size(self) -> Any:
        return self._output_size

    def call(self, inputs: Any, state: Any) -> Step:
        output, state = self._cell(inputs, state)
        return _activated(linear(output, self._output_size, True), self._activation), state


class InputProjectionWrapper(Wrapper):
    """Puts a dense layer before a cell. `input_size` is a hint: the inputs decide."""

    def __init__(
        self,
        cell: Any,
        num_proj: int,
        activation: Activation | None = None,
        input_size: int | None = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        self._num_proj = num_proj
        self._activation = activation

    def call(self, inputs: Any, state: Any) -> Any:
        return self._cell(_activated(linear(inputs, self._num_proj, True), self._activation), state)


class EmbeddingWrapper(Wrapper):
    """Takes a batch of ids, and gives a cell their embeddings."""

    def __init__(
        self,
        cell: Any,
        embedding_classes: int,
        embedding_size: int,
        initializer: Any = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        self._shape = [embedding_classes, embedding_size]
        if min(self._shape) <= 0:
            raise ValueError(f"embedding_classes and embedding_size must be > 0: {self._shape}")
        self._initializer = initializer

    def call(self, inputs: Any, state: Any) -> Any:
        with device("/cpu:0"):
            unit_variance = random_uniform_initializer(-(3**0.5), 3**0.5)
            initializer = self._initializer or get_variable_scope().initializer or unit_variance
            table = get_variable(
                "embedding", self._shape, nest.flatten(state)[0].dtype, initializer
            )
            embedded = nn.embedding_lookup(table, _array.reshape(inputs, [-1]))
        return self._cell(embedded, state)


class HighwayWrapper(Wrapper):
    """Mixes a cell's inputs into its outputs through learned gates (Srivastava et al., 2015)."""

    def __init__(
        self, cell: Any, couple_carry_transform_gates: bool = True, carry_bias_init: float = 1.0
    ) -> None:
        super().__init__(cell)
        self._is_coupled = couple_carry_transform_gates
        self._carry_bias_init = carry_bias_init

    def _mix(self, inputs: Tensor, outputs: Tensor) -> Any:
        size = input_depth(inputs.shape.with_rank(2))

        def gate(name: str, start: float) -> Tensor:
            weights = get_variable(f"{name}_w", [size, size])
            biases = get_variable(f"{name}_b", [size], initializer=constant_initializer(start))
            return math.sigmoid(nn.xw_plus_b(inputs, weights, biases))

        carry = gate("carry", self._carry_bias_init)
        transform = 1 - carry if self._is_coupled else gate("transform", -self._carry_bias_init)
        return inputs * carry + outputs * transform

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Step:
        outputs, state = self._cell(inputs, state, scope=scope)
        assert_same_shapes(inputs, outputs)
        return nest.map_structure(self._mix, inputs, outputs), state


class CompiledWrapper(Wrapper):
    """Asks that a cell be compiled, as every graph here is."""

    def __init__(self, cell: Any, compile_stateful: bool = False) -> None:
        super().__init__(cell)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        return self._cell(inputs, state, scope=scope)
