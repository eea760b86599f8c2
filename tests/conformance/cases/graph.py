"""Building graphs: names, scopes, collections, devices, shapes, constants and operators."""

import operator
import threading

import numpy as np
from kit import add, case, data, error_of, nodes, run, static


def names(items):
    return [item.name for item in items]


def seen(tf, tensors):
    return [static(t) for t in tensors], run(tf, list(tensors))


# Names.
@case
def repeated_names_get_suffixes(tf):
    return names(
        tf.constant(0, name=n) for n in (None, None, "c", "c", "c_1", "c", "c_2", "a/b", "a/b", "a")
    )


@case
def names_differing_in_case_are_uniquified(tf):
    return names(tf.constant(0, name=n) for n in ("w", "W", "w"))


@case
def invalid_names_are_rejected(tf):
    return [
        error_of(lambda: tf.constant(0, name=n))
        for n in ("has space", "a:0", "_first", "-x", "ok.name-1_", "9")
    ]


@case
def operator_result_names(tf):
    x, p = tf.placeholder(tf.float32, [2, 2]), tf.placeholder(tf.bool)
    return names(
        [
            x + 1,
            1 + x,
            x - x,
            x * 2,
            x / 2,
            x // 2,
            x % 2,
            x**2,
            -x,
            abs(x),
            x @ x,
            x < 1,
            x <= 1,
            x > 1,
            x >= 1,
            x[0],
            p & p,
            p | p,
            ~p,
        ]
    )


RESULT_NAMES = {
    "math": lambda tf, x: (
        [
            f(x, x)
            for f in (
                tf.add,
                tf.subtract,
                tf.multiply,
                tf.divide,
                tf.matmul,
                tf.maximum,
                tf.pow,
                tf.equal,
            )
        ]
        + [
            f(x)
            for f in (tf.exp, tf.log, tf.sqrt, tf.square, tf.abs, tf.tanh, tf.sigmoid, tf.argmax)
        ]
        + [tf.add_n([x, x]), tf.clip_by_value(x, 0, 1)]
    ),
    "reductions": lambda tf, x: [
        f(x)
        for f in (
            tf.reduce_sum,
            tf.reduce_mean,
            tf.reduce_max,
            tf.reduce_min,
            tf.reduce_prod,
            tf.cumsum,
        )
    ],
    "arrays": lambda tf, x: (
        [
            tf.reshape(x, [4]),
            tf.transpose(x),
            tf.concat([x, x], 0),
            tf.stack([x, x]),
            tf.expand_dims(x, 0),
            tf.squeeze(x),
            tf.shape(x),
            tf.gather(x, 0),
            tf.tile(x, [1, 1]),
            tf.identity(x),
            tf.cast(x, tf.int32),
            tf.one_hot([0], 2),
        ]
        + tf.split(x, 2)
        + tf.unstack(x)
    ),
    "sources": lambda tf, x: [
        x,
        tf.zeros([2]),
        tf.ones([2]),
        tf.fill([2], 1),
        tf.range(2),
        tf.zeros_like(x),
        tf.ones_like(x),
        tf.random_normal([2]),
        tf.random_uniform([2], -1, 1),
        tf.truncated_normal([2]),
        tf.placeholder_with_default(1, ()),
        tf.no_op(),
        tf.group(x, x + 1),
    ],
    "given": lambda tf, x: (
        [
            f(x, name="out")
            for f in (
                tf.reduce_mean,
                tf.transpose,
                tf.identity,
                tf.argmax,
                tf.sigmoid,
                tf.zeros_like,
                tf.squeeze,
            )
        ]
        + [
            tf.concat([x, x], 0, name="out"),
            tf.matmul(x, x, name="out"),
            tf.clip_by_value(x, 0, 1, name="out"),
        ]
    ),
}
for label, build in RESULT_NAMES.items():
    add(
        "result_names_" + label,
        lambda tf, build=build: names(build(tf, tf.placeholder(tf.float32, [2, 2]))),
    )


