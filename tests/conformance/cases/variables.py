"""Variables of both kinds, their updates, variable scopes, templates and initializers."""

import numpy as np
from kit import add, case, data, error_of, run, static


def names(items):
    return [item.name for item in items]


def started(tf):
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def both_kinds(function, name=None):
    """Register `function(tf, make)` twice: for reference variables and for resource variables."""
    for kind, resource in (("ref", False), ("resource", True)):

        def observe(tf, resource=resource):
            return function(
                tf, lambda *args, **kwargs: tf.Variable(*args, use_resource=resource, **kwargs)
            )

        add("%s_%s" % (kind, name or function.__name__), observe)


@both_kinds
def properties(tf, make):
    v, w = make(data((2, 3)), name="v"), make(1, name="v", trainable=False)
    return [
        (
            x.name,
            x.op.name,
            x.op.type,
            x.initializer.name,
            static(x),
            static(x.value()),
            repr(x),
            x.trainable,
            x.device,
        )
        for x in (v, w)
    ]


@both_kinds
def initial_value_forms(tf, make):
    made = [
        make(2),
        make([1.5]),
        make("s"),
        make(np.ones(2)),
        make(3, dtype=tf.float64),
        make(lambda: tf.ones([2])),
        make(tf.range(3) * 2),
        make([]),
        make(True),
    ]
    return [static(v) for v in made], run(tf, made), run(tf, made[5].initial_value)


@both_kinds
def assignments(tf, make):
    v = make([1.0, 2.0])
    steps = [
        v.assign([3, 4]),
        v.assign_add([1, 1]),
        v.assign_sub([0.5, 2]),
        tf.assign(v, v * 2),
        tf.assign_add(v, v),
        tf.assign_sub(v, [1, 1]),
        v.initializer,
    ]
    session = started(tf)
    return [(session.run(step), session.run(v)) for step in steps]


@both_kinds
def assign_initializes(tf, make):
    v, session = make(1.0), tf.Session()
    early = [error_of(lambda: session.run(t)) for t in (v, v + 1, v.assign(v * 2))]
    return early, session.run(v.assign(7.0)), session.run(v)


@both_kinds
def assign_checks_its_value(tf, make):
    v = make([1.0, 2.0])
    return [error_of(lambda: v.assign(x)) for x in ([1.0, 2.0, 3.0], 1.0, tf.constant([1, 2]))]


@both_kinds
def assign_without_reading(tf, make):
    v = make(1)
    update, session = v.assign_add(2, read_value=False), started(tf)
    return isinstance(update, tf.Operation), session.run(update), session.run(v)


@both_kinds
def assigned_copy_is_independent(tf, make):
    source, target = make(data((33,))), make(tf.zeros([33]))
    session = started(tf)
    session.run(target.assign(source))
    session.run(source.assign_add(tf.ones([33])))
    session.run(tf.scatter_update(target, [0], [9.0]))
    return session.run([source, target])


@both_kinds
def assign_from_a_rearrangement_of_itself(tf, make):
    v = make(data((5, 5)))
    session = started(tf)
    return [
        session.run(u)
        for u in (v.assign(tf.transpose(v)), v.assign_add(v[::-1]), v.assign(tf.matmul(v, v)))
    ]


@both_kinds
def shared_initial_value_is_not_shared_storage(tf, make):
    initial = tf.ones([3]) * 2
    a, b = make(initial), make(initial)
    session = started(tf)
    session.run(a.assign_add([1, 1, 1]))
    changed = session.run([a, b, initial])
    session.run(a.initializer)
    return changed, session.run(a)


@both_kinds
def read_value_respects_control_dependencies(tf, make):
    v = make(1)
    with tf.control_dependencies([v.assign_add(10)]):
        after = v.read_value()
    session = started(tf)
    return [session.run(after) for _ in range(2)]


@both_kinds
def creation_ignores_control_dependencies(tf, make):
    with tf.control_dependencies([tf.placeholder(tf.float32)]):
        v = make(1.0)
    return run(tf, v)


@both_kinds
def initialized_from_another_variable(tf, make):
    a = make(tf.random_normal([3]))
    b = make(a.initialized_value() * 2)
    c = make(b.initialized_value() + a.initialized_value())
    first, second, third = run(tf, [a, b, c])
    return np.allclose(second, first * 2), np.allclose(third, first * 3)


