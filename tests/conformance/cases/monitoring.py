"""Monitored sessions, their hooks, supervisors and clusters."""

import logging
import re
import time

from kit import add, case, error_of, nodes
from training_kit import drain, events, folder, listing


def counter(tf):
    """A step that increments the global step, which a function holds back until hooks read it."""
    step = tf.train.get_or_create_global_step()
    tf.summary.scalar("one", tf.constant(1.0))
    pause = tf.py_func(lambda: time.sleep(0.01), [], [])
    with tf.control_dependencies([pause]):
        return tf.identity(tf.assign_add(step, 1)) + 0


def recorder(tf, calls, fetch=None):
    class Recorder(tf.train.SessionRunHook):
        def begin(self):
            calls.append("begin")

        def after_create_session(self, session, coord):
            calls.append("create")

        def before_run(self, run_context):
            calls.append("before")
            return tf.train.SessionRunArgs(fetch)

        def after_run(self, run_context, run_values):
            calls.append(["after", run_values.results])

        def end(self, session):
            calls.append("end")

    return Recorder()


def failing_once(tf, error):
    left = [error]

    class Failing(tf.train.SessionRunHook):
        def before_run(self, run_context):
            if left:
                raise left.pop()

    return Failing()


def scaffold_nodes(tf, resource):
    tf.get_variable_scope().set_use_resource(resource)
    tf.summary.scalar("step", tf.train.get_or_create_global_step())
    with tf.train.MonitoredSession(hooks=[tf.train.StopAtStepHook(1)]):
        finalized = tf.get_default_graph().finalized
    return sorted(node[:2] for node in nodes(tf)), finalized, tf.get_default_graph().finalized


add("scaffold_nodes", lambda tf: scaffold_nodes(tf, False))
add("scaffold_nodes_resource", lambda tf: scaffold_nodes(tf, True))


@case
def supervisor_nodes(tf):
    tf.summary.scalar("step", tf.train.get_or_create_global_step())
    tf.train.Supervisor()
    return nodes(tf), tf.get_default_graph().finalized


@case
def training_session_files(tf):
    step = counter(tf)
    with folder(tf) as path:
        runs = [
            drain(
                tf.train.MonitoredTrainingSession(
                    checkpoint_dir=path,
                    hooks=[tf.train.StopAtStepHook(num_steps=steps)],
                    save_checkpoint_steps=3,
                    save_summaries_steps=2,
                    log_step_count_steps=4,
                ),
                step,
            )
            for steps in (7, 8)
        ]
        return runs, listing(path), events(tf, path)


@case
def profiler_files(tf):
    step = counter(tf)
    with folder(tf) as path:
        hooks = [tf.train.ProfilerHook(3, output_dir=path), tf.train.StopAtStepHook(8)]
        drain(tf.train.MonitoredSession(hooks=hooks), step)
        return listing(path)


@case
def listeners(tf):
    step, calls = counter(tf), []

    class Listener(tf.train.CheckpointSaverListener):
        def before_save(self, session, global_step_value):
            calls.append(["before", global_step_value])

        def after_save(self, session, global_step_value):
            return global_step_value > 2

        def end(self, session, global_step_value):
            calls.append(["end", global_step_value])

    with folder(tf) as path:
        hook = tf.train.CheckpointSaverHook(path, save_steps=2, listeners=[Listener()])
        return drain(tf.train.MonitoredSession(hooks=[hook]), step), calls


def ending(tf, make_error, kind):
    calls, one = [], tf.constant(1)
    hooks = [failing_once(tf, make_error(tf)), recorder(tf, calls, {"two": one + 1})]

    def work():
        with getattr(tf.train, kind)(hooks=hooks) as session:
            calls.append(session.run(one))

    try:
        work()
    except Exception as error:
        calls.append(type(error).__name__)
    return calls


for _kind in ("MonitoredSession", "SingularMonitoredSession"):
    for _name, _make in {
        "aborted": lambda tf: tf.errors.AbortedError(None, None, ""),
        "out_of_range": lambda tf: tf.errors.OutOfRangeError(None, None, ""),
        "stop_iteration": lambda tf: StopIteration(),
        "other": lambda tf: KeyError(),
    }.items():
        add(f"{_kind}_{_name}", lambda tf, m=_make, k=_kind: ending(tf, m, k))


@case
def after_a_stop(tf):
    step = counter(tf)
    session = tf.train.MonitoredSession(hooks=[tf.train.StopAtStepHook(1)])
    session.run(step)
    results = [session.should_stop(), error_of(lambda: session.run(step))]
    session.close()
    return results, session.should_stop(), session.graph, error_of(session.close)


@case
def step_functions(tf):
    calls, one = [], tf.constant(1)

    def step(step_context):
        return step_context.session.run(one) + step_context.run_with_hooks(one)

    with tf.train.MonitoredSession(hooks=[recorder(tf, calls)]) as session:
        calls.append(session.run_step_fn(step))
        calls.append(error_of(lambda: session.run_step_fn(lambda other: 0)))
        session.run_step_fn(lambda step_context: step_context.request_stop())
        calls.append("not reached")
    return calls


@case
def feeds_and_final_ops(tf):
    a, b = tf.placeholder(tf.int32), tf.placeholder(tf.int32)
    total = a + b
    final = tf.train.FinalOpsHook({"total": total}, {a: 10, b: 20})
    with tf.train.MonitoredSession(hooks=[tf.train.FeedFnHook(lambda: {a: 1}), final]) as session:
        results = session.run(total, {b: 2}), error_of(lambda: session.run(total, {a: 1, b: 2}))
    return results, final.final_ops_values