@case
def python_operands_become_named_constants(tf):
    x = tf.placeholder(tf.float32, [2], name="x")
    tf.reshape(x * 2.0 - 1.0, [1, 2])
    return nodes(tf)


@case
def name_scopes_nest_and_repeat(tf):
    found = []
    for _ in range(2):
        with tf.name_scope("outer") as outer:
            with tf.name_scope("inner") as inner:
                found += [
                    outer,
                    inner,
                    tf.constant(0).name,
                    tf.get_default_graph().get_name_scope(),
                ]
            found.append(tf.constant(0, name="inner").name)
    return found, tf.get_default_graph().get_name_scope()


@case
def name_scope_is_reentered_with_a_trailing_slash(tf):
    with tf.name_scope("a") as scope:
        first = tf.constant(0, name="c")
    with tf.name_scope("b"), tf.name_scope(scope):
        return names([first, tf.constant(0, name="c"), tf.constant(0, name=scope)])


@case
def name_scope_resets_to_the_root(tf):
    graph = tf.get_default_graph()
    with tf.name_scope("a"):
        with graph.name_scope(None):
            first = tf.constant(0)
        with tf.name_scope(""):
            return names([first, tf.constant(0)])


@case
def name_scope_default_name_and_values(tf):
    other = tf.Graph()
    with other.as_default():
        x = tf.constant(1)
    with tf.name_scope(None, "fallback", [x]) as scope:
        return (
            scope,
            tf.constant(0).graph is other,
            error_of(lambda: tf.name_scope("bad name").__enter__()),
        )


@case
def scopes_unwind_after_an_exception(tf):
    def fail():
        with tf.name_scope("a"), tf.device("/cpu:0"), tf.control_dependencies([tf.no_op()]):
            raise KeyError()

    raised, after = error_of(fail), tf.constant(0)
    return raised, after.name, after.device, names(after.op.control_inputs)


@case
def unique_name(tf):
    graph = tf.get_default_graph()
    return [
        graph.unique_name("n", mark_as_used=False),
        graph.unique_name("n"),
        graph.unique_name("n"),
        tf.constant(0, name="n").name,
    ]


@case
def lookup_by_name(tf):
    graph, parts = tf.get_default_graph(), tf.split(tf.ones([2]), 2, name="s")
    found = [
        graph.get_tensor_by_name("s:1") is parts[1],
        graph.get_operation_by_name("s") is parts[0].op,
    ]
    tensors = [
        error_of(lambda: graph.get_tensor_by_name(n)) for n in ("s", "s:2", "absent:0", "s:x", 3)
    ]
    return (
        found,
        tensors,
        [error_of(lambda: graph.get_operation_by_name(n)) for n in ("s:0", "absent")],
    )


@case
def as_graph_element(tf):
    graph, x, v = tf.get_default_graph(), tf.constant(1, name="x"), tf.Variable(1, name="v")
    found = names(graph.as_graph_element(e) for e in ("x", "x:0", x, x.op, v))
    return (
        found,
        error_of(lambda: graph.as_graph_element(x, allow_tensor=False)),
        error_of(lambda: graph.as_graph_element(1.5)),
    )


# Graphs.
@case
def default_graphs_nest(tf):
    outer, inner = tf.get_default_graph(), tf.Graph()
    with inner.as_default() as entered:
        x = tf.constant(0)
        inside = [entered is inner, tf.get_default_graph() is inner]
    return (
        inside,
        x.graph is inner,
        tf.get_default_graph() is outer,
        tf.constant(0).name,
        tf.executing_eagerly(),
    )


@case
def operations_join_the_graph_of_their_inputs(tf):
    with tf.Graph().as_default() as other:
        x = tf.constant([1.0, 2.0])
    y = tf.square(x * 2 + 1)
    return y.graph is other, tf.get_default_graph().get_operations(), tf.Session(graph=other).run(y)


