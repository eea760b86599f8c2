"""Building loops: tf.while_loop, and the functions that are written with it."""

import collections

import numpy as np
import pytest
from loop_programs import repeat

import headrace as tf

Pair = collections.namedtuple("Pair", "a b")


def below_three(i, *_):
    return i < 3


def test_a_loop_adds_the_nodes_that_tensorflow_adds(graph):
    step = tf.placeholder(tf.int32, (), "step")
    tf.while_loop(below_three, lambda i: i + step, [0])
    inputs = {op.name[6:]: list(op.node_def.input) for op in graph.get_operations()[1:]}
    assert inputs == {
        "Const": [],
        "Enter": ["while/Const"],
        "Merge": ["while/Enter", "while/NextIteration"],
        "Less/y": ["^while/Merge"],
        "Less": ["while/Merge", "while/Less/y"],
        "LoopCond": ["while/Less"],
        "Switch": ["while/Merge", "while/LoopCond"],
        "Identity": ["while/Switch:1"],
        "add/Enter": ["step"],
        "add": ["while/Identity", "while/add/Enter"],
        "NextIteration": ["while/add"],
        "Exit": ["while/Switch"],
    }
    frame = graph.get_operation_by_name("while/add/Enter").get_attr("frame_name")
    assert frame == b"while/while_context"


def test_the_result_has_the_structure_that_the_body_returns(session):
    def run(body, variables, **options):
        return session.run(tf.while_loop(below_three, body, variables, **options))

    assert run(lambda i: (i + 1,), [0]) == 3
    assert run(lambda i: i + 1, (0,), return_same_structure=True) == [3]
    assert run(lambda i, d: Pair(i + 1, {"k": i}), [0, {"k": 0}]) == Pair(3, {"k": 2})
    assert run(lambda i: i + 1, [0], maximum_iterations=2) == 2
    assert run(lambda i, x: (i + 1, 7), (0, 0.0), maximum_iterations=np.int64(9)) == (3, 7.0)


def test_sparse_variables_can_grow(session):
    rows = tf.IndexedSlices(tf.ones([1, 2]), tf.constant([0]), tf.constant([3, 2]))
    sparse = tf.SparseTensor([[0]], [5], [4])

    def body(i, r, s):
        r = tf.IndexedSlices(
            tf.concat([r.values, r.values[:1]], 0), tf.concat([r.indices, [i]], 0), r.dense_shape
        )
        s = tf.SparseTensor(
            tf.concat([s.indices, s.indices[-1:] + 1], 0), tf.concat([s.values, [i]], 0), [4]
        )
        return r, s

    shapes = [tf.TensorShape([]), tf.TensorShape([None, 2]), tf.TensorShape([1])]
    rows, sparse = session.run(repeat(2, body, rows, sparse, shape_invariants=shapes))
    assert (rows.indices.tolist(), sparse.values.tolist()) == ([0, 0, 1], [5, 0, 1])


def test_a_branch_can_return_a_tensor_array(session):
    def body(i, array):
        return [tf.cond(i < 1, lambda: array.write(i, 7), lambda: array.write(i, i))]

    (array,) = repeat(3, body, tf.TensorArray(tf.int32, 3))
    assert array.stack().eval().tolist() == [7, 1, 2]


def test_a_constant_from_outside_still_gives_static_shapes():
    sizes, x = tf.constant([2, 3]), tf.placeholder(tf.float32)
    assert repeat(1, lambda i, _: [tf.reshape(x, sizes)], tf.ones([2, 3]))[0].shape == [2, 3]


def test_a_variable_is_not_taken_for_its_first_value():
    def body(i):
        assert tf.get_static_value(i) is None
        assert tf.zeros([i]).shape.as_list() == [None]
        return i + 1

    assert tf.zeros([tf.while_loop(below_three, body, [1])]).shape.as_list() == [None]


@pytest.mark.parametrize("wrap", [tf.identity, tf.group], ids=["tensor", "operation"])
@pytest.mark.parametrize("place", ["around", "body", "branch", "inner"])
def test_a_control_input_from_outside_runs_once_and_first(session, wrap, place):
    count = tf.Variable(0, use_resource=True)
    bump = wrap(count.assign_add(1))

    def add(total):
        with tf.control_dependencies([] if place == "around" else [bump]):
            return total + count

    def body(i, total):
        if place == "inner":
            return repeat(1, lambda j, t: [add(t)], total)
        return [
            tf.cond(i >= 0, lambda: add(total), lambda: -1) if place == "branch" else add(total)
        ]

    with tf.control_dependencies([bump] if place == "around" else []):
        loop = repeat(3, body, 0)
    count.initializer.run()
    assert session.run(loop) == [3]