@both_kinds
def initialized_value_prefers_the_current_value(tf, make):
    a = make(1)
    b, session = make(a.initialized_value() + 1), tf.Session()
    session.run(a.assign(10))
    session.run(b.initializer)
    return session.run([a, b])


@both_kinds
def initialized_from_a_placeholder(tf, make):
    x = tf.placeholder(tf.float32, [2])
    v, session = make(x, collections=[]), tf.Session()
    missing = error_of(lambda: session.run(v.initializer))
    session.run(v.initializer, {x: [1, 2]})
    return missing, session.run(v), names(tf.global_variables())


@both_kinds
def load_adds_no_operations(tf, make):
    v = make([0.0, 0.0])
    tf.get_default_graph().finalize()
    with tf.Session() as session:
        v.load([1, 2])
        first = v.eval()
        v.load(np.array([3.0, 4.0]), session)
        return first, v.eval(), error_of(lambda: v.load([1.0]))


@both_kinds
def uninitialized_variables_are_reported(tf, make):
    a, b = make(1, name="a"), make([2.0], name="b")
    make(3, name="local", collections=[tf.GraphKeys.LOCAL_VARIABLES])
    checks, session = (
        [
            tf.report_uninitialized_variables(),
            tf.report_uninitialized_variables([b]),
            tf.is_variable_initialized(a),
        ],
        tf.Session(),
    )
    found = [session.run(checks)]
    for step in (
        tf.variables_initializer([a]),
        tf.global_variables_initializer(),
        tf.local_variables_initializer(),
    ):
        session.run(step)
        found.append(session.run(checks))
    return found


@both_kinds
def works_as_a_tensor(tf, make):
    v = make(data((2, 2)))
    return run(
        tf,
        [
            v + 1,
            2 * v,
            v @ v,
            -v,
            abs(v),
            v > 0,
            v[0],
            v[:, ::-1],
            v**2,
            np.ones(2, np.float32) - v,
            tf.stack([v, v]),
            tf.gather(v, [1]),
            tf.shape(v),
        ],
    )


@both_kinds
def sliced_assignment(tf, make):
    v = make(tf.zeros([3, 4]))
    session = started(tf)
    return [
        session.run(u)
        for u in (
            v[0].assign([1, 2, 3, 4]),
            v[1:, ::-2].assign([[5, 6], [7, 8]]),
            v[-1, 0].assign(9),
            tf.assign(v[..., 2], [-1, -1, -1]),
        )
    ]


@both_kinds
def count_up_to(tf, make):
    v = make(0)
    count, session = v.count_up_to(2), started(tf)
    return (
        session.run(count),
        session.run(count),
        error_of(lambda: session.run(count)),
        session.run(v),
    )


@case
def initial_value_may_use_a_variable_directly(tf):
    a = tf.Variable([1.0, 2.0])
    b, session = tf.Variable(a * 2), tf.Session()
    session.run(b.initializer)
    return session.run(b)


@case
def unspecified_shape_can_change(tf):
    v = tf.Variable([1.0], shape=tf.TensorShape(None), use_resource=True)
    session = started(tf)
    session.run(v.assign([[1.0, 2.0], [3.0, 4.0]]))
    return static(v), session.run([v, tf.shape(v)])


@both_kinds
def scatter_methods(tf, make):
    v, slices = make(data((4, 2))), tf.IndexedSlices(tf.constant(data((2, 2))), tf.constant([3, 1]))
    session = started(tf)
    return [
        session.run(u)
        for u in (
            v.scatter_add(slices),
            v.scatter_sub(slices),
            v.scatter_update(slices),
            v.scatter_nd_add([[0, 1]], [5.0]),
        )
    ]


SCATTERS = {name: ([3, 0, 3], (3, 2)) for name in ("add", "sub", "mul", "div", "min", "max")}
SCATTERS.update(
    {
        "update": ([[2, 0]], (1, 2, 2)),
        "nd_update": ([[1, 1], [3, 0]], (2,)),
        "nd_add": ([[2], [2]], (2, 2)),
        "nd_sub": ([[0, 1], [0, 1]], (2,)),
    }
)
for name, (indices, shape) in SCATTERS.items():

    def scatter(tf, make, name=name, indices=indices, shape=shape):
        v = make(data((4, 2)))
        session = started(tf)
        return session.run(
            getattr(tf, "scatter_" + name)(v, indices, data(shape, low=0.5))
        ), session.run(v)

    both_kinds(scatter, "scatter_" + name)


