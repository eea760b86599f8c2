"""Every sample, and how to add one to a graph."""

import importlib
from pathlib import Path

import numpy as np

import headrace as tf

SAMPLES = [
    sample
    for path in sorted((Path(__file__).parent / "samples").glob("*.py"))
    for sample in importlib.import_module(f"samples.{path.stem}").SAMPLES
]


def inputs_of(sample):
    return {key: sample.arguments[key] for key, _ in getattr(tf.raw_ops, sample.op)._inputs}


def is_array(value):
    return isinstance(value, (np.ndarray, np.generic))


def call(sample, convert, **attrs):
    """Add the op, with `convert(key, array)` for each array among its inputs."""
    arguments = sample.arguments | attrs
    for key, value in inputs_of(sample).items():
        if is_array(value):
            arguments[key] = convert(key, value)
        elif isinstance(value, list) and value and all(map(is_array, value)):
            arguments[key] = [convert(key, array) for array in value]
    return tf.nest.flatten(getattr(tf.raw_ops, sample.op)(**arguments))
