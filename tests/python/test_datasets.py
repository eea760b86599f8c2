"""tf.data, beyond what the conformance cases record: every op, old ones too, and saved graphs."""

import collections
import os

import numpy as np
import pytest

import headrace as tf

Dataset, experimental = tf.data.Dataset, tf.data.experimental
SCALARS = {"output_types": [tf.int64], "output_shapes": [[]]}


def drain(session, element):
    seen = []
    with pytest.raises(tf.errors.OutOfRangeError):
        while True:
            seen.append(tf.nest.map_structure(lambda x: np.array(x).tolist(), session.run(element)))
    return seen


def elements(dataset):
    iterator = dataset.make_initializable_iterator()
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.tables_initializer()])
        session.run(iterator.initializer)
        return drain(session, iterator.get_next())


def raw(op, spec, **inputs):
    return experimental.from_variant(getattr(tf.raw_ops, op)(**inputs), spec)


@pytest.mark.ops(
    "RangeDataset", "TensorDataset", "TensorSliceDataset", "TakeDataset", "SkipDataset",
    "ShardDataset", "RepeatDataset", "ConcatenateDataset", "ZipDataset", "CacheDataset",
    "PrefetchDataset", "ShuffleDataset", "ShuffleAndRepeatDataset", "OptimizeDataset",
    "ModelDataset", "IteratorV2", "MakeIterator", "IteratorGetNext", "IteratorToStringHandle",
)  # fmt: skip
def test_sequences():
    picked = Dataset.range(20).skip(2).shard(3, 1).take(3).cache().repeat(2).prefetch(1)
    words = Dataset.from_tensors("a").concatenate(Dataset.from_tensor_slices(list("bcde")))
    assert elements(Dataset.zip((picked, words))) == list(
        zip([3, 6, 9, 3, 6], b"a b c d e".split(), strict=True)
    )
    shuffled = elements(Dataset.range(50).shuffle(9).apply(experimental.shuffle_and_repeat(9, 2)))
    assert sorted(shuffled[:50]) == sorted(shuffled[50:]) == list(range(50))
    assert shuffled[:50] != shuffled[50:]


@pytest.mark.ops(
    "MapDataset", "ParallelMapDataset", "FilterDataset", "FlatMapDataset", "InterleaveDataset",
    "ParallelInterleaveDatasetV2", "WindowDataset", "BatchDatasetV2", "PaddedBatchDatasetV2",
)  # fmt: skip
def test_functions_and_batches():
    sizes = Dataset.range(4).filter(lambda x: x > 0)
    assert elements(sizes.map(tf.range, 2).padded_batch(3, [None], -1)) == [
        [[0, -1, -1], [0, 1, -1], [0, 1, 2]]
    ]
    for calls in (None, 2):
        assert elements(sizes.interleave(Dataset.range, 3, 1, calls).batch(9)) == [
            [0, 0, 0, 1, 1, 2]
        ]
    windows = sizes.window(2, 1).flat_map(lambda window: window.batch(2))
    assert elements(windows.map(lambda x: x * 2)) == [[2, 4], [4, 6], [6]]


