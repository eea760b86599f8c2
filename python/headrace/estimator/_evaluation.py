"""An estimator's evaluation, and the summaries that record it."""

from __future__ import annotations

import contextlib
import glob
import numbers
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from headrace import _protos, errors, logging, make_tensor_proto, metrics, train
from headrace._control_flow import group
from headrace._file_system import Path
from headrace._monitoring.evaluation import counted, evaluate_checkpoint
from headrace.estimator._config import RunConfig
from headrace.estimator._spec import EstimatorSpec
from headrace.summary import FileWriterCache

STEP = "global_step"


def run(
    spec: EstimatorSpec,
    config: RunConfig,
    hooks: Sequence[Any],
    checkpoint: Path | None,
    folder: str,
) -> dict[str, Any]:
    """Evaluate the default graph, record the results in `folder`, and return them."""
    if taken := spec.eval_metric_ops.keys() & {"loss", STEP}:
        raise ValueError(f"The Estimator has metrics of these names already: {sorted(taken)}")
    pairs = sorted((spec.eval_metric_ops | {"loss": metrics.mean(spec.loss)}).items())
    values = {name: value for name, (value, _) in pairs} | {STEP: train.get_global_step()}
    results: dict[str, Any] = evaluate_checkpoint(
        checkpoint,
        config.evaluation_master,
        spec.scaffold,
        counted(group(*(update for _, (_, update) in pairs))),
        None,
        train.FinalOpsHook(values),
        [*hooks, *spec.evaluation_hooks],
        config.session_config,
    )
    _record(results, checkpoint, FileWriterCache.get(folder))
    return results


def recorded(pattern: str) -> dict[int, dict[str, Any]]:
    """The scalar results, by step and in order, in the event files that match a pattern."""
    results: dict[int, dict[str, Any]] = {}
    for path in sorted(glob.glob(pattern)):
        with contextlib.suppress(errors.DataLossError):  # The last event may be half written.
            for event in train.summary_iterator(path):
                for value in event.summary.value:
                    if value.HasField("simple_value"):
                        results.setdefault(event.step, {})[value.tag] = value.simple_value
    return dict(sorted(results.items()))


def _record(results: dict[str, Any], checkpoint: Path | None, writer: Any) -> None:
    step = results[STEP]
    shown = ", ".join(
        f"{k} = {v!s}" for k, v in sorted(results.items()) if not isinstance(v, bytes)
    )
    logging.info("Saving dict for global step %d: %s", step, shown)
    summary = _protos.Summary()
    for name, result in results.items():
        if name != STEP:
            summary.value.extend(_summary_values(name, result))
    writer.add_summary(summary, step)
    if checkpoint:
        path = os.fsencode(checkpoint)
        logging.info("Saving 'checkpoint_path' summary for global step %d: %s", step, checkpoint)
        value = _tensor_value("checkpoint_path", path)
        writer.add_summary(_protos.Summary(value=[value]), step)
    writer.flush()


def _summary_values(name: str, result: Any) -> list[Any]:
    """What TensorBoard can show of a result: a number, an array, or a serialized Summary."""
    if isinstance(result, numbers.Real):
        return [_protos.Summary.Value(tag=name, simple_value=float(result))]
    if isinstance(result, np.ndarray):
        return [_tensor_value(name, result)]
    if isinstance(result, bytes):
        with contextlib.suppress(DecodeError):
            values = list(_protos.Summary.FromString(result).value)
            for index, value in enumerate(values):
                value.tag = f"{name}/{index}"
            return values
    return []


def _tensor_value(tag: str, array: Any) -> Any:
    return _protos.Summary.Value(tag=tag, tensor=make_tensor_proto(array))