@case
def graphs_do_not_mix(tf):
    with tf.Graph().as_default():
        foreign = tf.constant([1.0])
    x = tf.constant([1.0])
    attempts = [
        lambda: x + foreign,
        lambda: tf.concat([x, foreign], 0),
        lambda: tf.Session().run(foreign),
        lambda: tf.control_dependencies([foreign]).__enter__(),
    ]
    return [error_of(a) for a in attempts]


@case
def reset_default_graph_and_threads(tf):
    mine, found = tf.get_default_graph(), []

    def elsewhere():
        before = tf.get_default_graph()
        tf.constant(0, name="c")
        tf.reset_default_graph()
        found.extend(
            [before is mine, tf.get_default_graph() is before, tf.constant(0, name="c").name]
        )
        tf.reset_default_graph()

    thread = threading.Thread(target=elsewhere)
    thread.start()
    thread.join()
    return found, error_of(tf.reset_default_graph)


@case
def name_scopes_belong_to_one_thread(tf):
    graph, found = tf.get_default_graph(), []

    def elsewhere():
        with graph.as_default():
            found.append(tf.constant(0).name)

    with tf.name_scope("main"):
        thread = threading.Thread(target=elsewhere)
        thread.start()
        thread.join()
    return found


@case
def finalized_graph_is_read_only(tf):
    graph, x = tf.get_default_graph(), tf.constant(2) * 3
    before = graph.finalized
    graph.finalize()
    return (
        before,
        graph.finalized,
        error_of(lambda: x + 1),
        error_of(lambda: tf.add_to_collection("c", x)),
        tf.Session().run(x),
    )


@case
def version_grows_and_operations_keep_their_order(tf):
    graph, x = tf.get_default_graph(), tf.placeholder(tf.float32, name="z")
    before = graph.version
    tf.exp(tf.negative(x, name="m"), name="a")
    return graph.version > before, names(graph.get_operations())


@case
def feeding_and_fetching_can_be_prevented(tf):
    graph, x = tf.get_default_graph(), tf.constant(1.0)
    y = -x
    before = graph.is_feedable(x), graph.is_fetchable(y)
    graph.prevent_feeding(x)
    graph.prevent_fetching(y.op)
    session = tf.Session()
    return (
        before,
        graph.is_feedable(x),
        graph.is_fetchable(y),
        error_of(lambda: session.run(x, {x: 2})),
    )


# Collections.
@case
def collections_hold_anything_in_order(tf):
    for value in (3, "text", 3, None):
        tf.add_to_collection("things", value)
    tf.add_to_collections(["things", "more", "more"], 1.5)
    return (
        tf.get_collection("things"),
        tf.get_collection("more"),
        tf.get_collection("absent"),
        sorted(tf.get_default_graph().get_all_collection_keys()),
    )


@case
def get_collection_copies_and_ref_does_not(tf):
    tf.add_to_collection("c", 1)
    tf.get_collection("c").append(2)
    tf.get_collection_ref("c").append(3)
    kept = tf.get_collection("c")
    tf.get_default_graph().clear_collection("c")
    return kept, tf.get_collection("c")


@case
def collection_scope_is_a_prefix_pattern(tf):
    for name in ("net/a", "net/b", "net2/a", "other/net"):
        tf.add_to_collection("c", tf.constant(0, name=name))
    tf.add_to_collection("c", 5)
    return [names(tf.get_collection("c", s)) for s in ("net", "net/", ".*/a", "a", "net/b|other")]


@case
def graph_keys(tf):
    keys = "GLOBAL_VARIABLES LOCAL_VARIABLES TRAINABLE_VARIABLES MODEL_VARIABLES UPDATE_OPS REGULARIZATION_LOSSES LOSSES SUMMARIES GLOBAL_STEP QUEUE_RUNNERS TABLE_INITIALIZERS MOVING_AVERAGE_VARIABLES TRAIN_OP SAVERS WEIGHTS"
    return [getattr(tf.GraphKeys, k) for k in keys.split()]


