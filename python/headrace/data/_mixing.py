"""Endless datasets, and datasets that draw from several others."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from headrace import dtypes, math, random, raw_ops
from headrace._array import expand_dims, gather, one_hot, ones_like, size
from headrace._framework import Tensor, TensorLike, TensorSpec, convert_to_tensor, name_scope
from headrace.data import _arguments, _structure
from headrace.data._dataset import INT64, Dataset, build, expect_dataset
from headrace.data._transformations import Transformation, scan
from headrace.math._casts import cast_dense as cast


def Counter(start: TensorLike = 0, step: TensorLike = 1, dtype: Any = dtypes.int64) -> Dataset:
    """Counts for ever."""
    with name_scope("counter"):
        first = convert_to_tensor(start, dtype, "start")
        stride = convert_to_tensor(step, dtype, "step")
        return Dataset.from_tensors(0).repeat().apply(scan(first, lambda n, _: (n + stride, n)))


class RandomDataset(Dataset):
    """Random int64 scalars below 2**32, for ever."""

    def __init__(self, seed: TensorLike | None = None) -> None:
        vars(self).update(vars(build("RandomDataset", INT64, **_arguments.seeds(seed))))


def choose_from_datasets(datasets: Sequence[Dataset], choice_dataset: Dataset) -> Dataset:
    """The next element of the dataset that each choice names, unless that one has ended."""
    choice = expect_dataset(choice_dataset, "choose_from_datasets").element_spec
    if not isinstance(choice, TensorSpec) or not INT64.is_compatible_with(choice):
        raise TypeError(f"The choices must be int64 scalars, but are {choice}")
    inputs = [expect_dataset(each, "choose_from_datasets") for each in datasets]
    if not inputs:
        raise ValueError("There are no datasets to choose from")
    spec = inputs[0].element_spec
    for each in inputs:
        spec = _structure.covering(spec, each.element_spec, "The datasets")
    return build(
        "DirectedInterleaveDataset",
        spec,
        selector_input_dataset=choice_dataset,
        data_input_datasets=inputs,
    )


def _choose(logits: TensorLike, seed: Tensor) -> Tensor:
    return raw_ops.Squeeze(input=random.stateless_multinomial(logits, 1, seed), axis=[0, 1])


def _logits(weights: Tensor) -> Tensor:
    return expand_dims(math.log(weights, name="logits"), 0)


def sample_from_datasets(
    datasets: Sequence[Dataset], weights: Any = None, seed: TensorLike | None = None
) -> Dataset:
    """Draws each element from one of `datasets`. `weights` is a vector, or a dataset of them."""
    datasets = list(datasets)
    if isinstance(weights, Dataset):
        pairs = Dataset.zip((weights.map(_logits), RandomDataset(seed).batch(2)))
        return choose_from_datasets(datasets, pairs.map(_choose))
    logits: TensorLike = [[1.0] * len(datasets)]
    if weights is not None:
        vector = convert_to_tensor(weights, name="weights")
        if not vector.dtype.is_floating:
            raise TypeError(f"weights must be floats, but are {vector.dtype.name}")
        if not vector.shape.is_compatible_with([len(datasets)]):
            raise ValueError(f"weights must have shape [{len(datasets)}], not {vector.shape}")
        logits = _logits(vector)
    if len(datasets) == 1:
        return datasets[0]
    seeds = RandomDataset(seed).batch(2)
    return choose_from_datasets(datasets, seeds.map(lambda pair: _choose(logits, pair)))


def rejection_resample(
    class_func: Callable[..., Any],
    target_dist: TensorLike,
    initial_dist: TensorLike | None = None,
    seed: TensorLike | None = None,
) -> Transformation:
    """Pairs of a class and an element, thinned so that the classes follow `target_dist`.

    Without `initial_dist`, the frequencies of the classes are estimated as they come.
    """

    def apply(dataset: Dataset) -> Dataset:
        target = cast(convert_to_tensor(target_dist, name="target_dist"), dtypes.float64)

        def decide(counts: Tensor, element: Any) -> Any:
            value, draw = element
            label = class_func(*value) if type(value) is tuple else class_func(value)
            counts += one_hot(label, size(target), dtype=dtypes.float64)
            actual = counts if initial_dist is None else cast(initial_dist, dtypes.float64)
            ratios = math.divide_no_nan(target, actual)
            chance = gather(ratios, label) / math.reduce_max(ratios)
            return counts, (cast(draw, dtypes.float64) < chance * 2.0**32, (label, value))

        decided = Dataset.zip((dataset, RandomDataset(seed))).apply(scan(ones_like(target), decide))
        return decided.filter(lambda is_kept, _: is_kept).map(lambda _, pair: pair)

    return apply
