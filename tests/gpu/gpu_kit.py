"""Runs a graph on a GPU and on the CPU, and compares."""

import os
import zlib

import numpy as np

import headrace as tf

DRIVER = os.environ.get("HEADRACE_TEST_GPU", "opencl-any")
FLOATS = [np.float32, np.float64]
TOLERANCES = {np.dtype(np.float32): 2e-5, np.dtype(np.float64): 1e-12}
# The ops that the current test has seen on a GPU.
ran_on_gpu = set()


def data(shape, dtype=np.float32, low=-2, high=2, seed=0):
    rng = np.random.default_rng(zlib.crc32(repr((shape, low, high, seed)).encode()))
    values = rng.uniform(low, high, shape)
    if dtype is bool:
        return np.asarray(values > (low + high) / 2)
    return np.asarray(values if np.dtype(dtype).kind == "f" else np.floor(values), dtype)


def cpu_session():
    return tf.Session(config=tf.ConfigProto(device_count={"GPU": 0}, allow_soft_placement=True))


def two_gpus():
    """A config that presents one GPU as two, of 16 MB each."""
    config = tf.ConfigProto(device_count={"GPU": 1})
    config.gpu_options.experimental.virtual_devices.add(memory_limit_mb=[16, 16])
    return config


def traced(session, fetches, feed=None):
    """The results, and the device and the op of each step."""
    metadata = tf.RunMetadata()
    options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
    results = session.run(fetches, feed, options, metadata)
    steps = [
        (device.device.rpartition("device:")[2], node.timeline_label.split(" = ")[1].split("(")[0])
        for device in metadata.step_stats.dev_stats
        for node in device.node_stats
    ]
    ran_on_gpu.update(op for device, op in steps if device.startswith("GPU"))
    return results, steps


def assert_close(got, expected, slack=1):
    """Floats within a tolerance of each array's scale, and all else exactly."""
    pairs = zip(tf.nest.flatten(got), tf.nest.flatten(expected), strict=True)
    for number, (ours, theirs) in enumerate(pairs):
        ours, theirs = np.asarray(ours), np.asarray(theirs)
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if ours.dtype not in TOLERANCES or slack == 0:
            np.testing.assert_array_equal(ours, theirs, f"result {number}")
            continue
        tolerance = TOLERANCES[ours.dtype] * slack
        scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
        np.testing.assert_allclose(
            ours, theirs, tolerance, tolerance * min(scale, 100), err_msg=f"result {number}"
        )


def agree(build, *arrays, slack=1, runs=1, shapes=None):
    """Feed `arrays` to `build(*placeholders)`, which is placed on GPU:0 with no soft placement.

    Its results, which are returned, and the variables after each run must be those of the CPU.
    """
    with tf.Graph().as_default():
        tf.set_random_seed(1)
        shapes = shapes or [np.shape(array) for array in arrays]
        holes = [
            tf.placeholder(np.asarray(a).dtype, s) for a, s in zip(arrays, shapes, strict=True)
        ]
        with tf.device("/gpu:0"):
            fetches = build(*holes)
        feed = dict(zip(holes, arrays, strict=True))
        variables = tf.global_variables()
        with tf.Session() as gpu, cpu_session() as cpu:
            traced(gpu, tf.global_variables_initializer())
            cpu.run(tf.global_variables_initializer())
            for _ in range(runs):
                results, _ = traced(gpu, fetches, feed)
                assert_close(results, cpu.run(fetches, feed), slack)
                assert_close(gpu.run(variables), cpu.run(variables), slack)
    return results


def with_gradients(build):
    """Also gives the gradients of all floating-point inputs, under weights that differ."""

    def both(*inputs):
        y = build(*inputs)
        weights = data(y.shape.as_list(), y.dtype.as_numpy_dtype, seed=7)
        floats = [x for x in inputs if x.dtype.is_floating]
        # A variable keeps the gradient from being folded on the host.
        return y, tf.gradients(y, floats, tf.Variable(weights))

    return both
