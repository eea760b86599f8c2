"""Sessions: what can be fetched and fed, who owns state, threads, options and py_func."""

import collections
import threading
import time

import numpy as np
from kit import add, case, data, error_of, run, static

Pair = collections.namedtuple("Pair", "left right")


def started(tf, **options):
    session = tf.Session(**options)
    session.run(tf.global_variables_initializer())
    return session


def in_threads(count, work):
    results = [None] * count

    def main(index):
        results[index] = work(index)

    threads = [threading.Thread(target=main, args=(i,)) for i in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return results


# Fetches.
FETCHES = {
    "tuple": lambda a, b, v: (a, b),
    "nested": lambda a, b, v: [a, (b, [a, {"k": [b]}])],
    "dict_with_an_operation": lambda a, b, v: {"a": a, "op": b.op, 3: (v,)},
    "names": lambda a, b, v: ["a:0", "b", "v:0", b"b:0"],
    "repeats": lambda a, b, v: [b, b, "b:0", [b]],
    "empty_containers": lambda a, b, v: [[], {}, (), a],
    "nothing": lambda a, b, v: [],
    "variable": lambda a, b, v: v,
    "operation": lambda a, b, v: a.op,
}
for label, pick in FETCHES.items():
    add(
        "fetch_" + label,
        lambda tf, pick=pick: run(
            tf,
            pick(
                tf.constant(1.5, name="a"),
                tf.constant([1, 2], name="b"),
                tf.Variable([3.0], name="v"),
            ),
        ),
    )


@case
def fetch_keeps_container_types(tf):
    a = tf.constant(1)
    pair, ordered = run(tf, [Pair(a, [a + 1]), collections.OrderedDict([("z", a), ("a", a + 2)])])
    return type(pair).__name__, pair.left, pair.right, type(ordered).__name__, list(ordered.items())


@case
def fetch_result_types(tf):
    values = run(tf, [tf.constant(v) for v in (1, 1.0, True, "s", [1], ["s"], np.float64(1), 1j)])
    return [type(v).__name__.rstrip("_") for v in values], values


@case
def fetch_sparse_tensor(tf):
    value = run(tf, tf.SparseTensor([[0, 1], [2, 0]], [1.5, 2.5], [3, 2]))
    return isinstance(value, tf.SparseTensorValue), value.indices, value.values, value.dense_shape


@case
def fetch_indexed_slices(tf):
    full, bare = run(
        tf,
        [
            tf.IndexedSlices(tf.ones([2, 2]), tf.constant([0, 3]), s)
            for s in (tf.constant([4, 2]), None)
        ],
    )
    return full.values, full.indices, full.dense_shape, bare.dense_shape


@case
def fetch_mistakes(tf):
    a, session = tf.constant(1, name="a"), tf.Session()
    return [
        error_of(lambda: session.run(f))
        for f in (None, [a, None], 1.5, np.ones(2), "absent:0", "a:1", {a})
    ], session.run(a)


@case
def one_run_evaluates_each_operation_once(tf):
    noise, count = tf.random_uniform([7]), tf.Variable(0)
    bump = count.assign_add(1)
    session = started(tf)
    first, doubled, _ = session.run([noise, noise + noise, [bump, bump + 1, bump.op]])
    return np.array_equal(first * 2, doubled), session.run(count)


@case
def fetched_variable_is_a_snapshot(tf):
    found = []
    for resource in (False, True):
        v = tf.Variable(np.ones(67, np.float32), use_resource=resource)
        session = started(tf)
        before, stepped = session.run(v), session.run(v.assign_add(tf.ones([67])))
        session.run(v.assign_add(tf.ones([67])))
        found.append([before[:2].copy(), stepped[:2].copy()])
        session.run(v)[:] = -1
        found.append(session.run(v)[:2])
    return found


@case
def changing_a_fetched_array_leaves_the_graph_alone(tf):
    constant, session = tf.constant([1.0, 2.0]), tf.Session()
    fetches = [constant, constant * 2, tf.reshape(constant, [2, 1])]
    for value in session.run(fetches):
        value += 100
    return session.run(fetches)


@case
def results_survive_later_runs_and_closing(tf):
    x = tf.placeholder(tf.float32, [129])
    y = tf.exp(x) + 1
    with tf.Session() as session:
        results = [session.run(y, {x: np.full(129, i)}) for i in range(4)]
    return [r[[0, -1]] for r in results], results[0].flags.c_contiguous, results[0].flags.writeable


@case
def fed_arrays_are_not_modified(tf):
    x, source = tf.placeholder(tf.float32), data((1024,))
    result = run(tf, tf.exp(-(x + 1)), {x: source})
    return np.array_equal(source, data((1024,))), np.shares_memory(result, source)


@case
def variable_does_not_alias_the_array_it_was_assigned(tf):
    x, v = tf.placeholder(tf.float32, [3]), tf.Variable(tf.zeros([3]))
    session, source = started(tf), np.float32([0, 1, 2, 3])[1:]
    session.run(v.assign(x), {x: source})
    source[:] = 9
    session.run(v.assign_add([1, 1, 1]))
    return session.run(v), source


@case
def shared_intermediate_is_not_overwritten(tf):
    x = tf.placeholder(tf.float32)
    shared = x * 2
    flat = tf.reshape(shared, [-1])
    return run(
        tf, [shared + 1, -flat, shared, tf.identity(shared) * 3, flat[1:]], {x: data((2, 3))}
    )


# Feeds.
BASE = data((4, 6))
FEEDS = {
    "nested_lists": ("float32", [[1, 2.5], (3, 4)]),
    "list_of_arrays": ("float32", [BASE[0], BASE[1]]),
    "python_scalar": ("float64", 3),
    "numpy_scalar": ("float32", np.float64(0.1)),
    "fortran_order": ("float32", np.asfortranarray(BASE)),
    "strided": ("float32", BASE[::2, 1::2]),
    "reversed": ("float32", BASE[::-1, ::-1]),
    "read_only_broadcast": ("float32", np.broadcast_to(BASE[0], (2, 6))),
    "unaligned": ("float32", np.frombuffer(b"x" + BASE.tobytes(), np.float32, offset=1)),
    "big_endian": ("float32", BASE.astype(">f4")),
    "float64_as_float32": ("float32", BASE.astype(np.float64) / 3),
    "int64_as_int32": ("int32", np.arange(3, dtype=np.int64)),
    "floats_as_int32": ("int32", np.array([1.9, -1.9])),
    "uint8_as_float32": ("float32", np.uint8([0, 255])),
    "booleans_as_float32": ("float32", [True, False]),
    "range": ("int64", range(3)),
    "empty_list": ("int32", []),
    "text": ("string", ["a", "\u00e9", b"\xff"]),
    "numpy_text": ("string", np.array([["ab", "c"]])),
}
for label, (dtype, value) in FEEDS.items():

    def feed_form(tf, dtype=dtype, value=value):
        x = tf.placeholder(dtype)
        return run(tf, [x + x, tf.shape(x)], {x: value})

    add("feed_" + label, feed_form, 1e-6)


@case
def feed_nested_keys(tf):
    a, b, c = [tf.placeholder(tf.int32) for _ in range(3)]
    total = a * 100 + b * 10 + c
    return run(tf, total, {(a, (b, c)): (1, (2, 3))}), run(
        tf, total, {Pair(a, b): Pair(4, 5), c.name: 6}
    )


@case
def feed_any_tensor(tf):
    constant = tf.constant(2.0)
    middle = constant * 3
    out, session = middle + constant, tf.Session()
    return [
        session.run(out, feed)
        for feed in (None, {constant: 1}, {middle: 10}, {middle: 10, constant: 1}, {out: 0}, {})
    ]


@case
def feed_a_variable_for_one_run(tf):
    v = tf.Variable([1.0, 2.0])
    out, session = v * 2, started(tf)
    return session.run(out, {v: [5, 6]}), session.run(out), session.run(v)


@case
def feed_one_output_of_several(tf):
    first, second = tf.split(tf.constant([1, 2]), 2)
    return run(tf, [first + second, second], {first: [10]})


@case
def feed_is_returned_when_fetched(tf):
    x, unused = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.int32)
    return run(tf, x, {x: [1, 2], unused: 3})


