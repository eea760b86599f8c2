import pickle
import subprocess
import sys

import pytest

import headrace as tf
import headrace.compat.v1 as v1
from headrace import _namespace


def test_a_plain_program_loads_no_heavy_module():
    program = """
import sys
import headrace as tf
x = tf.placeholder(tf.float32, [None, 2])
w = tf.Variable([[1.0], [2.0]])
step = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(tf.matmul(x, w)))
tf.summary.scalar("x", x)
tf.logging.info(tf.gfile.Exists("."))
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    session.run(step, {x: [[1, 1]]})
print(sorted({"google.protobuf", "ml_dtypes", "absl"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_every_listed_name_resolves_under_both_paths():
    for name in dir(tf):
        if not name.startswith("_"):
            assert getattr(v1, name) is getattr(tf, name)
    assert tf.compat.v1.compat.v1 is v1
    assert {"constant", "map_fn", "train"} <= set(v1.__all__)


@pytest.mark.parametrize("name", sorted(set(_namespace.SUBMODULES) - {"examples", "raw_ops"}))
def test_a_namespace_lists_nothing_that_it_merely_imports(name):
    namespace = getattr(tf, name)
    listed = {each: getattr(namespace, each) for each in dir(namespace) if each[0] != "_"}
    assert listed
    assert not listed.keys() & {"Any", "TensorLike", "annotations", "np", "raw_ops"}


@pytest.mark.parametrize("name", ["keras", "function", "GradientTape", "ragged", "feature_column"])
def test_what_is_out_of_scope_says_so(name):
    assert not hasattr(tf, name)
    with pytest.raises(AttributeError, match=f"{name} is not supported.*docs/compatibility.md"):
        getattr(v1, name)


@pytest.mark.parametrize("code", range(1, 17))
def test_errors_know_their_code_and_can_be_pickled(code):
    cls = tf.errors.exception_type_from_error_code(code)
    with tf.Graph().as_default():
        error = cls(None, tf.no_op("culprit"), "text")
    assert error.node_def.name == "culprit"
    assert tf.errors.error_code_from_exception_type(cls) == code
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), copy.message, str(copy), copy.error_code) == (cls, "text", "text", code)


def test_text_conversions():
    assert tf.compat.as_bytes("\u00e9") == b"\xc3\xa9"
    assert tf.compat.as_str(b"\xc3\xa9") == "\u00e9"
    with pytest.raises(TypeError):
        tf.compat.as_bytes(1)