# Control dependencies.
@case
def control_dependencies_nest_and_clear(tf):
    a, b = tf.no_op("a"), tf.constant(0, name="b")
    with tf.control_dependencies([a]):
        made = [tf.no_op()]
        with tf.control_dependencies([b, b.op]):
            made.append(tf.no_op())
            with tf.control_dependencies(None):
                made.append(tf.no_op())
        with tf.control_dependencies([]):
            made.append(tf.no_op())
    return [sorted(names(o.control_inputs)) for o in made + [tf.no_op()]], list(
        made[0].node_def.input
    )


@case
def control_dependencies_apply_only_to_new_operations(tf):
    count, old = tf.Variable(0), tf.constant(5)
    with tf.control_dependencies([tf.assign_add(count, 1)]):
        same, new, constant = tf.convert_to_tensor(old), tf.identity(old), tf.constant(6)
    with tf.Session() as session:
        count.initializer.run()
        return [(session.run(t), session.run(count)) for t in (same, new, constant)]


@case
def control_dependencies_order_side_effects(tf):
    v = tf.Variable(1.0)
    step = v.assign(2.0)
    for amount in (3.0, 5.0):
        with tf.control_dependencies([step]):
            step = v.assign(v.read_value() * amount + 1)
    return run(tf, step)


@case
def control_dependency_on_a_placeholder_needs_its_feed(tf):
    x = tf.placeholder(tf.float32)
    with tf.control_dependencies([x + 1]):
        y = tf.constant(1)
    return (
        error_of(lambda: run(tf, y)),
        run(tf, y, {x: 0}),
        error_of(lambda: tf.control_dependencies([1.5]).__enter__()),
    )


@case
def group_runs_everything_once(tf):
    a, b = tf.Variable(0), tf.Variable(0)
    bump = a.assign_add(1)
    both = tf.group(bump, [bump, {"b": b.assign_add(2).op}], name="both")
    with tf.Session() as session:
        tf.global_variables_initializer().run()
        return (
            both.name,
            both.type,
            session.run([both, tf.group(), tf.no_op()]),
            session.run([a, b]),
        )


@case
def tuple_waits_for_all(tf):
    count = tf.Variable(0)
    first, second = tf.tuple([tf.constant(1.5), count.assign_add(1)], control_inputs=[tf.no_op()])
    with tf.Session() as session:
        count.initializer.run()
        return static(first), session.run(first), session.run(count), session.run(second)


@case
def init_scope_escapes_control_dependencies(tf):
    with tf.name_scope("s"), tf.control_dependencies([tf.no_op()]), tf.init_scope():
        x = tf.constant(0)
    return x.name, x.op.control_inputs


# Devices.
for label, stack in {
    "spellings": [
        ["/cpu:0"],
        ["cpu:1"],
        ["/CPU:0"],
        ["/device:GPU:1"],
        ["/gpu:0"],
        ["/job:ps/task:0"],
        [""],
    ],
    "merge": [
        ["/job:ps", "/cpu:0"],
        ["/gpu:0", "/gpu:1"],
        ["/job:a/task:1/gpu:0", "/job:b"],
        ["/gpu:1", "/device:CPU:*"],
        ["/cpu:0", ""],
    ],
    "reset": [["/gpu:0", None], ["/job:ps", None, "/cpu:0"]],
}.items():

    def placed(tf, devices):
        if not devices:
            return tf.no_op().device
        with tf.device(devices[0]):
            return placed(tf, devices[1:])

    add("device_" + label, lambda tf, stack=stack: [placed(tf, devices) for devices in stack])


@case
def device_function_sees_each_operation(tf):
    with tf.device(lambda op: "/device:GPU:0" if op.type == "MatMul" else "/device:CPU:0"):
        x = tf.constant([[1.0]])
        return x.device, tf.matmul(x, x).device, tf.Variable(x).device


