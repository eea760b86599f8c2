"""TFRecord files, read and written from Python."""

import gzip
import zlib

import pytest

import headrace as tf

RECORDS = [b"", b"abc", bytes(range(256)) * 700, b"last"]
KINDS = [None, "GZIP", "ZLIB"]


def write(path, options=None, records=RECORDS):
    with tf.io.TFRecordWriter(path, options) as writer:
        for record in records:
            writer.write(record)
    return path


def read(path, options=None):
    return list(tf.python_io.tf_record_iterator(path, options))


@pytest.mark.parametrize("kind", KINDS)
def test_round_trip(tmp_path, kind):
    assert read(write(tmp_path / "é [1]", kind), kind) == RECORDS
    assert read(write(tmp_path / "empty", kind, []), kind) == []


def test_compressed_files_are_standard(tmp_path):
    plain = write(tmp_path / "plain").read_bytes()
    assert gzip.decompress(write(tmp_path / "a", "GZIP").read_bytes()) == plain
    stored = tf.io.TFRecordOptions(tf.io.TFRecordCompressionType.ZLIB, compression_level=0)
    packed = write(tmp_path / "b", stored).read_bytes()
    assert zlib.decompress(packed) == plain
    assert len(packed) > len(plain)
    (tmp_path / "joined").write_bytes(gzip.compress(plain) * 2)
    assert read(tmp_path / "joined", "GZIP") == RECORDS * 2


@pytest.mark.parametrize("kind", KINDS)
def test_records_show_after_a_flush_or_a_forgotten_close(tmp_path, kind):
    writer = tf.io.TFRecordWriter(tmp_path / "a", kind)
    writer.write(b"one")
    writer.flush()
    assert read(tmp_path / "a", kind) == [b"one"]
    writer.write(b"two")
    del writer
    assert read(tmp_path / "a", kind) == [b"one", b"two"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_cut_is_noticed(tmp_path, kind):
    whole = write(tmp_path / "a", kind, [b"abcdef"]).read_bytes()
    for size in range(3 if kind == "ZLIB" else 11 if kind else 1, len(whole)):
        (tmp_path / "cut").write_bytes(whole[:size])
        with pytest.raises(tf.errors.DataLossError, match="truncated"):
            read(tmp_path / "cut", kind)


def test_every_changed_byte_is_noticed(tmp_path):
    whole = write(tmp_path / "a", None, [b"abcdef"]).read_bytes()
    for i, byte in enumerate(whole):
        (tmp_path / "bad").write_bytes(whole[:i] + bytes([byte ^ 16]) + whole[i + 1 :])
        with pytest.raises(tf.errors.DataLossError, match=r"corrupted record at 0 of .*bad"):
            read(tmp_path / "bad")


def test_the_wrong_compression_is_explained(tmp_path):
    with pytest.raises(tf.errors.DataLossError, match="give the type GZIP"):
        read(write(tmp_path / "a", "GZIP"))
    with pytest.raises(tf.errors.DataLossError, match="Cannot decompress"):
        read(write(tmp_path / "a"), "GZIP")


def test_misuse_is_refused(tmp_path):
    path = write(tmp_path / "a")
    with pytest.raises(ValueError, match="compression_type"):
        tf.io.TFRecordWriter(path, "gz")
    with pytest.raises(tf.errors.InvalidArgumentError, match="level 99"):
        tf.io.TFRecordWriter(path, tf.io.TFRecordOptions("GZIP", compression_level=99))
    assert read(path) == RECORDS
    with pytest.raises(tf.errors.NotFoundError):
        read(tmp_path / "absent")
    with tf.io.TFRecordWriter(path) as writer, pytest.raises(TypeError, match="must be bytes"):
        writer.write("text")
    with pytest.raises(tf.errors.FailedPreconditionError, match="closed"):
        writer.write(b"late")


def test_a_full_disk_is_reported():
    writer = tf.io.TFRecordWriter("/dev/full")
    writer.write(b"lost")
    with pytest.raises(tf.errors.ResourceExhaustedError):
        writer.flush()
    with pytest.raises(tf.errors.DataLossError, match="earlier write"):
        writer.close()


def test_the_error_of_a_single_example_has_its_name():
    example = tf.train.Example(features={"feature": {"a": {"int64_list": {"value": [4, 5]}}}})
    text, session = example.SerializeToString(), tf.Session()
    for kind in (tf.VarLenFeature(tf.int64), tf.FixedLenFeature([2], tf.int64)):
        plain, named = (tf.parse_single_example(text, {"a": kind}, None, n) for n in (None, "n"))
        assert repr(session.run(plain)) == repr(session.run(named))
    lacking = tf.parse_single_example(text, {"b": kind}, example_names="seventh")
    with pytest.raises(tf.errors.InvalidArgumentError, match="seventh"):
        session.run(lacking)
