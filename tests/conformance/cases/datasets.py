"""tf.data in depth: seeded orders, node counts, nested elements and the experimental functions."""

import collections
import gzip

import numpy as np
from kit import add, case, error_of, run

Pair = collections.namedtuple("Pair", "first second")
LENGTHS = np.int64([1, 3, 0, 2, 4, 5])


def drain(tf, session, fetches):
    """The elements, with the class of each error in its place, up to the end."""
    seen = []
    while len(seen) < 60:
        try:
            seen.append(session.run(fetches))
        except tf.errors.OutOfRangeError:
            break
        except tf.errors.OpError as error:
            seen.append(type(error).__name__)
    return seen


def passes(tf, iterator, initializer, count=2):
    element = iterator.get_next()
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.tables_initializer()])
        return [(session.run(initializer), drain(tf, session, element))[1] for _ in range(count)]


def shapes(tf, source):
    flat = tf.nest.flatten(source.output_shapes)
    return [None if shape.ndims is None else shape.as_list() for shape in flat]


def dataset(name, build, counts_nodes=True):
    """Register two passes over `build(tf, Dataset, experimental)`, and the nodes that it takes."""

    def observe(tf):
        source = build(tf, tf.data.Dataset, tf.data.experimental)
        iterator = source.make_initializable_iterator()
        count = len(tf.get_default_graph().get_operations()) if counts_nodes else None
        return count, shapes(tf, source), passes(tf, iterator, iterator.initializer)

    add(name, observe)


def written(name, contents):
    with open(name, "wb") as file:
        file.write(contents)
    return name


def seeded(tf, Dataset):
    tf.set_random_seed(1)
    return Dataset


def unoptimized(tf):
    options = tf.data.Options()
    options.experimental_optimization.apply_default_optimizations = False
    return options


def sparse(tf):
    return tf.SparseTensor([[0, 0], [0, 2], [2, 1]], [1, 2, 3], [3, 3])


def dense(tf, source):
    return source.map(tf.sparse.to_dense)


def copies(Dataset):
    return lambda i: Dataset.from_tensors(i).repeat(i)


def checked(tf, source):
    return source.map(lambda x: tf.check_numerics(1 / x, "no"))


def examples(tf):
    with tf.python_io.TFRecordWriter("examples") as writer:
        for i in range(5):
            features = {
                key: tf.train.Feature(int64_list=tf.train.Int64List(value=[i * n]))
                for key, n in (("x", 1), ("y", 2))
            }
            writer.write(
                tf.train.Example(features=tf.train.Features(feature=features)).SerializeToString()
            )
    return "examples"


def fields(tf):
    return {"x": tf.FixedLenFeature([], tf.int64), "y": tf.FixedLenFeature([1], tf.int64)}


def table():
    return written(
        "a.csv",
        b'id,name,score,big\r\n1,"Smith,\n J",2.5,1\r\n2,,,5000000000\r\n3,"say ""hi""",-1e2,NA',
    )


# Seeded orders.

