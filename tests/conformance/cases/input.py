"""Input pipelines: tf.data, queues and their runners, readers, and record parsing."""

import gzip
import importlib
import pathlib
import struct
import threading

import numpy as np
from kit import add, case, data, error_of, run, static

ROWS, LABELS = data((7, 3)), np.arange(7)
CSV = b'id,name,score\r\n1,"Smith, J",2.5\r\n2,,\r\n3,"say ""hi""",-1e2'


def drain(tf, session, fetches, feed=None):
    """Fetch until the input runs out."""
    seen = []
    while len(seen) < 500:
        try:
            seen.append(session.run(fetches, feed))
        except tf.errors.OutOfRangeError:
            return seen
    raise AssertionError("the input never ended")


def elements(tf, source):
    iterator = source.make_initializable_iterator()
    with tf.Session() as session:
        session.run([iterator.initializer, tf.tables_initializer()])
        return drain(tf, session, iterator.get_next())


def dataset(name, build):
    """Register the static shapes and the elements of `build(tf, tf.data.Dataset)`."""

    def observe(tf):
        source = build(tf, tf.data.Dataset)
        element = source.make_initializable_iterator().get_next()
        return [static(t) for t in tf.nest.flatten(element) if isinstance(t, tf.Tensor)], elements(
            tf, source
        )

    add("dataset_" + name, observe)


def with_runners(tf, fetches, count=None):
    """Start the queue runners and fetch `count` times, or until the input runs out."""
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(sess=session, coord=coordinator)
        try:
            return (
                drain(tf, session, fetches)
                if count is None
                else [session.run(fetches) for _ in range(count)]
            )
        finally:
            coordinator.request_stop()
            coordinator.join(threads)


def written(name, contents):
    with open(name, "wb") as file:
        file.write(contents)
    return name


def feature(tf, values):
    if isinstance(values[0], bytes):
        return tf.train.Feature(bytes_list=tf.train.BytesList(value=values))
    if isinstance(values[0], float):
        return tf.train.Feature(float_list=tf.train.FloatList(value=values))
    return tf.train.Feature(int64_list=tf.train.Int64List(value=values))


def example(tf, **features):
    return tf.train.Example(
        features=tf.train.Features(feature={k: feature(tf, v) for k, v in features.items()})
    ).SerializeToString()


def records(tf, options=None):
    with tf.python_io.TFRecordWriter("data.tfrecords", options) as writer:
        for i in range(5):
            writer.write(
                example(tf, label=[i], pixels=[ROWS[i].tobytes()], words=list(range(i + 1)))
            )
    return "data.tfrecords"


def parse_record(tf, record):
    parsed = tf.parse_single_example(
        record,
        {"label": tf.FixedLenFeature([], tf.int64), "pixels": tf.FixedLenFeature([], tf.string)},
    )
    return tf.reshape(tf.decode_raw(parsed["pixels"], tf.float32), [3]), parsed["label"]


# Datasets.

