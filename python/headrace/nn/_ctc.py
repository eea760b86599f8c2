"""Connectionist temporal classification (Graves et al., 2006).

Logits are [time, batch, classes] unless a parameter says otherwise. The last class is the blank.
"""

from __future__ import annotations

from typing import Any

from headrace import _array, dtypes, math, raw_ops
from headrace._array import SparseTensor
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope, renamed
from headrace.math._casts import cast_dense


def ctc_loss(
    labels: SparseTensor,
    inputs: TensorLike = None,
    sequence_length: TensorLike = None,
    preprocess_collapse_repeated: bool = False,
    ctc_merge_repeated: bool = True,
    ignore_longer_outputs_than_inputs: bool = False,
    time_major: bool = True,
    logits: TensorLike = None,
) -> Tensor:
    """-log of the chance of each member's int32 labels, summed over all their alignments."""
    if not isinstance(labels, SparseTensor):
        raise TypeError(f"labels must be a SparseTensor, not {labels!r}")
    logits = renamed("logits", logits, "inputs", inputs)
    loss: Tensor = raw_ops.CTCLoss(
        inputs=logits if time_major else _array.transpose(logits, [1, 0, 2]),
        labels_indices=labels.indices,
        labels_values=labels.values,
        sequence_length=sequence_length,
        preprocess_collapse_repeated=preprocess_collapse_repeated,
        ctc_merge_repeated=ctc_merge_repeated,
        ignore_longer_outputs_than_inputs=ignore_longer_outputs_than_inputs,
    ).loss
    return loss


def _stored(matrix: Tensor, mask: Tensor) -> SparseTensor:
    indices = _array.where(mask)
    shape = _array.shape(matrix, out_type=dtypes.int64)
    return SparseTensor(indices, _array.gather_nd(matrix, indices), shape)


def ctc_loss_v2(
    labels: TensorLike,
    logits: TensorLike,
    label_length: TensorLike,
    logit_length: TensorLike,
    logits_time_major: bool = True,
    unique: Any = None,
    blank_index: TensorLike = None,
    name: str | None = None,
) -> Tensor:
    """`ctc_loss` with the blank at `blank_index`. `unique` is a hint that is not needed.

    The labels are sparse, or else a padded matrix with `label_length` and a default blank of 0.
    """
    with name_scope(name, "ctc_loss", [logits, logit_length]):
        if not isinstance(labels, SparseTensor):
            labels = convert_to_tensor(labels, name="labels")
            labels = _stored(labels, _array.sequence_mask(label_length, _array.shape(labels)[1]))
        elif blank_index is None:
            raise ValueError("Sparse labels need a blank_index")
        logits = convert_to_tensor(logits, name="logits")
        blank = cast_dense(0 if blank_index is None else blank_index, dtypes.int32)
        blank %= _array.shape(logits)[2]
        parts = [logits[:, :, :blank], logits[:, :, blank + 1 :], logits[:, :, blank : blank + 1]]
        classes = cast_dense(labels.values, dtypes.int32)
        classes = _array.where(classes < blank, classes, classes - 1)
        return ctc_loss(
            SparseTensor(labels.indices, classes, labels.dense_shape),
            _array.concat(parts, 2),
            cast_dense(logit_length, dtypes.int32),
            time_major=logits_time_major,
        )


def ctc_greedy_decoder(
    inputs: TensorLike, sequence_length: TensorLike, merge_repeated: bool = True
) -> tuple[list[SparseTensor], Tensor]:
    """The labels of the likeliest alignment, in a list, and minus the sum of its logits."""
    *decoded, scores = raw_ops.CTCGreedyDecoder(
        inputs=inputs, sequence_length=sequence_length, merge_repeated=merge_repeated
    )
    return [SparseTensor(*decoded)], scores


def ctc_beam_search_decoder(
    inputs: TensorLike,
    sequence_length: TensorLike,
    beam_width: int = 100,
    top_paths: int = 1,
    merge_repeated: bool = True,
) -> tuple[list[SparseTensor], Tensor]:
    """The likeliest labellings that a beam search finds, and their log probabilities.

    `merge_repeated` then merges even those equal labels that a blank kept apart.
    """
    *decoded, scores = raw_ops.CTCBeamSearchDecoder(
        inputs=inputs,
        sequence_length=sequence_length,
        beam_width=beam_width,
        top_paths=top_paths,
        merge_repeated=merge_repeated,
    )
    return [SparseTensor(*parts) for parts in zip(*decoded, strict=True)], scores


def ctc_beam_search_decoder_v2(
    inputs: TensorLike, sequence_length: TensorLike, beam_width: int = 100, top_paths: int = 1
) -> tuple[list[SparseTensor], Tensor]:
    """`ctc_beam_search_decoder` without `merge_repeated`."""
    return ctc_beam_search_decoder(inputs, sequence_length, beam_width, top_paths, False)


def _packed_left(matrix: Tensor, mask: Tensor, width: TensorLike) -> Tensor:
    """The elements of each row that `mask` keeps, and then zeros."""
    kept = _stored(matrix, mask)
    columns = math.cumsum(cast_dense(mask, dtypes.int64), 1, exclusive=True)
    places = _array.stack([kept.indices[:, 0], _array.gather_nd(columns, kept.indices)], 1)
    shape = [kept.dense_shape[0], cast_dense(width, dtypes.int64)]
    return _array.scatter_nd(places, kept.values, shape)


def collapse_repeated(
    labels: TensorLike, seq_length: TensorLike, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """A padded matrix of labels with each run of equal ones merged, and the new lengths."""
    with name_scope(name, "collapse_repeated_labels", [labels, seq_length]):
        labels = convert_to_tensor(labels, name="labels")
        seq_length = convert_to_tensor(seq_length, name="seq_length")
        changes = math.not_equal(labels[:, 1:], labels[:, :-1])
        starts = _array.concat([_array.ones_like(labels[:, :1], dtypes.bool), changes], 1)
        starts &= _array.sequence_mask(seq_length, _array.shape(labels)[1])
        lengths = math.reduce_sum(cast_dense(starts, seq_length.dtype), 1)
        return _packed_left(labels, starts, math.reduce_max(lengths)), lengths


def ctc_unique_labels(labels: TensorLike, name: str | None = None) -> tuple[Tensor, Tensor]:
    """`unique` of each row: the int64 labels, padded with zeros, and each one's place there."""
    with name_scope(name, "ctc_unique_labels", [labels]):
        labels = cast_dense(convert_to_tensor(labels, name="labels"), dtypes.int64)
        width = _array.shape(labels)[1]
        columns = _array.range(width)
        are_equal = math.equal(labels[:, :, None], labels[:, None, :])
        firsts = math.reduce_min(_array.where_v2(are_equal, columns, width), 2)
        is_first = math.equal(firsts, columns)
        numbers = math.cumsum(cast_dense(is_first, dtypes.int32), 1, exclusive=True)
        return _packed_left(labels, is_first, width), _array.gather(numbers, firsts, batch_dims=1)
