"""Queues, readers and parsers beyond the usual calls: seeded orders, node counts and odd input."""

import gzip
import zlib

import numpy as np
from kit import add, case, error_of, run, static


def drain(tf, session, fetches):
    seen = []
    while len(seen) < 500:
        try:
            seen.append(session.run(fetches))
        except tf.errors.OutOfRangeError:
            return seen
    raise AssertionError("the input never ended")


def with_runners(tf, fetches):
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        coordinator = tf.train.Coordinator()
        tf.train.start_queue_runners(session, coordinator)
        try:
            return drain(tf, session, fetches)
        finally:
            coordinator.request_stop()
            coordinator.join()


def written(name, contents):
    with open(name, "wb") as file:
        file.write(contents)
    return name


def feature(tf, values):
    if values is None:
        return tf.train.Feature()
    if values and isinstance(values[0], bytes):
        return tf.train.Feature(bytes_list={"value": values})
    if values and isinstance(values[0], float):
        return tf.train.Feature(float_list={"value": values})
    return tf.train.Feature(int64_list={"value": values})


def features(tf, values):
    return tf.train.Features(feature={key: feature(tf, v) for key, v in values.items()})


def example(tf, **values):
    return tf.train.Example(features=features(tf, values)).SerializeToString()


def sequence(tf, context, **lists):
    steps = {k: tf.train.FeatureList(feature=[feature(tf, s) for s in v]) for k, v in lists.items()}
    lists = tf.train.FeatureLists(feature_list=steps)
    return tf.train.SequenceExample(
        context=features(tf, context), feature_lists=lists
    ).SerializeToString()


def outcome(tf, build):
    return error_of(lambda: run(tf, build())) or run(tf, build())


