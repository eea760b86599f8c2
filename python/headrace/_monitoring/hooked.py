"""One plain session, with the threads that fill its queues and the hooks around its runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace import _protos, errors
from headrace._input.coordinator import Coordinator
from headrace._input.queue_runner import start_queue_runners
from headrace._monitoring.protocol import (
    SessionRunArgs,
    SessionRunContext,
    SessionRunHook,
    SessionRunValues,
)

# What a session raises when a task that it works with has restarted.
PREEMPTIONS = (errors.AbortedError, errors.UnavailableError)

# Where the caller and the hooks disagree about these options, the largest value counts.
_MERGED_OPTIONS = (
    "trace_level",
    "timeout_in_ms",
    "inter_op_thread_pool",
    "output_partition_graphs",
    "report_tensor_allocations_upon_oom",
)


class HookedSession:
    """Takes `session` over: starts its queue runners, and tells the hooks about it."""

    def __init__(self, session: Any, hooks: Sequence[SessionRunHook], grace_secs: float) -> None:
        self._sess = session
        self._hooks = hooks
        self._grace_secs = grace_secs
        self._coord = Coordinator(clean_stop_exception_types=[])
        self._stop_requested = False
        # What hooks see of a run without options, which the engine is spared.
        self._no_options = _protos.RunOptions(), _protos.RunMetadata()
        try:
            start_queue_runners(session, self._coord)
            for hook in hooks:
                hook.after_create_session(session, self._coord)
        except BaseException:
            self.close()
            raise

    def should_stop(self) -> bool:
        """Whether a hook or a thread has asked to stop. A thread's error is raised."""
        if self._coord.should_stop():
            self._coord.raise_requested_exception()
            return True
        return self._stop_requested

    def run(
        self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None
    ) -> Any:
        """Run `fetches`, together with whatever the hooks add."""
        if self._stop_requested:
            raise RuntimeError("Run called even after should_stop requested.")
        try:
            if not self._hooks:
                return self._sess.run(fetches, feed_dict, options, run_metadata)
            return self._run_with_hooks(fetches, feed_dict, options, run_metadata)
        except PREEMPTIONS:
            raise
        except Exception:
            # A queue that ran dry is a symptom. The error of the thread that fed it is the cause.
            self._coord.raise_requested_exception()
            raise

    def _run_with_hooks(self, fetches: Any, feeds: Any, options: Any, metadata: Any) -> Any:
        context = SessionRunContext(SessionRunArgs(fetches, feeds), self._sess)
        # The engine finds a plan by the leaves of the fetches, so a fresh list costs no planning.
        wanted = [fetches]
        places = []
        for hook in self._hooks:
            place = 0
            if (request := hook.before_run(context)) is not None:
                if request.fetches is not None:
                    place = len(wanted)
                    wanted.append(request.fetches)
                if request.feed_dict:
                    feeds = _merged_feeds(feeds, request.feed_dict)
                if request.options is not None:
                    options = _merged_options(options, request.options)
            places.append(place)
        if options is not None and metadata is None:
            metadata = _protos.RunMetadata()
        results = self._sess.run(wanted, feeds, options, metadata)
        options, metadata = options or self._no_options[0], metadata or self._no_options[1]
        for hook, place in zip(self._hooks, places, strict=True):
            values = SessionRunValues(results[place] if place else None, options, metadata)
            hook.after_run(context, values)
        self._stop_requested |= context.stop_requested
        return results[0]

    def close(self) -> None:
        """Stop the threads, close the session, and raise the error of a thread that failed."""
        self._coord.request_stop()
        try:
            self._coord.join(stop_grace_period_secs=self._grace_secs, ignore_live_threads=True)
        except PREEMPTIONS:
            pass
        finally:
            self._sess.close()


def _merged_feeds(feeds: Any, more: Any) -> Any:
    if not feeds:
        return more
    if repeated := [key for key in more if key in feeds]:
        raise RuntimeError(f"Same tensor is fed by a hook and by the caller or a hook: {repeated}")
    return {**feeds, **more}


def _merged_options(options: Any, more: Any) -> Any:
    if options is None:
        return more
    merged = _protos.RunOptions()
    merged.MergeFrom(options)
    merged.MergeFrom(more)
    for field in _MERGED_OPTIONS:
        setattr(merged, field, max(getattr(options, field), getattr(more, field)))
    return merged
