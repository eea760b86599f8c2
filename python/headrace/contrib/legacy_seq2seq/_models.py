"""Whole models: an encoder, and a decoder that starts from its last state.

Where `feed_previous` may be a tensor, the decoder is built both ways and a conditional chooses.
"""

import copy
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from headrace import _array, dtypes, nn
from headrace._control_flow import cond
from headrace._framework import Tensor, TensorLike, nest
from headrace._variables import get_variable, get_variable_scope, variable_scope
from headrace.contrib.legacy_seq2seq._decoders import (
    Decoded,
    LoopFunction,
    best_symbol_embedder,
    check_projection,
    embedding_attention_decoder,
    embedding_rnn_decoder,
    rnn_decoder,
)
from headrace.contrib.rnn._projections import EmbeddingWrapper, OutputProjectionWrapper

Steps = Sequence[TensorLike]


def _either_way(
    feed_previous: TensorLike, decode: Callable[[bool, bool], Decoded], always_updates: bool = False
) -> Decoded:
    """Calls `decode(feeds_previous, updates_embedding_for_previous)` once or on each branch."""
    if isinstance(feed_previous, bool):
        return decode(feed_previous, True)
    built: list[Decoded] = []

    def branch(feeds_previous: bool) -> list[Any]:
        with variable_scope(get_variable_scope(), reuse=bool(built)):
            built.append(decode(feeds_previous, always_updates))
        return nest.flatten(built[-1])

    parts = cond(feed_previous, lambda: branch(True), lambda: branch(False), strict=True)
    outputs, state = nest.pack_sequence_as(built[0], parts)
    return outputs, state


def _encoder_of(cell: Any) -> Any:
    """A copy of the cell, made once: a later one would share the weights that it has by then."""
    if "_encoder_copy" not in vars(cell):
        cell._encoder_copy = copy.deepcopy(cell)
    return cell._encoder_copy


def _encode_ids(ids: Steps, cell: Any, num_symbols: int, embedding_size: int) -> Decoded:
    embedding = EmbeddingWrapper(cell, num_symbols, embedding_size)
    return nn.static_rnn(embedding, ids, dtype=get_variable_scope().dtype)


def _giving_logits(cell: Any, num_symbols: int, output_projection: Any) -> Any:
    return OutputProjectionWrapper(cell, num_symbols) if output_projection is None else cell


def basic_rnn_seq2seq(
    encoder_inputs: Steps,
    decoder_inputs: Steps,
    cell: Any,
    dtype: Any = dtypes.float32,
    scope: Any = None,
) -> Decoded:
    """Encodes with a copy of `cell`, and decodes with `cell`."""
    with variable_scope(scope or "basic_rnn_seq2seq"):
        _, state = nn.static_rnn(_encoder_of(cell), encoder_inputs, dtype=dtype)
        return rnn_decoder(decoder_inputs, state, cell)


def tied_rnn_seq2seq(
    encoder_inputs: Steps,
    decoder_inputs: Steps,
    cell: Any,
    loop_function: LoopFunction | None = None,
    dtype: Any = dtypes.float32,
    scope: Any = None,
) -> Decoded:
    """Encodes and decodes with the same weights."""
    scope = scope or "tied_rnn_seq2seq"
    with variable_scope("combined_tied_rnn_seq2seq") as combined:
        _, state = nn.static_rnn(cell, encoder_inputs, dtype=dtype, scope=scope)
        combined.reuse_variables()
        return rnn_decoder(decoder_inputs, state, cell, loop_function, scope)


def embedding_rnn_seq2seq(
    encoder_inputs: Steps,
    decoder_inputs: Steps,
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: TensorLike = False,
    dtype: Any = None,
    scope: Any = None,
) -> Decoded:
    """A `basic_rnn_seq2seq` over ids. It gives logits, unless there is an `output_projection`."""
    with variable_scope(scope or "embedding_rnn_seq2seq", dtype=dtype):
        encoder = _encoder_of(cell)
        _, state = _encode_ids(encoder_inputs, encoder, num_encoder_symbols, embedding_size)
        cell = _giving_logits(cell, num_decoder_symbols, output_projection)
        arguments = (state, cell, num_decoder_symbols, embedding_size, output_projection)
        decode = functools.partial(embedding_rnn_decoder, decoder_inputs, *arguments)
        return _either_way(feed_previous, decode)


