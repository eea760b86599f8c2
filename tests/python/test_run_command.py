"""`headrace run` and `install_as_tensorflow`, each in a process of its own."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest

import headrace as tf

RUN = ("-m", "headrace", "run")


@pytest.fixture
def python(tmp_path):
    """Writes files, given as `name_of_module=source`, and runs Python beside them."""

    def run(*arguments, search_path=None, **sources):
        for name, source in sources.items():
            path = tmp_path / f"{name.replace('__IN__', '/')}.py"
            path.parent.mkdir(exist_ok=True)
            path.write_text(textwrap.dedent(source))
        environment = dict(os.environ)
        if search_path:
            folders = [str(tmp_path / search_path), os.environ.get("PYTHONPATH")]
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
        command = [sys.executable, *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )

    return run


SELF_PORTRAIT = """
    import atexit, pickle, sys
    class Model: pass
    print(sys.argv, sys.path[0], __name__, __file__, __package__, sorted(globals()))
    atexit.register(lambda: print(type(pickle.loads(pickle.dumps(Model())))))
    def fail(): raise KeyError("lost")
    fail()
"""


@pytest.mark.parametrize("target", ["app/__main__.py", "-m app", "app"])
def test_a_program_cannot_tell_it_from_python(python, target):
    arguments = [*target.split(), "-m", "--help", "--", "a b"]
    expected = python(*arguments, app__IN____main__=SELF_PORTRAIT)
    found = python(*RUN, *arguments)
    assert "KeyError" in expected.stderr
    assert (found.returncode, found.stdout, found.stderr) == (1, expected.stdout, expected.stderr)


@pytest.mark.parametrize(
    ("source", "status", "words"),
    [
        ("raise SystemExit(7)", 7, ""),
        ("raise KeyboardInterrupt", -signal.SIGINT, "KeyboardInterrupt"),
        ("print 'old'", 1, "SyntaxError"),
    ],
)
def test_how_a_program_ends(python, source, status, words):
    result = python(*RUN, "main.py", main=source)
    assert result.returncode == status
    assert words in result.stderr
    assert "_cli" not in result.stderr


def test_a_missing_script_is_named(python):
    result = python(*RUN, "absent.py")
    assert (result.returncode, "absent.py" in result.stderr) == (2, True)


def test_children_get_headrace_though_tensorflow_and_a_sitecustomize_are_installed(python):
    result = python(
        *RUN,
        "main.py",
        search_path="site",
        site__IN__tensorflow="raise AssertionError('the real one')",
        site__IN__sitecustomize="import sys; sys.customized = True",
        main="""
            import multiprocessing, subprocess, sys
            import numpy as np
            WHOLE = np.int
            import tensorflow.compat.v1 as tf

            def double(x):
                return int(tf.Session().run(tf.constant(x) * 2)), sys.customized

            if __name__ == "__main__":
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    print(pool.apply(double, [4]), flush=True)
                idle = "import sys; print(sys.customized, {'headrace', 'numpy'} & set(sys.modules))"
                subprocess.run([sys.executable, "-c", idle])
        """,
    )
    assert (result.stdout, result.stderr) == ("(8, True)\nTrue set()\n", "")


def test_numpy_has_its_old_names(python):
    source = """
        import numpy as np
        assert (np.int, np.float, np.object, np.Inf) == (int, float, object, np.inf)
        assert np.asscalar(np.array([3])) == np.product([1, 3]) == np.alen("abc".split("b")) + 1
        assert np.cast["int32"](2.5).dtype == np.int32 and np.asfarray([1]).dtype == float
        pixels = np.fromstring(np.arange(3, dtype=np.uint8).tostring(), dtype=np.uint8)
        pixels += 1
        print(pixels, np.fromstring("1 2", sep=" "), np.in1d([[1, 2]], [2]))
    """
    assert python(*RUN, "main.py", main=source).stdout == "[1 2 3] [1. 2.] [False  True]\n"
    assert "no attribute 'int'" in python(*RUN, "--plain-numpy", "main.py").stderr


def test_an_array_of_one_element_is_a_number_and_scalars_print_bare(python):
    source = """
        import math, multiprocessing, threading
        import numpy as np
        def report():
            one, row = np.full([1, 1], 4.0), np.zeros(2)
            row[0] = one[0]
            row.itemset(1, 7)
            print("%.1f %d" % (one, one), math.sqrt(one), [row[0], row.ptp()], flush=True)
        if __name__ == "__main__":
            for kind in threading.Thread, multiprocessing.get_context("spawn").Process:
                worker = kind(target=report)
                worker.start()
                worker.join()
            float(np.zeros(2))
    """
    result = python(*RUN, "main.py", main=source)
    assert result.stdout == "4.0 4 2.0 [4.0, 3.0]\n" * 2
    assert result.stderr.splitlines()[-1].startswith("TypeError")


def test_numpy_takes_the_calls_that_it_used_to(python):
    source = """
        import pickle, pytest
        import numpy as np, tensorflow as tf
        steps = np.array([(np.zeros(3), 1, True), (np.ones(3), 2, False)])
        assert steps.shape == (2, 3) and np.vstack(steps[:, 0]).sum() == 3
        gradients = [np.ones(2), np.ones((3, 3))]
        assert np.mean([gradients, gradients], axis=0)[1].shape == (3, 3)
        assert sorted(np.random.permutation([[1], [2, 3]])) == [[1], [2, 3]]
        assert np.hstack(np.ones(n) for n in (1, 2)).shape == (3,)
        assert np.array([-1, 300], np.uint8).tolist() == [255, 44]
        assert np.reshape(np.array([1, 2], copy=False), newshape=[2, 1]).shape == (2, 1)
        assert tf.Session().run(np.sum([tf.constant(1), tf.constant(2)])) == 3
        weights = np.ones(2, np.float32)
        assert (np.sqrt(4) * weights / np.sqrt(2) * np.int64(2)).dtype == np.float32
        assert (np.ones(2) * np.sqrt(2)).dtype == float and ([1, 2] * weights).sum() == 3
        assert tf.is_tensor(weights * tf.ones(2)) and tf.is_tensor(np.sqrt(2) * tf.ones(2))
        assert np.array([np.ones(1), 2], np.float32).tolist() == [1, 2]
        assert pickle.loads(pickle.dumps(np.array)) is np.array
        pytest.raises(ValueError, lambda: np.array([[1], [2, 3]], float))
        pytest.raises(ValueError, tf.constant, [[1], [2, 3]])
        in_a_library = compile("np.array([[1], [2, 3]])", "/site-packages/library.py", "eval")
        pytest.raises(ValueError, eval, in_a_library, {"np": np})
    """
    result = python(*RUN, "main.py", main=source)
    assert result.returncode == 0, result.stderr


def test_the_standard_library_has_its_old_names(python):
    source = """
        import collections, fractions, inspect, random, time
        print(isinstance([], collections.Iterable), fractions.gcd(4, 6), time.clock() > 0)
        print(inspect.getargspec(lambda x, **rest: x).keywords, random.sample({5}, 1))
    """
    assert python(*RUN, "main.py", main=source).stdout == "True 2 True\nrest [5]\n"


def test_it_refuses_to_replace_a_tensorflow_in_use(python):
    source = "import tensorflow, headrace; headrace.install_as_tensorflow()"
    assert "already imported" in python("-c", source, tensorflow="").stderr


def test_a_program_with_flags_and_logging(python):
    source = """
        import tensorflow as tf
        tf.app.flags.DEFINE_integer(flag_name="steps", default_value=1, docstring="how many")
        tf.app.flags.DEFINE_string("log_dir", "logs", "where")
        FLAGS = tf.app.flags.FLAGS
        class Report:
            steps = FLAGS.__flags["steps"].value
        tf.logging.set_verbosity(tf.logging.INFO)
        def main(argv):
            tf.logging.info("%d steps", FLAGS.steps)
            print(argv[1:], Report.steps, FLAGS.log_dir)
            return 3
        tf.app.run()
    """
    result = python(*RUN, "main.py", "--steps=5", "--other", "file", main=source)
    assert (result.returncode, result.stdout) == (3, "['--other', 'file'] 5 logs\n")
    assert "INFO:tensorflow:5 steps" in result.stderr


def test_a_file_of_tests_runs(python):
    source = """
        import tensorflow as tf
        class Squares(tf.test.TestCase):
            def testTwo(self):
                self.assertAllEqual(tf.square(2), 4)
        tf.test.main()
    """
    assert "OK (skipped=1)" in python(*RUN, "main.py", main=source).stderr


def test_events_outlive_a_killed_process(python, tmp_path):
    source = """
        import os, tensorflow as tf
        tf.summary.FileWriter("logs").add_summary(tf.Summary(value=[{"tag": "last"}]), 9)
        os._exit(0)
    """
    python(*RUN, "main.py", main=source)
    (path,) = (tmp_path / "logs").iterdir()
    assert [event.step for event in tf.train.summary_iterator(path)] == [0, 9]
