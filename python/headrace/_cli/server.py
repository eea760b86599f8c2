"""Serve one task of a cluster, until interrupted.

What the options leave open is taken from TF_CONFIG. For example:
headrace server --cluster 'ps=localhost:2222;worker=localhost:2223,localhost:2224' --job ps
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import signal
from typing import Any

from headrace._cli._failures import reporting_failure
from headrace._server import Server


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cluster", help="JOB=HOST:PORT,...;JOB=..., or JSON with a list of addresses for each job"
    )
    parser.add_argument("--job", help="this task's job, unless there is only one")
    parser.add_argument("--task", type=int, help="its index, unless the job has only one")


def main(options: argparse.Namespace) -> int:
    return reporting_failure("server", lambda: _serve(options))


def _serve(options: argparse.Namespace) -> None:
    config = _json_object(os.environ.get("TF_CONFIG") or "{}", "TF_CONFIG")
    cluster = _parse(options.cluster) if options.cluster else config.get("cluster")
    if not cluster:
        raise ValueError("give --cluster, or set TF_CONFIG")
    try:
        task = dict(config.get("task", {}))
        job = options.job or task.get("type")
        index = options.task
        if index is None and "index" in task and job == task.get("type"):
            index = int(task["index"])
        server = Server(cluster, job, index)
    except (ImportError, TypeError) as error:
        raise ValueError(error) from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        named = server.server_def
        print(f"/job:{named.job_name}/task:{named.task_index} is at {server.target}", flush=True)
        server.join()


def _json_object(text: str, source: str) -> dict[str, Any]:
    try:
        parsed = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"{source} is not JSON: {error}") from None
    if not isinstance(parsed, dict):
        raise ValueError(f"{source} must be a JSON object")
    return parsed


def _parse(text: str) -> dict[str, Any]:
    if text.lstrip().startswith("{"):
        return _json_object(text, "--cluster")
    jobs: dict[str, list[str]] = {}
    for part in filter(str.strip, text.split(";")):
        job, _, addresses = map(str.strip, part.partition("="))
        if not (job and addresses) or job in jobs:
            raise ValueError(
                f"--cluster needs each job once, as JOB=HOST:PORT,..., but has {part!r}"
            )
        jobs[job] = [address.strip() for address in addresses.split(",")]
    return jobs