def check_experimental_ops(folder):
    numbers = Dataset.range(6)

    def after(transformation, dataset=numbers):
        return elements(dataset.apply(transformation))

    assert after(experimental.map_and_batch(lambda x: -x, 4)) == [[0, -1, -2, -3], [-4, -5]]
    assert after(experimental.scan(np.int64(0), lambda s, x: (s + x, s))) == [0, 0, 1, 3, 6, 10]
    assert after(experimental.take_while(lambda x: x < 2)) == [0, 1]
    assert after(experimental.unique(), numbers.map(lambda x: x // 4)) == [0, 1]
    assert after(experimental.unbatch(), numbers.batch(4)) == list(range(6))
    assert after(experimental.ignore_errors(), numbers.map(lambda x: 6 // x)) == [6, 3, 2, 1, 1]
    assert after(experimental.parallel_interleave(Dataset.range, 2), numbers.take(3)) == [0, 0, 1]
    by_parity = experimental.group_by_window(lambda x: x % 2, lambda _, w: w.batch(2), 2)
    assert after(by_parity) == [[0, 2], [1, 3], [4], [5]]
    total = experimental.Reducer(lambda key: key * 0, tf.add, tf.negative)
    assert after(experimental.group_by_reducer(lambda x: x % 2, total)) == [-6, -9]
    assert sorted(elements(experimental.sample_from_datasets([numbers.take(2)] * 2))) == [
        0,
        0,
        1,
        1,
    ]
    for op, key in [
        ("MaxIntraOpParallelismDataset", "max_intra_op_parallelism"),
        ("PrivateThreadPoolDataset", "num_threads"),
    ]:
        inputs = {"input_dataset": experimental.to_variant(numbers), key: 1, **SCALARS}
        assert elements(raw(op, numbers.element_spec, **inputs)) == list(range(6))
    example = tf.train.Example()
    example.features.feature["a"].int64_list.value.append(4)
    parsed = raw(
        "ParseExampleDataset",
        (tf.SparseTensorSpec([None, None], tf.int64), tf.TensorSpec([None], tf.float32)),
        input_dataset=experimental.to_variant(Dataset.from_tensors([example.SerializeToString()])),
        num_parallel_calls=2,
        sparse_keys=["a"],
        sparse_types=[tf.int64],
        dense_keys=["b"],
        dense_defaults=[0.5],
        dense_shapes=[[]],
        output_types=[tf.variant, tf.float32],
        output_shapes=[None, None],
    )
    assert elements(parsed.map(lambda a, b: (a.values, b))) == [([4], [0.5])]
    (folder / "a.csv").write_bytes(b"\xef\xbb\xbf1,a\r\n,b")
    rows = experimental.CsvDataset(folder / "a.csv", [[7], tf.string])
    assert elements(rows) == [(1, b"a"), (7, b"b")]
    write = experimental.TFRecordWriter(folder / "out").write(rows.map(lambda _, name: name))
    assert tf.Session().run([experimental.cardinality(numbers), write]) == [6, None]
    assert elements(tf.data.TFRecordDataset(folder / "out")) == [b"a", b"b"]


@pytest.mark.ops(
    "MapAndBatchDataset", "ScanDataset", "TakeWhileDataset", "UniqueDataset", "UnbatchDataset",
    "IgnoreErrorsDataset", "ParallelInterleaveDataset", "GroupByWindowDataset", "RandomDataset",
    "GroupByReducerDataset", "DirectedInterleaveDataset", "MaxIntraOpParallelismDataset",
    "PrivateThreadPoolDataset", "CSVDataset", "DatasetToTFRecord", "DatasetCardinality",
    "ParseExampleDataset",
)  # fmt: skip
def test_experimental_ops(tmp_path):
    check_experimental_ops(tmp_path)


@pytest.mark.ops(
    "ExperimentalMapAndBatchDataset", "ExperimentalScanDataset", "ExperimentalTakeWhileDataset",
    "ExperimentalUniqueDataset", "ExperimentalUnbatchDataset", "ExperimentalIgnoreErrorsDataset",
    "ExperimentalParallelInterleaveDataset", "ExperimentalGroupByWindowDataset",
    "ExperimentalRandomDataset", "ExperimentalGroupByReducerDataset", "ExperimentalMapDataset",
    "ExperimentalDirectedInterleaveDataset", "ExperimentalMaxIntraOpParallelismDataset",
    "ExperimentalPrivateThreadPoolDataset", "ExperimentalCSVDataset",
    "ExperimentalDatasetToTFRecord", "ExperimentalDatasetCardinality",
    "ExperimentalParseExampleDataset",
)  # fmt: skip
def test_experimental_ops_under_their_first_names(tmp_path, monkeypatch):
    for op in dir(tf.raw_ops):
        if op.startswith("Experimental"):
            monkeypatch.setattr(
                tf.raw_ops, op.removeprefix("Experimental"), getattr(tf.raw_ops, op)
            )
    check_experimental_ops(tmp_path)


@pytest.mark.ops(
    "BatchDataset", "PaddedBatchDataset", "Iterator", "IteratorFromStringHandle",
    "IteratorGetNextSync",
)  # fmt: skip
def test_first_versions_of_batches_and_iterators(session):
    numbers = experimental.to_variant(Dataset.range(5))
    pairs = tf.raw_ops.BatchDataset(
        input_dataset=numbers, batch_size=2, output_types=[tf.int64], output_shapes=[[None]]
    )
    padded = tf.raw_ops.PaddedBatchDataset(
        input_dataset=pairs,
        batch_size=3,
        padded_shapes=[[2]],
        padding_values=[np.int64(9)],
        output_shapes=[None],
    )
    described = {"output_types": [tf.int64], "output_shapes": [None]}
    iterator = tf.raw_ops.Iterator(shared_name="shared", container="box", **described)
    session.run(tf.raw_ops.MakeIterator(dataset=padded, iterator=iterator))
    name = session.run(tf.raw_ops.IteratorToStringHandle(resource_handle=iterator))
    found = tf.raw_ops.IteratorFromStringHandle(string_handle=name)
    (batch,) = tf.raw_ops.IteratorGetNextSync(iterator=found, **described)
    assert drain(session, batch) == [[[0, 1], [2, 3], [4, 9]]]


@pytest.mark.ops(
    "TextLineDataset", "TFRecordDataset", "FixedLengthRecordDataset", "FixedLengthRecordDatasetV2"
)
def test_file_ops_read_several_files(tmp_path):
    paths = [str(tmp_path / name) for name in "ab"]

    def read(op, **inputs):
        return elements(
            raw(op, tf.TensorSpec([], tf.string), filenames=paths, buffer_size=0, **inputs)
        )

    for path in paths:
        with tf.io.TFRecordWriter(path) as writer:
            writer.write(b"record")
    assert read("TFRecordDataset", compression_type="") == [b"record"] * 2
    (tmp_path / "a").write_bytes(b"ab\ncd\n")
    (tmp_path / "b").write_bytes(b"ef")
    assert read("TextLineDataset", compression_type="") == [b"ab", b"cd", b"ef"]
    layout = {"header_bytes": 1, "record_bytes": 4, "footer_bytes": 1}
    assert read("FixedLengthRecordDataset", **layout) == [b"b\ncd"]
    with pytest.raises(tf.errors.InvalidArgumentError, match="not an exact multiple"):
        read("FixedLengthRecordDatasetV2", **layout | {"record_bytes": 3}, compression_type="")


def test_ignoring_errors_goes_on_after_a_file_that_is_missing_or_damaged(tmp_path):
    with tf.io.TFRecordWriter(str(tmp_path / "good")) as writer:
        writer.write(b"record")
    (tmp_path / "bad").write_bytes(b"no record is here")
    records = tf.data.TFRecordDataset([tmp_path / name for name in ("absent", "bad", "good")])
    assert elements(records.apply(experimental.ignore_errors())) == [b"record"]


@pytest.mark.ops("GeneratorDataset")
def test_a_generator_is_closed_however_its_pass_ends(graph):
    from headrace.data import _dataset, _generators

    closed = []

    def count():
        try:
            yield from range(3)
        finally:
            closed.append(True)

    keywords = _generators.generator_keywords(count, _dataset.INT64, [])
    numbers = _dataset.build("GeneratorDataset", _dataset.INT64, **keywords)
    assert elements(numbers.take(2).repeat(2).concatenate(numbers)) == [0, 1, 0, 1, 0, 1, 2]
    with tf.Session() as session:
        session.run(Dataset.from_generator(count, tf.int64).make_one_shot_iterator().get_next())
    assert len(closed) == 4


@pytest.mark.ops(
    "IteratorGetNextAsOptional", "OptionalFromValue", "OptionalNone", "OptionalHasValue",
    "OptionalGetValue", "DatasetToSingleElement", "ReduceDataset", "OneShotIterator",
)  # fmt: skip
def test_ops_that_give_an_element(session):
    first = experimental.get_next_as_optional(Dataset.range(4, 5).make_one_shot_iterator())
    assert (session.run(first.get_value()), session.run(first.has_value())) == (4, False)
    given = experimental.Optional.from_value((1, 2))
    absent = experimental.Optional.none_from_structure(given.value_structure)
    assert session.run([given.get_value(), absent.has_value()]) == [(1, 2), False]
    total = Dataset.range(5).reduce(np.int64(0), tf.add)
    assert session.run([total, experimental.get_single_element(Dataset.range(1))]) == [10, 0]


@pytest.mark.ops("IteratorFromStringHandleV2")
@pytest.mark.parametrize(
    ("handle", "error"),
    [
        (b"train", tf.errors.InvalidArgumentError),
        (b"\0absent", tf.errors.NotFoundError),
        (None, tf.errors.InvalidArgumentError),
    ],
)
def test_a_wrong_handle_is_refused(session, handle, error):
    handle = handle or session.run(Dataset.range(1).make_one_shot_iterator().string_handle())
    with pytest.raises(error):
        session.run(tf.data.Iterator.from_string_handle(handle, tf.float32).get_next())


def test_a_pipeline_survives_a_graph_def():
    def halve(x):
        return tf.while_loop(lambda y: y > 3, lambda y: y // 2, [x])

    scale = tf.cond(tf.constant(True), lambda: np.int64(5), lambda: np.int64(0))
    dataset = Dataset.range(4).flat_map(lambda i: Dataset.from_tensors(i * scale).map(halve))
    dataset.batch(3).make_one_shot_iterator().get_next("next")
    graph_def = tf.GraphDef.FromString(tf.get_default_graph().as_graph_def().SerializeToString())
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(graph_def, name="copy")
        assert drain(session, "copy/next:0") == [[0, 2, 2], [3]]


def test_a_model_in_a_function_keeps_its_variables_outside():
    outer = tf.Variable([[2.0]])

    def model(x):
        hidden = tf.matmul(x, outer) + tf.Variable(1.0) + tf.concat([outer, outer], 1)[:, 1]
        return tf.layers.dense(hidden, 1, kernel_initializer=tf.constant_initializer(10))

    assert elements(Dataset.from_tensors([[3.0]]).map(model)) == [[[90.0]]]
    assert len({v.name for v in tf.global_variables()}) == 4


def test_a_function_runs_its_effects_and_names_its_faults():
    seen = []

    def spy(x):
        tf.py_func(seen.append, [x], [])
        tf.assert_less(x, np.int64(2), name="small")
        return x

    with pytest.raises(tf.errors.InvalidArgumentError, match="small") as caught:
        elements(Dataset.range(3).map(spy))
    assert seen[:2] == [0, 1]
    assert caught.value.op.type == "IteratorGetNext"


def test_a_step_on_batches_of_unknown_size_takes_one_batch_and_is_fused(session):
    x = Dataset.range(5).map(tf.to_float).batch(2).make_one_shot_iterator().get_next()
    total = tf.Variable(0.0)
    step = total.assign_add(tf.reduce_sum(tf.abs(tf.square(x + 1) * 2 - 1) / 2 + 0.5))
    session.run(total.initializer)
    report = tf.RunMetadata()
    session.run(step, options=tf.RunOptions(output_partition_graphs=True), run_metadata=report)
    assert "IteratorGetNext" not in {node.op for node in report.partition_graphs[0].node}
    assert drain(session, [x, step]) == [[[2, 3], 30], [[4], 55]]
    assert session.run(step, {x: [1]}) == 59


def test_a_file_cache_is_kept_only_if_it_is_whole(tmp_path):
    calls = []
    numbers = Dataset.range(3).map(
        lambda x: tf.py_func(lambda x: calls.append(x) or x, [x], tf.int64)
    )
    cached = numbers.cache(tmp_path / "cache")
    assert elements(cached.take(1)) == [0]
    assert os.listdir(tmp_path) == []
    assert elements(cached) == elements(cached) == [0, 1, 2]
    assert calls == [0, 0, 1, 2]


@pytest.mark.parametrize("initial", [None, [0.9, 0.1]])
def test_rejection_resampling_evens_out_the_classes(initial):
    resample = experimental.rejection_resample(
        lambda x: tf.to_int32(x % 10 < 1), [0.5, 0.5], initial, seed=1
    )
    counts = collections.Counter(
        label for label, _ in elements(Dataset.range(3000).apply(resample))
    )
    assert 250 < min(counts.values()) <= max(counts.values()) < 350


def test_small_adapters(tmp_path, session):
    numbers = Dataset.range(1, 3).apply(experimental.copy_to_device("/cpu:0"))
    numbers = numbers.apply(tf.contrib.data.sloppy_interleave(Dataset.range, 1))
    numbers = numbers.apply(experimental.enumerate_dataset(7)).map_with_legacy_function(tf.add)
    numbers = numbers.apply(experimental.prefetch_to_device("/gpu:0"))
    assert elements(numbers) == [7, 8, 10]
    assert experimental.get_structure(numbers) == experimental.TensorStructure(tf.int64, [])
    assert tf.data.get_output_classes(numbers) is tf.Tensor
    assert repr(numbers.batch(2)) == "<DatasetV1Adapter shapes: (?,), types: tf.int64>"
    example = tf.train.Example()
    example.features.feature["x"].int64_list.value.append(4)
    with tf.io.TFRecordWriter(str(tmp_path / "a")) as writer:
        writer.write(example.SerializeToString())
    features = {"x": tf.FixedLenFeature([], tf.int64)}
    batch = tf.contrib.data.read_batch_features(str(tmp_path / "*"), 2, features)
    assert session.run(batch)["x"].tolist() == [4, 4]


def test_options_merge_along_a_pipeline():
    first, second = tf.data.Options(), tf.data.Options()
    first.experimental_deterministic = False
    second.experimental_threading.private_threadpool_size = 3
    zipped = Dataset.zip(
        (Dataset.range(1).with_options(first), Dataset.range(1).with_options(second))
    )
    assert zipped.batch(1).options() == first.merge(second) != first
    second.experimental_deterministic = True
    with pytest.raises(ValueError, match="experimental_deterministic"):
        zipped.with_options(second)
    with pytest.raises(AttributeError, match="no option 'deterministic'"):
        first.deterministic = True


def test_a_function_serves_elements_of_ever_new_shapes():
    def measure(x, y):
        total = tf.while_loop(lambda z: tf.size(z) > 1, lambda z: z[1:] + z[:1], [y], [[None]])
        return x, tf.identity(x), tf.reshape(x, [-1])[::2] * 2 + 1, tf.shape(x), total, tf.size(y)

    def expected(x, y):
        while len(y) > 1:
            y = y[1:] + y[:1]
        return x.tolist(), x.tolist(), (x.ravel()[::2] * 2 + 1).tolist(), list(x.shape), y.tolist()

    shapes = [(i % 5, 1 + i % 3) for i in range(15)] + [(), (2, 2, 2), (1, 1)]
    pairs = [
        (np.arange(np.prod(s, dtype=int)).reshape(s), np.arange(i)) for i, s in enumerate(shapes)
    ]
    source = Dataset.from_generator(lambda: pairs, (tf.int64, tf.int64), (None, [None]))
    assert elements(source.map(measure)) == [(*expected(x, y), len(y)) for x, y in pairs]


def test_a_function_shares_variable_scopes_but_not_summaries():
    def scaled(x):
        tf.summary.scalar("x", x)
        return x * tf.get_variable("scale", initializer=3.0)

    with tf.variable_scope("input"):
        assert elements(Dataset.from_tensors(2.0).map(scaled)) == [6]
    with tf.variable_scope("input", reuse=True):
        assert [tf.get_variable("scale")] == tf.global_variables()
    assert tf.summary.merge_all() is None


def test_a_pipeline_too_deep_for_the_stack_is_refused():
    dataset = one = Dataset.range(1)
    for depth in range(4200):
        dataset = dataset.concatenate(one)
        if depth == 4000:
            assert elements(dataset.take(1)) == [0]
    with pytest.raises(tf.errors.ResourceExhaustedError, match="deep"):
        elements(dataset)
