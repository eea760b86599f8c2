"""Runs a cluster on Ray, which places its tasks, restarts them, and says where they are."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import secrets
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar
from unittest import mock

from headrace._cluster import ClusterSpec, replica_device_setter
from headrace._distributed import channels
from headrace._distributed.settings import TOKEN
from headrace._server import Server

try:
    import ray
except ImportError as error:
    raise ImportError(
        "headrace.ray needs Ray, which comes with headrace's extra `ray`: "
        "pip install '.[ray]' in its folder"
    ) from error

__all__ = ["Task", "launch"]

_Result = TypeVar("_Result")
_LOOK_UP_SECONDS = 5


@dataclasses.dataclass(frozen=True)
class Task:
    """What a worker's function is told. The addresses of `cluster` are names, since tasks move."""

    cluster: ClusterSpec
    index: int
    target: str  # of this worker's server, for a Session

    @property
    def is_chief(self) -> bool:
        """Whether this is the first worker."""
        return self.index == 0

    @property
    def device_setter(self) -> Any:
        """For `tf.device`: puts variables on the parameter servers, and the rest on this worker."""
        own = f"/job:worker/task:{self.index}"
        return replica_device_setter(cluster=self.cluster, worker_device=own) or own


def launch(
    function: Callable[[Task], _Result],
    ps: int = 1,
    workers: int = 1,
    *,
    address: str | None = None,
    config: Any = None,
    max_restarts: int = 3,
    ps_options: Mapping[str, Any] | None = None,
    worker_options: Mapping[str, Any] | None = None,
) -> list[_Result]:
    """Call `function(task)` on each worker of a new cluster, and return the results in order.

    It uses the Ray that this process is connected to, or else that at `address` or RAY_ADDRESS, or
    else a new one on this machine. A task whose process dies is restarted up to `max_restarts`
    times, where -1 is no limit, and a worker's function is then called again. The first exception
    ends all tasks, and is raised here. `config` is the servers' ConfigProto, and the options are
    those of a Ray actor, such as `num_cpus`.
    """
    if not callable(function):
        raise TypeError(f"function must be callable, not {function!r}")
    if ps < 0 or workers < 1:
        raise ValueError(f"ps cannot be negative and workers must be positive: {ps}, {workers}")
    # Ray knows each actor by the address that the cluster gives it.
    prefix = f"headrace-{secrets.token_hex(4)}"
    counts = {"ps": ps, "worker": workers}
    jobs = {job: [f"{prefix}-{job}-{i}" for i in range(n)] for job, n in counts.items() if n}
    settings = {key: value for key, value in os.environ.items() if key.startswith("HEADRACE_")}
    settings[TOKEN] = settings.get(TOKEN) or secrets.token_urlsafe(32)
    # One thread is for the function, and the others for those who ask where the task is.
    common = {"num_cpus": 0, "max_concurrency": 4, "scheduling_strategy": "SPREAD"}
    common |= {"max_restarts": max_restarts, "max_task_retries": max_restarts}
    options = {"ps": ps_options or {}, "worker": worker_options or {}}

    with _connected(address), contextlib.ExitStack() as at_end:
        actor_class: Any = ray.remote(_Actor)
        calls, watches = [], []
        for job, names in jobs.items():
            for index, name in enumerate(names):
                chosen = actor_class.options(**{**common, **options[job], "name": name})
                actor = chosen.remote(jobs, job, index, config, settings)
                at_end.callback(ray.kill, actor)
                if job == "worker":
                    calls.append(actor.call.remote(function))
                else:
                    watches.append(actor.join.remote())
        # A parameter server's call ends only if it has died for good.
        pending = calls + watches
        while len(pending) > len(watches):
            done, pending = ray.wait(pending)
            ray.get(done)
        results: list[_Result] = ray.get(calls)
        return results


@contextlib.contextmanager
def _connected(address: str | None) -> Iterator[None]:
    if ray.is_initialized():
        if address is not None:
            raise ValueError("This process is connected to Ray already, so it takes no address")
        yield
        return
    address = address or os.environ.get("RAY_ADDRESS")
    with contextlib.ExitStack() as at_end:
        if address:
            ray.init(address)
        else:
            # Unless told that it is no cluster, Ray takes 127.0.0.1 for the outer address.
            # It reads the variable when it is imported, as its new processes will.
            settings = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
            at_end.enter_context(mock.patch.dict(os.environ, settings))
            at_end.enter_context(mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
            ray.init("local", include_dashboard=False, _node_ip_address="127.0.0.1")
        at_end.callback(ray.shutdown)
        yield


class _MovingServer(Server):
    """Listens at a free port of the node that Ray has put it on."""

    def _where_to_listen(self, address: str) -> str:
        host = ray.util.get_node_ip_address()
        return f"[{host}]:0" if ":" in host else f"{host}:0"


class _Actor:
    def __init__(
        self,
        jobs: dict[str, list[str]],
        job: str,
        index: int,
        config: Any,
        settings: dict[str, str],
    ) -> None:
        os.environ.update(settings)
        names = {name for tasks in jobs.values() for name in tasks}
        namespace = ray.get_runtime_context().namespace

        def resolve(address: str) -> str:
            if address not in names:
                return address
            asked: Any = ray.get_actor(address, namespace).address.remote()
            found: str = ray.get(asked, timeout=_LOOK_UP_SECONDS)
            return found

        channels.resolve = resolve
        self._server = _MovingServer(jobs, job, index, config=config)
        self._task = Task(ClusterSpec(jobs), index, self._server.target)

    def address(self) -> str:
        return self._server.target.removeprefix("grpc://")

    def call(self, function: Callable[[Task], _Result]) -> _Result:
        return function(self._task)

    def join(self) -> None:
        self._server.join()
