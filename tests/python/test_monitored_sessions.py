"""What the conformance cases of monitored sessions leave out: threads, files and failures."""

import glob
import json
import threading

import pytest

import headrace as tf


@pytest.fixture(autouse=True)
def closed_writers():
    yield
    tf.summary.FileWriterCache.clear()


def increment():
    return tf.assign_add(tf.train.get_or_create_global_step(), 1)


def recorded(folder):
    files = sorted(glob.glob(f"{folder}/events*"))
    return [event for file in files for event in tf.train.summary_iterator(file)]


def steps_of(tag, folder):
    return [e.step for e in recorded(folder) if any(v.tag == tag for v in e.summary.value)]


@pytest.mark.parametrize("resource", [False, True])
def test_periods_are_exact_whichever_of_the_read_and_the_increment_runs_first(tmp_path, resource):
    tf.get_variable_scope().set_use_resource(resource)
    step = increment()
    tf.summary.scalar("one", 1.0)
    hooks = [tf.train.StopAtStepHook(last_step=10)]
    assert tf.contrib.training.train(step, tmp_path, hooks=hooks, save_summaries_steps=3) == 10
    assert steps_of("one", tmp_path) == [1, 4, 7, 10]
    assert tf.train.latest_checkpoint(tmp_path).endswith("-10")


def test_steps_share_one_plan(monkeypatch, tmp_path):
    step, resolved = increment(), []
    with tf.train.MonitoredTrainingSession(checkpoint_dir=tmp_path) as session:
        for _ in range(2):
            session.run({"step": step})
        resolve = tf.Session._resolve
        monkeypatch.setattr(tf.Session, "_resolve", lambda *a: resolved.append(a) or resolve(*a))
        for _ in range(20):
            session.run({"step": step})
        assert not resolved
        session.run("global_step/read:0")
        assert resolved


def test_recovery_resumes_from_the_checkpoint(tmp_path):
    step, failures = increment(), [tf.errors.UnavailableError(None, None, "gone")]

    class Failing(tf.train.SessionRunHook):
        def after_run(self, run_context, run_values):
            if failures and run_context.session.run(tf.train.get_global_step()) == 3:
                raise failures.pop()

    options = {"checkpoint_dir": tmp_path, "save_checkpoint_steps": 2, "hooks": [Failing()]}
    with tf.train.MonitoredTrainingSession(**options) as session:
        assert [session.run(step) for _ in range(4)] == [1, 2, 3, 4]
    assert not failures


def test_an_interrupt_stops_the_threads_and_saves_nothing_more(tmp_path):
    step, item = increment(), tf.train.range_input_producer(3).dequeue()
    before = set(threading.enumerate())
    session = tf.train.MonitoredTrainingSession(checkpoint_dir=tmp_path)
    session.run([step, item])
    with pytest.raises(KeyboardInterrupt), session:
        raise KeyboardInterrupt
    assert set(threading.enumerate()) <= before
    assert tf.train.latest_checkpoint(tmp_path).endswith("-0")
    with pytest.raises(RuntimeError, match="closed"):
        session.run(step)


def test_the_plain_session_is_where_programs_look_for_it():
    with tf.train.MonitoredSession() as session:
        assert type(session._sess._sess._sess._sess) is tf.Session
        assert session._tf_sess() is session._sess._sess._sess._sess
    with tf.train.SingularMonitoredSession() as session:
        assert session._sess._sess._sess is session.raw_session()


def test_a_trace_keeps_the_options_of_the_caller(tmp_path):
    step, seen = increment(), []

    class Watching(tf.train.SessionRunHook):
        def after_run(self, run_context, run_values):
            seen.append((run_values.options.trace_level, run_values.options.timeout_in_ms))

    options = tf.RunOptions(timeout_in_ms=60_000)
    hooks = [tf.train.ProfilerHook(save_steps=2, output_dir=tmp_path), Watching()]
    with tf.train.MonitoredSession(hooks=hooks) as session:
        for _ in range(2):
            session.run(step, options=options)
    assert seen == [(0, 60_000), (tf.RunOptions.FULL_TRACE, 60_000)]
    assert options.trace_level == 0
    events = json.loads((tmp_path / "timeline-2.json").read_text())["traceEvents"]
    assert "AssignAdd" in {event["name"] for event in events}


def test_the_waiter_holds_a_run_until_the_step_comes(monkeypatch):
    step = increment()
    with tf.train.SingularMonitoredSession([tf.train.GlobalStepWaiterHook(3)]) as session:
        monkeypatch.setattr("time.sleep", lambda seconds: session.raw_session().run(step))
        assert session.run(step) == 4


def test_a_creator_of_ones_own():
    class Plain(tf.train.SessionCreator):
        def create_session(self):
            return tf.Session()

    one = tf.constant(1)
    with tf.train.MonitoredSession(Plain()) as session:
        assert session.run(one) == 1


def test_a_supervisors_threads_write_until_it_stops(tmp_path):
    step = increment()
    tf.summary.scalar("one", 1.0)
    supervisor = tf.train.Supervisor(
        logdir=tmp_path, save_summaries_secs=0.01, save_model_secs=0.01
    )

    def stop_once_written():
        is_saved = (tf.train.latest_checkpoint(tmp_path) or "").endswith("-1")
        if is_saved and all(1 in steps_of(tag, tmp_path) for tag in ("one", "global_step/sec")):
            supervisor.request_stop()

    with supervisor.managed_session() as session:
        session.run(step)
        supervisor.loop(0.01, stop_once_written)
        supervisor.wait_for_stop()
    supervisor.stop()
    statuses = [e.session_log.status for e in recorded(tmp_path) if e.HasField("session_log")]
    assert statuses[0] == tf.SessionLog.START
    assert statuses.count(tf.SessionLog.STOP) == 1
    assert supervisor.PrepareSession(start_standard_services=False).run(step) == 2


def test_a_supervisor_raises_the_error_of_a_thread():
    supervisor = tf.train.Supervisor()
    with pytest.raises(ZeroDivisionError), supervisor.managed_session():
        supervisor.loop(None, lambda: 1 / 0)
        supervisor.wait_for_stop()


def from_queues():
    (row,) = tf.train.slice_input_producer([tf.range(1.0, 5.0)], num_epochs=1, shuffle=False)
    return tf.train.batch([row], 2)


def from_a_dataset():
    rows = tf.data.Dataset.range(4).map(lambda i: tf.cast(i + 1, tf.float32))
    return rows.batch(2).make_one_shot_iterator().get_next()


@pytest.mark.parametrize("make_batch", [from_queues, from_a_dataset])
def test_training_continues_in_an_imported_graph(tmp_path, make_batch):
    def train_for_an_epoch():
        with tf.train.MonitoredTrainingSession(checkpoint_dir=tmp_path) as session:
            while not session.should_stop():
                session.run("train")
        return [tf.train.load_variable(tmp_path, name) for name in ("w", "global_step")]

    loss = -tf.reduce_sum(tf.Variable(0.0, name="w") * make_batch())
    optimizer = tf.train.GradientDescentOptimizer(1.0)
    optimizer.minimize(loss, tf.train.get_or_create_global_step(), name="train")
    assert train_for_an_epoch() == [10, 2]
    with tf.Graph().as_default():
        tf.train.import_meta_graph(tf.train.latest_checkpoint(tmp_path) + ".meta")
        assert train_for_an_epoch() == [20, 4]
