"""The training loop, which runs steps in a session that a Supervisor looks after."""

import contextlib
import os
import time
from collections.abc import Callable, Mapping
from typing import Any

import headrace as tf
from headrace.compat._internals.timeline import Timeline

# For arguments where None means "nothing", this means "the usual". A Supervisor's is the same.
DEFAULT: Any = 0


def train_step(
    sess: Any, train_op: Any, global_step: Any, train_step_kwargs: Mapping[str, Any]
) -> tuple[Any, bool]:
    """Runs one step. Returns the loss, and whether to stop."""

    def ask(*keys: str) -> dict[str, Any]:
        questions = {key: train_step_kwargs[key] for key in keys if key in train_step_kwargs}
        return dict(sess.run(questions)) if questions else {}

    tracing = {}
    if ask("should_trace").get("should_trace"):
        options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
        tracing = {"options": options, "run_metadata": tf.RunMetadata()}
    start = time.monotonic()
    loss = sess.run(train_op, **tracing)
    seconds = time.monotonic() - start
    step, answers = sess.run(global_step), ask("should_log", "should_stop")
    if tracing:
        _write_trace(tracing["run_metadata"], step, train_step_kwargs)
    if answers.get("should_log"):
        tf.logging.info("global step %d: loss = %.4f (%.3f sec/step)", step, loss, seconds)
    return loss, bool(answers.get("should_stop"))


def _write_trace(metadata: Any, step: int, arguments: Mapping[str, Any]) -> None:
    with tf.gfile.GFile(os.path.join(arguments["logdir"], f"tf_trace-{step}.json"), "w") as file:
        file.write(Timeline(metadata.step_stats).generate_chrome_trace_format())
    if writer := arguments.get("summary_writer"):
        writer.add_run_metadata(metadata, f"run_metadata-{step}")


def _questions(step: Any, last: int | None, **periods: int | None) -> dict[str, Any]:
    """What `train_step` asks of the graph."""
    with tf.name_scope("train_step"):
        due = {key: tf.equal(tf.mod(step, n), 0) for key, n in periods.items() if n and n > 0}
        return {"should_stop": step >= last if last else tf.constant(False), **due}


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
    `startup_delay_steps` holds back the workers other than the chief, which are refused.
    """
    if train_op is None:
        raise ValueError("train_op cannot be None.")
    if logdir is None and (summary_op is not DEFAULT or saver is not None or trace_every_n_steps):
        raise ValueError("Cannot provide summary_op, saver or traces because logdir=None")
    if number_of_steps is not None and number_of_steps <= 0:
        raise ValueError("`number_of_steps` must be either None or a positive number.")
    if not is_chief or sync_optimizer is not None:
        raise NotImplementedError(
            "slim.learning.train takes no is_chief=False or sync_optimizer: "
            "headrace leaves out distributed training"
        )
    graph = graph or tf.get_default_graph()
    with graph.as_default(), contextlib.ExitStack() as cleanup:
        step = tf.train.get_or_create_global_step() if global_step is None else global_step
        arguments = train_step_kwargs
        if arguments is DEFAULT:
            periods = {"should_log": log_every_n_steps, "should_trace": trace_every_n_steps}
            arguments = {"logdir": logdir, **_questions(step, number_of_steps, **periods)}
        if not graph.finalized:
            cleanup.callback(graph._unsafe_unfinalize)  # so that the program may train again
        supervisor = tf.train.Supervisor(
            graph,
            ready_op,
            init_op=init_op,
            init_feed_dict=init_feed_dict,
            local_init_op=local_init_op,
            logdir=logdir,
            summary_op=summary_op,
            saver=saver or DEFAULT,
            global_step=step,
            save_summaries_secs=save_summaries_secs,
            save_model_secs=save_interval_secs,
            summary_writer=summary_writer,
            init_fn=init_fn,
        )
        if supervisor.summary_writer:
            arguments["summary_writer"] = supervisor.summary_writer
        session = cleanup.enter_context(
            contextlib.closing(supervisor.prepare_or_wait_for_session(master, session_config))
        )
        stepping = session if session_wrapper is None else session_wrapper(session)
        loss, is_done = None, False
        try:
            with contextlib.suppress(tf.errors.OutOfRangeError):
                while not (is_done or supervisor.should_stop()):
                    loss, is_done = train_step_fn(stepping, train_op, step, arguments)
        finally:
            supervisor.stop(ignore_live_threads=ignore_live_threads)
        if logdir:  # only now, when no other thread is saving
            supervisor.saver.save(session, supervisor.save_path, global_step=step)
        return loss
