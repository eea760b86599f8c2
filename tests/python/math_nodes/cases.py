"""The nodes that math calls and their gradients add, on which the seeds of later random ops depend.

Run this file under TensorFlow 1.15 to write `recorded.json`.
"""

import json
import pathlib
import zlib

import numpy as np

UNARY = (
    "negative abs sign square sqrt rsqrt reciprocal exp expm1 log log1p erf sin cos tan asin acos "
    "atan sinh cosh tanh sigmoid log_sigmoid floor round cumsum cumprod norm count_nonzero argmax"
)
ACTIVATIONS = (
    "relu relu6 leaky_relu elu selu softplus crelu softmax log_softmax l2_loss l2_normalize"
)
BINARY = (
    "add subtract multiply divide div div_no_nan floordiv mod pow maximum minimum "
    "squared_difference"
)
REDUCTIONS = "sum mean prod max min logsumexp"

SHAPES = {"known": [3, 3], "batch": [None, 3], "unknown": None}
SHAPE_PAIRS = {
    "equal": ([2, 3], [2, 3]),
    "row": ([2, 3], [3]),
    "outer": ([2, 1], [3]),
    "scalar_first": ([], [2, 3]),
    "batch": ([None, 3], [None, 3]),
    "batch_scalar": ([None, 3], []),
}


def xent(tf, kind, labels, logits, **options):
    return getattr(tf.nn, kind + "_cross_entropy_with_logits")(
        labels=labels, logits=logits, **options
    )


def as_slices(tf, x):
    return tf.IndexedSlices(x, tf.constant([0, 1, 2]), tf.constant([5, 3]))


