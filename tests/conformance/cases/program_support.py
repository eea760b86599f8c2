"""What surrounds the model in a program: flags, files, logging, tf.compat and nest."""

import collections
import logging
import os
import sys
import unittest

import numpy as np
from kit import case, error_of

Pair = collections.namedtuple("Pair", "a b")


def launch(tf, define, arguments, main):
    """Run `main(FLAGS, argv)` under tf.app.run, then remove the flags that `define` made."""
    flags, saved, seen = tf.app.flags.FLAGS, sys.argv, []
    define(tf.app.flags)
    sys.argv = ["program"] + arguments
    try:
        flags.unparse_flags()
        if main is None:
            return flags.case_rate, flags.case_steps
        tf.app.run(lambda argv: seen.append(main(flags, argv)))
    except SystemExit as stop:
        return seen, stop.code
    finally:
        sys.argv = saved
        for name in [n for n in flags if n.startswith("case_")]:
            delattr(flags, name)


def usual_flags(flags):
    flags.DEFINE_float("case_rate", 0.1, "rate")
    flags.DEFINE_integer("case_steps", 5, "steps")
    flags.DEFINE_string("case_name", None, "name")
    flags.DEFINE_boolean("case_train", True, "train")
    flags.DEFINE_bool("case_debug", False, "debug")


def usual_values(flags, argv):
    return (
        flags.case_rate,
        flags.case_steps,
        flags.case_name,
        flags.case_train,
        flags.case_debug,
        argv,
    )


def make_tree(tf):
    tf.gfile.MakeDirs("top/inner")
    for name in ("top/a.txt", "top/b.csv", "top/inner/c.txt"):
        with tf.gfile.Open(name, "w") as file:
            file.write(name)


# Flags.


@case
def flags_have_defaults(tf):
    return launch(tf, usual_flags, [], usual_values), [
        getattr(tf.flags, n) is getattr(tf.app.flags, n)
        for n in "FLAGS DEFINE_string DEFINE_integer DEFINE_float DEFINE_bool DEFINE_boolean".split()
    ]


@case
def flags_come_from_the_command_line(tf):
    return launch(
        tf,
        usual_flags,
        [
            "--case_rate=1e-3",
            "--case_steps",
            "7",
            "left",
            "-case_name=a b",
            "--nocase_train",
            "--case_debug",
        ],
        usual_values,
    )


@case
def flags_read_boolean_words_and_pass_on_unknown_ones(tf):
    return launch(
        tf, usual_flags, ["--case_train=False", "--case_debug=1", "--unknown=3"], usual_values
    )


@case
def flags_parse_on_first_use(tf):
    return launch(tf, usual_flags, ["--case_steps=9"], None)


@case
def flags_of_other_kinds(tf):
    def define(flags):
        flags.DEFINE_list("case_sizes", "1,2", "sizes")
        flags.DEFINE_enum("case_mode", "train", ["train", "test"], "mode")
        flags.DEFINE_multi_integer("case_ids", [0], "ids")

    return launch(
        tf,
        define,
        ["--case_mode=test", "--case_ids=3", "--case_ids=4"],
        lambda f, _: (f.case_sizes, f.case_mode, f.case_ids),
    )


@case
def flags_can_be_set_and_listed(tf):
    def main(flags, _):
        flags.case_steps = 11
        listed = {k: v for k, v in flags.flag_values_dict().items() if k.startswith("case_")}
        return (
            listed,
            flags["case_steps"].value,
            flags["case_steps"].default,
            "case_rate" in flags,
            error_of(lambda: flags.absent),
            error_of(lambda: usual_flags(tf.app.flags)),
        )

    return launch(tf, usual_flags, [], main)


@case
def flags_refuse_a_bad_value(tf):
    return error_of(lambda: launch(tf, usual_flags, ["--case_steps=many"], usual_values))


# Files.


@case
def gfile_reads_and_writes_text(tf):
    for mode, content in (("w", "one\ntw\u00f6\n"), ("a", "three")):
        with tf.gfile.GFile("a.txt", mode) as file:
            file.write(content)
    with tf.gfile.GFile("a.txt") as file:
        return (
            file.readline(),
            file.tell(),
            file.readlines(),
            file.size(),
            list(tf.gfile.Open("a.txt", "r")),
        )


@case
def gfile_reads_and_writes_bytes(tf):
    with tf.gfile.FastGFile("a.bin", "wb") as file:
        file.write(b"\x00\xff\r\nabc")
    with tf.io.gfile.GFile("a.bin", "rb") as file:
        return (
            file.read(2),
            file.read(),
            file.read(),
            file.seek(4) and None,
            file.read(),
            tf.gfile.Stat("a.bin").length,
        )


@case
def gfile_lists_directories(tf):
    make_tree(tf)
    tf.gfile.MakeDirs("top")
    walk = sorted((os.path.normpath(d), sorted(f)) for d, _, f in tf.gfile.Walk("top"))
    return (
        walk,
        sorted(n.rstrip("/") for n in tf.gfile.ListDirectory("top")),
        sorted(tf.gfile.Glob("top/*.???")),
        tf.gfile.Glob("top/*.none"),
        [(tf.gfile.Exists(p), tf.gfile.IsDirectory(p)) for p in ("top", "top/a.txt", "none")],
    )


