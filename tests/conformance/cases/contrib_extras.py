"""The smaller parts of contrib: image, nn, lookup's older names, buckets, slim's input and others."""

import os
import tempfile

import numpy as np
from kit import add, case, data, error_of, run, static

IMAGES = data((2, 5, 6, 2))
TILT = [1.1, 0.2, -0.7, -0.1, 0.9, 0.6, 0.02, -0.03]
WARPS = {
    "rotate": lambda image, x, how: image.rotate(x, [0.3, -2.0], how),
    "rotate_a_matrix": lambda image, x, how: image.rotate(x[0, :, :, 0], 1.0, how),
    "translate_by_halves": lambda image, x, how: image.translate(x[0], [0.5, -1.5], how),
    "transform": lambda image, x, how: image.transform(x, TILT, how),
    "transform_to_a_size": lambda image, x, how: image.transform(x, TILT, how, [3, 8]),
}


def warped(warp, how):
    def observe(tf):
        x = tf.constant(IMAGES)
        y = warp(tf.contrib.image, x, how)
        pixels = warp(tf.contrib.image, tf.cast(x * 50 + 100, tf.uint8), "NEAREST")
        return static(y), run(tf, [y, tf.gradients(y * y, x)[0], pixels])

    return observe


for name, warp in WARPS.items():
    for how in ("NEAREST", "BILINEAR"):
        add("{}_{}".format(name, how.lower()), warped(warp, how))


@case
def a_point_at_infinity(tf):
    return run(tf, tf.contrib.image.transform(IMAGES, [1, 0, 0, 0, 1, 0, -1, 0]))


@case
def transforms_as_matrices(tf):
    image = tf.contrib.image
    turns = image.angles_to_projective_transforms([0.3, 1.0], 3.0, 4.0)
    shifts = image.translations_to_projective_transforms([[1.0, 2.0], [0.0, -3.0]])
    matrices = image.flat_transforms_to_matrices(TILT)
    both = image.compose_transforms(turns, shifts)
    return run(tf, [turns, shifts, matrices, both, image.matrices_to_flat_transforms(2 * matrices)])


@case
def dense_image_warp(tf):
    x, flow = tf.constant(IMAGES), tf.constant(data((2, 5, 6, 2), seed=1))
    y = tf.contrib.image.dense_image_warp(x, flow)
    return static(y), run(
        tf, [y] + [tf.convert_to_tensor(g) for g in tf.gradients(y * y, [x, flow])]
    )


@case
def alpha_dropout_with_a_graph_seed(tf):
    tf.set_random_seed(3)
    return run(tf, [tf.contrib.nn.alpha_dropout(data((4, 5)), keep) for keep in (0.6, 1.0, 0.8)])


@case
def activations_and_losses(tf):
    nn, x, p = tf.contrib.nn, tf.constant(data((3, 4))), tf.constant(data((3, 4), low=0, high=1))
    samples = ([0, 2], [[0.5]] * 3, [0.3, 0.2])
    return run(
        tf,
        [
            nn.scaled_softplus(x, 0.5),
            nn.scaled_softplus(x, 0.5, 1.0),
            nn.nth_element(x, 1),
            nn.nth_element(x, 1, reverse=True),
            nn.conv1d_transpose(x[None], data((2, 2, 4)), [1, 6, 2], 2),
            nn.deprecated_flipped_sigmoid_cross_entropy_with_logits(x, p),
            nn.deprecated_flipped_softmax_cross_entropy_with_logits(x, p),
            nn.deprecated_flipped_sparse_softmax_cross_entropy_with_logits(x, [0, 3, 1]),
            nn.sampled_sparse_softmax_loss(
                p, p[:, 0], tf.constant([[1], [2], [1]]), x, 2, 3, samples
            ),
        ],
    )


@case
def signal_is_the_same(tf):
    names = [name for name in dir(tf.contrib.signal) if name[0] != "_"]
    return {name: getattr(tf.contrib.signal, name) is getattr(tf.signal, name) for name in names}


@case
def older_names_of_lookups(tf):
    lookup, words = tf.contrib.lookup, tf.constant(["b", "z"])
    with tempfile.NamedTemporaryFile("w") as file, tf.Session() as session:
        print("a\nb", file=file, flush=True)
        found = [
            lookup.string_to_index(words, ["a", "b"], -5),
            lookup.index_to_string(tf.constant([1, 7], tf.int64), ["a", "b"], "?"),
            lookup.string_to_index_table_from_tensor(["a", "b"], 3).lookup(words),
            lookup.string_to_index_table_from_file(file.name, default_value=9).lookup(words),
        ]
        session.run(tf.tables_initializer())
        return session.run(found)


