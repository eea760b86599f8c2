"""TensorArray and the stack ops."""

import numpy as np
import pytest
from finite_differences import check_gradients

import headrace as tf
from headrace import raw_ops

ROWS = np.arange(6.0).reshape(3, 2) / 4


def floats(size=2, **options):
    return tf.TensorArray(tf.float32, size, **options)


def hidden(value):
    return tf.placeholder_with_default(value, None)


def then(effect, build):
    with tf.control_dependencies([effect]):
        return build()


@pytest.mark.ops("TensorArrayV3", "TensorArraySizeV3")
@pytest.mark.parametrize("rows", [ROWS, ROWS > 0.5, np.array([[b"a"], [b"bc"], [b""]], object)])
def test_elements_of_any_dtype_come_back(session, rows):
    array = tf.TensorArray(tf.constant(rows).dtype, 0, dynamic_size=True, clear_after_read=False)
    array = array.unstack(rows[:2]).write(2, rows[2])
    results = [array.stack(), array.gather([2, 2, 0]), array.read(1), array.concat(), array.size()]
    np.testing.assert_equal(session.run(results), [rows, rows[[2, 2, 0]], rows[1], rows.ravel(), 3])


def test_static_shapes_follow_the_writes():
    array = floats(element_shape=[None, 2])
    assert array.stack().shape.as_list() == [None, None, 2]
    array.write(0, tf.zeros([3, 2]))
    assert array.read(0).shape == [3, 2]
    assert array.concat().shape.as_list() == [None, 2]
    assert floats().split(tf.zeros([4, 3]), [2, 2]).element_shape == [2, 3]
    with pytest.raises(ValueError, match="Inconsistent shapes"):
        array.write(1, tf.zeros([4, 2]))


def test_an_element_that_was_not_written_is_zeros(session):
    assert session.run(floats(element_shape=[2]).read(0)).tolist() == [0, 0]
    assert session.run(floats().write(1, hidden([1.0])).stack()).tolist() == [[0], [1]]
    assert session.run(floats(0, element_shape=[3]).stack()).shape == (0, 3)


def test_elements_may_differ_in_shape_if_that_is_asked_for(session):
    def body(i, array):
        return i + 1, array.write(i + 1, tf.tile(array.read(i), [2]))

    array = floats(4, infer_shape=False).write(0, [1.0])
    _, array = tf.while_loop(lambda i, _: i < 3, body, [0, array])
    assert session.run(array.read(3)).tolist() == [1] * 8


def test_a_write_through_a_handle_that_was_passed_on(session):
    array = floats(infer_shape=False).write(0, [1.0])
    handle = tf.cond(hidden(True), lambda: array.handle, lambda: array.handle)
    flow = tf.TensorArray(tf.float32, handle=handle, flow=array.flow).write(1, [2.0, 3.0]).flow
    last = tf.TensorArray(tf.float32, handle=array.handle, flow=flow).read(1)
    assert session.run(last).tolist() == [2, 3]


def reread(use):
    array = floats(1).write(0, [1.0])
    return then(use(array), lambda: array.read(0))


def write_after_read():
    array = floats(element_shape=[])
    return then(array.read(0), lambda: array.write(0, 1.0).flow)


def gradients_of_gradients():
    array = floats()
    for _ in range(300):
        array = array.grad("again")
    return array.size()


