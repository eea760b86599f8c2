"""Threads that keep a queue full."""

from __future__ import annotations

import contextlib
import itertools
import threading
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

from headrace import _core, _protos, errors
from headrace._framework import (
    GraphKeys,
    add_to_collection,
    get_default_graph,
    get_default_session,
)
from headrace._framework.scoped_names import is_in_scope, prepend_name_scope, strip_name_scope
from headrace._input.coordinator import Coordinator


class QueueRunner:
    """The ops that fill a queue, each for a thread to repeat.

    A thread ends when its op raises one of `queue_closed_exception_types`, by default
    OutOfRangeError, and the last to end closes the queue.
    """

    def __init__(
        self,
        queue: Any = None,
        enqueue_ops: Sequence[Any] | None = None,
        close_op: Any = None,
        cancel_op: Any = None,
        queue_closed_exception_types: tuple[type[errors.OpError], ...] | None = None,
        queue_runner_def: Any = None,
        import_scope: str | None = None,
    ) -> None:
        endings = queue_closed_exception_types
        if queue_runner_def is not None:
            if queue is not None or enqueue_ops:
                raise ValueError("Give either queue_runner_def, or a queue and its enqueue_ops")
            queue, enqueue_ops, close_op, cancel_op = _find_ops(queue_runner_def, import_scope)
            codes = queue_runner_def.queue_closed_exception_types
            endings = tuple(map(errors.exception_type_from_error_code, codes)) or None
        if queue is None or not enqueue_ops:
            raise ValueError("A QueueRunner needs a queue and enqueue_ops")
        if endings is None:
            endings = (errors.OutOfRangeError,)
        if not (
            isinstance(endings, tuple)
            and endings
            and all(issubclass(kind, errors.OpError) for kind in endings)
        ):
            raise TypeError(
                f"queue_closed_exception_types must be a tuple of OpError classes, not {endings!r}"
            )
        self._queue = queue
        self._enqueue_ops = enqueue_ops
        self._close_op = queue.close() if close_op is None else close_op
        self._cancel_op = (
            queue.close(cancel_pending_enqueues=True) if cancel_op is None else cancel_op
        )
        self._endings = endings
        self._lock = threading.Lock()
        # How many threads of each session have yet to end.
        self._working: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self._exceptions_raised: list[Exception] = []

    @property
    def queue(self) -> Any:
        """The queue or, if this came from a QueueRunnerDef, its op."""
        return self._queue

    @property
    def name(self) -> str:
        """The queue's name."""
        return str(self._queue.name)

    @property
    def enqueue_ops(self) -> Sequence[Any]:
        """One op for each thread."""
        return self._enqueue_ops

    @property
    def close_op(self) -> Any:
        """The op that closes the queue when the input ends."""
        return self._close_op

    @property
    def cancel_op(self) -> Any:
        """The op that closes the queue, and cancels waiting enqueues, when a coordinator stops."""
        return self._cancel_op

    @property
    def queue_closed_exception_types(self) -> tuple[type[errors.OpError], ...]:
        """The errors that mean that the input has ended."""
        return self._endings

    @property
    def exceptions_raised(self) -> list[Exception]:
        """The failures of the latest threads, if they had no coordinator to report to."""
        return self._exceptions_raised

    def create_threads(
        self, sess: Any, coord: Coordinator | None = None, daemon: bool = False, start: bool = False
    ) -> list[threading.Thread]:
        """A thread for each enqueue op, and one that cancels them when `coord` stops.

        There are none if earlier threads still serve `sess`. Whatever `daemon` says they are
        daemons, since a queue that nobody is left to read must not keep the program from ending.
        """
        with self._lock:
            if self._working.get(sess):
                return []
            self._working[sess] = len(self._enqueue_ops)
            self._exceptions_raised = []
        jobs: list[tuple[str, Any, tuple[Any, ...]]] = [
            (getattr(op, "name", repr(op)), self._run, (sess, op, coord))
            for op in self._enqueue_ops
        ]
        if coord is not None:
            jobs.append(("close_on_stop", self._cancel_on_stop, (sess, coord)))
        threads = []
        for name, target, args in jobs:
            name = f"QueueRunnerThread-{self.name}-{name}"
            thread = threading.Thread(target=target, name=name, args=args, daemon=True)
            threads.append(thread)
            if coord is not None:
                coord.register_thread(thread)
            if start:
                thread.start()
        return threads

    def _may_serve(self, sess: Any) -> bool:
        """Whether threads were made for `sess`, or for something that may wrap it."""
        return any(each is sess or not isinstance(each, _core.Session) for each in self._working)

    def to_proto(self, export_scope: str | None = None) -> Any:
        """A QueueRunnerDef, or None if the queue is outside `export_scope`."""
        if not is_in_scope(self.name, export_scope):
            return None

        def name_of(op: Any) -> str:
            return strip_name_scope(op.name, export_scope)

        return _protos.QueueRunnerDef(
            queue_name=name_of(self._queue),
            enqueue_op_name=map(name_of, self._enqueue_ops),
            close_op_name=name_of(self._close_op),
            cancel_op_name=name_of(self._cancel_op),
            queue_closed_exception_types=map(errors.error_code_from_exception_type, self._endings),
        )

    @staticmethod
    def from_proto(queue_runner_def: Any, import_scope: str | None = None) -> QueueRunner:
        """The runner that a QueueRunnerDef describes, over ops of the default graph."""
        return QueueRunner(queue_runner_def=queue_runner_def, import_scope=import_scope)

    def _feeds(self, enqueue_op: Any) -> Iterator[Any]:
        """The feeds for each run of a thread, which ends if they do."""
        return itertools.repeat(None)

    def _run(self, sess: Any, enqueue_op: Any, coord: Coordinator | None = None) -> None:
        try:
            with contextlib.suppress(*self._endings):
                for feed in self._feeds(enqueue_op):
                    if coord is not None and coord.should_stop():
                        break
                    sess.run(enqueue_op, feed)
        except Exception as error:
            if coord is not None:
                coord.request_stop(None if _is_closed(sess) else error)
                return
            self._exceptions_raised.append(error)
            if not _is_closed(sess):
                raise
        finally:
            with self._lock:
                self._working[sess] -= 1
                is_last = self._working[sess] == 0
            # Even after a failure, or else whoever reads the queue would wait for ever.
            if is_last and not (coord is not None and coord.should_stop()):
                _close_queue(sess, self._close_op)

    def _cancel_on_stop(self, sess: Any, coord: Coordinator) -> None:
        coord.wait_for_stop()
        _close_queue(sess, self._cancel_op)