@case
def colocation_overrides_the_device_scope(tf):
    with tf.device("/cpu:0"):
        v = tf.Variable(1.0, name="v")
    with tf.device("/gpu:3"), tf.colocate_with(v):
        y = v + 1
    return y.device, y.op.colocation_groups(), run(tf, y)


@case
def device_spec_fields(tf):
    spec = tf.DeviceSpec.from_string("/job:w/replica:1/task:2/gpu:3")
    built = tf.DeviceSpec(job="ps", device_type="CPU", device_index=0)
    with tf.device(built):
        device = tf.no_op().device
    return (
        [spec.job, spec.replica, spec.task, spec.device_type, spec.device_index],
        spec.to_string(),
        built.task,
        device,
    )


@case
def device_spec_merging_and_equality(tf):
    parse = tf.DeviceSpec.from_string
    spec = parse("/job:a/task:1")
    derived = [
        spec.make_merged_spec(parse("/job:b/cpu:0")).to_string(),
        spec.replace(task=4).to_string(),
    ]
    spec.merge_from(parse("/gpu:2"))
    return (
        derived,
        spec.to_string(),
        parse("/cpu:0") == parse("/device:CPU:0"),
        error_of(lambda: parse("/nonsense:1/x")),
    )


# Shapes.
def shapes(tf, *specs):
    return [tf.TensorShape(s) for s in specs]


@case
def shape_descriptions(tf):
    return [
        (str(s), repr(s), s.ndims, s.rank, s.is_fully_defined(), s.num_elements(), bool(s))
        for s in shapes(tf, None, [], [3], [None, 2], (0, 4), 5)
    ]


@case
def shape_indexing_gives_dimensions(tf):
    s = tf.TensorShape([None, 3, 4])
    return (
        repr(s[0]),
        repr(s[-1]),
        s[1].value,
        [d.value for d in s],
        [str(d) for d in s.dims],
        len(s),
        str(s[1:]),
        str(s[::-1]),
        error_of(lambda: s[3]),
    )


@case
def shape_of_unknown_rank(tf):
    s = tf.TensorShape(None)
    return (
        s.dims,
        s[2].value,
        str(s[1:]),
        error_of(s.as_list),
        error_of(lambda: len(s)),
        error_of(lambda: list(s)),
        str(s.with_rank(2)),
    )


@case
def shape_compatibility(tf):
    group = shapes(tf, None, [None, None], [2, None], [2, 3], [3, 3], [2])
    return [[a.is_compatible_with(b) for b in group] for a in group]


@case
def shape_merging_and_concatenation(tf):
    a, b, unknown = shapes(tf, [2, None], [None, 3], None)
    made = [
        a.merge_with(b),
        a.merge_with(unknown),
        a.concatenate(b),
        a.concatenate([5]),
        a.concatenate(unknown),
        a.most_specific_compatible_shape([2, 7]),
        a + b,
    ]
    return (
        [str(s) for s in made],
        error_of(lambda: a.merge_with([3, 3])),
        error_of(lambda: a.merge_with([2])),
    )


@case
def shape_assertions(tf):
    s = tf.TensorShape([2, None])
    checks = [
        (s.assert_has_rank, 2),
        (s.assert_has_rank, 3),
        (s.with_rank_at_least, 3),
        (s.with_rank_at_most, 2),
        (s.assert_is_compatible_with, [3, 1]),
        (s.assert_same_rank, [1]),
        (tf.TensorShape, [-2]),
    ]
    return [error_of(lambda: f(a)) for f, a in checks], error_of(s.assert_is_fully_defined)


@case
def shape_equality(tf):
    s = tf.TensorShape([2, 3])
    return (
        s == [2, 3],
        s == (2, 3),
        s != [2, 4],
        s == tf.TensorShape([2]),
        tf.TensorShape(s.as_proto()) == s,
        [d.size for d in tf.TensorShape([None, 2]).as_proto().dim],
    )


@case
def dimension_arithmetic(tf):
    known, unknown = tf.Dimension(7), tf.Dimension(None)
    functions = (operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod)
    return [
        [repr(f(a, b)) for a, b in ((known, 2), (20, known), (known, known), (known, unknown))]
        for f in functions
    ]


