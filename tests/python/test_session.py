"""The session's memory of earlier calls, odd feeds and fetches, signals, threads and lifetimes."""

import collections
import gc
import inspect
import signal
import subprocess
import sys
import threading
import weakref
from types import SimpleNamespace

import numpy as np
import pytest

import headrace as tf


@pytest.fixture
def session():
    with tf.Session(graph=tf.Graph()) as session:
        yield session


def test_run_takes_keywords(session):
    x = tf.placeholder(tf.int32)
    assert session.run(feed_dict={x: 2}, fetches=-x, options=None) == -2
    assert str(inspect.signature(session.run)) == (
        "(fetches, feed_dict=None, options=None, run_metadata=None)"
    )
    for args, keywords in [((), {}), ((x,), {"fetches": x}), ((x,), {"feed": 1}), ((x,) * 5, {})]:
        with pytest.raises(TypeError):
            session.run(*args, **keywords)


def test_the_same_leaves_may_be_nested_differently(session):
    a, b = tf.constant(1), tf.constant(2)
    assert session.run([a, b]) == [1, 2]
    assert session.run((a, [b])) == (1, [2])
    assert session.run({"x": a, "y": b}) == {"x": 1, "y": 2}
    assert session.run([b, a]) == [2, 1]


def test_a_list_may_change_between_runs_and_during_one(session):
    fetches = [tf.constant(1)]
    assert session.run(fetches) == [1]
    fetches[0] = tf.constant(2)
    assert session.run(fetches) == [2]

    x = tf.placeholder(tf.float32)
    feeds = {x: np.ones(1000, np.float32)}
    with tf.control_dependencies([tf.py_func(lambda: fetches.clear() or feeds.clear(), [], [])]):
        fetches.append(tf.reduce_sum(x))
    assert session.run(fetches, feeds) == [2, 1000]


def test_feed_keys_are_not_mistaken_for_fetches_or_for_each_other(session):
    a, b = tf.constant(1), tf.constant(10)
    difference = a - b
    assert session.run([difference, a]) == [-9, 1]
    assert session.run([difference], {a: 5}) == [-5]
    assert session.run(difference, {a: 5, b: 2}) == 3
    assert session.run(difference, {b: 5, a: 2}) == -3
    assert session.run(difference, {(a, b): (7, 1)}) == 6
    assert session.run(difference, {a: 5, b: 2, a.name: 9}) == 7
    with pytest.raises(ValueError, match="2 values"):
        session.run(difference, {(a, b): (7,)})


def test_more_structures_than_are_remembered(session):
    constants = [tf.constant(i) for i in range(300)]
    for _ in range(2):
        assert [session.run(constant.name) for constant in constants] == list(range(300))


def test_other_containers_keep_their_types(session):
    class Record(SimpleNamespace):
        __attrs_attrs__ = (SimpleNamespace(name="field"),)

        def __init__(self, field):
            super().__init__(field=field)

    one = tf.constant(1)
    ordered = collections.OrderedDict(a=one, b=one)
    ordered.move_to_end("a")
    mapping, record, ordered = session.run([collections.UserDict(k=one), Record([one]), ordered])
    assert (type(mapping), dict(mapping)) == (collections.UserDict, {"k": 1})
    assert (type(record), record.field) == (Record, [1])
    assert list(ordered) == ["b", "a"]


def test_a_list_that_holds_itself(session):
    fetches = [tf.constant(1)]
    fetches.append(fetches)
    with pytest.raises(RecursionError):
        session.run(fetches)


def test_a_shape_set_after_a_run_is_checked(session):
    x = tf.placeholder(tf.float32, name="x")
    session.run(x, {x: [1, 2]})
    x.set_shape([3])
    with pytest.raises(ValueError, match=r"shape \(2,\) for Tensor 'x:0'"):
        session.run(x, {x: [1, 2]})


@pytest.mark.parametrize(
    ("dtype", "value", "error"),
    [
        (tf.int32, 2**40, TypeError),
        (tf.int32, None, TypeError),
        (tf.int32, [[1], [1, 2]], ValueError),
        (tf.float32, "text", ValueError),
        (tf.string, 1, TypeError),
        (tf.float32, [1, 2], ValueError),
    ],
)
def test_a_bad_feed_names_its_tensor_and_the_line_that_made_it(session, dtype, value, error):
    x, line = tf.placeholder(dtype, [], name="x"), inspect.currentframe().f_lineno
    with pytest.raises(error, match=r"Cannot feed .*'x:0'") as caught:
        session.run(x, {x: value})
    assert str(caught.value).endswith(f"\n  created at {__file__}:{line}")