def add_queue_runner(qr: QueueRunner, collection: str = GraphKeys.QUEUE_RUNNERS) -> None:
    """Put `qr` where `start_queue_runners` will find it."""
    add_to_collection(collection, qr)


def start_queue_runners(
    sess: Any = None,
    coord: Coordinator | None = None,
    daemon: bool = True,
    start: bool = True,
    collection: str = GraphKeys.QUEUE_RUNNERS,
) -> list[threading.Thread]:
    """Start the threads of every runner in the graph of `sess`, or of the default session."""
    sess = get_default_session() if sess is None else sess
    if sess is None:
        raise ValueError("Cannot start queue runners: give sess, or make a session the default")
    if type(sess).__name__ in ("MonitoredSession", "SingularMonitoredSession"):
        return []  # It has started them itself.
    if not (hasattr(sess, "run") and hasattr(sess, "graph")):
        raise TypeError(f"sess must be a Session, not {sess!r}")
    runners = sess.graph.get_collection(collection)
    return [thread for r in runners for thread in r.create_threads(sess, coord, daemon, start)]


def _find_ops(proto: Any, import_scope: str | None) -> tuple[Any, list[Any], Any, Any]:
    def find(name: str) -> Any:
        return get_default_graph().as_graph_element(prepend_name_scope(name, import_scope))

    enqueue_ops = [find(name) for name in proto.enqueue_op_name]
    return (
        find(proto.queue_name),
        enqueue_ops,
        find(proto.close_op_name),
        find(proto.cancel_op_name),
    )


def _is_closed(sess: Any) -> bool:
    return bool(getattr(sess, "_closed", False))


def _close_queue(sess: Any, op: Any) -> None:
    """Run `op`, unless the queue, the session or the queue's task has just gone."""
    try:
        with contextlib.suppress(
            errors.CancelledError, errors.AbortedError, errors.UnavailableError
        ):
            sess.run(op)
    except RuntimeError:
        if not _is_closed(sess):
            raise
