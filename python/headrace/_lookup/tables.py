"""Tables from keys to values. Their entries live in the session."""

from __future__ import annotations

import abc
from collections.abc import Sequence
from typing import Any

from headrace import raw_ops
from headrace._array import SparseTensor
from headrace._checkpoints.saveables import SaveableObject, SaveSpec
from headrace._framework import (
    DType,
    GraphKeys,
    Operation,
    Tensor,
    TensorLike,
    add_to_collection,
    as_dtype,
    convert_to_tensor,
    init_scope,
    name_scope,
)
from headrace._lookup.initializers import TableInitializerBase


class LookupInterface(abc.ABC):
    """What every table offers."""

    def __init__(self, key_dtype: Any, value_dtype: Any, name: str) -> None:
        self.key_dtype: DType = as_dtype(key_dtype)
        self.value_dtype: DType = as_dtype(value_dtype)
        self.name = name

    def size(self, name: str | None = None) -> Tensor:
        """The number of entries."""
        with name_scope(name, f"{self.name}_Size"):
            return self._size()

    def lookup(self, keys: TensorLike, name: str | None = None) -> Any:
        """The value of each key. Sparse keys give a sparse result."""
        if isinstance(keys, SparseTensor):
            return SparseTensor(keys.indices, self.lookup(keys.values, name), keys.dense_shape)
        with name_scope(name, f"{self.name}_Lookup", [keys]):
            return self._find(self._as_keys(keys))

    def _as_keys(self, keys: TensorLike) -> Tensor:
        tensor = convert_to_tensor(keys, name="keys", preferred_dtype=self.key_dtype)
        if tensor.dtype.base_dtype != self.key_dtype:
            raise TypeError(f"The table's keys are {self.key_dtype.name}, not {tensor.dtype.name}")
        return tensor

    @abc.abstractmethod
    def _size(self) -> Tensor: ...

    @abc.abstractmethod
    def _find(self, keys: Tensor) -> Tensor: ...


class _StoredTable(LookupInterface):
    """A table that is one resource of the session."""

    def __init__(self, handle: Tensor, default_value: Tensor) -> None:
        own_name = handle.op.name.rpartition("/")[2]
        super().__init__(handle.op.get_attr("key_dtype"), default_value.dtype.base_dtype, own_name)
        self.resource_handle = handle
        self.default_value = default_value

    def export(self, name: str | None = None) -> tuple[Tensor, Tensor]:
        """All keys, and their values."""
        with name_scope(name, f"{self.name}_Export", [self.resource_handle]):
            keys, values = raw_ops.LookupTableExportV2(
                table_handle=self.resource_handle, Tkeys=self.key_dtype, Tvalues=self.value_dtype
            )
        return keys, values

    def _size(self) -> Tensor:
        return raw_ops.LookupTableSizeV2(table_handle=self.resource_handle)

    def _find(self, keys: Tensor) -> Tensor:
        return raw_ops.LookupTableFindV2(
            table_handle=self.resource_handle, keys=keys, default_value=self.default_value
        )


class HashTable(_StoredTable):
    """A table that is filled once, by running its `initializer` or `tables_initializer()`."""

    def __init__(
        self,
        initializer: TableInitializerBase,
        default_value: TensorLike,
        shared_name: str | None = None,
        name: str | None = None,
    ) -> None:
        with init_scope():
            default = convert_to_tensor(default_value, initializer.value_dtype)
            default.shape.assert_has_rank(0)
            handle = raw_ops.HashTableV2(
                key_dtype=initializer.key_dtype,
                value_dtype=initializer.value_dtype,
                shared_name=shared_name,
                name=name or "hash_table",
            )
            super().__init__(handle, default)
            self.initializer = self.init = initializer.initialize(self)


class StaticHashTable(HashTable):
    """A table that is filled once, by running its `initializer` or `tables_initializer()`."""

    def __init__(
        self, initializer: TableInitializerBase, default_value: TensorLike, name: str | None = None
    ) -> None:
        super().__init__(initializer, default_value, name=name)


class _TableSaveable(SaveableObject):
    """A table's entries, which a checkpoint holds as "<name>-keys" and "<name>-values"."""

    def __init__(self, table: _StoredTable) -> None:
        with init_scope():
            keys, values = table.export(f"{table.name}_lookup_table_export_values")
        specs = [
            SaveSpec(keys, "", f"{table.name}-keys"),
            SaveSpec(values, "", f"{table.name}-values"),
        ]
        super().__init__(table.resource_handle, specs, table.name)

    def restore(self, restored_tensors: Sequence[Tensor], restored_shapes: Any) -> Any:
        keys, values = restored_tensors
        with name_scope(f"{self.name}_table_restore"):
            return raw_ops.LookupTableImportV2(table_handle=self.op, keys=keys, values=values)


class MutableHashTable(_StoredTable):
    """A table that starts empty. Its values have the shape of `default_value`."""

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: TensorLike,
        name: str = "MutableHashTable",
        checkpoint: bool = True,
    ) -> None:
        with init_scope():
            default = convert_to_tensor(default_value, value_dtype)
            common = {"key_dtype": key_dtype, "value_dtype": value_dtype, "name": name}
            common["use_node_name_sharing"] = checkpoint  # by the workers of a cluster
            if default.shape.ndims == 0:
                handle = raw_ops.MutableHashTableV2(**common)
            else:
                handle = raw_ops.MutableHashTableOfTensorsV2(value_shape=default.shape, **common)
        super().__init__(handle, default)
        if checkpoint:
            self._saveable = _TableSaveable(self)
            add_to_collection(GraphKeys.SAVEABLE_OBJECTS, self)

    def insert(self, keys: TensorLike, values: TensorLike, name: str | None = None) -> Operation:
        """An operation that gives each key its value."""
        with name_scope(name, f"{self.name}_Insert", [self.resource_handle, keys, values]):
            return raw_ops.LookupTableInsertV2(
                table_handle=self.resource_handle,
                keys=self._as_keys(keys),
                values=convert_to_tensor(values, self.value_dtype, name="values"),
            )

    def remove(self, keys: TensorLike, name: str | None = None) -> Operation:
        """An operation that removes those of the keys that the table has."""
        with name_scope(name, f"{self.name}_Remove", [self.resource_handle, keys]):
            return raw_ops.LookupTableRemoveV2(
                table_handle=self.resource_handle, keys=self._as_keys(keys)
            )
