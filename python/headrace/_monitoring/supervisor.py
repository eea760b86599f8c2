"""Supervisor, the forerunner of monitored sessions, which saves and summarizes from threads."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

from headrace import errors, logging, summary
from headrace._checkpoints.saver import Saver
from headrace._control_flow import group
from headrace._file_system import Path
from headrace._framework import Graph, GraphKeys, get_default_graph
from headrace._input.coordinator import Coordinator, LooperThread
from headrace._lookup import tables_initializer
from headrace._monitoring.logs import record_graph, record_scalar, record_status
from headrace._monitoring.manager import SessionManager
from headrace._variables import collections as variables
from headrace.train._global_step import get_global_step

_DEFAULT: Any = 0


class Supervisor:
    """Finalizes a graph, opens sessions on it, and keeps checkpoints and summaries in `logdir`.

    An argument that is USE_DEFAULT is taken from its collection or built, and None turns it off.
    Only the chief initializes the model and writes files.
    """

    USE_DEFAULT = _DEFAULT

    def __init__(
        self,
        graph: Graph | None = None,
        ready_op: Any = _DEFAULT,
        ready_for_local_init_op: Any = _DEFAULT,
        is_chief: bool = True,
        init_op: Any = _DEFAULT,
        init_feed_dict: Any = None,
        local_init_op: Any = _DEFAULT,
        logdir: Path | None = None,
        summary_op: Any = _DEFAULT,
        saver: Any = _DEFAULT,
        global_step: Any = _DEFAULT,
        save_summaries_secs: float | None = 120,
        save_model_secs: float | None = 600,
        recovery_wait_secs: float = 30,
        stop_grace_secs: float = 120,
        checkpoint_basename: str = "model.ckpt",
        session_manager: SessionManager | None = None,
        summary_writer: Any = _DEFAULT,
        init_fn: Callable[[Any], object] | None = None,
        local_init_run_options: Any = None,
    ) -> None:
        self._graph = graph or get_default_graph()
        with self._graph.as_default():
            self._ready_op = _part(
                ready_op, GraphKeys.READY_OP, variables.report_uninitialized_variables
            )
            self._ready_for_local_init_op = _part(
                ready_for_local_init_op, GraphKeys.READY_FOR_LOCAL_INIT_OP, lambda: None
            )
            self._init_op = _part(
                init_op, GraphKeys.INIT_OP, variables.global_variables_initializer
            )
            local_init_op = _part(local_init_op, GraphKeys.LOCAL_INIT_OP, _local_initializer)
            self._saver = _part(saver, GraphKeys.SAVERS, _default_saver)
            self._summary_op = _part(summary_op, GraphKeys.SUMMARY_OP, summary.merge_all)
            self._global_step = get_global_step() if global_step is _DEFAULT else global_step
        self._is_chief = is_chief
        self._init_feed_dict = init_feed_dict
        self._init_fn = init_fn
        self._coord = Coordinator()
        self._stop_grace_secs = stop_grace_secs
        self._save_summaries_secs = save_summaries_secs if is_chief else None
        self._save_model_secs = save_model_secs if is_chief else None
        self._logdir = os.fsdecode(logdir) if is_chief and logdir else None
        self._save_path = self._logdir and os.path.join(self._logdir, checkpoint_basename)
        if summary_writer is _DEFAULT:
            summary_writer = self._logdir and summary.FileWriter(self._logdir)
        self._summary_writer = summary_writer if is_chief else None
        self._has_closed_writer = False
        self._session_manager = session_manager or SessionManager(
            local_init_op,
            self._ready_op,
            self._ready_for_local_init_op,
            self._graph,
            recovery_wait_secs,
            local_init_run_options,
        )
        self._graph.finalize()

    coord = property(lambda self: self._coord)
    global_step = property(lambda self: self._global_step)
    init_feed_dict = property(lambda self: self._init_feed_dict)
    init_op = property(lambda self: self._init_op)
    is_chief = property(lambda self: self._is_chief)
    ready_for_local_init_op = property(lambda self: self._ready_for_local_init_op)
    ready_op = property(lambda self: self._ready_op)
    save_model_secs = property(lambda self: self._save_model_secs)
    save_path = property(lambda self: self._save_path)
    save_summaries_secs = property(lambda self: self._save_summaries_secs)
    saver = property(lambda self: self._saver)
    session_manager = property(lambda self: self._session_manager)
    summary_op = property(lambda self: self._summary_op)
    summary_writer = property(lambda self: self._summary_writer)

    @contextlib.contextmanager
    def managed_session(
        self,
        master: str = "",
        config: Any = None,
        start_standard_services: bool = True,
        close_summary_writer: bool = True,
    ) -> Iterator[Any]:
        """A session for a block, after which the threads stop and the first error is raised.

        The end of the input, an OutOfRangeError, is not an error.
        """
        session = None
        try:
            session = self.prepare_or_wait_for_session(
                master, config, start_standard_services=start_standard_services
            )
            yield session
        except Exception as error:
            if session is None and isinstance(error, errors.OutOfRangeError):
                raise
            self.request_stop(error)
        finally:
            try:
                self.stop(close_summary_writer=close_summary_writer)
            finally:
                if session is not None:
                    session.close()

    def prepare_or_wait_for_session(
        self,
        master: str = "",
        config: Any = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        start_standard_services: bool = True,
    ) -> Any:
        """A session whose model is ready, and by default whose threads are running."""
        self._coord.clear_stop()
        if self._summary_writer:
            self._summary_writer.reopen()
            self._has_closed_writer = False
        if self._is_chief:
            session = self._session_manager.prepare_session(
                master,
                self._init_op,
                self._saver,
                self._logdir,
                wait_for_checkpoint=wait_for_checkpoint,
                max_wait_secs=max_wait_secs,
                config=config,
                init_feed_dict=self._init_feed_dict,
                init_fn=self._init_fn,
            )
            record_graph(self._graph, self._saver, self._logdir, self._summary_writer)
            if start_standard_services:
                logging.info("Starting standard services.")
                self.start_standard_services(session)
        else:
            session = self._session_manager.wait_for_session(master, config, max_wait_secs)
        if start_standard_services:
            logging.info("Starting queue runners.")
            self.start_queue_runners(session)
        return session

    def start_standard_services(self, sess: Any) -> list[LooperThread]:
        """Start the threads that write summaries, the step rate and checkpoints."""
        if not self._is_chief:
            raise RuntimeError("Only chief supervisor can start standard services")
        if not self._logdir:
            return []
        has_step = self._global_step is not None
        if has_step:
            record_status(self._summary_writer, "START", self._step(sess))
        services: list[tuple[Any, Callable[[Any], None]]] = []
        if self._save_summaries_secs and self._summary_writer:
            if self._summary_op is not None:
                services.append((self._save_summaries_secs, self._summarize))
            if has_step:
                self._last_count = time.monotonic(), self._step(sess)
                services.append((self._save_summaries_secs, self._count_steps))
        if self._save_model_secs and self._saver:
            services.append((self._save_model_secs, self._save))
        return [self.loop(seconds, service, [sess]) for seconds, service in services]

    def start_queue_runners(
        self, sess: Any, queue_runners: Iterable[Any] | None = None
    ) -> list[threading.Thread]:
        """Start the threads of these runners, or of all in the graph."""
        if queue_runners is None:
            queue_runners = self._graph.get_collection(GraphKeys.QUEUE_RUNNERS)
        return [
            thread
            for runner in queue_runners
            for thread in runner.create_threads(sess, coord=self._coord, daemon=True, start=True)
        ]

    def loop(
        self,
        timer_interval_secs: float | None,
        target: Callable[..., object],
        args: Sequence[Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
    ) -> LooperThread:
        """Start a thread that calls `target` every so many seconds, until the supervisor stops."""
        return LooperThread.loop(self._coord, timer_interval_secs, target, args, kwargs)

    def stop(
        self,
        threads: Iterable[threading.Thread] | None = None,
        close_summary_writer: bool = True,
        ignore_live_threads: bool = False,
    ) -> None:
        """Stop its threads and these, and raise the first error. The session stays open."""
        self._coord.request_stop()
        try:
            self._coord.join(threads, self._stop_grace_secs, ignore_live_threads)
        finally:
            if close_summary_writer and self._summary_writer and not self._has_closed_writer:
                self._has_closed_writer = True  # Programs often stop twice.
                record_status(self._summary_writer, "STOP")
                self._summary_writer.close()

    def request_stop(self, ex: Any = None) -> None:
        """See Coordinator."""
        self._coord.request_stop(ex)

    def should_stop(self) -> bool:
        """See Coordinator."""
        return self._coord.should_stop()

    def stop_on_exception(self) -> AbstractContextManager[None]:
        """See Coordinator."""
        return self._coord.stop_on_exception()

    def wait_for_stop(self) -> None:
        """See Coordinator."""
        self._coord.wait_for_stop()

    def summary_computed(self, sess: Any, summary: Any, global_step: Any = None) -> None:
        """Write a summary, by default at the current step."""
        if not self._summary_writer:
            raise RuntimeError("Writing a summary requires a summary writer.")
        step = self._step(sess) if global_step is None else global_step
        self._summary_writer.add_summary(summary, step)

    Loop = loop
    PrepareSession = prepare_or_wait_for_session
    RequestStop = request_stop
    ShouldStop = should_stop
    StartQueueRunners = start_queue_runners
    StartStandardServices = start_standard_services
    Stop = stop
    StopOnException = stop_on_exception
    SummaryComputed = summary_computed
    WaitForStop = wait_for_stop

    def _step(self, session: Any) -> Any:
        return None if self._global_step is None else int(session.run(self._global_step))

    def _summarize(self, session: Any) -> None:
        self.summary_computed(session, session.run(self._summary_op))

    def _count_steps(self, session: Any) -> None:
        then, earlier_step = self._last_count
        now, step = self._last_count = time.monotonic(), self._step(session)
        tag, rate = f"{self._global_step.op.name}/sec", (step - earlier_step) / (now - then)
        record_scalar(self._summary_writer, tag, rate, step)
        logging.info("%s: %g", tag, rate)

    def _save(self, session: Any) -> None:
        logging.info("Saving checkpoint to path %s", self._save_path)
        step = self._step(session)
        self._saver.save(session, self._save_path, global_step=step)
        if step is not None:
            record_status(self._summary_writer, "CHECKPOINT", step, checkpoint_path=self._save_path)


def basic_train_loop(
    supervisor: Supervisor,
    train_step_fn: Callable[..., object],
    args: Sequence[Any] | None = None,
    kwargs: Mapping[str, Any] | None = None,
    master: str = "",
) -> None:
    """Call `train_step_fn(session, ...)` until the supervisor stops. AbortedError restarts it."""
    while True:
        with contextlib.suppress(errors.AbortedError):
            with supervisor.managed_session(master) as session:
                while not supervisor.should_stop():
                    train_step_fn(session, *(args or ()), **(kwargs or {}))
            return


def _part(given: Any, key: str, build: Callable[[], Any]) -> Any:
    """What was given, or else the first member of a collection, which is built if need be."""
    if given is not _DEFAULT:
        return given
    graph = get_default_graph()
    if not graph.get_collection(key) and (part := build()) is not None:
        graph.add_to_collection(key, part)
    return next(iter(graph.get_collection(key)), None)


def _local_initializer() -> Any:
    return group(variables.local_variables_initializer(), tables_initializer())


def _default_saver() -> Saver | None:
    return Saver() if variables.global_variables() else None
