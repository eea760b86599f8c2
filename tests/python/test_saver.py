"""Saver, the state of a folder, and the readers."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import headrace as tf

FIXTURES = Path(__file__).parents[1] / "fixtures" / "checkpoints"
KINDS = "float16 float32 float64 complex64 complex128 bool int8 int16 int32 int64 uint8 uint16"
VALUES = {kind: (np.arange(6).reshape(2, 3) - 1).astype(kind) for kind in KINDS.split()} | {
    "empty": np.zeros((0, 2), "float32"),
    "scalar": np.int64(2**53 + 1),
    "strings": np.array([b"", b"a\0\xffb", b"long " * 60], object),
}
CUT = np.arange(14, dtype="float32").reshape(7, 2)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(prefix):
    reader = tf.train.NewCheckpointReader(prefix)
    return {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}


def parts(name, value, count, axis=0):
    partitioner = tf.fixed_size_partitioner(count, axis)
    return tf.get_variable(name, initializer=tf.constant(value), partitioner=partitioner)


def assorted():
    with tf.device("/cpu:0"):
        made = {"cut": parts("cut", CUT, 3).as_tensor()}
    for i, (name, value) in enumerate(VALUES.items()):
        made[name] = tf.Variable(value, name=name, use_resource=i % 2 == 0)
    return made


def saved(session, prefix="m", **options):
    session.run(tf.global_variables_initializer())
    saver = tf.train.Saver(**options)
    return saver, saver.save(session, prefix, write_meta_graph=False)


@pytest.mark.parametrize(
    ("version", "sharded"),
    [
        pytest.param(2, False, marks=pytest.mark.ops("SaveV2", "RestoreV2")),
        pytest.param(2, True, marks=pytest.mark.ops("MergeV2Checkpoints", "ShardedFilename")),
        pytest.param(1, False, marks=pytest.mark.ops("SaveSlices")),
        pytest.param(1, True, marks=pytest.mark.ops("ShardedFilespec")),
    ],
)
def test_every_dtype_comes_back(session, version, sharded):
    made = assorted()
    saver, prefix = saved(session, "a [b] é/m", write_version=version, sharded=sharded)
    np.testing.assert_equal(contents(prefix), VALUES | {"cut": CUT})
    assert tf.train.latest_checkpoint("a [b] é") == prefix
    for target in (session, tf.Session()):
        saver.restore(target, prefix)
        np.testing.assert_equal(target.run(made), VALUES | {"cut": CUT})
    tf.train.remove_checkpoint(prefix, version)
    assert os.listdir("a [b] é") == ["checkpoint"]


@pytest.mark.parametrize("name", ["v2", "v2_sharded", "v2_snappy", "v1", "v1_by_tensorflow"])
def test_files_of_earlier_versions_open(name):
    found = contents(FIXTURES / name)
    assert len(found) > 10
    np.testing.assert_equal(found, {key: (VALUES | {"cut": CUT})[key] for key in found})


@pytest.mark.ops("Save", "Restore", "RestoreSlice")
def test_ops_of_old_graphs(session):
    session.run(tf.raw_ops.Save(filename="old", tensor_names=["a", "b"], data=[CUT, [b"x"]]))
    whole = tf.raw_ops.Restore(file_pattern="ol?", tensor_name="b", dt=tf.string)
    part = tf.raw_ops.RestoreSlice(
        file_pattern="old", tensor_name="a", shape_and_slice="7 2 2,3:-", dt=tf.float32
    )
    assert part.shape == (3, 2)
    np.testing.assert_equal(session.run([whole, part]), [[b"x"], CUT[2:5]])


@pytest.mark.parametrize(("saved_axis", "axis"), [(0, 0), (0, 2), (1, 0), (2, 1), (2, 2)])
def test_large_variable_restores_cut_another_way(session, saved_axis, axis):
    value = np.arange(70 * 90 * 110, dtype="float32").reshape(70, 90, 110)
    saved(session, var_list={"v": parts("v", value, 2, saved_axis)})
    other = parts("other", value * 0, 3, axis)
    tf.train.Saver({"v": other}).restore(session, "m")
    np.testing.assert_array_equal(session.run(other.as_tensor()), value)


def test_nodes_are_those_of_tensorflow(graph):
    tf.Variable(1.0), tf.Variable(1.0, use_resource=True)
    before = len(graph.get_operations())
    tf.train.Saver()
    expected = """filename/input filename Const SaveV2/tensor_names SaveV2/shape_and_slices SaveV2
        control_dependency RestoreV2/tensor_names RestoreV2/shape_and_slices RestoreV2 Assign
        Identity AssignVariableOp restore_all"""
    added = [op.name for op in graph.get_operations()[before:]]
    assert added == [f"save/{name}" for name in expected.split()]


def test_restore_outdates_what_was_derived_from_a_variable(session):
    weights = tf.Variable(np.ones((64, 64), "float32"))
    x = tf.placeholder_with_default(np.ones((8, 64), "float32"), (8, 64))
    total = tf.reduce_sum(x @ weights)
    saver, prefix = saved(session)
    weights.load(np.zeros((64, 64)), session)
    assert [session.run(total) for _ in range(3)] == [0] * 3
    saver.restore(session, prefix)
    assert session.run(total) == 8 * 64 * 64


def test_wrong_shape_is_refused_before_there_is_a_value(session):
    value = tf.placeholder(tf.float32)
    with pytest.raises(tf.errors.InvalidArgumentError, match="shapes of both tensors"):
        session.run(tf.Variable([1.0, 2.0]).assign(value), {value: [1.0]})


def test_table_is_saved_with_the_variables(session):
    table = tf.contrib.lookup.MutableHashTable(tf.string, tf.int64, -1, name="t")
    session.run(table.insert(["a"], tf.constant([7], tf.int64)))
    saver, prefix = saved(session)
    assert tf.train.list_variables(prefix) == [("t-keys", [1]), ("t-values", [1])]
    with tf.Session() as other:
        saver.restore(other, prefix)
        assert other.run(table.lookup(["a", "b"])).tolist() == [7, -1]


@pytest.mark.parametrize(("hours", "left"), [(1e4, ["m-2"]), (1e-12, ["m-0", "m-1", "m-2"])])
def test_old_checkpoints_go_unless_their_time_has_come(session, hours, left):
    session.run(tf.Variable(1).initializer)
    saver = tf.train.Saver(max_to_keep=1, keep_checkpoint_every_n_hours=hours)
    for step in range(3):
        saver.save(session, "m", step)
    saver.save(session, "./m", 2)  # the same one, spelled otherwise
    assert sorted(path.stem for path in Path().glob("*.index")) == left
    assert sorted(path.stem for path in Path().glob("*.meta")) == left


def test_restarted_saver_takes_over_the_old_checkpoints(session):
    tf.Variable(1)
    saved(session, "old")
    saver = tf.train.Saver(max_to_keep=1)
    saver.recover_last_checkpoints(["absent", "old"])
    assert saver.last_checkpoints == ["old"]
    saver.save(session, "new")
    assert not tf.train.checkpoint_exists("old")
    assert list(tf.train.checkpoints_iterator("", timeout=0)) == ["new"]


def test_state_follows_a_moved_folder(session):
    tf.Variable(1)
    saved(session, os.path.abspath("before/m"))
    shutil.move("before", "after")
    assert tf.train.latest_checkpoint("after") == "after/m"


@pytest.mark.parametrize("path", [r"C:\\Users\\me\\m", r"C:\Users\me\m", r"logs\\m", "./logs/m"])
def test_state_from_windows(session, path):
    tf.Variable(1)
    saved(session, "run/m")
    text = f'\ufeffmodel_checkpoint_path: "{path}"\r\nall_model_checkpoint_paths: "{path}"\r\n'
    Path("run/checkpoint").write_bytes(text.encode())
    assert tf.train.latest_checkpoint("run") == "run/m"


def test_state_is_written_by_hand():
    tf.train.update_checkpoint_state("d", "d/b", ["d/a"])
    assert tf.train.get_checkpoint_state("d").all_model_checkpoint_paths == ["d/a", "d/b"]
    assert tf.train.generate_checkpoint_state_proto("d", "d/b").model_checkpoint_path == "b"
    assert tf.train.get_checkpoint_mtimes(["d/a"]) == []


@pytest.mark.parametrize("wrong", ["m-1.index", "m-1.meta", "m-1.data-00000-of-00001", "", "m"])
def test_wrong_prefix_is_answered_with_the_right_one(session, wrong):
    session.run(tf.Variable(1).initializer)
    saver = tf.train.Saver()
    saver.save(session, "run/m", 1)
    with pytest.raises((tf.errors.OpError, ValueError), match="'run/m-1'"):
        saver.restore(session, "run/" + wrong)


def test_initializers_read_a_checkpoint(session):
    with tf.variable_scope("new"):
        cut = parts("cut", CUT * 0, 2, axis=1)
        scalar = tf.get_variable("scalar", (), tf.int64, use_resource=True)
    tf.train.init_from_checkpoint(FIXTURES / "v2", {"/": "new/"})
    session.run(tf.global_variables_initializer())
    np.testing.assert_equal(session.run([cut.as_tensor(), scalar]), [CUT, VALUES["scalar"]])
    assert tf.train.load_variable(FIXTURES / "v2", "scalar:0") == VALUES["scalar"]


def test_meta_graph_is_imported_twice_under_one_scope(session):
    session.run(tf.Variable(3, name="v").initializer)
    tf.train.Saver().save(session, "m")
    for scope in ("old", "old_1"):
        tf.train.import_meta_graph("m.meta", import_scope="old").restore(session, "m")
        assert session.run(f"{scope}/v:0") == 3


def test_warm_start_takes_the_variables_that_match(session):
    warm, fresh = tf.Variable(CUT * 0, name="warm"), tf.Variable(4.0, name="fresh")
    tf.train.warm_start(FIXTURES / "v2", "wa", var_name_to_prev_var_name={"warm": "cut"})
    session.run(tf.global_variables_initializer())
    np.testing.assert_equal(session.run([warm, fresh]), [CUT, 4])


def test_parts_under_names_of_their_own_are_whole_tensors(session):
    saved(session, var_list={part.op.name: part for part in parts("cut", CUT, 2)})
    np.testing.assert_equal(contents("m"), {"cut/part_0": CUT[:4], "cut/part_1": CUT[4:]})