@case
def resource_read_is_a_snapshot(tf):
    a, b = tf.Variable([1.0], use_resource=True), tf.Variable([2.0], use_resource=True)
    old_a, old_b = a.read_value(), b.read_value()
    with tf.control_dependencies([old_a, old_b]):
        swap = tf.group(a.assign(old_b), b.assign(old_a))
    session = started(tf)
    return (
        session.run([old_a, swap]),
        session.run([a, b]),
        a.handle.dtype.name,
        session.run(a.sparse_read([0, 0])),
    )


@case
def assign_returns_a_reference(tf):
    v = tf.Variable(1.0)
    update = tf.assign(v, 2.0)
    return (
        names([update, tf.assign_add(v, 1.0), v.assign_sub(1.0)]),
        static(update),
        run(tf, tf.assign_add(update, 3.0)),
    )


@case
def validate_shape_false(tf):
    x = tf.placeholder(tf.int32, [None])
    v, session = tf.Variable(x, validate_shape=False), tf.Session()
    session.run(v.initializer, {x: [1]})
    grow = tf.assign(v, tf.concat([v, v], 0), validate_shape=False)
    return static(v), error_of(lambda: tf.Variable(x)), session.run(grow), session.run(grow)


@case
def collections_of_variables(tf):
    (
        tf.Variable(1.0, name="plain"),
        tf.Variable(1, False, name="frozen"),
        tf.Variable(1.0, name="own", collections=["mine"]),
    )
    tf.get_local_variable("local", [])
    with tf.name_scope("s"):
        tf.Variable(1.0)
    groups = (
        tf.global_variables(),
        tf.trainable_variables(),
        tf.local_variables(),
        tf.get_collection("mine"),
        tf.trainable_variables("s"),
        tf.all_variables(),
    )
    return [names(g) for g in groups]


@case
def initializer_covers_only_earlier_variables(tf):
    nothing, early = tf.global_variables_initializer(), tf.Variable(1)
    initialize, late, session = tf.initialize_all_variables(), tf.Variable(2), tf.Session()
    session.run([nothing, initialize])
    return initialize.name, session.run(early), error_of(lambda: session.run(late))


@case
def assert_variables_initialized(tf):
    tf.Variable([1.0])
    check = tf.assert_variables_initialized()
    return error_of(lambda: tf.Session().run(check)), error_of(lambda: run(tf, check))


# get_variable and scopes.
@case
def get_variable_forms(tf):
    made = [
        tf.get_variable("a", [2], initializer=tf.ones_initializer),
        tf.get_variable("b", initializer=[1.0, 2.0]),
        tf.get_variable("c", initializer=tf.constant(3)),
        tf.get_variable("d", initializer=np.ones(2)),
        tf.get_variable("e", (), tf.int32),
        tf.get_variable("f", 2, tf.bool, trainable=False),
        tf.get_variable(
            "g", [2], initializer=lambda shape, dtype, partition_info=None: tf.fill(shape, 4.0)
        ),
        tf.get_variable("h", [1], tf.float64, tf.zeros_initializer(), use_resource=True),
    ]
    return names(made), [static(v) for v in made], run(tf, made)


@case
def get_variable_defaults_to_glorot_uniform(tf):
    value, limit = run(tf, tf.get_variable("w", [100, 200])), (6 / 300) ** 0.5
    return bool(0.99 * limit < np.abs(value).max() <= limit * 1.0001), bool(
        abs(value.mean()) < 0.01
    )


@case
def get_variable_mistakes(tf):
    tf.get_variable("taken", [1])
    attempts = [
        ("taken", [1]),
        ("no_shape",),
        ("partial", [None, 2]),
        ("both", [1], None, tf.constant([1.0])),
        ("text", [1], tf.complex64),
    ]
    return [error_of(lambda: tf.get_variable(*a)) for a in attempts]


@case
def reuse_returns_the_same_variable(tf):
    with tf.variable_scope("s"):
        v = tf.get_variable("v", [2])
        tf.Variable(1.0, name="direct")
    with tf.variable_scope("s", reuse=True):
        attempts = [("new", [2]), ("v", [3]), ("v", [2], tf.int32), ("direct",)]
        return (
            tf.get_variable("v") is v,
            [error_of(lambda: tf.get_variable(*a)) for a in attempts],
            names(tf.global_variables()),
        )


