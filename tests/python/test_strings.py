import pytest

import headrace as tf


@pytest.mark.parametrize(
    ("text", "pattern", "expected"),
    [
        ("abc", "b*", "-a-c-"),
        ("a\n", "a$", "a\n"),
        ("a\nb", "(?m)$", "a-\nb-"),
        ("é1_", r"\w", "é--"),
        ("é1 ", r"[^\W]|\s", "é--"),
        ("É", "(?i)é", "-"),
        ("aB[&", "[[:upper:][&]", "a---"),
        ("aÉ€", r"\p{Lu}|\x{20ac}", "a--"),
        ("a.*b", r"\Q.*\E(?<rest>b)\z", "a-"),
    ],
)
def test_patterns_mean_what_they_do_in_re2(session, text, pattern, expected):
    assert session.run(tf.regex_replace(text, pattern, "-")).decode() == expected


def test_bytes_that_are_no_text_pass_through_a_replacement(session):
    assert session.run(tf.regex_replace(b"a\xff\0", "a", r"\0\\")) == b"a\\\xff\0"


@pytest.mark.parametrize(
    "build",
    [
        lambda: tf.regex_replace("a", "(", ""),
        lambda: tf.regex_replace("a", "a", r"\1"),
        lambda: tf.string_to_number(""),
        lambda: tf.string_to_number("1\0"),
        lambda: tf.string_to_number("3000000000", tf.int32),
        lambda: tf.as_string(1, width=2, fill="n"),
        lambda: tf.as_string(1, precision=2),
        lambda: tf.as_string(1.0, width=2**40),
        lambda: tf.substr("abc", tf.constant(-(2**63)), 1),
        lambda: tf.reduce_join([["a"]], [0, -2]),
        lambda: tf.decode_base64("YQ="),
        lambda: tf.decode_raw(["a", "bc"], tf.uint8),
        lambda: tf.strings.unsorted_segment_join(["a"], [2], 2),
        lambda: tf.strings.lower("a", "latin-1"),
        lambda: tf.strings.unicode_decode(b"\xff", "UTF-8", "strict"),
        lambda: tf.strings.unicode_decode("a", "zlib"),
        lambda: tf.raw_ops.UnicodeEncode(
            input_values=[1], input_splits=[0, 2], output_encoding="UTF-8"
        ),
    ],
)
def test_bad_input_is_refused(session, build):
    tensor = build()
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(tensor)


def test_a_second_run_keeps_nothing_of_the_first(session):
    words = tf.placeholder(tf.string, [2])
    joined = tf.reduce_join(tf.string_join([words, words])) + "."
    assert session.run(joined, {words: ["a", "b"]}) == b"aabb."
    assert session.run(joined, {words: ["", "c"]}) == b"cc."


def test_ngrams(session):
    def ngrams(*arguments, **keywords):
        return session.run(tf.strings.ngrams([["a", "b"]], *arguments, **keywords))[0].tolist()

    assert ngrams([1, 2]) == [b"a", b"b", b"a b"]
    assert ngrams(2, "", ("<", ">")) == [b"<a", b"ab", b"b>"]
    assert ngrams(4) == []
    assert ngrams(4, preserve_short_sequences=True) == [b"a b"]


def test_one_string_splits_into_a_dense_vector(session):
    assert session.run(tf.strings.bytes_split("ab")).tolist() == [b"a", b"b"]
    assert session.run(tf.strings.unicode_split("éa", "UTF-8")).tolist() == ["é".encode(), b"a"]
    with pytest.raises(NotImplementedError, match="ragged"):
        tf.strings.unicode_split(["éa"], "UTF-8")


@pytest.mark.ops("ReadFile", "WriteFile")
def test_files_are_read_afresh_on_each_run(session, tmp_path):
    path = str(tmp_path / "new" / "file")
    contents = tf.read_file(path)
    with pytest.raises(tf.errors.NotFoundError):
        session.run(contents)
    for data in (b"\0" * 100_000, b""):
        session.run(tf.write_file(path, data))
        assert session.run(contents) == data
    with pytest.raises(tf.errors.FailedPreconditionError):
        session.run(tf.read_file(str(tmp_path)))
