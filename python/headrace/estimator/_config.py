"""How an estimator runs."""

from __future__ import annotations

import copy
import json
import os
from collections.abc import Callable
from typing import Any

from headrace import _protos
from headrace._cluster import ClusterSpec
from headrace._file_system import Path
from headrace._monitoring.training import UNSET, period

_AMOUNTS = (
    "keep_checkpoint_every_n_hours",
    "keep_checkpoint_max",
    "log_step_count_steps",
    "save_checkpoints_secs",
    "save_checkpoints_steps",
    "save_summary_steps",
    "session_creation_timeout_secs",
)
_STRATEGIES = ("eval_distribute", "experimental_distribute", "train_distribute")
_SETTINGS = (
    *_AMOUNTS,
    *_STRATEGIES,
    "device_fn",
    "experimental_max_worker_delay_secs",
    "model_dir",
    "protocol",
    "session_config",
    "tf_random_seed",
)


def _setting(name: str) -> Any:
    """A read-only attribute. Programs that must change one assign to its private name."""
    return property(lambda config: getattr(config, f"_{name}"))


class RunConfig:
    """Where and how often an estimator saves and logs, and its task in the cluster of TF_CONFIG.

    Checkpoints come every 600 seconds, unless one of their two periods is given.
    """

    def __init__(
        self,
        model_dir: Path | None = None,
        tf_random_seed: int | None = None,
        save_summary_steps: int | None = 100,
        save_checkpoints_steps: int | None = UNSET,
        save_checkpoints_secs: float | None = UNSET,
        session_config: Any = None,
        keep_checkpoint_max: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000,
        log_step_count_steps: int | None = 100,
        train_distribute: Any = None,
        device_fn: Callable[[Any], str] | None = None,
        protocol: str | None = None,
        eval_distribute: Any = None,
        experimental_distribute: Any = None,
        experimental_max_worker_delay_secs: float | None = None,
        session_creation_timeout_secs: float = 7200,
    ) -> None:
        given = locals()
        settings = {name: given[name] for name in _SETTINGS}
        secs, steps = period(save_checkpoints_secs, save_checkpoints_steps, (600, None))
        environment = json.loads(os.environ.get("TF_CONFIG") or "{}")
        shared_dir = environment.get("model_dir")
        if model_dir and shared_dir and os.fsdecode(model_dir) != shared_dir:
            raise ValueError(f"model_dir is {model_dir!r}, but that of TF_CONFIG is {shared_dir!r}")
        settings.update(
            save_checkpoints_secs=secs,
            save_checkpoints_steps=steps,
            model_dir=shared_dir if model_dir is None else model_dir,
        )
        self._update(settings)
        self._take_task(environment)

    cluster_spec = _setting("cluster_spec")
    device_fn = _setting("device_fn")
    eval_distribute = _setting("eval_distribute")
    evaluation_master = _setting("evaluation_master")
    experimental_max_worker_delay_secs = _setting("experimental_max_worker_delay_secs")
    global_id_in_cluster = _setting("global_id_in_cluster")
    is_chief = _setting("is_chief")
    keep_checkpoint_every_n_hours = _setting("keep_checkpoint_every_n_hours")
    keep_checkpoint_max = _setting("keep_checkpoint_max")
    log_step_count_steps = _setting("log_step_count_steps")
    master = _setting("master")
    model_dir = _setting("model_dir")
    num_ps_replicas = _setting("num_ps_replicas")
    num_worker_replicas = _setting("num_worker_replicas")
    protocol = _setting("protocol")
    save_checkpoints_secs = _setting("save_checkpoints_secs")
    save_checkpoints_steps = _setting("save_checkpoints_steps")
    save_summary_steps = _setting("save_summary_steps")
    service = _setting("service")
    session_config = _setting("session_config")
    session_creation_timeout_secs = _setting("session_creation_timeout_secs")
    task_id = _setting("task_id")
    task_type = _setting("task_type")
    tf_random_seed = _setting("tf_random_seed")
    train_distribute = _setting("train_distribute")

    def replace(self, **kwargs: Any) -> RunConfig:
        """A copy with other settings. One period for checkpoints cancels the other."""
        if unknown := sorted(kwargs.keys() - set(_SETTINGS)):
            raise ValueError(f"Replacing {unknown} is not supported. These are: {_SETTINGS}")
        periods = dict.fromkeys(["save_checkpoints_secs", "save_checkpoints_steps"])
        has_period = any(kwargs.get(name) is not None for name in periods)
        config = copy.copy(self)
        config._update(periods | kwargs if has_period else kwargs)
        return config

    def _update(self, settings: dict[str, Any]) -> None:
        for name, value in settings.items():
            setattr(self, f"_{name}", None if value is None else _checked(name, value))
        if self.save_checkpoints_secs is not None and self.save_checkpoints_steps is not None:
            raise ValueError("save_checkpoints_steps and save_checkpoints_secs cannot be both set")

    def _take_task(self, environment: dict[str, Any]) -> None:
        cluster, task = ClusterSpec(environment.get("cluster", {})), environment.get("task", {})
        job, index = task.get("type", "worker"), int(task.get("index", 0))
        leader = "master" if "master" in cluster.jobs else "chief"
        if cluster and leader not in cluster.jobs:
            raise ValueError("The cluster of TF_CONFIG must have one chief")
        self._service = environment.get("service")
        self._task_type: str | None = job
        self._task_id = index
        self._evaluation_master = ""
        if job == "evaluator":
            cluster = ClusterSpec({})
        # The chief is the first task, and the parameter servers are the last.
        jobs = sorted(cluster.jobs, key=lambda name: (name != leader, name == "ps", name))
        tasks = [(name, i) for name in jobs for i in cluster.task_indices(name)]
        address = cluster.task_address(job, index) if cluster else None
        self._cluster_spec = cluster
        self._master = f"grpc://{address}" if len(tasks) > 1 else ""
        self._num_ps_replicas = sum(name == "ps" for name, _ in tasks)
        self._num_worker_replicas = sum(name in (leader, "worker") for name, _ in tasks)
        self._global_id_in_cluster = tasks.index((job, index)) if cluster else None
        self._is_chief = job == leader
        if not cluster and job != "evaluator":
            self._num_worker_replicas, self._global_id_in_cluster, self._is_chief = 1, 0, True


def _checked(name: str, value: Any) -> Any:
    if name in _STRATEGIES:
        raise NotImplementedError(f"{name} needs distribution strategies, which are not supported")
    if name in _AMOUNTS and value < 0:
        raise ValueError(f"{name} should be >= 0, but is {value}")
    if name == "session_config" and not isinstance(value, _protos.ConfigProto):
        raise ValueError(f"session_config must be a ConfigProto, not {value!r}")
    if name == "tf_random_seed" and not isinstance(value, int):
        raise ValueError(f"tf_random_seed must be an integer, not {value!r}")
    if name == "device_fn" and not callable(value):
        raise ValueError(f"device_fn must be callable, not {value!r}")
    if name == "model_dir" and not (value := os.fsdecode(value)):
        raise ValueError("model_dir should be non-empty")
    return value
