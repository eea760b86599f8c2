import numpy as np
import pytest

import headrace as tf
from headrace.contrib import lookup


def static_table(keys, values):
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), -1)


@pytest.mark.ops("HashTableV2", "LookupTableImportV2", "LookupTableFindV2", "LookupTableSizeV2")
def test_static_table_is_filled_once_for_each_session(session):
    values = tf.placeholder_with_default([1, 2], [2])
    table = static_table(["a", "b"], values)
    found = table.lookup([["b"], ["z"]])
    with pytest.raises(tf.errors.FailedPreconditionError):
        session.run(found)
    for _ in range(2):
        session.run(tf.tables_initializer())
    with pytest.raises(tf.errors.FailedPreconditionError):
        session.run(table.initializer, {values: [1, 3]})
    assert session.run(found).tolist() == [[2], [-1]]
    with tf.Session() as other:
        assert [each.run(table.size()) for each in (session, other)] == [2, 0]


def test_a_key_cannot_have_two_values(session):
    table = static_table([7, 7], [1, 2])
    with pytest.raises(tf.errors.FailedPreconditionError):
        session.run(table.initializer)
    assert session.run(table.size()) == 0


@pytest.mark.ops("LookupTableInsertV2", "LookupTableRemoveV2", "LookupTableExportV2")
@pytest.mark.parametrize(
    "default",
    [
        pytest.param(-1, marks=pytest.mark.ops("MutableHashTableV2")),
        pytest.param([-1, -2], marks=pytest.mark.ops("MutableHashTableOfTensorsV2")),
    ],
)
def test_mutable_table_acts_as_a_dict(session, default):
    table = lookup.MutableHashTable(tf.int64, tf.int32, default)
    keys, values = tf.placeholder(tf.int64), tf.placeholder(tf.int32)
    insert, remove, found = table.insert(keys, values), table.remove(keys), table.lookup(keys)
    random = np.random.default_rng(0)
    model = {}
    for _ in range(20):
        added, removed = random.integers(40, size=(2, 9))
        new = random.integers(99, size=(9, *np.shape(default)))
        session.run(insert, {keys: added, values: new})
        session.run(remove, {keys: removed})
        model.update(zip(added, new.tolist(), strict=True))
        model = {key: value for key, value in model.items() if key not in removed}
        expected = [model.get(key, default) for key in range(40)]
        assert session.run(found, {keys: range(40)}).tolist() == expected
    assert dict(zip(*(part.tolist() for part in session.run(table.export())), strict=True)) == model
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(insert, {keys: [1, 2], values: [1]})


def test_ops_check_their_types_against_the_table(session):
    table = static_table(["a"], [1])
    session.run(table.initializer)
    ops, handle = tf.raw_ops, table.resource_handle
    for wrong in (
        ops.LookupTableFindV2(table_handle=handle, keys=1, default_value=0),
        ops.LookupTableFindV2(table_handle=handle, keys="a", default_value=[0, 0]),
        ops.LookupTableExportV2(table_handle=handle, Tkeys=tf.string, Tvalues=tf.string),
        ops.LookupTableSizeV2(table_handle=tf.FIFOQueue(1, tf.int32).queue_ref),
    ):
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(wrong)
    with pytest.raises(tf.errors.UnimplementedError):
        session.run(ops.LookupTableInsertV2(table_handle=handle, keys="b", values=2))


@pytest.mark.ops("InitializeTableFromTextFileV2")
def test_vocabulary_from_the_columns_of_a_file(session, tmp_path):
    path = tmp_path / "words"
    path.write_bytes(b"7,a\r\n8,b\n9,c")
    columns = {"key_column_index": 1, "value_column_index": 0, "delimiter": ","}
    ids = lookup.index_table_from_file(str(path), 1, vocab_size=2, **columns)
    lines = lookup.index_to_string_table_from_file(str(path))
    session.run(tf.tables_initializer())
    assert session.run(ids.lookup(["b", "c"])).tolist() == [8, 2]
    assert session.run(ids.size()) == 3
    assert session.run(lines.lookup([0, 2, 3])).tolist() == [b"7,a", b"9,c", b"UNK"]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a\n\nb", {}),
        ("a", {"vocab_size": 2}),
        ("a", {"key_column_index": 1}),
        ("a", {"value_column_index": 0}),
    ],
)
def test_bad_vocabulary_is_refused(session, tmp_path, text, options):
    (tmp_path / "words").write_text(text)
    table = lookup.index_table_from_file(str(tmp_path / "words"), **options)
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(table.initializer)


def test_integer_words_get_the_buckets_of_their_digits(session):
    table = lookup.index_table_from_tensor([5, 7], 3, dtype=tf.int32)
    session.run(table.initializer)
    assert session.run(table.lookup([7, 8, 9, 10])).tolist() == [1, 3, 4, 4]


@pytest.mark.ops(
    "HashTable",
    "InitializeTable",
    "InitializeTableV2",
    "InitializeTableFromTextFile",
    "LookupTableFind",
)
def test_both_versions_share_a_table_by_name(session, tmp_path):
    ops = tf.raw_ops
    (tmp_path / "words").write_text("a\n")
    old, new = (
        op(key_dtype=tf.string, value_dtype=tf.int64, shared_name="t")
        for op in (ops.HashTable, ops.HashTableV2)
    )
    entries = {"keys": ["a"], "values": np.int64([0])}
    session.run(ops.InitializeTableV2(table_handle=new, **entries))
    assert (
        session.run(ops.LookupTableFind(table_handle=old, keys="a", default_value=np.int64(9))) == 0
    )
    session.run(ops.InitializeTable(table_handle=old, **entries))
    session.run(
        ops.InitializeTableFromTextFile(
            table_handle=old, filename=str(tmp_path / "words"), key_index=-2, value_index=-1
        )
    )
    with pytest.raises(tf.errors.NotFoundError):
        session.run(ops.InitializeTable(table_handle=["", "other"], **entries))


@pytest.mark.ops("LookupTableInsert", "LookupTableImport", "LookupTableExport", "LookupTableSize")
@pytest.mark.parametrize(
    "op",
    [
        pytest.param("MutableHashTable", marks=pytest.mark.ops("MutableHashTable")),
        pytest.param(
            "MutableHashTableOfTensors", marks=pytest.mark.ops("MutableHashTableOfTensors")
        ),
    ],
)
def test_import_replaces_the_entries_of_a_mutable_table(session, op):
    ops = tf.raw_ops
    table = getattr(ops, op)(key_dtype=tf.int32, value_dtype=tf.string)
    session.run(ops.LookupTableInsert(table_handle=table, keys=[1, 2], values=["a", "b"]))
    assert session.run(ops.LookupTableSize(table_handle=table)) == 2
    session.run(ops.LookupTableImport(table_handle=table, keys=[3], values=["c"]))
    exported = session.run(
        ops.LookupTableExport(table_handle=table, Tkeys=tf.int32, Tvalues=tf.string)
    )
    assert [part.tolist() for part in exported] == [[3], [b"c"]]
