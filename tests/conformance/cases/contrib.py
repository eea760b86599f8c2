"""The parts of tf.contrib that programs use: layers, slim, rnn, framework, seq2seq, training."""

import json

import numpy as np
from kit import add, case, data, error_of, op, run, static

ROWS, IMAGES = data((5, 7)), data((2, 6, 7, 3))
STEPS, LENGTHS = data((3, 4, 3)), np.int32([4, 2, 1])
TARGETS, WEIGHTS = (
    data((3, 4), "int32", 0, 3),
    np.float32([[1, 1, 1, 1], [1, 0.5, 0, 0], [1, 0, 0, 0]]),
)


def model(name, build, *inputs, tol=2e-4):
    """Register a case for `build(tf, *placeholders)`, which makes variables and returns tensors.

    It observes the variables (names, shapes, constant initial values), then sets them from `data`
    and observes outputs, gradients, regularization losses and the state left by UPDATE_OPS.
    """

    def observe(tf):
        holes = [
            tf.placeholder(tf.as_dtype(a.dtype), (None,) + a.shape[1:] if a.ndim else ())
            for a in inputs
        ]
        feed = dict(zip(holes, inputs))
        outputs = tf.nest.flatten(build(tf, *holes))
        variables, trainable = tf.global_variables(), tf.trainable_variables()
        updates = tf.get_collection(tf.GraphKeys.UPDATE_OPS)
        seen = {
            "static": [static(t) for t in outputs],
            "variables": [[v.name, v.dtype.base_dtype.name, v.shape.as_list()] for v in variables],
            "trainable": [v.name for v in trainable],
            "updates": len(updates),
        }
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            initial = session.run(variables)
            seen["initial"] = [
                a.flat[0] if np.size(a) > 1 and np.ptp(a) == 0 else None for a in initial
            ]
            for i, (v, a) in enumerate(zip(variables, initial)):
                v.load(
                    data(a.shape, a.dtype, 0.2 if "variance" in v.name else -0.6, 0.6, seed=i),
                    session,
                )
            seen["outputs"] = session.run(outputs, feed)
            seen["penalties"] = session.run(
                tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES), feed
            )
            session.run(updates, feed)
            seen["state"] = session.run([v for v in variables if v.name not in seen["trainable"]])
            floats = [(t, a) for t, a in zip(outputs, seen["outputs"]) if t.dtype.is_floating]
            loss = tf.add_n([tf.reduce_sum(t * data(a.shape, a.dtype, seed=99)) for t, a in floats])
            gradients = tf.gradients(loss, [h for h in holes if h.dtype.is_floating] + trainable)
            seen["gradients"] = session.run(
                [[] if g is None else tf.convert_to_tensor(g) for g in gradients], feed
            )
        return seen

    add(name, observe, tol)


def variable_names(tf):
    return [v.name for v in tf.global_variables()]


def layer(name, build, *inputs):
    model(name, lambda tf, *xs: build(tf.contrib.layers, *xs), *inputs)


def cell(name, make):
    model(
        "rnn_" + name,
        lambda tf, x, n: tf.nn.dynamic_rnn(make(tf.contrib.rnn), x, n, dtype=tf.float32),
        STEPS,
        LENGTHS,
    )


# contrib.layers.

