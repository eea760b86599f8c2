"""Tables between words and their ids."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from headrace import _array, dtypes, math, strings
from headrace._control_flow import no_op
from headrace._framework import (
    Operation,
    Tensor,
    TensorLike,
    as_dtype,
    constant,
    convert_to_tensor,
    name_scope,
    outside_functions,
)
from headrace._lookup.initializers import (
    KeyValueTensorInitializer,
    TableInitializerBase,
    TextFileIdTableInitializer,
    TextFileIndex,
    TextFileStringTableInitializer,
)
from headrace._lookup.tables import HashTable, LookupInterface
from headrace.math._casts import cast_dense


class HasherSpec(NamedTuple):
    """A hash of words: "fasthash", "legacy", or "stronghash" with a key."""

    hasher: str
    key: Sequence[int] | None


FastHashSpec = HasherSpec("fasthash", None)


def StrongHashSpec(key: Sequence[int]) -> HasherSpec:
    """The keyed hash, for words that an adversary may choose."""
    if len(key) != 2:
        raise ValueError(f"The key must be two integers, but is {key}")
    return HasherSpec("stronghash", key)


def _buckets(words: Tensor, count: int, spec: HasherSpec) -> Tensor:
    if words.dtype.is_integer:
        words = strings.as_string(words)
    if spec.hasher == "fasthash":
        return strings.to_hash_bucket_fast(words, count, "hash_bucket")
    if spec.hasher == "legacy":
        return strings.to_hash_bucket(words, count, "hash_bucket")
    if spec.hasher == "stronghash" and spec.key is not None:
        return strings.to_hash_bucket_strong(words, count, spec.key, "hash_bucket")
    raise ValueError(f"Unknown hash: {spec}")


class IdTableWithHashBuckets(LookupInterface):
    """Gives the ids of `table`, and hashes any other word to one of the ids that follow them."""

    def __init__(
        self,
        table: HashTable | None,
        num_oov_buckets: int,
        hasher_spec: HasherSpec = FastHashSpec,
        name: str | None = None,
        key_dtype: Any = None,
    ) -> None:
        stored = table.key_dtype if table else as_dtype(key_dtype or dtypes.string)
        key_dtype = as_dtype(key_dtype or stored)
        if _stored_dtype(key_dtype) != _stored_dtype(stored):
            raise TypeError(f"A table of {stored.name} cannot look up {key_dtype.name}")
        if table and table.value_dtype != dtypes.int64:
            raise TypeError(f"Ids are int64, not {table.value_dtype.name}")
        if num_oov_buckets < (0 if table else 1):
            raise ValueError(f"{num_oov_buckets} buckets are too few")
        if not isinstance(hasher_spec, HasherSpec):
            raise TypeError(f"Expected a HasherSpec, but got {hasher_spec!r}")
        super().__init__(key_dtype, dtypes.int64, name or (table.name if table else "hash_bucket"))
        self._table = table
        self._count = num_oov_buckets
        self._hasher = hasher_spec
        self.resource_handle = table.resource_handle if table else None

    @property
    def initializer(self) -> Operation:
        """The operation that fills the table."""
        return self._table.initializer if self._table else no_op()

    init = initializer

    def _size(self) -> Tensor:
        return (self._table.size() if self._table else constant(0, dtypes.int64)) + self._count

    def _find(self, keys: Tensor) -> Tensor:
        if self._table is None:
            return _buckets(keys, self._count, self._hasher)
        keys = cast_dense(keys, self._table.key_dtype)
        if self._count == 0:
            return self._table._find(keys)
        buckets = _buckets(keys, self._count, self._hasher)
        ids = self._table._find(keys)
        buckets = math.add(buckets, self._table.size())
        return _array.where_v2(math.not_equal(ids, self._table.default_value), ids, buckets)


class StaticVocabularyTable(IdTableWithHashBuckets):
    """Gives the ids of `initializer`, and hashes any other word to one of the ids that follow."""

    def __init__(
        self,
        initializer: TableInitializerBase | None,
        num_oov_buckets: int,
        lookup_key_dtype: Any = None,
        name: str | None = None,
    ) -> None:
        if num_oov_buckets <= 0:
            raise ValueError(f"num_oov_buckets must be positive, but is {num_oov_buckets}")
        table = HashTable(initializer, -1) if initializer else None
        super().__init__(table, num_oov_buckets, name=name, key_dtype=lookup_key_dtype)


def _stored_dtype(key_dtype: Any) -> Any:
    key_dtype = as_dtype(key_dtype)
    if not key_dtype.is_integer and key_dtype != dtypes.string:
        raise TypeError(f"Words are strings or integers, not {key_dtype.name}")
    return dtypes.int64 if key_dtype.is_integer else dtypes.string


def _with_buckets(table: HashTable, count: int, spec: HasherSpec, key_dtype: Any) -> Any:
    if count == 0 and as_dtype(key_dtype) == table.key_dtype:
        return table
    return IdTableWithHashBuckets(table, count, spec, key_dtype=key_dtype)


def _positions(words: Tensor) -> Tensor:
    return cast_dense(_array.range(_array.size(words)), dtypes.int64)


def index_table_from_file(
    vocabulary_file: TensorLike = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: int = -1,
    hasher_spec: HasherSpec = FastHashSpec,
    key_dtype: Any = dtypes.string,
    name: str | None = None,
    key_column_index: int = TextFileIndex.WHOLE_LINE,
    value_column_index: int = TextFileIndex.LINE_NUMBER,
    delimiter: str = "\t",
) -> Any:
    """A table from each line of a file to its number. Other words get a bucket, or the default."""
    with name_scope(name, "string_to_index"):
        layout = (key_column_index, value_column_index, vocab_size, delimiter)
        source = TextFileIdTableInitializer(
            vocabulary_file, *layout, "table_init", _stored_dtype(key_dtype)
        )
        return _with_buckets(
            HashTable(source, default_value), num_oov_buckets, hasher_spec, key_dtype
        )


def index_table_from_tensor(
    mapping: TensorLike,
    num_oov_buckets: int = 0,
    default_value: int = -1,
    hasher_spec: HasherSpec = FastHashSpec,
    dtype: Any = dtypes.string,
    name: str | None = None,
) -> Any:
    """A table from each word of a vector to its position. Others get a bucket, or the default."""
    if mapping is None:
        raise ValueError("The table needs a vector of words")
    stored = _stored_dtype(dtype)
    with outside_functions(), name_scope(name, "string_to_index"):
        words = convert_to_tensor(mapping)
        if _stored_dtype(words.dtype.base_dtype) != stored:
            raise ValueError(f"The words are {words.dtype.name}, not {as_dtype(dtype).name}")
        source = KeyValueTensorInitializer(
            cast_dense(words, stored), _positions(words), name="table_init"
        )
        return _with_buckets(HashTable(source, default_value), num_oov_buckets, hasher_spec, dtype)


def index_to_string_table_from_file(
    vocabulary_file: TensorLike,
    vocab_size: int | None = None,
    default_value: str = "UNK",
    name: str | None = None,
    key_column_index: int = TextFileIndex.LINE_NUMBER,
    value_column_index: int = TextFileIndex.WHOLE_LINE,
    delimiter: str = "\t",
) -> HashTable:
    """A table from the number of each line of a file to that line."""
    with name_scope(name, "index_to_string"):
        layout = (key_column_index, value_column_index, vocab_size, delimiter)
        return HashTable(
            TextFileStringTableInitializer(vocabulary_file, *layout, "table_init"), default_value
        )


def index_to_string_table_from_tensor(
    mapping: TensorLike, default_value: str = "UNK", name: str | None = None
) -> HashTable:
    """A table from each position in a vector to its word."""
    if mapping is None:
        raise ValueError("The table needs a vector of words")
    with outside_functions(), name_scope(name, "index_to_string"):
        words = convert_to_tensor(mapping, dtypes.string)
        return HashTable(
            KeyValueTensorInitializer(_positions(words), words, name="table_init"), default_value
        )
