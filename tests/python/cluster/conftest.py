import os

import pytest
from cluster_kit import Cluster


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    for name in os.environ:
        if name.startswith(("HEADRACE_CLUSTER", "HEADRACE_TLS", "TF_CONFIG")):
            monkeypatch.delenv(name)


@pytest.fixture
def cluster(no_settings):
    """Two parameter servers and two workers, in this process. They talk over gRPC all the same."""
    with Cluster(ps=2, worker=2) as started:
        yield started


@pytest.fixture(params=["local", "remote"])
def target(request, cluster):
    """The first worker, as its own process reaches it and as any other does."""
    return cluster.target() if request.param == "local" else cluster.remote_target()
