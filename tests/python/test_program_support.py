"""gfile, logging and tf.test, beyond what the conformance cases record."""

import logging
import os
import pickle
import unittest

import numpy as np
import pytest

import headrace as tf


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_libraries_take_a_gfile_for_a_file():
    with tf.gfile.Open("a", "wb") as file:
        np.save(file, np.arange(3))
        pickle.dump(np.ones(100_000), file, protocol=5)
    with tf.gfile.Open(f"file://{os.getcwd()}/a", "rb") as file:
        assert (np.load(file).tolist(), pickle.load(file).sum()) == ([0, 1, 2], 100_000)


def test_no_slip_loses_a_file_s_contents():
    file = tf.gfile.Open("a", "w")
    file.write("one\r\n")
    file.close()
    file.write(b"two")
    del file
    with pytest.raises(tf.errors.OpError):
        tf.gfile.Copy("a", "a", overwrite=True)
    with pytest.raises(tf.errors.PermissionDeniedError):
        tf.gfile.Open("a").write("three")
    assert tf.gfile.Open("a", "w+").readlines() == ["one\n", "two"]


def test_a_full_disk_and_a_remote_path_are_reported():
    with pytest.raises(tf.errors.ResourceExhaustedError), tf.gfile.Open("/dev/full", "w") as file:
        file.write("x")
    with pytest.raises(tf.errors.UnimplementedError, match="'gs'"):
        tf.gfile.MakeDirs("gs://bucket/logs")
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("pattern", "paths"),
    [
        ("d/*", ["d/.h", "d/e"]),
        ("d", ["./d"]),
        ("d*/[^.]/*", ["./d/e/f"]),
        (["d/e", "none/*", ""], ["d/e"]),
    ],
)
def test_patterns(pattern, paths):
    tf.gfile.MakeDirs("d/e/f")
    tf.gfile.MkDir("d/.h")
    assert tf.gfile.Glob(pattern) == paths


def test_files_beside_the_source_are_found():
    assert tf.resource_loader.get_data_files_path() == os.path.dirname(__file__)
    assert os.path.exists(tf.resource_loader.get_path_to_datafile("conftest.py"))


def test_logging_counts_the_calls_of_each_line_and_names_the_caller(caplog):
    caplog.set_level(logging.INFO, "tensorflow")
    for i in range(4):
        tf.logging.log_every_n(tf.logging.INFO, "every %d", 3, i)
        tf.logging.log_first_n(tf.logging.INFO, "first %d", 1, i)
        tf.logging.log_if(tf.logging.WARN, "if %d", i == 2, i)
        tf.logging.vlog(1, "unseen")
    tf.logging.fatal("100%")
    tf.logging.flush()
    assert caplog.messages == ["every 0", "first 0", "if 2", "every 3", "100%"]
    assert {record.pathname for record in caplog.records} == {__file__}


def test_there_is_no_gpu():
    assert (tf.test.gpu_device_name(), tf.test.is_gpu_available()) == ("", False)
    assert not tf.test.is_built_with_cuda()
    assert tf.config.experimental.list_physical_devices("GPU") == []
    assert tf.config.experimental.list_physical_devices() == [("/physical_device:CPU:0", "CPU")]


@pytest.mark.parametrize(
    ("assertion", "right", "wrong"),
    [
        ("AllEqual", ([np.nan, 1], [np.nan, 1]), ([1, 1], [[1, 1]])),
        ("AllEqual", ([b"a"], [b"a"]), ([b"a"], [b"b"])),
        ("NotAllEqual", (1, 2), (1, 1)),
        ("AllClose", ({"a": [[1], [2, 3]]},) * 2, ({"a": [[1], [2, 3]]}, {"a": [[1], [2, 4]]})),
        ("AllClose", ([{"a": 1}], [{"a": 1 + 1e-7}]), ({"a": 1}, {"b": 1})),
        ("NotAllClose", (1, 1.1), (1, 1)),
        ("AllCloseAccordingToType", (np.float16(1), 1.001), (np.float32(1), 1.001)),
        ("ArrayNear", ([1], [1.1], 0.2), ([1], [1.3], 0.2)),
        ("NDArrayNear", ([0, 0], [3, 4], 6), ([0, 0], [3, 4], 5)),
        ("AllGreater", ([2], 1), ([2, 1], 1)),
        ("AllGreaterEqual", ([1], 1), ([np.nan], 1)),
        ("AllLess", ([0], 1), ([1], 1)),
        ("AllLessEqual", ([1], 1), ([2], 1)),
        ("AllInRange", ([0, 1], 0, 1), ([0, 1], 0, 1, False, True)),
        ("AllInSet", ([1, 1], {1, 2}), ([3], {1, 2})),
        ("DTypeEqual", (1.0, np.float64), (1.0, np.float32)),
        ("DeviceEqual", ("/cpu:0", "/device:CPU:0"), ("/cpu:0", "/cpu:1")),
        ("ProtoEquals", ("step: 1", tf.Event(step=1)), (tf.Event(), tf.Event(step=1))),
    ],
)
def test_assertions_tell_right_from_wrong(assertion, right, wrong):
    check = getattr(tf.test.TestCase(), f"assert{assertion}")
    check(*right)
    with pytest.raises(AssertionError):
        check(*wrong)


def test_graphs_are_compared_node_by_node():
    tf.add(1, 2)
    graph_def = tf.get_default_graph().as_graph_def()
    tf.test.assert_equal_graph_def(graph_def, tf.GraphDef(node=graph_def.node[::-1]))
    with pytest.raises(AssertionError, match="'Add/x'"):
        tf.test.assert_equal_graph_def(graph_def, tf.GraphDef(node=graph_def.node[1:]))


def test_a_test_case_s_seeds_sessions_and_threads():
    class Checks(tf.test.TestCase):
        def test_passes(self):
            self.assertEqual(np.random.rand(), 0.18463433217903202)
            v = tf.Variable([1.0])
            with self.cached_session():
                v.initializer.run()
            noise = tf.random_normal([2])
            self.assertAllClose([v, noise[:1]], [[1], noise[:1]])
            self.assertShapeEqual(np.ones(2), noise)
            with self.session(), self.assertRaisesOpError("uninitialized"):
                v.eval()
            self.assertStartsWith(self.get_temp_dir(), tf.test.get_temp_dir())

        def test_fails_in_a_thread(self):
            thread = self.checkedThread(int, ["x"])
            thread.start()
            thread.join()

    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromTestCase(Checks).run(result)
    assert result.errors == []
    assert [test.id().rpartition(".")[2] for test, _ in result.failures] == [
        "test_fails_in_a_thread"
    ]


def test_a_test_case_captures_what_reaches_a_stream(tmp_path):
    with open(tmp_path / "stream", "w") as stream:
        stream.write("before ")
        with tf.test.TestCase().captureWritesToStream(stream) as captured:
            stream.write("within")
        stream.write("after")
    assert (captured.contents(), (tmp_path / "stream").read_text()) == ("within", "before after")
