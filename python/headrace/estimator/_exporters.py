"""Which of the checkpoints that `train_and_evaluate` evaluates are exported."""

from __future__ import annotations

import abc
import glob
import os
from collections.abc import Callable, Mapping
from typing import Any

from headrace import gfile
from headrace._file_system import Path
from headrace.estimator import _evaluation, _serving

_Results = Mapping[str, Any]


class Exporter(abc.ABC):
    """Is offered each checkpoint after its evaluation."""

    @property
    @abc.abstractmethod
    def name(self) -> str:
        """The name of its folder under `export` in the model's directory."""

    @abc.abstractmethod
    def export(
        self,
        estimator: Any,
        export_path: Path,
        checkpoint_path: Path,
        eval_result: _Results,
        is_the_final_export: bool,
    ) -> bytes | None:
        """Return the path of the export, or None if the checkpoint is passed over."""


class LatestExporter(Exporter):
    """Exports every checkpoint, and keeps the last `exports_to_keep`, or all with None."""

    def __init__(
        self,
        name: str,
        serving_input_receiver_fn: Any,
        assets_extra: Mapping[str, Path] | None = None,
        as_text: bool = False,
        exports_to_keep: int | None = 5,
    ) -> None:
        if exports_to_keep is not None and exports_to_keep <= 0:
            raise ValueError(f"exports_to_keep must be positive or None, not {exports_to_keep}")
        self._name = name
        self._arguments = serving_input_receiver_fn, assets_extra, as_text
        self._exports_to_keep = exports_to_keep

    @property
    def name(self) -> str:
        return self._name

    def export(
        self,
        estimator: Any,
        export_path: Path,
        checkpoint_path: Path,
        eval_result: _Results,
        is_the_final_export: bool,
    ) -> bytes | None:
        if not self._wants(estimator, eval_result, is_the_final_export):
            return None
        path: bytes = estimator.export_saved_model(export_path, *self._arguments, checkpoint_path)
        if self._exports_to_keep is not None:
            base = os.fsdecode(export_path)
            for version in _serving.versions(base)[: -self._exports_to_keep]:
                gfile.DeleteRecursively(os.path.join(base, str(version)))
        return path

    def _wants(self, estimator: Any, results: _Results, is_final: bool) -> bool:
        return True


class FinalExporter(LatestExporter):
    """Exports the checkpoint at which training ends."""

    def __init__(
        self,
        name: str,
        serving_input_receiver_fn: Any,
        assets_extra: Mapping[str, Path] | None = None,
        as_text: bool = False,
    ) -> None:
        super().__init__(name, serving_input_receiver_fn, assets_extra, as_text, None)

    def _wants(self, estimator: Any, results: _Results, is_final: bool) -> bool:
        return is_final


def _has_smaller_loss(best_eval_result: _Results, current_eval_result: _Results) -> bool:
    return bool(current_eval_result["loss"] < best_eval_result["loss"])


class BestExporter(LatestExporter):
    """Exports a checkpoint that beats the best so far, by default with a smaller loss.

    Earlier runs count too: their results are read from the files of `event_file_pattern`.
    """

    def __init__(
        self,
        name: str = "best_exporter",
        serving_input_receiver_fn: Any = None,
        event_file_pattern: str | None = "eval/*.tfevents.*",
        compare_fn: Callable[..., bool] = _has_smaller_loss,
        assets_extra: Mapping[str, Path] | None = None,
        as_text: bool = False,
        exports_to_keep: int | None = 5,
    ) -> None:
        if not callable(compare_fn):
            raise ValueError(f"compare_fn must be a function, not {compare_fn!r}")
        super().__init__(name, serving_input_receiver_fn, assets_extra, as_text, exports_to_keep)
        self._event_file_pattern = event_file_pattern
        self._compare_fn = compare_fn
        self._best_eval_result: _Results | None = None

    def _wants(self, estimator: Any, results: _Results, is_final: bool) -> bool:
        if self._best_eval_result is None and self._event_file_pattern:
            pattern = os.path.join(glob.escape(estimator.model_dir), self._event_file_pattern)
            for step, earlier in _evaluation.recorded(pattern).items():
                if step != results.get(_evaluation.STEP):
                    self._becomes_best(earlier)
        return self._becomes_best(results)

    def _becomes_best(self, results: _Results) -> bool:
        best = self._best_eval_result
        if best is None or self._compare_fn(best_eval_result=best, current_eval_result=results):
            self._best_eval_result = results
            return True
        return False