# Functions of two tensors of one shape, tried with each of SHAPES.
CALLS = {
    "operators": lambda tf, x, y: (1 - x) * (y + 2) / (3 / x) ** 2 + 2**-y + abs(x % 2 - y // 2),
    "logic": lambda tf, x, y: ~(x < y) & (x >= 1) | ((x > y) ^ True),
    "integer_division": lambda tf, x, y: (
        tf.to_int32(x) / 2 + tf.to_double(tf.div(tf.to_int64(y), 2))
    ),
    "float64_product": lambda tf, x, y: tf.to_double(x) * tf.to_double(y),
    "repeated_broadcast": lambda tf, x, y: x * 2.0 * (y * 3.0) * [1.0, 2.0, 3.0],
    "repeated_reduction": lambda tf, x, y: (
        tf.reduce_sum(x, 1) + tf.reduce_sum(y, [1]) + tf.reduce_mean(y, -1)
    ),
    "reduce_no_axes": lambda tf, x, y: tf.reduce_sum(x, []),
    "reduce_reversed_axes": lambda tf, x, y: tf.reduce_mean(x, [1, 0], True),
    "reduce_int64_axis": lambda tf, x, y: tf.reduce_sum(x, tf.constant([1], tf.int64)),
    "reduce_fed_axis": lambda tf, x, y: tf.reduce_mean(x, tf.placeholder(tf.int32, [])),
    "reduce_python_list": lambda tf, x, y: x * tf.reduce_mean([1.0, 2.0]),
    "reduce_variable": lambda tf, x, y: x * tf.reduce_sum(tf.Variable([1.0, 2.0])),
    "resource_operands": lambda tf, x, y: (
        tf.Variable(1.0, use_resource=True) * x - tf.Variable(2.0, use_resource=True)
    ),
    "reduce_std": lambda tf, x, y: tf.math.reduce_std(x, 1),
    "add_n": lambda tf, x, y: tf.add_n([x, y, tf.add_n([x], name="one")]),
    "where": lambda tf, x, y: tf.where(x > y, x, y),
    "where_v2": lambda tf, x, y: tf.raw_ops.SelectV2(condition=x > y, t=x, e=1.0),
    "saturate_cast": lambda tf, x, y: tf.saturate_cast(x, tf.float16),
    "scalar_mul": lambda tf, x, y: tf.scalar_mul(2, as_slices(tf, x)).values,
    "softsign": lambda tf, x, y: tf.nn.softsign(tf.stop_gradient(x)) + y,
    "matmul": lambda tf, x, y: tf.matmul(x, y, True) @ tf.matmul(x, y, True, True),
    "batch_matmul": lambda tf, x, y: tf.matmul(x[None], y[None], adjoint_b=True) @ y,
    "matvec": lambda tf, x, y: tf.linalg.matvec(x, y[0]),
    "norms": lambda tf, x, y: tf.add_n([tf.norm(x, order, 1) for order in (1, 2, 3, np.inf)]),
    "matrix_norms": lambda tf, x, y: tf.add_n([tf.norm(x, o, [0, 1]) for o in ("fro", 1, np.inf)]),
    "clip_by_value": lambda tf, x, y: tf.clip_by_value(x, 0, y),
    "clip_by_norm": lambda tf, x, y: tf.clip_by_norm(x, 1.0) + tf.clip_by_norm(y, 2, [1]),
    "clip_by_global_norm": lambda tf, x, y: tf.clip_by_global_norm([x, None, as_slices(tf, y)], 5)[
        0
    ][0],
    "bias_add": lambda tf, x, y: tf.nn.bias_add(tf.square(x), y[0]),
    "bias_add_nchw": lambda tf, x, y: tf.nn.bias_add(x[None], y[0], "NCHW"),
    "relu_layer": lambda tf, x, y: tf.nn.relu_layer(
        tf.nn.xw_plus_b(x, y, y[0]), y, [1.0, 2.0, 3.0]
    ),
    "dropout": lambda tf, x, y: tf.nn.dropout(x, 0.5) + tf.nn.dropout(y, rate=0.0),
    "dropout_fed": lambda tf, x, y: tf.nn.dropout(x, tf.placeholder(tf.float32), [1, 3]),
    "batch_normalization": lambda tf, x, y: tf.nn.batch_normalization(
        x, *tf.nn.moments(x, [0]), y, y, 0.1
    ),
    "half_moments": lambda tf, x, y: tf.nn.moments(tf.cast(x, tf.float16), 1, keep_dims=True)[1],
    "softmax_first_axis": lambda tf, x, y: tf.nn.softmax(tf.reshape(x, [-1, 3]), 0),
    "softmax_negative_axis": lambda tf, x, y: tf.nn.log_softmax(tf.reshape(x, [-1, 3]), -2, "out"),
    "sigmoid_xent": lambda tf, x, y: xent(tf, "sigmoid", x, y),
    "weighted_xent": lambda tf, x, y: xent(tf, "weighted", x, y, pos_weight=3.0),
    "softmax_xent": lambda tf, x, y: xent(tf, "softmax", x, y),
    "softmax_xent_v2": lambda tf, x, y: tf.nn.softmax_cross_entropy_with_logits_v2(x, y, 0),
    "half_softmax_xent": lambda tf, x, y: xent(tf, "softmax", x, tf.cast(y, tf.float16)),
    "sparse_xent": lambda tf, x, y: xent(tf, "sparse_softmax", tf.argmax(x, 1), y),
    "sparse_xent_rank3": lambda tf, x, y: xent(
        tf, "sparse_softmax", tf.argmax(x[None], 2), y[None]
    ),
}


def all_cases():
    """Yields each case's name, its function of `tf` and placeholders, and their shapes."""
    for kind, shape in SHAPES.items():
        for name, call in CALLS.items():
            yield f"{name}-{kind}", call, (shape, shape)
        for name in REDUCTIONS.split():
            for axis in (None, 1):
                yield (
                    f"reduce_{name}-{axis}-{kind}",
                    lambda tf, x, name=name, axis=axis: getattr(tf, "reduce_" + name)(x, axis),
                    (shape,),
                )
    for kind in ("known", "batch"):
        for name in UNARY.split():
            yield f"{name}-{kind}", lambda tf, x, n=name: getattr(tf, n)(x) * 2, (SHAPES[kind],)
        for name in ACTIVATIONS.split():
            yield f"{name}-{kind}", lambda tf, x, n=name: getattr(tf.nn, n)(x) * 2, (SHAPES[kind],)
    for kind, shapes in SHAPE_PAIRS.items():
        for name in BINARY.split():
            yield f"{name}-{kind}", lambda tf, x, y, n=name: getattr(tf, n)(x, y), shapes


def checksum(words):
    """How many there are, and a hash of them."""
    return f"{len(words)}:{zlib.crc32(' '.join(words).encode()):08x}"


def observe(tf, call, shapes):
    """Summarizes the nodes of a call, of three derivatives, and of a sparse gradient."""
    with tf.Graph().as_default() as graph:
        sources = [tf.placeholder(tf.float32, shape) for shape in shapes]
        result = call(tf, *sources)
        nodes = graph.get_operations()
        seen = [checksum([f"{op.name}={op.type}{[t.name for t in op.inputs]}" for op in nodes])]

        def differentiate(targets):
            start = len(graph.get_operations())
            try:
                gradients = tf.gradients(targets, sources)
            except LookupError:
                seen.append("refused")
                return []
            # Where headrace infers more of a shape than TensorFlow, a Const stands for a Shape.
            added = graph.get_operations()[start:]
            seen.append(
                checksum(sorted("Const" if op.type == "Shape" else op.type for op in added))
            )
            return [tf.square(gradient) for gradient in gradients if gradient is not None]

        if result.dtype.is_floating:
            targets = [result]
            for _ in range(3):
                targets = targets and differentiate(targets)
            if result.shape.ndims:
                differentiate(tf.gather(result, [0]))
        return " ".join(seen)


if __name__ == "__main__":
    import tensorflow

    recorded = {name: observe(tensorflow, *case) for name, *case in all_cases()}
    path = pathlib.Path(__file__).with_name("recorded.json")
    path.write_text(json.dumps(recorded, indent=0) + "\n")
