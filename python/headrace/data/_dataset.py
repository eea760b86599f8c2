"""Datasets: recipes for sequences of elements, which the engine follows."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from headrace import dtypes, raw_ops, strings
from headrace._array import shape
from headrace._array.sparse_tensor import SparseTensor
from headrace._control_flow import Assert
from headrace._framework import (
    Tensor,
    TensorLike,
    TensorShape,
    TensorSpec,
    as_shape,
    control_dependencies,
    convert_n_to_tensor,
    convert_to_tensor,
    name_scope,
)
from headrace.data import _arguments, _functions, _structure
from headrace.data._arguments import AUTOTUNE, flags, int64s
from headrace.data._generators import generator_keywords
from headrace.data._options import Options

if TYPE_CHECKING:
    from headrace.data._iterator import Iterator

INT64 = TensorSpec([], dtypes.int64)


class Dataset(_structure.Described, _structure.Opaque):
    """A sequence of elements, each a tensor or a nesting of tensors in tuples and dictionaries.

    A method leaves its dataset as it is, and returns a new one. An iterator gives the elements.
    """

    _options: tuple[Options, ...] = ()

    # Sources.

    @staticmethod
    def from_tensors(tensors: Any) -> Dataset:
        """One element."""
        element = _structure.normalize(tensors)
        components = _structure.encode(element)
        return build("TensorDataset", _structure.spec_of(element), components=components)

    @staticmethod
    def from_tensor_slices(tensors: Any) -> Dataset:
        """The slices of `tensors` along their first axis."""
        return _slices(_structure.normalize(tensors))

    @staticmethod
    def from_sparse_tensor_slices(sparse_tensor: SparseTensor) -> Dataset:
        """The indices, values and dense shape of each slice along the first axis."""
        if not isinstance(sparse_tensor, SparseTensor):
            raise TypeError(f"Expected a SparseTensor, got {sparse_tensor!r}")
        return _slices(sparse_tensor).map(lambda row: row._components())

    @staticmethod
    def from_generator(
        generator: Callable[..., Iterable[Any]],
        output_types: Any,
        output_shapes: Any = None,
        args: Sequence[TensorLike] | None = None,
    ) -> Dataset:
        """What `generator(*args)` yields. It is called anew for each pass."""
        if not callable(generator):
            raise TypeError(f"`generator` must be callable, but is {generator!r}")
        spec = _structure.from_legacy(output_types, output_shapes)
        tensors = convert_n_to_tensor(() if args is None else args, name="args")
        return Dataset.from_tensors(0).flat_map(
            lambda _: build(
                "GeneratorDataset", spec, **generator_keywords(generator, spec, tensors)
            )
        )

    @staticmethod
    def range(*args: TensorLike) -> Dataset:
        """int64 scalars, as Python's `range` gives them."""
        if not 1 <= len(args) <= 3:
            raise ValueError(f"Invalid arguments to range: {args}")
        start, stop, step = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
        return build("RangeDataset", INT64, **int64s(start=start, stop=stop, step=step))

    @staticmethod
    def zip(datasets: Any) -> Dataset:
        """Elements nested like `datasets`, with one from each, until any of them ends."""
        inputs = [expect_dataset(each, "zip") for each in _structure.flatten(datasets)]
        spec = _structure.map_leaves(lambda each: each.element_spec, datasets)
        return build("ZipDataset", spec, input_datasets=inputs)

    @staticmethod
    def list_files(
        file_pattern: Any, shuffle: bool | None = None, seed: TensorLike | None = None
    ) -> Dataset:
        """The names of the files that match some patterns, shuffled unless `shuffle` is False."""
        with name_scope("list_files"):
            pattern = _arguments.paths(file_pattern, "file_pattern")
            names = raw_ops.MatchingFiles(pattern=pattern)
            found = raw_ops.Greater(x=shape(names)[0], y=0, name="match_not_empty")
            joined = strings.reduce_join(pattern, separator=", ")
            message = raw_ops.Add(x="No files matched pattern: ", y=joined, name="message")
            with control_dependencies([Assert(found, [message], 1, "assert_not_empty")]):
                names = raw_ops.Identity(input=names)
            dataset = _slices(names)
            if shuffle is not None and not shuffle:
                return dataset
            return dataset.shuffle(
                raw_ops.Maximum(x=shape(names, out_type=dtypes.int64)[0], y=1), seed
            )

    # Picking and ordering elements.

    def concatenate(self, dataset: Dataset) -> Dataset:
        """These elements, and then those of `dataset`."""
        other = expect_dataset(dataset, "concatenate").element_spec
        spec = _structure.covering(self.element_spec, other, "Two datasets to concatenate")
        return self._then("ConcatenateDataset", spec, another_dataset=dataset)

    def repeat(self, count: TensorLike | None = None) -> Dataset:
        """All the elements `count` times, or for ever."""
        return self._then("RepeatDataset", **int64s(count=-1 if count is None else count))

    def take(self, count: TensorLike) -> Dataset:
        """The first `count` elements, or all for -1."""
        return self._then("TakeDataset", **int64s(count=count))

    def skip(self, count: TensorLike) -> Dataset:
        """All but the first `count` elements, or none for -1."""
        return self._then("SkipDataset", **int64s(count=count))

    def shard(self, num_shards: TensorLike, index: TensorLike) -> Dataset:
        """One element in `num_shards`, starting with number `index`."""
        return self._then("ShardDataset", **int64s(num_shards=num_shards, index=index))

    def enumerate(self, start: TensorLike = 0) -> Dataset:
        """Pairs of a number and an element."""
        return Dataset.zip((Dataset.range(start, dtypes.int64.max), self))

    def shuffle(
        self,
        buffer_size: TensorLike,
        seed: TensorLike | None = None,
        reshuffle_each_iteration: bool | None = None,
    ) -> Dataset:
        """Draws each element at random from the next `buffer_size`."""
        return self._then(
            "ShuffleDataset",
            **int64s(buffer_size=buffer_size),
            **_arguments.seeds(seed),
            reshuffle_each_iteration=reshuffle_each_iteration,
        )

    def cache(self, filename: Any = "") -> Dataset:
        """Keeps the elements of the first whole pass for later ones, in memory or in a file."""
        return self._then("CacheDataset", **_arguments.strings(filename=filename))

    def prefetch(self, buffer_size: TensorLike | None) -> Dataset:
        """Has a thread keep up to `buffer_size` elements ready."""
        size = AUTOTUNE if buffer_size is None else buffer_size
        return self._then("PrefetchDataset", **int64s(buffer_size=size))

    # Batches.

    def batch(self, batch_size: TensorLike, drop_remainder: TensorLike = False) -> Dataset:
        """Stacks consecutive elements along a new first axis."""
        inputs = int64s(batch_size=batch_size) | flags(drop_remainder=drop_remainder)
        spec = _structure.batched(self.element_spec, _arguments.static_batch_size(inputs))
        return self._then("BatchDatasetV2", spec, **inputs)

    def padded_batch(
        self,
        batch_size: TensorLike,
        padded_shapes: Any,
        padding_values: Any = None,
        drop_remainder: TensorLike = False,
    ) -> Dataset:
        """Pads elements to `padded_shapes` and stacks them. An unknown size fits the largest."""
        inputs = int64s(batch_size=batch_size)
        padding, spec = _arguments.padding(self.element_spec, padded_shapes, padding_values)
        inputs |= flags(drop_remainder=drop_remainder)
        spec = _structure.batched(spec, _arguments.static_batch_size(inputs))
        return self._then("PaddedBatchDatasetV2", spec, **inputs, **padding)

    def unbatch(self) -> Dataset:
        """The slices of each element along its first axis."""
        spec = _sliced_spec(self.element_spec)
        rows = _functions.Function(lambda x: (x,), "unbatch", [self.element_spec], by_rows=True)
        return self._then("MapDataset", **rows.keywords())._then("UnbatchDataset", spec)

    def window(
        self,
        size: TensorLike,
        shift: TensorLike | None = None,
        stride: TensorLike = 1,
        drop_remainder: TensorLike = False,
    ) -> Dataset:
        """Runs of `size` elements that lie `stride` apart, with a dataset for each component.

        Each starts `shift` elements after the one before.
        """
        return self._then(
            "WindowDataset",
            _structure.map_leaves(DatasetSpec, self.element_spec),
            **int64s(size=size, shift=size if shift is None else shift, stride=stride),
            **flags(drop_remainder=drop_remainder),
        )

    # Functions of the elements. Each is called once, now, and may use tensors from outside it.

    def map(
        self, map_func: Callable[..., Any], num_parallel_calls: TensorLike | None = None
    ) -> Dataset:
        """What `map_func` makes of each element, in order even if calls overlap."""
        function = _functions.on_elements(map_func, "map", self.element_spec)
        if num_parallel_calls is None:
            return self._then("MapDataset", function.output_spec, **function.keywords())
        calls = convert_to_tensor(num_parallel_calls, dtypes.int32, "num_parallel_calls")
        return self._then(
            "ParallelMapDataset",
            function.output_spec,
            num_parallel_calls=calls,
            **function.keywords(),
        )

    def filter(self, predicate: Callable[..., Any]) -> Dataset:
        """The elements for which `predicate` holds."""
        function = _functions.predicate_on(predicate, "filter", self.element_spec)
        return self._then("FilterDataset", **function.keywords("predicate"))

    map_with_legacy_function = map
    filter_with_legacy_function = filter

    def flat_map(self, map_func: Callable[..., Dataset]) -> Dataset:
        """The elements of the dataset that `map_func` makes of each element, end to end."""
        return self._nest("FlatMapDataset", map_func)

    def interleave(
        self,
        map_func: Callable[..., Dataset],
        cycle_length: TensorLike = AUTOTUNE,
        block_length: TensorLike = 1,
        num_parallel_calls: TensorLike | None = None,
    ) -> Dataset:
        """Like `flat_map`, but takes a block from each of `cycle_length` datasets in turn."""
        inputs = int64s(cycle_length=cycle_length, block_length=block_length)
        if num_parallel_calls is None:
            return self._nest("InterleaveDataset", map_func, **inputs)
        inputs |= int64s(num_parallel_calls=num_parallel_calls)
        return self._nest("ParallelInterleaveDatasetV2", map_func, **inputs)

    def reduce(self, initial_state: Any, reduce_func: Callable[[Any, Any], Any]) -> Any:
        """The last state, where `reduce_func` makes each from the one before and an element."""
        with name_scope("initial_state"):
            state = _structure.normalize(initial_state)
        function, spec = _functions.with_state(
            reduce_func, "reduce", _structure.spec_of(state), self.element_spec
        )
        tensors = raw_ops.ReduceDataset(
            input_dataset=self._variant_tensor,
            initial_state=_structure.encode(state),
            **function.keywords(),
            **_structure.output_attrs(spec),
        )
        return _structure.decode(spec, tensors)

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        """`transformation_func(self)`, which lets such a call join a chain of methods."""
        return expect_dataset(transformation_func(self), "apply")

    # Options and iterators.

    def options(self) -> Options:
        """The options of this dataset and of those that it is made from."""
        merged = Options()
        for options in self._options:
            merged = merged.merge(options)
        return merged

    def with_options(self, options: Options) -> Dataset:
        """The same elements, under more options."""
        dataset = copy.copy(self)
        dataset._options = (self.options().merge(options),)
        return dataset

    def make_one_shot_iterator(self) -> Iterator:
        """An iterator that needs no initializer, and so can use no placeholder or state."""
        from headrace.data._iterator import make_one_shot_iterator

        return make_one_shot_iterator(self)

    def make_initializable_iterator(self, shared_name: str | None = None) -> Iterator:
        """An iterator that starts over each time that its `initializer` runs."""
        from headrace.data._iterator import make_initializable_iterator

        return make_initializable_iterator(self, shared_name)

    def __iter__(self) -> NoReturn:
        raise RuntimeError(
            "Iterating over a Dataset needs eager execution, which is not supported. "
            "Run `dataset.make_one_shot_iterator().get_next()` in a session"
        )

    def __repr__(self) -> str:
        shapes = str(_structure.map_leaves(str, self.output_shapes))
        types = str(_structure.map_leaves(repr, self.output_types))
        name = "DatasetV1Adapter" if type(self) is Dataset else f"{type(self).__name__}V1"
        return f"<{name} shapes: {shapes}, types: {types}>".replace("'", "")

    @property
    def _type_spec(self) -> DatasetSpec:
        return DatasetSpec(self.element_spec)

    def _then(self, op_type: str, spec: Any = None, **inputs: Any) -> Dataset:
        """Adds an op that reads this dataset, and by default gives elements like these."""
        spec = self.element_spec if spec is None else spec
        return build(op_type, spec, input_dataset=self, **inputs)

    def _nest(self, op_type: str, map_func: Callable[..., Dataset], **inputs: Any) -> Dataset:
        function = _functions.on_elements(map_func, "flat_map", self.element_spec)
        return self._then(op_type, inner_spec(function), **function.keywords(), **inputs)


