"""A cell that attends to memories after each step."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from headrace import _array, debugging, dtypes
from headrace._control_flow import TensorArray
from headrace._framework import (
    Tensor,
    TensorLike,
    TensorShape,
    control_dependencies,
    name_scope,
    nest,
)
from headrace._rnn.batches import dimension, input_depth, zero_batches
from headrace._rnn.cell import RNNCell, Step, assert_like_rnncell, zero_state_scope
from headrace.contrib.framework._graphs import with_same_shape
from headrace.contrib.seq2seq._helpers import Function
from headrace.contrib.seq2seq._mechanisms import AttentionMechanism
from headrace.layers import Dense
from headrace.math._matmul import matmul


class AttentionWrapperState(NamedTuple):
    """The last three fields are tuples if there is a list of mechanisms."""

    cell_state: Any
    attention: Any
    time: Any
    alignments: Any
    alignment_history: Any
    attention_state: Any

    def clone(self, **kwargs: Any) -> Any:
        """A copy with some fields replaced, by values that must have the same shapes."""

        def fitted(old: Any, new: Any) -> Any:
            if isinstance(old, Tensor) and isinstance(new, Tensor):
                return with_same_shape(old, new)
            return new

        return nest.map_structure(fitted, self, self._replace(**kwargs))


def compute_attention(
    attention_mechanism: Any, cell_output: Tensor, attention_state: Any, attention_layer: Any
) -> tuple[Tensor, Tensor, Any]:
    """The attention, the alignments and the mechanism's next state."""
    alignments, state = attention_mechanism(cell_output, state=attention_state)
    context = matmul(_array.expand_dims(alignments, 1), attention_mechanism.values)
    context = _array.squeeze(context, [1])
    if attention_layer is not None:
        context = attention_layer(_array.concat([cell_output, context], 1))
    return context, alignments, state


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


