"""What the conformance cases of estimators leave out."""

import logging
import os
import subprocess
import sys

import numpy as np
import pytest

import headrace as tf


@pytest.fixture(autouse=True)
def closed_writers():
    yield
    tf.summary.FileWriterCache.clear()


def model_fn(features, mode):
    """Its loss falls until step 4, and rises from then on."""
    step = tf.train.get_global_step()
    loss = tf.abs(tf.cast(step, tf.float32) - 4)
    scale = tf.Variable(2.0)
    with tf.control_dependencies([loss]):
        train_op = tf.group(step.assign_add(1), scale.assign_add(1))
    return tf.estimator.EstimatorSpec(mode, features["x"] * scale, loss, train_op)


def ones():
    return {"x": tf.ones([2])}


def receive():
    x = tf.placeholder(tf.float32, [None])
    return tf.estimator.export.ServingInputReceiver({"x": x}, x)


@pytest.fixture
def estimator(tmp_path):
    config = tf.estimator.RunConfig(save_checkpoints_steps=2, log_step_count_steps=2)
    return tf.estimator.Estimator(model_fn, tmp_path, config)


def train_and_evaluate(estimator, steps, hooks=(), exporters=()):
    return tf.estimator.train_and_evaluate(
        estimator,
        tf.estimator.TrainSpec(ones, steps, hooks),
        tf.estimator.EvalSpec(ones, 1, exporters=exporters, throttle_secs=0),
    )


@pytest.mark.parametrize(
    ("name", "limit", "last_step"),
    [
        ("stop_if_lower_hook", 1, 4),
        ("stop_if_higher_hook", 3, 8),
        ("stop_if_no_decrease_hook", 2, 6),
        ("stop_if_no_increase_hook", 2, 4),
    ],
)
def test_early_stopping(estimator, name, limit, last_step):
    make = getattr(tf.estimator.experimental, name)
    hook = make(estimator, "loss", limit, run_every_secs=None, run_every_steps=1)
    results, _ = train_and_evaluate(estimator, 20, [hook])
    assert results["global_step"] == last_step


def test_the_best_exporter_remembers_earlier_runs(estimator, tmp_path):
    for steps, is_exported in (2, True), (4, True), (6, False):
        exporter = tf.estimator.BestExporter(serving_input_receiver_fn=receive, exports_to_keep=1)
        _, (path,) = train_and_evaluate(estimator, steps, exporters=exporter)
        assert (path is not None) == is_exported
    (kept,) = (tmp_path / "export" / "best_exporter").iterdir()
    warm = tf.estimator.Estimator(model_fn, tmp_path / "warm", warm_start_from=kept)
    assert next(warm.predict(ones)) == 6


def test_a_failed_export_leaves_nothing(estimator, tmp_path):
    estimator.train(ones, steps=1)
    with pytest.raises(tf.errors.NotFoundError):
        estimator.export_saved_model(tmp_path / "export", receive, {"a": tmp_path / "absent"})
    assert os.listdir(tmp_path / "export") == []


def test_predicting_leaves_the_default_graph_alone(estimator):
    graph, predictions = tf.get_default_graph(), estimator.predict(ones)
    assert next(predictions) == 2
    assert tf.get_default_graph() is graph
    predictions.close()


def test_the_log_counts_steps_from_one(estimator, caplog):
    with caplog.at_level(logging.INFO, tf.get_logger().name):
        estimator.train(ones, steps=3)
    lines = [line.partition(" (")[0] for line in caplog.messages if line.startswith("loss")]
    assert lines == ["loss = 4.0, step = 1", "loss = 2.0, step = 3"]


def drained(input_fn):
    batches = []
    with tf.Graph().as_default():
        batch = input_fn()
        with tf.train.MonitoredSession() as session:
            while not session.should_stop():
                batches.append(session.run(batch))
    return batches


def test_shuffling_gives_each_row_once_for_each_epoch_and_thread():
    rows = np.arange(50)
    input_fn = tf.estimator.inputs.numpy_input_fn(rows, -rows, 8, 2, True, 20, num_threads=2)
    x, y = map(np.concatenate, zip(*drained(input_fn), strict=True))
    assert sorted(x) == sorted([*rows] * 4)
    assert list(x[:50]) != list(rows)
    assert list(y) == list(-x)


def test_shuffling_starts_at_any_row():
    input_fn = tf.estimator.inputs.numpy_input_fn(np.arange(10_000), None, 2, None, True, 4)
    firsts = []
    for _ in range(6):
        with tf.Graph().as_default():
            batch = input_fn()
            with tf.train.MonitoredSession() as session:
                firsts.append(session.run(batch)[0])
    assert max(firsts) > 100


def test_frames():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"n": [1.5, 2.5], "s": ["a", "b"]})
    make = tf.estimator.inputs.pandas_input_fn
    ((features, labels),) = drained(make(frame, pandas.Series([0, 1]), shuffle=False))
    assert {k: list(v) for k, v in features.items()} == {"n": [1.5, 2.5], "s": [b"a", b"b"]}
    assert list(labels) == [0, 1]
    with pytest.raises(ValueError, match="mismatched"):
        make(frame, pandas.Series([0, 1], index=[5, 6]), shuffle=False)


def test_frames_keep_their_columns_in_order_and_are_copied():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"z": [1], 0: [2], "a": [3]})
    input_fn = tf.estimator.inputs.pandas_input_fn(frame, frame[["z", "a"]], shuffle=False)
    frame.loc[0, "z"] = 9
    ((features, labels),) = drained(input_fn)
    assert [(key, *values) for key, values in features.items()] == [("z", 1), (0, 2), ("a", 3)]
    assert list(labels) == ["z", "a"]


def test_what_is_left_out_says_so():
    with pytest.raises(AttributeError, match="canned estimators"):
        tf.estimator.DNNClassifier  # noqa: B018
    with pytest.raises(NotImplementedError, match="distribution strategies"):
        tf.estimator.RunConfig(train_distribute=object())


def test_old_import_paths():
    program = """
import headrace
headrace.install_as_tensorflow()
from tensorflow.python.estimator import exporter, model_fn, run_config
from tensorflow.python.estimator.export.export_lib import PredictOutput
from tensorflow.python.training.tracking.util import Checkpoint
from tensorflow.python.estimator.inputs.numpy_io import numpy_input_fn
from tensorflow.python.training import basic_session_run_hooks, monitored_session, supervisor
from tensorflow.python.training.session_run_hook import SessionRunArgs
from tensorflow.python.training.basic_session_run_hooks import _as_graph_element
from tensorflow.python.training.training_util import _get_or_create_global_step_read
from tensorflow.contrib.slim.python.slim.evaluation import evaluation_loop
print(model_fn.ModeKeys.EVAL, run_config.RunConfig.__name__, supervisor.Supervisor.__name__)
print(basic_session_run_hooks.StopAtStepHook.__name__, monitored_session.Scaffold.__name__)
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.split() == ["eval", "RunConfig", "Supervisor", "StopAtStepHook", "Scaffold"]