layer(
    "fully_connected",
    lambda l, x: l.fully_connected(l.fully_connected(x, 17), 3, activation_fn=None),
    ROWS,
)
layer(
    "fully_connected_options",
    lambda l, x: l.fully_connected(
        x, 3, biases_initializer=None, weights_regularizer=l.l2_regularizer(0.1), scope="fc"
    ),
    STEPS,
)
layer(
    "fully_connected_normalized",
    lambda l, x: l.fully_connected(
        x, 3, normalizer_fn=l.batch_norm, normalizer_params={"decay": 0.5}
    ),
    ROWS,
)
layer(
    "conv2d",
    lambda l, x: l.convolution2d(
        l.conv2d(x, 7, 3),
        num_outputs=2,
        kernel_size=[2, 3],
        stride=2,
        padding="VALID",
        activation_fn=None,
    ),
    IMAGES,
)
layer("conv2d_transpose", lambda l, x: l.conv2d_transpose(x, 1, 3, stride=2), IMAGES)
layer(
    "separable_conv2d",
    lambda l, x: [l.separable_conv2d(x, n, 3, depth_multiplier=1, stride=2) for n in (None, 4)],
    IMAGES,
)
layer(
    "pools_and_flatten",
    lambda l, x: [l.flatten(l.max_pool2d(x, 2)), l.avg_pool2d(x, [3, 3], stride=1, padding="SAME")],
    IMAGES,
)
layer("batch_norm_defaults", lambda l, x: l.batch_norm(x), IMAGES)
layer("batch_norm_rows", lambda l, x: l.batch_norm(x, decay=0.5, scale=True, scope="bn"), ROWS)
layer("batch_norm_inference", lambda l, x: l.batch_norm(x, scale=True, is_training=False), IMAGES)
layer(
    "batch_norm_updates_in_place",
    lambda l, x: l.batch_norm(x, decay=0.9, epsilon=1e-5, scale=True, updates_collections=None),
    IMAGES,
)
layer(
    "batch_norm_fed_flag",
    lambda l, x, t: l.batch_norm(x, decay=0.9, is_training=t, updates_collections=None),
    ROWS,
    np.array(True),
)
layer(
    "layer_norm",
    lambda l, x, y: [l.layer_norm(x), l.layer_norm(y, begin_norm_axis=-1)],
    IMAGES,
    STEPS,
)
layer("instance_norm", lambda l, x: l.instance_norm(x), IMAGES)
layer(
    "embed_sequence_and_one_hot",
    lambda l, ids: [l.embed_sequence(ids, 3, 7), l.one_hot_encoding(ids, 3)],
    TARGETS,
)
layer(
    "dropout_softmax_linear",
    lambda l, x: l.softmax(l.linear(l.dropout(x, 0.5, is_training=False), 3)),
    ROWS,
)
op(
    "regularizers",
    lambda tf, w: [
        f(w)
        for f in (
            tf.contrib.layers.l1_regularizer(0.1),
            tf.contrib.layers.l2_regularizer(0.1),
            tf.contrib.layers.l1_l2_regularizer(0.2, 0.3),
        )
    ],
    ROWS,
)
op(
    "apply_regularization",
    lambda tf, *w: tf.contrib.layers.apply_regularization(
        tf.contrib.layers.l2_regularizer(0.5), list(w)
    ),
    ROWS,
    STEPS,
)


@case(tol=3e-2)
def initializer_spread(tf):
    l = tf.contrib.layers
    makers = [
        l.xavier_initializer(),
        l.xavier_initializer(uniform=False),
        l.xavier_initializer_conv2d(),
        l.variance_scaling_initializer(),
        l.variance_scaling_initializer(1.0, "FAN_OUT", True),
    ]
    drawn = run(
        tf,
        [tf.get_variable("v%d" % i, [3, 3, 50, 150], initializer=m) for i, m in enumerate(makers)],
    )
    return [[float(a.std() * 100), float(abs(a).max() * 100)] for a in drawn]


@case
def optimize_loss(tf):
    w, step = tf.Variable(data((7,)), name="w"), tf.train.get_or_create_global_step()
    train = tf.contrib.layers.optimize_loss(
        tf.reduce_sum(w**2), step, 0.1, "Adam", clip_gradients=1.0
    )
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return [(session.run(train.op), session.run([w, step])) for _ in range(3)], variable_names(
            tf
        )


# slim and framework.


