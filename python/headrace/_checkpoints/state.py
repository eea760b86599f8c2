"""Which checkpoints exist, and the text file `checkpoint` that lists those of a folder."""

from __future__ import annotations

import contextlib
import math
import ntpath
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from headrace import _core, _protos, errors, logging
from headrace._checkpoints.atomic import write_atomically
from headrace._file_system import Path, accessing, local_path

# The values of SaverDef.CheckpointFormatVersion.
V1, V2 = 1, 2
STATE_FILE = "checkpoint"
_LARGEST_STATE_FILE = 64 << 20


def _find(prefix: Path) -> list[bytes]:
    return _core.find_checkpoint(os.fsencode(local_path(prefix)))


def checkpoint_exists(checkpoint_prefix: Path) -> bool:
    """Whether there is a checkpoint, of either format, under the prefix."""
    return bool(_find(checkpoint_prefix))


def get_checkpoint_mtimes(checkpoint_prefixes: Iterable[Path]) -> list[float]:
    """When each checkpoint was written, in seconds. Those that do not exist are left out."""
    return [os.path.getmtime(files[0]) for files in map(_find, checkpoint_prefixes) if files]


def meta_graph_filename(prefix: str, suffix: str = "meta") -> str:
    """The name of the MetaGraph that goes with a checkpoint."""
    return re.sub(r"-[\d?]+-of-\d+$", "", prefix) + "." + suffix


def remove_checkpoint(
    checkpoint_prefix: Path, checkpoint_format_version: int = V2, meta_graph_suffix: str = "meta"
) -> None:
    """Delete a checkpoint's files, and its MetaGraph."""
    with accessing(checkpoint_prefix) as prefix:
        if checkpoint_format_version == V2:
            _core.remove_bundle(os.fsencode(prefix))
        else:
            for file in _find(prefix):
                if file != os.fsencode(prefix + ".index"):
                    os.remove(file)
        with contextlib.suppress(FileNotFoundError):
            os.remove(meta_graph_filename(prefix, meta_graph_suffix))


def discard_checkpoint(prefix: str, version: int = V2, meta_graph_suffix: str = "meta") -> None:
    """`remove_checkpoint` for one that is outdated. A failure is no reason to stop training."""
    try:
        remove_checkpoint(prefix, version, meta_graph_suffix)
    except errors.OpError as error:
        logging.warning("Cannot delete the old checkpoint %s: %s", prefix, error.message)


def is_same_prefix(one: str, other: str) -> bool:
    """Whether two prefixes name the same files, however they are spelled."""
    return os.path.realpath(one + ".index") == os.path.realpath(other + ".index")


def relative_prefix(prefix: str, folder: str) -> str:
    """The prefix as seen from `folder`. Its last part, which may be empty, stays as it is."""
    parent, name = os.path.split(prefix)
    way = os.path.relpath(parent or ".", folder or ".")
    return name if way == "." and name else os.path.join(way, name)


def generate_checkpoint_state_proto(
    save_dir: Path,
    model_checkpoint_path: Path,
    all_model_checkpoint_paths: Sequence[Path] | None = None,
    all_model_checkpoint_timestamps: Sequence[float] | None = None,
    last_preserved_timestamp: float | None = None,
) -> Any:
    """A CheckpointState. In a relative `save_dir`, relative paths become relative to that."""
    folder, latest = os.fsdecode(save_dir), os.fsdecode(model_checkpoint_path)
    paths = [os.fsdecode(path) for path in all_model_checkpoint_paths or ()]
    if paths[-1:] != [latest]:
        paths.append(latest)
    if not os.path.isabs(folder):
        paths = [p if os.path.isabs(p) else relative_prefix(p, folder) for p in paths]
    return _state(paths, all_model_checkpoint_timestamps, last_preserved_timestamp)


def _state(
    paths: Sequence[str], timestamps: Sequence[float] | None = None, preserved: float | None = None
) -> Any:
    if timestamps and len(timestamps) != len(paths):
        raise ValueError(f"There are timestamps {timestamps} for the checkpoints {paths}")
    return _protos.CheckpointState(
        model_checkpoint_path=paths[-1],
        all_model_checkpoint_paths=paths,
        all_model_checkpoint_timestamps=timestamps,
        last_preserved_timestamp=preserved,
    )


def _write_state(state: Any, folder: Path, latest_filename: str | None) -> None:
    from google.protobuf import text_format

    text = text_format.MessageToString(state, as_utf8=False)
    write_atomically(_state_path(folder, latest_filename), text.encode())


def _state_path(folder: Path, latest_filename: str | None) -> str:
    return os.path.join(local_path(folder), latest_filename or STATE_FILE)