class AttentionWrapper(RNNCell):
    """Gives a cell its last attention beside its inputs, and uses its output as the next query.

    The attention is the aligned mean of a memory or, with `attention_layer_size` or
    `attention_layer`, a layer over that and the cell's output.
    """

    def __init__(
        self,
        cell: Any,
        attention_mechanism: Any,
        attention_layer_size: Any = None,
        alignment_history: bool = False,
        cell_input_fn: Function | None = None,
        output_attention: bool = True,
        initial_cell_state: Any = None,
        name: str | None = None,
        attention_layer: Any = None,
        attention_fn: Function | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(name=name, dtype=dtype)
        assert_like_rnncell("cell", cell)
        self._cell = cell
        self._is_multi = isinstance(attention_mechanism, list | tuple)
        self._attention_mechanisms = mechanisms = _as_tuple(attention_mechanism)
        if not all(isinstance(mechanism, AttentionMechanism) for mechanism in mechanisms):
            raise TypeError(f"Expected AttentionMechanisms, but got {attention_mechanism!r}")
        if cell_input_fn is not None and not callable(cell_input_fn):
            raise TypeError(f"cell_input_fn must be callable, but is {cell_input_fn!r}")
        self._cell_input_fn = cell_input_fn or (lambda *both: _array.concat(both, -1))
        self._attention_fn = attention_fn or compute_attention
        self._output_attention = output_attention
        self._alignment_history = alignment_history
        self._set_layers(attention_layer_size, attention_layer)
        self._initial_cell_state = None
        if initial_cell_state is not None:
            with name_scope(name, "AttentionWrapperInit"):
                batch_size = dimension(nest.flatten(initial_cell_state)[-1], 0)
                self._initial_cell_state = self._checked(
                    initial_cell_state, batch_size, "check_initial_cell_state"
                )

    def _set_layers(self, sizes: Any, layers: Any) -> None:
        mechanisms = self._attention_mechanisms
        if sizes is not None:
            if layers is not None:
                raise ValueError("Only one of attention_layer_size and attention_layer may be set")
            layers = [Dense(n, name="attention_layer", use_bias=False) for n in _as_tuple(sizes)]
        self._attention_layers = None if layers is None else _as_tuple(layers)
        widths = [input_depth(mechanism.values.shape) for mechanism in mechanisms]
        if self._attention_layers is not None:
            if len(self._attention_layers) != len(mechanisms):
                raise ValueError(f"Each of the {len(mechanisms)} mechanisms needs one layer")
            widths = [
                input_depth(layer.compute_output_shape([None, self._cell.output_size + width]))
                for layer, width in zip(self._attention_layers, widths, strict=True)
            ]
        self._attention_layer_size = sum(widths)

    def _batch_size_checks(self, batch_size: TensorLike, error_message: str) -> list[Any]:
        return [
            debugging.assert_equal(batch_size, mechanism.batch_size, message=error_message)
            for mechanism in self._attention_mechanisms
        ]

    def _checked(self, tensors: Any, batch_size: TensorLike, name: str) -> Any:
        message = (
            "Non-matching batch sizes between the memory and the decoder. For a beam search, pass "
            "the memory through tile_batch, and multiply the batch size by the beam width."
        )
        with control_dependencies(self._batch_size_checks(batch_size, message)):
            return nest.map_structure(lambda x: _array.identity(x, name=name), tensors)

    def _item_or_tuple(self, seq: Iterable[Any]) -> Any:
        items = tuple(seq)
        return items if self._is_multi else items[0]

    @property
    def output_size(self) -> Any:
        return self._attention_layer_size if self._output_attention else self._cell.output_size

    @property
    def state_size(self) -> Any:
        lengths = [mechanism.alignments_size for mechanism in self._attention_mechanisms]
        return AttentionWrapperState(
            self._cell.state_size,
            self._attention_layer_size,
            TensorShape([]),
            self._item_or_tuple(lengths),
            self._item_or_tuple(n if self._alignment_history else () for n in lengths),
            self._item_or_tuple(mechanism.state_size for mechanism in self._attention_mechanisms),
        )

    def zero_state(self, batch_size: TensorLike, dtype: Any) -> Any:
        mechanisms = self._attention_mechanisms
        with zero_state_scope(self, batch_size):
            cell_state = self._initial_cell_state
            if cell_state is None:
                cell_state = self._cell.zero_state(batch_size, dtype)
            cell_state = self._checked(cell_state, batch_size, "checked_cell_state")
            alignments = [m.initial_alignments(batch_size, dtype) for m in mechanisms]
            return AttentionWrapperState(
                cell_state=cell_state,
                time=_array.zeros([], dtypes.int32),
                attention=zero_batches(self._attention_layer_size, batch_size, dtype),
                alignments=self._item_or_tuple(alignments),
                attention_state=self._item_or_tuple(
                    m.initial_state(batch_size, dtype) for m in mechanisms
                ),
                alignment_history=self._item_or_tuple(map(self._empty_history, alignments)),
            )

    def _empty_history(self, alignments: Tensor) -> Any:
        if not self._alignment_history:
            return ()
        return TensorArray(alignments.dtype, 0, dynamic_size=True, element_shape=alignments.shape)

    def call(self, inputs: Any, state: Any) -> Step:
        if not isinstance(state, AttentionWrapperState):
            raise TypeError(
                f"Expected the state to be an AttentionWrapperState, but it is {state!r}"
            )
        query, cell_state = self._cell(
            self._cell_input_fn(inputs, state.attention), state.cell_state
        )
        query = self._checked(query, dimension(query, 0), "checked_cell_output")
        previous = (state.attention_state, state.alignment_history)
        states, histories = previous if self._is_multi else ([part] for part in previous)
        results = []
        for i, mechanism in enumerate(self._attention_mechanisms):
            layer = self._attention_layers[i] if self._attention_layers else None
            attention, alignments, next_state = self._attention_fn(
                mechanism, query, states[i], layer
            )
            history = histories[i].write(state.time, alignments) if self._alignment_history else ()
            results.append((attention, alignments, history, next_state))
        attentions, *fields = zip(*results, strict=True)
        attention = _array.concat(attentions, 1)
        state = AttentionWrapperState(
            cell_state, attention, state.time + 1, *map(self._item_or_tuple, fields)
        )
        return attention if self._output_attention else query, state