def slim_network(tf, x):
    slim = tf.contrib.slim
    with slim.arg_scope(
        [slim.conv2d, slim.fully_connected],
        activation_fn=tf.tanh,
        weights_regularizer=slim.l2_regularizer(0.01),
    ):
        with slim.arg_scope([slim.conv2d], normalizer_fn=slim.batch_norm), slim.arg_scope(
            [slim.batch_norm], decay=0.7
        ):
            net = slim.repeat(x, 2, slim.conv2d, 3, [3, 3], scope="conv1")
        net = slim.flatten(slim.max_pool2d(net, [2, 2], scope="pool1"))
        return slim.stack(net, slim.fully_connected, [5, 2], scope="fc")


model("slim_network", slim_network, IMAGES)
model(
    "slim_default_scopes_and_rate",
    lambda tf, x: tf.contrib.slim.conv2d(tf.contrib.slim.conv2d(x, 2, 3, rate=2), 1, 1),
    IMAGES,
)


@case
def arg_scope_nests_and_is_reusable(tf):
    framework = tf.contrib.framework

    @framework.add_arg_scope
    def f(a=0, b=0):
        return a, b

    with framework.arg_scope([f], a=1) as saved:
        with framework.arg_scope([f], b=2):
            seen = [f(), f(a=5)]
        seen.append(f())
    with framework.arg_scope(saved):
        seen.append(f())
    return seen, f()


@case
def slim_finds_variables(tf):
    slim = tf.contrib.slim
    slim_network(tf, tf.constant(IMAGES))
    slim.model_variable("extra", [2])
    slim.variable("plain", [2])
    groups = [
        slim.get_model_variables(),
        slim.get_variables("fc"),
        slim.get_variables_by_name("beta"),
        slim.get_variables_to_restore(exclude=["conv1"]),
        tf.contrib.framework.get_trainable_variables("conv1"),
    ]
    return [[v.op.name for v in group] for group in groups]


@case
def slim_collects_end_points(tf):
    slim = tf.contrib.slim
    with tf.variable_scope("net"), slim.arg_scope(
        [slim.conv2d, slim.max_pool2d], outputs_collections="ends"
    ):
        slim.max_pool2d(slim.conv2d(tf.constant(IMAGES), 2, 3, scope="conv"), 2, scope="pool")
    return [
        [k, t.name, static(t)] for k, t in slim.utils.convert_collection_to_dict("ends").items()
    ]


@case
def slim_train_op_steps_and_updates(tf):
    slim = tf.contrib.slim
    y = slim.fully_connected(
        ROWS,
        2,
        weights_initializer=tf.constant_initializer(data((7, 2))),
        normalizer_fn=slim.batch_norm,
    )
    train = slim.learning.create_train_op(
        tf.reduce_mean((y - 1) ** 2), tf.train.GradientDescentOptimizer(0.1)
    )
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return [session.run(train) for _ in range(3)], session.run(
            {v.name: v for v in tf.global_variables()}
        )


@case
def framework_utilities(tf):
    framework = tf.contrib.framework
    step = framework.get_or_create_global_step()
    return (
        step.name,
        framework.get_global_step() is step,
        framework.nest.flatten({"b": 1, "a": (2, 3)}),
        framework.is_tensor(step),
        run(tf, framework.sort([3, 1, 2])),
    )


# contrib.rnn and sequence to sequence.

