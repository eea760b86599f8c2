"""Readers and parsers. The conformance area `queued_input` compares them with TensorFlow."""

import gzip
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import headrace as tf

BRIEFLY = tf.RunOptions(timeout_in_ms=20)
raw = tf.raw_ops


@pytest.fixture
def file(tmp_path):
    def write(contents, name="data"):
        (tmp_path / name).write_bytes(contents)
        return str(tmp_path / name)

    return write


def queue_of(session, *names):
    queue = tf.FIFOQueue(-1, tf.string, [()])
    session.run(queue.enqueue_many([names]))
    session.run(queue.close())
    return queue


def drain(session, fetches):
    seen = []
    while True:
        try:
            seen.append(session.run(fetches))
        except tf.errors.OutOfRangeError:
            return seen


def example(**lists):
    kinds = {bytes: "bytes_list", float: "float_list", int: "int64_list"}
    feature = {key: {kinds[type(v[0])]: {"value": v}} for key, v in lists.items()}
    return tf.train.Example(features={"feature": feature}).SerializeToString()


TEXTS = [b"a,1\nb,2\n", b"a,1\r\nb,2\r\n", b"a,1\nb,2", b"\xef\xbb\xbfa,1\r\nb,2"]


@pytest.mark.ops("TextLineReaderV2", "ReaderReadV2", "DecodeCSV")
@pytest.mark.parametrize("text", TEXTS)
def test_text_reads_the_same_however_it_was_saved(session, file, text):
    _, line = tf.TextLineReader().read(queue_of(session, file(text)))
    assert drain(session, tf.decode_csv(line, ["", 0])) == [[b"a", 1], [b"b", 2]]
    rows = tf.string_split([tf.read_file(file(text))], "\n").values
    assert session.run(tf.decode_csv(rows, ["", 0])[0]).tolist() == [b"a", b"b"]
    table = tf.lookup.StaticHashTable(
        tf.lookup.TextFileInitializer(file(text), tf.string, 0, tf.int64, 1, delimiter=","), -1
    )
    session.run(table.initializer)
    assert session.run(table.lookup(tf.constant(["a", "b"]))).tolist() == [1, 2]


def test_lines_may_span_buffers(session, file):
    lines = [b"x" * size for size in (65535, 0, 65534, 200_000, 1)]
    _, values = tf.TextLineReader().read_up_to(queue_of(session, file(b"\r\n".join(lines))), 9)
    assert session.run(values).tolist() == lines


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("a", "Expect 2 fields but have 1"),
        ("a;1", "Expect 2 fields but have 1"),
        ("a,", "Field 1 is required"),
        ("a,1.5", "Field 1 is not a valid int32"),
        ("a,99999999999", "Field 1 is not a valid int32"),
        ('"a,1', "never ends"),
        ('"a"b,1', "not doubled"),
        ('a"b,1', "holds a quote"),
    ],
)
def test_a_malformed_row_is_quoted(session, row, fault):
    with pytest.raises(tf.errors.InvalidArgumentError, match=fault) as caught:
        session.run(tf.decode_csv(["z,0", row], [[""], tf.constant([], tf.int32)]))
    assert f"in the row '{row}'" in caught.value.message


def test_threads_share_a_reader_without_losing_a_record(session, file):
    names = [file(b"".join(b"%d\n" % (i * 50 + j) for j in range(50)), str(i)) for i in range(8)]
    queue = tf.FIFOQueue(1, tf.string, [()])
    _, line = tf.TextLineReader().read(queue)
    put, close = queue.enqueue_many([names]), queue.close()
    with ThreadPoolExecutor(4) as threads:
        shares = [threads.submit(drain, session, line) for _ in range(4)]
        session.run(put)
        session.run(close)
        assert sorted(int(x) for share in shares for x in share.result()) == list(range(400))


@pytest.mark.ops("WholeFileReaderV2")
def test_a_read_that_timed_out_takes_no_file(session, file):
    queue = tf.FIFOQueue(2, tf.string)
    _, contents = tf.WholeFileReader().read(queue)
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(contents, options=BRIEFLY)
    session.run(queue.enqueue(file(b"whole")))
    assert session.run(queue.size()) == 1
    assert session.run(contents) == b"whole"