@case
def feed_shapes_change_between_runs(tf):
    x = tf.placeholder(tf.float32, [None, 3])
    out, session = [tf.reduce_sum(tf.matmul(x, data((3, 2))), 0), tf.shape(x)], tf.Session()
    return [session.run(out, {x: data((n, 3))}) for n in (1, 67, 0, 7, 67)]


@case
def feed_ranks_change_between_runs(tf):
    x = tf.placeholder(tf.float32)
    out, session = [x * tf.reduce_sum(x), tf.rank(x)], tf.Session()
    return [session.run(out, {x: data(s)}) for s in ((2, 2), (), (3,), (1, 2, 1))]


@case
def feed_same_array_after_changing_it(tf):
    x, source = tf.placeholder(tf.float32), np.ones(3, np.float32)
    total, session = tf.reduce_sum(x), tf.Session()
    first = session.run(total, {x: source})
    source *= 2
    return first, session.run(total, {x: source})


@case
def placeholder_with_default(tf):
    x = tf.placeholder_with_default([1, 2], [None])
    size, session = tf.size(x), tf.Session()
    return (
        static(x),
        session.run([x, size]),
        session.run([x, size], {x: [7, 8, 9]}),
        error_of(lambda: session.run(x, {x: 1})),
    )


@case
def feed_sparse_placeholder(tf):
    x = tf.sparse_placeholder(tf.float32)
    dense, parts = tf.sparse_tensor_to_dense(x), ([[0, 1], [1, 0]], [3, 4], [2, 2])
    return run(tf, dense, {x: tf.SparseTensorValue(*parts)}), run(tf, dense, {x: parts})


