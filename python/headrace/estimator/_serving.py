"""An estimator's predictions, and the SavedModels that serve them."""

from __future__ import annotations

import contextlib
import itertools
import os
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from headrace import errors, gfile, logging, saved_model, train
from headrace._client.session import Session
from headrace._file_system import Path
from headrace._framework import GraphKeys, get_collection
from headrace.estimator._config import RunConfig
from headrace.estimator._spec import EstimatorSpec


def selected(predictions: Any, keys: Iterable[str] | None) -> Any:
    """The predictions that `keys` names, or all of them."""
    if not keys:
        return predictions
    if not isinstance(predictions, dict):
        raise ValueError("predict_keys is not valid for predictions that are not a dict")
    wanted = {keys} if isinstance(keys, str) else set(keys)
    if not wanted & predictions.keys():
        raise ValueError(f"predict_keys has none of the predictions {list(predictions)}: {keys}")
    return {key: value for key, value in predictions.items() if key in wanted}


def examples(batch: Any) -> Iterable[Any]:
    """The predictions for each example of a batch."""
    if not isinstance(batch, dict):
        return list(batch)
    lengths = {
        key: len(value) if getattr(value, "ndim", 0) else None for key, value in batch.items()
    }
    if len(set(lengths.values())) > 1 or None in lengths.values():
        raise ValueError(f"Batch length of predictions should be same, but they are {lengths}")
    return (dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True))


@contextlib.contextmanager
def publishing(base: Path, extras: Mapping[str, Path] | None) -> Iterator[tuple[str, str]]:
    """A folder to fill and the path that it gets afterwards, so that no server sees half of it."""
    base = os.fsdecode(base)
    gfile.MakeDirs(base)
    # Servers take the largest number for the newest model.
    latest = max(versions(base), default=0)
    for version in itertools.count(max(int(time.time()), latest + 1)):
        draft, final = os.path.join(base, f"temp-{version}"), os.path.join(base, str(version))
        with contextlib.suppress(FileExistsError):
            os.mkdir(draft)
            break
    try:
        yield draft, final
        for name, source in (extras or {}).items():
            target = os.path.join(draft, "assets.extra", os.fsdecode(name))
            gfile.MakeDirs(os.path.dirname(target))
            gfile.Copy(source, target)
        gfile.Rename(draft, final)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def versions(base: str) -> list[int]:
    """The numbers of the exports in a folder, oldest first."""
    return sorted(int(name) for name in os.listdir(base) if name.isdecimal() and name[0] != "0")


def build(
    folder: str,
    spec: EstimatorSpec,
    receiver: Any,
    checkpoint: Path,
    config: RunConfig,
    strip_default_attrs: bool,
) -> Any:
    """A builder that has the default graph, and has written the checkpoint's variables."""
    signatures = dict(_signatures(receiver, spec.export_outputs))
    main_op = spec.scaffold.local_init_op
    if main_op is None:
        main_op = train.Scaffold.default_local_init_op()
    saver = spec.scaffold.saver or train.Saver(sharded=True)
    saver.build()
    with Session(config=config.session_config) as session:
        try:
            saver.restore(session, checkpoint)
        except errors.NotFoundError as error:
            raise ValueError(f"The checkpoint lacks variables of the model: {error}") from None
        builder = saved_model.Builder(folder)
        builder.add_meta_graph_and_variables(
            session,
            [saved_model.SERVING],
            signatures,
            get_collection(GraphKeys.ASSET_FILEPATHS),
            main_op=main_op,
            strip_default_attrs=strip_default_attrs,
            saver=saver,
        )
    return builder


def _signatures(receiver: Any, outputs: Mapping[str, Any] | None) -> Iterator[tuple[str, Any]]:
    """A signature for each output from each group of inputs, where a server would take it."""
    if outputs is None:
        raise ValueError("To be exported, the EstimatorSpec must be of the mode PREDICT")
    alternatives = receiver.receiver_tensors_alternatives or {}
    groups = {"": receiver.receiver_tensors} | {f"{k}:": v for k, v in alternatives.items()}
    for (prefix, inputs), (name, output) in itertools.product(groups.items(), outputs.items()):
        try:
            signature = output.as_signature_def(inputs)
        except ValueError as error:
            logging.warning("The signature %s%s is left out: %s", prefix, name, error)
            continue
        yield prefix + name, signature
