"""Drawing a few classes to stand for many.

Each sampler takes `true_classes`, int64 of shape [batch, num_true], and returns `num_sampled`
candidates, and how often each true class and each candidate is expected among them. With `unique`,
no candidate repeats.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace import raw_ops
from headrace._framework import TensorLike
from headrace.random import get_seed


def _sample(
    kind: str,
    true_classes: TensorLike,
    num_true: int,
    num_sampled: int,
    unique: bool,
    seed: int | None,
    **rest: Any,
) -> Any:
    first, second = get_seed(seed)
    return getattr(raw_ops, f"{kind}CandidateSampler")(
        true_classes=true_classes,
        num_true=num_true,
        num_sampled=num_sampled,
        unique=unique,
        seed=first,
        seed2=second,
        **rest,
    )


def uniform_candidate_sampler(
    true_classes: TensorLike,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: int | None = None,
    name: str | None = None,
) -> Any:
    """Draws every class below `range_max` alike."""
    return _sample(
        "Uniform", true_classes, num_true, num_sampled, unique, seed, range_max=range_max, name=name
    )


def log_uniform_candidate_sampler(
    true_classes: TensorLike,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: int | None = None,
    name: str | None = None,
) -> Any:
    """Draws class i in proportion to log((i + 2) / (i + 1)), which is close to Zipf's law."""
    return _sample(
        "LogUniform",
        true_classes,
        num_true,
        num_sampled,
        unique,
        seed,
        range_max=range_max,
        name=name,
    )


def learned_unigram_candidate_sampler(
    true_classes: TensorLike,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: int | None = None,
    name: str | None = None,
) -> Any:
    """Draws each class in proportion to one more than the times that it has been a true class."""
    return _sample(
        "LearnedUnigram",
        true_classes,
        num_true,
        num_sampled,
        unique,
        seed,
        range_max=range_max,
        name=name,
    )


def fixed_unigram_candidate_sampler(
    true_classes: TensorLike,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    vocab_file: str = "",
    distortion: float = 1.0,
    num_reserved_ids: int = 0,
    num_shards: int = 1,
    shard: int = 0,
    unigrams: Sequence[float] = (),
    seed: int | None = None,
    name: str | None = None,
) -> Any:
    """Draws each class in proportion to its count, raised to the power `distortion`.

    The counts are `unigrams`, or the last comma-separated field of each line of `vocab_file`. They
    follow `num_reserved_ids` classes that are never drawn.
    """
    return _sample(
        "FixedUnigram",
        true_classes,
        num_true,
        num_sampled,
        unique,
        seed,
        range_max=range_max,
        vocab_file=vocab_file,
        distortion=distortion,
        num_reserved_ids=num_reserved_ids,
        num_shards=num_shards,
        shard=shard,
        unigrams=list(unigrams),
        name=name,
    )


def all_candidate_sampler(
    true_classes: TensorLike,
    num_true: int,
    num_sampled: int,
    unique: bool,
    seed: int | None = None,
    name: str | None = None,
) -> Any:
    """Takes each class below `num_sampled` once."""
    return _sample("All", true_classes, num_true, num_sampled, unique, seed, name=name)
