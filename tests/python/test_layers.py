import copy
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import headrace as tf
from headrace import layers


def evaluate(fetches, feed=None):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches, feed)


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


class Scale(layers.Layer):
    def build(self, input_shape):
        self.factor = self.add_weight("factor", [], initializer="ones", regularizer=tf.square)
        self.calls = self.add_weight("calls", [], tf.int32, trainable=False)

    def call(self, inputs):
        self.add_update(self.calls.assign_add(tf.size(inputs)), inputs)
        self.add_loss(tf.reduce_sum(inputs), inputs)
        return inputs * self.factor


def test_a_subclass_keeps_its_variables_losses_and_updates():
    layer, x, y = Scale(), tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    layer(x), layer.apply(y)
    assert [v.name for v in layer.variables] == ["scale/factor:0", "scale/calls:0"]
    assert (layer.trainable_variables, layer.count_params()) == ([layer.factor], 2)
    assert tf.get_collection(tf.GraphKeys.UPDATE_OPS) == layer.updates
    assert layer.get_updates_for(y) == layer.updates[1:]
    assert evaluate(layer.get_losses_for(x) + layer.get_losses_for(None), {x: [2, 3]}) == [5, 1]
    assert len(tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES)) == 3
    layer.trainable = False
    assert (layer.trainable_variables, layer.updates) == ([], [])


def test_a_layer_keeps_the_scope_of_its_first_use():
    layer, x = layers.Dense(2), tf.ones([1, 2])
    with pytest.raises(ValueError, match="not yet used"):
        _ = layer.scope_name
    with tf.variable_scope("first"):
        layer(x)
    with tf.variable_scope("second"):
        assert layer(x).name == "first/dense/BiasAdd_1:0"
    assert (layer.name, layer.scope_name) == ("dense_1", "first/dense")


def test_weights_can_be_read_and_written():
    layer = layers.Dense(1)
    y = layer(tf.ones([1, 2]))
    with tf.Session():
        layer.set_weights([[[1.0], [2.0]], [4.0]])
        assert (y.eval(), layer.get_weights()[1]) == (7, 4)
        with pytest.raises(ValueError, match="have the shapes"):
            layer.set_weights([[1.0]])


def test_a_deep_copy_has_its_own_settings_and_shares_the_graph():
    layer = layers.Dense(2, kernel_regularizer="l2")
    layer(tf.ones([1, 2]))
    other = copy.deepcopy(layer)
    assert other.kernel is layer.kernel
    assert other.input_spec is not layer.input_spec


WINDOWED = [
    (kind, arguments, rank)
    for rank in (1, 2, 3)
    for name, arguments in [
        (f"Conv{rank}D", (2, 3, 2)),
        (f"Conv{rank}DTranspose", (2, 3, 2)),
        (f"SeparableConv{rank}D", (2, 3, 2)),
        (f"MaxPooling{rank}D", (3, 2)),
        (f"AveragePooling{rank}D", (3, 2)),
    ]
    if (kind := getattr(layers, name, None))
]


@pytest.mark.parametrize("padding", ["valid", "same"])
@pytest.mark.parametrize(("kind", "arguments", "rank"), WINDOWED)
def test_channels_first_agrees_with_channels_last(kind, arguments, rank, padding):
    x = noise(2, *(6, 5, 4)[:rank], 3)
    last = kind(*arguments, padding, name="layer", _reuse=tf.AUTO_REUSE)
    config = last.get_config() | {"data_format": "channels_first", "_reuse": tf.AUTO_REUSE}
    y, z = evaluate([last(x), kind.from_config(config)(np.moveaxis(x, -1, 1))])
    assert last.compute_output_shape(x.shape) == y.shape
    np.testing.assert_allclose(np.moveaxis(z, 1, -1), y, atol=1e-5)


def test_batch_normalization_takes_doubles_and_any_axis():
    x = noise(4, 3, 2, 2).astype(np.float64) * 3 + 1
    y = evaluate(layers.batch_normalization(x, axis=1, epsilon=1e-9, training=True))
    np.testing.assert_allclose([y.mean((0, 2, 3)) + 1, y.std((0, 2, 3))], 1, rtol=1e-6)


def test_training_of_none_is_a_placeholder_that_is_false_by_default():
    y = layers.dropout(tf.ones([100]), training=None)
    assert evaluate(y).min() == 1
    assert set(evaluate(y, {"keras_learning_phase:0": True})) == {0, 2}


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda x: layers.dense(x, 2, "swish"), ValueError, "Unknown activation function: swish"),
        (lambda x: layers.dense(x, 2, kernel_initializer=3), ValueError, "Could not interpret"),
        (lambda x: layers.dense(x, 2, colour=1), TypeError, r"dense\(\) .* 'colour'"),
        (lambda x: layers.Dense(2, colour=1), TypeError, "not understood: colour"),
        (lambda x: layers.dense(tf.to_int32(x), 2), TypeError, "non-floating"),
        (lambda x: layers.conv2d(x, 2, 3), ValueError, "expected ndim=4"),
        (lambda x: layers.Conv2D(2, [1, 2, 3]), ValueError, "tuple of 2 integers"),
        (lambda x: layers.Conv2D(2, 3, padding="causal"), ValueError, "`padding`"),
        (lambda x: layers.batch_normalization(x, axis=2), ValueError, "Invalid axis"),
        (lambda x: layers.dropout(x, training="yes"), TypeError, "`pred` must be"),
    ],
)
def test_bad_arguments_are_named(make, error, message):
    with pytest.raises(error, match=message):
        make(tf.ones([2, 3]))


def test_the_cnn_example_prints_what_it_prints_under_tensorflow():
    script = Path(__file__).parents[2] / "examples" / "cnn.py"
    command = [sys.executable, "-m", "headrace", "run", script]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    losses = np.array(re.findall(r"loss (\S+)", output), float)
    np.testing.assert_allclose(losses[:2], [2.027, 0.815], atol=0.01)
    assert float(re.search(r"(\S+)%", output)[1]) > 95
