"""tf.train.CheckpointManager."""

from __future__ import annotations

import math
import os
import time
from typing import Any

from headrace._checkpoints import state
from headrace._checkpoints.objects import Checkpoint, session_or_default
from headrace._file_system import Path, local_path
from headrace._framework import Operand


class CheckpointManager:
    """Saves a Checkpoint to a folder from the default session, and deletes the older saves.

    It keeps the latest `max_to_keep`, or all with None, and one for every
    `keep_checkpoint_every_n_hours`. It takes over from an earlier manager of the folder, but never
    deletes what anything else saved there.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: Path,
        max_to_keep: int | None,
        keep_checkpoint_every_n_hours: float | None = None,
        checkpoint_name: str = "ckpt",
    ) -> None:
        if max_to_keep is not None and max_to_keep <= 0:
            raise ValueError(f"max_to_keep must be positive or None, not {max_to_keep}")
        self._checkpoint = checkpoint
        self._directory = local_path(directory)
        self._prefix = os.path.join(self._directory, checkpoint_name)
        self._max_to_keep = max_to_keep or math.inf
        self._period = 3600 * (keep_checkpoint_every_n_hours or math.inf)
        self._latest: str | None = None
        self._times: dict[str, float] = {}  # by prefix, oldest first
        now = time.time()
        self._last_preserved = now - 1  # so that even a coarse clock gives a save a later time
        if (earlier := state.get_checkpoint_state(self._directory)) is not None:
            self._latest = earlier.model_checkpoint_path
            self._last_preserved = min(earlier.last_preserved_timestamp, self._last_preserved)
            # Only a manager records times.
            paths, times = (
                earlier.all_model_checkpoint_paths,
                earlier.all_model_checkpoint_timestamps,
            )
            self._times = {
                path: min(saved_at, now)
                for path, saved_at in zip(paths, times, strict=False)
                if saved_at > self._last_preserved
            }

    @property
    def latest_checkpoint(self) -> str | None:
        """The prefix of the last save to the folder, or None."""
        return self._latest

    @property
    def checkpoints(self) -> list[str]:
        """The prefixes that `max_to_keep` will delete in time, oldest first."""
        return list(self._times)

    def save(self, checkpoint_number: Any = None) -> str:
        """Write a checkpoint, numbered by this or else by the counter, and return its prefix."""
        session = session_or_default(None)
        number = self._checkpoint._count(session)
        if isinstance(checkpoint_number, Operand):
            number = session.run(checkpoint_number)
        elif checkpoint_number is not None:
            number = checkpoint_number
        prefix = self._latest = self._checkpoint.write(f"{self._prefix}-{int(number)}", session)
        # A checkpoint that was just replaced must not be deleted under another spelling.
        times = {p: t for p, t in self._times.items() if not state.is_same_prefix(p, prefix)}
        self._times = times | {prefix: time.time()}
        outdated = self._take_outdated()
        state.update_relative_state(
            self._directory, list(self._times), None, [*self._times.values()], self._last_preserved
        )
        for each in outdated:
            state.discard_checkpoint(each)
        return prefix

    def _take_outdated(self) -> list[str]:
        """Stop listing the checkpoints beyond `max_to_keep`, and return those to delete."""
        outdated = []
        while len(self._times) > self._max_to_keep:
            oldest = next(iter(self._times))
            saved_at = self._times.pop(oldest)
            if saved_at >= self._last_preserved + self._period:
                self._last_preserved = saved_at
            else:
                outdated.append(oldest)
        return outdated