dataset("slices", lambda tf, D: D.from_tensor_slices((ROWS, LABELS)))
dataset(
    "slices_of_a_dict",
    lambda tf, D: D.from_tensor_slices(({"x": ROWS[:2], "name": ["a", "b"]}, [1, 2])),
)
dataset("from_tensors", lambda tf, D: D.from_tensors((ROWS, 1)).repeat(2))
dataset("range_skip_take", lambda tf, D: D.range(2, 40, 3).skip(2).take(4))
dataset("empty", lambda tf, D: D.from_tensor_slices(ROWS[:0]).batch(2).repeat(3))
dataset(
    "generator",
    lambda tf, D: D.from_generator(
        lambda: (([1.5] * i, "n%d" % i) for i in range(3)), (tf.float32, tf.string), ([None], [])
    ).repeat(2),
)
dataset(
    "map",
    lambda tf, D: D.from_tensor_slices((ROWS, LABELS)).map(
        lambda x, y: {"x": x * 2, "y": tf.one_hot(y, 7)}
    ),
)
dataset(
    "parallel_map_keeps_order",
    lambda tf, D: (
        D.range(33)
        .map(lambda i: i * i, num_parallel_calls=4)
        .batch(11)
        .prefetch(tf.data.experimental.AUTOTUNE)
    ),
)
dataset(
    "map_py_func",
    lambda tf, D: D.range(3).map(
        lambda i: tuple(
            tf.py_func(lambda n: (np.ones(n, np.float32), n + 1), [i], [tf.float32, tf.int64])
        )
    ),
)
dataset(
    "map_with_control_flow",
    lambda tf, D: D.range(5).map(
        lambda i: tf.cond(
            i > 2, lambda: -i, lambda: tf.while_loop(lambda v: v < 9, lambda v: v * 2 + 1, [i])
        )
    ),
)
dataset("filter", lambda tf, D: D.range(10).filter(lambda i: tf.equal(i % 3, 0)))
dataset("batch", lambda tf, D: D.from_tensor_slices((ROWS, LABELS)).batch(3).prefetch(1))
dataset(
    "batch_drop_remainder", lambda tf, D: D.from_tensor_slices(ROWS).batch(3, drop_remainder=True)
)
dataset(
    "repeat_before_and_after_batch",
    lambda tf, D: D.range(5).repeat(2).batch(3).concatenate(D.range(5).batch(3).repeat(2)),
)
dataset("endless_repeat", lambda tf, D: D.range(3).repeat().take(8))
dataset(
    "padded_batch",
    lambda tf, D: D.range(5).map(lambda i: (tf.range(i), i)).padded_batch(2, ([None], [])),
)
dataset(
    "padded_batch_values",
    lambda tf, D: (
        D.from_tensor_slices(["a b", "c", "d e f"])
        .map(lambda s: tf.string_split([s]).values)
        .padded_batch(2, [4], "<pad>")
    ),
)
dataset("zip", lambda tf, D: D.zip((D.range(3), D.from_tensor_slices((ROWS, LABELS)))))
dataset("flat_map", lambda tf, D: D.range(4).flat_map(lambda i: D.range(i)))
dataset(
    "interleave",
    lambda tf, D: D.range(1, 5).interleave(
        lambda i: D.from_tensors(i).repeat(i), cycle_length=2, block_length=2
    ),
)
dataset(
    "shard_cache_unbatch",
    lambda tf, D: (
        D.range(9).shard(2, 1).cache().batch(3).apply(tf.data.experimental.unbatch()).repeat(2)
    ),
)
dataset(
    "map_and_batch",
    lambda tf, D: D.range(5).apply(tf.data.experimental.map_and_batch(lambda i: i + 1, 2)),
)
dataset(
    "text_lines",
    lambda tf, D: tf.data.TextLineDataset(
        [written("a.txt", b"one\r\n\ntwo\n"), written("b.txt", b"three")]
    ),
)
dataset(
    "csv_lines",
    lambda tf, D: (
        tf.data.TextLineDataset(written("a.csv", CSV))
        .skip(1)
        .map(lambda s: tf.decode_csv(s, [[0], ["?"], [0.5]]))
    ),
)
dataset(
    "tfrecords",
    lambda tf, D: (
        tf.data.TFRecordDataset([records(tf)]).map(lambda r: parse_record(tf, r)).batch(2)
    ),
)
dataset(
    "tfrecords_gzip_sparse",
    lambda tf, D: (
        tf.data.TFRecordDataset(records(tf, tf.python_io.TFRecordOptions("GZIP")), "GZIP")
        .map(lambda r: tf.parse_single_example(r, {"words": tf.VarLenFeature(tf.int64)}))
        .batch(3)
    ),
)
dataset(
    "fixed_length_records",
    lambda tf, D: tf.data.FixedLengthRecordDataset(
        written("a.bin", b"HHabcdefghiF"), 3, header_bytes=2, footer_bytes=1
    ),
)
dataset(
    "list_files",
    lambda tf, D: (
        [written(n, n.encode()) for n in ("b.txt", "a.txt", "c.bin")]
        and D.list_files("*.txt", shuffle=False).map(tf.read_file)
    ),
)


