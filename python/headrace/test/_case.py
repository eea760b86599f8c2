"""TestCase, which gives each test a new graph, fixed seeds and sessions."""

from __future__ import annotations

import atexit
import contextlib
import functools
import os
import random
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import IO, Any, NamedTuple
from unittest import mock as mock

import numpy as np
from absl.testing import absltest

from headrace import _protos
from headrace._client import Session
from headrace._framework import Graph, get_default_graph, reset_default_graph
from headrace._framework.stacks import stacks
from headrace.random import set_random_seed
from headrace.test._assertions import Assertions

# TensorFlow's, so that tests with recorded values see the same numbers.
_SEED = 87654321


def main(argv: list[str] | None = None) -> None:
    """Run the tests of the running script, and exit."""
    absltest.main(**({} if argv is None else {"argv": argv}))


@functools.cache
def get_temp_dir() -> str:
    """Return a directory that is removed when the process ends."""
    path = tempfile.mkdtemp(prefix="headrace-test-")
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return path


class _CheckedThread(threading.Thread):
    """A thread whose exception fails the test that joins it."""

    def __init__(self, test: TestCase, work: Callable[[], object]) -> None:
        super().__init__()
        self._test, self._work = test, work
        self._error: Exception | None = None
        self._is_joined = False

    def run(self) -> None:
        try:
            self._work()
        except Exception as error:
            self._error = error

    def join(self, timeout: float | None = None) -> None:
        super().join(timeout)
        self._is_joined = not self.is_alive()
        if self._error is not None:
            raise self._test.failureException(f"In a thread: {self._error!r}") from self._error

    def check_termination(self) -> None:
        """Fail the test unless the thread has been joined."""
        self._test.assertTrue(self._is_joined, "A checked thread was not joined")


class _CapturedWrites(NamedTuple):
    path: str

    def contents(self) -> str:
        """What has been written so far."""
        with open(self.path) as file:
            return file.read()


class TestCase(Assertions):
    """A unit test of graph code."""

    def __init__(self, methodName: str = "runTest") -> None:
        super().__init__(methodName)
        self.__kept: tuple[Session, Any] | None = None
        self.__temp_dir: str | None = None

    def setUp(self) -> None:
        super().setUp()
        random.seed(_SEED)
        np.random.seed(_SEED)
        # A graph that the test's runner has made the default one is set aside.
        self.addCleanup(stacks.graphs.extend, list(stacks.graphs))
        stacks.graphs.clear()
        reset_default_graph()
        set_random_seed(_SEED)

    def get_temp_dir(self) -> str:
        """Return a directory for this test alone."""
        if self.__temp_dir is None:
            self.__temp_dir = tempfile.mkdtemp(dir=get_temp_dir())
        return self.__temp_dir

    @contextlib.contextmanager
    def session(
        self,
        graph: Graph | None = None,
        config: Any = None,
        use_gpu: bool = False,
        force_gpu: bool = False,
    ) -> Iterator[Session]:
        """Make a new session the default one, and close it afterwards."""
        with _new_session(graph, config, force_gpu) as session, _using(session, use_gpu, force_gpu):
            yield session

    @contextlib.contextmanager
    def cached_session(
        self,
        graph: Graph | None = None,
        config: Any = None,
        use_gpu: bool = False,
        force_gpu: bool = False,
    ) -> Iterator[Session]:
        """Make the test's one session the default. Its variables last from block to block."""
        session = self._kept_session(graph, config, force_gpu)
        with _using(session, use_gpu, force_gpu):
            yield session

    def test_session(
        self,
        graph: Graph | None = None,
        config: Any = None,
        use_gpu: bool = False,
        force_gpu: bool = False,
    ) -> contextlib.AbstractContextManager[Session]:
        """`session` if there is a graph, and `cached_session` otherwise."""
        if self._testMethodName == "test_session":
            self.skipTest("Not a test, despite its name")
        opened = self.cached_session if graph is None else self.session
        return opened(graph, config, use_gpu, force_gpu)

    def _kept_session(
        self, graph: Graph | None = None, config: Any = None, force_gpu: bool = False
    ) -> Session:
        if self.__kept is None or self.__kept[0].graph is not (graph or get_default_graph()):
            self.__kept = _new_session(graph, config, force_gpu), config
            self.addCleanup(self.__kept[0].close)
        session, first_config = self.__kept
        if config is not None and config != first_config:
            raise ValueError("The cached session has another config. Use session() for a new one.")
        return session

    def checkedThread(
        self,
        target: Callable[..., object],
        args: Sequence[Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
    ) -> _CheckedThread:
        """Return a thread that the test must start and join, and whose exception fails it."""
        thread = _CheckedThread(self, functools.partial(target, *args or (), **kwargs or {}))
        self.addCleanup(thread.check_termination)
        return thread

    @contextlib.contextmanager
    def captureWritesToStream(self, stream: IO[str]) -> Iterator[_CapturedWrites]:
        """Send what a block writes to a stream, from Python or the engine, to a file instead."""
        stream.flush()
        capture, path = tempfile.mkstemp(dir=self.get_temp_dir())
        original = os.dup(stream.fileno())
        try:
            os.dup2(capture, stream.fileno())
            yield _CapturedWrites(path)
        finally:
            stream.flush()
            os.dup2(original, stream.fileno())
            os.close(original)
            os.close(capture)


def _new_session(graph: Graph | None, config: Any, force_gpu: bool) -> Session:
    if config is None:
        config = _protos.ConfigProto(allow_soft_placement=not force_gpu)
    return Session(graph=graph, config=config)


@contextlib.contextmanager
def _using(session: Session, use_gpu: bool, force_gpu: bool) -> Iterator[None]:
    device = "/device:GPU:0" if force_gpu else None if use_gpu else "/device:CPU:0"
    placed = session.graph.device(device) if device else contextlib.nullcontext()
    with session.graph.as_default(), session.as_default(), placed:
        yield