@case
def auto_reuse(tf):
    def layer():
        with tf.variable_scope("s", reuse=tf.AUTO_REUSE), tf.variable_scope("inner"):
            v = tf.get_variable("v", [1])
            return v, v + 1

    (a, x), (b, y) = layer(), layer()
    return a is b, names([a, x, y])


@case
def reuse_is_inherited(tf):
    with tf.variable_scope("a") as scope:
        found = [bool(scope.reuse)]
        tf.get_variable_scope().reuse_variables()
        with tf.variable_scope("b", reuse=False) as inner:
            found += [bool(scope.reuse), bool(inner.reuse)]
    with tf.variable_scope("a") as again:
        return found, bool(again.reuse), bool(tf.get_variable_scope().reuse)


@case
def get_variable_ignores_name_scopes(tf):
    with tf.name_scope("n"), tf.variable_scope("v") as scope:
        made = [
            tf.get_variable("got", [1]),
            tf.Variable(1.0, name="made"),
            tf.constant(0, name="c"),
        ]
    return names(made), scope.name, scope.original_name_scope, tf.get_variable_scope().name


@case
def scope_object_is_entered_absolutely(tf):
    with tf.variable_scope("a") as a:
        tf.get_variable("v", [1])
    with tf.variable_scope("b"), tf.variable_scope(a):
        made = [tf.get_variable("w", [1]), tf.constant(0)]
    with tf.variable_scope(a, auxiliary_name_scope=False), tf.name_scope(a.original_name_scope):
        made.append(tf.constant(0))
    return names(made), names(a.global_variables()), names(a.trainable_variables())


@case
def reuse_on_the_current_scope_is_temporary(tf):
    v = tf.get_variable("v", [1])
    with tf.variable_scope(tf.get_variable_scope(), reuse=True):
        same = tf.get_variable("v") is v
    return same, tf.get_variable("w", [1]).name


@case
def default_names_are_uniquified(tf):
    def layer():
        with tf.variable_scope(None, default_name="layer"):
            return tf.get_variable("w", [1]).name

    found = [layer(), layer()]
    for reuse in (None, True):
        with tf.variable_scope("net", reuse=reuse):
            found += [layer(), layer()]
    return found


@case
def get_variable_and_variable_with_one_name(tf):
    return names(
        [tf.Variable(1.0, name="v"), tf.get_variable("v", [1]), tf.Variable(1.0, name="v")]
    )


@case
def scope_defaults_are_inherited(tf):
    with tf.variable_scope(
        "a", initializer=tf.constant_initializer(3), dtype=tf.float64, use_resource=True
    ), tf.variable_scope("b") as scope:
        made = [
            tf.get_variable("x", [1]),
            tf.get_variable("y", [1], initializer=tf.ones_initializer()),
        ]
        scope.set_initializer(tf.constant_initializer(5))
        made.append(tf.get_variable("z", [1], tf.float32))
    return [static(v) for v in made], run(tf, made)


@case
def regularizers_add_losses_once(tf):
    for _ in range(2):
        with tf.variable_scope(
            "s", reuse=tf.AUTO_REUSE, regularizer=lambda w: tf.reduce_sum(w * w)
        ):
            tf.get_variable("a", initializer=[1.0, 2.0])
            tf.get_variable("b", initializer=[3.0], regularizer=tf.no_regularizer)
            tf.get_variable("c", initializer=[4.0], regularizer=lambda w: w[0] / 2)
    return run(tf, tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES))


@case
def custom_getters_compose(tf):
    calls = []

    def wrapping(label, change):
        def custom(getter, name, *args, **kwargs):
            calls.append([label, name, list(kwargs["shape"])])
            return change(getter(name, *args, **kwargs))

        return custom

    with tf.variable_scope(
        "a", custom_getter=wrapping("outer", lambda v: v + 1)
    ), tf.variable_scope("b", custom_getter=wrapping("inner", lambda v: v * 10)):
        result = tf.get_variable("v", [2], initializer=tf.ones_initializer())
    return calls, run(tf, result), names(tf.global_variables())


@case
def custom_getter_changes_arguments(tf):
    def master_copy(getter, name, dtype=None, **kwargs):
        kwargs["trainable"] = False
        return tf.cast(getter(name, dtype=tf.float32, **kwargs), dtype)

    with tf.variable_scope("s", custom_getter=master_copy):
        half = tf.get_variable("w", [2], tf.float16, tf.ones_initializer())
    return (
        static(half),
        [static(v) for v in tf.global_variables()],
        tf.trainable_variables(),
        run(tf, half),
    )