class DatasetSpec(_structure.OpaqueSpec):
    """Describes a Dataset."""

    def __init__(self, element_spec: Any, dataset_shape: Any = ()) -> None:
        self._element_spec = element_spec
        self._shape: TensorShape = as_shape(dataset_shape)

    @property
    def value_type(self) -> type:
        return Dataset

    def _fields(self) -> tuple[Any, ...]:
        return self._element_spec, self._shape

    def _wrap(self, variant: Tensor) -> Dataset:
        dataset = Dataset()
        dataset._variant_tensor, dataset._element_spec = variant, self._element_spec
        return dataset


def build(op_type: str, spec: Any, /, **keywords: Any) -> Dataset:
    """Adds a dataset op whose elements `spec` describes. Its inputs may be datasets."""
    inputs: list[Dataset] = []

    def unwrap(value: Any) -> Any:
        if isinstance(value, list):
            return [unwrap(each) for each in value]
        if not isinstance(value, Dataset):
            return value
        inputs.append(value)
        return value._variant_tensor

    op = getattr(raw_ops, op_type)
    attrs = {k: v for k, v in _structure.output_attrs(spec).items() if k in op._keywords}
    dataset = DatasetSpec(spec)._wrap(op(**{k: unwrap(v) for k, v in keywords.items()}, **attrs))
    dataset._options = tuple({id(o): o for each in inputs for o in each._options}.values())
    return dataset


def expect_dataset(value: Any, user: str) -> Dataset:
    """Returns `value`, or raises TypeError."""
    if not isinstance(value, Dataset):
        advice = ". Nest datasets in a tuple, not a list" if isinstance(value, list) else ""
        raise TypeError(f"{user} needs a Dataset, but got {value!r}{advice}")
    return value


def inner_spec(function: _functions.Function) -> Any:
    """The spec of the elements of the dataset that a function gives."""
    if not isinstance(function.output_spec, DatasetSpec):
        raise TypeError(f"The function must return a Dataset, but gives {function.output_spec}")
    return function.output_spec._element_spec


def _sliced_spec(spec: Any) -> Any:
    sliced = _structure.unbatched(spec)
    count = TensorShape([None])
    for leaf in _structure.flatten(spec):
        count = count.merge_with(leaf.shape[:1])
    return sliced


def _slices(element: Any) -> Dataset:
    spec = _sliced_spec(_structure.spec_of(element))
    return build("TensorSliceDataset", spec, components=_structure.encode(element, by_rows=True))
