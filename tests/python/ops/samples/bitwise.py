"""Ops on the bits of numbers."""

import numpy as np
from sample import Sample, signed

BINARY = {"BitwiseAnd": np.bitwise_and, "BitwiseOr": np.bitwise_or, "BitwiseXor": np.bitwise_xor}
FLOATS = signed(3, 16, dtype=np.float32)


def integer_samples(dtype):
    info = np.iinfo(dtype)
    x = np.array([[info.min], [5], [info.max - 2]], dtype)
    y = np.array([0, 3, info.bits - 1], dtype)
    beyond = np.array([min(info.min, 0), 3, 100], dtype)  # which count as y does
    counts = [[(int(n) % 2**info.bits).bit_count()] for n in x[:, 0]]
    return [
        *(Sample(op, f, x=x, y=y) for op, f in BINARY.items()),
        Sample("Invert", np.invert, x=x),
        Sample("LeftShift", x << y, x=x, y=beyond),
        Sample("RightShift", x >> y, x=x, y=beyond),
        Sample("PopulationCount", counts, x=x),
    ]


SAMPLES = [
    *(s for dtype in (np.int8, np.int32, np.uint32, np.uint64) for s in integer_samples(dtype)),
    Sample("CompareAndBitpack", np.packbits(FLOATS > 1, -1), input=FLOATS, threshold=np.float32(1)),
    Sample("CompareAndBitpack", np.packbits(FLOATS > 1, -1), input=FLOATS > 1, threshold=True),
    Sample("CompareAndBitpack", np.zeros((0, 2)), input=FLOATS[:0], threshold=np.float32(1)),
    Sample("Bitcast", FLOATS.view(np.int32), input=FLOATS, type=np.int32),
    Sample("Bitcast", FLOATS[..., None].view(np.uint8), input=FLOATS, type=np.uint8),
    Sample("Bitcast", FLOATS.view(np.int64), input=FLOATS.reshape(3, 8, 2), type=np.int64),
]