@case
def dimension_comparisons_with_unknown_are_none(tf):
    known, unknown = tf.Dimension(7), tf.Dimension(None)
    return [
        [f(known, 7), f(known, 8), f(unknown, 7)]
        for f in (operator.eq, operator.ne, operator.lt, operator.ge)
    ]


@case
def dimension_works_as_an_integer(tf):
    x = tf.zeros([2, 3])
    d = x.get_shape()[1]
    made = [
        tf.ones([d, 1]),
        tf.reshape(x, [d, -1]),
        tf.zeros(x.shape),
        tf.range(d),
        tf.convert_to_tensor(x.shape),
        tf.Variable(tf.ones(x.shape[1:])) + 0,
    ]
    return (
        int(d),
        list(range(d)),
        "abcd"[d],
        int(np.prod(x.shape.as_list())),
        seen(tf, made),
        error_of(lambda: int(tf.Dimension(None))),
    )


@case
def dimension_functions(tf):
    s = tf.TensorShape([None, 3])
    return (
        tf.dimension_value(s[1]),
        tf.dimension_value(None),
        repr(tf.dimension_at_index(s, 0)),
        repr(s[0].merge_with(4)),
        s[1].is_compatible_with(4),
    )


@case
def set_shape_refines(tf):
    x = tf.placeholder(tf.float32)
    before = x + 1
    x.set_shape([None, 3])
    x.set_shape([2, None])
    return (
        static(x),
        static(before),
        static(x + 1),
        error_of(lambda: x.set_shape([2, 4])),
        error_of(lambda: x.set_shape([6])),
    )


@case
def partial_shapes_broadcast(tf):
    pairs = [
        ([None, 3], [3]),
        ([None, 1], [1, None]),
        ([None], [5]),
        ([None], [1]),
        (None, [2]),
        ([2, None], [None, 4]),
    ]
    inferred = [
        static(tf.placeholder(tf.float32, a) * tf.placeholder(tf.float32, b)) for a, b in pairs
    ]
    return inferred, str(tf.broadcast_static_shape(*shapes(tf, [None, 1, 3], [2, 1])))


@case
def static_values(tf):
    x = tf.placeholder(tf.float32, [2, 3])
    return [
        tf.get_static_value(t)
        for t in (tf.constant([1.5]), tf.shape(x), tf.stack([tf.constant(1), 2]), x, x + 1)
    ]


@case
def tensor_spec(tf):
    spec, x = tf.TensorSpec([None, 2], tf.int32, "s"), tf.zeros([3, 2], tf.int32)
    return (
        static(spec),
        spec.name,
        spec.is_compatible_with(x),
        spec.is_compatible_with(tf.zeros([3, 2])),
        static(tf.TensorSpec.from_tensor(x)),
    )


# Operations and tensors.
@case
def operation_describes_itself(tf):
    a = tf.placeholder(tf.float32, [None, 2], "a")
    op = tf.matmul(a, a, transpose_b=True, name="m").op
    return (
        op.name,
        op.type,
        names(op.inputs),
        len(op.inputs),
        op.inputs[0] is a,
        names(op.outputs),
        names(op.values()),
        op.device,
        op.graph is a.graph,
        repr(op),
        op.op_def.name,
    )


@case
def operation_attributes(tf):
    a = tf.placeholder(tf.float32, [None, 1])
    product, squeezed = tf.matmul(a, a, transpose_b=True).op, tf.squeeze(a, [1]).op
    found = [
        product.get_attr("transpose_b"),
        product.get_attr("T") == tf.float32,
        squeezed.get_attr("squeeze_dims"),
        tf.split(a, 3)[0].op.get_attr("num_split"),
    ]
    return (
        found,
        tf.TensorShape(a.op.get_attr("shape")).as_list(),
        error_of(lambda: product.get_attr("absent")),
    )


