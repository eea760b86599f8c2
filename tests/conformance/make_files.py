"""Writes files/, which cases/files.py reads. Needs real TensorFlow.

Run it under TensorFlow 1.15.5 for everything but frozen/functional.pb, under TensorFlow 2 for
that one, and then record the `files` area again. Every path it stores is relative.
"""

import os
import shutil
from pathlib import Path

import numpy as np
import tensorflow
from kit import data

tf = tensorflow.compat.v1


def weight(name, shape, low=-0.7, high=0.7, **options):
    start = data(shape, low=low, high=high, seed=tf.get_variable_scope().name + name)
    return tf.get_variable(name, initializer=start, **options)


def dense(x, units, scope):
    with tf.variable_scope(scope):
        kernel = weight("kernel", (int(x.shape[-1]), units))
        return tf.nn.bias_add(tf.matmul(x, kernel), weight("bias", (units,)))


def mlp(x):
    hidden = tf.nn.relu(dense(x, 8, "first"), name="hidden")
    logits = tf.identity(dense(hidden, 3, "second"), name="logits")
    return logits, tf.nn.softmax(logits, name="probabilities"), tf.argmax(logits, 1, name="label")


def lstm():
    x = tf.placeholder(tf.float32, (None, None, 3), "x")
    lengths = tf.placeholder(tf.int32, (None,), "lengths")
    outputs, state = tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(5), x, lengths, dtype=tf.float32)
    return x, lengths, tf.identity(outputs, "outputs"), tf.identity(state.h, "last")


def started(**options):
    session = tf.Session(**options)
    session.run(tf.global_variables_initializer())
    return session


def freeze(name, outputs, text=False):
    with started() as session:
        frozen = tf.graph_util.convert_variables_to_constants(session, session.graph_def, outputs)
    frozen.versions.CopyFrom(tf.get_default_graph().graph_def_versions)
    tf.train.write_graph(frozen, "frozen", name + ".pb", as_text=False)
    if text:
        tf.train.write_graph(frozen, "frozen", name + ".pbtxt")


def save(session, prefix, **options):
    os.makedirs(os.path.dirname(prefix), exist_ok=True)
    tf.train.Saver(**options).save(session, prefix, write_meta_graph=False, write_state=False)


def frozen_mlp():
    mlp(tf.placeholder(tf.float32, (None, 4), "x"))
    freeze("mlp", ["probabilities", "label"], text=True)


def frozen_cnn():
    x = tf.placeholder(tf.float32, (None, 12, 12, 3), "x")
    net = tf.nn.conv2d(x, weight("conv", (3, 3, 3, 6)), [1, 2, 2, 1], "SAME")
    net, _, _ = tf.nn.fused_batch_norm(
        net,
        weight("gamma", (6,), 0.5, 1.5),
        weight("beta", (6,)),
        weight("mean", (6,)),
        weight("variance", (6,), 0.5, 2.0),
        is_training=False,
        name="normalized",
    )
    net = tf.nn.relu6(net)
    net = tf.nn.depthwise_conv2d(
        net, weight("depth", (3, 3, 6, 2)), [1] * 4, "SAME", name="depthwise"
    )
    net = tf.nn.conv2d(net, weight("point", (1, 1, 12, 4), -0.2, 0.2), [1] * 4, "VALID")
    net = tf.nn.max_pool(net, [1, 2, 2, 1], [1, 2, 2, 1], "VALID")
    net = tf.reduce_mean(net, [1, 2], name="features")
    tf.nn.softmax(dense(net, 5, "head"), name="probabilities")
    freeze("cnn", ["probabilities"])


def frozen_lstm():
    lstm()
    freeze("lstm", ["outputs", "last"])