dataset("shuffle", lambda tf, D, E: D.range(8).shuffle(3, 3).batch(8).repeat(3))
dataset("shuffle_once", lambda tf, D, E: D.range(8).shuffle(8, 3, False).repeat(2).batch(8))
dataset(
    "shuffle_fused_with_repeat",
    lambda tf, D, E: D.range(8).shuffle(5, 3).take(-1).repeat(3).batch(8),
)
dataset("shuffle_repeated_once", lambda tf, D, E: D.range(8).shuffle(5, 3).repeat(1).batch(8))
dataset(
    "shuffle_not_fused",
    lambda tf, D, E: D.range(8).shuffle(5, 3).repeat(3).batch(8).with_options(unoptimized(tf)),
)
dataset(
    "shuffle_by_graph_seed", lambda tf, D, E: seeded(tf, D).range(9).shuffle(9).batch(9).repeat(2)
)
dataset(
    "shuffle_by_tensor_seed",
    lambda tf, D, E: D.range(9).shuffle(9, tf.constant(4, tf.int64)).batch(9),
)
dataset("shuffle_twice", lambda tf, D, E: D.range(8).shuffle(4, 1).shuffle(3, 3).repeat(2).batch(8))
dataset(
    "shuffle_in_a_function",
    lambda tf, D, E: (
        seeded(tf, D).range(2).flat_map(lambda i: D.range(8).shuffle(8).repeat(2)).batch(8)
    ),
)
dataset(
    "shuffle_used_twice", lambda tf, D, E: D.zip((D.range(6).shuffle(6, 2),) * 2).batch(6).repeat(2)
)
dataset(
    "shuffle_and_repeat", lambda tf, D, E: D.range(8).apply(E.shuffle_and_repeat(3, 3, 3)).batch(8)
)
dataset(
    "shuffled_files",
    lambda tf, D, E: (
        [written("%d.txt" % i, b"%d" % i) for i in range(5)]
        and seeded(tf, D).list_files("*.txt").map(tf.read_file).batch(5)
    ),
)
dataset("random_dataset", lambda tf, D, E: E.RandomDataset(3).take(6).batch(6))
dataset(
    "random_ops_in_map",
    lambda tf, D, E: (
        seeded(tf, D)
        .range(2)
        .map(lambda i: tf.random_uniform([2]) + tf.random_normal([]))
        .repeat(2)
    ),
)
dataset(
    "random_ops_of_like_functions",
    lambda tf, D, E: D.zip(
        tuple(D.range(2).map(lambda i: tf.random_uniform([], seed=1)) for _ in range(2))
    ),
)
dataset(
    "sample_evenly",
    lambda tf, D, E: E.sample_from_datasets([D.range(3), D.range(10, 16)], seed=2).batch(20),
)
dataset(
    "sample_by_weights",
    lambda tf, D, E: E.sample_from_datasets([D.range(5), D.range(10, 16)], [0.2, 0.8], 3).batch(20),
)


@case
def each_kind_of_iterator_has_its_seeded_order(tf):
    tf.set_random_seed(7)
    source = tf.data.Dataset.from_tensor_slices(np.arange(8)).shuffle(8).repeat(2).batch(8)
    one_shot = source.make_one_shot_iterator()
    general = tf.data.Iterator.from_structure(source.output_types, source.output_shapes)
    orders = passes(tf, one_shot, tf.no_op()), passes(tf, general, general.make_initializer(source))
    return orders, [[op.name, op.type] for op in tf.get_default_graph().get_operations()]


# Transformations.

