"""The rarer ways to reorder, rank and update the elements of a tensor."""

import numpy as np
from sample import Sample, signed

X = signed(3, 4)
SCORES = signed(3, 5, dtype=np.float32)
TARGETS = np.argsort(-SCORES)[[0, 1, 2], [0, 1, 2]].astype(np.int32)
SORTED = {"sorted_inputs": np.float32([[0, 1, 1, 3]]), "values": np.float32([[-1, 1, 2, 9]])}
ROWS, UPDATES = np.int32([2, 0]), signed(2, 4)
SCATTER = {"indices": ROWS[:, None], "updates": UPDATES}
COLUMNS = {"x": np.int32([[1, 0, 1], [2, 0, 2]]), "axis": [1]}


def with_rows(rows):
    result = X.copy()
    result[ROWS] = rows
    return result


SAMPLES = [
    Sample("Snapshot", X, input=X),
    Sample("GuaranteeConst", X, input=X),
    Sample("DeepCopy", X, x=X),
    Sample("Empty", np.zeros([2, 3]), shape=[2, 3], dtype=np.int32, init=True),
    Sample("ParallelConcat", X[:2], values=[X[:1], X[1:2]], shape=[2, 4]),
    Sample("TileGrad", X[:, :2] + X[:, 2:], input=X, multiples=[1, 2]),
    Sample("Reverse", X[:, ::-1], tensor=X, dims=[False, True]),
    Sample("Roll", np.roll(X, [3, -9], [0, 1]), input=X, shift=[1, -9, 2], axis=[0, -1, 0]),
    Sample("Roll", np.roll(X, [1, 2], [0, 1]), input=X, shift=[1, 2], axis=[0, 1]),
    Sample(
        "ReverseSequence",
        [X[0, ::-1], X[1], X[2, [1, 0, 2, 3]]],
        input=X,
        seq_lengths=np.int64([4, 0, 2]),
        seq_dim=1,
    ),
    Sample(
        "ReverseSequence",
        X[::-1, :, None],
        input=X[..., None],
        seq_lengths=np.int32([3] * 4),
        seq_dim=0,
        batch_dim=1,
    ),
    Sample("UnravelIndex", np.unravel_index, indices=np.int32([0, 5, 11]), dims=np.int32([3, 4])),
    Sample("UniqueV2", ([[1, 0], [2, 0]], [0, 1, 0]), **COLUMNS),
    Sample("UniqueWithCountsV2", ([[1, 0], [2, 0]], [0, 1, 0], [2, 1]), **COLUMNS),
    Sample("TopK", (-np.sort(-X)[:, :2], np.argsort(-X)[:, :2]), input=X, k=2),
    Sample("NthElement", np.sort(X)[:, 1], input=X, n=1),
    Sample("NthElement", np.sort(X)[:, -1], input=X, n=0, reverse=True),
    Sample("LowerBound", [[0, 1, 3, 4]], **SORTED),
    Sample("UpperBound", [[0, 3, 3, 4]], **SORTED, out_type=np.int64),
    Sample("InTopK", [True, True, False], predictions=SCORES, targets=TARGETS, k=2),
    Sample("InTopKV2", [True, False, False], predictions=SCORES, targets=TARGETS, k=np.int32(1)),
    Sample("TensorScatterUpdate", with_rows(UPDATES), tensor=X, **SCATTER),
    Sample("TensorScatterAdd", with_rows(X[ROWS] + UPDATES), tensor=X, **SCATTER),
    Sample("TensorScatterSub", with_rows(X[ROWS] - UPDATES), tensor=X, **SCATTER),
    Sample("ScatterNdNonAliasingAdd", with_rows(X[ROWS] + UPDATES), input=X, **SCATTER),
    Sample("InplaceUpdate", with_rows(UPDATES), x=X, i=ROWS - 3, v=UPDATES),
    Sample("InplaceAdd", with_rows(X[ROWS] + UPDATES), x=X, i=ROWS, v=UPDATES),
    Sample("InplaceSub", with_rows(X[ROWS] - UPDATES), x=X, i=ROWS, v=UPDATES),
]