@pytest.mark.ops("TFRecordReaderV2")
def test_a_reader_goes_on_after_a_bad_file(session, file):
    good = file(b"", "good")
    with tf.io.TFRecordWriter(good, "GZIP") as writer:
        writer.write(b"record")
    queue = queue_of(session, good + "?", file(gzip.compress(b"not a record file")), good)
    _, record = tf.TFRecordReader(options="GZIP").read(queue)
    for error in (tf.errors.NotFoundError, tf.errors.DataLossError):
        with pytest.raises(error):
            session.run(record)
    assert drain(session, record) == [b"record"]


@pytest.mark.ops("FixedLengthRecordReaderV2", "ReaderReadUpToV2")
def test_bad_settings_are_refused(session):
    queue = queue_of(session, "a")
    for read, fault in [
        (tf.FixedLengthRecordReader(0).read(queue), "records of 0 bytes"),
        (tf.FixedLengthRecordReader(1, encoding="gz").read(queue), "'gz'"),
        (tf.TextLineReader(-1).read(queue), "skip_header_lines"),
        (tf.TextLineReader().read_up_to(queue, -1), "-1 records"),
        (tf.TextLineReader().read(tf.FIFOQueue(1, tf.int32)), "queue of file names"),
    ]:
        with pytest.raises(tf.errors.InvalidArgumentError, match=fault):
            session.run(read)


@pytest.mark.ops(
    "IdentityReaderV2",
    "ReaderNumRecordsProducedV2",
    "ReaderNumWorkUnitsCompletedV2",
    "ReaderSerializeStateV2",
    "ReaderRestoreStateV2",
    "ReaderResetV2",
)
def test_progress_can_be_saved_and_reset(session):
    reader = tf.IdentityReader()
    counts = [reader.num_records_produced(), reader.num_work_units_completed()]
    drain(session, reader.read(queue_of(session, "a", "b")))
    state = session.run(reader.serialize_state())
    session.run(reader.reset())
    assert session.run(counts) == [0, 0]
    session.run(reader.restore_state(state))
    assert session.run(counts) == [2, 2]


@pytest.mark.ops(
    "FixedLengthRecordReader",
    "IdentityReader",
    "TFRecordReader",
    "TextLineReader",
    "WholeFileReader",
    "ReaderRead",
    "ReaderReadUpTo",
    "ReaderNumRecordsProduced",
    "ReaderNumWorkUnitsCompleted",
    "ReaderSerializeState",
    "ReaderRestoreState",
    "ReaderReset",
)
def test_the_ops_of_old_graphs(session, file):
    text, records = file(b"ab\nc"), file(b"", "records")
    with tf.io.TFRecordWriter(records) as writer:
        writer.write(b"r")
    queue = raw.FIFOQueue(component_types=[tf.string])
    for reader, name, first in [
        (raw.FixedLengthRecordReader(record_bytes=1), text, b"a"),
        (raw.TFRecordReader(), records, b"r"),
        (raw.TextLineReader(), text, b"ab"),
        (raw.WholeFileReader(), text, b"ab\nc"),
        (raw.IdentityReader(), "name", b"name"),
    ]:
        session.run(raw.QueueEnqueue(handle=queue, components=[name]))
        assert session.run(raw.ReaderRead(reader_handle=reader, queue_handle=queue)).value == first
    state = session.run(raw.ReaderSerializeState(reader_handle=reader))
    session.run(raw.ReaderReset(reader_handle=reader))
    session.run(raw.QueueEnqueue(handle=queue, components=["x"]))
    many = raw.ReaderReadUpTo(reader_handle=reader, queue_handle=queue, num_records=3)
    assert session.run(many.keys).tolist() == [b"x"]
    session.run(raw.ReaderRestoreState(reader_handle=reader, state=state))
    assert session.run(raw.ReaderNumRecordsProduced(reader_handle=reader)) == 1
    assert session.run(raw.ReaderNumWorkUnitsCompleted(reader_handle=reader)) == 1


@pytest.mark.ops("MatchingFiles")
def test_a_pattern_is_matched_in_every_run(session, file, tmp_path):
    paths = tf.io.matching_files(str(tmp_path / "*.csv"))
    assert session.run(paths).size == 0
    names = [file(b"", name).encode() for name in ("a.csv", "b.csv", "c.txt")]
    assert session.run(paths).tolist() == names[:2]


