import json
import re

import numpy as np

import headrace as tf
from headrace.compat._internals.timeline import Timeline

PROGRAM = """
import tensorflow as tf
x = tf.Variable(tf.ones([50, 50]))
product = tf.matmul(x, x)
step = tf.train.GradientDescentOptimizer(1e-9).minimize(tf.reduce_sum(product * x))
with tf.Session() as session:
    session.run(x.initializer)
    for _ in range(7):
        session.run([step, product])
print("trained")
raise SystemExit(3)
"""


def test_the_command_reports_by_op_and_by_line_however_the_program_ends(headrace, tmp_path):
    done = headrace("run", "--profile", "program.py", program=PROGRAM)
    assert (done.returncode, done.stdout) == (3, "trained\n")
    assert re.search(r"% +21  MatMul\n", done.stderr)
    assert re.search(r"% +21  program.py:3  product = tf.matmul\(x, x\)\n", done.stderr)
    assert re.search(r"Peak memory: [1-9]\d+ MB", done.stderr)
    events = json.loads((tmp_path / "headrace-trace.json").read_text())["traceEvents"]
    assert sum(event["name"] == "MatMul" for event in events) == 21


def test_a_trace_that_cannot_be_written_costs_no_report(headrace):
    done = headrace("run", "--trace-file", "absent/trace.json", "program.py", program=PROGRAM)
    assert done.returncode == 3
    assert re.search(r"(?s)MatMul.*could not be written.*absent/trace.json", done.stderr)


def test_a_timeline_shows_dataflow_and_memory_if_asked():
    x = tf.placeholder(tf.float32, [100, 100])
    first = tf.matmul(x, x, name="first")
    second = tf.exp(tf.negative(tf.reshape(first, [-1]), "negated"), "second")
    with tf.device("/cpu:1"):
        third = tf.cumsum(second, name="third")
    metadata = tf.RunMetadata()
    options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE, output_partition_graphs=True)
    with tf.Session(config=tf.ConfigProto(device_count={"CPU": 2})) as session:
        session.run(third, {x: np.zeros([100, 100])}, options, metadata)
    assert len(metadata.partition_graphs) == 2
    stats = {
        n.timeline_label: n for device in metadata.step_stats.dev_stats for n in device.node_stats
    }
    assert {"first = MatMul()", "negated = Neg(first)", "second = Exp(negated)"} <= stats.keys()
    described = stats["first = MatMul()"].output[0].tensor_description
    assert (described.dtype, [dim.size for dim in described.shape.dim]) == (1, [100, 100])

    def events(**shown):
        trace = Timeline(metadata.step_stats).generate_chrome_trace_format(**shown)
        return json.loads(trace)["traceEvents"]

    assert {event["ph"] for event in events(show_dataflow=False)} == {"M", "X"}
    start, end = (event for event in events() if event["ph"] in "st")
    assert (start["id"], start["pid"], end["pid"]) == (end["id"], 0, 1)
    sizes = [event["args"]["cpu"] for event in events(show_memory=True) if event["ph"] == "C"]
    assert (sizes[0], sizes[-1]) == (40_000, 0)