@case
def outputs_and_consumers(tf):
    x = tf.placeholder(tf.float32, [4], "x")
    values, indices = tf.math.top_k(x, 2, name="top")
    tf.exp(values, name="e"), tf.negative(values, name="n")
    return (
        indices.name,
        indices.value_index,
        indices.op is values.op,
        sorted(names(values.consumers())),
        indices.consumers(),
    )


@case
def tensor_text(tf):
    with tf.device("/cpu:0"):
        placed = tf.constant("s")
    return [
        (str(t), repr(t))
        for t in (
            tf.placeholder(tf.int64),
            tf.placeholder(tf.bool, [None]),
            tf.placeholder(tf.float64, [None, 2]),
            placed,
        )
    ]


@case
def tensors_compare_and_hash_by_identity(tf):
    a, b = tf.constant(1), tf.constant(1)
    return a == a, a == b, a != b, a == 1, len({a, b, a}), a in [b, a], {a: 1, b: 2}[b]


@case
def symbolic_tensors_have_no_python_value(tf):
    x = tf.constant([1.0, 2.0])
    attempts = [
        lambda: bool(x[0] > 0),
        lambda: list(x),
        lambda: len(x),
        lambda: float(x[0]),
        lambda: operator.setitem(x, 0, 1.0),
    ]

    def is_type_error(attempt):
        try:
            attempt()
        except TypeError:
            return True
        return False

    return [is_type_error(a) for a in attempts]


@case
def kinds_of_object(tf):
    x, v = tf.constant(1), tf.Variable(1)
    return [
        [isinstance(o, c) for c in (tf.Tensor, tf.Variable, tf.Operation)] + [tf.is_tensor(o)]
        for o in (x, v, x.op, np.ones(1), 1)
    ]


@case
def create_op_by_type(tf):
    x = tf.constant([3.0])
    op = tf.get_default_graph().create_op(
        "Identity",
        [x],
        [tf.float32],
        name="made",
        attrs={"T": tf.AttrValue(type=tf.float32.as_datatype_enum)},
    )
    return op.name, seen(tf, op.outputs + [tf.raw_ops.Mul(x=x, y=x)])


# Constants.
CONSTANTS = {
    "python_scalars": lambda tf: [tf.constant(v) for v in (1, 1.5, True, "s", b"b", 1j, 2**40)],
    "mixed_lists": lambda tf: [
        tf.constant(v) for v in ([1, 2.5], [1, 2**40], ((1, 2), [3, 4]), [1, 2j])
    ],
    "empty": lambda tf: [
        tf.constant([]),
        tf.constant([[], []]),
        tf.constant([], tf.int32),
        tf.constant([], shape=[0, 3]),
        tf.constant(np.zeros((2, 0), np.int64)),
    ],
    "numpy_keeps_its_dtype": lambda tf: [
        tf.constant(v)
        for v in (
            np.float64(1),
            np.arange(2, dtype=np.int64),
            np.ones(2, np.uint8),
            np.array(True),
            np.array(["a", "bc"]),
        )
    ],
    "explicit_dtype": lambda tf: [
        tf.constant(1, tf.float64),
        tf.constant([1, 2], "int8"),
        tf.constant(np.ones(2), tf.float32),
        tf.constant(np.arange(2), np.float32),
        tf.constant(2, tf.complex64),
    ],
    "shape_fills_or_reshapes": lambda tf: [
        tf.constant(7, shape=[2, 2]),
        tf.constant([1, 2, 3, 4], shape=(2, 2)),
        tf.constant([1.0, 2.0], shape=[2, 3]),
        tf.constant([5], shape=[]),
        tf.constant("a", shape=[2]),
    ],
    "strided_arrays": lambda tf: [
        tf.constant(a)
        for a in (data((3, 4)).T, data((3, 4))[::-1, ::2], np.broadcast_to(np.float32(1), (2, 2)))
    ],
    "text": lambda tf: [tf.constant(["h\u00e9llo", "", "\u4e16"]), tf.constant(b"\x00\xff\x00")],
    "converted": lambda tf: [
        tf.convert_to_tensor([tf.constant(1.0), 2]),
        tf.convert_to_tensor(1, preferred_dtype=tf.float64),
        tf.convert_to_tensor(1.5, preferred_dtype=tf.int32),
        tf.convert_to_tensor(tf.Variable([1])),
    ],
    "zeros_and_ones": lambda tf: [
        tf.zeros([]),
        tf.zeros(3),
        tf.ones((2, 0)),
        tf.ones(np.array([1, 2]), tf.bool),
        tf.zeros([2], tf.string),
        tf.zeros_like([1, 2]),
        tf.ones_like(np.zeros(2)),
    ],
}
for label, build in CONSTANTS.items():
    add("constant_" + label, lambda tf, build=build: seen(tf, build(tf)))