@pytest.mark.parametrize("size", [0, 3, 5000])
@pytest.mark.parametrize("name", ["float16", "bfloat16", "complex64", "uint64", "int8", "bool"])
def test_arrays_pass_through_and_belong_to_the_caller(session, name, size):
    x = tf.placeholder(name)
    fed = (np.arange(size) % 2).astype(x.dtype.as_numpy_dtype)
    result = session.run(tf.identity(x), {x: fed})
    assert (result.dtype, result.tobytes()) == (fed.dtype, fed.tobytes())
    assert result.flags.writeable
    assert not np.shares_memory(result, fed)


def test_strings_keep_their_zeros_and_the_fed_array_is_left_alone(session):
    x = tf.placeholder(tf.string)
    fed = np.array(["é", b"a\0"], object)
    assert session.run(x, {x: fed}).tolist() == [b"\xc3\xa9", b"a\0"]
    assert fed[0] == "é"


def test_an_error_carries_its_operation(session):
    x = tf.placeholder(tf.float32)
    total = x + tf.ones([2])
    with pytest.raises(tf.errors.InvalidArgumentError) as caught:
        session.run(total, {x: np.ones(3)})
    assert caught.value.op is total.op


def test_a_subclass_sees_every_run():
    class Counting(tf.Session):
        runs = 0

        def run(self, fetches, feed_dict=None, options=None, run_metadata=None):
            self.runs += 1
            return super().run(fetches, feed_dict, options, run_metadata)

    with Counting(graph=tf.Graph()) as session:
        one = tf.constant(1)
        assert (one.eval(), session.run(one), session.make_callable(one)()) == (1, 1, 1)
        assert session.runs == 3


def test_make_callable_checks_at_once_and_takes_options(session):
    x = tf.placeholder(tf.float32)
    with pytest.raises(TypeError):
        session.make_callable([x, None])
    metadata = tf.RunMetadata()
    call = session.make_callable(tf.exp(x, name="power"), [x], accept_options=True)
    options = tf.RunOptions(output_partition_graphs=True)
    assert call(0, options=options, run_metadata=metadata) == 1
    (partition,) = metadata.partition_graphs
    (power,) = (node for node in partition.node if node.name == "power")
    assert (power.op, power.device) == ("Exp", session.list_devices()[0].name)


def test_a_partial_run_belongs_to_its_session(session):
    one = tf.constant(1)
    handle = session.partial_run_setup(one)
    for other, bad in [(tf.Session(), handle), (session, "junk")]:
        with pytest.raises(tf.errors.InvalidArgumentError):
            other.partial_run(bad, one)
    assert session.partial_run(handle, {"one": one}) == {"one": 1}


@pytest.mark.parametrize("target", ["local", "http://localhost:1", "grpc://"])
def test_a_target_that_is_not_a_servers_is_refused(target):
    with pytest.raises(tf.errors.NotFoundError, match="grpc://host:port"):
        tf.Session(target)


def test_threads_evict_each_others_structures(session):
    x = tf.placeholder(tf.int32)
    sums = [x + i for i in range(200)]
    results = {}

    def work(start):
        results[start] = [session.run(total, {x: start}) - start for total in sums * 2]

    threads = [threading.Thread(target=work, args=(start,)) for start in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {start: list(range(200)) * 2 for start in range(4)}


def test_a_signal_handler_ends_a_waiting_run(session):
    queue = tf.FIFOQueue(1, tf.int32)
    dequeue = queue.dequeue()
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            session.run(dequeue)
    finally:
        signal.signal(signal.SIGALRM, previous)
    session.run(queue.enqueue(3))
    assert session.run(dequeue) == 3


def test_runs_leak_no_references(session):
    x = tf.placeholder(tf.float32, [2])
    y, good, bad = -x, np.ones(2, np.float32), np.ones(3, np.float32)

    def counts():
        session.run({"y": [y]}, {x: good})
        with pytest.raises(ValueError, match="shape"):
            session.run(y, {x: bad})
        gc.collect()
        return [sys.getrefcount(each) for each in (x, y, good, bad, good.dtype, session)]

    assert counts() == counts()


def test_a_cycle_through_a_py_func_is_collected():
    class Model:
        def __init__(self):
            with tf.Graph().as_default():
                self.session = tf.Session()
                self.session.run(tf.py_func(self.step, [], []))

        def step(self):
            pass

    model = weakref.ref(Model())
    gc.collect()
    assert model() is None


@pytest.mark.parametrize(
    "fetch",
    [
        "tf.constant(1)",
        "tf.py_func(lambda: 1.0, [], tf.float64)",
        "tf.FIFOQueue(1, 'int32').dequeue()",
    ],
)
def test_python_exits_cleanly_while_daemon_threads_run(fetch):
    program = f"""
import threading, time, headrace as tf
session, fetch = tf.Session(), {fetch}
def work():
    while True:
        session.run(fetch)
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
time.sleep(0.15)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