@case
def variable_creator_scope(tf):
    def renaming(create, **kwargs):
        return create(**dict(kwargs, name="renamed"))

    with tf.variable_creator_scope(renaming):
        inside = tf.Variable(1.0, name="v")
    return names([inside, tf.Variable(1.0, name="v")])


@case
def constraint_is_kept(tf):
    v = tf.get_variable("v", initializer=-2.0, constraint=tf.abs)
    return run(tf, v.constraint(v)), tf.Variable(1.0).constraint


@case
def partitioned_variable(tf):
    whole = tf.get_variable(
        "p", [7, 2], initializer=tf.ones_initializer(), partitioner=tf.fixed_size_partitioner(3)
    )
    return (
        [(v.name, static(v)) for v in whole],
        whole.shape.as_list(),
        run(tf, tf.convert_to_tensor(whole)),
    )


@case
def template_shares_its_variables(tf):
    def scale(x, start):
        return x * tf.get_variable("w", initializer=start)

    first, second = tf.make_template("t", scale, start=2.0), tf.make_template("t", scale, start=3.0)
    with tf.variable_scope("outer"):
        results = [first(1.0)]
    results += [first(10.0), second(1.0)]
    return (
        names(tf.global_variables()),
        first.variable_scope.name,
        names(second.trainable_variables),
        run(tf, results),
    )


@case
def template_can_fix_its_scope_at_creation(tf):
    with tf.variable_scope("made"):
        template = tf.make_template("t", lambda: tf.get_variable("w", [1]), create_scope_now_=True)
    with tf.variable_scope("called"):
        return template().name, template() is template()


@case
def template_rejects_new_variables_on_later_calls(tf):
    named, direct = (
        tf.make_template("a", lambda name: tf.get_variable(name, [1])),
        tf.make_template("b", lambda: tf.Variable(1.0)),
    )
    named("first"), direct()
    return error_of(lambda: named("second")), error_of(direct)


INITIALIZERS = {
    "constant_scalar": lambda tf: tf.constant_initializer(0.5),
    "constant_list": lambda tf: tf.constant_initializer(list(range(12))),
    "constant_array": lambda tf: tf.constant_initializer(data((4, 3), "float64")),
    "constant_short_list": lambda tf: tf.constant_initializer([1, 2]),
    "identity": lambda tf: tf.initializers.identity(2.0),
    "random_uniform": lambda tf: tf.random_uniform_initializer(-0.5, 0.5, seed=1),
    "random_normal": lambda tf: tf.random_normal_initializer(1.0, 0.1, seed=2),
    "truncated_normal": lambda tf: tf.truncated_normal_initializer(stddev=0.1, seed=3),
    "glorot_uniform": lambda tf: tf.glorot_uniform_initializer(seed=4),
    "glorot_normal": lambda tf: tf.glorot_normal_initializer(seed=5),
    "he_normal": lambda tf: tf.initializers.he_normal(seed=6),
    "lecun_uniform": lambda tf: tf.initializers.lecun_uniform(seed=7),
    "variance_scaling": lambda tf: tf.variance_scaling_initializer(seed=8),
    "variance_scaling_fan_out": lambda tf: tf.variance_scaling_initializer(
        2.0, "fan_out", "untruncated_normal", seed=9
    ),
    "uniform_unit_scaling": lambda tf: tf.uniform_unit_scaling_initializer(1.4, seed=10),
    "orthogonal": lambda tf: tf.orthogonal_initializer(2.0, seed=11),
}
for name, make in INITIALIZERS.items():
    add(
        "initializer_" + name,
        lambda tf, make=make: run(tf, tf.get_variable("w", [4, 3], initializer=make(tf))),
    )


@case
def initializer_fans_of_other_ranks(tf):
    return run(
        tf, [tf.glorot_uniform_initializer(seed=1)(shape) for shape in ([], [5], [3, 3, 2, 4])]
    )


@case
def initializer_config_round_trip(tf):
    original = tf.random_normal_initializer(2.0, 3.0, seed=4)
    config = original.get_config()
    return [config[k] for k in ("mean", "stddev", "seed")], run(
        tf, tf.random_normal_initializer.from_config(config)([3], tf.float64)
    )
