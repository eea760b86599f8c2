"""Additive attention as it was before `contrib.seq2seq`, and a cell that attends to its past."""

from typing import Any

from headrace import _array, math, nn
from headrace._framework import Tensor, TensorLike, nest
from headrace._rnn.batches import input_depth
from headrace._rnn.cell import RNNCell, Step, assert_like_rnncell, column_blocks
from headrace._variables import get_variable, variable_scope
from headrace.contrib.rnn._projections import linear


def attend(query: Tensor, keys: Tensor, v: Any, values: Tensor, length: TensorLike) -> Tensor:
    """The mean of `values`, weighted by how well each key matches a projection of `query`.

    Keys and values are [batch, length, 1, depth], since the keys come from a convolution.
    """
    depth = input_depth(keys.shape)
    projected = _array.reshape(linear(query, depth, True), [-1, 1, 1, depth])
    weights = nn.softmax(math.reduce_sum(v * math.tanh(keys + projected), [2, 3]))
    mean = math.reduce_sum(_array.reshape(weights, [-1, length, 1, 1]) * values, [1, 2])
    return _array.reshape(mean, [-1, input_depth(values.shape)])


def as_query(state: Any) -> Any:
    """The parts of a state side by side."""
    return _array.concat(nest.flatten(state), 1) if nest.is_nested(state) else state


class AttentionCellWrapper(RNNCell):
    """Lets a cell attend to its last `attn_length` outputs.

    The state has the cell's own, what it last attended to, and those outputs.
    """

    def __init__(
        self,
        cell: Any,
        attn_length: int,
        attn_size: int | None = None,
        attn_vec_size: int | None = None,
        input_size: int | None = None,
        state_is_tuple: bool = True,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        assert_like_rnncell("cell", cell)
        if nest.is_nested(cell.state_size) and not state_is_tuple:
            raise ValueError(
                f"The state {cell.state_size} is nested, so state_is_tuple must be set"
            )
        if attn_length <= 0:
            raise ValueError(f"attn_length should be greater than zero, got {attn_length}")
        self._cell = cell
        self._attn_length = attn_length
        self._attn_size = attn_size or cell.output_size
        self._attn_vec_size = attn_vec_size or self._attn_size
        self._input_size = input_size
        self._state_is_tuple = state_is_tuple

    def _part_sizes(self) -> list[Any]:
        return [self._cell.state_size, self._attn_size, self._attn_size * self._attn_length]

    @property
    def state_size(self) -> Any:
        return (tuple if self._state_is_tuple else sum)(self._part_sizes())

    @property
    def output_size(self) -> Any:
        return self._attn_size

    def call(self, inputs: Tensor, state: Any) -> Step:
        length, size, key_size = self._attn_length, self._attn_size, self._attn_vec_size
        if not self._state_is_tuple:
            state = column_blocks(state, self._part_sizes())
        inner, context, window = state
        window = _array.reshape(window, [-1, length, size])
        inputs = linear([inputs, context], self._input_size or input_depth(inputs.shape), True)
        output, inner = self._cell(inputs, inner)
        query = _array.concat(nest.flatten(inner), 1) if self._state_is_tuple else inner
        with variable_scope("attention"):
            kernel = get_variable("attn_w", [1, 1, size, key_size])
            v = get_variable("attn_v", [key_size])
            values = _array.reshape(window, [-1, length, 1, size])
            keys = nn.conv2d(values, kernel, [1, 1, 1, 1], "SAME")
            context = attend(query, keys, v, values, length)
            window = _array.slice(window, [0, 1, 0], [-1, -1, -1])
        with variable_scope("attn_output_projection"):
            output = linear([output, context], size, True)
        window = _array.concat([window, _array.expand_dims(output, 1)], 1)
        parts = (inner, context, _array.reshape(window, [-1, length * size]))
        return output, parts if self._state_is_tuple else _array.concat(parts, 1)