dataset("range_down", lambda tf, D, E: D.range(9, -3, -4))
dataset("enumerate", lambda tf, D, E: D.from_tensor_slices(["a", "b"]).enumerate(5))
dataset("skip_all", lambda tf, D, E: D.range(3).skip(-1).repeat())
dataset(
    "named_tuples",
    lambda tf, D, E: D.from_tensor_slices(Pair([1, 2], {"a": [[3.0], [4.0]]})).map(
        lambda p: (p.second, [p.first] * 2)
    ),
)
dataset(
    "sparse_slices",
    lambda tf, D, E: dense(tf, D.from_tensor_slices(sparse(tf)).batch(2)).map(
        lambda x: tf.reshape(x, [-1])
    ),
)
dataset(
    "sparse_unbatched",
    lambda tf, D, E: D.from_tensors(sparse(tf)).apply(E.unbatch()).map(lambda x: x.values),
)
dataset(
    "sparse_parts", lambda tf, D, E: D.from_sparse_tensor_slices(sparse(tf)), counts_nodes=False
)
dataset(
    "dense_to_sparse",
    lambda tf, D, E: (
        D.range(3)
        .map(tf.range)
        .apply(E.dense_to_sparse_batch(2, [4]))
        .map(lambda x: (x.indices[:, 0], x.values, x.dense_shape[1]))
    ),
    counts_nodes=False,
)
dataset("windows", lambda tf, D, E: D.range(6).window(3, 2, 2).flat_map(lambda w: w.batch(9)))
dataset(
    "windows_with_gaps",
    lambda tf, D, E: (
        D.range(7)
        .map(lambda i: {"a": i, "b": -i})
        .window(2, 3, 1, True)
        .flat_map(lambda w: D.zip(w).batch(2))
    ),
)
dataset(
    "sliding_windows",
    lambda tf, D, E: D.range(7).apply(tf.contrib.data.sliding_window_batch(3, window_stride=2)),
    counts_nodes=False,
)
dataset(
    "interleave", lambda tf, D, E: D.from_tensor_slices(LENGTHS).interleave(copies(D), 3).batch(20)
)
dataset(
    "interleave_in_parallel",
    lambda tf, D, E: D.from_tensor_slices(LENGTHS).interleave(copies(D), 2, 2, 2).batch(20),
)
dataset(
    "parallel_interleave",
    lambda tf, D, E: (
        D.from_tensor_slices(LENGTHS).apply(E.parallel_interleave(copies(D), 9)).batch(20)
    ),
)
dataset(
    "nested_captures",
    lambda tf, D, E: (
        lambda ten: D.range(3).flat_map(lambda i: D.range(2).map(lambda j: ten * i + j))
    )(tf.constant(10, tf.int64)),
)
dataset(
    "padded_matrices",
    lambda tf, D, E: (
        D.range(1, 4)
        .map(lambda i: {"m": tf.fill([i, 3 - i], 1.0), "s": "x"})
        .padded_batch(2, {"m": [-1, 3], "s": []}, {"m": 9.0, "s": ""}, True)
    ),
)
dataset(
    "group_by_window",
    lambda tf, D, E: D.from_tensor_slices(np.int64([5, 2, 9, 5, 1, 2, 5])).apply(
        E.group_by_window(lambda x: x, lambda key, w: w.batch(9), 2)
    ),
)
dataset(
    "group_by_reducer",
    lambda tf, D, E: D.range(7).apply(
        E.group_by_reducer(
            lambda x: 2 - x % 3, E.Reducer(lambda key: key * 100, lambda a, x: a + x, lambda a: -a)
        )
    ),
)
dataset(
    "buckets",
    lambda tf, D, E: (
        D.from_tensor_slices(LENGTHS)
        .map(tf.range)
        .apply(E.bucket_by_sequence_length(tf.size, [2, 4], [2, 1, 3]))
    ),
)
dataset(
    "buckets_padded_to_boundaries",
    lambda tf, D, E: (
        D.from_tensor_slices(LENGTHS)
        .map(tf.range)
        .apply(E.bucket_by_sequence_length(tf.size, [3, 7], [2, 2, 2], pad_to_bucket_boundary=True))
    ),
)
dataset(
    "scan",
    lambda tf, D, E: D.range(3).apply(
        E.scan(np.int64([9]), lambda seen, x: (tf.concat([seen, [x]], 0), seen))
    ),
)
dataset(
    "counter_take_while",
    lambda tf, D, E: E.Counter(3, 2, tf.int32).apply(E.take_while(lambda x: x < 8)),
)
dataset("unique", lambda tf, D, E: D.from_tensor_slices(list("abacb")).apply(E.unique()))
dataset(
    "choose",
    lambda tf, D, E: E.choose_from_datasets([D.range(1), D.range(10, 13)], D.range(2).repeat()),
)
dataset(
    "drop_remainders",
    lambda tf, D, E: (
        D.range(7)
        .apply(tf.contrib.data.batch_and_drop_remainder(2))
        .apply(tf.contrib.data.padded_batch_and_drop_remainder(2, [3]))
    ),
)
dataset(
    "generator_with_arguments",
    lambda tf, D, E: D.from_generator(
        lambda n, s: ({"i": i, "s": s} for i in range(n)),
        {"i": tf.float32, "s": tf.string},
        args=(2, "x"),
    ).prefetch(1),
)
dataset(
    "cache_in_a_file",
    lambda tf, D, E: D.from_tensor_slices((["a", "b"], [[1.0], [2.0]])).cache("cache").repeat(2),
)
dataset(
    "assert_element_shape",
    lambda tf, D, E: (
        D.range(3).map(tf.range).apply(tf.contrib.data.assert_element_shape(tf.TensorShape([1])))
    ),
    counts_nodes=False,
)

# Errors leave an iterator at the element after.

