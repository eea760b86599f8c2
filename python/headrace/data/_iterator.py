"""Iterators, which a session keeps and which give a dataset's elements one run at a time."""

from __future__ import annotations

from typing import Any

from headrace import dtypes, raw_ops
from headrace._framework import (
    Operation,
    Tensor,
    TensorLike,
    convert_to_tensor,
    get_default_graph,
    name_scope,
)
from headrace.data import _arguments, _structure
from headrace.data._dataset import Dataset, DatasetSpec, expect_dataset
from headrace.data._function_graph import FunctionGraph, is_stateful
from headrace.data._optional import Optional, OptionalSpec


class Iterator(_structure.Described):
    """A position in a dataset. Each session has its own."""

    def __init__(
        self,
        iterator_resource: Tensor,
        initializer: Operation | None,
        output_types: Any,
        output_shapes: Any,
        output_classes: Any,
    ) -> None:
        self._iterator_resource = iterator_resource
        self._initializer = initializer
        self._element_spec = _structure.from_legacy(output_types, output_shapes, output_classes)
        self._string_handle: Tensor = raw_ops.IteratorToStringHandle(
            resource_handle=iterator_resource
        )
        iterator_resource.graph.add_to_collection("iterators", iterator_resource)

    @staticmethod
    def from_structure(
        output_types: Any,
        output_shapes: Any = None,
        shared_name: str | None = None,
        output_classes: Any = None,
    ) -> Iterator:
        """An iterator for any dataset that has such elements: see `make_initializer`."""
        spec = _structure.from_legacy(output_types, output_shapes, output_classes)
        return _wrapped(_new_resource(spec, shared_name), spec)

    @staticmethod
    def from_string_handle(
        string_handle: TensorLike,
        output_types: Any,
        output_shapes: Any = None,
        output_classes: Any = None,
    ) -> Iterator:
        """Stands in each run for the iterator whose `string_handle()` is given, or fed."""
        spec = _structure.from_legacy(output_types, output_shapes, output_classes)
        resource = raw_ops.IteratorFromStringHandleV2(
            string_handle=convert_to_tensor(string_handle, dtypes.string),
            **_structure.output_attrs(spec),
        )
        return _wrapped(resource, spec)

    @property
    def initializer(self) -> Operation:
        """The operation that goes to the start of the dataset."""
        if self._initializer is None:
            raise ValueError("Iterator does not have an initializer.")
        return self._initializer

    def make_initializer(self, dataset: Dataset, name: str | None = None) -> Operation:
        """An operation that goes to the start of `dataset`."""
        given = expect_dataset(dataset, "make_initializer").element_spec
        _structure.covering(self.element_spec, given, "The iterator and the dataset")
        if not all(a.is_compatible_with(b) for a, b in _structure.paired(self.element_spec, given)):
            raise TypeError(
                f"Expected output shapes compatible with {self.output_shapes}, but the dataset's "
                f"are {dataset.output_shapes}"
            )
        with name_scope(name, "make_initializer", [self._iterator_resource]) as scope:
            return _initializer(self._iterator_resource, dataset, scope)

    def get_next(self, name: str | None = None) -> Any:
        """The next element. A run that needs it moves on, or at the end raises OutOfRangeError."""
        attrs = _structure.output_attrs(self.element_spec)
        tensors = raw_ops.IteratorGetNext(iterator=self._iterator_resource, **attrs, name=name)
        return _structure.decode(self.element_spec, tensors)

    def string_handle(self, name: str | None = None) -> Tensor:
        """A string that names this iterator to `from_string_handle`."""
        if name is None:
            return self._string_handle
        return raw_ops.IteratorToStringHandle(resource_handle=self._iterator_resource, name=name)


def _wrapped(resource: Tensor, spec: Any, initializer: Operation | None = None) -> Iterator:
    return Iterator(resource, initializer, spec, None, None)


def _new_resource(spec: Any, shared_name: str | None) -> Tensor:
    attrs = _structure.output_attrs(spec)
    return raw_ops.IteratorV2(shared_name=shared_name or "", container="", **attrs)


def _initializer(resource: Tensor, dataset: Dataset, name: str | None = None) -> Operation:
    with resource.graph.colocate_with(resource):
        return raw_ops.MakeIterator(dataset=dataset._variant_tensor, iterator=resource, name=name)


def _with_options_applied(dataset: Dataset) -> Dataset:
    options = dataset.options().experimental_optimization
    if rewrites := options._rewrites():
        dataset = dataset._then("OptimizeDataset", **_arguments.strings(optimizations=rewrites))
    return dataset if options.autotune is False else dataset._then("ModelDataset")


def make_initializable_iterator(dataset: Dataset, shared_name: str | None = None) -> Iterator:
    """An iterator that starts over each time that its `initializer` runs."""
    dataset = _with_options_applied(expect_dataset(dataset, "An iterator"))
    resource = _new_resource(dataset.element_spec, shared_name)
    return _wrapped(resource, dataset.element_spec, _initializer(resource, dataset))


def make_one_shot_iterator(dataset: Dataset) -> Iterator:
    """An iterator that needs no initializer, and so can use no placeholder or state."""
    spec = expect_dataset(dataset, "An iterator").element_spec
    _check_self_contained(dataset._variant_tensor)
    factory = FunctionGraph(get_default_graph())
    with factory.as_default():
        copy = DatasetSpec(spec)._wrap(factory.copy_in(dataset._variant_tensor))
        variant = _with_options_applied(copy.with_options(dataset.options()))._variant_tensor
    name = factory.define("make_dataset", [variant])
    return _wrapped(
        raw_ops.OneShotIterator(dataset_factory=name, **_structure.output_attrs(spec)), spec
    )


def _check_self_contained(variant: Tensor) -> None:
    pending, seen = [variant.op], {variant.op}
    while pending:
        op = pending.pop()
        types = [output.dtype for output in op.outputs]
        reads_files = op.type in ("MatchingFiles", "ReadFile")
        has_state = is_stateful(op) and types not in ([], [dtypes.variant]) and not reads_files
        if has_state or op.type in ("Placeholder", "PlaceholderV2"):
            raise ValueError(
                f"Failed to create a one-shot iterator. Cannot capture a "
                f"{'stateful node' if has_state else 'placeholder'} (name:{op.name}, "
                f"type:{op.type}) by value: use make_initializable_iterator()"
            )
        sources = {*(tensor.op for tensor in op.inputs), *op.control_inputs} - seen
        pending += sources
        seen |= sources


def get_next_as_optional(iterator: Iterator) -> Optional:
    """The next element, as an Optional that has no value at the end."""
    attrs = _structure.output_attrs(iterator.element_spec)
    variant = raw_ops.IteratorGetNextAsOptional(iterator=iterator._iterator_resource, **attrs)
    return OptionalSpec(iterator.element_spec)._wrap(variant)
