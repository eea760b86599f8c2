"""Decoders over a list with a tensor for each step."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from headrace import _array, math, nn
from headrace._framework import Tensor, TensorLike, convert_to_tensor
from headrace._rnn.batches import dimension, input_depth
from headrace._variables import get_variable, get_variable_scope, variable_scope
from headrace.contrib.rnn._attention import as_query, attend
from headrace.contrib.rnn._projections import linear

# Makes the input of a step from the output before it, and the step's number.
LoopFunction = Callable[[Tensor, int], Tensor]
# The output of each step, and the last state.
Decoded = tuple[list[Any], Any]


def _fed_back(
    inputs: Iterable[Tensor], outputs: list[Tensor], loop_function: LoopFunction | None
) -> Iterator[Tensor]:
    """Each step's input, given that the caller appends to `outputs` in between."""
    for i, x in enumerate(inputs):
        if i > 0:
            get_variable_scope().reuse_variables()
            if loop_function is not None:
                with variable_scope("loop_function", reuse=True):
                    x = loop_function(outputs[-1], i)
        yield x


def rnn_decoder(
    decoder_inputs: Iterable[Tensor],
    initial_state: Any,
    cell: Any,
    loop_function: LoopFunction | None = None,
    scope: Any = None,
) -> Decoded:
    """Runs a cell over the inputs or, after the first, over `loop_function(output, step)`."""
    outputs: list[Tensor] = []
    state = initial_state
    with variable_scope(scope or "rnn_decoder"):
        for x in _fed_back(decoder_inputs, outputs, loop_function):
            output, state = cell(x, state)
            outputs.append(output)
    return outputs, state


def attention_decoder(
    decoder_inputs: Sequence[Tensor],
    initial_state: Any,
    attention_states: Tensor,
    cell: Any,
    output_size: int | None = None,
    num_heads: int = 1,
    loop_function: LoopFunction | None = None,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """An `rnn_decoder` that reads `attention_states`, of [batch, length, depth], at each step.

    What its heads read joins the output and the next input (Vinyals et al., 2014). The first input
    is joined by zeros or, with `initial_state_attention`, by what the initial state reads.
    """
    if not decoder_inputs:
        raise ValueError("An attention decoder needs at least one input")
    if num_heads < 1:
        raise ValueError(f"An attention decoder needs at least one head, not {num_heads}")
    depth = input_depth(attention_states.shape.with_rank(3))
    with variable_scope(scope or "attention_decoder", dtype=dtype) as entered:
        batch_size = _array.shape(decoder_inputs[0])[0]
        length = dimension(attention_states, 1)
        values = _array.reshape(attention_states, [-1, length, 1, depth])
        heads = []
        for i in range(num_heads):
            kernel = get_variable(f"AttnW_{i}", [1, 1, depth, depth])
            keys = nn.conv2d(values, kernel, [1, 1, 1, 1], "SAME")
            heads.append((keys, get_variable(f"AttnV_{i}", [depth])))

        def read(state: Any) -> list[Tensor]:
            query, contexts = as_query(state), []
            for i, (keys, v) in enumerate(heads):
                with variable_scope(f"Attention_{i}"):
                    contexts.append(attend(query, keys, v, values, length))
            return contexts

        shape = _array.stack([batch_size, depth])
        contexts = [_array.zeros(shape, entered.dtype) for _ in heads]
        for context in contexts:
            context.set_shape([None, depth])
        if initial_state_attention:
            contexts = read(initial_state)
        outputs: list[Tensor] = []
        state = initial_state
        for x in _fed_back(decoder_inputs, outputs, loop_function):
            output, state = cell(linear([x, *contexts], input_depth(x.shape), True), state)
            reuse = initial_state_attention or None
            with variable_scope(entered, reuse=reuse, auxiliary_name_scope=False):
                contexts = read(state)
            with variable_scope("AttnOutputProjection"):
                outputs.append(linear([output, *contexts], output_size or cell.output_size, True))
    return outputs, state


def best_symbol_embedder(
    embedding: Any, output_projection: Any = None, update_embedding: bool = True
) -> LoopFunction:
    """A loop function that embeds the best symbol of an output, or of its projection."""

    def embed(output: Tensor, _: int) -> Tensor:
        logits = output if output_projection is None else nn.xw_plus_b(output, *output_projection)
        embedded = nn.embedding_lookup(embedding, math.argmax(logits, 1))
        return embedded if update_embedding else _array.stop_gradient(embedded)

    return embed


def check_projection(output_projection: Any, num_symbols: int, dtype: Any) -> None:
    """Raises unless there is no projection, or its weights and biases give `num_symbols` logits."""
    if output_projection is not None:
        weights, biases = (convert_to_tensor(part, dtype) for part in output_projection)
        weights.shape.assert_is_compatible_with([None, num_symbols])
        biases.shape.assert_is_compatible_with([num_symbols])


def embedding_rnn_decoder(
    decoder_inputs: Sequence[TensorLike],
    initial_state: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    scope: Any = None,
) -> Decoded:
    """An `rnn_decoder` over ids. With `feed_previous`, it takes only the first and then its own."""
    with variable_scope(scope or "embedding_rnn_decoder") as entered:
        check_projection(output_projection, num_symbols, entered.dtype)
        table = get_variable("embedding", [num_symbols, embedding_size])
        embed = best_symbol_embedder(table, output_projection, update_embedding_for_previous)
        # Looked up step by step, which decides where the cell's initializers come in the graph.
        inputs = (nn.embedding_lookup(table, ids) for ids in decoder_inputs)
        return rnn_decoder(inputs, initial_state, cell, embed if feed_previous else None)


def embedding_attention_decoder(
    decoder_inputs: Sequence[TensorLike],
    initial_state: Any,
    attention_states: Tensor,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_size: int | None = None,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """An `attention_decoder` over ids. See `embedding_rnn_decoder`."""
    check_projection(output_projection, num_symbols, dtype)
    with variable_scope(scope or "embedding_attention_decoder", dtype=dtype):
        table = get_variable("embedding", [num_symbols, embedding_size])
        embed = best_symbol_embedder(table, output_projection, update_embedding_for_previous)
        return attention_decoder(
            [nn.embedding_lookup(table, ids) for ids in decoder_inputs],
            initial_state,
            attention_states,
            cell,
            output_size,
            num_heads,
            embed if feed_previous else None,
            initial_state_attention=initial_state_attention,
        )