cell(
    "core_cells",
    lambda r: r.MultiRNNCell(
        [
            r.DropoutWrapper(r.BasicLSTMCell(3)),
            r.ResidualWrapper(r.GRUCell(3)),
            r.LSTMCell(2),
            r.BasicRNNCell(2),
        ]
    ),
)
cell("layer_norm_lstm", lambda r: r.LayerNormBasicLSTMCell(7))
cell("lstm_block", lambda r: r.LSTMBlockCell(3))
cell("output_projection", lambda r: r.OutputProjectionWrapper(r.GRUCell(3), 7))
model(
    "rnn_static",
    lambda tf, x: tf.contrib.rnn.static_rnn(
        tf.contrib.rnn.BasicLSTMCell(2),
        tf.unstack(x, axis=1),
        tf.contrib.rnn.LSTMStateTuple(x[:, 0, :2], x[:, 1, :2]),
    ),
    STEPS,
)
model(
    "rnn_static_bidirectional",
    lambda tf, x: tf.contrib.rnn.static_bidirectional_rnn(
        tf.contrib.rnn.GRUCell(2),
        tf.contrib.rnn.GRUCell(3),
        tf.unstack(x, axis=1),
        dtype=tf.float32,
    ),
    STEPS,
)
model(
    "rnn_stack_bidirectional",
    lambda tf, x, n: tf.contrib.rnn.stack_bidirectional_dynamic_rnn(
        *[[tf.contrib.rnn.GRUCell(2) for _ in range(2)] for _ in range(2)],
        x,
        sequence_length=n,
        dtype=tf.float32,
    ),
    STEPS,
    LENGTHS,
)
op(
    "sequence_loss",
    lambda tf, x: [
        tf.contrib.seq2seq.sequence_loss(x, tf.constant(TARGETS), tf.constant(WEIGHTS), t, b)
        for t, b in [(True, True), (False, True), (True, False), (False, False)]
    ],
    STEPS,
)
op(
    "sequence_loss_by_example",
    lambda tf, x: tf.contrib.legacy_seq2seq.sequence_loss_by_example(
        tf.unstack(x, axis=1), tf.unstack(TARGETS, axis=1), tf.unstack(WEIGHTS, axis=1)
    ),
    STEPS,
)
for name, loop in [("", None), ("_feeding_back", lambda previous, i: previous * 2)]:
    model(
        "rnn_decoder" + name,
        lambda tf, x, f=loop: tf.contrib.legacy_seq2seq.rnn_decoder(
            tf.unstack(x, axis=1), x[:, 0], tf.contrib.rnn.GRUCell(3), loop_function=f, scope="lm"
        ),
        STEPS,
    )


def training_decoder(tf, x, n):
    seq2seq, gru = tf.contrib.seq2seq, tf.contrib.rnn.GRUCell(3)
    decoder = seq2seq.BasicDecoder(gru, seq2seq.TrainingHelper(x, n), x[:, 0], tf.layers.Dense(5))
    return seq2seq.dynamic_decode(decoder, impute_finished=True)


model("seq2seq_training_decoder", training_decoder, STEPS, LENGTHS)
model(
    "crf_log_likelihood",
    lambda tf, x, n: tf.contrib.crf.crf_log_likelihood(x, tf.constant(TARGETS), n)[0],
    STEPS,
    LENGTHS,
)


@case
def hparams(tf):
    params = tf.contrib.training.HParams(rate=0.1, layers=2, name="a", sizes=[1, 2], flag=False)
    params.parse("rate=0.5,sizes=[3,4,5],flag=true,name=b")
    params.add_hparam("extra", 7)
    params.set_hparam("layers", 3)
    params.override_from_dict({"extra": 8})
    errors = [
        error_of(f)
        for f in (
            lambda: params.parse("absent=1"),
            lambda: params.parse("layers=x"),
            lambda: params.add_hparam("rate", 1.0),
        )
    ]
    return (
        params.values(),
        params.rate,
        params.get("absent", 1),
        json.loads(params.to_json()),
        errors,
    )


@case
def tensor_proto_round_trip(tf):
    proto = tf.contrib.util.make_tensor_proto(ROWS[0], shape=[1, 7])
    return (
        proto.dtype,
        [d.size for d in proto.tensor_shape.dim],
        tf.contrib.util.make_ndarray(proto),
    )


@case
def vocabulary_processor(tf):
    Processor = tf.contrib.learn.preprocessing.VocabularyProcessor
    processor = Processor(5)
    fitted = np.array(
        list(processor.fit_transform(["the cat sat on the mat, twice", "It's a well-known cat!"]))
    )
    processor.save("vocabulary")
    restored = Processor.restore("vocabulary")
    return (
        fitted,
        len(restored.vocabulary_),
        list(restored.transform(["the dog sat"])),
        list(restored.reverse([[1, 2, 0]])),
    )
