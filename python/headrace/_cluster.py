"""The tasks of a cluster, and the placement of variables on them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from headrace import _protos
from headrace._framework.device_spec import DeviceSpec

_STATEFUL_TYPES = (
    "Variable",
    "VariableV2",
    "VarHandleOp",
    "MutableHashTable",
    "MutableHashTableV2",
    "MutableHashTableOfTensors",
    "MutableHashTableOfTensorsV2",
    "MutableDenseHashTable",
    "MutableDenseHashTableV2",
)


class ClusterSpec:  # noqa: PLW1641
    """Jobs by name, each with its tasks' addresses: a list of them, or a dict by index."""

    def __init__(self, cluster: Any) -> None:
        if isinstance(cluster, ClusterSpec):
            cluster = cluster.as_dict()
        elif isinstance(cluster, _protos.ClusterDef):
            cluster = {job.name: dict(job.tasks) for job in cluster.job}
        elif not isinstance(cluster, dict):
            raise TypeError(f"cluster must be a dict of jobs or a ClusterDef, not {cluster!r}")
        self._jobs = {name: _addresses(name, tasks) for name, tasks in cluster.items()}

    def __bool__(self) -> bool:
        return bool(self._jobs)

    def __eq__(self, other: object) -> bool:
        return self._jobs == (other._jobs if isinstance(other, ClusterSpec) else other)

    def __repr__(self) -> str:
        return f"ClusterSpec({dict(sorted(self.as_dict().items()))})"

    @property
    def jobs(self) -> list[str]:
        """The names of the jobs."""
        return list(self._jobs)

    def as_dict(self) -> dict[str, Any]:
        """The addresses by job, as a list unless their indices have gaps."""
        return {
            name: list(tasks.values()) if len(tasks) - 1 == max(tasks, default=0) else dict(tasks)
            for name, tasks in self._jobs.items()
        }

    def as_cluster_def(self) -> Any:
        """The cluster as a ClusterDef."""
        jobs = sorted(self._jobs.items())
        return _protos.ClusterDef(job=[{"name": name, "tasks": tasks} for name, tasks in jobs])

    def num_tasks(self, job_name: str) -> int:
        """How many tasks a job has."""
        return len(self._tasks(job_name))

    def task_indices(self, job_name: str) -> list[int]:
        """The indices of a job's tasks, in order."""
        return list(self._tasks(job_name))

    def task_address(self, job_name: str, task_index: int) -> str:
        """The address of one task."""
        if task_index not in self._tasks(job_name):
            raise ValueError(f"No task with index {task_index!r} in job {job_name!r}")
        return self._jobs[job_name][task_index]

    def job_tasks(self, job_name: str) -> list[str | None]:
        """A job's addresses by index, with None in the gaps."""
        tasks = self._tasks(job_name)
        return [tasks.get(index) for index in range(max(tasks, default=-1) + 1)]

    def _tasks(self, job_name: str) -> dict[int, str]:
        if job_name not in self._jobs:
            raise ValueError(f"No such job in cluster: {job_name!r}")
        return self._jobs[job_name]


def _addresses(job_name: Any, tasks: Any) -> dict[int, str]:
    if not isinstance(job_name, str | bytes):
        raise TypeError(f"The name of a job must be a string, not {job_name!r}")
    if not isinstance(tasks, list | tuple | Mapping):
        raise TypeError(f"The tasks for job {job_name!r} must be a list or a dict, not {tasks!r}")
    addresses = dict(sorted(tasks.items()) if isinstance(tasks, Mapping) else enumerate(tasks))
    if not all(isinstance(address, str | bytes) for address in addresses.values()):
        raise TypeError(f"The addresses of job {job_name!r} must be strings, not {tasks!r}")
    return addresses


def replica_device_setter(
    ps_tasks: int = 0,
    ps_device: str | None = "/job:ps",
    worker_device: str | None = "/job:worker",
    merge_devices: bool = True,
    cluster: Any = None,
    ps_ops: Iterable[str] | None = None,
    ps_strategy: Callable[[Any], int] | None = None,
) -> Callable[[Any], str] | None:
    """A function for `tf.device` that puts variables on parameter servers, the rest on a worker.

    `ps_strategy` picks an operation's task, by default each in turn. The result is None if there
    are no parameter servers.
    """
    server = DeviceSpec.from_string(ps_device or "")
    if cluster is not None:
        spec = ClusterSpec(cluster)
        ps_tasks = spec.num_tasks(server.job) if server.job in spec.jobs else 0
    if not ps_tasks:
        return None
    if ps_strategy is not None and not callable(ps_strategy):
        raise TypeError(f"ps_strategy must be callable, not {ps_strategy!r}")
    turns = itertools.cycle(range(ps_tasks))
    choose_task = ps_strategy or (lambda op: next(turns))
    stateful_types = frozenset(_STATEFUL_TYPES if ps_ops is None else ps_ops)

    def place(op: Any) -> str:
        if op.device and not merge_devices:
            return str(op.device)
        requested = DeviceSpec.from_string(op.device or "")
        is_stateful = (op.op if isinstance(op, _protos.NodeDef) else op.type) in stateful_types
        if not (ps_device and is_stateful):
            usual = DeviceSpec.from_string(worker_device or "")
        elif server.job and requested.job in (None, server.job):
            usual = server.replace(task=choose_task(op))
        else:
            usual = server
        return str(usual.make_merged_spec(requested).to_string())

    return place
