"""Times tf.data pipelines, and compares them with TensorFlow 1.15's if $TF115_PYTHON names it.

Each pipeline runs in a process of its own, and its batches are fetched one run at a time.
"""

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
import time

import numpy as np

BATCH = 128
PIPELINES = {}


def pipeline(function):
    """`function(tf, count)` gives a dataset that repeats `count` examples in batches."""
    PIPELINES[function.__name__] = function
    return function


def images(count):
    random = np.random.RandomState(0)
    return random.randint(0, 256, (count, 784), np.uint8), random.randint(0, 10, count)


def records(tf, count):
    with tf.io.TFRecordWriter("examples.tfrecord") as writer:
        for pixels, label in zip(*images(count)):
            example = tf.train.Example()
            example.features.feature["pixels"].bytes_list.value.append(pixels.tobytes())
            example.features.feature["label"].int64_list.value.append(label)
            writer.write(example.SerializeToString())
    return tf.data.TFRecordDataset("examples.tfrecord").repeat()


def prepared(tf, pixels, label):
    return tf.cast(pixels, tf.float32) / 255, tf.one_hot(label, 10)


def parser(tf, parse):
    def decode(serialized):
        kinds = {"pixels": tf.string, "label": tf.int64}
        found = parse(serialized, {key: tf.FixedLenFeature([], kinds[key]) for key in kinds})
        return prepared(tf, tf.decode_raw(found["pixels"], tf.uint8), found["label"])

    return decode


@pipeline
def slices_map_shuffle_batch(tf, count):
    examples = tf.data.Dataset.from_tensor_slices(images(count)).repeat()
    return examples.map(lambda *example: prepared(tf, *example)).shuffle(1000).batch(BATCH)


@pipeline
def records_parsed_singly(tf, count):
    examples = records(tf, count).map(parser(tf, tf.parse_single_example), -1)
    return examples.shuffle(1000).batch(BATCH).prefetch(2)


@pipeline
def records_parsed_in_batches(tf, count):
    return records(tf, count).batch(BATCH).map(parser(tf, tf.parse_example), -1).prefetch(2)


@pipeline
def padded_sentences(tf, count):
    lengths = np.random.RandomState(0).randint(1, 60, count)
    with open("sentences.txt", "w") as file:
        file.writelines(" ".join(map(str, range(length))) + "\n" for length in lengths)
    words = (
        tf.data.TextLineDataset("sentences.txt").repeat().map(lambda x: tf.string_split([x]).values)
    )
    return words.map(lambda x: tf.string_to_hash_bucket_fast(x, 1000)).padded_batch(BATCH, [None])


@pipeline
def generator(tf, count):
    pixels, labels = images(count)
    examples = tf.data.Dataset.from_generator(lambda: zip(pixels, labels), (tf.uint8, tf.int64))
    return examples.repeat().batch(BATCH)


def examples_per_second(module, name, count):
    """The best of three passes, after one to warm up."""
    tf = importlib.import_module(module)
    batch = PIPELINES[name](tf, count).make_one_shot_iterator().get_next()
    steps, times = max(count // BATCH, 1), []
    with tf.Session() as session:
        for _ in range(4):
            start = time.perf_counter()
            for _ in range(steps):
                session.run(batch)
            times.append(time.perf_counter() - start)
    return steps * BATCH / min(times[1:])


def measure(python, *call):
    with tempfile.TemporaryDirectory() as folder:
        command = [python, os.path.abspath(__file__), "--child", json.dumps(call)]
        child = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if child.returncode:
        raise RuntimeError(f"a pipeline failed: {child.stderr[-2000:]}")
    return float(child.stdout.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipelines", nargs="*", help="of " + ", ".join(PIPELINES))
    parser.add_argument("--examples", type=int, default=20_000, help="in each pass")
    parser.add_argument("--child", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return print(examples_per_second(*options.child))
    unknown = {*options.pipelines} - {*PIPELINES}
    if unknown:
        parser.error("no such pipeline: " + " ".join(sorted(unknown)))
    ratios = []
    for name in options.pipelines or PIPELINES:
        ours = measure(sys.executable, "headrace", name, options.examples)
        line = f"{name:28}{ours:12,.0f} examples/s"
        if os.environ.get("TF115_PYTHON"):
            theirs = measure(os.environ["TF115_PYTHON"], "tensorflow", name, options.examples)
            ratios.append(ours / theirs)
            line += f", {ratios[-1]:.2f} times TensorFlow's {theirs:,.0f} (want at least 1)"
        print(line, flush=True)
    return 0 if all(ratio >= 1 for ratio in ratios) else 1


if __name__ == "__main__":
    sys.exit(main())