@case
def gfile_copies_renames_and_removes(tf):
    make_tree(tf)
    tf.gfile.Copy("top/a.txt", "copy.txt")
    refused = error_of(lambda: tf.gfile.Copy("top/b.csv", "copy.txt"))
    tf.gfile.Rename("top/b.csv", "copy.txt", overwrite=True)
    tf.gfile.Remove("top/a.txt")
    left = os.listdir("top")
    tf.gfile.DeleteRecursively("top")
    return refused, left, os.listdir("."), tf.gfile.Open("copy.txt").read()


@case
def gfile_lowercase_names(tf):
    gfile = tf.io.gfile
    gfile.makedirs("a/b")
    with gfile.GFile("a/b/c.txt", "w") as file:
        file.write("x")
    seen = (
        gfile.exists("a/b/c.txt"),
        gfile.isdir("a/b"),
        gfile.listdir("a/b"),
        gfile.glob("a/*/*.txt"),
    )
    gfile.rmtree("a")
    return seen, gfile.exists("a")


@case
def gfile_errors(tf):
    gfile = tf.gfile
    return [
        error_of(lambda: f("absent/x"))
        for f in (
            lambda p: gfile.Open(p).read(),
            gfile.Remove,
            gfile.ListDirectory,
            gfile.MkDir,
            gfile.Stat,
            gfile.DeleteRecursively,
        )
    ]


# Logging.


@case
def logging_obeys_the_verbosity(tf):
    log, lines, handler = tf.logging, [], logging.Handler()
    handler.emit = lambda record: lines.append((record.levelname, record.getMessage()))
    before = log.get_verbosity()
    tf.get_logger().addHandler(handler)
    for level in (log.INFO, log.ERROR):
        log.set_verbosity(level)
        for write in (log.debug, log.info, log.warn, log.warning, log.error):
            write("at %d of %s", log.get_verbosity(), "x")
    log.set_verbosity(before)
    tf.get_logger().removeHandler(handler)
    return [line for line in lines if line[1].startswith("at ")], [
        log.DEBUG,
        log.INFO,
        log.WARN,
        log.ERROR,
        log.FATAL,
    ]


# compat and nest.


@case
def compat_converts_text(tf):
    compat = tf.compat
    converted = [
        f(v)
        for f in (compat.as_bytes, compat.as_text, compat.as_str, compat.as_str_any)
        for v in ("\u00e9", b"\xc3\xa9")
    ]
    return (
        converted,
        compat.as_str_any(3),
        error_of(lambda: compat.as_bytes(3)),
        isinstance(np.int32(1), compat.integral_types),
        isinstance(b"", compat.bytes_or_text_types),
    )


@case
def compat_v1_offers_the_same_objects(tf):
    v1 = tf.compat.v1
    v1.disable_eager_execution()
    return (
        v1.Session is tf.Session,
        v1.train.AdamOptimizer is tf.train.AdamOptimizer,
        v1.nn.relu is tf.nn.relu,
        tf.executing_eagerly(),
    )


@case
def nest_flattens_and_packs(tf):
    structure = {"z": [1, (2, None)], "a": Pair("text", 5)}
    packed = tf.nest.pack_sequence_as(structure, list(range(5)))
    return (
        tf.nest.flatten(structure),
        tf.nest.flatten(3),
        packed,
        packed["a"].b,
        list(packed),
        error_of(lambda: tf.nest.pack_sequence_as(structure, [1])),
    )


@case
def nest_maps_and_compares(tf):
    nest = tf.nest
    mismatches = [([1, 2], [1, [2, 3]]), ([1], (1,)), ({"a": 1}, {"b": 1}), ([1], [2])]
    return (
        nest.map_structure(lambda x, y: x + y, {"k": Pair(1, [2])}, {"k": Pair(10, [20])}),
        [error_of(lambda: nest.assert_same_structure(*m)) for m in mismatches],
        [nest.is_nested(v) for v in ([], "ab", {}, np.ones(2))],
    )


# tf.test.


@case
def test_case_runs_under_unittest(tf):
    class Checks(tf.test.TestCase):
        def test_passes(self):
            with self.test_session() as session:
                self.assertAllEqual(tf.square([2, 3]).eval(), [4, 9])
                self.assertAllClose(session.run(tf.sqrt(2.0)), 1.4142135)
                self.assertNear(self.evaluate(tf.constant(1.0)), 1.05, 0.1)

        def test_fails_on_values(self):
            self.assertAllClose([1.0], [1.001])

        def test_fails_on_shapes(self):
            self.assertAllEqual([1, 1], [[1, 1]])

    results = [
        Checks(name).run(unittest.TestResult())
        for name in ("test_passes", "test_fails_on_values", "test_fails_on_shapes")
    ]
    return [(len(r.failures), len(r.errors)) for r in results]