@case
def shuffle_permutes_each_epoch_within_its_buffer(tf):
    first, second = [
        [int(i) for i in epoch]
        for epoch in elements(tf, tf.data.Dataset.range(60).shuffle(8).batch(60).repeat(2))
    ]
    return (
        sorted(first),
        sorted(second),
        first != second,
        all(v < i + 8 for i, v in enumerate(first)),
    )


@case
def dataset_describes_its_elements(tf):
    source = tf.data.Dataset.from_tensor_slices({"x": ROWS, "y": LABELS}).batch(2)
    described = [
        {k: t.name for k, t in source.output_types.items()},
        {k: s.as_list() for k, s in tf.data.get_output_shapes(source).items()},
    ]
    return described, error_of(lambda: tf.data.Dataset.from_tensor_slices((ROWS, LABELS[:3])))


@case
def dataset_errors_reach_the_caller(tf):
    Dataset = tf.data.Dataset
    sources = [
        Dataset.range(3).map(tf.range).batch(3),
        Dataset.from_tensors("x").map(tf.string_to_number),
        tf.data.TextLineDataset("absent.txt"),
        tf.data.TFRecordDataset(written("bad.tfrecords", b"not a record file at all")),
    ]
    return [error_of(lambda: elements(tf, s)) for s in sources]


# Iterators.


@case
def one_shot_advances_once_per_run_and_per_session(tf):
    element = tf.data.make_one_shot_iterator(tf.data.Dataset.range(3)).get_next()
    with tf.Session() as first, tf.Session() as second:
        return (
            drain(tf, first, [element, element * 10]),
            error_of(lambda: first.run(element)),
            second.run(element),
            second.run(element + 1, {element: 7}),
            second.run(element),
        )


@case
def initializable_iterator_takes_feeds(tf):
    rows, size = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.int64, ())
    iterator = tf.data.Dataset.from_tensor_slices(rows).batch(size).make_initializable_iterator()
    element = iterator.get_next()
    with tf.Session() as session:
        early = error_of(lambda: session.run(element))
        return early, [
            (
                session.run(iterator.initializer, {rows: ROWS[:n], size: n - 2}),
                drain(tf, session, element),
            )
            for n in (7, 3)
        ]


@case
def reinitializable_iterator_switches_datasets(tf):
    train, test = tf.data.Dataset.range(5).batch(2), tf.data.Dataset.range(10, 13).batch(3)
    iterator = tf.data.Iterator.from_structure(train.output_types, train.output_shapes)
    element = iterator.get_next()
    with tf.Session() as session:
        seen = [
            (session.run(iterator.make_initializer(d)), session.run(element))
            for d in (train, test, train)
        ]
        return (
            seen,
            drain(tf, session, element),
            error_of(lambda: iterator.make_initializer(tf.data.Dataset.from_tensors([1.0]))),
        )


@case
def feedable_iterator_keeps_each_position(tf):
    handle = tf.placeholder(tf.string, ())
    element = tf.data.Iterator.from_string_handle(handle, tf.int64, tf.TensorShape([])).get_next()
    with tf.Session() as session:
        handles = [
            session.run(tf.data.Dataset.range(n, n + 5).make_one_shot_iterator().string_handle())
            for n in (0, 100)
        ]
        return [session.run(element, {handle: handles[i]}) for i in (0, 0, 1, 0, 1)]


@case
def map_captures_tensors_and_tables(tf):
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), 0)
    scale = tf.constant(5) * 2
    return elements(
        tf,
        tf.data.Dataset.from_tensor_slices(["b", "x", "a"]).map(lambda s: table.lookup(s) * scale),
    )


# Queues.


