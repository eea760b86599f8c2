"""No failure, kill or damage loses a checkpoint, or leaves variables half restored."""

import contextlib
import errno
import itertools
import os
import signal
import tempfile
import threading
from pathlib import Path

import numpy as np
import pytest

import headrace as tf
from headrace import _core
from headrace._checkpoints.saver_ops import BaseSaverBuilder


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """In memory if it can be, since these tests sync thousands of times."""
    parent = "/dev/shm" if os.access("/dev/shm", os.W_OK) else tmp_path
    with tempfile.TemporaryDirectory(dir=parent) as path, monkeypatch.context() as patch:
        patch.chdir(path)
        yield


@contextlib.contextmanager
def watching(watcher):
    _core.watch_files(watcher)
    try:
        yield
    finally:
        _core.watch_files(None)


class Model:
    """Two variables, in a shard each if it is sharded, whose every element is one version."""

    def __init__(self, session, size=3, **options):
        self.session = session
        self.variables = [tf.Variable(tf.zeros(size), name="a")]
        with tf.device("/cpu:0"):
            self.variables.append(tf.Variable(tf.zeros(size), name="b", use_resource=True))
        self.saver = tf.train.Saver(max_to_keep=1, **options)

    def set(self, version):
        for variable in self.variables:
            variable.load(np.full(variable.shape, version), self.session)

    def get(self):
        (version,) = np.unique(self.session.run(self.variables))
        return version

    def save(self, version, step=None, **options):
        self.set(version)
        self.saver.save(self.session, "run/m", step, **options)

    def latest(self):
        self.set(0)
        prefix = tf.train.latest_checkpoint("run")
        self.saver.restore(self.session, prefix)
        assert tf.MetaGraphDef.FromString(Path(prefix + ".meta").read_bytes()).saver_def.version
        return self.get()


def save_with_fault(model, step, position, fault):
    """Returns whether the save had so many operations."""
    count = itertools.count()
    with watching(lambda *_: fault(next(count) - position)), contextlib.suppress(tf.errors.OpError):
        model.save(2, step)
    return next(count) > position


def save_once_failing(model, step, position):
    return save_with_fault(model, step, position, lambda past: errno.EIO * (past == 0))


def save_on_full_disk(model, step, position):
    return save_with_fault(model, step, position, lambda past: errno.ENOSPC * (past >= 0))


def save_and_be_killed(model, step, position):
    def kill(past):
        if past == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    if (child := os.fork()) == 0:
        try:
            save_with_fault(model, step, position, kill)
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


@pytest.mark.parametrize(
    ("save", "numbered", "sharded"),
    [
        (save_once_failing, False, False),
        (save_on_full_disk, True, False),
        (save_on_full_disk, False, True),
        (save_and_be_killed, False, False),
    ],
)
def test_fault_at_every_operation_leaves_the_old_or_the_new(session, save, numbered, sharded):
    model = Model(session, sharded=sharded)
    seen = []
    for position in itertools.count():
        old, new = (2 * position, 2 * position + 1) if numbered else (None, None)
        model.save(1, old)  # over whatever the last fault has left
        faulted = save(model, new, position)
        with watching(lambda *_: errno.EROFS):  # A reader need not be allowed to write.
            seen.append(model.latest())
        if position % 2:  # Or else the next save is the first to complete this one.
            assert model.latest() == seen[-1]
        if not faulted:
            break
    assert len(seen) > 30
    assert (seen[0], seen[-1], set(seen)) == (1, 2, {1, 2})


def test_files_are_synced_before_they_are_named_or_others_deleted(session):
    model = Model(session)
    model.save(1, 1)
    trace = []
    with watching(lambda operation, path: trace.append((operation, os.path.basename(path)))):
        model.save(2, 2)
    expected = """
        sync:m-2.data-00000-of-00001 sync:m-2.index sync:. rename:m-2.headrace-commit sync:.
        rename:m-2.data-00000-of-00001 rename:m-2.index sync:.
        sync:m-2.meta rename:m-2.meta sync:.
        sync:checkpoint rename:checkpoint sync:.
        remove:m-1.index remove:m-1.data-00000-of-00001
    """
    assert expected.split() == [
        f"{operation}:{name.decode()}"
        for operation, name in trace
        if operation in ("sync", "rename") or name.startswith(b"m-1")
    ]


def test_what_a_killed_save_left_is_cleared_away_in_time(session):
    model = Model(session)
    model.save(1)
    assert save_and_be_killed(model, None, 4)
    (left,) = Path("run").glob(".headrace-staging-*")
    model.save(2)
    assert left.exists()  # It might be that of a writer which has only just begun.
    os.utime(left, (0, 0))
    model.save(3)
    assert list(Path("run").glob(".*")) == []


def test_linked_marker_moves_nothing(session):
    Model(session).save(1)
    os.symlink("run", "m.headrace-commit")
    before = sorted(os.listdir("run"))
    tf.train.checkpoint_exists("m")
    assert sorted(os.listdir("run")) == before


def test_reader_sees_whole_checkpoints_while_they_are_replaced(session):
    model = Model(session)
    model.save(0)
    writer = threading.Thread(
        target=lambda: [model.save(version, write_meta_graph=False) for version in range(20)]
    )
    writer.start()
    while writer.is_alive():
        reader = tf.train.NewCheckpointReader("run/m")
        np.testing.assert_array_equal(reader.get_tensor("a"), reader.get_tensor("b"))
    assert tf.train.load_variable("run", "a")[0] == 19


@pytest.mark.parametrize("sharded", [False, True])
@pytest.mark.parametrize(
    "damage", [lambda data: data[:-1], lambda data: data[:-1] + b"!"], ids=["cut", "changed"]
)
def test_damage_is_named_and_changes_no_variable(session, sharded, damage):
    model = Model(session, size=300_000, sharded=sharded)
    model.save(1)
    model.set(5)
    last = max(Path("run").glob("m.data-*"))
    last.write_bytes(damage(last.read_bytes()))
    with pytest.raises(tf.errors.DataLossError, match=f"tensor 'b'.*{last}"):
        model.saver.restore(session, "run/m")
    assert model.get() == 5


def test_mismatch_changes_no_variable(session):
    model = Model(session)
    model.save(1)
    model.set(5)
    saver = tf.train.Saver({"a": model.variables[0], "b": tf.Variable(tf.zeros(4))})
    with pytest.raises(tf.errors.InvalidArgumentError, match="'b' does not fit"):
        saver.restore(session, "run/m")
    assert model.get() == 5


@pytest.mark.parametrize(("version", "file"), [(1, "run/m"), (2, "run/m.index")])
def test_no_changed_byte_gives_wrong_values(session, version, file):
    model = Model(session, write_version=version)
    model.save(1)
    whole, refused = Path(file).read_bytes(), 0
    for position in range(0, len(whole), 3):
        Path(file).write_bytes(whole[:position] + b"\xfd" + whole[position + 1 :])
        try:
            assert model.latest() == 1
        except tf.errors.DataLossError:
            refused += 1
    assert refused > len(whole) / 6


def test_restore_op_for_each_variable_is_also_all_or_nothing(session):
    """Graphs from before TensorFlow 1.6 are built this way."""
    model = Model(session, builder=BaseSaverBuilder())
    model.save(1)
    assert model.latest() == 1
    model.set(5)
    data = Path("run/m.data-00000-of-00001")
    data.write_bytes(data.read_bytes()[:-1] + b"!")
    with pytest.raises(tf.errors.DataLossError):
        model.saver.restore(session, "run/m")
    assert model.get() == 5
