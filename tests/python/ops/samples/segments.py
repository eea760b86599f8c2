"""Segment reductions, and counting."""

import numpy as np
from sample import Sample, signed

DATA = signed(5, 2)
SORTED = np.int32([0, 0, 0, 2, 2])
UNSORTED = np.int64([2, -1, 0, 2, 2])
ROWS = np.int64([4, 1, 1, 0, 3])
LARGEST = np.finfo(np.float64).max
WITH_ZEROS = DATA * [[0, 1], [1, 1], [1, 1], [0, 1], [0, 0]]


def sqrt_n(rows, axis):
    return rows.sum(axis) / np.sqrt(len(rows))


def reduced(function, empty, data, ids, count=3):
    blank = np.full(data.shape[ids.ndim :], empty)
    return [function(data[ids == i], 0) if i in ids else blank for i in range(count)]


def sorted_sample(name, function, empty, data=DATA):
    expected = reduced(function, empty, data, SORTED)
    return Sample("Segment" + name, expected, data=data, segment_ids=SORTED)


def unsorted_sample(name, function, empty, data=DATA, ids=UNSORTED):
    expected = reduced(function, empty, data, ids, 4)
    return Sample("UnsortedSegment" + name, expected, data=data, segment_ids=ids, num_segments=4)


def sparse_samples(name, function):
    expected = reduced(function, 0, DATA[ROWS], SORTED, 4)
    inputs = {"data": DATA, "indices": ROWS, "segment_ids": SORTED}
    return [
        Sample(f"SparseSegment{name}", expected[:3], **inputs),
        Sample(f"SparseSegment{name}WithNumSegments", expected, **inputs, num_segments=4),
    ]


def sparse_grad_sample(name, power):
    shares = DATA[SORTED] / np.bincount(SORTED)[SORTED, None] ** power
    expected = reduced(np.sum, 0, shares, ROWS, 6)
    inputs = {"grad": DATA[:3], "indices": ROWS, "segment_ids": SORTED, "output_dim0": 6}
    return Sample(f"SparseSegment{name}Grad", expected, **inputs)


SAMPLES = [
    sorted_sample("Sum", np.sum, 0),
    sorted_sample("Mean", np.mean, 0),
    sorted_sample("Mean", np.mean, 0, signed(5, 35, dtype=np.complex64)),
    sorted_sample("Mean", np.mean, 0, np.uint8([200, 210, 220, 1, 3])),
    sorted_sample("Prod", np.prod, 1),
    sorted_sample("Max", np.max, 0),
    sorted_sample("Min", np.min, 0),
    unsorted_sample("Prod", np.prod, 1, signed(5, dtype=np.complex128)),
    unsorted_sample("Prod", np.prod, 1, WITH_ZEROS).varying("data", order=1),
    unsorted_sample("Prod", np.prod, 1, ids=np.int32([[0, 1], [3, -1], [1, 1], [0, 3], [0, 0]])),
    unsorted_sample("Max", np.max, -LARGEST).varying(),
    unsorted_sample("Max", np.max, -128, np.int8(50 * DATA)),
    unsorted_sample("Min", np.min, 65504, np.float16(DATA)),
    *(
        unsorted_sample(name, function, 0, ids=np.int32([3, 0, 1, 2, 0]))
        for name, function in (("Max", np.max), ("Min", np.min))
    ),
    *sparse_samples("Sum", np.sum),
    *sparse_samples("Mean", np.mean),
    *sparse_samples("SqrtN", sqrt_n),
    sparse_grad_sample("Mean", 1),
    sparse_grad_sample("SqrtN", 0.5),
    Sample("Bincount", [3, 0], arr=SORTED, size=2, weights=np.int64([])),
    Sample("Bincount", np.bincount(SORTED, DATA[:, 0], 4), arr=SORTED, size=4, weights=DATA[:, 0]),
    Sample(
        "HistogramFixedWidth",
        [2, 0, 1, 2],
        values=np.float32([-np.inf, 0, 0.5, 1, np.inf]),
        value_range=np.float32([0, 1]),
        nbins=4,
    ),
    Sample(
        "HistogramFixedWidth",
        [3, 2],
        values=ROWS,
        value_range=np.int64([0, 5]),
        nbins=2,
        dtype=np.int64,
    ),
    Sample("Bucketize", np.digitize(DATA, [-1, 0, 0, 1]), input=DATA, boundaries=[-1, 0, 0, 1]),
    Sample("Bucketize", [2, 1, 1, 0, 1], input=ROWS, boundaries=[1, 3.5]),
]
