"""Scatters, counters, and variables that are destroyed."""

import itertools

import numpy as np
import pytest

import headrace as tf

both_kinds = pytest.mark.parametrize("resource", [False, True], ids=["ref", "resource"])

COMBINERS = {
    "update": lambda _, y: y,
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "min": np.minimum,
    "max": np.maximum,
}


def started(session, value, resource, **options):
    variable = tf.Variable(value, use_resource=resource, **options)
    session.run(variable.initializer)
    return variable


@pytest.mark.ops(
    "ScatterUpdate", "ResourceScatterUpdate", "ScatterAdd", "ResourceScatterAdd", "ScatterSub",
    "ResourceScatterSub", "ScatterMul", "ResourceScatterMul", "ScatterDiv", "ResourceScatterDiv",
    "ScatterMin", "ResourceScatterMin", "ScatterMax", "ResourceScatterMax",
)  # fmt: skip
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int16, np.int64])
def test_rows_are_combined_in_order(session, dtype):
    for name, resource in itertools.product(COMBINERS, [False, True]):
        expected = np.arange(16, 112, 16, dtype=dtype).reshape(3, 2)
        v = started(session, expected, resource)
        updates = np.array([[1, 2], [4, 32], [2, 4]], dtype)
        session.run(getattr(tf, f"scatter_{name}")(v, [2, 0, 2], updates))
        result = session.run(getattr(v, f"scatter_{name}")(tf.IndexedSlices(dtype(2), [[1]])))
        for index, update in zip([2, 0, 2, 1], [*updates, 2], strict=True):
            expected[index] = COMBINERS[name](expected[index], update)
        np.testing.assert_array_equal(result, expected)


@pytest.mark.ops(
    "ScatterNdUpdate", "ResourceScatterNdUpdate", "ScatterNdAdd", "ResourceScatterNdAdd",
    "ScatterNdSub", "ResourceScatterNdSub",
)  # fmt: skip
@pytest.mark.parametrize("depth", range(4))
def test_slices_are_combined_in_order(session, depth):
    for name, resource in itertools.product(["update", "add", "sub"], [False, True]):
        expected = np.arange(24.0).reshape(2, 3, 4)
        v = started(session, expected, resource)
        indices = np.array([[1, 2, 3], [0, 1, 0], [1, 2, 3]])[:, :depth]
        updates = np.stack([expected[tuple(index)] * i for i, index in enumerate(indices, 2)])
        result = session.run(getattr(v, f"scatter_nd_{name}")(indices, updates))
        for index, update in zip(map(tuple, indices), updates, strict=True):
            expected[index] = COMBINERS[name](expected[index], update)
        np.testing.assert_array_equal(result, expected)


@both_kinds
@pytest.mark.parametrize(
    ("indices", "updates"),
    [
        ([[0, 0], [0, 2]], [1, 1]),
        ([[0, 0], [-1, 0]], [1, 1]),
        ([[0, 0, 0]], [1]),
        ([[0]], [1]),
        ([[0]], [[1, 1, 1]]),
        ([[0, 0]], 1),
        (0, 1),
    ],
)
def test_slices_that_do_not_fit_change_nothing(session, indices, updates, resource):
    v = started(session, [[5, 5]], resource)
    where, what = tf.placeholder(tf.int64), tf.placeholder(tf.int32)
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(tf.scatter_nd_add(v, where, what), {where: indices, what: updates})
    assert session.run(v).tolist() == [[5, 5]]


def test_integer_division_by_zero_raises(session):
    with pytest.raises(tf.errors.InvalidArgumentError, match="by zero"):
        session.run(tf.scatter_div(started(session, [4], False), [0], [0]))


@both_kinds
def test_batch_scatter_update(session, resource):
    v = started(session, [["a", "b", "c"], ["d", "e", "f"]], resource)
    result = session.run(tf.batch_scatter_update(v, [[2], [0]], [["x"], ["y"]]))
    assert result.tolist() == [[b"a", b"b", b"x"], [b"y", b"e", b"f"]]