def frozen_cond():
    x = tf.placeholder(tf.float32, (None, 4), "x")
    flag = tf.placeholder_with_default(False, (), "flag")
    only_if_true = tf.placeholder(tf.int32, (None,), "rows")
    hidden = dense(x, 2, "dense")
    chosen = tf.cond(flag, lambda: tf.gather(tf.tanh(hidden), only_if_true), lambda: hidden * 2)
    tf.identity(chosen, "y")

    def collatz(n, steps):
        return tf.cond(tf.equal(n % 2, 0), lambda: n // 2, lambda: 3 * n + 1), steps + 1

    start = tf.placeholder(tf.int32, (), "start")
    tf.identity(tf.while_loop(lambda n, _: n > 1, collatz, [start, 0])[1], "steps")
    freeze("cond", ["y", "steps"], text=True)


def frozen_functional():
    """TensorFlow 2 keeps control flow and tf.function bodies in the graph's function library."""
    x = tf.placeholder(tf.float32, (None, 4), "x")
    count = tf.placeholder(tf.int32, (), "count")
    kernel = tf.constant(data((4, 4), low=-0.7, high=0.7))
    layer = tensorflow.function(lambda h: tf.tanh(tf.matmul(h, kernel)), autograph=False)

    def body(i, h):
        return i + 1, tf.cond(tf.equal(i % 2, 0), lambda: layer(h), lambda: h + 0.5)

    looped = tf.while_loop(lambda i, _: i < count, body, [0, x])[1]
    tf.identity(tf.cond(count > 2, lambda: -looped, lambda: looped), "y")
    graph_def = tf.train.export_meta_graph(strip_default_attrs=True).graph_def
    graph_def.ClearField("debug_info")
    tf.train.write_graph(graph_def, "frozen", "functional.pb", as_text=False)


def checkpoint_of_dtypes():
    values = {}
    for name in [
        "float16",
        "float32",
        "float64",
        "complex64",
        "complex128",
        "bool",
        "int8",
        "int16",
        "int32",
        "int64",
    ]:
        values[name] = data((2, 3), name, -100, 100)
    values["uint8"], values["uint16"] = (
        data((2, 3), "uint8", 0, 256),
        data((2, 3), "uint16", 0, 65536),
    )
    values["scalar"], values["empty"] = np.int64(2**53 + 1), np.zeros((0, 3), np.float32)
    values["special"] = np.array([np.inf, -np.inf, np.nan, 3e38], np.float32)
    values["text/scalar"] = b"one"
    values["text/matrix"] = [[b"", "na\u00efve".encode()], [b"\x00\xff\x00z", b"long " * 60]]
    for name, value in values.items():
        tf.Variable(value, name=name)
    with started() as session:
        save(session, "checkpoints/dtypes")


def checkpoint_in_shards():
    for shard in range(3):
        with tf.device(f"/cpu:{shard}"), tf.variable_scope(f"shard{shard}"):
            weight("kernel", (3, shard + 1))
            weight("bias", (shard + 1,))
    with started(config=tf.ConfigProto(device_count={"CPU": 3})) as session:
        save(session, "checkpoints/sharded", sharded=True)


def checkpoint_of_slices():
    tf.get_variable("embedding", (10, 4), partitioner=tf.fixed_size_partitioner(3))
    tf.get_variable("wide", (2, 6), partitioner=tf.fixed_size_partitioner(2, axis=1))
    with started() as session:
        save(session, "checkpoints/partitioned")


def checkpoint_of_many():
    """An index block holds 256 KiB, so long names fill three of them with few variables."""
    named = {
        f"layer_{i:04d}/{'inner_scope/' * 36}w": tf.Variable([i, -i], dtype=tf.int32)
        for i in range(1200)
    }
    with started() as session:
        save(session, "checkpoints/many", var_list=named)


def train_and_save(folder, loss, feed, keep):
    loss = tf.identity(loss, "loss")
    step = tf.train.get_or_create_global_step()
    train = tf.train.AdamOptimizer(0.03).minimize(loss, step, name="train")
    tf.add_to_collection("losses", loss)
    tf.add_to_collection("notes", "made for a test")
    tf.add_to_collection("sizes", 4)
    tf.add_to_collection("rates", 0.5)
    saver = tf.train.Saver(max_to_keep=keep, save_relative_paths=True)
    os.makedirs(folder)
    with started() as session:
        for _ in range(2):
            for _ in range(5):
                session.run(train, feed)
            saver.save(session, folder + "/model.ckpt", step)


def training_mlp():
    x, labels = (
        tf.placeholder(tf.float32, (None, 4), "x"),
        tf.placeholder(tf.int32, (None,), "labels"),
    )
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=mlp(x)[0])
    feed = {x: data((16, 4)), labels: data((16,), "int32", 0, 3)}
    train_and_save("training_mlp", tf.reduce_mean(losses), feed, keep=2)


