"""Sparse tensors, against the same operations on dense arrays."""

import numpy as np
from sample import Sample, signed

import headrace as tf

A = signed(3, 4) * [[1, 0, 1, 1], [0, 0, 0, 0], [0, 1, 1, 0]]
B = signed(3, 4, seed=1) * [[1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 1, 0]]
DENSE = signed(3, 4, seed=2)
EITHER = (A != 0) | (B != 0)
SETS = np.int32([[1, 2, 2], [5, 4, 9]]), np.int32([[3, 2], [4, 9]])


def split(dense, stored=None):
    stored = dense != 0 if stored is None else stored
    return np.argwhere(stored), dense[stored], np.int64(dense.shape)


def parts(prefix, dense):
    return dict(
        zip((f"{prefix}indices", f"{prefix}values", f"{prefix}shape"), split(dense), strict=True)
    )


def by_part(*arrays):
    return [list(part) for part in zip(*map(split, arrays), strict=True)]


def softmax(dense):
    powers = np.exp(dense) * (dense != 0)
    return (powers / np.maximum(powers.sum(1, keepdims=True), 1e-9))[dense != 0]


INDICES, VALUES, SHAPE = split(A)
PAIR = parts("a_", A) | parts("b_", B)
LARGEST = np.where(A.any(0), np.where(A == 0, -np.inf, A).max(0), 0)
FILLED = A + 7 * (np.arange(12).reshape(3, 4) == 4)
JOINED = dict(zip(("indices", "values", "shapes"), by_part(A, B), strict=True))

LAYOUTS = [
    Sample(
        "SparseReorder",
        (INDICES, VALUES),
        input_indices=INDICES[::-1],
        input_values=VALUES[::-1],
        input_shape=SHAPE,
    ),
    Sample(
        "SparseReshape",
        split(A.reshape(2, 3, 2))[::2],
        input_indices=INDICES,
        input_shape=SHAPE,
        new_shape=np.int64([2, -1, 2]),
    ),
    Sample("SparseConcat", split(np.hstack([A, B])), **JOINED, concat_dim=-1),
    Sample(
        "SparseSlice",
        split(A[:, 1:3]),
        **parts("", A),
        start=np.int64([0, 1]),
        size=np.int64([9, 2]),
    ),
    Sample(
        "SparseSliceGrad",
        [0, 0, 0, 5, 6],
        backprop_val_grad=np.float64([5, 6]),
        input_indices=INDICES,
        input_start=np.int64([2, 1]),
        output_indices=np.int64([[0, 0], [0, 1]]),
    ),
    Sample(
        "SparseSplit",
        [x for part in by_part(*np.array_split(A, 3, 1)) for x in part],
        axis=np.int64(1),
        **parts("", A),
        num_split=3,
    ),
    Sample(
        "SparseFillEmptyRows",
        (*split(FILLED)[:2], [False, True, False], [0, 1, 2, 4, 5]),
        indices=INDICES,
        values=VALUES,
        dense_shape=SHAPE,
        default_value=np.float64(7),
    ),
    Sample(
        "SparseFillEmptyRowsGrad",
        ([4, 1], 10),
        reverse_index_map=np.int64([2, 0]),
        grad_values=np.float64([1, 2, 4, 8]),
    ),
]

