import numpy as np
import pytest
from gpu_kit import FLOATS, agree, data, with_gradients

import headrace as tf
from headrace import _core

RULES = ["Momentum", "Adagrad", "AdagradV2", "RMSProp", "CenteredRMSProp", "Adadelta"]
APPLY = [
    f"{kind}{form}{rule}"
    for kind in ("", "Resource")
    for form, rules in [("Apply", ["GradientDescent", "Adam", *RULES]), ("SparseApply", RULES)]
    for rule in rules
]
SCATTERS = [
    f"{kind}Scatter{rule}"
    for kind in ("", "Resource")
    for rule in ["Update", "Add", "Sub", "Mul", "Div", "Min", "Max", "NdUpdate", "NdAdd", "NdSub"]
]


def variable_for(op, value):
    variable = tf.Variable(value, use_resource="Resource" in op or op.endswith("Op"))
    return variable.handle if "Resource" in op or op.endswith("Op") else variable


def call(op, *operands, **attrs):
    """Gives nothing but the op's effect, since that of a ref variable also has a result."""
    names = [name for name, *_ in _core.op_schema(op)[0]]
    return tf.group(getattr(tf.raw_ops, op)(**dict(zip(names, operands, strict=True)), **attrs))


def apply(op, gradient, indices, **attrs):
    dtype = gradient.dtype.as_numpy_dtype
    operands = []
    for number, (name, kind, _, _, _, is_ref) in enumerate(_core.op_schema(op)[0]):
        if is_ref or kind == tf.resource.as_datatype_enum:
            # The mean square must exceed the square of the mean.
            operands.append(
                variable_for(op, data((7, 41), dtype, 0.1, 0.3, number) + (name == "ms"))
            )
        else:
            given = {"grad": gradient, "delta": gradient, "indices": indices}
            operands.append(given.get(name, dtype(0.9 - number / 20)))
    return call(op, *operands, **attrs)


@pytest.mark.kernels(" ".join(APPLY))
def test_optimizers():
    def build(gradient, indices):
        steps = [apply(op, gradient, indices) for op in APPLY]
        steps += [
            apply(op, gradient, indices, use_nesterov=True) for op in ("ApplyAdam", "ApplyMomentum")
        ]
        return [*steps, apply("ApplyAdagrad", gradient, indices, update_slots=False)]

    agree(build, data((7, 41)), np.array([3, 0, 3, 6, 3, 1, 0], np.int32), runs=2)


def test_optimizers_in_double_precision():
    def build(gradient, indices):
        return apply("ApplyAdam", gradient, indices), apply(
            "SparseApplyMomentum", gradient[:0], indices[:0]
        )

    agree(build, data((7, 41), np.float64), np.arange(7), runs=2)


@pytest.mark.kernels(
    " ".join(f"Assign{rule}{kind}" for rule in ("", "Add", "Sub") for kind in ("", "VariableOp"))
)
def test_assignments():
    ops = [f"Assign{rule}{kind}" for rule in ("", "Add", "Sub") for kind in ("", "VariableOp")]
    for shape in (301,), (0, 2):
        x = data(shape)
        agree(
            lambda x, first=x + 1: [call(op, variable_for(op, first), x) for op in ops],
            x,
            slack=0,
            runs=2,
        )


@pytest.mark.kernels(" ".join(SCATTERS))
def test_scatters_take_repeated_rows_in_order():
    def build(indices, updates):
        steps = [
            call(
                op,
                variable_for(op, data((5, 3))),
                indices[:, None] if "Nd" in op else indices,
                updates,
            )
            for op in SCATTERS
        ]
        return [*steps, call("ScatterAdd", tf.Variable(data((5, 3))), indices, updates[0, 0])]

    agree(build, data((11,), np.int32, 0, 5), data((11, 3)), slack=0)


@pytest.mark.kernels("UnsortedSegmentSum")
@pytest.mark.parametrize("count", [1, 300, 9001])
def test_segment_sums_have_the_bits_of_the_cpu(count):
    for rows in count, 0:
        agree(
            lambda x, ids: tf.unsorted_segment_sum(x, ids, 37),
            data((rows, 3)),
            data((rows,), np.int32, -1, 37),
            slack=0,
        )


