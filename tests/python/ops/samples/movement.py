"""Shapes, fills, and the common ways to slice, join and gather."""

import numpy as np
from sample import Sample, signed

X, Y = signed(3, 4), signed(3, 4, seed=1)
ROWS = np.int32([2, 0, 2])
PAIRS = np.int32([[0, 1], [2, 3]])
PADDINGS = [[1, 2], [0, 3]]
REPEATS = np.int32([7, 3, 7, 7, 5])
STITCH = {"indices": [np.int32([2, 0]), np.int32([1])], "data": [X[:2], X[2:]]}
SUBSCRIPT = {"begin": [2, 1], "end": [0, 4], "strides": [-1, 2]}


def placed(shape, where, values):
    result = np.zeros(shape)
    np.add.at(result, where, values)
    return result


SAMPLES = [
    Sample("Identity", X, input=X),
    Sample("IdentityN", [X, ROWS], input=[X, ROWS]),
    Sample("StopGradient", X, input=X),
    Sample("PlaceholderWithDefault", X, input=X, shape=[None, 4]),
    Sample("EnsureShape", X, input=X, shape=[3, None]),
    Sample("Shape", [3, 4], input=X),
    Sample("ShapeN", [[3, 4], [4]], input=[X, X[0]]),
    Sample("Rank", 2, input=X),
    Sample("Size", 12, input=X),
    Sample("BroadcastArgs", [2, 3, 4], s0=np.int32([2, 1, 4]), s1=np.int32([3, 1])),
    Sample("BroadcastGradientArgs", [[1], [0, 2]], s0=np.int32([2, 1, 4]), s1=np.int32([3, 1])),
    Sample("Reshape", np.reshape, tensor=X, shape=[-1, 2]),
    Sample("ExpandDims", np.expand_dims, input=X, axis=-1),
    Sample("Squeeze", X, input=X[:, None]),
    Sample("Fill", np.full, dims=[2, 3], value=np.float64(1.5)),
    Sample("OnesLike", np.ones_like, x=X),
    Sample("ZerosLike", np.zeros_like, x=X),
    Sample("Range", np.arange, start=np.int32(9), limit=np.int32(2), delta=np.int32(-3)),
    Sample("LinSpace", np.linspace, start=np.float32(1), stop=np.float32(2), num=5),
    Sample("OneHot", np.eye(3)[ROWS], indices=ROWS, depth=3, on_value=1.0, off_value=0.0),
    Sample("BroadcastTo", np.broadcast_to, input=X[:, :1], shape=[2, 3, 2]),
    Sample("Tile", np.tile, input=X, multiples=[2, 3]),
    Sample("Transpose", np.transpose, x=signed(2, 3, 4), perm=[1, 2, 0]),
    Sample("ConjugateTranspose", X.T, x=X, perm=[1, 0]),
    Sample("InvertPermutation", np.argsort, x=np.int32([2, 0, 1])),
    Sample("ReverseV2", X[:, ::-1], tensor=X, axis=[-1]),
    Sample("Pad", np.pad, input=X, paddings=PADDINGS),
    Sample(
        "PadV2",
        np.pad(X, PADDINGS, constant_values=2),
        input=X,
        paddings=PADDINGS,
        constant_values=2,
    ),
    Sample("MirrorPad", np.pad(X, PADDINGS, "reflect"), input=X, paddings=PADDINGS, mode="REFLECT"),
    Sample(
        "MirrorPadGrad", [X[0] + X[1], X[2]], input=X, paddings=[[1, 0], [0, 0]], mode="SYMMETRIC"
    ),
    Sample("Pack", np.stack([X, Y], 1), values=[X, Y], axis=1),
    Sample("Unpack", list(X.T), value=X, num=4, axis=1),
    Sample("Concat", np.vstack([X, Y[:1]]), concat_dim=0, values=[X, Y[:1]]),
    Sample("ConcatV2", np.concatenate, values=[X, Y[:, :2]], axis=-1),
    Sample("ConcatOffset", [[0, 0], [0, 4]], concat_dim=1, shape=[np.int32([3, 4])] * 2),
    Sample("Split", np.split(X, 2, 1), axis=1, value=X, num_split=2),
    Sample("SplitV", [X[:1], X[1:]], value=X, size_splits=[1, -1], axis=0, num_split=2),
    Sample("Slice", X[1:, 1:3], input=X, begin=[1, 1], size=[-1, 2]),
    Sample(
        "TensorStridedSliceUpdate",
        [[1, 8, 3], [4, 7, 6]],
        input=np.int32([[1, 2, 3], [4, 5, 6]]),
        begin=[0, 1],
        end=[0, 2],
        strides=[-1, 1],
        value=np.int32([7, 8]),
        begin_mask=1,
        end_mask=1,
        shrink_axis_mask=2,
    ),
    Sample("StridedSlice", X[2:0:-1, 1::2], input=X, **SUBSCRIPT),
    Sample(
        "StridedSliceGrad",
        placed(X.shape, np.s_[2:0:-1, 1::2], X[:2, :2]),
        shape=X.shape,
        dy=X[:2, :2],
        **SUBSCRIPT,
    ),
    Sample("Gather", X[ROWS], params=X, indices=ROWS),
    Sample("GatherV2", np.take, params=X, indices=PAIRS, axis=1),
    Sample("GatherNd", X[tuple(PAIRS.T)], params=X, indices=PAIRS),
    Sample("ScatterNd", placed((4, 4), ROWS, X), indices=ROWS[:, None], updates=X, shape=[4, 4]),
    Sample("UnsortedSegmentSum", placed((4, 4), ROWS, X), data=X, segment_ids=ROWS, num_segments=4),
    Sample(
        "SparseToDense",
        placed(X.shape, tuple(PAIRS.T), X[0, :2]),
        sparse_indices=PAIRS,
        output_shape=X.shape,
        sparse_values=X[0, :2],
        default_value=np.float64(0),
    ),
    Sample(
        "DynamicPartition", [X[[1]], X[:0], X[[0, 2]]], data=X, partitions=ROWS, num_partitions=3
    ),
    Sample("DynamicStitch", X[[1, 2, 0]], **STITCH),
    Sample("ParallelDynamicStitch", X[[1, 2, 0]], **STITCH),
    Sample("TopKV2", [-np.sort(-X)[:, :2], np.argsort(-X)[:, :2]], input=X, k=2),
    Sample("Where", np.argwhere, condition=X > 0),
    Sample("ListDiff", [[3, 5], [1, 4]], x=REPEATS, y=np.int32([7])),
    Sample("Unique", [[7, 3, 5], [0, 1, 0, 0, 2]], x=REPEATS),
    Sample("UniqueWithCounts", [[7, 3, 5], [0, 1, 0, 0, 2], [3, 1, 1]], x=REPEATS),
]