dataset(
    "errors_in_map",
    lambda tf, D, E: (
        checked(tf, D.from_tensor_slices([1.0, 0.0, 2.0, 4.0, 5.0])).batch(2).prefetch(2)
    ),
)
dataset(
    "errors_ignored",
    lambda tf, D, E: checked(tf, D.from_tensor_slices([1.0, 0.0, 2.0])).apply(E.ignore_errors()),
)
dataset(
    "stop_iteration_ends_a_map",
    lambda tf, D, E: (
        D.range(2).map(lambda x: tf.py_func(lambda x: next(iter([x][x:])), [x], tf.int64)).batch(3)
    ),
)
dataset("padding_too_small", lambda tf, D, E: D.range(4).map(tf.range).padded_batch(2, [2]))
dataset(
    "generator_of_wrong_things",
    lambda tf, D, E: D.from_generator(lambda: [[1.5], ["a"], [1, 2], [3]], tf.int32, [1]),
)

# Files.

dataset(
    "lines_in_parallel",
    lambda tf, D, E: tf.data.TextLineDataset(
        [written("a", gzip.compress(b"1\n2\n3")), written("b", gzip.compress(b"4\n"))],
        "GZIP",
        num_parallel_reads=2,
    ),
)
dataset(
    "csv",
    lambda tf, D, E: E.CsvDataset(
        table(),
        [tf.int32, ["?"], tf.constant([7], tf.int64)],
        header=True,
        na_value="NA",
        select_cols=[0, 1, 3],
    ),
)
dataset(
    "csv_with_a_bad_row",
    lambda tf, D, E: E.CsvDataset(
        written("b.csv", b"1;2\nx;3\n4\n5;6\n"), [[0], [0]], field_delim=";"
    ),
)
dataset(
    "make_csv_dataset",
    lambda tf, D, E: E.make_csv_dataset(
        table(), 2, label_name="id", na_value="NA", num_epochs=1, shuffle=False
    ).map(lambda f, y: (dict(f), y)),
    counts_nodes=False,
)
dataset(
    "make_csv_dataset_shuffled",
    lambda tf, D, E: (
        E.make_csv_dataset(table(), 2, select_columns=["score", 0], shuffle_seed=3)
        .take(3)
        .map(dict)
    ),
    counts_nodes=False,
)
dataset(
    "batched_features",
    lambda tf, D, E: E.make_batched_features_dataset(
        examples(tf), 2, fields(tf), label_key="y", num_epochs=2, shuffle_seed=5
    ),
    counts_nodes=False,
)


@case
def datasets_read_within_a_run(tf):
    D, E = tf.data.Dataset, tf.data.experimental
    total = D.range(5).reduce((np.int64(0), 1.0), lambda state, x: (state[0] + x, state[1] * 2))
    reducer = E.Reducer(lambda key: key, lambda a, x: a + x, lambda a: a * 2)
    values = run(
        tf,
        [
            total,
            E.get_single_element(D.range(3).batch(5)),
            tf.contrib.data.reduce_dataset(D.range(4), reducer),
        ],
    )
    return values, [error_of(lambda: run(tf, E.get_single_element(D.range(n)))) for n in (0, 2)]


@case
def cardinalities(tf):
    D, E = tf.data.Dataset, tf.data.experimental
    five, some = D.range(5), D.range(5).filter(lambda x: True)
    sources = [
        five.batch(2),
        five.batch(2, True),
        five.repeat(),
        five.repeat(3),
        some,
        five.map(lambda x: x),
        five.shard(2, 0),
        five.window(2),
        five.window(2, 1, 1, True),
        five.shuffle(2).cache().prefetch(1).skip(1),
        five.repeat().take(2),
        some.take(2),
        five.enumerate(),
        five.concatenate(five),
        five.concatenate(some),
        D.zip((five, some)),
        E.Counter(),
    ]
    return run(tf, [E.cardinality(source) for source in sources])


@case
def optionals(tf):
    E = tf.data.experimental
    optional = E.get_next_as_optional(tf.data.Dataset.range(2).make_one_shot_iterator())
    value = tf.cond(optional.has_value(), optional.get_value, lambda: np.int64(-1))
    none = E.Optional.none_from_structure(tf.TensorSpec([], tf.int32))
    with tf.Session() as session:
        return (
            [session.run(value) for _ in range(3)],
            session.run([none.has_value(), E.Optional.from_value({"a": 1}).get_value()]),
            error_of(lambda: session.run(none.get_value())),
        )