ARITHMETIC = [
    *(
        Sample(
            "SparseTensorDenseMatMul",
            A @ DENSE.T,
            **parts("a_", A.T if adjoint_a else A),
            b=DENSE if adjoint_b else DENSE.T,
            adjoint_a=adjoint_a,
            adjoint_b=adjoint_b,
        )
        for adjoint_a in (False, True)
        for adjoint_b in (False, True)
    ),
    Sample("SparseTensorDenseAdd", A + DENSE, **parts("a_", A), b=DENSE),
    Sample("SparseDenseCwiseAdd", (A + DENSE[0])[A != 0], **parts("sp_", A), dense=DENSE[0]),
    Sample(
        "SparseDenseCwiseMul", (A * DENSE[:, :1])[A != 0], **parts("sp_", A), dense=DENSE[:, :1]
    ),
    Sample("SparseDenseCwiseMul", VALUES * 2, **parts("sp_", A), dense=np.float64(2)),
    Sample("SparseDenseCwiseDiv", (A / DENSE[0])[A != 0], **parts("sp_", A), dense=DENSE[0]),
    Sample("SparseAdd", split(A + B), **PAIR, thresh=0.0),
    Sample(
        "SparseAddGrad",
        (VALUES, (A * (B != 0))[B != 0]),
        backprop_val_grad=VALUES,
        a_indices=INDICES,
        b_indices=split(B)[0],
        sum_indices=INDICES,
    ),
    Sample("SparseSparseMaximum", split(np.maximum(A, B), EITHER)[:2], **PAIR),
    Sample("SparseSparseMinimum", split(np.minimum(A, B), EITHER)[:2], **PAIR),
    Sample("SparseReduceSum", A.sum(1), **parts("input_", A), reduction_axes=-1),
    Sample("SparseReduceSum", A.sum(), **parts("input_", A), reduction_axes=[0, 1]),
    Sample("SparseReduceMax", LARGEST, **parts("input_", A), reduction_axes=0),
    Sample(
        "SparseReduceSumSparse",
        split(A.sum(1, keepdims=True)),
        **parts("input_", A),
        reduction_axes=[1],
        keep_dims=True,
    ),
    Sample("SparseReduceMaxSparse", split(LARGEST), **parts("input_", A), reduction_axes=0),
    Sample("SparseSoftmax", softmax(A), **parts("sp_", A)),
]

COMPARISONS = [
    Sample(
        "DenseToDenseSetOperation",
        split(np.int32([[1, 2, 3], [4, 5, 9]])),
        set1=SETS[0],
        set2=SETS[1],
        set_operation="union",
    ),
    Sample(
        "DenseToSparseSetOperation",
        split(np.int32([[2, 0], [4, 9]])),
        set1=SETS[0],
        **parts("set2_", SETS[1]),
        set_operation="intersection",
    ),
    Sample(
        "SparseToSparseSetOperation",
        split(np.int32([[3], [0]])),
        **parts("set1_", SETS[0]),
        **parts("set2_", SETS[1]),
        set_operation="b-a",
    ),
    Sample("SetSize", [2, 3], **parts("set_", SETS[0])),
    Sample("EditDistance", [1, 0.5], **parts("hypothesis_", SETS[0]), **parts("truth_", SETS[1])),
]


def serialized(dense):
    protos = [tf.make_tensor_proto(x) for x in split(dense)]
    for proto, x in zip(protos, split(dense), strict=True):
        # Even a single element is stored as bytes.
        proto.ClearField("int64_val")
        proto.ClearField("double_val")
        proto.tensor_content = np.asarray(x).tobytes()
    return np.array([proto.SerializeToString() for proto in protos], object)


ROWS = np.stack([serialized(row) for row in A])
ENCODINGS = [
    Sample("SerializeSparse", serialized(A), **parts("sparse_", A)),
    Sample(
        "SerializeManySparse",
        np.stack([serialized(row) for row in DENSE]),
        **parts("sparse_", DENSE),
    ),
    Sample("DeserializeManySparse", split(A), serialized_sparse=ROWS, dtype=np.float64),
    Sample("DeserializeSparse", split(A[None]), serialized_sparse=ROWS[None], dtype=np.float64),
    Sample(
        "SparseCross",
        ([[1, 0], [1, 1]], [b"7_X_c", b"7_X_d"], [2, 2]),
        indices=[np.int64([[1, 0]])],
        values=[np.int64([7])],
        shapes=[np.int64([2, 1])],
        dense_inputs=[np.array([[b"a", b"b"], [b"c", b"d"]], object)],
        hashed_output=False,
        num_buckets=0,
        hash_key=0,
        out_type=tf.string,
        internal_type=tf.string,
    ),
]

SAMPLES = [*LAYOUTS, *ARITHMETIC, *COMPARISONS, *ENCODINGS]
