"""TensorFlow's inner modules, by where their names are in headrace."""

PATHS = {
    "python.framework.ops": "tf.*",
    "python.ops.array_ops": "tf.*",
    "python.ops.control_flow_ops": "tf.*",
    "python.ops.math_ops": "tf.math.* tf.*",
    "python.platform.gfile": "tf.gfile.*",
}
