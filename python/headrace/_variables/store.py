"""The variables that `get_variable` has made, by their full names."""

import enum
import inspect
from collections.abc import Callable
from typing import Any

from headrace import dtypes
from headrace._array import slice as slice_of
from headrace._framework import (
    DType,
    GraphKeys,
    Tensor,
    TensorShape,
    add_to_collection,
    as_dtype,
    as_shape,
    colocate_with,
    convert_to_tensor,
    init_scope,
    name_scope,
)
from headrace._variables.initializers import GlorotUniform, Zeros
from headrace._variables.partitioned import (
    PartitionedVariable,
    PartitionInfo,
    checked_partitions,
    parts_of,
)
from headrace._variables.variable import Variable, VariableAggregation, VariableSynchronization

Reuse = bool | enum.Enum


class VariableStore:
    """Makes each variable once, and hands it out again to those who ask to reuse it."""

    def __init__(self) -> None:
        self._vars: dict[str, Variable] = {}
        self._partitioned_vars: dict[str, PartitionedVariable] = {}

    def __len__(self) -> int:
        return len(self._vars)

    def get_variable(self, name: str, custom_getter: Any = None, **options: Any) -> Any:
        """The variable `name`, or what `custom_getter` makes of the request."""
        if options.get("trainable") is None:
            on_read = options.get("synchronization") is VariableSynchronization.ON_READ
            options["trainable"] = not on_read
        if isinstance(options.get("dtype"), DType):
            options["dtype"] = options["dtype"].base_dtype
        if custom_getter is None:
            return self._get(name, **options)
        if not callable(custom_getter):
            raise ValueError(f"Passed a custom_getter which is not callable: {custom_getter!r}")
        if not _accepts(custom_getter, constraint=None):  # it may predate that argument
            options.pop("constraint", None)
        return custom_getter(getter=self._get, name=name, **options)

    def _get(
        self,
        name: str,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        initializer: Any = None,
        regularizer: Callable[..., Any] | None = None,
        reuse: Reuse | None = None,
        trainable: bool | None = None,
        collections: Any = None,
        caching_device: Any = None,
        partitioner: Callable[..., Any] | None = None,
        validate_shape: bool = True,
        use_resource: bool | None = None,
        constraint: Callable[..., Any] | None = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
    ) -> Any:
        """The getter that custom getters wrap."""
        options = {
            "regularizer": regularizer,
            "trainable": trainable,
            "collections": collections,
            "caching_device": caching_device,
            "validate_shape": validate_shape,
            "use_resource": use_resource,
            "constraint": constraint,
            "synchronization": synchronization,
            "aggregation": aggregation,
        }
        dtype = as_dtype(dtype)
        is_scalar = isinstance(shape, list | tuple) and not shape
        if (partitioner is not None and not is_scalar) or (
            reuse and name in self._partitioned_vars
        ):
            with name_scope(None):
                return self._partitioned(
                    name, as_shape(shape), dtype, initializer, reuse, partitioner, **options
                )
        if f"{name}/part_0" in self._vars:
            raise ValueError(f"No partitioner was provided, but the variable {name} has parts")
        return self._single(name, shape, dtype, initializer, reuse, None, **options)

    def _single(
        self,
        name: str,
        shape: Any,
        dtype: DType,
        initializer: Any,
        reuse: Reuse | None,
        part: PartitionInfo | None,
        regularizer: Callable[..., Any] | None,
        **options: Any,
    ) -> Variable:
        if initializer is not None and not callable(initializer) and shape is not None:
            raise ValueError(f"If initializer is a constant, the variable {name} takes its shape")
        shape = as_shape(shape)
        if _is_shared("Variable", name, name in self._vars, reuse):
            _check_shared("variable", self._vars[name], name, shape, dtype)
            return self._vars[name]
        if initializer is None:
            initializer = _default_initializer(name, dtype)
        value, value_dtype = _initial_value(name, initializer, shape, dtype, part)
        variable = self._vars[name] = Variable(value, name=name, dtype=value_dtype, **options)
        if regularizer:
            with colocate_with(variable), name_scope(f"{name}/Regularizer/"), init_scope():
                loss = regularizer(variable)
            if loss is not None:
                add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)
        return variable

    def _partitioned(
        self,
        name: str,
        shape: TensorShape,
        dtype: DType,
        initializer: Any,
        reuse: Reuse | None,
        partitioner: Callable[..., Any] | None,
        **options: Any,
    ) -> PartitionedVariable:
        if name in self._vars:
            raise ValueError(f"A partitioner was provided, but the variable {name} is in one piece")
        if isinstance(initializer, Tensor):
            shape = shape.merge_with(initializer.shape)
        if _is_shared("PartitionedVariable", name, name in self._partitioned_vars, reuse):
            found = self._partitioned_vars[name]
            _check_shared("partitioned variable", found, name, shape, dtype)
            if partitioner and checked_partitions(partitioner, found.shape, dtype) != (
                found._partitions
            ):
                raise ValueError(f"Trying to reuse partitioned variable {name} with other parts")
            return found
        partitions = checked_partitions(partitioner, shape, dtype)
        parts = []
        for i, (info, size) in enumerate(parts_of(shape.as_list(), partitions)):
            part_name = f"{name}/part_{i}"
            if initializer is None or callable(initializer):
                part = self._single(part_name, size, dtype, initializer, reuse, info, **options)
            else:
                with name_scope(f"{part_name}/PartitionedInitializer"):
                    whole = initializer
                    if not isinstance(whole, Tensor):
                        whole = convert_to_tensor(whole, dtype)
                    value = slice_of(whole, info.var_offset, size)
                dtype = value.dtype
                part = self._single(part_name, None, dtype, value, reuse, info, **options)
            part._set_save_slice_info(
                Variable.SaveSliceInfo(name, info.full_shape, info.var_offset, size)
            )
            parts.append(part)
        made = PartitionedVariable(name, shape, dtype, parts, partitions)
        self._partitioned_vars[name] = made
        return made