@pytest.mark.ops("DecodeCompressed", "DecodeJSONExample", "ParseSingleExample")
def test_compressed_json(session):
    json = b'{"features": {"feature": {"x": {"floatList": {"value": [0.5]}}}}}'
    serialized = tf.decode_json_example(tf.decode_compressed(gzip.compress(json), "GZIP"))
    parsed = tf.parse_single_example(serialized, {"x": tf.FixedLenFeature([], tf.float32)})
    assert session.run(parsed) == {"x": 0.5}


@pytest.mark.ops("ParseExampleV2")
@pytest.mark.parametrize("is_batch", [True, False])
def test_examples_as_tensorflow_2_parses_them(session, is_batch):
    text, none = tf.placeholder(tf.string), tf.constant([], tf.string)
    (indices,), (values,), _, dense, *_ = raw.ParseExampleV2(
        serialized=text,
        names=none,
        sparse_keys=["w"],
        dense_keys=["n", "x"],
        ragged_keys=none,
        dense_defaults=[tf.constant([], tf.int64), tf.constant(0.5)],
        num_sparse=1,
        sparse_types=[tf.string],
        ragged_value_types=[],
        ragged_split_types=[],
        dense_shapes=[[2], []],
    )
    one = example(n=[1, 2], w=[b"a"])
    found = session.run([indices, values, *dense], {text: [one] if is_batch else one})
    expected = [[[0, 0]], [b"a"], [[1, 2]], [0.5]] if is_batch else [[[0]], [b"a"], [1, 2], 0.5]
    assert [each.tolist() for each in found] == expected


@pytest.mark.ops("ParseExample")
def test_a_large_batch_is_shared_among_threads(session):
    count = 3000
    batch = [example(n=[i, -i], w=[b"%d" % i] * (i % 3 + 1), x=[i / 2] * 40) for i in range(count)]
    spec = {
        "n": tf.FixedLenFeature([2], tf.int64),
        "w": tf.VarLenFeature(tf.string),
        "x": tf.FixedLenSequenceFeature([], tf.float32, True),
    }
    text = tf.placeholder(tf.string, [None])
    parsed = session.run(tf.parse_example(text, spec), {text: batch})
    np.testing.assert_array_equal(parsed["n"], np.outer(np.arange(count), [1, -1]))
    np.testing.assert_array_equal(parsed["x"][:, -1], np.arange(count) / 2)
    np.testing.assert_array_equal(parsed["w"].values.astype(int), parsed["w"].indices[:, 0])


def test_lists_that_are_not_packed(session):
    def entry(key, kind, values):
        feature = bytes([kind << 3 | 2, len(values)]) + values
        body = b"\n\x01" + key + b"\x12" + bytes([len(feature)]) + feature
        return b"\n" + bytes([len(body)]) + body

    entries = entry(b"n", 3, b"\x08\x05\x08\x06") + entry(b"x", 2, b"\r\0\0\x80?\r\0\0\0@")
    spec = {"n": tf.FixedLenFeature([2], tf.int64), "x": tf.FixedLenFeature([2], tf.float32)}
    parsed = session.run(tf.parse_single_example(b"\n" + bytes([len(entries)]) + entries, spec))
    assert (parsed["n"].tolist(), parsed["x"].tolist()) == ([5, 6], [1, 2])


def test_a_bad_example_is_named(session):
    spec = {"n": tf.FixedLenFeature([], tf.int64)}
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"'n' of example second.*required"):
        session.run(tf.parse_example([example(n=[1]), b""], spec, None, ["first", "second"]))
    whole, text = example(n=[2**50]), tf.placeholder(tf.string, [])
    parsed = tf.parse_single_example(text, spec)
    for size in range(1, len(whole)):
        with pytest.raises(tf.errors.InvalidArgumentError, match="Could not parse example"):
            session.run(parsed, {text: whole[:size]})


@pytest.mark.ops("ParseSingleSequenceExample", "ParseSequenceExample")
def test_sequences(session):
    def sequence(length):
        steps = [{"int64_list": {"value": [i + 1]}} for i in range(length)]
        lists = {"feature_list": {"s": {"feature": steps}}}
        return tf.train.SequenceExample(feature_lists=lists).SerializeToString()

    spec = {"s": tf.FixedLenSequenceFeature([], tf.int64)}
    _, one = tf.parse_single_sequence_example(sequence(2), None, spec)
    _, many, lengths = tf.io.parse_sequence_example([sequence(1), sequence(3)], None, spec)
    found = [x["s"].tolist() for x in session.run([one, many, lengths])]
    assert found == [[1, 2], [[1, 0, 0], [1, 2, 3]], [1, 3]]
