"""How the engine runs loops. test_random_loops.py mixes these cases at random."""

import _thread
import threading

import numpy as np
import pytest

import headrace as tf
from headrace import raw_ops


def repeat(count, body, *state, **options):
    """The state after `count` applications of `body(i, *state)`."""
    return tf.while_loop(
        lambda i, *_: i < count, lambda i, *s: [i + 1, *body(i, *s)], [0, *state], **options
    )[1:]


def after(effect, value):
    with tf.control_dependencies([effect]):
        return tf.identity(value)


def endless(*effects):
    def body(i):
        with tf.control_dependencies([effect() for effect in effects]):
            return i + 1

    return tf.while_loop(lambda i: tf.equal(i, i), body, [0])


def steps_run(session, fetches, feed=None):
    """The names of the nodes that a run executes, with repeats."""
    metadata = tf.RunMetadata()
    session.run(fetches, feed, tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE), metadata)
    return [node.node_name for d in metadata.step_stats.dev_stats for node in d.node_stats]


def enter(value, frame="loop", is_constant=False):
    return raw_ops.Enter(data=value, frame_name=frame, is_constant=is_constant)


def test_a_million_iterations(session):
    assert session.run(repeat(10**6, lambda i, odd: [odd + i % 2], 0)) == [500_000]


@pytest.mark.parametrize("start", [np.float32([[1], [2], [3]]), np.array([[b"a"], [b"b"], [b"c"]])])
@pytest.mark.parametrize("count", [0, 1, 5])
def test_variables_can_trade_places(session, start, count):
    rotated = repeat(count, lambda _, a, b, c: [b, tf.reshape(c, [1]), a], *map(tf.constant, start))
    assert np.array(session.run(rotated)).tolist() == np.roll(start, -count, 0).tolist()


def test_a_next_value_waits_for_the_last_use_of_the_present_one(session):
    def body(_, x, total):
        doubled = x * 2
        return doubled, total + after(doubled, x)

    assert session.run(repeat(3, body, 1, 0)) == [8, 7]


def test_a_shape_can_change_late_and_reach_other_variables(session):
    def body(i, a, b):
        return b, tf.cond(i < 2, lambda: b, lambda: tf.concat([b, [i]], 0))

    free = [tf.TensorShape([]), tf.TensorShape([None]), tf.TensorShape([None])]
    a, b = session.run(repeat(5, body, tf.constant([8]), tf.constant([9]), shape_invariants=free))
    assert (a.tolist(), b.tolist()) == ([9, 2, 3], [9, 2, 3, 4])


def test_an_invariant_is_computed_once_and_only_if_the_body_runs(session):
    count, index = tf.placeholder(tf.int32, []), tf.placeholder(tf.int32, [])
    table = tf.constant([5, 6, 7])

    def inner(_, total):
        return [total + tf.gather(table, index, name="row")]

    (total,) = repeat(count, lambda _, total: repeat(2, inner, total), 0)
    assert session.run(total, {count: 3, index: 1}) == 36
    assert (
        sum(name.endswith("/row") for name in steps_run(session, total, {count: 3, index: 1})) == 1
    )
    assert session.run(total, {count: 0, index: 99}) == 0
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(total, {count: 1, index: 99})


def test_what_a_body_computes_is_not_reused_after_it(session):
    count, x = tf.placeholder(tf.int32, []), tf.placeholder(tf.float32, [])
    (total,) = repeat(count, lambda _, total: [total + tf.square(x)], 0.0)
    assert session.run([total, after(total, tf.square(x))], {count: 0, x: 3}) == [0, 9]


@pytest.mark.parametrize("use_resource", [False, True])
def test_reads_around_a_loop_that_writes(session, use_resource):
    v = tf.Variable(1, use_resource=use_resource)
    before = v.read_value()

    def body(i, total):
        seen = v * 1
        with tf.control_dependencies([seen]):
            return [after(v.assign_add(i + 1), total + seen + 100 * before)]

    (total,) = repeat(3, body, 0)
    with tf.control_dependencies([total]):
        later = v * 1
    session.run(v.initializer)
    assert session.run([total, later, v * 1]) == [307, 7, 1]


