"""Seconds to save and restore a large checkpoint, and the memory that takes beyond the variables'.

If TF115_PYTHON names an interpreter, TensorFlow takes turns with headrace, and the run fails if
it is faster. Its `save` does not wait for the disk, so that figure alone is not compared. Reads
come from the page cache.
"""

import argparse
import glob
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

NUM_VARIABLES = 16
UNSYNCED = "save returns"


def megabytes(field):
    with open("/proc/self/status") as status:
        return int(status.read().split(field + ":")[1].split()[0]) / 1024


def measure(action):
    """(seconds, how many megabytes the peak lay above the start)"""
    with open("/proc/self/clear_refs", "w") as peak:
        peak.write("5")
    before, start = megabytes("VmRSS"), time.perf_counter()
    action()
    return time.perf_counter() - start, megabytes("VmHWM") - before


def sync(prefix):
    for path in glob.glob(glob.escape(prefix) + ".*"):
        with open(path, "rb") as file:
            os.fsync(file.fileno())


def one_round(tf, size, prefix):
    for _ in range(NUM_VARIABLES):
        tf.Variable(tf.random_uniform([size * 2**18 // NUM_VARIABLES]))
    saver, figures = tf.train.Saver(), {}
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        os.sync()  # or the disk is still busy with the last round's files
        saving, memory = measure(lambda: saver.save(session, prefix, write_meta_graph=False))
        figures[UNSYNCED] = saving, memory
        figures["save is on the disk"] = saving + measure(lambda: sync(prefix))[0], memory
        figures["restore over values"] = measure(lambda: saver.restore(session, prefix))
    with tf.Session() as session:
        seconds, memory = measure(lambda: saver.restore(session, prefix))
        figures["restore into a new session"] = seconds, max(memory - size, 0)
    return figures


def compare(pythons, rounds):
    """Prints the median time and the most memory of each step. True if headrace is the fastest."""
    results = {module: [] for module in pythons}
    for _ in range(rounds):
        for module, python in pythons.items():
            command = [python, *sys.argv, "--child", module]
            output = subprocess.check_output(command, stderr=subprocess.DEVNULL)
            results[module].append(json.loads(output))
    print(" " * 28 + "".join(f"{module:>22}" for module in results))
    is_fastest = True
    for step in results["headrace"][0]:
        times = [statistics.median(r[step][0] for r in each) for each in results.values()]
        peaks = [max(r[step][1] for r in each) for each in results.values()]
        print(f"{step:28}" + "".join(f"{t:10.2f} s{m:7.0f} MB" for t, m in zip(times, peaks)))
        is_fastest &= step == UNSYNCED or times[0] == min(times)
    return is_fastest


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=2048)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--folder", default=".", help="on the disk to measure")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        tf = importlib.import_module(options.child)
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            print(json.dumps(one_round(tf, options.megabytes, os.path.join(folder, "model"))))
        return 0
    pythons = {"headrace": sys.executable}
    if "TF115_PYTHON" in os.environ:
        pythons["tensorflow.compat.v1"] = os.environ["TF115_PYTHON"]
    return not compare(pythons, options.rounds)


if __name__ == "__main__":
    sys.exit(main())