@pytest.mark.kernels("ScatterNd TensorScatterUpdate TensorScatterAdd TensorScatterSub")
def test_scatters_by_tuples():
    def build(x, indices, updates):
        into = [tf.tensor_scatter_update, tf.tensor_scatter_add, tf.tensor_scatter_sub]
        return tf.scatter_nd(indices, updates, x.shape), [op(x, indices, updates) for op in into]

    agree(build, data((3, 4, 5)), data((19, 2), np.int64, 0, 3), data((19, 5)), slack=0)


@pytest.mark.kernels(
    "RandomUniform StatelessRandomUniform RandomUniformInt StatelessRandomUniformInt"
)
@pytest.mark.parametrize("dtypes", [(tf.float32, tf.int32), (tf.float64, tf.int64)])
def test_uniform_samples_have_the_bits_of_the_cpu(dtypes):
    def build(seed):
        return [
            [
                tf.random_uniform(shape, -5, 90, dtype),
                tf.random.stateless_uniform(shape, seed, -5, 90, dtype),
            ]
            for dtype in dtypes
            for shape in ([11, 103], [0])
        ]

    agree(build, np.array([3, 4]), slack=0, runs=2)


@pytest.mark.kernels(
    "RandomStandardNormal StatelessRandomNormal TruncatedNormal StatelessTruncatedNormal"
)
@pytest.mark.parametrize("dtype", FLOATS)
def test_normal_samples(dtype):
    def build(seed):
        stateless = [tf.random.stateless_normal, tf.random.stateless_truncated_normal]
        samples = [
            sampler([1033], dtype=dtype) for sampler in (tf.random_normal, tf.truncated_normal)
        ]
        return samples, [sampler([7], seed, dtype=dtype) for sampler in stateless]

    agree(build, np.array([3, 4]), slack=0.05, runs=2)


@pytest.mark.kernels(
    """TensorArrayV3 TensorArrayWriteV3 TensorArrayReadV3 TensorArrayScatterV3 TensorArrayGatherV3
    TensorArraySplitV3 TensorArrayConcatV3 TensorArrayGradV3 TensorArraySizeV3 TensorArrayCloseV3
    TensorArrayGradWithShape"""
)
def test_tensor_arrays():
    def array(size, **options):
        return tf.TensorArray(tf.float32, size, clear_after_read=False, **options)

    def build(x):
        rows = array(4).unstack(x).write(3, x[0] * 2)
        # Two reads of one row add their gradients, and a row that is not read has zeros.
        read = with_gradients(lambda x: rows.read(1) * rows.read(1) + rows.gather([3, 0])[0])(x)
        pieces = array(0, dynamic_size=True, infer_shape=False).split(x, [1, 0, 2])
        wide = tf.raw_ops.TensorArrayGradWithShape(
            handle=rows.handle, flow_in=rows.flow, shape_to_prepend=[2], source="s"
        )
        joined = [pieces.concat(), pieces.size()]
        with tf.control_dependencies(joined):
            return read, joined, pieces.close(), wide[1]

    agree(build, data((3, 5)), slack=0)


@pytest.mark.kernels("StackPushV2 StackPopV2 _Row _Merge")
def test_a_loop_and_its_gradient():
    def step(state, row):
        grown = tf.tanh(state * row)
        return tf.cond(row[0] > 0, lambda: grown + row, lambda: grown)

    agree(with_gradients(lambda x, first: tf.scan(step, x, first)), data((6, 5)), data((5,)))


@pytest.mark.kernels("UnsortedSegmentProd UnsortedSegmentMax UnsortedSegmentMin")
def test_other_rules_of_segments():
    rules = [tf.unsorted_segment_prod, tf.unsorted_segment_max, tf.unsorted_segment_min]
    agree(
        lambda x, ids: [rule(x, ids, 6) for rule in rules],
        data((9, 3)),
        data((9,), np.int32, -1, 4),
        slack=0,
    )
