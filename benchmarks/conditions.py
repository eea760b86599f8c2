"""Checks that the speed holds beyond the workloads: for large graphs, odd shapes and busy cores.

Each probe runs in a process of its own, and each verdict is a ratio within one run. Comparisons
with TensorFlow 1.15 are skipped unless $TF115_PYTHON names it: see setup-peers.
"""

import argparse
import contextlib
import functools
import importlib
import json
import operator
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np

PROBES = {}
CONDITIONS = {}
RELATIONS = {"at least": operator.ge, "at most": operator.le}


def probe(function):
    """Turns `function(tf, *arguments)` into `start(*arguments)`, which runs it in a child."""
    PROBES[function.__name__] = function

    def start(*arguments, tensorflow=False):
        python = os.environ["TF115_PYTHON"] if tensorflow else sys.executable
        call = ["tensorflow" if tensorflow else "headrace", function.__name__, *arguments]
        pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen([python, __file__, "--child", json.dumps(call)], text=True, **pipes)

    return start


def result(child):
    output, errors = child.communicate()
    if child.returncode:
        raise RuntimeError(f"a probe failed: {errors[-2000:]}")
    return json.loads(output.splitlines()[-1])


def condition(function):
    """`function` yields (what, figure, relation, bound) for each line of the report."""
    CONDITIONS[function.__name__] = function
    return function


def has_tensorflow():
    return bool(os.environ.get("TF115_PYTHON"))


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def fastest(*steps, duration=0.6):
    """The best time of each step. They take turns, so that drift hits all alike."""
    rounds, end = [], time.perf_counter() + duration
    while len(rounds) < 5 or time.perf_counter() < end:
        rounds.append([min(seconds(step) for _ in range(3)) for step in steps])
    return np.min(rounds, 0).tolist()


def megabytes(field):
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field)) / 1024


def perceptron(tf, widths, batch=None, dtype="float32"):
    """Returns `train(rows)`, which takes a step of Adam on a new network in a new session."""
    with tf.Graph().as_default():
        y = x = tf.placeholder(dtype, [batch, widths[0]])
        for i, shape in enumerate(zip(widths, widths[1:])):
            with tf.variable_scope(f"dense_{i}", dtype=tf.as_dtype(dtype)):
                kernel = tf.get_variable("kernel", shape)
                bias = tf.get_variable("bias", shape[1:], initializer=tf.zeros_initializer())
                y = tf.tanh(tf.nn.bias_add(tf.matmul(y, kernel), bias))
        update = tf.train.AdamOptimizer(1e-4).minimize(tf.reduce_mean(tf.square(y - 0.5)))
        session = tf.Session()
        session.run(tf.global_variables_initializer())
    return lambda rows: session.run(update, {x: rows})


def normal(*shape, dtype="float32"):
    return np.random.RandomState(0).standard_normal(shape).astype(dtype)


def training_step(tf, batch=None, dtype="float32"):
    train = perceptron(tf, [784, 256, 256, 16], batch, dtype)
    return functools.partial(train, normal(128, 784, dtype=dtype))


@probe
def first_step(tf, layers):
    perceptron(tf, [16, 16])(normal(8, 16))  # loads whatever is loaded on first use
    return seconds(lambda: perceptron(tf, [16] * (layers + 1))(normal(8, 16)))


@condition
def building():
    rounds = [[result(first_step(layers)) for layers in (200, 2000)] for _ in range(3)]
    small, large = np.median(rounds, 0)  # a minimum would favour the short one, which can be lucky
    if has_tensorflow():
        theirs = result(first_step(200, tensorflow=True))
        what = f"200 layers reach a first step in {small:.2f} s, speed-up over TensorFlow"
        yield what, theirs / small, "at least", 10
    yield "time for 2,000 layers over that for 200", large / small, "at most", 12


@probe
def add_and_run(tf, earlier_ops):
    """The time to add an op and run it, in a new graph and in one that has done so many times."""

    def program():
        with tf.Graph().as_default():
            x, session = tf.Variable(1.0), tf.Session()
            session.run(x.initializer)
        return lambda: session.run(x * 2.0)

    young, old = program(), program()
    for _ in range(earlier_ops):
        old()
    return np.median([[seconds(young), seconds(old)] for _ in range(300)], 0).tolist()


@condition
def growing():
    young, old = result(add_and_run(10000))
    yield "time to add an op and run it, after 10,000 over at first", old / young, "at most", 1.25


@probe
def new_shapes(tf, count):
    """The time of a step on a batch size that is new, and the growth of memory once it is warm."""
    train, rows = perceptron(tf, [8, 16, 16, 4]), normal(count, 8)
    sizes = np.random.RandomState(0).permutation(count) + 1
    times, memory = [], []
    for part in np.array_split(sizes, 4):
        times.append(seconds(lambda part=part: [train(rows[:size]) for size in part]) / len(part))
        memory.append(megabytes("VmRSS"))
    return min(times), memory[-1] / memory[0]


