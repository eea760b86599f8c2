"""HEADRACE_TEST_GPU gives these tests their HEADRACE_GPU. By default it is opencl-any."""

import functools
import os
import signal

import gpu_kit
import pytest

import headrace as tf

signal.signal(signal.SIGINT, signal.default_int_handler)
SKIPPED = "The GPU's tests were skipped: they need an OpenCL device, such as PoCL's"


def pytest_terminal_summary(terminalreporter):
    if any(SKIPPED in report.longrepr[2] for report in terminalreporter.stats.get("skipped", [])):
        terminalreporter.write_line(SKIPPED)


@functools.cache
def has_gpu():
    return tf.test.is_gpu_available()


@pytest.fixture(autouse=True)
def on_gpu(request, monkeypatch):
    """A test has a graph of its own, and must run on the GPU the kernels that it is marked with."""
    monkeypatch.setenv("HEADRACE_GPU", gpu_kit.DRIVER)
    if not has_gpu():
        if "HEADRACE_TEST_GPU" in os.environ:
            pytest.fail(f"{gpu_kit.DRIVER} has no device that works: see `headrace devices`")
        pytest.skip(SKIPPED)
    gpu_kit.ran_on_gpu.clear()
    with tf.Graph().as_default():
        yield
    marks = request.node.iter_markers("kernels")
    assert {op for mark in marks for op in mark.args[0].split()} <= gpu_kit.ran_on_gpu


@pytest.fixture
def session(on_gpu):
    with tf.Session() as session:
        yield session