def embedding_tied_rnn_seq2seq(
    encoder_inputs: Steps,
    decoder_inputs: Steps,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_decoder_symbols: int | None = None,
    output_projection: Any = None,
    feed_previous: TensorLike = False,
    dtype: Any = None,
    scope: Any = None,
) -> Decoded:
    """A `tied_rnn_seq2seq` over ids, with one embedding. See `embedding_rnn_seq2seq`."""
    with variable_scope(scope or "embedding_tied_rnn_seq2seq", dtype=dtype) as entered:
        check_projection(output_projection, num_decoder_symbols or num_symbols, entered.dtype)
        table = get_variable("embedding", [num_symbols, embedding_size])
        sources = [nn.embedding_lookup(table, ids) for ids in encoder_inputs]
        targets = [nn.embedding_lookup(table, ids) for ids in decoder_inputs]
        cell = _giving_logits(cell, num_decoder_symbols or num_symbols, output_projection)

        def decode(feeds_previous: bool, updates: bool) -> Decoded:
            embed = (
                best_symbol_embedder(table, output_projection, updates) if feeds_previous else None
            )
            return tied_rnn_seq2seq(sources, targets, cell, embed, entered.dtype)

        return _either_way(feed_previous, decode)


def embedding_attention_seq2seq(
    encoder_inputs: Steps,
    decoder_inputs: Steps,
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_projection: Any = None,
    feed_previous: TensorLike = False,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """An `embedding_rnn_seq2seq` whose decoder attends to the encoder's outputs."""
    with variable_scope(scope or "embedding_attention_seq2seq", dtype=dtype):
        encoder = _encoder_of(cell)
        outputs, state = _encode_ids(encoder_inputs, encoder, num_encoder_symbols, embedding_size)
        memory = _array.concat([_array.reshape(x, [-1, 1, cell.output_size]) for x in outputs], 1)
        decode = functools.partial(
            embedding_attention_decoder,
            decoder_inputs,
            state,
            memory,
            _giving_logits(cell, num_decoder_symbols, output_projection),
            num_decoder_symbols,
            embedding_size,
            num_heads,
            None,
            output_projection,
            initial_state_attention=initial_state_attention,
        )
        return _either_way(feed_previous, decode)


def one2many_rnn_seq2seq(
    encoder_inputs: Steps,
    decoder_inputs_dict: Mapping[Any, Steps],
    enc_cell: Any,
    dec_cells_dict: Mapping[Any, Any],
    num_encoder_symbols: int,
    num_decoder_symbols_dict: Mapping[Any, int],
    embedding_size: int,
    feed_previous: TensorLike = False,
    dtype: Any = None,
    scope: Any = None,
) -> tuple[dict[Any, list[Tensor]], dict[Any, Any]]:
    """An `embedding_rnn_seq2seq` with several decoders, whose results go by their names."""
    if set(dec_cells_dict) != set(decoder_inputs_dict):
        raise ValueError("dec_cells_dict and decoder_inputs_dict must have the same keys")
    outputs, states = {}, {}
    with variable_scope(scope or "one2many_rnn_seq2seq", dtype=dtype):
        _, state = _encode_ids(encoder_inputs, enc_cell, num_encoder_symbols, embedding_size)
        for name, ids in decoder_inputs_dict.items():
            symbols = num_decoder_symbols_dict[name]
            with variable_scope(f"one2many_decoder_{name}"):
                cell = OutputProjectionWrapper(dec_cells_dict[name], symbols)
                arguments = (ids, state, cell, symbols, embedding_size, None)
                decode = functools.partial(embedding_rnn_decoder, *arguments)
                outputs[name], states[name] = _either_way(feed_previous, decode, True)
    return outputs, states
