import copy
import pickle

import numpy as np
import pytest

import headrace as tf

NUMERIC = [
    "float16",
    "float32",
    "float64",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]
QUANTIZED = ["qint8", "qint16", "qint32", "quint8", "quint16"]
STORABLE = [*NUMERIC, *QUANTIZED, "bfloat16", "bool", "complex64", "complex128", "string"]


@pytest.mark.parametrize("name", STORABLE)
def test_every_spelling_gives_the_one_instance(name):
    dtype = getattr(tf, name)
    spellings = [name, dtype.as_datatype_enum, dtype.as_numpy_dtype, np.dtype(dtype.as_numpy_dtype)]
    assert all(tf.as_dtype(spelling) is dtype for spelling in spellings)
    assert pickle.loads(pickle.dumps(dtype)) is copy.deepcopy(dtype) is dtype
    assert dtype.size == np.dtype(dtype.as_numpy_dtype).itemsize


@pytest.mark.parametrize("name", STORABLE)
@pytest.mark.parametrize("shape", [(), (0,), (2, 3)])
def test_values_survive_constants_and_protos(name, shape):
    dtype = getattr(tf, name)
    value = np.arange(1, 1 + np.prod(shape, dtype=int)).reshape(shape)
    value = (value.astype("S") if name == "string" else value).astype(dtype.as_numpy_dtype)
    with tf.Graph().as_default():
        constant = tf.constant(value)
    assert constant.dtype is dtype
    for found in (tf.get_static_value(constant), tf.make_ndarray(tf.make_tensor_proto(value))):
        assert (found.dtype, found.shape, found.tolist()) == (value.dtype, shape, value.tolist())


@pytest.mark.parametrize("value", [None, 0, 55, "f4", int, np.floating, np.dtype("M8[s]"), [1]])
def test_other_values_are_not_dtypes(value):
    assert tf.float32 != value
    with pytest.raises(TypeError, match="DType"):
        tf.as_dtype(value)


def test_a_ref_is_compatible_one_way():
    ref = tf.as_dtype("float32_ref")
    assert (ref.base_dtype, ref.as_datatype_enum, ref.is_floating) == (tf.float32, 101, True)
    assert tf.float32.is_compatible_with(ref)
    assert not ref.is_compatible_with(tf.float32)


def test_ranges():
    assert (tf.int8.min, tf.uint64.max, tf.float16.max) == (-128, 2**64 - 1, 65504)
    assert float(tf.bfloat16.max) == float.fromhex("0x1.fep127")
    assert (tf.uint8.limits, tf.float32.limits) == ((0, 255), (0, 1))
    with pytest.raises(TypeError, match="string"):
        _ = tf.string.min