@case
def constant_rejections(tf):
    attempts = [
        lambda: tf.constant(1.5, tf.int32),
        lambda: tf.constant("a", tf.float32),
        lambda: tf.constant(None),
        lambda: tf.constant([1, 2, 3], shape=[2]),
        lambda: tf.constant([1], shape=[2], verify_shape=True),
        lambda: tf.constant([[1], [2, 3]]),
        lambda: tf.constant({}),
        lambda: tf.convert_to_tensor(tf.constant(1), tf.float32),
    ]
    return [error_of(a) for a in attempts]


@case
def constant_copies_its_argument(tf):
    source = np.ones(3, np.float32)
    x = tf.constant(source)
    source[:] = 9
    return run(tf, x), tf.convert_to_tensor(x) is x, tf.cast(x, tf.float32) is x


@case
def tensor_protos_round_trip(tf):
    proto = tf.make_tensor_proto([[1, 2], [3, 4]], tf.int64)
    return (
        proto.dtype,
        [d.size for d in proto.tensor_shape.dim],
        tf.make_ndarray(proto),
        tf.make_ndarray(tf.constant(2.0, shape=[3]).op.get_attr("value")),
    )


@case
def custom_classes_can_convert(tf):
    class Celsius:
        degrees = 21.5

    tf.register_tensor_conversion_function(
        Celsius,
        lambda value, dtype=None, name=None, as_ref=False: tf.constant(
            value.degrees, dtype, name=name
        ),
    )
    return run(tf, [tf.square(Celsius()), tf.constant(1.0) + Celsius()])


def overload(function):
    def observe(tf):
        x = tf.constant([1.5, 2.0, 4.0])
        others = (2, 0.5, [1, 2, 3], np.float64(3), np.array([[1.0], [2.0]]), tf.Variable(2.0))
        return seen(tf, [function(x, o) for o in others] + [function(o, x) for o in others])

    return observe


for name in "add sub mul truediv floordiv mod pow lt ge".split():
    add("operator_" + name, overload(getattr(operator, name)))


@case
def operators_on_integers_and_booleans(tf):
    i, p = tf.constant([7, -7]), tf.constant([True, False])
    return seen(
        tf,
        [
            i / 2,
            7 / i,
            i // 2,
            i % 3,
            i**2,
            2 - i,
            abs(i),
            i + np.int64(1),
            p & True,
            False | p,
            p ^ p,
            ~p,
            sum([i, i]),
        ],
    )


@case
def matmul_operator_and_augmented_assignment(tf):
    x = original = tf.constant(data((2, 2)))
    x += 1
    x @= original
    return seen(tf, [x, original, data((3, 2)) @ original, original @ [[1], [2]]])


@case
def operators_do_not_promote(tf):
    f, i = tf.constant(1.0), tf.constant(1)
    attempts = [
        lambda: f + i,
        lambda: i * 0.5,
        lambda: f * tf.constant(1.0, tf.float64),
        lambda: f / i,
        lambda: f < i,
        lambda: f + "a",
        lambda: f + None,
        lambda: f & f,
    ]
    return [error_of(a) for a in attempts]