def training_rnn():
    x, lengths, outputs, last = lstm()
    targets = tf.placeholder(tf.float32, (None, 2), "targets")
    features = last + tf.reduce_mean(outputs, 1)
    loss = tf.reduce_mean(tf.squared_difference(dense(features, 2, "head"), targets))
    feed = {x: data((4, 6, 3)), lengths: [6, 3, 1, 5], targets: data((4, 2))}
    train_and_save("training_rnn", loss, feed, keep=1)


def saved_model():
    saved = tf.saved_model
    examples = tf.placeholder(tf.string, (None,), "examples")
    parsed = tf.parse_example(examples, {"x": tf.FixedLenFeature((4,), tf.float32)})
    x = tf.identity(parsed["x"], "x")
    logits, probabilities, label = mlp(x)
    signatures = {
        "serving_default": saved.predict_signature_def(
            {"x": x}, {"probabilities": probabilities, "label": label}
        ),
        "classify": saved.classification_signature_def(examples, None, probabilities),
    }
    builder = saved.Builder("saved_model")
    with started() as session:
        builder.add_meta_graph_and_variables(
            session, ["serve"], signatures, strip_default_attrs=True
        )
    norm = tf.reduce_sum(tf.square(logits), 1, name="norm")
    builder.add_meta_graph(
        ["eval", "debug"], {"norm": saved.predict_signature_def({"x": x}, {"norm": norm})}
    )
    builder.save()


def records():
    os.makedirs("records")
    for name, kind in (("plain", ""), ("gzip", "GZIP"), ("zlib", "ZLIB")):
        with tf.io.TFRecordWriter(f"records/{name}.tfrecord", kind) as writer:
            for i in range(7):
                example = tf.train.Example()
                feature = example.features.feature
                feature["id"].int64_list.value.append((i - 2) * 2**33)
                feature["x"].float_list.value.extend(data((4,), seed=i))
                feature["words"].bytes_list.value.extend(b"w%d" % j for j in range(i % 3))
                writer.write(example.SerializeToString(deterministic=True))


def events():
    x = tf.placeholder(tf.float32, (None,), "x")
    tf.summary.scalar("mean", tf.reduce_mean(x))
    tf.summary.histogram("values", x)
    merged = tf.summary.merge_all()
    with tf.Session() as session, tf.summary.FileWriter("events", session.graph) as writer:
        for step in range(3):
            writer.add_summary(session.run(merged, {x: data((20,), seed=step)}), step * 10)
    (written,) = Path("events").iterdir()
    written.rename("events/events.out.tfevents.0.sample")


def main():
    root = Path(__file__).resolve().parent / "files"
    makers = [frozen_functional]
    if tensorflow.__version__.startswith("1."):
        makers = [
            frozen_mlp,
            frozen_cnn,
            frozen_lstm,
            frozen_cond,
            checkpoint_of_dtypes,
            checkpoint_in_shards,
            checkpoint_of_slices,
            checkpoint_of_many,
            training_mlp,
            training_rnn,
            saved_model,
            records,
            events,
        ]
        for folder in [
            "checkpoints",
            "training_mlp",
            "training_rnn",
            "saved_model",
            "records",
            "events",
        ]:
            shutil.rmtree(str(root / folder), ignore_errors=True)
    root.mkdir(exist_ok=True)
    os.chdir(str(root))
    for make in makers:
        with tf.Graph().as_default():
            tf.set_random_seed(1)
            make()


if __name__ == "__main__":
    main()