def _accepts(function: Callable[..., Any], **keywords: Any) -> bool:
    try:
        inspect.signature(function).bind_partial(**keywords)
    except TypeError:
        return False
    return True


def _is_shared(kind: str, name: str, exists: bool, reuse: Reuse | None) -> bool:
    """Whether to hand out an existing variable. Raises if `reuse` rules out the only option."""
    if exists and not reuse:
        raise ValueError(
            f"{kind} {name} already exists, disallowed. To share it, open its scope with "
            "reuse=True or reuse=tf.AUTO_REUSE"
        )
    if not exists and reuse is True:
        raise ValueError(
            f"{kind} {name} does not exist, or was not created with tf.get_variable(). To make it "
            "on first use, open its scope with reuse=tf.AUTO_REUSE"
        )
    return exists


def _check_shared(kind: str, found: Any, name: str, shape: TensorShape, dtype: DType) -> None:
    opening = f"Trying to share {kind} {name}, but specified"
    if not shape.is_compatible_with(found.shape):
        raise ValueError(f"{opening} shape {shape} where it has {found.shape}")
    if not dtype.is_compatible_with(found.dtype):
        raise ValueError(f"{opening} dtype {dtype.name} where it has {found.dtype.name}")


def _default_initializer(name: str, dtype: DType) -> Callable[..., Any]:
    if dtype.is_floating:
        return GlorotUniform()
    if dtype.is_integer or dtype.is_bool or dtype.base_dtype == dtypes.string:
        return Zeros()
    raise ValueError(f"An initializer for variable {name} is needed: {dtype.name} has no default")


def _initial_value(
    name: str, initializer: Any, shape: TensorShape, dtype: DType, part: PartitionInfo | None
) -> tuple[Any, DType | None]:
    """The `initial_value` and the `dtype` to make a variable with."""
    if not callable(initializer):
        return initializer, None
    if isinstance(initializer, type):
        initializer = initializer()
    if shape.is_fully_defined():
        sizes = shape.as_list()
        return lambda: initializer(sizes, dtype=dtype, partition_info=part), dtype.base_dtype
    try:
        inspect.signature(initializer).bind()
    except TypeError:
        raise ValueError(
            f"The initializer passed is not valid for the variable {name}: it needs a fully "
            f"defined shape, but has {shape}"
        ) from None
    return initializer, None
