"""What static tables are filled from."""

from __future__ import annotations

import abc
from typing import TYPE_CHECKING, Any

from headrace import dtypes, raw_ops
from headrace._control_flow import group
from headrace._framework import (
    DType,
    GraphKeys,
    Operation,
    TensorLike,
    add_to_collection,
    as_dtype,
    constant_value,
    convert_to_tensor,
    get_collection,
    is_tensor,
    name_scope,
    outside_functions,
)

if TYPE_CHECKING:
    from headrace._lookup.tables import HashTable


def tables_initializer(name: str = "init_all_tables") -> Operation:
    """An operation that fills the tables that exist now."""
    return group(*get_collection(GraphKeys.TABLE_INITIALIZERS), name=name)


class TableInitializerBase(abc.ABC):
    """A source of keys and values."""

    def __init__(self, key_dtype: Any, value_dtype: Any) -> None:
        self.key_dtype: DType = as_dtype(key_dtype).base_dtype
        self.value_dtype: DType = as_dtype(value_dtype).base_dtype

    @abc.abstractmethod
    def initialize(self, table: HashTable) -> Operation:
        """Add an operation that fills `table`, and list it among the TABLE_INITIALIZERS."""

    def _listed(self, table: HashTable, operation: Operation) -> Operation:
        if (table.key_dtype, table.value_dtype) != (self.key_dtype, self.value_dtype):
            raise TypeError(f"The table maps {table.key_dtype.name} to {table.value_dtype.name}")
        add_to_collection(GraphKeys.TABLE_INITIALIZERS, operation)
        return operation


class KeyValueTensorInitializer(TableInitializerBase):
    """Fills a table from a vector of keys and one of values."""

    def __init__(
        self,
        keys: TensorLike,
        values: TensorLike,
        key_dtype: Any = None,
        value_dtype: Any = None,
        name: str | None = None,
    ) -> None:
        with outside_functions():
            self._keys = convert_to_tensor(keys, key_dtype, name="keys")
            self._values = convert_to_tensor(values, value_dtype, name="values")
        self._name = name
        super().__init__(self._keys.dtype, self._values.dtype)

    def initialize(self, table: HashTable) -> Operation:
        """Add an operation that fills `table`, and list it among the TABLE_INITIALIZERS."""
        handle = table.resource_handle
        with name_scope(self._name, "key_value_init", [handle]):
            fill = raw_ops.LookupTableImportV2(
                table_handle=handle, keys=self._keys, values=self._values
            )
        return self._listed(table, fill)


class TextFileIndex:
    """What a TextFileInitializer can take from a line, besides a column."""

    WHOLE_LINE = -2
    LINE_NUMBER = -1


def _check_index(index: int, dtype: DType) -> None:
    if index < TextFileIndex.WHOLE_LINE:
        raise ValueError(f"{index} is neither a column nor a TextFileIndex")
    if index == TextFileIndex.LINE_NUMBER and dtype != dtypes.int64:
        raise ValueError(f"Line numbers are int64, not {dtype.name}")
    if index == TextFileIndex.WHOLE_LINE and not (dtype.is_integer or dtype == dtypes.string):
        raise ValueError(f"A whole line is a string or an integer, not {dtype.name}")


class TextFileInitializer(TableInitializerBase):
    """Fills a table with an entry for each line of a file, or for the first `vocab_size`.

    Each index is the number of a column, or a TextFileIndex.
    """

    def __init__(
        self,
        filename: TensorLike,
        key_dtype: Any,
        key_index: int,
        value_dtype: Any,
        value_index: int,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str | None = None,
    ) -> None:
        super().__init__(key_dtype, value_dtype)
        if not is_tensor(filename) and not filename:
            raise ValueError("The table needs the name of a file")
        if vocab_size is not None and vocab_size <= 0:
            raise ValueError(f"vocab_size must be positive, but is {vocab_size}")
        _check_index(key_index, self.key_dtype)
        _check_index(value_index, self.value_dtype)
        self._filename = filename
        self._name = name
        self._layout: dict[str, Any] = {
            "key_index": key_index,
            "value_index": value_index,
            "vocab_size": vocab_size,
            "delimiter": delimiter,
        }

    def initialize(self, table: HashTable) -> Operation:
        """Add an operation that fills `table`, and list it among the TABLE_INITIALIZERS."""
        handle = table.resource_handle
        with name_scope(self._name, "text_file_init", [handle]):
            path = convert_to_tensor(self._filename, dtypes.string, name="asset_filepath")
            fill = raw_ops.InitializeTableFromTextFileV2(
                table_handle=handle, filename=path, **self._layout
            )
        if constant_value(path) is not None:
            add_to_collection(GraphKeys.ASSET_FILEPATHS, path)
        return self._listed(table, fill)


class TextFileIdTableInitializer(TextFileInitializer):
    """Fills a table from words to int64 ids, which by default are line numbers."""

    def __init__(
        self,
        filename: TensorLike,
        key_column_index: int = TextFileIndex.WHOLE_LINE,
        value_column_index: int = TextFileIndex.LINE_NUMBER,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str = "text_file_id_table_init",
        key_dtype: Any = dtypes.string,
    ) -> None:
        columns = (key_dtype, key_column_index, dtypes.int64, value_column_index)
        super().__init__(filename, *columns, vocab_size, delimiter, name)


class TextFileStringTableInitializer(TextFileInitializer):
    """Fills a table from int64 ids, which by default are line numbers, to words."""

    def __init__(
        self,
        filename: TensorLike,
        key_column_index: int = TextFileIndex.LINE_NUMBER,
        value_column_index: int = TextFileIndex.WHOLE_LINE,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str = "text_file_string_table_init",
    ) -> None:
        columns = (dtypes.int64, key_column_index, dtypes.string, value_column_index)
        super().__init__(filename, *columns, vocab_size, delimiter, name)
