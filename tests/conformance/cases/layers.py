"""tf.layers: functions and classes, their variables, names and update ops."""

import numpy as np
from kit import add, case, data, error_of, run, static

ROWS, SERIES, IMAGES, VOLUMES = (
    data((5, 7)),
    data((2, 9, 3)),
    data((2, 6, 7, 3)),
    data((1, 4, 3, 5, 2)),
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


# Dense and convolution.

model("dense", lambda tf, x: tf.layers.dense(x, 17), ROWS)
model(
    "dense_stack",
    lambda tf, x: tf.layers.dense(tf.layers.dense(x, 33, tf.nn.relu), 1, use_bias=False),
    ROWS,
)
model(
    "dense_rank3",
    lambda tf, x: tf.layers.dense(inputs=x, units=5, activation=tf.tanh, name="project"),
    SERIES,
)
model("dense_float64", lambda tf, x: tf.layers.dense(x, 3), data((2, 7), "float64"))
model("dense_empty_batch", lambda tf, x: tf.layers.dense(x, 3), data((0, 7)))
model(
    "dense_frozen",
    lambda tf, x: tf.layers.dense(
        x, 3, trainable=False, bias_initializer=tf.constant_initializer(0.1)
    ),
    ROWS,
)
model(
    "dense_regularized",
    lambda tf, x: tf.layers.dense(
        x,
        3,
        kernel_regularizer=tf.nn.l2_loss,
        bias_regularizer=tf.reduce_sum,
        activity_regularizer=tf.nn.l2_loss,
    ),
    ROWS,
)
model(
    "dense_shared",
    lambda tf, x: tf.layers.dense(tf.layers.dense(x, 7, name="d"), 7, name="d", reuse=True),
    ROWS,
)
model("conv1d", lambda tf, x: tf.layers.conv1d(x, 7, 3, strides=2, padding="same"), SERIES)
model(
    "conv1d_dilated",
    lambda tf, x: tf.layers.conv1d(x, 2, 2, dilation_rate=3, activation=tf.nn.relu),
    SERIES,
)
model("conv2d", lambda tf, x: tf.layers.conv2d(x, 7, 3), IMAGES)
model(
    "conv2d_strided_same",
    lambda tf, x: tf.layers.conv2d(
        x,
        filters=17,
        kernel_size=[4, 3],
        strides=(2, 3),
        padding="SAME",
        activation=tf.nn.leaky_relu,
    ),
    IMAGES,
)
model(
    "conv2d_dilated",
    lambda tf, x: tf.layers.conv2d(x, 2, 3, padding="same", dilation_rate=2, use_bias=False),
    IMAGES,
)
model("conv3d", lambda tf, x: tf.layers.conv3d(x, 3, 2, padding="same"), VOLUMES)
model("conv2d_transpose_same", lambda tf, x: tf.layers.conv2d_transpose(x, 1, 4, 2, "same"), IMAGES)
model(
    "conv2d_transpose_valid",
    lambda tf, x: tf.layers.conv2d_transpose(x, 2, [3, 1], strides=2),
    IMAGES,
)
model("conv3d_transpose", lambda tf, x: tf.layers.conv3d_transpose(x, 1, 2, 2), VOLUMES)
model(
    "separable_conv2d",
    lambda tf, x: tf.layers.separable_conv2d(x, 5, 3, depth_multiplier=2, padding="same"),
    IMAGES,
)

# Pooling, flattening and dropout.

for rank, x in enumerate([SERIES, IMAGES, VOLUMES], 1):
    for kind in ("max_pooling%dd" % rank, "average_pooling%dd" % rank):
        model(
            kind,
            lambda tf, x, k=kind: [
                getattr(tf.layers, k)(x, 2, 2),
                getattr(tf.layers, k)(x, 3, 2, padding="same"),
            ],
            x,
        )
model("flatten", lambda tf, *xs: [tf.layers.flatten(x) for x in xs], IMAGES, ROWS)
model("dropout_is_off_by_default", lambda tf, x: tf.layers.dropout(x, 0.5), ROWS)


@case
def dropout_follows_a_training_placeholder(tf):
    training = tf.placeholder_with_default(False, ())
    y = tf.layers.dropout(tf.ones([100, 101]), rate=0.2, training=training)
    on = run(tf, y, {training: True})
    return np.unique(run(tf, y)), np.unique(on.round(4)), bool(abs((on == 0).mean() - 0.2) < 0.03)


# Batch normalization.

for name, x in (("rows", ROWS), ("images", IMAGES)):
    model("batch_norm_inference_" + name, lambda tf, x: tf.layers.batch_normalization(x), x)
    model(
        "batch_norm_training_" + name,
        lambda tf, x: tf.layers.batch_normalization(x, momentum=0.6, training=True),
        x,
    )
    for flag in (True, False):
        model(
            "batch_norm_fed_%s_%s" % (str(flag).lower(), name),
            lambda tf, x, t: tf.layers.batch_normalization(
                x, momentum=0.9, epsilon=1e-5, training=t
            ),
            x,
            np.array(flag),
        )
model(
    "batch_norm_axis1_without_scale",
    lambda tf, x: tf.layers.batch_normalization(x, axis=1, scale=False, training=True),
    SERIES,
)


@case
def batch_norm_statistics_move_only_with_update_ops(tf):
    y = tf.layers.batch_normalization(tf.constant(ROWS), momentum=0.5, training=True)
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        updating = tf.identity(y)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return [
            (session.run(t.op), session.run(tf.global_variables()[2:]))
            for t in (y, updating, updating)
        ]


# Classes, scopes and names.

model(
    "classes_in_a_chain",
    lambda tf, x: tf.layers.Dense(3)(
        tf.layers.Flatten()(
            tf.layers.MaxPooling2D(2, 2).apply(
                tf.layers.BatchNormalization()(
                    tf.layers.Conv2D(4, 3, use_bias=False)(x), training=True
                )
            )
        )
    ),
    IMAGES,
)


@case
def class_builds_once_and_shares_its_weights(tf):
    layer = tf.layers.Dense(
        7, kernel_initializer=tf.constant_initializer(data((7, 7))), name="shared"
    )
    before = layer.built, len(layer.variables)
    y = layer(layer(tf.constant(ROWS)))
    weights = [
        v.name for v in [layer.kernel, layer.bias] + layer.trainable_variables + layer.weights
    ]
    return (
        before,
        layer.built,
        layer.name,
        layer.units,
        weights,
        layer.compute_output_shape([None, 7]).as_list(),
        run(tf, y),
    )


def own_layer(tf, x):
    class ScaleShift(tf.layers.Layer):
        def build(self, input_shape):
            self.scale = self.add_variable(
                "scale", [int(input_shape[-1])], initializer=tf.ones_initializer()
            )
            self.built = True

        def call(self, inputs, shift=0.0):
            return inputs * self.scale + shift

    return ScaleShift()(ScaleShift()(x), shift=1.0)


model("own_layer_subclass", own_layer, ROWS)


@case
def default_names_count_within_each_scope(tf):
    x = tf.constant(ROWS)
    for scope, reuse in [
        ("a", None),
        ("b", None),
        ("a", True),
        ("c", tf.AUTO_REUSE),
        ("c", tf.AUTO_REUSE),
    ]:
        with tf.variable_scope(scope, reuse=reuse):
            tf.layers.dense(tf.layers.dense(x, 2), 2)
    with tf.name_scope("ignored"):
        tf.layers.dense(x, 2)
    return variable_names(tf)


@case
def output_tensor_names(tf):
    x, images, layers = (
        tf.placeholder(tf.float32, [None, 7]),
        tf.placeholder(tf.float32, [None, 6, 7, 3]),
        tf.layers,
    )
    outputs = [
        layers.dense(x, 2),
        layers.dense(x, 2, tf.nn.relu),
        layers.dense(x, 2, use_bias=False),
        layers.dense(x, 2, tf.nn.softmax, name="out"),
    ]
    outputs += [
        layers.conv2d(images, 2, 3),
        layers.conv2d(images, 2, 3, activation=tf.tanh),
        layers.max_pooling2d(images, 2, 2),
        layers.flatten(images),
        layers.conv2d_transpose(images, 2, 3),
    ]
    return [t.name for t in outputs]


@case
def scope_supplies_initializer_and_regularizer(tf):
    with tf.variable_scope(
        "s", initializer=tf.constant_initializer(0.5), regularizer=tf.nn.l2_loss
    ):
        y = tf.layers.dense(tf.constant(ROWS), 2)
    return run(tf, [y, tf.losses.get_regularization_loss()])


@case
def default_kernel_is_glorot_uniform(tf):
    tf.layers.conv2d(tf.zeros([1, 5, 5, 40]), 60, 3)
    kernel = run(tf, tf.global_variables()[0]) / np.sqrt(6 / (9 * 100))
    return bool(0.99 < abs(kernel).max() < 1.0001), bool(abs(kernel.std() - 3**-0.5) < 0.02)


@case
def misuse(tf):
    x = tf.constant(ROWS)
    tf.layers.dense(x, 2, name="d")
    return [
        error_of(lambda: tf.layers.dense(x, 2, name="d")),
        error_of(lambda: tf.layers.dense(x, 3, name="d", reuse=True)),
        error_of(lambda: tf.layers.dense(x, 2, name="e", reuse=True)),
        error_of(lambda: tf.layers.dense(tf.placeholder(tf.float32, [2, None]), 2)),
        error_of(lambda: tf.layers.conv2d(x, 2, 3)),
        error_of(lambda: tf.layers.conv2d(tf.constant(IMAGES), 2, 3, padding="full")),
    ]
