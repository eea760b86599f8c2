"""Strings, and their conversions."""

import base64

import numpy as np
from sample import Sample


def texts(value):
    return np.array(value, object)


GRID = texts([[b"a", b"b"], [b"c", b""]])
LINES = texts([b" a,b  c", b"", b",d"])
ACCENTED = texts(["Éa€b".encode()])
BYTES = texts([bytes(range(250, 250 + n)) for n in range(5)])
BASE64 = [base64.urlsafe_b64encode(each) for each in BYTES]
# One length for each way in which the fingerprint reads its input.
SIZES = texts([bytes(range(n)) for n in (0, 3, 7, 16, 32, 64, 65, 128, 200)])
DAMAGED = texts([b"\xc3\xa9\xe2\x82a", b""])


def buckets(op, expected, **arguments):
    return Sample("StringToHashBucket" + op, expected, num_buckets=1000003, **arguments)


SAMPLES = [
    Sample(
        "StringJoin", [[b"a-x", b"b-x"], [b"c-x", b"-x"]], inputs=[GRID, texts(b"x")], separator="-"
    ),
    Sample("ReduceJoin", [b"a,c", b"b,"], inputs=GRID, reduction_indices=0, separator=","),
    Sample(
        "ReduceJoin", [[b"acb"]], inputs=GRID, reduction_indices=np.int32([0, -1]), keep_dims=True
    ),
    Sample("ReduceJoin", [b"", b""], inputs=GRID[:0], reduction_indices=0),
    Sample(
        "UnsortedSegmentJoin",
        [[b"", b""], [b"a-c", b"b-"]],
        inputs=GRID,
        segment_ids=np.int64([1, 1]),
        num_segments=2,
        separator="-",
    ),
    Sample(
        "StringSplit",
        ([[0, 0], [0, 1], [0, 2], [2, 0]], [b"a", b"b", b"c", b"d"], [3, 3]),
        input=LINES,
        delimiter=", ",
    ),
    Sample(
        "StringSplit",
        (None, [b" a", b"b  c", b"", b"d"], [3, 2]),
        input=LINES,
        delimiter=",",
        skip_empty=False,
    ),
    Sample("StringSplit", (np.zeros((0, 2)), [], [0, 0]), input=LINES[:0], delimiter=""),
    Sample("StringSplitV2", (None, [b"a,b", b"c", b",d"], [3, 2]), input=LINES, sep=""),
    Sample(
        "StringSplitV2",
        (None, [b"", b"a,b  c", b"", b",d"], [3, 2]),
        input=LINES,
        sep=" ",
        maxsplit=1,
    ),
    Sample(
        "Substr", [b"bc", b"d"], input=texts(b"abcd"), pos=np.int64([1, -1]), len=np.int64([2, 9])
    ),
    Sample("Substr", ["a€".encode()], input=ACCENTED, pos=-3, len=2, unit="UTF8_CHAR"),
    Sample("StringLength", [7], input=ACCENTED),
    Sample("StringLength", [4], input=ACCENTED, unit="UTF8_CHAR"),
    Sample("StringStrip", [b"a b", b""], input=texts([b"\t a b\n", b" "])),
    Sample("StringUpper", ["ÉA€B".encode()], input=ACCENTED),
    Sample("StringLower", ["Éa€b".encode()], input=ACCENTED),
    Sample("StringLower", ["éa€b".encode()], input=ACCENTED, encoding="utf-8"),
    Sample("RegexFullMatch", [False, True, True], input=LINES, pattern=r"\S*"),
    Sample("StaticRegexFullMatch", True, input=texts(b"a\0"), pattern="a."),
    Sample(
        "RegexReplace", [b" b,a  c", b"", b",d"], input=LINES, pattern="(.),(.)", rewrite=r"\2,\1"
    ),
    Sample(
        "StaticRegexReplace",
        [b"a,b  c", b"", b",d"],
        input=LINES,
        pattern=" ",
        rewrite="",
        replace_global=False,
    ),
    Sample("AsString", [b"007", b"-12"], input=np.int8([7, -12]), width=3, fill="0"),
    Sample("AsString", [b"1.50e+00"], input=np.float32([1.5]), precision=2, scientific=True),
    Sample("AsString", b"(1,-2.5)", input=np.complex64(1 - 2.5j), shortest=True),
    Sample("AsString", [b"true", b"false"], input=np.array([True, False])),
    Sample("StringToNumber", [1.5, -np.inf, 2], string_tensor=texts([b" +1.5 ", b"-1e99", b"2"])),
    Sample("StringToNumber", -(2**63), string_tensor=texts(b"%d" % -(2**63)), out_type="int64"),
    Sample(
        "StringFormat",
        b'[[0 ... 2]\n ...\n [6 ... 8]], 0.333333343, ["a\\n\\377"].',
        inputs=[np.arange(9).reshape(3, 3), np.float32(1 / 3), texts([b"a\n\xff"])],
        template="%s, %s, %s.",
        summarize=1,
    ),
    Sample("EncodeBase64", BASE64, input=BYTES, pad=True),
    Sample("EncodeBase64", [each.rstrip(b"=") for each in BASE64], input=BYTES),
    Sample("DecodeBase64", BYTES, input=texts(BASE64)),
    Sample("DecodeRaw", [[0xFBFA, 0xFDFC]], bytes=BYTES[4:], out_type="uint16"),
    Sample("DecodeRaw", [0x0102], bytes=texts(b"\1\2"), out_type="int16", little_endian=False),
    Sample(
        "DecodePaddedRaw",
        [[250, 0], [250, 251]],
        input_bytes=BYTES[1::2],
        fixed_length=2,
        out_type="uint8",
    ),
    # Recorded from TensorFlow 1.15.
    buckets(
        "",
        [598820, 312094, 470343, 903229, 84161, 451319, 621143, 643880, 444932],
        string_tensor=SIZES,
    ),
    buckets(
        "Fast", [377723, 28779, 787455, 898433, 700527, 849313, 559327, 105633, 568369], input=SIZES
    ),
    buckets(
        "Strong",
        [414719, 263907, 90378, 175278, 841502, 511557, 344472, 58719, 561062],
        input=SIZES,
        key=[1, -2],
    ),
    Sample(
        "UnicodeDecode",
        ([0, 2, 2], [0xE9, 97]),
        input=DAMAGED,
        input_encoding="UTF-8",
        errors="ignore",
    ),
    Sample(
        "UnicodeDecodeWithOffsets",
        ([0, 3, 3], [0xE9, 0xFFFD, 97], [0, 2, 4]),
        input=DAMAGED,
        input_encoding="UTF-8",
    ),
    Sample(
        "UnicodeTranscode",
        [b"\0\xe9\0?\0a", b""],
        input=DAMAGED,
        input_encoding="UTF-8",
        output_encoding="UTF-16-BE",
        replacement_char=ord("?"),
    ),
    Sample(
        "UnicodeEncode",
        [b"", "é\ufffd".encode()],
        input_values=np.int32([0xE9, 0xD800]),
        input_splits=np.int64([0, 0, 2]),
        output_encoding="UTF-8",
    ),
]