# Lifetimes and defaults.
@case
def graph_grows_after_a_run(tf):
    v = tf.Variable(1)
    session = started(tf)
    session.run(v.assign(5))
    w = tf.Variable(v * 2)
    early = error_of(lambda: session.run(w))
    session.run(w.initializer)
    return early, session.run([v, w, v + w])


@case
def sessions_keep_separate_state(tf):
    v = tf.Variable(0)
    bump, first, second = v.assign_add(1), started(tf), started(tf)
    values = [s.run(bump) for s in (first, first, second, first)]
    first.close()
    return values, second.run(v), error_of(lambda: tf.Session().run(v))


@case
def with_block_closes_but_as_default_does_not(tf):
    x, kept = tf.constant(1), tf.Session()
    with kept.as_default():
        with tf.Session() as inner:
            nested = tf.get_default_session() is inner
        restored = tf.get_default_session() is kept
    inner.close()
    return nested, restored, tf.get_default_session(), kept.run(x), error_of(lambda: inner.run(x))


@case
def with_block_makes_its_graph_the_default(tf):
    graph = tf.Graph()
    with tf.Session(graph=graph) as session:
        x = tf.constant(4, name="x")
        return x.graph is graph, x.eval(), [n.name for n in session.graph_def.node]


@case
def eval_with_an_explicit_session(tf):
    x, v = tf.placeholder(tf.int32), tf.Variable(0)
    session = tf.Session()
    result = v.assign(x).op.run({x: 4}, session)
    return (
        result,
        v.eval(session),
        (v + x).eval({x: 1}, session),
        error_of(lambda: x.eval({x: 1}, tf.Session(graph=tf.Graph()))),
    )


@case
def interactive_session_is_the_default_until_closed(tf):
    session = tf.InteractiveSession()
    try:
        v = tf.Variable([1.0])
        v.initializer.run()
        inside = tf.get_default_session() is session, (v * 2).eval()
    finally:
        session.close()
    return inside, tf.get_default_session(), error_of(v.eval)


@case
def empty_graph_cannot_run(tf):
    return (
        error_of(lambda: tf.Session().run([])),
        error_of(lambda: tf.Session(graph="g")),
        error_of(lambda: tf.Session(config={})),
    )


@case
def make_callable(tf):
    x, y, v = tf.placeholder(tf.float32, name="x"), tf.placeholder(tf.float32), tf.Variable(0)
    session = started(tf)
    both = session.make_callable({"sum": x + y, "parts": [x * y]}, ["x:0", y])
    bump, read = session.make_callable(v.assign_add(1).op), session.make_callable(v)
    return both(1, 2), both([3, 4], 2), bump(), bump(), read()


