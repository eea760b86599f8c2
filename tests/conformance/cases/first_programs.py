"""The programs every introduction to the graph-and-session model starts with."""

import numpy as np
from kit import case, data, error_of, nodes, static


@case
def matrix_product_is_symbolic_until_run(tf):
    product = tf.matmul(tf.constant([[3, 3]]), tf.constant([[2], [3]]))
    session = tf.Session()
    value = session.run(product)
    session.close()
    return str(product), repr(product), value, error_of(lambda: session.run(product))


@case
def session_takes_target_graph_and_config(tf):
    graph = tf.Graph()
    with graph.as_default(), tf.device("/cpu:0"):
        product = tf.matmul([[3, 3]], [[2], [3]])
    config = tf.ConfigProto(allow_soft_placement=True, log_device_placement=True)
    with tf.Session(target="", graph=graph, config=config) as session:
        return session.run(product), product.op.device, session.graph is graph


@case
def absent_device_needs_soft_placement(tf):
    with tf.device("/gpu:7"):
        total = tf.constant(1.0) + tf.placeholder_with_default(2.0, ())
    soft = tf.Session(config=tf.ConfigProto(allow_soft_placement=True))
    return total.device, error_of(lambda: tf.Session().run(total)), soft.run(total)


@case
def variable_needs_its_initializer(tf):
    x, y = tf.Variable([1, 2]), tf.constant([3, 3])
    difference, total = tf.subtract(x, y), tf.add(x, y)
    with tf.Session() as session:
        early = error_of(lambda: session.run(total))
        return (
            early,
            session.run(tf.global_variables_initializer()),
            session.run([difference, total]),
        )


@case
def counter_keeps_state_between_runs(tf):
    state = tf.Variable(0, name="counter")
    update = tf.assign(state, tf.add(state, 1))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return [(session.run(state), session.run(update), session.run(state)) for _ in range(5)]


@case
def several_fetches_at_once(tf):
    total = tf.add(tf.constant(2.0), tf.constant(5.0))
    with tf.Session() as session:
        return session.run([tf.multiply(tf.constant(3.0), total), total])


@case
def placeholders_are_fed(tf):
    x, y = tf.placeholder(tf.float32, name="x"), tf.placeholder(tf.float32, name="y")
    z = tf.multiply(x, y, name="z")
    with tf.Session() as session:
        return (
            session.run(z, feed_dict={x: [8.0], y: [2.0]}),
            session.run("z:0", feed_dict={"x:0": 3.0, "y:0": 2.0}),
            error_of(lambda: session.run(z, {x: 1.0})),
        )


@case
def only_the_needed_subgraph_runs(tf):
    calls = tf.Variable(0)
    bumped = tf.assign_add(calls, 1)
    unfed = tf.placeholder(tf.int32)
    middle = bumped + unfed
    with tf.Session() as session:
        calls.initializer.run()
        return session.run(middle * 2, {middle: 4}), session.run(calls)


@case
def tensor_eval_and_operation_run(tf):
    x = tf.compat.v1.placeholder(tf.float32)
    y = tf.Variable(1.0) * x + tf.Variable(1.0)
    outside = error_of(lambda: y.eval(feed_dict={x: 3.0}))
    with tf.compat.v1.Session() as session:
        tf.global_variables_initializer().run()
        return outside, y.eval(feed_dict={x: 3.0}), tf.get_default_session() is session


@case
def tensors_describe_the_graph(tf):
    a = tf.Variable(tf.random_normal([2, 3], stddev=0.35, name="a"))
    b = tf.Variable(tf.random_normal([2, 3], stddev=0.35, name="b"))
    c = a + b
    d, e = tf.reduce_max([b, c], 0), tf.reduce_max([a, c], 0)
    f = tf.reduce_max([d, e], 0)
    return {
        "nodes": nodes(tf),
        "variable": [repr(a), str(a.value()), str(a.initial_value), a.dtype.name],
        "attrs": [{k: str(v) for k, v in op.node_def.attr.items()} for op in (a.initializer, d.op)],
        "consumers": [sorted(repr(op) for op in t.consumers()) for t in (c, d, e, f)],
        "static": [static(t) + [t.value_index] for t in (c, d, f)],
    }


@case
def rank_and_shape(tf):
    tensors = [tf.constant(v) for v in (1, [1, 2, 3], [[1, 2], [3, 4]], [[[1, 2], [3, 4]]] * 2)]
    with tf.Session() as session:
        return [(str(t.shape), session.run(tf.rank(t)), session.run(tf.shape(t))) for t in tensors]


@case
def the_nineteen_dtypes(tf):
    names = (
        "float16 float32 float64 bfloat16 int8 int16 int32 int64 uint8 uint16 string bool "
        "complex64 complex128 qint8 qint16 qint32 quint8 quint16"
    )
    dtypes = [getattr(tf, name) for name in names.split()]
    return [(repr(d), str(d), d.as_datatype_enum, d.is_floating, d.is_quantized) for d in dtypes]


@case
def fit_a_plane(tf):
    points = data((2, 100), low=0, high=1)
    heights = np.dot([0.1, 0.2], points) + 0.3
    weights, bias = tf.Variable(tf.constant([[0.9, -0.7]])), tf.Variable(tf.zeros([1]))
    loss = tf.reduce_mean(tf.square(tf.matmul(weights, points) + bias - heights))
    step = tf.train.GradientDescentOptimizer(0.5).minimize(loss)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for _ in range(200):
            session.run(step)
        return session.run([weights, bias])