@pytest.mark.ops("TensorArrayCloseV3")
def test_a_closed_array_cannot_be_used(session):
    with pytest.raises(tf.errors.InvalidArgumentError, match="closed"):
        session.run(reread(tf.TensorArray.close))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: floats(-1).size(), ">= 0"),
        (lambda: floats().read(0), "not been written"),
        (lambda: floats().write(0, 1.0).read(2), "index 2"),
        (lambda: floats().write(0, 1.0).gather([-1]), "index -1"),
        (lambda: floats().write(2, 1.0).flow, "index 2"),
        (lambda: floats(dynamic_size=True).write(-1, 1.0).flow, "index -1"),
        (lambda: floats().write(hidden([0]), 1.0).flow, "rank"),
        (lambda: floats().scatter([1, 1], [1.0, 2.0]).flow, "already been written"),
        (lambda: floats().scatter(hidden([0, 1]), [1.0]).flow, "imension"),
        (gradients_of_gradients, "order above"),
        (write_after_read, "already been read"),
        (lambda: reread(tf.TensorArray.stack), "twice"),
        (lambda: floats().write(0, tf.constant(1)).flow, "dtype"),
        (lambda: floats().write(0, hidden([1.0])).write(1, hidden([1.0, 2])).flow, "incompatible"),
        (lambda: floats(infer_shape=False).split([1.0, 2, 3], [1, 2]).stack(), "inconsistent"),
        (lambda: floats().unstack([1.0, 2.0]).concat(), "Scalars"),
        (lambda: floats().split([1.0, 2, 3], [1, 1, 1]).flow, "size 2"),
        (lambda: floats().split([1.0, 2, 3], [1, 1]).flow, "add up"),
        (lambda: floats().split([1.0, 2, 3], [-1, 4]).flow, ">= 0"),
        (lambda: raw_ops.StackPopV2(handle=floats().handle, elem_type=tf.float32), "a stack"),
    ],
)
def test_misuse_is_reported(session, build, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        session.run(build())


def test_nothing_of_unknown_shape_cannot_be_stacked(session):
    with pytest.raises(tf.errors.UnimplementedError):
        session.run(floats(0).stack())


@pytest.mark.ops(
    "TensorArrayGradV3",
    "TensorArrayWriteV3",
    "TensorArrayReadV3",
    "TensorArrayScatterV3",
    "TensorArrayGatherV3",
    "TensorArraySplitV3",
    "TensorArrayConcatV3",
    gradients=True,
)
def test_gradients():
    def function(x):
        array = tf.TensorArray(x.dtype, 5, clear_after_read=False)
        array = array.scatter([2, 0, 1], x).write(3, x[0] * x[1]).write(4, x[2])
        parts = tf.TensorArray(x.dtype, 2, infer_shape=False).split(x * x, [1, 2])
        return [array.read(3) * array.read(3), array.gather([0, 0, 2]) ** 2, parts.concat() ** 2]

    check_gradients(function, ROWS, order=2)
    check_gradients(function, ROWS, static_shapes=False)


@pytest.mark.ops("TensorArrayGradWithShape")
def test_gradients_with_leading_axes(session):
    array = floats(infer_shape=False).write(0, [1.0]).write(1, [2.0, 3.0])
    handle, flow = raw_ops.TensorArrayGradWithShape(
        handle=array.handle, flow_in=array.flow, shape_to_prepend=[3], source="jacobian"
    )
    gradients = tf.TensorArray(tf.float32, handle=handle, flow=flow, infer_shape=False)
    gradients = gradients.write(0, tf.ones([3, 1])).write(0, tf.ones([3, 1]))
    results = session.run([gradients.read(0), gradients.read(1)])
    np.testing.assert_equal(results, [np.full((3, 1), 2), np.zeros((3, 2))])


@pytest.mark.ops(
    "TensorArrayWriteV2",
    "TensorArrayReadV2",
    "TensorArrayScatterV2",
    "TensorArrayGatherV2",
    "TensorArraySplitV2",
    "TensorArrayConcatV2",
    "TensorArrayV2",
    "TensorArrayGradV2",
    "TensorArraySizeV2",
    "TensorArrayCloseV2",
    gradients=True,
)
def test_the_ops_whose_handles_are_strings(session):
    def function(x):
        one, two = (raw_ops.TensorArrayV2(size=n, dtype=x.dtype) for n in (4, 2))
        flow = raw_ops.TensorArrayScatterV2(handle=one, indices=[2, 0, 1], value=x, flow_in=0.0)
        flow = raw_ops.TensorArrayWriteV2(handle=one, index=3, value=x[0], flow_in=flow)
        flow = raw_ops.TensorArraySplitV2(handle=two, value=x, lengths=[1, 2], flow_in=flow)
        return [
            raw_ops.TensorArrayReadV2(handle=one, index=3, flow_in=flow, dtype=x.dtype),
            raw_ops.TensorArrayGatherV2(handle=one, indices=[0, 2], flow_in=flow, dtype=x.dtype),
            raw_ops.TensorArrayConcatV2(handle=two, flow_in=flow, dtype=x.dtype).value,
        ]

    np.testing.assert_equal(session.run(function(tf.constant(ROWS))), [ROWS[0], ROWS[[1, 0]], ROWS])
    check_gradients(function, ROWS)

    handle = raw_ops.TensorArrayV2(size=3, dtype=tf.float32)
    size = raw_ops.TensorArraySizeV2(handle=handle, flow_in=0.0)
    assert (
        session.run([size, then(size, lambda: raw_ops.TensorArrayCloseV2(handle=handle))])[0] == 3
    )
    for misuse in (handle, handle + "x", raw_ops.TensorArraySizeV2(handle=["a", "b"], flow_in=0.0)):
        with pytest.raises(tf.errors.InvalidArgumentError, match="handle"):
            session.run(misuse)


def new_stack(dtype=tf.float32, max_size=-1):
    return raw_ops.StackV2(max_size=max_size, elem_type=dtype)


def push(stack, value):
    return raw_ops.StackPushV2(handle=stack, elem=value)


def pop(stack, dtype=tf.float32):
    return raw_ops.StackPopV2(handle=stack, elem_type=dtype)


@pytest.mark.ops("StackV2", "StackPushV2", "StackPopV2")
@pytest.mark.parametrize("element", [np.float32(1), np.array(b"x", object)])
def test_a_stack_gives_back_the_last_first(session, element):
    values = [np.full(shape, element) for shape in ([2], [2], [0], [3000], [], [1, 2])]
    dtype = tf.constant(element).dtype
    stack = last = new_stack(dtype)
    for value in values:
        last = then(last, lambda value=value: push(stack, value))
    results = [last]
    for _ in values:
        results.append(then(results[-1], lambda: pop(stack, dtype)))
    np.testing.assert_equal(session.run(results), [values[-1], *values[::-1]])


@pytest.mark.ops("StackCloseV2")
def test_misuse_of_a_stack_is_reported(session):
    stack = new_stack(max_size=1)
    for message, misuse in {
        "empty": pop(stack),
        "max_size": push(stack, push(stack, 1.0)),
        "holds float32": push(stack, 1),
        "closed": then(raw_ops.StackCloseV2(handle=stack), lambda: push(stack, 1.0)),
    }.items():
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            session.run(misuse)