@case
def partial_run_feeds_in_stages(tf):
    a, b, c = [tf.placeholder(tf.float32, []) for _ in range(3)]
    total = a + b
    product, session = total * c, tf.Session()
    handle = session.partial_run_setup([total, product], [a, b, c])
    first = session.partial_run(handle, total, {a: 1, b: 2})
    return first, session.partial_run(handle, product, {c: first * 2})


@case
def partial_runs_interleave_and_compute_once(tf):
    count, x = tf.Variable(0, use_resource=True), tf.placeholder(tf.int32, [])
    ticket = count.assign_add(1) * 1
    out, session = ticket * x, started(tf)
    handles = [session.partial_run_setup([ticket, out], [x]) for _ in range(2)]
    tickets = [session.partial_run(h, ticket) for h in handles]
    return tickets, [session.partial_run(h, out, {x: 10}) for h in handles], session.run(count)


@case
def partial_run_rejects_undeclared_fetches(tf):
    x = tf.placeholder(tf.float32, [])
    declared, other, session = x + 1, x + 2, tf.Session()
    handle = session.partial_run_setup([declared], [x])
    return error_of(lambda: session.partial_run(handle, other, {x: 1})), session.run(other, {x: 1})


# Size, threads and options.
@case
def very_deep_graph(tf):
    x = y = tf.placeholder(tf.float64, [])
    one = tf.constant(1.0, tf.float64)
    for _ in range(3000):
        y = y + one
    return run(tf, y, {x: 0.5})


@case
def diamonds_do_not_multiply_the_work(tf):
    x = y = tf.placeholder(tf.float64, [])
    for _ in range(60):
        y = tf.sin(y) + tf.cos(y)
    return run(tf, [y, tf.gradients(y, x)[0] + 1], {x: 0.5})


@case
def threads_share_a_session(tf):
    x = tf.placeholder(tf.float32, [None, 33])
    y, session = tf.reduce_sum(tf.tanh(tf.matmul(x, data((33, 7)))) + 1), tf.Session()
    return in_threads(
        4,
        lambda i: sorted(
            {round(float(session.run(y, {x: data((i + 1, 33))})), 9) for _ in range(50)}
        )[-1],
    )


@case
def locked_updates_from_threads_all_count(tf):
    v = tf.Variable(tf.zeros([67], tf.int32))
    bump, session = tf.assign_add(v, tf.ones([67], tf.int32), use_locking=True).op, started(tf)
    in_threads(4, lambda _: [session.run(bump) for _ in range(200)])
    return session.run(v)


@case
def default_session_belongs_to_one_thread(tf):
    with tf.Session():
        return in_threads(1, lambda _: tf.get_default_session() is None)


@case
def runs_overlap_in_time(tf):
    meeting = threading.Barrier(2, timeout=20)
    x = tf.placeholder(tf.int32)
    met = tf.py_func(lambda v: (meeting.wait(), v)[1], [x], tf.int32)
    session = tf.Session(
        config=tf.ConfigProto(inter_op_parallelism_threads=4, use_per_session_threads=True)
    )
    return in_threads(2, lambda i: session.run(met, {x: i}))


@case
def run_options_timeout(tf):
    waiting, session = tf.FIFOQueue(1, tf.int32).dequeue(), tf.Session()
    return error_of(
        lambda: session.run(waiting, options=tf.RunOptions(timeout_in_ms=100))
    ), session.run(tf.constant(1))


@case
def config_timeout(tf):
    waiting = tf.FIFOQueue(1, tf.int32).dequeue()
    return error_of(
        lambda: tf.Session(config=tf.ConfigProto(operation_timeout_in_ms=100)).run(waiting)
    )


@case
def closing_cancels_a_blocked_run(tf):
    queue, entered = tf.FIFOQueue(1, tf.int32), threading.Event()
    with tf.control_dependencies([tf.py_func(entered.set, [], [])]):
        waiting = queue.dequeue()
    session = tf.Session()
    steps = [
        lambda: error_of(lambda: session.run(waiting)),
        lambda: (entered.wait(20), time.sleep(0.3), session.close())[2],
    ]
    return in_threads(2, lambda i: steps[i]())


@case
def list_devices(tf):
    session = tf.Session(config=tf.ConfigProto(device_count={"CPU": 2, "GPU": 0}))
    return [d.name for d in session.list_devices() if d.device_type == "CPU"]


