import numpy as np
import window_references as ref
from sample import Sample, signed

X = signed(2, 3, 4, 3)
MARGINS = np.int32([[1, 0], [0, 2]])
PADDED = np.pad(X, [(0, 0), *MARGINS, (0, 0)])
PHASES = [PADDED[:, i::2, j::2] for i in range(2) for j in range(2)]
BATCHED, DEEP = np.concatenate(PHASES), np.concatenate(PHASES, 3)
THIRDS = np.concatenate([X[:, i::3] for i in range(3)])
WHOLE = {"block_shape": np.int64([3])}
VOLUME = signed(2, 3, 4, 3, 2)


def channels_first(images):
    return images.transpose(0, 3, 1, 2).copy()


def patches(x, *window):
    windows = ref.windows(x, *window)
    return windows.reshape(*windows.shape[:-2], -1)


SAMPLES = [
    Sample("SpaceToBatch", BATCHED, input=X, paddings=MARGINS, block_size=2),
    Sample("BatchToSpace", X, input=BATCHED, crops=MARGINS, block_size=2),
    Sample("SpaceToBatchND", THIRDS, input=X, paddings=[[0, 0]], **WHOLE),
    Sample("BatchToSpaceND", X, input=THIRDS, crops=[[0, 0]], **WHOLE),
    Sample("SpaceToDepth", DEEP, input=PADDED, block_size=2),
    Sample("DepthToSpace", PADDED, input=DEEP, block_size=2),
    Sample(
        "SpaceToDepth",
        channels_first(DEEP),
        input=channels_first(PADDED),
        block_size=2,
        data_format="NCHW",
    ),
    Sample(
        "ExtractImagePatches",
        patches(X, [2, 3], [2, 1], "SAME", [1, 2]),
        images=X,
        ksizes=[1, 2, 3, 1],
        strides=[1, 2, 1, 1],
        rates=[1, 1, 2, 1],
        padding="SAME",
    ),
    Sample(
        "ExtractVolumePatches",
        patches(VOLUME, [2, 2, 2], [1, 2, 1], "VALID"),
        input=VOLUME,
        ksizes=[1, 2, 2, 2, 1],
        strides=[1, 1, 2, 1, 1],
        padding="VALID",
    ),
]