@case
def nan_loss(tf):
    loss = tf.sqrt(2.5 - tf.cast(counter(tf), tf.float32))

    def train(fail):
        return drain(tf.train.MonitoredSession(hooks=[tf.train.NanTensorHook(loss, fail)]), loss)

    return train(False), error_of(lambda: train(True))


@case
def logged_tensors(tf):
    step, lines = counter(tf), []
    tf.constant([0.1, 1e-9], name="small")
    hooks = [
        tf.train.LoggingTensorHook({"z": step, "a": "small", "b": tf.constant(0.1)}, 2),
        tf.train.LoggingTensorHook(["small:0"], at_end=True),
        tf.train.LoggingTensorHook({"s": step}, 3, formatter=lambda v: "s = {s}!".format(**v)),
        tf.train.StopAtStepHook(4),
    ]
    logger, handler = tf.get_logger(), logging.Handler()
    handler.emit = lambda record: lines.append(re.sub(r"[\d.]+ sec", "sec", record.getMessage()))
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel("INFO")
    try:
        drain(tf.train.MonitoredSession(hooks=hooks), step)
    finally:
        logger.setLevel(level)
        logger.removeHandler(handler)
    return [line for line in lines if " = " in line]


@case
def timer(tf):
    timer, due = tf.train.SecondOrStepTimer(every_steps=3), []
    for step in (1, 1, 3, 4, 9):
        if timer.should_trigger_for_step(step):
            due.append([step, timer.update_last_triggered_step(step)[1]])
    return due, timer.last_triggered_step()


@case
def a_thread_fails(tf):
    queue = tf.FIFOQueue(2, tf.float32)
    bad = tf.check_numerics(tf.log(tf.random_uniform([]) - 2), "bad")
    tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue(bad)]))
    item = queue.dequeue()
    return error_of(lambda: drain(tf.train.MonitoredSession(), item))


@case
def scaffold_parts(tf):
    start = tf.placeholder(tf.int32, [])
    v, calls = tf.Variable(start), []
    first = tf.train.Scaffold(
        init_feed_dict={start: 5}, init_fn=lambda scaffold, s: calls.append(s.run(v))
    )
    with tf.train.SingularMonitoredSession(
        scaffold=tf.train.Scaffold(copy_from_scaffold=first)
    ) as session:
        calls.append(session.raw_session().run(v))
    idle = tf.train.ChiefSessionCreator(tf.train.Scaffold(init_op=tf.no_op()))
    return calls, error_of(idle.create_session)


@case
def session_manager(tf):
    v = tf.Variable(3)
    saver = tf.train.Saver()
    manager = tf.train.SessionManager(ready_op=tf.report_uninitialized_variables())
    with folder(tf) as path:
        results = [manager.recover_session("", saver, path)[1]]
        session = manager.prepare_session("", v.initializer, saver, path)
        session.run(v.assign(4))
        saver.save(session, path + "/m")
        session, is_ready = manager.recover_session("", saver, path)
        results += [is_ready, session.run(v)]
    worker = tf.train.WorkerSessionCreator(max_wait_secs=0)
    return results, error_of(lambda: manager.prepare_session("")), error_of(worker.create_session)


@case
def train_loop(tf):
    step, seen = counter(tf), []

    def train(session, limit):
        seen.append(session.run(step))
        if len(seen) == 2:
            raise tf.errors.AbortedError(None, None, "")
        if seen[-1] == limit:
            raise tf.errors.OutOfRangeError(None, None, "")

    tf.train.basic_train_loop(tf.train.Supervisor(), train, args=(3,))
    return seen


@case
def bad_arguments(tf):
    train = tf.train
    return [
        error_of(make)
        for make in (
            train.StopAtStepHook,
            train.SecondOrStepTimer,
            lambda: train.StopAtStepHook(1, 1),
            lambda: train.StopAtStepHook(1).begin(),
            lambda: train.GlobalStepWaiterHook(1).begin(),
            lambda: train.LoggingTensorHook([]),
            lambda: train.LoggingTensorHook([], 0),
            lambda: train.SummarySaverHook(1),
            lambda: train.CheckpointSaverHook("x"),
            lambda: train.StepCounterHook(every_n_secs=1),
            lambda: train.Scaffold(copy_from_scaffold=1),
            lambda: train.ClusterSpec([]),
            lambda: train.ClusterSpec({"a": "b"}),
            lambda: train.ClusterSpec({}).num_tasks("a"),
        )
    ]


@case
def clusters(tf):
    spec = tf.train.ClusterSpec({"ps": ["a:1", "b:1"], "worker": {2: "c:1"}, "idle": []})
    return [
        str(spec),
        spec.job_tasks("worker"),
        spec.task_indices("worker"),
        spec.task_address("ps", 1),
        tf.train.ClusterSpec(spec.as_cluster_def()) == spec,
        tf.train.replica_device_setter(cluster={"worker": ["a:1"]}),
    ]


@case
def replica_devices(tf):
    with tf.device(tf.train.replica_device_setter(2, worker_device="/job:worker/task:1")):
        a = tf.Variable(1.0)
        with tf.device("/cpu:0"):
            b = tf.Variable(1.0, use_resource=True)
        with tf.device("/job:other"):
            c = tf.Variable(1.0)
        d = tf.Variable(1.0)
        return [x.device for x in (a, b, c, d, a + d, a.initializer, tf.assign_add(d, 1.0))]
