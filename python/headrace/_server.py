"""One task of a cluster."""

from __future__ import annotations

import atexit
import os
import threading
from typing import Any

from headrace import _core, _protos, errors
from headrace._cluster import ClusterSpec

# By their addresses. As in TensorFlow, a server goes on when the program lets go of it.
_running: dict[str, Server] = {}
os.register_at_fork(after_in_child=_running.clear)


def engine_at(address: str) -> _core.Server | None:
    """The server of this process that has that address."""
    server = _running.get(address)
    return None if server is None else server._engine


@atexit.register
def _stop_all() -> None:
    for server in list(_running.values()):
        server.stop()


class Server:
    """A task's master and worker. It listens at its address in the cluster, and nowhere else."""

    def __init__(
        self,
        server_or_cluster_def: Any,
        job_name: str | None = None,
        task_index: int | None = None,
        protocol: str | None = None,
        config: Any = None,
        start: bool = True,
    ) -> None:
        """Take a ServerDef or a cluster. `config` is the default for the sessions."""
        from headrace._distributed.listener import Listener  # which needs grpcio

        self._definition = _definition(
            server_or_cluster_def, job_name, task_index, protocol, config
        )
        known = _protos.ServerDef.FromString(self._definition.SerializeToString())
        address = ClusterSpec(known.cluster).task_address(known.job_name, known.task_index)
        self._listener = Listener(self._where_to_listen(address))
        if address.endswith(":0"):
            job = next(job for job in known.cluster.job if job.name == known.job_name)
            address = job.tasks[known.task_index] = self._listener.address
        self._addresses = {address, self._listener.address}
        try:
            self._engine = self._listener.make_engine(known.SerializeToString())
        except errors.OpError:
            self._listener.stop()
            raise
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        if start:
            self.start()

    @staticmethod
    def create_local_server(config: Any = None, start: bool = True) -> Server:
        """A cluster of one task, on a free port of the loopback."""
        return Server({"localhost": ["localhost:0"]}, config=config, start=start)

    @property
    def server_def(self) -> Any:
        """The ServerDef that describes it."""
        return self._definition

    @property
    def target(self) -> str:
        """What a Session takes, to have this server as its master."""
        return f"grpc://{self._listener.address}"

    def start(self) -> None:
        """Begin to serve, unless it has begun."""
        with self._lock:
            if self._stopped.is_set():
                raise errors.FailedPreconditionError(None, None, "The server has been stopped")
            self._listener.start(self._engine)
            _running.update(dict.fromkeys(self._addresses, self))

    def join(self) -> None:
        """Wait until it is stopped, which Ctrl-C interrupts."""
        self._stopped.wait()

    def stop(self) -> None:
        """Cancel what is running, drop the variables and free the port."""
        with self._lock:
            if self._stopped.is_set():
                return
            for address in self._addresses:
                _running.pop(address, None)
            self._listener.stop()
            self._engine.stop()
            self._stopped.set()

    def _where_to_listen(self, address: str) -> str:
        return address


def _definition(
    given: Any, job_name: str | None, task_index: int | None, protocol: str | None, config: Any
) -> Any:
    """A ServerDef. A job or a task need not be named if there is only one."""
    if config is not None and not isinstance(config, _protos.ConfigProto):
        raise TypeError(f"config must be a ConfigProto, not {type(config).__name__}")
    if isinstance(given, _protos.ServerDef):
        definition = _protos.ServerDef.FromString(given.SerializeToString())
    else:
        cluster = ClusterSpec(given)
        job_name = _only(cluster.jobs, "job_name") if job_name is None else job_name
        if task_index is None:
            task_index = _only(cluster.task_indices(job_name), "task_index")
        definition = _protos.ServerDef(cluster=cluster.as_cluster_def(), protocol="grpc")
    overrides = {"job_name": job_name, "task_index": task_index, "protocol": protocol}
    for field, value in overrides.items():
        if value is not None:
            setattr(definition, field, value)
    if config is not None:
        definition.default_session_config.MergeFrom(config)
    if definition.protocol != "grpc":
        message = f"The only protocol is 'grpc', not {definition.protocol!r}"
        raise errors.NotFoundError(None, None, message)
    return definition


def _only(choices: list[Any], parameter: str) -> Any:
    if len(choices) != 1:
        raise ValueError(f"Must specify an explicit `{parameter}`: one of {choices}")
    return choices[0]
