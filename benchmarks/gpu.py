"""Times the workloads on a GPU, beside PyTorch and JAX. `make gpu-check` runs this.

All three compute in float32, without TensorFloat-32. Each engine takes all the workloads in one
process, since it is slow to start. HEADRACE_GPU chooses headrace's driver.
"""

import argparse
import json
import os
import subprocess
import sys

import engines
from run import measure, results_differ
from workloads import WORKLOADS


def headrace(work):
    import headrace as tf

    assert tf.test.is_gpu_available(), "headrace finds no GPU: see `headrace devices`"
    with tf.Graph().as_default():
        return engines.session_engine("headrace", work)


def torch(work):
    import torch

    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    return engines.torch_engine(work, device="cuda")


def jax(work):
    import jax

    assert jax.default_backend() == "gpu", "JAX finds no GPU"
    jax.config.update("jax_default_matmul_precision", "highest")
    return engines.jax_engine(work)


ENGINES = {"headrace": headrace, "torch": torch, "jax": jax}


def time_engine(engine, options):
    """{workload: its result}, as far as the engine got."""
    python, environment = options.peers, dict(os.environ)
    if engine == "headrace":
        python = sys.executable
        if options.libraries:
            environment["LD_LIBRARY_PATH"] = options.libraries
    command = [
        python,
        __file__,
        *options.workloads,
        "--child",
        engine,
        "--scale",
        str(options.scale),
    ]
    try:
        printed = subprocess.run(
            command, env=environment, stdout=subprocess.PIPE, check=False
        ).stdout
    except FileNotFoundError:
        print(f"{engine} needs {python}: run `make gpu-setup`", file=sys.stderr)
        return {}
    results = [json.loads(line) for line in printed.splitlines() if line.startswith(b"{")]
    return dict(zip(options.workloads, results))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--engines", default=",".join(ENGINES), help="comma-separated")
    parser.add_argument(
        "--peers", default=sys.executable, help="Python with torch and jax for CUDA"
    )
    parser.add_argument("--libraries", help="headrace's LD_LIBRARY_PATH, for NVRTC and cuBLAS")
    parser.add_argument(
        "--scale", type=float, default=1.0, help="multiplies batch sizes and widths"
    )
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        for name in options.workloads:
            measure(ENGINES[options.child], name, options.scale, seconds=0.5)
        return 0
    chosen = options.engines.split(",")
    unknown = {*chosen} - {*ENGINES} | {*options.workloads} - {*WORKLOADS}
    if unknown:
        parser.error("no such engine or workload: " + " ".join(sorted(unknown)))
    timed = {engine: time_engine(engine, options) for engine in chosen}
    print(f"{'us per step':18}" + "".join(f"{engine:>12}" for engine in chosen))
    failures = 0
    for name in options.workloads:
        results = {engine: each[name] for engine, each in timed.items() if name in each}
        cells = [
            f"{results[e]['seconds'] * 1e6:12.1f}" if e in results else f"{'-':>12}" for e in chosen
        ]
        note = "FAILED" if len(results) < len(chosen) else results_differ(results)
        failures += bool(note)
        if not note and "headrace" in results and len(results) > 1:
            ours = results.pop("headrace")["seconds"]
            note = f"{min(r['seconds'] for r in results.values()) / ours:.2f}x the faster peer"
        print(f"{name:18}{''.join(cells)}  {note}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