@case
def zero_initializer_runs_once(tf):
    zeros = tf.contrib.framework.zero_initializer(tf.Variable([1.0, 2.0]))
    with tf.Session() as session:
        return session.run(zeros), error_of(lambda: session.run(zeros))


@case
def squeezable_dimensions(tf):
    return run(tf, list(tf.contrib.framework.remove_squeezable_dimensions([[1], [2]], [3, 4])))


def example(tf, **features):
    kinds = {bytes: "bytes_list", int: "int64_list", float: "float_list"}
    lists = {
        key: tf.train.Feature(**{kinds[type(v[0])]: {"value": v}}) for key, v in features.items()
    }
    return tf.train.Example(features=tf.train.Features(feature=lists)).SerializeToString()


@case
def item_handlers(tf):
    items, pixels = tf.contrib.slim.tfexample_decoder, np.arange(12, dtype="uint8").reshape(2, 2, 3)
    png = run(tf, tf.image.encode_png(pixels))
    record = example(
        tf, png=[png], two=[png, png], kind=[b"png"], bare=[pixels.tobytes()], raw=[b"raw"],
        values=[1.0, 2.0], indices=[0, 3], size=[2, 1], word=[b"b"],
    )  # fmt: skip
    features = {key: tf.FixedLenFeature([], tf.string) for key in ("png", "kind", "bare", "raw")}
    features.update(two=tf.FixedLenFeature([2], tf.string), word=tf.VarLenFeature(tf.string))
    features.update({key: tf.VarLenFeature(tf.float32) for key in ("values", "absent")})
    features.update({key: tf.VarLenFeature(tf.int64) for key in ("indices", "size")})
    handlers = {
        "image": items.Image("png", "kind"),
        "images": items.Image("two", "kind", repeated=True),
        "raw": items.Image("bare", "raw", shape=[2, 2, 3]),
        "column": items.Tensor("values", shape_keys="size"),
        "row": items.Tensor("values", shape=[1, 2]),
        "boxes": items.BoundingBox(["ues"] * 4, "val"),
        "sparse": items.SparseTensor(shape=[5], densify=True, default_value=-1),
        "backup": items.BackupHandler(items.Tensor("absent"), items.Tensor("values")),
        "id": items.LookupTensor("word", tf.contrib.lookup.index_table_from_tensor(["a", "b"])),
        "sum": items.ItemHandlerCallback("size", lambda given: tf.reduce_sum(given["size"].values)),
    }
    decoder = items.TFExampleDecoder(features, handlers)
    with tf.Session() as session:
        decoded = decoder.decode(record)
        session.run(tf.tables_initializer())
        return static(decoded[0]), dict(zip(decoder.list_items(), session.run(decoded)))


def write_records(tf, folder):
    for part in range(2):
        with tf.python_io.TFRecordWriter(os.path.join(folder, "part{}".format(part))) as writer:
            for label in range(3):
                writer.write(example(tf, label=[3 * part + label]))
    return os.path.join(folder, "part*")


@case
def a_provider_reads_each_record_once(tf):
    slim = tf.contrib.slim
    features, label = (
        {"label": tf.FixedLenFeature([], tf.int64)},
        slim.tfexample_decoder.Tensor("label"),
    )
    decoder = slim.tfexample_decoder.TFExampleDecoder(features, {"label": label})
    with tempfile.TemporaryDirectory() as folder, tf.Session() as session:
        dataset = slim.dataset.Dataset(
            write_records(tf, folder), tf.TFRecordReader, decoder, 6, {}, classes=7
        )
        provider = slim.dataset_data_provider.DatasetDataProvider(
            dataset, num_readers=2, num_epochs=1
        )
        next_label = slim.prefetch_queue.prefetch_queue(provider.get(["label"])).dequeue()
        count = len(tf.get_default_graph().get_operations())
        session.run(tf.local_variables_initializer())
        with slim.queues.QueueRunners(session):
            labels = sorted(session.run(next_label) for _ in range(provider.num_samples()))
            errors = [
                error_of(lambda: session.run(next_label)),
                error_of(slim.queues.QueueRunners(session).__enter__),
                error_of(lambda: provider.get(["image"])),
            ]
        return count, labels, errors, list(provider.list_items()), dataset.classes


