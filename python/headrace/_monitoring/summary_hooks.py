"""Hooks that write summaries, step rates and traces."""

from __future__ import annotations

import os
from typing import Any

from headrace import _protos, gfile, logging
from headrace._file_system import Path
from headrace._monitoring.logs import record_scalar, record_status
from headrace._monitoring.protocol import SessionRunArgs, SessionRunContext, SessionRunValues
from headrace._monitoring.steps import StepHook
from headrace._monitoring.timer import SecondOrStepTimer
from headrace.compat._internals.timeline import Timeline
from headrace.summary import FileWriterCache
from headrace.train._global_step import get_global_step


class _WritingHook(StepHook):
    """A periodic hook that writes to `summary_writer`, or else to that of `output_dir`."""

    def __init__(self, timer: SecondOrStepTimer, output_dir: Path | None, writer: Any) -> None:
        self._timer = timer
        self._output_dir = output_dir
        self._summary_writer = writer

    def begin(self) -> None:
        if self._summary_writer is None and self._output_dir:
            self._summary_writer = FileWriterCache.get(self._output_dir)
        super().begin()
        self._next_step: int | None = None

    def _step_after(self, context: SessionRunContext, fetched: Any, is_recorded: bool) -> int:
        """The step after a run. It is exact if this run is recorded, or the next one may be."""
        step = int(fetched) + 1
        if is_recorded or self._timer.should_trigger_for_step(step + 1):
            step = int(context.session.run(self._global_step_tensor))
        self._next_step = step + 1
        return step


class StepCounterHook(_WritingHook):
    """Logs and records the steps per second."""

    def __init__(
        self,
        every_n_steps: int | None = 100,
        every_n_secs: float | None = None,
        output_dir: Path | None = None,
        summary_writer: Any = None,
    ) -> None:
        super().__init__(SecondOrStepTimer(every_n_secs, every_n_steps), output_dir, summary_writer)

    def begin(self) -> None:
        super().begin()
        self._summary_tag = f"{get_global_step().op.name}/sec"

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        step = self._step_if(self._timer.should_trigger_for_step, run_context, run_values.results)
        if step is not None:
            seconds, steps = self._timer.update_last_triggered_step(step)
            if seconds and steps is not None:
                self._log_and_record(steps, seconds, step)

    def _log_and_record(self, elapsed_steps: int, elapsed_time: float, global_step: int) -> None:
        rate = elapsed_steps / elapsed_time
        record_scalar(self._summary_writer, self._summary_tag, rate, global_step)
        logging.info("%s: %g", self._summary_tag, rate)


class SummarySaverHook(_WritingHook):
    """Records `summary_op`, which may be a list, or that of `scaffold`, from the first run on."""

    def __init__(
        self,
        save_steps: int | None = None,
        save_secs: float | None = None,
        output_dir: Path | None = None,
        summary_writer: Any = None,
        scaffold: Any = None,
        summary_op: Any = None,
    ) -> None:
        if (scaffold is None) == (summary_op is None):
            raise ValueError("Exactly one of scaffold or summary_op must be provided.")
        super().__init__(SecondOrStepTimer(save_secs, save_steps), output_dir, summary_writer)
        self._scaffold = scaffold
        self._summary_op = summary_op

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        step = self._next_step
        self._request_summary = step is None or self._timer.should_trigger_for_step(step)
        fetches = {"global_step": self._global_step_tensor}
        if self._request_summary:
            op = self._summary_op if self._scaffold is None else self._scaffold.summary_op
            if op is not None:
                fetches["summary"] = op if isinstance(op, list) else [op]
        return SessionRunArgs(fetches)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if self._summary_writer is None:
            return
        is_first, results = self._next_step is None, run_values.results
        step = self._step_after(run_context, results["global_step"], self._request_summary)
        if is_first:
            record_status(self._summary_writer, "START", step)
        if self._request_summary:
            self._timer.update_last_triggered_step(step)
            for summary in results.get("summary", ()):
                self._summary_writer.add_summary(summary, step)

    def end(self, session: Any = None) -> None:
        if self._summary_writer is not None:
            self._summary_writer.flush()


class ProfilerHook(_WritingHook):
    """Traces a run now and then, after the first, to timeline-STEP.json for chrome://tracing."""

    def __init__(
        self,
        save_steps: int | None = None,
        save_secs: float | None = None,
        output_dir: Path = "",
        show_dataflow: bool = True,
        show_memory: bool = False,
    ) -> None:
        self._directory = os.fsdecode(output_dir) or os.curdir
        super().__init__(SecondOrStepTimer(save_secs, save_steps), self._directory, None)
        self._shown = {"show_dataflow": show_dataflow, "show_memory": show_memory}

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        step = self._next_step
        self._is_tracing = step is not None and self._timer.should_trigger_for_step(step)
        options = _protos.RunOptions(trace_level="FULL_TRACE") if self._is_tracing else None
        return SessionRunArgs(self._global_step_tensor, options=options)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        is_first = self._next_step is None
        step = self._step_after(run_context, run_values.results, is_first or self._is_tracing)
        if is_first:
            self._timer.update_last_triggered_step(step - 1)
        if self._is_tracing:
            self._timer.update_last_triggered_step(step)
            path = os.path.join(self._directory, f"timeline-{step}.json")
            logging.info("Saving timeline for %d into '%s'.", step, path)
            timeline = Timeline(run_values.run_metadata.step_stats)
            with gfile.GFile(path, "w") as file:
                file.write(timeline.generate_chrome_trace_format(**self._shown))
            self._summary_writer.add_run_metadata(run_values.run_metadata, f"step_{step}")
