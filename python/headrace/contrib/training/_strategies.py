"""Ways to choose a parameter server, for the `ps_strategy` of `replica_device_setter`."""

from __future__ import annotations

import hashlib
from collections.abc import Callable

from headrace._framework import Operation, as_dtype, as_shape


class GreedyLoadBalancingStrategy:
    """Gives each operation to the task that has the least load so far, as `load_fn` counts it."""

    def __init__(self, num_tasks: int, load_fn: Callable[[Operation], float]) -> None:
        self._loads = [0.0] * num_tasks
        self._load_fn = load_fn

    def __call__(self, op: Operation) -> int:
        task = self._loads.index(min(self._loads))
        self._loads[task] += self._load_fn(op)
        return task


class RandomStrategy:
    """Chooses by a hash of the operation's name, so every worker chooses alike."""

    def __init__(self, num_ps_tasks: int, seed: int = 0) -> None:
        self._num_tasks = num_ps_tasks
        self._seed = seed

    def __call__(self, op: Operation) -> int:
        digest = hashlib.md5(f"{op.name}_{self._seed}".encode(), usedforsecurity=False).digest()
        return int.from_bytes(digest, "big") % self._num_tasks


def byte_size_load_fn(op: Operation) -> int:
    """The bytes of the variable that `op` names, or else of its one output."""
    if len(op.outputs) != 1:
        raise ValueError(f"{op.name} must have one output, but has {len(op.outputs)}")
    dtype, shape = op.outputs[0].dtype, op.outputs[0].shape
    if op.type == "VarHandleOp":
        dtype, shape = as_dtype(op.get_attr("dtype")), as_shape(op.get_attr("shape"))
    if (count := shape.num_elements()) is None:
        raise ValueError(f"The size of {op.name} is not known: its shape is {shape}")
    return count * dtype.size