@case
def fifo_queue(tf):
    queue = tf.FIFOQueue(3, tf.float32)
    increment = queue.enqueue([queue.dequeue() + 1])
    with tf.Session() as session:
        session.run(queue.enqueue_many(([0.1, 0.2, 0.3],)))
        increment.run()
        increment.run()
        return session.run(queue.size()), [session.run(queue.dequeue()) for _ in range(3)]


@case
def closed_queue_drains_then_ends(tf):
    queue = tf.FIFOQueue(9, [tf.float32, tf.int64], shapes=[[3], []])
    fill, many, rest = (
        queue.enqueue_many([ROWS, LABELS]),
        queue.dequeue_many(4),
        queue.dequeue_up_to(4),
    )
    with tf.Session() as session:
        fill.run()
        queue.close().run()
        return (
            [static(t) for t in many + rest],
            error_of(fill.run),
            session.run(many),
            drain(tf, session, rest),
            session.run(queue.is_closed()),
        )


@case
def padding_queue_with_names(tf):
    queue, words = (
        tf.PaddingFIFOQueue(5, [tf.int32], [[None]], names=["words"]),
        tf.placeholder(tf.int32, [None]),
    )
    put = queue.enqueue({"words": words})
    with tf.Session() as session:
        for value in ([1], [2, 3, 4], []):
            put.run({words: value})
        return session.run(queue.dequeue_many(3))


@case
def random_shuffle_queue(tf):
    queue = tf.RandomShuffleQueue(50, 10, tf.int32, shapes=[[]])
    with tf.Session() as session:
        queue.enqueue_many([tf.range(40)]).run()
        first = session.run(queue.dequeue_many(30)).tolist()
        queue.close().run()
        return first != sorted(first), sorted(first + session.run(queue.dequeue_many(10)).tolist())


@case
def a_thread_feeds_a_small_queue(tf):
    queue, value = tf.FIFOQueue(2, tf.int32, shapes=[[]]), tf.placeholder(tf.int32, ())
    put, close, batch = queue.enqueue(value), queue.close(), queue.dequeue_many(5)
    with tf.Session() as session:
        producer = threading.Thread(
            target=lambda: [session.run(put, {value: i}) for i in range(17)] + [session.run(close)],
            daemon=True,
        )
        producer.start()
        seen = drain(tf, session, batch)
        producer.join()
        return seen


@case
def close_cancels_a_blocked_enqueue(tf):
    queue, outcome = tf.FIFOQueue(1, tf.int32), []
    put, cancel = queue.enqueue(1), queue.close(cancel_pending_enqueues=True)
    with tf.Session() as session:
        put.run()
        blocked = threading.Thread(
            target=lambda: outcome.append(error_of(lambda: session.run(put))), daemon=True
        )
        blocked.start()
        blocked.join(0.3)
        waiting = blocked.is_alive()
        cancel.run()
        blocked.join()
    return waiting, outcome


@case
def blocked_dequeue_times_out(tf):
    element = tf.FIFOQueue(1, tf.int32).dequeue()
    with tf.Session() as session:
        return error_of(lambda: session.run(element, options=tf.RunOptions(timeout_in_ms=100)))


# Coordinator, queue runners and readers.


@case
def coordinator_passes_on_a_thread_error(tf):
    coordinator = tf.train.Coordinator()

    def fail():
        with coordinator.stop_on_exception():
            raise KeyError("lost")

    threads = [threading.Thread(target=f, daemon=True) for f in (coordinator.wait_for_stop, fail)]
    before = coordinator.should_stop()
    for thread in threads:
        thread.start()
    return before, error_of(lambda: coordinator.join(threads)), coordinator.should_stop()


@case
def own_queue_runner(tf):
    queue = tf.FIFOQueue(2, tf.int64)
    tf.train.add_queue_runner(
        tf.train.QueueRunner(queue, [queue.enqueue(tf.Variable(0, dtype=tf.int64).count_up_to(6))])
    )
    return len(tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS)), with_runners(tf, queue.dequeue())


