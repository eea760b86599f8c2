"""Losses over many classes, which look at the true ones and at a sample of the rest."""

from __future__ import annotations

from typing import Any

from headrace import _array, dtypes, linalg, math, random, raw_ops
from headrace._candidate_samplers import log_uniform_candidate_sampler
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.math._casts import cast_dense
from headrace.nn._embedding import as_shards, embedding_lookup
from headrace.nn._losses import (
    sigmoid_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits_v2,
)


def compute_accidental_hits(
    true_classes: TensorLike,
    sampled_candidates: TensorLike,
    num_true: int,
    seed: int | None = None,
    name: str | None = None,
) -> Any:
    """The rows, the candidates' places, and the lowest float, wherever a candidate is true."""
    first, second = random.get_seed(seed)
    return raw_ops.ComputeAccidentalHits(
        true_classes=true_classes,
        sampled_candidates=sampled_candidates,
        num_true=num_true,
        seed=first,
        seed2=second,
        name=name,
    )


def _row_sums(matrix: Tensor) -> Tensor:
    """A product with ones, which makes the nodes that TensorFlow's seeds count."""
    ones = _array.ones(_array.stack([_array.shape(matrix)[1], 1]), matrix.dtype)
    return _array.reshape(linalg.matmul(matrix, ones), [-1])


def _scores(
    weights: Tensor, biases: Tensor, inputs: Tensor, true_ids: Tensor, num_true: int
) -> tuple[Tensor, Tensor]:
    """The logits of the true classes, whose rows come first, and those of the candidates."""
    true_weights = _array.slice(weights, [0, 0], [_array.shape(true_ids)[0], -1])
    sampled_weights = _array.slice(weights, [_array.shape(true_ids)[0], 0], [-1, -1])
    true_biases = _array.slice(biases, [0], _array.shape(true_ids))
    sampled_biases = _array.slice(biases, _array.shape(true_ids), [-1])

    width = _array.shape(true_weights)[1:2]
    by_example = _array.reshape(true_weights, _array.concat([[-1, num_true], width], 0))
    products = _array.expand_dims(inputs, 1) * by_example
    dots = _row_sums(_array.reshape(products, _array.concat([[-1], width], 0)))
    return (
        _array.reshape(dots, [-1, num_true]) + _array.reshape(true_biases, [-1, num_true]),
        linalg.matmul(inputs, sampled_weights, transpose_b=True) + sampled_biases,
    )


def _hit_penalties(labels: Tensor, candidates: Tensor, num_true: int, num_sampled: int) -> Tensor:
    """What to add to the candidates' logits, so that those which are true count for nothing."""
    rows, places, penalties = compute_accidental_hits(labels, candidates, num_true)
    columns = [_array.reshape(x, [-1, 1]) for x in (rows, cast_dense(places, dtypes.int32))]
    shape = _array.concat([_array.shape(labels)[:1], _array.expand_dims(num_sampled, 0)], 0)
    return _array.sparse_to_dense(_array.concat(columns, 1), shape, penalties, 0.0, False)


def _sampled_problem(
    tables: tuple[TensorLike, TensorLike],
    labels: TensorLike,
    inputs: TensorLike,
    num_sampled: int,
    num_classes: int,
    num_true: int,
    sampled_values: Any,
    remove_accidental_hits: bool,
    partition_strategy: str,
    seed: int | None,
) -> tuple[Tensor, Tensor]:
    """The logits and the labels of a small problem: the true classes, and then the candidates."""
    inputs = convert_to_tensor(inputs, name="inputs")
    labels = cast_dense(labels, dtypes.int64)
    true_ids = _array.reshape(labels, [-1])
    if sampled_values is None:
        sampled_values = log_uniform_candidate_sampler(
            labels, num_true, num_sampled, True, num_classes, seed
        )
    candidates, true_counts, sampled_counts = map(_array.stop_gradient, sampled_values)
    candidates = cast_dense(candidates, dtypes.int64)
    ids = _array.concat([true_ids, candidates], 0)
    weights, biases = (
        cast_dense(embedding_lookup(table, ids, partition_strategy), inputs.dtype)
        for table in tables
    )
    true, sampled = _scores(weights, biases, inputs, true_ids, num_true)
    if remove_accidental_hits:
        penalties = _hit_penalties(labels, candidates, num_true, num_sampled)
        sampled += cast_dense(penalties, inputs.dtype)
    true -= cast_dense(math.log(true_counts), inputs.dtype)
    sampled -= cast_dense(math.log(sampled_counts), inputs.dtype)
    shares = [_array.ones_like(true) / num_true, _array.zeros_like(sampled)]
    return _array.concat([true, sampled], 1), _array.concat(shares, 1)


def nce_loss(
    weights: TensorLike,
    biases: TensorLike,
    labels: TensorLike,
    inputs: TensorLike,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = False,
    partition_strategy: str = "mod",
    name: str | None = "nce_loss",
) -> Tensor:
    """The noise-contrastive estimate of each example's loss (Gutmann and Hyvärinen, 2010).

    `weights` has a row for each class, and may be in shards. `labels` is [batch, num_true].
    `sampled_values` is the result of a candidate sampler, by default of the log-uniform one.
    """
    with name_scope(name, "nce_loss", [*as_shards(weights), biases, inputs, labels]):
        logits, shares = _sampled_problem(
            (weights, biases),
            labels,
            inputs,
            num_sampled,
            num_classes,
            num_true,
            sampled_values,
            remove_accidental_hits,
            partition_strategy,
            seed=None,
        )
    return _row_sums(
        sigmoid_cross_entropy_with_logits(labels=shares, logits=logits, name="sampled_losses")
    )


def sampled_softmax_loss(
    weights: TensorLike,
    biases: TensorLike,
    labels: TensorLike,
    inputs: TensorLike,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    partition_strategy: str = "mod",
    name: str | None = "sampled_softmax_loss",
    seed: int | None = None,
) -> Tensor:
    """Each example's cross entropy over its true classes and the candidates. See `nce_loss`."""
    with name_scope(name, "sampled_softmax_loss", [*as_shards(weights), biases, inputs, labels]):
        logits, shares = _sampled_problem(
            (weights, biases),
            labels,
            inputs,
            num_sampled,
            num_classes,
            num_true,
            sampled_values,
            remove_accidental_hits,
            partition_strategy,
            seed,
        )
    shares = _array.stop_gradient(shares, name="labels_stop_gradient")
    return softmax_cross_entropy_with_logits_v2(shares, logits)
