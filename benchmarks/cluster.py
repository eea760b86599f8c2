"""Milliseconds for a training step with one parameter server and one worker, on the loopback.

Each step takes the variables to the worker, and their gradients back. If TF115_PYTHON or
PEERS_PYTHON names an interpreter, its TensorFlow takes turns with headrace, and the run fails if it
is faster.
"""

import argparse
import importlib
import json
import os
import socket
import statistics
import subprocess
import sys
import time

# How many variables there are, and the float32 numbers in each.
MODELS = {
    "4 B": (1, 1),
    "1 MB": (1, 2**18),
    "40 MB": (1, 10 * 2**20),
    "1 MB in 100 variables": (100, 2**18 // 100),
}
SECONDS = 2
TENSORFLOW = "tensorflow.compat.v1"


def processor_seconds(pid):
    with open(f"/proc/{pid}/stat") as stat:
        fields = stat.read().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def time_steps(tf, server, ps_pid, count, size):
    """(median seconds, mean seconds of the processor on the ps, and on the worker)"""
    with tf.Graph().as_default(), tf.device(tf.train.replica_device_setter(1)):
        variables = [tf.Variable(tf.ones([size]), name=f"of_{size}") for _ in range(count)]
        loss = tf.add_n([tf.nn.l2_loss(variable) for variable in variables])
        step = tf.train.GradientDescentOptimizer(1e-6).minimize(loss)
        with tf.Session(server.target) as session:
            session.run(tf.global_variables_initializer())
            for _ in range(3):
                session.run(step)
            pids, times = (ps_pid, os.getpid()), []
            before, end = [processor_seconds(pid) for pid in pids], time.monotonic() + SECONDS
            while time.monotonic() < end:
                start = time.perf_counter()
                session.run(step)
                times.append(time.perf_counter() - start)
            used = [(processor_seconds(pid) - b) / len(times) for pid, b in zip(pids, before)]
            moved = 1 - session.run(variables[-1][-1])
    assert 0.8 < moved / (1e-6 * (len(times) + 3)) < 1.2, "the steps were not all applied"
    return [statistics.median(times), *used]


def play(module, job, cluster, ps_pid):
    tf = importlib.import_module(module)
    if module == TENSORFLOW:
        tf.disable_v2_behavior()
    server = tf.train.Server(json.loads(cluster), job_name=job)
    if job == "ps":
        server.join()
    figures = {name: time_steps(tf, server, ps_pid, *model) for name, model in MODELS.items()}
    print(json.dumps(figures))


def one_round(python, module):
    with socket.socket() as first, socket.socket() as second:
        for each in first, second:
            each.bind(("127.0.0.1", 0))
        ports = {"ps": first.getsockname()[1], "worker": second.getsockname()[1]}
    cluster = json.dumps({job: [f"127.0.0.1:{port}"] for job, port in ports.items()})
    command = [python, __file__, "--child", module]
    ps = subprocess.Popen([*command, "ps", cluster, "0"], stderr=subprocess.DEVNULL)
    try:
        worker = [*command, "worker", cluster, str(ps.pid)]
        return json.loads(subprocess.check_output(worker, stderr=subprocess.DEVNULL))
    finally:
        ps.kill()
        ps.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--child", nargs=4, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return play(*options.child)
    engines = {"headrace": (sys.executable, "headrace")}
    for name, variable in ("tf1.15", "TF115_PYTHON"), ("tf2", "PEERS_PYTHON"):
        if variable in os.environ:
            engines[name] = os.environ[variable], TENSORFLOW
    rounds = [[one_round(*engine) for engine in engines.values()] for _ in range(options.rounds)]
    print(f"{'ms (of the processor: ps, worker)':34}" + "".join(f"{name:>28}" for name in engines))
    is_fastest = True
    for model in MODELS:
        best = [min(figures[model] for figures in turns) for turns in zip(*rounds)]
        cells = ["{:.3f} ({:.2f}, {:.2f})".format(*(1000 * s for s in each)) for each in best]
        print(f"{model:34}" + "".join(f"{cell:>28}" for cell in cells))
        is_fastest &= best[0] == min(best)
    return not is_fastest


if __name__ == "__main__":
    sys.exit(main())