@case
def string_input_producer_counts_epochs(tf):
    name = tf.train.string_input_producer(["a", "b", "c"], num_epochs=2, shuffle=False).dequeue()
    return [v.name for v in tf.local_variables()], with_runners(tf, name)


@case
def range_input_producer_never_ends(tf):
    return with_runners(tf, tf.train.range_input_producer(3, shuffle=False).dequeue(), 8)


def batches(**options):
    def observe(tf):
        batch = tf.train.batch(
            tf.train.slice_input_producer([ROWS, LABELS], num_epochs=1, shuffle=False), 3, **options
        )
        return [static(t) for t in batch], with_runners(tf, batch)

    return observe


add("batch_drops_the_remainder", batches())
add("batch_allows_a_smaller_end", batches(allow_smaller_final_batch=True))


@case
def batch_pads_dynamically(tf):
    length = tf.train.range_input_producer(4, num_epochs=1, shuffle=False).dequeue()
    return with_runners(
        tf, tf.train.batch({"steps": tf.range(length + 1), "n": length}, 2, dynamic_pad=True)
    )


@case
def shuffle_batch_keeps_rows_together(tf):
    pair = tf.train.slice_input_producer([np.arange(40), np.arange(40) * 2], num_epochs=1)
    a, b = np.hstack(
        with_runners(
            tf, tf.train.shuffle_batch(pair, 8, capacity=30, min_after_dequeue=10, num_threads=2)
        )
    )
    return np.sort(a), bool((b == 2 * a).all()), bool((a != np.sort(a)).any())


def files(tf, *names):
    return tf.train.string_input_producer(list(names), num_epochs=1, shuffle=False)


@case
def text_line_reader_with_csv(tf):
    key, line = tf.TextLineReader(skip_header_lines=1).read(
        files(tf, written("a.csv", CSV), written("b.csv", b"header\n4,x,0\n"))
    )
    return with_runners(tf, [key, tf.decode_csv(line, [[0], [""], [0.5]])])


@case
def tfrecord_reader_into_batches(tf):
    _, record = tf.TFRecordReader().read(files(tf, records(tf)))
    return with_runners(tf, tf.train.batch(parse_record(tf, record), 2))


@case
def whole_file_and_fixed_length_readers(tf):
    names = written("a.bin", b"abcdef"), written("b.bin", b"ghi")
    return with_runners(tf, list(tf.WholeFileReader().read(files(tf, *names)))), with_runners(
        tf, tf.FixedLengthRecordReader(3).read(files(tf, *names))[1]
    )


@case
def match_filenames_once(tf):
    for name in ("b.csv", "a.csv", "c.txt"):
        written(name, b"")
    return sorted(n.split(b"/")[-1] for n in run(tf, tf.train.match_filenames_once("*.csv")))


# Parsing.


@case
def decode_csv_options(tf):
    defaults = [tf.constant([], tf.int64), ["none"], tf.constant([1.5], tf.float64)]
    return run(
        tf,
        [
            tf.decode_csv(["1;a b;", ' 2 ;"x;y";3'], defaults, field_delim=";"),
            tf.decode_csv(
                '"a,NA,7', [[""], [9]], use_quote_delim=False, na_value="NA", select_cols=[0, 1]
            ),
        ],
    )


@case
def decode_csv_refuses_bad_lines(tf):
    return [
        error_of(lambda: run(tf, tf.decode_csv(line, [tf.constant([], tf.int32), [0.0]])))
        for line in ("1,2", "1", "1,2,3", ",2", "x,2", "1.5,2", '1,"2')
    ]


@case
def decode_raw(tf):
    raw = [bytes(range(8)), bytes(range(100, 108))]
    tensors = [tf.decode_raw(raw, t) for t in (tf.uint8, tf.int16, tf.int64)] + [
        tf.decode_raw(raw[0], tf.int32, little_endian=False)
    ]
    return (
        [static(t) for t in tensors],
        run(tf, tensors),
        error_of(lambda: run(tf, tf.decode_raw(b"abc", tf.int32))),
    )