def test_the_condition_sees_what_the_body_writes(session):
    v = tf.Variable(1)
    count = tf.while_loop(lambda _: v < 100, lambda i: after(v.assign(v * 2), i + 1), [0])
    session.run(v.initializer)
    assert session.run([count, v]) == [7, 128]


def test_a_loop_can_reshape_a_variable(session):
    v = tf.Variable([1], validate_shape=False)
    grown = repeat(3, lambda _, n: [after(tf.assign(v, tf.tile(v, [2]), False), n + 1)], 0)
    session.run(v.initializer)
    assert session.run([grown, v])[1].tolist() == [1] * 8


def test_a_packed_matrix_follows_the_writes_between_runs(session):
    weights, x = tf.Variable(np.eye(96)), np.ones((24, 96))
    (y,) = repeat(3, lambda _, h: [h @ weights], tf.constant(x))
    with tf.control_dependencies([y]):
        doubled = weights.assign(weights * 2).op
    session.run(weights.initializer)
    for scale in (1, 8, 64):
        np.testing.assert_equal(session.run([y, doubled])[0], x * scale)


def test_an_uninitialized_variable_is_reported_only_if_it_is_used(session):
    v, count = tf.Variable(1, name="unset"), tf.placeholder(tf.int32, [])
    total = repeat(count, lambda _, total: [total + v * 2], 0)
    assert session.run(total, {count: 0}) == [0]
    with pytest.raises(tf.errors.FailedPreconditionError, match="unset"):
        session.run(total, {count: 1})


def test_a_py_func_runs_in_every_iteration(session):
    seen = []

    def body(i, total):
        doubled = tf.py_func(lambda i: seen.append(i) or np.int32(2 * i), [i], tf.int32)
        return [total + tf.reshape(doubled, [])]

    assert session.run(repeat(4, body, 0)) == [12]
    assert seen == [0, 1, 2, 3]


def test_two_loops_pass_values_through_a_queue_on_one_thread():
    queue = tf.FIFOQueue(1, tf.int32, shapes=[()])
    received = repeat(50, lambda _, total: [total + queue.dequeue()], 0)
    sent = repeat(50, lambda i, n: [after(queue.enqueue(i), n + 1)], 0)
    config = tf.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=1)
    with tf.Session(config=config) as session:
        assert session.run([received, sent]) == [[1225], [50]]


def test_a_dequeue_lets_an_enqueue_of_its_own_iteration_go_first(session):
    queue = tf.FIFOQueue(1, tf.int32, shapes=[()])

    def body(i, total):
        total += queue.dequeue()
        return [after(queue.enqueue(i), total)]

    assert session.run(repeat(4, body, 0)) == [6]


def test_an_inner_loop_that_dequeues_lets_an_enqueue_go_first(session):
    queue = tf.FIFOQueue(2, tf.int32, shapes=[()])

    def body(i, total):
        (total,) = repeat(2, lambda _, total: [total + queue.dequeue()], total)
        return [after(queue.enqueue_many([[i, i]]), total)]

    assert session.run(repeat(4, body, 0), options=tf.RunOptions(timeout_in_ms=5000)) == [12]


def test_a_dequeue_lets_one_that_feeds_its_queue_go_first(session):
    first, second = (tf.FIFOQueue(1, tf.int32, shapes=[()]) for _ in range(2))

    def body(i, total):
        total += second.dequeue()
        return [after(tf.group(second.enqueue(first.dequeue()), first.enqueue(i)), total)]

    assert session.run(repeat(4, body, 0), options=tf.RunOptions(timeout_in_ms=5000)) == [6]


@pytest.mark.parametrize("nested", [False, True])
def test_an_invariant_stays_behind_the_assertion_that_guards_it(session, nested):
    index = tf.placeholder(tf.int32, [])

    def add_row(_, total):
        return [total + tf.gather([5, 6, 7], index)]

    def body(i, total):
        with tf.control_dependencies([tf.Assert(index < 3, ["no such row"])]):
            return repeat(1, add_row, total) if nested else add_row(i, total)

    total = repeat(2, body, 0)
    assert session.run(total, {index: 1}) == [12]
    with pytest.raises(tf.errors.InvalidArgumentError, match="no such row"):
        session.run(total, {index: 99})


