"""The training loop, which resumes from its directory and saves to it between steps."""

import contextlib
import os
import time
from collections.abc import Callable, Mapping
from typing import Any

import headrace as tf

# For arguments where None means "nothing", this means "the usual".
DEFAULT: Any = 0


def train_step(
    sess: Any, train_op: Any, global_step: Any, train_step_kwargs: Mapping[str, Any]
) -> tuple[Any, bool]:
    """Runs one step. Returns the loss, and whether to stop."""
    start = time.monotonic()
    loss = sess.run(train_op)
    seconds = time.monotonic() - start
    questions = {key: train_step_kwargs.get(key) for key in ("should_log", "should_stop")}
    step, answers = sess.run([global_step, {k: v for k, v in questions.items() if v is not None}])
    if answers.get("should_log"):
        tf.logging.info("global step %d: loss = %.4f (%.3f sec/step)", step, loss, seconds)
    return loss, bool(answers.get("should_stop"))


class _Periodic:
    """An action that is due at first, and then every so many seconds. With 0 it never is."""

    def __init__(self, seconds: float, action: Callable[[], Any]) -> None:
        self._seconds, self._action = seconds, action
        self._due = time.monotonic()

    def run_if_due(self) -> None:
        if self._seconds and time.monotonic() >= self._due:
            self._action()
            self._due = time.monotonic() + self._seconds


def _or_usual(given: Any, usual: Callable[[], Any]) -> Any:
    return usual() if given is DEFAULT else given


def _usual_step_arguments(step: Any, last_step: Any, log_every: int, logdir: Any) -> dict[str, Any]:
    with tf.name_scope("train_step"):
        arguments = {"should_stop": step >= last_step if last_step else tf.constant(False)}
        if log_every > 0:
            arguments["should_log"] = tf.equal(tf.mod(step, log_every), 0)
    return arguments | {"logdir": logdir}


def train(
    train_op: Any,
    logdir: Any,
    train_step_fn: Callable[..., tuple[Any, bool]] = train_step,
    train_step_kwargs: Any = DEFAULT,
    log_every_n_steps: int = 1,
    graph: Any = None,
    master: str = "",
    is_chief: bool = True,
    global_step: Any = None,
    number_of_steps: int | None = None,
    init_op: Any = DEFAULT,
    init_feed_dict: Any = None,
    local_init_op: Any = DEFAULT,
    init_fn: Callable[[Any], Any] | None = None,
    ready_op: Any = DEFAULT,
    summary_op: Any = DEFAULT,
    save_summaries_secs: float = 600,
    summary_writer: Any = DEFAULT,
    startup_delay_steps: int = 0,
    saver: Any = None,
    save_interval_secs: float = 600,
    sync_optimizer: Any = None,
    session_config: Any = None,
    session_wrapper: Callable[[Any], Any] | None = None,
    trace_every_n_steps: int | None = None,
    ignore_live_threads: bool = False,
) -> Any:
    """Runs `train_op` until the global step is `number_of_steps` or the input ends.

    It starts from the latest checkpoint in `logdir`, or else from `init_op` and `init_fn`.
    Checkpoints and summaries go to `logdir`, if there is one. Returns the last loss.
    """
    if train_op is None:
        raise ValueError("train_op cannot be None.")
    if logdir is None and (summary_op is not DEFAULT or saver is not None):
        raise ValueError("Cannot provide summary_op or saver because logdir=None")
    if number_of_steps is not None and number_of_steps <= 0:
        raise ValueError("`number_of_steps` must be either None or a positive number.")
    if not is_chief or sync_optimizer is not None or trace_every_n_steps is not None:
        raise NotImplementedError(
            "slim.learning.train takes no is_chief=False, sync_optimizer or trace_every_n_steps: "
            "use tf.train.MonitoredTrainingSession"
        )
    with (graph or tf.get_default_graph()).as_default(), contextlib.ExitStack() as cleanup:
        step = tf.train.get_or_create_global_step() if global_step is None else global_step
        arguments = _or_usual(
            train_step_kwargs,
            lambda: _usual_step_arguments(step, number_of_steps, log_every_n_steps, logdir),
        )
        session = cleanup.enter_context(tf.Session(master, config=session_config))
        saver = saver or (tf.train.Saver() if logdir else None)
        if latest := logdir and tf.train.latest_checkpoint(logdir):
            saver.restore(session, latest)
        else:
            _run(session, _or_usual(init_op, tf.global_variables_initializer), init_feed_dict)
            if init_fn is not None:
                init_fn(session)
        _run(session, _or_usual(local_init_op, _local_initializer))
        unready = _run(session, _or_usual(ready_op, tf.report_uninitialized_variables))
        if unready is not None and len(unready):
            raise RuntimeError(f"Variables not initialized: {b', '.join(unready).decode()}")

        def save() -> None:
            saver.save(session, os.path.join(logdir, "model.ckpt"), global_step=step)

        chores = []
        if logdir:
            tf.train.write_graph(session.graph, logdir, "graph.pbtxt")
            chores.append(_Periodic(save_interval_secs, save))
            writer = _or_usual(
                summary_writer,
                lambda: cleanup.enter_context(tf.summary.FileWriter(logdir, session.graph)),
            )
            summary = _or_usual(summary_op, tf.summary.merge_all)
            if writer is not None and summary is not None:
                fetches = summary, step
                chores.append(
                    _Periodic(
                        save_summaries_secs, lambda: writer.add_summary(*session.run(fetches))
                    )
                )

        coordinator, loss, is_done = tf.train.Coordinator(), None, False
        threads = tf.train.start_queue_runners(session, coordinator)
        cleanup.callback(coordinator.join, threads, ignore_live_threads=ignore_live_threads)
        cleanup.callback(coordinator.request_stop)
        stepping = session if session_wrapper is None else session_wrapper(session)
        with contextlib.suppress(tf.errors.OutOfRangeError):
            while not (is_done or coordinator.should_stop()):
                for chore in chores:
                    chore.run_if_due()
                loss, is_done = train_step_fn(stepping, train_op, step, arguments)
        if logdir:
            save()
        return loss


def _local_initializer() -> Any:
    return tf.group(tf.local_variables_initializer(), tf.tables_initializer())


def _run(session: Any, fetch: Any, feed: Any = None) -> Any:
    return None if fetch is None else session.run(fetch, feed)