def check_not_state_file(prefix: str, folder: Path, latest_filename: str | None) -> None:
    """Refuse a prefix under which a V1 checkpoint would replace the state file."""
    if prefix == _state_path(folder, latest_filename):
        raise ValueError(f"'latest_filename' collides with 'save_path': both are {prefix!r}")


def update_checkpoint_state(
    save_dir: Path,
    model_checkpoint_path: Path,
    all_model_checkpoint_paths: Sequence[Path] | None = None,
    latest_filename: str | None = None,
    all_model_checkpoint_timestamps: Sequence[float] | None = None,
    last_preserved_timestamp: float | None = None,
) -> None:
    """Replace the state file of `save_dir`."""
    check_not_state_file(os.fsdecode(model_checkpoint_path), save_dir, latest_filename)
    state = generate_checkpoint_state_proto(
        save_dir,
        model_checkpoint_path,
        all_model_checkpoint_paths,
        all_model_checkpoint_timestamps,
        last_preserved_timestamp,
    )
    _write_state(state, save_dir, latest_filename)


def update_relative_state(
    folder: str,
    paths: Sequence[str],
    latest_filename: str | None,
    timestamps: Sequence[float] | None = None,
    preserved: float | None = None,
) -> None:
    """Replace the state file with one whose paths, the latest last, are all relative."""
    relative = [relative_prefix(path, folder) for path in paths]
    _write_state(_state(relative, timestamps, preserved), folder, latest_filename)


def _parse_state(text: str) -> Any:
    from google.protobuf import text_format

    try:
        return text_format.Merge(text, _protos.CheckpointState())
    except text_format.ParseError:
        # People who edit the file on Windows seldom double the backslashes.
        return text_format.Merge(text.replace("\\", "/"), _protos.CheckpointState())


def _locate(recorded: str, folder: str) -> str:
    """Where a recorded path points or else, as after a move, the same name in the folder."""
    path = os.path.join(folder, recorded)
    nearby = os.path.join(folder, ntpath.basename(recorded))
    if nearby == path or "\0" in path or "://" in path or checkpoint_exists(path):
        return path
    return nearby if not os.path.isdir(nearby) and checkpoint_exists(nearby) else path


def get_checkpoint_state(checkpoint_dir: Path, latest_filename: str | None = None) -> Any:
    """The folder's CheckpointState, with paths that can be restored, or None if it has none."""
    from google.protobuf import text_format

    path = _state_path(checkpoint_dir, latest_filename)
    if not os.path.isfile(path):
        return None
    try:
        if os.path.getsize(path) > _LARGEST_STATE_FILE:
            raise OSError("it is too large")
        with open(path, encoding="utf-8-sig") as file:
            state = _parse_state(file.read())
    except (OSError, UnicodeError, text_format.ParseError) as error:
        logging.warning("Ignoring %s, which cannot be read: %s", path, error)
        return None
    if not state.model_checkpoint_path:
        raise ValueError(f"Invalid checkpoint state loaded from {path}: it names no checkpoint")
    folder = local_path(checkpoint_dir)
    state.model_checkpoint_path = _locate(state.model_checkpoint_path, folder)
    paths = state.all_model_checkpoint_paths
    paths[:] = [_locate(recorded, folder) for recorded in paths]
    return state


def latest_checkpoint(checkpoint_dir: Path, latest_filename: str | None = None) -> str | None:
    """The prefix of the last checkpoint that was saved to the folder, or None."""
    state = get_checkpoint_state(checkpoint_dir, latest_filename)
    if state is None:
        return None
    latest: str = state.model_checkpoint_path
    if checkpoint_exists(latest):
        return latest
    logging.error("Couldn't match files for checkpoint %s", latest)
    return None


def wait_for_checkpoint(
    folder: Path, last: str | None, period: float, timeout: float | None
) -> str | None:
    """Look every `period` seconds for a latest checkpoint other than `last`."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    while (latest := latest_checkpoint(folder)) in (None, last):
        if (left := deadline - time.monotonic()) <= 0:
            return None
        time.sleep(min(period, left))
    return latest


def checkpoints_iterator(
    checkpoint_dir: Path,
    min_interval_secs: float = 0,
    timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
) -> Iterator[str]:
    """Yield the folder's latest checkpoint whenever there is a new one.

    It ends after `timeout` seconds without one, unless `timeout_fn` then returns False.
    """
    last = None
    while True:
        if latest := wait_for_checkpoint(checkpoint_dir, last, 1, timeout):
            due = time.monotonic() + min_interval_secs
            yield (last := latest)
            time.sleep(max(0.0, due - time.monotonic()))
        elif timeout_fn is None or timeout_fn():
            return
