"""Seconds to save and restore a large checkpoint, and the memory that takes beyond the variables'.

Run it with `--module tensorflow.compat.v1` in a peer's interpreter to compare. TensorFlow does not
wait for the disk, so "save and sync" is the figure that is alike. Reads come from the page cache.
"""

import argparse
import glob
import importlib
import os
import tempfile
import time

NUM_VARIABLES = 16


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


def one_round(tf, saver, initializer, prefix):
    figures = {}
    with tf.Session() as session:
        session.run(initializer)
        saving, memory = measure(lambda: saver.save(session, prefix, write_meta_graph=False))
        figures["save"] = saving, memory
        figures["save and sync"] = saving + measure(lambda: sync(prefix))[0], memory
        figures["restore over values"] = measure(lambda: saver.restore(session, prefix))
    with tf.Session() as session:
        figures["restore into a new session"] = measure(lambda: saver.restore(session, prefix))
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--module", default="headrace")
    parser.add_argument("--megabytes", type=int, default=2048)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--folder", default=".", help="on the disk to measure")
    options = parser.parse_args()
    tf = importlib.import_module(options.module)
    rounds = []
    with tf.Graph().as_default():
        for _ in range(NUM_VARIABLES):
            tf.Variable(tf.random_uniform([options.megabytes * 2**18 // NUM_VARIABLES]))
        saver, initializer = tf.train.Saver(max_to_keep=None), tf.global_variables_initializer()
        for _ in range(options.rounds):
            with tempfile.TemporaryDirectory(dir=options.folder) as folder:
                rounds.append(one_round(tf, saver, initializer, os.path.join(folder, "model")))
    for step in rounds[0]:
        seconds, memory = zip(*(figures[step] for figures in rounds))
        print(f"{step:28}{min(seconds):7.2f} s{max(memory):8.0f} MB")


if __name__ == "__main__":
    main()