def described(tf, value):
    if isinstance(value, dict):
        return {key: described(tf, item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [described(tf, item) for item in value]
    if isinstance(value, tf.SparseTensor):
        return described(tf, [value.indices, value.values, value.dense_shape])
    return static(value) if isinstance(value, tf.Tensor) else None


# The nodes that each call adds.


def pair(tf):
    return tf.constant([1.0, 2.0])


def strings(tf, *shape):
    return tf.placeholder(tf.string, shape)


def dense_spec(tf):
    return {
        "b/x y": tf.FixedLenFeature([2], tf.float32, [1.0, 2.0]),
        "a": tf.FixedLenFeature([], tf.int64),
        "v": tf.VarLenFeature(tf.string),
    }


def padded_spec(tf):
    return {
        "s": tf.FixedLenSequenceFeature([2], tf.int64, True),
        "t": tf.FixedLenSequenceFeature([], tf.string, True, "x"),
    }


def list_spec(tf):
    return {"s": tf.FixedLenSequenceFeature([2], tf.int64, True), "w": tf.VarLenFeature(tf.int64)}


def staged(tf):
    area = tf.contrib.staging.StagingArea([tf.float32], [[2]])
    return area.put([pair(tf)]), area.get(), area.peek(0), area.size(), area.clear()


def accumulated(tf):
    accumulator = tf.ConditionalAccumulator(tf.float32, [2])
    return (
        accumulator.apply_grad([1.0, 2.0]),
        accumulator.num_accumulated(),
        accumulator.set_global_step(1),
        accumulator.take_grad(1),
    )


CALLS = {
    "string_input_producer": lambda tf: tf.train.string_input_producer(["a", "b"], num_epochs=2),
    "range_input_producer": lambda tf: tf.train.range_input_producer(3, seed=1, name="ids"),
    "slice_input_producer": lambda tf: tf.train.slice_input_producer([np.ones((3, 2)), [1, 2, 3]]),
    "input_producer": lambda tf: tf.train.input_producer([[1, 2]], shuffle=False),
    "match_filenames_once": lambda tf: tf.train.match_filenames_once("*"),
    "batch": lambda tf: tf.train.batch([pair(tf), 3], 2),
    "batch_of_a_dict": lambda tf: tf.train.batch(
        {"b": pair(tf), "a": pair(tf)},
        2,
        2,
        enqueue_many=True,
        dynamic_pad=True,
        allow_smaller_final_batch=True,
        name="n",
    ),
    "batch_join": lambda tf: tf.train.batch_join([[pair(tf)], [pair(tf)]], 2),
    "shuffle_batch": lambda tf: tf.train.shuffle_batch([pair(tf)], 2, 10, 4),
    "shuffle_batch_join": lambda tf: tf.train.shuffle_batch_join(
        [[pair(tf)], [pair(tf)]], 2, 10, 4, shared_name="q"
    ),
    "maybe_batch": lambda tf: tf.train.maybe_batch([pair(tf)], tf.placeholder(tf.bool, []), 2),
    "maybe_batch_many": lambda tf: tf.train.maybe_batch(
        [pair(tf)], tf.placeholder(tf.bool, [2]), 2, enqueue_many=True
    ),
    "reader": lambda tf: tf.TextLineReader().read_up_to(tf.FIFOQueue(1, tf.string), 3),
    "decode_csv": lambda tf: tf.decode_csv(strings(tf), [[0], ["a"]]),
    "parse_example": lambda tf: tf.parse_example(
        strings(tf, None), {**dense_spec(tf), **padded_spec(tf)}
    ),
    "parse_single_example": lambda tf: tf.parse_single_example(
        strings(tf), {**dense_spec(tf), **padded_spec(tf)}
    ),
    "parse_single_sequence_example": lambda tf: tf.parse_single_sequence_example(
        strings(tf), dense_spec(tf), list_spec(tf)
    ),
    "parse_sequence_example": lambda tf: tf.io.parse_sequence_example(
        strings(tf, 4), {"a": tf.FixedLenFeature([], tf.int64)}, list_spec(tf)
    ),
    "staging_area": staged,
    "accumulator": accumulated,
}


def nodes_of(call):
    def observe(tf):
        tf.set_random_seed(7)
        result = described(tf, call(tf))
        ops = tf.get_default_graph().get_operations()
        seeds = [[op.get_attr("seed"), op.get_attr("seed2")] for op in ops if "Shuffle" in op.type]
        return result, sorted([op.name, op.type] for op in ops), seeds

    return observe


for _name, _call in CALLS.items():
    add("nodes_of_" + _name, nodes_of(_call))


@case
def count_of_nodes_with_sparse_tensors(tf):
    counts = []
    for many in (False, True):
        batch = tf.train.batch(
            [tf.SparseTensor([[0, 1]], [1.0], [2, 3]), pair(tf)], 2, enqueue_many=many
        )
        counts.append([len(tf.get_default_graph().get_operations()), described(tf, batch)])
    return counts


# Queues.


@case
def seeded_shuffle_queue(tf):
    queue = tf.RandomShuffleQueue(50, 3, [tf.int32, tf.string], [[], []], seed=5)
    with tf.Session() as session:
        session.run(queue.enqueue_many([np.arange(20), list("abcdefghijklmnopqrst")]))
        seen = [session.run(queue.dequeue_many(7)), session.run(queue.dequeue())]
        session.run(queue.enqueue([99, "z"]))
        session.run(queue.close())
        return seen, drain(tf, session, queue.dequeue_up_to(5))


@case
def seeded_producers_shuffle_each_epoch(tf):
    tf.set_random_seed(3)
    name = tf.train.string_input_producer(list("abcde"), num_epochs=2).dequeue()
    row = tf.train.slice_input_producer([np.arange(5)], num_epochs=2)
    return with_runners(tf, [name, row])


@case
def priority_queue(tf):
    queue = tf.PriorityQueue(50, [tf.int32], [[]])
    with tf.Session() as session:
        session.run(queue.enqueue_many([[1, 1, 0, 1, 7, -2, 1], list(range(7))]))
        return (
            [t.name for t in queue.dtypes],
            session.run(queue.dequeue()),
            session.run(queue.dequeue_many(6)),
        )


@case
def padding_in_several_axes(tf):
    queue = tf.PaddingFIFOQueue(9, [tf.int32, tf.string], [[None, 2, None], [None]])
    with tf.Session() as session:
        empty = session.run(queue.dequeue_many(0))
        session.run(queue.enqueue([np.arange(6).reshape(3, 2, 1), ["a"]]))
        session.run(
            queue.enqueue_many([np.arange(12).reshape(2, 1, 2, 3), [["b", "c"], ["d", "e"]]])
        )
        session.run(queue.enqueue([np.zeros((0, 2, 4)), ["f"]]))
        session.run(queue.enqueue([np.ones((1, 2, 1)), ["g"]]))
        return empty, session.run(queue.dequeue_many(4)), session.run(queue.dequeue())


@case
def queues_refuse_bad_settings(tf):
    attempts = [
        lambda: run(tf, tf.RandomShuffleQueue(5, 5, tf.int32).size()),
        lambda: tf.PaddingFIFOQueue(3, [tf.int32], [None]),
        lambda: tf.train.shuffle_batch([1], 1, 5, 5),
        lambda: tf.train.string_input_producer([]),
        lambda: tf.train.string_input_producer("a"),
        lambda: tf.train.slice_input_producer([]),
        lambda: tf.train.limit_epochs(1, 0),
        lambda: tf.train.batch([], 4),
        lambda: tf.train.batch([tf.placeholder(tf.int32, [None])], 1),
        lambda: tf.train.batch([1], 1, enqueue_many=True),
        lambda: tf.train.batch_join([[1], [1.0]], 1),
        lambda: tf.train.batch_join([{"a": 1}, {"b": 1}], 1),
        lambda: tf.train.maybe_batch([1], [True], 1),
    ]
    return [error_of(attempt) for attempt in attempts]


# Batches.


def counter(tf, limit):
    return tf.train.range_input_producer(limit, num_epochs=1, shuffle=False).dequeue()


@case
def batches_of_sparse_tensors(tf):
    n = tf.cast(counter(tf, 5), tf.int64)
    ragged = tf.SparseTensor(tf.range(n)[:, None], tf.range(n) * 2, [n])
    return with_runners(
        tf, tf.train.batch({"ragged": ragged, "n": n}, 2, allow_smaller_final_batch=True)
    )


@case
def batches_of_the_rows_of_a_sparse_tensor(tf):
    rows = tf.SparseTensor(
        [[0, 1], [2, 0], [2, 2]], tf.train.limit_epochs(["a", "b", "c"], 2), [3, 4]
    )
    return with_runners(tf, tf.train.batch([rows], 2, enqueue_many=True))


@case
def maybe_forms_drop_examples(tf):
    n, rows = counter(tf, 9), tf.train.limit_epochs(tf.range(8), 1)
    return with_runners(
        tf,
        [
            tf.train.maybe_batch([n], n % 2 > 0, 2),
            tf.train.maybe_batch_join([[rows]], rows > 3, 2, enqueue_many=True),
        ],
    )


@case
def shuffled_maybe_forms_keep_the_rest(tf):
    n, m = counter(tf, 12), counter(tf, 12)
    batches = with_runners(
        tf,
        [
            tf.train.maybe_shuffle_batch([n], 2, 9, 3, n < 6, num_threads=2),
            tf.train.maybe_shuffle_batch_join([[m]], 2, 9, 3, m >= 6),
        ],
    )
    return np.sort(np.hstack(batches))


@case
def join_forms_take_every_source(tf):
    plain = tf.train.batch_join([[counter(tf, 3)], [counter(tf, 5) + 10]], 4)
    shuffled = tf.train.shuffle_batch_join([[counter(tf, 3)], [counter(tf, 5) + 10]], 4, 9, 2)
    return np.sort(np.hstack(with_runners(tf, [plain, shuffled])))


# Readers.


def reads(make, *names):
    def observe(tf):
        written("a", b"h\n1\n2\n3\n"), written("b", b"h\n4\n"), written("e", b"")
        written("z", gzip.compress(b"abcdefg"))
        with tf.io.TFRecordWriter("r") as writer:
            for record in (b"a", b"", b"ccc"):
                writer.write(record)
        reader, queue = make(tf), tf.FIFOQueue(9, tf.string, [()])
        counts = [reader.num_records_produced(), reader.num_work_units_completed()]
        with tf.Session() as session:
            session.run(queue.enqueue_many([names]))
            session.run(queue.close())
            first = list(session.run(reader.read(queue)))
            rest = [list(each) for each in drain(tf, session, reader.read_up_to(queue, 2))]
            return (
                first,
                rest,
                session.run(counts),
                reader.supports_serialize,
                error_of(reader.serialize_state().eval),
            )

    return observe


add("text_line_reader", reads(lambda tf: tf.TextLineReader(1), "a", "e", "b"))
add("tfrecord_reader", reads(lambda tf: tf.TFRecordReader(), "r", "e", "r"))
add("overlapping_records", reads(lambda tf: tf.FixedLengthRecordReader(3, 1, 1, 1), "a", "b"))
add("records_with_gaps", reads(lambda tf: tf.FixedLengthRecordReader(2, 1, 1, 3), "a", "b"))
add("compressed_records", reads(lambda tf: tf.FixedLengthRecordReader(2, encoding="GZIP"), "z"))
add("whole_file_reader", reads(lambda tf: tf.WholeFileReader(), "e", "a", "b"))
add("identity_reader", reads(lambda tf: tf.IdentityReader(), "x", "y"))


@case
def matching_files(tf):
    for name in "bac":
        written(name, b"")
    return run(tf, [tf.matching_files(["[b-e]", "a", "./a"]), tf.matching_files("none*")])


# Parsers.


@case
def features_that_are_missing_or_odd(tf):
    examples = [
        b"",
        example(tf, a=None),
        example(tf, a=[]),
        example(tf, a=[-1, 2**40]),
        example(tf, a=[1, 2, 3]),
        example(tf, a=[1.0]),
        example(tf, a=[1]) + example(tf, a=[2]),
    ]
    specs = [
        tf.FixedLenFeature([], tf.int64),
        tf.FixedLenFeature([], tf.int64, 7),
        tf.VarLenFeature(tf.int64),
        tf.FixedLenSequenceFeature([2], tf.int64, True),
    ]
    text = strings(tf, None)
    parsed = [tf.parse_example(text, {"a": spec}) for spec in specs]
    with tf.Session() as session:
        return [
            [
                error_of(lambda: session.run(p, {text: [e]})) or session.run(p, {text: [e]})
                for p in parsed
            ]
            for e in examples
        ]


@case
def padding_and_defaults_in_a_batch(tf):
    batch = [
        example(tf, a=[1], s=[1, 2, 3, 4], t=[b"p"], v=[b"u", b"v"]),
        example(tf, a=[2], t=[b"q", b"r", b"s", b"t", b"u", b"v"], **{"b/x y": [5.0, 6.0]}),
    ]
    spec = {**dense_spec(tf), **padded_spec(tf)}
    return run(
        tf,
        [
            tf.parse_example(batch, spec),
            tf.parse_example(tf.constant([], tf.string), spec),
            tf.parse_single_example(batch[1], spec, example_names="n"),
        ],
    )


@case
def sparse_features(tf):
    batch = [example(tf, i=[3, 1], j=[0, 1], v=[0.5, 1.5]), example(tf)]
    one = {"a": tf.SparseFeature("i", "v", tf.float32, 9), "j": tf.VarLenFeature(tf.int64)}
    two = {"b": tf.SparseFeature(["i", "j"], "v", tf.float32, [9, 2])}
    return run(tf, [tf.parse_example(batch, one), tf.parse_single_example(batch[0], two)])


@case
def feature_lists_that_are_missing_or_odd(tf):
    examples = [
        sequence(tf, {}),
        sequence(tf, {}, a=[]),
        sequence(tf, {}, a=[None, [1]]),
        sequence(tf, {}, a=[[1], [2, 3], []]),
        sequence(tf, {"a": [9]}, a=[[4], [5]]),
    ]
    specs = [
        tf.FixedLenSequenceFeature([], tf.int64),
        tf.FixedLenSequenceFeature([], tf.int64, True),
        tf.VarLenFeature(tf.int64),
    ]
    return [
        [outcome(tf, lambda: tf.parse_single_sequence_example(e, None, {"a": s})) for s in specs]
        for e in examples
    ]


@case
def batch_of_sequences(tf):
    batch = [
        sequence(tf, {"a": [1], "v": [b"x"]}, s=[[1, 2], [3, 4]], w=[[1, 2], []], t=[[b"a"]]),
        sequence(tf, {"a": [2]}, w=[[], [], [3]], t=[[b"b"], [b"c"]]),
    ]
    context = {"a": tf.FixedLenFeature([], tf.int64), "v": tf.VarLenFeature(tf.string)}
    return run(
        tf,
        tf.io.parse_sequence_example(
            batch, context, {**list_spec(tf), "t": tf.FixedLenSequenceFeature([], tf.string)}
        ),
    )


@case
def parsers_refuse_bad_features(tf):
    specs = [
        {},
        {"a": tf.FixedLenSequenceFeature([], tf.int64)},
        {"a": tf.FixedLenFeature([None], tf.int64)},
        {"a": tf.FixedLenFeature([], tf.int32)},
        {"a": tf.FixedLenFeature([2], tf.int64, [1, 2, 3])},
        {"a": tf.int64},
    ]
    return [error_of(lambda: tf.parse_example([b""], spec)) for spec in specs], error_of(
        lambda: tf.parse_single_example([b""], dense_spec(tf))
    )


@case
def csv_fields(tf):
    rows = [
        '"a""b",2.5',
        '"",',
        '"x\ny", 1e3 ',
        "NA,NA",
        ",nan",
        ",-inf",
        ",+1",
        ",1e99",
        'a"b,1',
        '"a"b,1',
        '"ab,1',
        "a,b",
        "",
    ]
    bad_columns = [
        error_of(lambda: tf.decode_csv("", [0, 0], select_cols=c)) for c in ([1, 1], [-1, 0], [0])
    ]
    return (
        [outcome(tf, lambda: tf.decode_csv(row, [["?"], 0.5], na_value="NA")) for row in rows],
        bad_columns,
        run(tf, tf.decode_csv([["1,x,3,y"]], [0, 0], select_cols=[0, 2])),
    )


@case
def compressed_and_json_strings(tf):
    text = b"water" * 30000
    unpacked = [
        tf.decode_compressed([gzip.compress(text), gzip.compress(b"")], "GZIP"),
        tf.decode_compressed(zlib.compress(text), "ZLIB"),
        tf.decode_compressed(text),
    ]
    json = tf.decode_json_example(
        ['{"features": {"feature": {"a": {"int64List": {"value": ["4"]}}}}}']
    )
    same = [
        bool(np.ravel(v)[0] == text)
        for v in run(tf, [unpacked[0][:1], [unpacked[1]], [unpacked[2]]])
        for v in [np.array(v, object)]
    ]
    return (
        same,
        run(tf, tf.parse_example(json, {"a": tf.FixedLenFeature([], tf.int64)})),
        outcome(tf, lambda: tf.decode_json_example('{"x": 1}')),
        outcome(tf, lambda: tf.decode_compressed(text, "GZIP")),
    )


# Accumulators.


@case
def accumulator_drops_stale_gradients(tf):
    seen = []
    with tf.Session() as session:
        for reduction in ("MEAN", "SUM"):
            accumulator = tf.ConditionalAccumulator(tf.float32, reduction_type=reduction)
            session.run(accumulator.set_global_step(2))
            for step in (1, 2, 3):
                session.run(accumulator.apply_grad([2.0**step, 1.0], step))
            seen += [
                error_of(accumulator.apply_grad([1.0], 2).run),
                accumulator.num_accumulated().eval(),
                accumulator.take_grad(1).eval(),
            ]
            session.run(accumulator.apply_grad([1.0], 2))
            seen += [accumulator.num_accumulated().eval(), error_of(accumulator.take_grad(0).eval)]
    return seen


@case
def sparse_accumulator_averages_each_row(tf):
    seen = []
    with tf.Session() as session:
        for shape in (None, [5, 2]):
            accumulator = tf.SparseConditionalAccumulator(tf.float64, shape)
            session.run(accumulator.apply_grad([0, 2], np.array([[1.0, 1.0], [2.0, 2.0]])))
            session.run(
                accumulator.apply_indexed_slices_grad(
                    tf.IndexedSlices(
                        tf.constant(np.array([[4.0, 4.0], [8.0, 8.0]])),
                        tf.constant([2, 3]),
                        tf.constant([5, 2]),
                    )
                )
            )
            seen.append(list(session.run(accumulator.take_indexed_slices_grad(2))))
    return seen