def test_a_timeout_ends_a_loop(session):
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(endless(), options=tf.RunOptions(timeout_in_ms=10))


def test_closing_the_session_ends_a_loop(session):
    def close():
        threading.Thread(target=session.close).start()

    first = tf.py_func(close, [], [])
    with tf.control_dependencies([first]):
        loop = endless()
    with pytest.raises(tf.errors.CancelledError):
        session.run(loop)


def test_an_interrupt_ends_a_loop(session):
    loop = endless()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, _thread.interrupt_main).start()
        session.run(loop)


def test_a_loop_in_a_partial_run(session):
    count, scale = tf.placeholder(tf.int32, []), tf.placeholder(tf.int32, [])
    (total,) = repeat(count, lambda i, total: [total + i], 0)
    scaled = total * scale
    handle = session.partial_run_setup([total, scaled], [count, scale])
    assert session.partial_run(handle, total, {count: 4}) == 6
    assert session.partial_run(handle, scaled, {scale: 2}) == 12


@pytest.mark.ops("Enter", "Exit", "NextIteration", "LoopCond", "ControlTrigger")
def test_a_trigger_fires_after_a_branch_that_is_not_taken(session):
    def body(i, total):
        never = raw_ops.Switch(data=i, pred=i < 0).output_true
        with tf.control_dependencies([tf.identity(never)]):
            trigger = raw_ops.ControlTrigger()
        return [after(trigger, total + i)]

    assert session.run(repeat(4, body, 0)) == [6]


def test_a_merge_tells_the_first_iteration_from_the_others(session):
    taken = []

    def condition(i, _):
        taken.append(i.op.outputs[1])
        return i < 4

    loop = tf.while_loop(condition, lambda i, total: (i + 1, total + taken[0]), [0, 0])
    assert session.run(loop) == (4, 3)


def test_counters_are_merged_only_if_they_count_alike(session):
    start = tf.placeholder(tf.int32, [])
    counters = repeat(3, lambda i, a, b, c, d: [a + 1, b + 2, c + 1, 1 - d], 0, 0, start, 0)
    assert session.run(counters, {start: 5}) == [3, 6, 8, 1]


def test_a_frame_without_a_cycle_runs_once(session):
    assert session.run(raw_ops.Exit(data=enter(2) * enter(3, is_constant=True))) == 6


def test_the_inside_of_a_loop_cannot_be_fetched_or_fed(session):
    inside = -enter(2)
    result = raw_ops.Exit(data=inside * enter(3))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"cannot be fetched.*loop 'loop'"):
        session.run(inside)
    with pytest.raises(tf.errors.InvalidArgumentError, match="cannot be run"):
        session.run(inside.op)
    with pytest.raises(tf.errors.InvalidArgumentError, match="cannot be fed"):
        session.run(result, {inside: 1})
    assert session.run(result + 1, {result: 1}) == 2


def deeply_nested():
    value = tf.constant(1)
    for _ in range(300):
        value = enter(value)
    return value


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: tf.constant(1), "in no loop"),
        (lambda: enter(1, "a") + enter(1, "b"), "different frames"),
        (lambda: enter(raw_ops.Exit(data=enter(1))), "cycle"),
        (lambda: enter(1) + raw_ops.NextIteration(data=enter(1)), "only to a Merge"),
        (deeply_nested, "nested"),
    ],
)
def test_malformed_frames_are_refused(session, build, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        session.run(raw_ops.Exit(data=build()))


def test_the_condition_must_be_a_scalar(session):
    limit = tf.placeholder(tf.int32)
    total = repeat(limit, lambda i, total: [total + i], 0)
    assert session.run(total, {limit: 3}) == [3]
    with pytest.raises(tf.errors.InvalidArgumentError, match="scalar"):
        session.run(total, {limit: [3, 4]})