@case
def work_spans_several_cpu_devices(tf):
    with tf.device("/cpu:0"):
        w = tf.Variable(data((3, 2)))
    towers = []
    for i in (1, 2):
        with tf.device("/cpu:%d" % i):
            towers.append(tf.reduce_sum(tf.square(tf.matmul(data((4, 3), seed=i), w))))
    fetches = towers + tf.gradients(tf.add_n(towers), w)
    return started(tf, config=tf.ConfigProto(device_count={"CPU": 3})).run(fetches), error_of(
        lambda: run(tf, fetches)
    )


@case
def common_config_settings_are_accepted(tf):
    config = tf.ConfigProto(
        intra_op_parallelism_threads=1,
        inter_op_parallelism_threads=1,
        gpu_options=tf.GPUOptions(per_process_gpu_memory_fraction=0.5),
    )
    config.gpu_options.allow_growth = True
    config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    fields = (
        config.gpu_options.allow_growth,
        config.allow_soft_placement,
        config.intra_op_parallelism_threads,
    )
    return (
        fields,
        tf.Session(config=config).run(tf.constant(2) * 3),
        error_of(lambda: tf.ConfigProto(absent=1)),
    )


@case
def full_trace_names_the_operations_that_ran(tf):
    x, metadata = tf.placeholder(tf.float32, [2, 2]), tf.RunMetadata()
    y, _ = tf.matmul(x, x, name="wanted"), tf.exp(x, name="idle")
    value = tf.Session().run(
        y, {x: np.eye(2)}, tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE), metadata
    )
    ran = {n.node_name for d in metadata.step_stats.dev_stats for n in d.node_stats}
    return value, "wanted" in ran, "idle" in ran


# Python functions in the graph.
@case
def py_func_single_output(tf):
    x = tf.placeholder(tf.float32, [3])
    y = tf.py_func(lambda v: np.sinh(v), [x], tf.float32)
    return y.name, static(y), run(tf, y + 1, {x: [0, 1, 2]}), tf.gradients(y, x)


@case
def py_func_several_outputs(tf):
    outputs = tf.py_func(
        lambda a, b: (a * 2, np.int64(len(b)), b[::-1]),
        [data((2, 2)), ["a", "bc"]],
        [tf.float32, tf.int64, tf.string],
    )
    return type(outputs).__name__, run(tf, outputs)


@case
def py_func_converts_python_results(tf):
    results = [
        (1.5, tf.float64),
        (2, tf.int64),
        (True, tf.bool),
        ("\u00e9", tf.string),
        (b"raw", tf.string),
        (data((2, 3)).T, tf.float32),
    ]
    return run(tf, [tf.py_func(lambda v=v: v, [], t) for v, t in results])


@case
def py_func_receives_numpy_values_and_bytes(tf):
    got = []
    done = tf.py_func(
        lambda *values: got.extend(v if isinstance(v, bytes) else np.array(v) for v in values),
        [1, [1.5], "s", ["t"]],
        [],
    )
    return run(tf, done), got


@case
def py_func_runs_once_per_run_and_only_when_needed(tf):
    calls = []
    y, session = (
        tf.py_func(lambda: (calls.append(0), np.int32(len(calls)))[1], [], tf.int32),
        tf.Session(),
    )
    return [session.run([y, y * 2]) for _ in range(3)], session.run(tf.constant(0)), len(calls)


@case
def py_func_exceptions_become_op_errors(tf):
    def raising(kind):
        def function():
            raise kind()

        return error_of(lambda: run(tf, tf.py_func(function, [], tf.float32)))

    return [
        raising(k)
        for k in (ValueError, TypeError, StopIteration, NotImplementedError, RuntimeError)
    ], run(tf, tf.constant(1))


@case
def py_func_result_must_match_its_declaration(tf):
    wrong = [
        tf.py_func(lambda: np.float64(1), [], tf.float32),
        tf.py_func(lambda: np.float32(1), [], [tf.float32] * 2),
    ]
    return [error_of(lambda: run(tf, w)) for w in wrong]


@case
def numpy_function(tf):
    y = tf.numpy_function(np.cumsum, [data((7,))], tf.float32, name="sums")
    y.set_shape([7])
    return y.name, static(y), run(tf, y)