def test_variables_can_be_made_in_a_loop_and_from_one(session):
    (total,) = repeat(3, lambda i, t: [t + tf.Variable(lambda: tf.ones([]))], 0.0)
    step = tf.Variable(2.0)
    later = tf.Variable(repeat(3, lambda i, t: [t + step], 0.0)[0])
    for variable in tf.global_variables():
        variable.initializer.run()
    assert session.run([total, later]) == [3, 6]
    with pytest.raises(ValueError, match=r"(?i)lambda|callable|function"):
        repeat(3, lambda i, t: [t + tf.Variable(tf.ones([]))], 0.0)


def test_the_tensors_of_a_loop_stay_inside(session):
    inside = []
    loop = repeat(2, lambda i, x: inside.append(x * 2) or [x], 1.0)
    (x,) = inside
    for use in (
        lambda: x + 1,
        lambda: tf.cond(tf.constant(True), lambda: x, lambda: 1.0),
        lambda: repeat(1, lambda i, y: [y], x),
        lambda: repeat(1, lambda i, y: [x], 1.0),
    ):
        with pytest.raises(ValueError, match="outside the while loop 'while/while_context'"):
            use()
    with pytest.raises(ValueError, match="fetchable"):
        session.run(x)
    with pytest.raises(ValueError, match="fed"):
        session.run(loop, {x: 1})


@pytest.mark.parametrize(
    ("error", "message", "changes"),
    [
        (TypeError, "callable", {"body": 1}),
        (TypeError, "positive", {"parallel_iterations": 0}),
        (TypeError, "must be a bool", {"cond": lambda i, x: i}),
        (ValueError, "rank 0", {"cond": lambda i, x: x > 0}),
        (ValueError, "at least one", {"loop_vars": []}),
        (ValueError, "lengths", {"body": lambda i, x: [i]}),
        (ValueError, "has type int32", {"body": lambda i, x: [x, x]}),
        (ValueError, "shape_invariants", {"body": lambda i, x: [i, x[1:]]}),
        (ValueError, "does not fit", {"shape_invariants": [[], [3]]}),
        (ValueError, "do not match", {"shape_invariants": [[]]}),
        (ValueError, "scalar", {"maximum_iterations": [1]}),
    ],
)
def test_mistakes_are_explained(error, message, changes):
    arguments = {"cond": below_three, "body": lambda *s: s, "loop_vars": [0, np.ones(2)]}
    with pytest.raises(error, match=message):
        tf.while_loop(**arguments | changes)


def test_functional_loops_keep_structures_and_static_shapes(session):
    x = np.arange(6).reshape(3, 2)
    mapped = tf.map_fn(lambda p: {"sum": p.a + p.b}, Pair(x, x[:, 0]), {"sum": tf.int64})
    scanned = tf.scan(lambda a, row: a + row, x, reverse=True)
    assert (mapped["sum"].shape, scanned.shape) == ([3, 2], [3, 2])
    assert mapped["sum"].eval().tolist() == [[0, 1], [4, 5], [8, 9]]
    assert scanned.eval().tolist() == [[6, 9], [6, 8], [4, 5]]
    digits = [fold(lambda a, d: 10 * a + d, np.int32([1, 2, 3])) for fold in (tf.foldl, tf.foldr)]
    assert session.run(digits) == [123, 321]


def test_functional_loops_accept_no_rows(session):
    x = tf.placeholder(tf.float32, [None, 2])
    ones = tf.ones([2])
    loops = [tf.map_fn(tf.exp, x), tf.scan(tf.add, x, ones), tf.foldr(tf.add, x, ones)]
    assert [r.shape for r in session.run(loops, {x: np.zeros((0, 2))})] == [(0, 2), (0, 2), (2,)]
    for elems in (1.0, [], (np.ones(2), np.ones(3))):
        with pytest.raises(ValueError, match=r"rows|at least one|compatible"):
            tf.map_fn(lambda row: row, elems)


def test_case_without_a_default_needs_a_predicate_that_holds(session):
    x = tf.placeholder(tf.int32, ())
    y = tf.case([(x < 0, lambda: -x), (x > 5, lambda: x * 2)])
    assert [y.eval({x: value}) for value in (-2, 6)] == [2, 12]
    with pytest.raises(tf.errors.InvalidArgumentError, match="None of the predicates"):
        y.eval({x: 1})


@pytest.mark.parametrize("count", [1, 2, 5])
def test_switch_case_takes_the_last_branch_out_of_range(session, count):
    index = tf.placeholder(tf.int32, ())
    y = tf.switch_case(index, {n: lambda n=n: [10 * n] for n in range(count)})
    for value in range(-1, count + 1):
        assert session.run(y, {index: value}) == [10 * (value if 0 <= value < count else count - 1)]
    with pytest.raises(ValueError, match="without gaps"):
        tf.switch_case(index, {count: tf.no_op})
