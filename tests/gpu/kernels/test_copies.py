import functools

import numpy as np
import pytest
from gpu_kit import agree, data, with_gradients

import headrace as tf


@pytest.mark.kernels("Transpose ConjugateTranspose")
@pytest.mark.parametrize(
    ("shape", "order"),
    [
        ((33, 65), [1, 0]),
        ((3, 9, 2, 35), [0, 3, 2, 1]),
        ((2, 3, 4, 5), [0, 2, 1, 3]),
        ((3, 2), [1, 0]),
    ],
)
def test_transposes(shape, order):
    def build(x):
        return tf.transpose(x, order), tf.raw_ops.ConjugateTranspose(x=x, perm=order)

    agree(build, data(shape), slack=0)


@pytest.mark.parametrize("dtype", [np.float64, np.int64, np.int32, np.uint8, bool])
def test_elements_of_each_size(dtype):
    agree(lambda x: [tf.transpose(x), x[::-1, 2:]], data((13, 9), dtype, 0, 100), slack=0)


@pytest.mark.kernels("ConcatV2 Concat Pack Split SplitV Unpack")
def test_joins_and_cuts():
    def build(x, y, empty):
        return [
            tf.concat([x, y, empty, x, y, x], 1),
            tf.raw_ops.Concat(concat_dim=0, values=[x, x]),
            tf.stack([x, x], 1),
            tf.split(x, 3, 1),
            tf.split(x, [1, 0, 5], 1),
            tf.unstack(y, axis=1),
        ]

    agree(build, data((67, 6)), data((67, 5)), data((67, 0)), slack=0)


@pytest.mark.kernels("Slice StridedSlice StridedSliceGrad ReverseV2 Roll Pad PadV2 MirrorPad")
def test_slices_and_margins():
    def build(x):
        margins = [[1, 2], [0, 0], [2, 1]]
        return [
            tf.slice(x, [1, 0, 2], [3, 2, 4]),
            tf.slice(x, [1, 0, 2], [0, 2, 4]),
            with_gradients(lambda x: x[::-2, 1:, 1::3])(x),
            tf.reverse(x, [0, 2]),
            tf.roll(x, [2, -1], [0, 2]),
            tf.pad(x, margins),
            tf.pad(x, margins, constant_values=x[0, 0, 0]),
            tf.pad(x, margins, "REFLECT"),
            tf.pad(x[:0], margins),
        ]

    agree(build, data((5, 3, 7)), slack=0)


@pytest.mark.kernels("Fill ZerosLike OnesLike Tile BroadcastTo")
def test_fills():
    def build(x, value):
        return [
            tf.fill([301], value),
            tf.raw_ops.ZerosLike(x=x),
            tf.raw_ops.OnesLike(x=x),
            tf.tile(x, [2, 3]),
            tf.broadcast_to(x, [2, 3, 5]),
        ]

    agree(build, data((3, 5)), np.float32(1.5), slack=0)


@pytest.mark.kernels("Gather GatherV2 GatherNd ResourceGather ResourceGatherNd")
def test_gathers():
    def build(x, indices):
        table = tf.Variable(data((4, 5, 7)), use_resource=True)
        return [
            tf.raw_ops.Gather(params=x, indices=indices),
            tf.gather(x, indices, axis=1),
            tf.raw_ops.GatherV2(params=x, indices=indices, axis=2, batch_dims=1),
            tf.gather_nd(x, tf.stack([indices, indices], -1)),
            table.sparse_read(indices),
            table.gather_nd(tf.stack([indices, indices], -1)),
            tf.gather(x[:, :0], indices),
        ]

    for picks in (4, 3), (4, 0):
        agree(build, data((4, 5, 7)), data(picks, np.int32, 0, 4), slack=0)


@pytest.mark.kernels("OneHot ReverseSequence")
def test_one_hot_and_sequences():
    def build(x, lengths):
        return [
            tf.one_hot(lengths - 1, 4),
            tf.one_hot(lengths, 3, 5.0, -1.0, axis=0),
            tf.reverse_sequence(x, lengths, seq_axis=1, batch_axis=0),
            tf.reverse_sequence(x, tf.concat([lengths, [1]], 0), seq_axis=0, batch_axis=1),
        ]

    agree(build, data((4, 5, 3)), np.array([0, 4, 2, 3]), slack=0)


@pytest.mark.kernels(
    "SpaceToBatch SpaceToBatchND BatchToSpace BatchToSpaceND SpaceToDepth DepthToSpace"
)
def test_blocks():
    def build(x):
        results = [tf.space_to_depth(x, 2), tf.depth_to_space(x, 2)]
        for margins in [[0, 0], [0, 0]], [[1, 1], [0, 2]]:
            results += [
                tf.raw_ops.SpaceToBatch(input=x, paddings=margins, block_size=2),
                tf.space_to_batch_nd(x, [2, 1], margins),
            ]
            results += [
                tf.raw_ops.BatchToSpace(input=x, crops=margins, block_size=2),
                tf.batch_to_space_nd(x, [2, 1], margins),
            ]
        return results

    agree(build, data((4, 2, 6, 4)), slack=0)


DIAGONALS = [
    f"{prefix}Matrix{op}"
    for prefix in ("", "Batch")
    for op in ("Diag", "DiagPart", "SetDiag", "BandPart")
]


@pytest.mark.kernels(
    " ".join(DIAGONALS) + " Diag DiagPart MatrixDiagV2 MatrixDiagPartV2 MatrixSetDiagV2"
)
def test_diagonals():
    def build(x, lines):
        raw = tf.raw_ops
        results = [tf.diag(lines), tf.diag_part(x[0, :, :3])]
        for prefix in "Matrix", "BatchMatrix":
            results += [
                getattr(raw, prefix + "Diag")(diagonal=lines),
                getattr(raw, prefix + "DiagPart")(input=x),
                getattr(raw, prefix + "SetDiag")(input=x, diagonal=lines),
                getattr(raw, prefix + "BandPart")(
                    input=x, num_lower=np.int64(1), num_upper=np.int64(-1)
                ),
            ]
        return [
            *results,
            raw.MatrixDiagV2(diagonal=lines, k=1, num_rows=-1, num_cols=-1, padding_value=7.0),
            raw.MatrixDiagPartV2(input=x, k=[-1, 1], padding_value=7.0),
            raw.MatrixSetDiagV2(input=x, diagonal=lines, k=1),
        ]

    agree(build, data((2, 3, 5)), data((2, 3)), slack=0)


@pytest.mark.kernels(
    "ResizeArea "
    + " ".join(
        f"Resize{method}{kind}"
        for method in ("Bilinear", "Bicubic", "NearestNeighbor")
        for kind in ("", "Grad")
    )
)
def test_resizing():
    image = tf.image
    for size, options in (
        ([9, 4], {}),
        ([3, 11], {"align_corners": True}),
        ([7, 7], {"half_pixel_centers": True}),
    ):
        for method in image.resize_bilinear, image.resize_bicubic, image.resize_nearest_neighbor:
            resize = functools.partial(method, size=size, **options)
            agree(with_gradients(resize), data((2, 5, 6, 3)))
    for batch in 2, 0:
        pixels = data((batch, 5, 6, 3), np.uint8, 0, 256)
        agree(lambda x: [image.resize_area(x, [2, 4]), image.resize_bilinear(x, [8, 3])], pixels)