@case
def readers_of_several_files(tf):
    readers = tf.contrib.slim.parallel_reader
    with tempfile.TemporaryDirectory() as folder, tf.Session() as session:
        files = sorted(readers.get_data_files(write_records(tf, folder)))
        _, first = readers.single_pass_read(files, tf.TFRecordReader)
        reader = readers.ParallelReader(
            tf.TFRecordReader, tf.FIFOQueue(9, [tf.string] * 2, [[], []]), 2
        )
        _, records = reader.read_up_to(tf.train.string_input_producer(files, 1), 9)
        counts = [reader.num_records_produced(), reader.num_work_units_completed()]
        session.run(tf.local_variables_initializer())
        with tf.contrib.slim.queues.QueueRunners(session):
            seen = [session.run(first), sorted(session.run(records)), session.run(counts)]
        return seen, error_of(lambda: readers.get_data_files(folder + "/none*"))


def bucketed(batch_size, **options):
    def observe(tf):
        length = tf.train.input_producer(
            [1, 4, 2, 5, 6, 1, 3, 2], num_epochs=1, shuffle=False
        ).dequeue()
        if "keep_input" in options:
            options["keep_input"] = length < 6
        lengths, batch = tf.contrib.training.bucket_by_sequence_length(
            length,
            {"x": tf.range(length) + 1, "n": length},
            batch_size,
            [3],
            dynamic_pad=True,
            **options,
        )
        batches = []
        with tf.Session() as session:
            session.run(tf.local_variables_initializer())
            with tf.contrib.slim.queues.QueueRunners(session):
                while not error_of(lambda: batches.append(session.run([lengths, batch["x"]]))):
                    pass
        return static(batch["x"]), sorted(batches, key=lambda pair: pair[0].tolist())

    return observe


add("buckets", bucketed(2))
add("buckets_with_smaller_last_batches", bucketed(3, allow_smaller_final_batch=True))
add("buckets_of_some_examples", bucketed([2, 3], keep_input=None))


@case
def nodes_of_buckets(tf):
    training, counts = tf.contrib.training, []
    x, number = tf.placeholder(tf.int32, [None]), tf.placeholder(tf.int32, [])
    shapes = [static(each) for each in training.bucket([x], number, 4, 2, dynamic_pad=True)]
    counts.append(len(x.graph.get_operations()))
    training.bucket_by_sequence_length(number, [x, number], 4, [3, 5, 9], dynamic_pad=True)
    return shapes, counts + [len(x.graph.get_operations())]


def stepped(name):
    def observe(tf):
        tf.set_random_seed(2)
        cell = getattr(tf.contrib.cudnn_rnn, name)(3)
        outputs, _ = tf.nn.static_rnn(cell, tf.unstack(data((3, 2, 4))), dtype=tf.float32)
        names = [v.name for v in tf.global_variables()]
        return names, len(tf.get_default_graph().get_operations()), run(tf, outputs)

    return observe


add("cudnn_compatible_lstm", stepped("CudnnCompatibleLSTMCell"))
add("cudnn_compatible_gru", stepped("CudnnCompatibleGRUCell"))


@case
def stateless_draws(tf):
    stateless = tf.contrib.stateless
    draws = [
        stateless.stateless_random_normal,
        stateless.stateless_random_uniform,
        stateless.stateless_truncated_normal,
    ]
    return run(
        tf,
        [draw([3], [1, 2]) for draw in draws]
        + [stateless.stateless_multinomial([[0.0, 1.0]], 5, [1, 2])],
    )


@case
def recompute_grad_shares_its_variables(tf):
    calls, x = [], tf.constant(data((2, 3)))

    @tf.contrib.layers.recompute_grad
    def block(x, is_recomputing=False):
        calls.append(is_recomputing)
        start = tf.constant_initializer(data((3, 2), seed=1))
        return tf.contrib.layers.fully_connected(x, 2, weights_initializer=start, scope="dense")

    with tf.variable_scope("net", use_resource=True):
        with tf.contrib.slim.arg_scope([tf.contrib.layers.fully_connected], activation_fn=tf.tanh):
            y = block(x)
    gradients = tf.gradients(y, [x] + tf.global_variables())
    return calls, run(tf, [y] + gradients)