@case
def example_proto_round_trip(tf):
    built = tf.train.Example()
    built.features.feature["n"].int64_list.value.extend([1, -2, 2**40])
    parsed = tf.train.Example.FromString(example(tf, x=[0.5, 2.0], s=[b"\x00\xff"]))
    features = parsed.features.feature
    return (
        built.SerializeToString(),
        sorted(features),
        list(features["x"].float_list.value),
        features["s"].bytes_list.value[0],
        features["x"].WhichOneof("kind"),
    )


@case
def parse_example(tf):
    serialized = [
        example(tf, x=[1.0, 2.0, 3.0, 4.0], tags=[b"a", b"b"], n=[3], steps=[1, 2]),
        example(tf, x=[5.0, 6.0, 7.0, 8.0], steps=[3]),
    ]
    spec = {
        "x": tf.FixedLenFeature([2, 2], tf.float32),
        "n": tf.FixedLenFeature([], tf.int64, -1),
        "tags": tf.VarLenFeature(tf.string),
        "steps": tf.FixedLenSequenceFeature([], tf.int64, allow_missing=True),
    }
    parsed = tf.parse_example(serialized, spec)
    return static(parsed["x"]), run(tf, [parsed, tf.io.parse_single_example(serialized[1], spec)])


@case
def parse_refuses_mismatches(tf):
    attempts = [
        example(tf, other=[1]),
        example(tf, n=[1, 2]),
        example(tf, n=[1.0]),
        b"not an example",
    ]
    return [
        error_of(
            lambda: run(tf, tf.parse_single_example(s, {"n": tf.FixedLenFeature([], tf.int64)}))
        )
        for s in attempts
    ]


@case
def parse_sequence_example(tf):
    steps = tf.train.FeatureList(feature=[feature(tf, [i, i * i]) for i in range(3)])
    proto = tf.train.SequenceExample(
        context=tf.train.Features(feature={"n": feature(tf, [3])}),
        feature_lists=tf.train.FeatureLists(feature_list={"steps": steps}),
    )
    return run(
        tf,
        tf.parse_single_sequence_example(
            proto.SerializeToString(),
            {"n": tf.FixedLenFeature([], tf.int64)},
            {"steps": tf.FixedLenSequenceFeature([2], tf.int64)},
        ),
    )


@case
def tfrecord_file_format(tf):
    with tf.io.TFRecordWriter("a.tfrecords") as writer:
        for record in (b"", b"abc", bytes(range(33))):
            writer.write(record)
    with open("a.tfrecords", "rb") as file:
        return file.read(), list(tf.python_io.tf_record_iterator("a.tfrecords"))


# The MNIST reader of the tutorials.


@case
def mnist_reads_files_already_on_disk(tf):
    for part, count in (("train", 9), ("t10k", 2)):
        written(
            part + "-images-idx3-ubyte.gz",
            gzip.compress(
                struct.pack(">4I", 2051, count, 2, 3) + data((count, 6), "uint8", 0, 256).tobytes()
            ),
        )
        written(
            part + "-labels-idx1-ubyte.gz",
            gzip.compress(struct.pack(">2I", 2049, count) + bytes(range(count))),
        )
    input_data = importlib.import_module(
        tf.__name__.split(".")[0] + ".examples.tutorials.mnist.input_data"
    )
    options = dict(validation_size=2, source_url=pathlib.Path.cwd().as_uri() + "/")
    flat, square = (
        input_data.read_data_sets(".", one_hot=True, **options),
        input_data.read_data_sets(".", reshape=False, **options),
    )
    epoch = flat.train.next_batch(7)[1].argmax(1)
    in_order = [square.train.next_batch(4, shuffle=False)[1] for _ in range(3)]
    return (
        flat.test.images,
        flat.test.labels,
        flat.train.num_examples,
        np.sort(epoch),
        square.validation.images,
        in_order,
        square.train.epochs_completed,
    )
