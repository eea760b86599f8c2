"""Runs a function in a network of its own, which has no way out, and makes hosts in it."""

import functools
import inspect
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

# Every process inside ends with the first.
ENTER = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
ENVIRONMENT = {name: value for name, value in os.environ.items() if "_proxy" not in name.lower()}
ENVIRONMENT["PATH"] += ":/usr/sbin:/sbin"


@functools.cache
def can_isolate():
    probe = [*ENTER, "ip", "link", "add", "name", "a", "type", "veth", "peer", "name", "b"]
    return (
        shutil.which("unshare") is not None
        and subprocess.run(probe, env=ENVIRONMENT, capture_output=True, check=False).returncode == 0
    )


def isolated(scenario):
    """Makes a test of `scenario(folder)`, which runs in a new process."""

    def test(tmp_path):
        if not can_isolate():
            pytest.skip("needs `unshare`, `ip` and leave to make network namespaces")
        module = Path(inspect.getfile(scenario)).stem
        program = f"""
import namespaces, pathlib, {module}
namespaces.ip("link set lo up")
{module}.{scenario.__name__}.scenario(pathlib.Path({str(tmp_path)!r}))
"""
        environment = ENVIRONMENT | {"PYTHONPATH": str(Path(__file__).parent)}
        # The first process of a namespace gets no signal that it does not handle, so it is a shell.
        command = [*ENTER, "sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-c", program]
        subprocess.run(command, env=environment, check=True, timeout=400)

    test.scenario = scenario
    return test


def ip(command, prefix=()):
    subprocess.run([*prefix, "ip", *command.split()], check=True)


def add_switch():
    """Joins this namespace, at 10.0.0.100, to the hosts that are made later."""
    ip("link add name sw type bridge")
    ip("addr add 10.0.0.100/24 dev sw")
    ip("link set sw up")


class Host:
    """A namespace of its own, at 10.0.0.`number`."""

    def __init__(self, number):
        self.address, self.port = f"10.0.0.{number}", f"port{number}"
        holder = subprocess.Popen(["unshare", "--net", "sleep", "infinity"])
        while os.readlink(f"/proc/{holder.pid}/ns/net") == os.readlink("/proc/self/ns/net"):
            time.sleep(0.01)
        self.enter = ["nsenter", f"--target={holder.pid}", "--net"]
        ip(f"link add name {self.port} type veth peer name eth0 netns {holder.pid}")
        ip(f"link set {self.port} master sw up")
        for command in f"addr add {self.address}/24 dev eth0", "link set eth0 up", "link set lo up":
            ip(command, self.enter)

    def start(self, *command, **settings):
        return subprocess.Popen([*self.enter, *command], **settings)

    def unplug(self):
        """Its packets then vanish, with no word to either side."""
        ip(f"link set {self.port} nomaster")

    def plug(self):
        ip(f"link set {self.port} master sw")

    def lose_sight_of(self, other):
        ip(f"neigh replace {other.address} lladdr 02:00:00:00:00:01 dev eth0", self.enter)