@case
def functions_see_variables_change(tf):
    seen = []
    for use_resource in (False, True):
        v = tf.Variable([1], use_resource=use_resource)
        iterator = tf.data.Dataset.range(3).map(lambda i: v + 0).make_initializable_iterator()
        element = iterator.get_next()
        with tf.Session() as session:
            seen.append(
                [
                    element.shape.as_list(),
                    [
                        session.run(x)
                        for x in (
                            v.initializer,
                            iterator.initializer,
                            element,
                            v.assign_add([4]),
                            element,
                        )
                    ],
                ]
            )
    return seen


@case
def functions_write_resource_variables_in_order(tf):
    count = tf.Variable(0, use_resource=True)

    def bump(i):
        count.assign_add(1)
        return count * 10

    iterator = tf.data.Dataset.range(3).map(bump).make_initializable_iterator()
    return passes(tf, iterator, iterator.initializer)


@case
def tables_made_inside_a_function(tf):
    def look_up(word):
        return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [1]), 0).lookup(
            word
        )

    iterator = (
        tf.data.Dataset.from_tensor_slices(["a", "b"]).map(look_up).make_initializable_iterator()
    )
    return passes(tf, iterator, iterator.initializer, 1)


@case
def records_written_from_a_dataset(tf):
    run(
        tf,
        tf.data.experimental.TFRecordWriter("out", "ZLIB").write(
            tf.data.Dataset.from_tensor_slices(["a", ""])
        ),
    )
    return passes(
        tf, tf.data.TFRecordDataset("out", "ZLIB").make_one_shot_iterator(), tf.no_op(), 1
    )


@case
def bad_pipelines(tf):
    D = tf.data.Dataset
    two = D.range(2)

    def start(source):
        return run(tf, source.make_initializable_iterator().initializer)

    attempts = [
        lambda: start(two.batch(0)),
        lambda: start(two.shuffle(0)),
        lambda: start(two.shard(2, 2)),
        lambda: start(two.prefetch(-2)),
        lambda: start(two.window(0)),
        lambda: start(D.range(0, 3, 0)),
        lambda: start(D.list_files("absent*")),
        lambda: two.map(lambda x: None),
        lambda: two.filter(lambda x: x),
        lambda: two.flat_map(lambda x: x),
        lambda: two.apply(lambda x: 1),
        lambda: two.concatenate(D.from_tensors(1)),
        lambda: two.padded_batch(2, [None]),
        lambda: two.padded_batch(2, [], 1.5),
        lambda: two.unbatch(),
        lambda: two.reduce(0, lambda state, x: x),
        lambda: D.from_tensor_slices(1),
        lambda: D.from_generator([1], tf.int32),
        lambda: D.zip([two, two]),
        lambda: D.from_tensors(tf.placeholder(tf.int32)).make_one_shot_iterator(),
        lambda: D.from_tensors(tf.random_uniform([])).make_one_shot_iterator(),
        lambda: two.make_one_shot_iterator().initializer,
        lambda: tf.data.Iterator.from_structure(tf.int64, [2]).make_initializer(two),
        lambda: iter(two),
    ]
    return [error_of(attempt) for attempt in attempts]


@case
def type_specs(tf):
    pairs = [
        (tf.SparseTensorSpec([2, 3]), tf.SparseTensorSpec([2, None])),
        (tf.IndexedSlicesSpec([None, 3]), tf.IndexedSlicesSpec([None, 4])),
        (tf.TensorArraySpec([2]), tf.TensorArraySpec([2])),
        (tf.OptionalSpec(tf.TensorSpec([1])), tf.OptionalSpec(tf.TensorSpec([2]))),
        (
            tf.data.Dataset.range(2).window(1).element_spec,
            tf.data.DatasetSpec(tf.TensorSpec(None, tf.int64)),
        ),
    ]
    return [
        [
            a == b,
            a.is_compatible_with(b),
            a.most_specific_compatible_type(b) == b,
            isinstance(a, tf.TypeSpec),
        ]
        for a, b in pairs
    ], tf.SparseTensorSpec([3, 3], tf.int32).is_compatible_with(sparse(tf))