@condition
def shapes():
    ours, growth = result(new_shapes(4000))
    yield "memory after 4,000 feed shapes over that after 1,000", growth, "at most", 1.05
    if has_tensorflow():
        theirs, _ = result(new_shapes(4000, tensorflow=True))
        what = f"a step on a new shape takes {ours * 1e6:.0f} us, speed-up over TensorFlow"
        yield what, theirs / ours, "at least", 1


@probe
def known_and_unknown_batch(tf):
    return fastest(training_step(tf, 128), training_step(tf, None))


@condition
def batch():
    known, unknown = result(known_and_unknown_batch())
    yield "time with an unknown batch dimension over a known one", unknown / known, "at most", 1.1


@probe
def both_precisions(tf):
    def activations(dtype):
        x, rows = tf.placeholder(dtype), normal(256, 256, dtype=dtype)
        total = tf.reduce_sum(tf.sigmoid(x) * tf.tanh(x) + tf.log(1 + x * x), 1)
        return functools.partial(tf.Session().run, total, {x: rows})

    dtypes = ["float32", "float64"]
    return {
        "a training step": fastest(*(training_step(tf, dtype=dtype) for dtype in dtypes)),
        "sigmoid, tanh and log": fastest(*map(activations, dtypes)),
    }


@condition
def float64():
    for what, (single, double) in result(both_precisions()).items():
        yield f"time in float64 over float32, for {what}", double / single, "at most", 3


@probe
def feed_growth(tf):
    x, rows = tf.placeholder(tf.float32, [None, 1024]), np.ones((32768, 1024), np.float32)
    total, session = tf.reduce_sum(x), tf.Session()
    session.run(total, {x: rows[:1024]})
    before = megabytes("VmHWM")
    session.run(total, {x: rows})
    return (megabytes("VmHWM") - before) * 2**20 / rows.nbytes


@condition
def feeds():
    yield "growth of peak memory over the size of a feed", result(feed_growth()), "at most", 0.05


@probe
def idle_share(tf):
    step = training_step(tf)
    fastest(step, duration=0.2)
    start = time.process_time()
    elapsed = seconds(lambda: time.sleep(0.5))
    return (time.process_time() - start) / elapsed


@condition
def idle():
    yield "percent of a core that an idle session uses", 100 * result(idle_share()), "at most", 1


@probe
def steps_between(tf, start, end):
    """Counts the training steps between two times of day, which processes can agree on."""
    step, count = training_step(tf), 0
    while time.time() < end:
        step()
        count += time.time() > start
    return count


@condition
def sharing():
    def total_steps(processes):
        start = time.time() + 1
        return sum(map(result, [steps_between(start, start + 1) for _ in range(processes)]))

    alone, together = np.max([[total_steps(1), total_steps(2)] for _ in range(2)], 0)
    yield "steps of two processes together over one alone", together / alone, "at least", 0.8


@probe
def interrupt_delay(tf, kind):
    """Seconds from a SIGINT to KeyboardInterrupt, at the worst of several moments in a run."""
    x = product = tf.random_uniform([1000, 1000], 0, 1e-3)
    for _ in range(2000):
        product = tf.matmul(product, x)
    fetch = {
        "a loop": tf.while_loop(lambda _: True, lambda i: i + 1, [0]),
        "a queue wait": tf.FIFOQueue(1, tf.int32).dequeue(),
        "a run of kernels": product,
    }[kind]
    signal.signal(signal.SIGINT, signal.default_int_handler)
    session, delays = tf.Session(), []
    for moment in 0.01, 0.15, 0.3:
        start = time.perf_counter()
        threading.Timer(moment, os.kill, [os.getpid(), signal.SIGINT]).start()
        with contextlib.suppress(KeyboardInterrupt):
            session.run(fetch)
        delays.append(time.perf_counter() - start - moment)
    return max(delays)


@condition
def interrupts():
    for kind in "a loop", "a queue wait", "a run of kernels":
        yield f"seconds until Ctrl-C ends {kind}", result(interrupt_delay(kind)), "at most", 0.5


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conditions", nargs="*", help="of " + ", ".join(CONDITIONS))
    parser.add_argument("--child", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        module, name, *arguments = options.child
        return print(json.dumps(PROBES[name](importlib.import_module(module), *arguments)))
    unknown = {*options.conditions} - {*CONDITIONS}
    if unknown:
        parser.error("no such condition: " + " ".join(sorted(unknown)))
    verdicts = []
    for name in options.conditions or CONDITIONS:
        for what, figure, relation, bound in CONDITIONS[name]():
            verdicts.append(RELATIONS[relation](figure, bound))
            verdict = "ok" if verdicts[-1] else "SHORT"
            print(f"{name:12}{verdict:7}{what}: {figure:.2f} (want {relation} {bound})", flush=True)
    scope = "" if has_tensorflow() else ", without those that take TensorFlow 1.15"
    print(f"conditions: {sum(verdicts)} of {len(verdicts)} hold{scope}")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
