"""Times headrace beside its peers on the same models, in one run.

`eval "$(benchmarks/setup-peers DIR)"` installs the peers and names them for this script. Without
them it times headrace alone. Machines differ, so the targets in workloads.py are ratios.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from engines import ENGINES
from workloads import WORKLOADS

TENSORFLOW = ("tf1.15", "tf2")
MEMORY = 0.5


def measure(engine, name, scale, seconds):
    """Child process: print the median time of a step, and digests of the first three results."""
    work = WORKLOADS[name](scale)
    step = engine(work)
    if step is None:
        return
    first, _, third = [float(np.abs(step()).mean()) for _ in range(3)]
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < seconds / 4:
        step()
        count += 1
    batch, samples = max(1, count // 5), []
    while len(samples) < 15:
        start = time.perf_counter()
        for _ in range(batch):
            step()
        samples.append((time.perf_counter() - start) / batch)
    with open("/proc/self/status") as status:
        peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    progress = first - third if work.optimizer else 0.0
    print(
        json.dumps(
            {
                "seconds": statistics.median(samples),
                "size": third,
                "progress": progress,
                "mb": peak / 1024,
            }
        ),
        flush=True,
    )


def time_workload(name, pythons, options):
    """{engine: its best round, or None if it failed}. They take turns, so drift hits all alike."""
    best = {}
    for _ in range(options.rounds):
        for engine, python in pythons.items():
            command = [python, __file__, name, "--child", engine, "--scale", str(options.scale)]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                print(f"{engine} failed on {name}: {done.stderr.strip()[-200:]}", file=sys.stderr)
                best[engine] = None
            elif done.stdout.strip() and best.get(engine, True):
                got = json.loads(done.stdout.splitlines()[-1])
                best[engine] = min(got, best.get(engine, got), key=lambda r: r["seconds"])
    return best


def can_judge(engines):
    return "headrace" in engines and any(e in engines for e in TENSORFLOW)


def ratios(results):
    """Speed-ups over the faster TensorFlow and the fastest peer, and memory over TensorFlow's."""
    ours = results["headrace"]
    peers = [result for engine, result in results.items() if engine != "headrace"]
    tensorflows = [results[engine] for engine in TENSORFLOW if engine in results]
    return (
        min(r["seconds"] for r in tensorflows) / ours["seconds"],
        min(r["seconds"] for r in peers) / ours["seconds"],
        ours["mb"] / min(r["mb"] for r in tensorflows),
    )


def results_differ(results):
    """How the engines' results differ, or "" if they agree."""
    for key, tolerance in (("size", 2e-3), ("progress", 5e-2)):
        seen = [r[key] for r in results.values()]
        if not np.allclose(seen, seen[:1], rtol=tolerance, atol=0):
            return f"RESULTS DIFFER: {key} {seen}"
    return ""


def verdict(name, results, share):
    """(whether the workload meets its targets, why)."""
    failed = [engine for engine, result in results.items() if result is None]
    if failed:
        return False, "FAILED: " + " ".join(failed)
    if results_differ(results):
        return False, results_differ(results)
    if not can_judge(results):
        return True, ""
    over_tf, over_all, memory = ratios(results)
    want_tf, want_all = (share * target for target in WORKLOADS[name](0.05).targets)
    met = over_tf >= want_tf and over_all >= want_all and memory <= MEMORY / share
    return met, (
        f"{over_tf:.2f}x TensorFlow (want {want_tf:g}), "
        f"{over_all:.2f}x fastest (want {want_all:g}), "
        f"{memory:.2f}x TensorFlow's memory (want {MEMORY / share:g})"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--engines", help="comma-separated; by default, all that are installed")
    parser.add_argument(
        "--peers",
        default=os.environ.get("PEERS_PYTHON"),
        help="Python with tensorflow 2, jax, torch, onnxruntime",
    )
    parser.add_argument(
        "--tf115", default=os.environ.get("TF115_PYTHON"), help="Python with tensorflow 1.15"
    )
    parser.add_argument(
        "--scale", type=float, default=1.0, help="multiplies batch sizes and widths"
    )
    parser.add_argument("--share", type=float, default=1.0, help="of each target that must be met")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--json", type=Path, metavar="FILE", help="keeps the results for report.py")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return measure(ENGINES[options.child], options.workloads[0], options.scale, seconds=1.2)
    special = {"headrace": sys.executable, "tf1.15": options.tf115}
    known = {e: special.get(e, options.peers) for e in ENGINES}
    chosen = options.engines.split(",") if options.engines else [e for e in known if known[e]]
    unknown = {*chosen} - {*ENGINES} | {*options.workloads} - {*WORKLOADS}
    if unknown:
        parser.error("no such engine or workload: " + " ".join(sorted(unknown)))
    pythons = {e: known[e] for e in chosen}
    if not all(pythons.values()):
        parser.error("no Python is named for some engines: see setup-peers, or pass --engines")
    print(f"{'us per step':18}" + "".join(f"{e:>12}" for e in pythons))
    met, record = 0, {"scale": options.scale, "workloads": {}}
    for name in options.workloads:
        results = time_workload(name, pythons, options)
        ok, why = verdict(name, results, options.share)
        met += ok
        record["workloads"][name] = results
        if options.json:
            options.json.write_text(json.dumps(record, indent=1) + "\n")
        cells = [
            f"{results[e]['seconds'] * 1e6:12.1f}" if results.get(e) else f"{'-':>12}"
            for e in pythons
        ]
        note = f"  {'ok   ' if ok else 'SHORT'} {why}" if why else ""
        print(f"{name:18}{''.join(cells)}{note}", flush=True)
    if can_judge(pythons):
        scope = "all peers" if len(pythons) == len(ENGINES) else "ONLY SOME peers"
        total = len(options.workloads)
        print(f"speed: {met} of {total} workloads meet their targets, against {scope}")
    else:
        print("speed: not judged, which takes headrace and a TensorFlow (see setup-peers)")
    return 0 if met == len(options.workloads) else 1


if __name__ == "__main__":
    sys.exit(main())