@pytest.mark.ops("ResourceGatherNd", gradients=True)
@pytest.mark.parametrize("indices", [[[1, 2], [0, 0], [1, 2]], [[1], [1]]])
def test_gather_nd_reads_part_of_a_resource(session, indices):
    table = np.arange(6.0).reshape(2, 3)
    v = started(session, table, True)
    picked = tf.gather_nd(v, indices)
    np.testing.assert_array_equal(session.run(picked), table[tuple(np.transpose(indices))])
    counts = np.zeros_like(table)
    np.add.at(counts, tuple(np.transpose(indices)), 1)
    gradient = tf.convert_to_tensor(tf.gradients(picked, v)[0])
    np.testing.assert_array_equal(session.run(gradient), counts)
    with pytest.raises(tf.errors.InvalidArgumentError, match="Cannot gather"):
        session.run(tf.raw_ops.ResourceGatherNd(resource=v.handle, indices=[[0]], dtype=tf.int8))


@pytest.mark.ops("CountUpTo", "ResourceCountUpTo")
@pytest.mark.parametrize(("start", "limit"), [(np.int64(5), 7), (np.int32(2**31 - 3), 2**40)])
def test_a_counter_stops_at_its_limit_or_that_of_its_type(session, start, limit):
    for resource in (False, True):
        count = tf.count_up_to(started(session, start, resource), limit)
        assert [session.run(count) for _ in range(2)] == [start, start + 1]
        with pytest.raises(tf.errors.OutOfRangeError):
            session.run(count)


@pytest.mark.ops("Variable")
def test_the_old_variable_op_takes_a_scalar_shape_for_an_unknown_one(session):
    v = tf.raw_ops.Variable(shape=[], dtype=tf.int32)
    assert v.shape.ndims is None
    session.run(tf.assign(v, [1, 2]))
    assert session.run(v).tolist() == [1, 2]


@pytest.mark.ops("TemporaryVariable", "DestroyTemporaryVariable")
def test_a_temporary_variable_accumulates_within_a_run(session):
    v = tf.raw_ops.TemporaryVariable(shape=[2], dtype=tf.int32, var_name="t")
    total = tf.assign_add(tf.assign(v, [1, 2]), [10, 10])
    value = tf.raw_ops.DestroyTemporaryVariable(ref=total, var_name="t")
    assert [session.run(value).tolist() for _ in range(2)] == [[11, 12]] * 2
    assert not session.run(tf.is_variable_initialized(v))


@pytest.mark.ops("DestroyResourceOp")
def test_a_destroyed_variable_is_uninitialized(session):
    v = started(session, [1.0], True)
    double = v * 2
    assert session.run(double) == 2
    with tf.control_dependencies([tf.raw_ops.DestroyResourceOp(resource=v.handle)]):
        assert not session.run(tf.is_variable_initialized(v))
    with pytest.raises(tf.errors.FailedPreconditionError):
        session.run(double)
    with pytest.raises(tf.errors.NotFoundError):
        session.run(tf.raw_ops.DestroyResourceOp(resource=v.handle, ignore_lookup_error=False))
    session.run(v.initializer)
    assert session.run(double) == 2


@pytest.mark.ops(
    "VariableV2", "Assign", "AssignAdd", "AssignSub", "StridedSliceAssign", "IsVariableInitialized",
    "VarHandleOp", "AssignVariableOp", "AssignAddVariableOp", "AssignSubVariableOp",
    "ResourceStridedSliceAssign", "VarIsInitializedOp",
)  # fmt: skip
def test_whole_writes_follow_one_another(session):
    for resource in (False, True):
        v = tf.Variable([0, 0], use_resource=resource)
        assert not session.run(tf.is_variable_initialized(v))
        writes = [v.assign([5, 6]), v.assign_add([2, 2]), v.assign_sub([1, 0]), v[0].assign(9)]
        assert [session.run(w).tolist() for w in writes] == [[5, 6], [7, 8], [6, 8], [9, 8]]


@pytest.mark.ops("ReadVariableOp", "ResourceGather", "VariableShape", gradients=True)
def test_gradients_reach_a_resource_through_its_reads(session):
    v = started(session, [1.0, 2.0, 3.0], True, shape=[None])
    (gradient,) = tf.gradients([v.read_value() ** 2, v.sparse_read([2, 2]) ** 2], v)
    assert session.run(tf.convert_to_tensor(gradient)).tolist() == [2, 4, 18]
