"""String operations, hashing and lookup tables."""

import numpy as np
from kit import add, case, error_of, run, static

WORDS = [b"Hello", b"", b" two  words ", b"a,b,,c", "na\u00efve".encode()]
SIZES = [
    bytes(97 + i * 7 % 26 for i in range(n))
    for n in (0, 1, 3, 4, 7, 8, 16, 17, 32, 33, 64, 65, 200)
]


def text(name, build, value, dtype="string"):
    """Register `build(tf, tensor)` on a fed value; dense results also show their static shape."""

    def observe(tf):
        hole = tf.placeholder(dtype, np.shape(value))
        built = tf.nest.flatten(build(tf, hole))
        return [static(t) for t in built if isinstance(t, tf.Tensor)], run(tf, built, {hole: value})

    add(name, observe)


def looked_up(tf, fetches):
    with tf.Session() as session:
        session.run(tf.tables_initializer())
        return session.run(fetches)


def vocabulary():
    with open("vocabulary.txt", "w") as file:
        file.write("the\nquick\nbrown fox\n")
    return "vocabulary.txt"


text(
    "join",
    lambda tf, s: [
        tf.string_join([s, "x", s], separator="-"),
        tf.strings.join([s, s]),
        "<" + s + ">",
    ],
    WORDS,
)
text(
    "reduce_join",
    lambda tf, s: [
        tf.reduce_join(s, 0),
        tf.reduce_join(s, 1, keep_dims=True, separator=" "),
        tf.strings.reduce_join(s),
    ],
    [["a", "b", "c"], ["d", "", "f"]],
)
text("split_on_spaces", lambda tf, s: tf.string_split(s), WORDS)
text(
    "split_on_delimiters",
    lambda tf, s: [
        tf.string_split(s, ", "),
        tf.string_split(s[2:], delimiter=",", skip_empty=False),
    ],
    WORDS,
)
text("split_into_bytes", lambda tf, s: tf.string_split(s, ""), WORDS)
text(
    "strings_split",
    lambda tf, s: [tf.strings.split(s), tf.strings.split(s, "<>", maxsplit=1)],
    ["a<>b<>c d", " e\tf "],
)
text(
    "substr",
    lambda tf, s: [tf.substr(s, 1, 3), tf.substr(s, -2, 9), tf.substr(s, [0, 2], [1, 2])],
    ["Hello", "World!"],
)
text("length", lambda tf, s: [tf.strings.length(s), tf.strings.length(s, unit="UTF8_CHAR")], WORDS)
text(
    "strip_lower_upper",
    lambda tf, s: [tf.string_strip(s), tf.strings.lower(s), tf.strings.upper(s)],
    WORDS[:4],
)
text(
    "regex",
    lambda tf, s: [
        tf.regex_replace(s, r"(\w)o", r"[\1]"),
        tf.regex_replace(s, "[ ,]+", "_", replace_global=False),
        tf.strings.regex_full_match(s, "[A-Za-z]*"),
    ],
    WORDS,
)
text(
    "equal_where_gather",
    lambda tf, s: [
        tf.where(tf.equal(s, ""), tf.fill([5], "empty"), s),
        tf.gather(s, [4, 0]),
        tf.concat([s, s[:1]], 0),
    ],
    WORDS,
)
text(
    "to_number",
    lambda tf, s: [
        tf.string_to_number(s),
        tf.string_to_number(s[:2], tf.int32),
        tf.strings.to_number(s[:3], tf.int64),
    ],
    ["7", "-12", "9000000000", "1.5e-3", " 2.5 "],
)
text(
    "as_string_floats",
    lambda tf, x: [tf.as_string(x), tf.as_string(x, precision=2), tf.as_string(x, scientific=True)],
    [1.5, -0.126, 1000],
    "float32",
)
text(
    "as_string_integers",
    lambda tf, x: [tf.as_string(x), tf.as_string(x, width=4, fill="0"), tf.as_string(x > 0)],
    [7, -12, 123456],
    "int32",
)
text(
    "base64",
    lambda tf, s: [
        tf.encode_base64(s),
        tf.encode_base64(s, pad=True),
        tf.decode_base64(tf.encode_base64(s)),
    ],
    WORDS + [b"\xfb\xff"],
)
text(
    "hash_bucket_fast",
    lambda tf, s: [tf.string_to_hash_bucket_fast(s, n) for n in (10, 2**40 + 1)],
    SIZES,
)
text("hash_bucket", lambda tf, s: tf.string_to_hash_bucket(s, 1000003), SIZES)
text("hash_bucket_strong", lambda tf, s: tf.string_to_hash_bucket_strong(s, 1000003, [1, 2]), SIZES)


@case
def bad_text_is_refused(tf):
    return [
        error_of(lambda: run(tf, t))
        for t in (
            tf.string_to_number("seven"),
            tf.string_to_number("1.5", tf.int32),
            tf.substr("abc", 5, 1),
        )
    ]


@case
def static_hash_table(tf):
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), -1)
    found = table.lookup(tf.constant([["b", "z"], ["a", "a"]]))
    return (
        static(found),
        error_of(lambda: run(tf, found)),
        looked_up(tf, [found, table.size()]),
        len(tf.get_collection(tf.GraphKeys.TABLE_INITIALIZERS)),
    )


@case
def vocabulary_table_from_a_file_with_buckets(tf):
    index = tf.lookup.TextFileIndex
    table = tf.lookup.StaticVocabularyTable(
        tf.lookup.TextFileInitializer(
            vocabulary(), tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER
        ),
        5,
    )
    return looked_up(
        tf,
        [
            table.lookup(tf.constant(["brown fox", "the", "dog", "cat"])),
            table.lookup(tf.string_split(["the lazy", "quick"])),
            table.size(),
        ],
    )


@case
def contrib_index_tables(tf):
    lookup = tf.contrib.lookup
    words, ids = tf.constant(["quick", "dog"]), tf.constant([2, 9], tf.int64)
    tables = [
        lookup.index_table_from_file(vocabulary(), default_value=0),
        lookup.index_table_from_tensor(["dog", "cat"], num_oov_buckets=1),
    ]
    return looked_up(
        tf,
        [t.lookup(words) for t in tables]
        + [lookup.index_to_string_table_from_file(vocabulary()).lookup(ids)],
    )
