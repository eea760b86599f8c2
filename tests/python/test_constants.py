import numpy as np
import pytest

import headrace as tf


@pytest.fixture(autouse=True)
def graph():
    with tf.Graph().as_default() as graph:
        yield graph


@pytest.mark.parametrize(
    ("value", "dtype", "expected_dtype", "expected"),
    [
        (True, tf.float32, "float32", 1.0),
        ([True, 2], None, "int32", [1, 2]),
        ([np.float64(1.5)], None, "float32", [1.5]),
        ([np.int64(1)], None, "int32", [1]),
        ([np.int8(1)], None, "int8", [1]),
        (np.float32(1.5), tf.int32, "int32", 1),
        (-(2**31), None, "int32", -(2**31)),
        (2**31, None, "int64", 2**31),
        (2**64 - 1, tf.uint64, "uint64", 2**64 - 1),
        ([0, 2**64 - 1], tf.uint64, "uint64", [0, 2**64 - 1]),
        (300, tf.uint8, "uint8", 44),
        (2**70, tf.float32, "float32", 2.0**70),
        (1e300, None, "float32", np.inf),
        (0.1, tf.float64, "float64", 0.1),
        (bytearray(b"ab"), None, "uint8", [97, 98]),
        ([(1,), (2,)], tf.qint8, "qint8", [(1,), (2,)]),
        (np.array([1, 2], ">i4"), None, "int32", [1, 2]),
        ([b"a\0", "\u00e9"], None, "string", [b"a\0", b"\xc3\xa9"]),
        ([], tf.string, "string", []),
    ],
)
@pytest.mark.filterwarnings("error")
def test_values(value, dtype, expected_dtype, expected):
    constant = tf.constant(value, dtype)
    assert constant.dtype.name == expected_dtype
    assert tf.get_static_value(constant).tolist() == expected


@pytest.mark.parametrize(
    ("value", "dtype", "error"),
    [
        (1, tf.bool, TypeError),
        (1.0, tf.int32, TypeError),
        ([[1], [np.float32(1.5)]], tf.int32, TypeError),
        (1j, tf.float32, TypeError),
        (1, tf.string, TypeError),
        (np.array([1]), tf.string, TypeError),
        (["a", 1], None, TypeError),
        ([None, 1], None, TypeError),
        (2**70, None, TypeError),
        ({1}, None, TypeError),
        (1, tf.resource, TypeError),
        ([[1], [2, 3]], tf.int32, ValueError),
        ([["a"], ["b", "c"]], None, ValueError),
    ],
)
def test_refused_values_add_no_node(graph, value, dtype, error):
    with pytest.raises(error):
        tf.constant(value, dtype)
    assert graph.get_operations() == []


def test_a_list_that_holds_itself_is_refused():
    cycle = []
    cycle += [cycle, cycle]
    with pytest.raises(ValueError, match="nested"):
        tf.constant(cycle)


def test_shape_is_filled_with_the_last_element():
    assert tf.get_static_value(tf.constant([1, 2], shape=[2, 2])).tolist() == [[1, 2], [2, 2]]
    assert tf.get_static_value(tf.constant([], shape=[2])).tolist() == [0, 0]
    with pytest.raises(ValueError, match="negative"):
        tf.constant(1, shape=[-1])
    with pytest.raises(tf.errors.ResourceExhaustedError):
        tf.constant(1, shape=[2**28, 2**28])


def test_a_static_value_is_a_copy_and_ends_feeding(graph):
    constant = tf.constant(np.zeros(1000))
    tf.get_static_value(constant)[:] = 1
    assert not tf.get_static_value(constant).any()
    assert not graph.is_feedable(constant)


def test_partial_static_values():
    sizes = tf.stack([3, tf.placeholder(tf.int32, [])])
    assert tf.get_static_value(sizes) is None
    assert tf.get_static_value(sizes, partial=True).tolist() == [3, None]


def test_shapes_convert_to_the_narrowest_index_type():
    assert tf.convert_to_tensor(tf.TensorShape([])).dtype is tf.int32
    assert tf.convert_to_tensor(tf.TensorShape([2**33])).dtype is tf.int64
    with pytest.raises(ValueError, match="not fully known"):
        tf.convert_to_tensor(tf.TensorShape([None]))


def test_conversion_functions_go_by_priority_and_may_pass():
    class Value:
        pass

    tf.register_tensor_conversion_function(Value, lambda value, **_: tf.constant(3), priority=3)
    tf.register_tensor_conversion_function(Value, lambda value, **_: NotImplemented, priority=1)
    tf.register_tensor_conversion_function(Value, lambda value, **_: tf.constant(2), priority=2)
    assert tf.get_static_value(tf.convert_to_tensor(Value())) == 2
    with pytest.raises(RuntimeError, match="asked for float32"):
        tf.convert_to_tensor(Value(), tf.float32)


def test_a_damaged_proto_is_refused():
    proto = tf.make_tensor_proto([1, 2, 3])
    proto.tensor_content = proto.tensor_content[:-1]
    with pytest.raises(ValueError):
        tf.make_ndarray(proto)


def test_an_identity_hides_a_static_value_but_not_a_shape(session):
    sizes = tf.identity(tf.constant([1, 2]))
    assert tf.get_static_value(sizes) is None
    assert tf.reshape([3, 4], sizes).shape == [1, 2]
    assert session.run(sizes + 1, {sizes: [5, 6]}).tolist() == [6, 7]
