"""What the conformance cases of tf.train.Checkpoint and of vocabularies leave out."""

from pathlib import Path

import numpy as np
import pytest

import headrace as tf

# Each has the variable "w", which is [[2], [3]], at net.w. The one of TensorFlow 2 has a step too.
FIXTURES = Path(__file__).parents[1] / "fixtures" / "checkpoints"
GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["objects", "objects_by_tensorflow_2"])
def test_files_of_earlier_versions_open(session, name):
    w = tf.Variable([[0.0], [0.0]], name="w")
    tf.train.Saver().restore(session, FIXTURES / name)
    assert session.run(w).tolist() == [[2], [3]]
    other = tf.Variable([[0.0], [0.0]], name="other")
    status = tf.train.Checkpoint(net={"w": other}).restore(FIXTURES / name)
    status.assert_existing_objects_matched().run_restore_ops()
    assert session.run(other).tolist() == [[2], [3]]


def test_a_finalized_graph_is_restored(session):
    w = tf.Variable([[0.0], [0.0]], name="w")
    saver, checkpoint = tf.train.Saver(), tf.train.Checkpoint(net={"w": w})
    status = checkpoint.restore(FIXTURES / "objects")
    session.graph.finalize()
    for restore in (
        status.run_restore_ops,
        lambda target: saver.restore(target, FIXTURES / "objects"),
    ):
        with tf.Session() as fresh:
            restore(fresh)
            assert fresh.run(w).tolist() == [[2], [3]]


def test_a_saver_finds_a_table_among_objects(session):
    table = tf.contrib.lookup.MutableHashTable(tf.string, tf.int64, -1)
    session.run(table.insert(["a"], [7]))
    prefix = tf.train.Checkpoint(table=table).write("m")
    with tf.Session() as fresh:
        tf.train.Saver().restore(fresh, prefix)
        assert fresh.run(table.lookup(["a"])) == [7]


def test_a_checkpoint_of_a_saver_is_matched_by_names(session):
    a = tf.Variable(1.0, name="a")
    session.run(a.assign(5.0))
    prefix = tf.train.Saver().save(session, "m")
    checkpoint = tf.train.Checkpoint(other=a)
    with tf.Session() as fresh:
        checkpoint.restore(prefix).assert_consumed().run_restore_ops()
        assert (fresh.run(a), checkpoint.save("n")) == (5, "n-1")
    checkpoint.new = tf.Variable(1.0, name="absent")
    with pytest.raises(tf.errors.NotFoundError, match="absent"):
        checkpoint.restore(prefix).run_restore_ops()


def test_objects_may_lead_to_themselves(session):
    module = tf.Module()
    module.parent, module.items = module, [tf.Variable(3)]
    module.items.append(module.items)
    session.run(module.items[0].initializer)
    prefix = tf.train.Checkpoint(m=module).write("m")
    names = [name for name, _ in tf.train.list_variables(prefix)]
    assert names == [GRAPH_KEY, "m/items/0/.ATTRIBUTES/VARIABLE_VALUE"]


def test_what_cannot_be_saved_is_refused():
    parts = tf.get_variable("p", [4], partitioner=tf.fixed_size_partitioner(2))
    with pytest.raises(NotImplementedError, match="use a Saver"):
        tf.train.Checkpoint(p=parts)
    with pytest.raises(ValueError, match="needs a session"):
        tf.train.Checkpoint(v=tf.Variable(1)).save("m")


@pytest.mark.parametrize("graph_bytes", [b"\xff", b"", b"\x0a\x04\x0a\x02\x08\x07", 1.0])
def test_a_damaged_graph_of_objects_is_named(session, graph_bytes):
    stored = tf.Variable(graph_bytes)
    session.run(stored.initializer)
    prefix = tf.train.Saver({GRAPH_KEY: stored}).save(session, "m")
    with pytest.raises(tf.errors.DataLossError, match=f"{GRAPH_KEY} of m"):
        tf.train.Checkpoint().restore(prefix)


def test_a_manager_deletes_nothing_until_the_new_checkpoint_is_listed(session):
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(), "run", 1)
    first = manager.save()
    Path("run/checkpoint").unlink()
    Path("run/checkpoint/in_the_way").mkdir(parents=True)
    with pytest.raises(tf.errors.OpError):
        manager.save()
    assert tf.train.checkpoint_exists(first)


def test_a_manager_keeps_what_it_has_replaced_under_another_spelling(session):
    checkpoint = tf.train.Checkpoint()
    for folder in Path("run").absolute(), "run":
        prefix = tf.train.CheckpointManager(checkpoint, folder, 1).save(7)
    assert tf.train.latest_checkpoint("run") == prefix


@pytest.fixture
def warm_start(session):
    session.run(tf.Variable([1.0, 2.0], name="v").initializer)
    prefix = tf.train.Saver().save(session, "m")

    def start(old, new, size):
        Path("old").write_bytes(old)
        Path("new").write_bytes(new)
        with tf.Graph().as_default(), tf.Session() as fresh:
            v = tf.get_variable("v", [3], use_resource=True)
            tf.train.warm_start(prefix, "v", {"v": tf.train.VocabInfo("new", size, 0, "old")})
            fresh.run(v.initializer)
            return fresh.run(v)

    return start


def test_a_vocabulary_may_come_from_windows(warm_start):
    np.testing.assert_equal(warm_start(b"\xef\xbb\xbfa\r\nb\r\n", b"b\nc\na", 3), [2, 0, 1])


@pytest.mark.parametrize(
    ("old", "size", "message"),
    [
        (b"a\na", 3, "more than once"),
        (b"a\nb\nc", 3, "too small for 3 words"),
        (b"a\nb", 4, "has 3 words, not 4"),
        (b"a\nb", 2, r"give \[2\]"),
    ],
)
def test_vocabularies_must_fit(warm_start, old, size, message):
    with pytest.raises(ValueError, match=message):
        warm_start(old, b"a\nb\nc", size)
