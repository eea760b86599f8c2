"""The fused recurrent cells. test_cells.py checks their gradients, which only some outputs have."""

from functools import partial

import numpy as np
from sample import Sample, signed


def tensors(**shapes):
    return {
        name: signed(*shape, dtype=np.float32, seed=i) / 2
        for i, (name, shape) in enumerate(shapes.items())
    }


CELL = tensors(
    x=(2, 3), cs_prev=(2, 4), h_prev=(2, 4), w=(7, 16), wci=(4,), wcf=(4,), wco=(4,), b=(16,)
)
BLOCK = CELL | tensors(x=(3, 2, 3))
GRU = tensors(x=(2, 3), h_prev=(2, 4), w_ru=(7, 8), w_c=(7, 4), b_ru=(8,), b_c=(4,))


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def lstm(x, cs_prev, h_prev, w, wci, wcf, wco, b, order="icfo", forget_bias=1, clip=0.5):
    sums = dict(zip(order, np.split(np.hstack([x, h_prev]) @ w + b, 4, 1), strict=True))
    i, f = sigmoid(sums["i"] + cs_prev * wci), sigmoid(sums["f"] + forget_bias + cs_prev * wcf)
    ci = np.tanh(sums["c"])
    cs = np.clip(ci * i + cs_prev * f, -clip, clip)
    o = sigmoid(sums["o"] + cs * wco)
    return i, cs, f, o, ci, np.tanh(cs), np.tanh(cs) * o


def block(length, x, cs, h, *weights, **options):
    results = np.zeros([7, len(x), *cs.shape])
    for t in range(length):
        results[:, t] = lstm(x[t], cs, h, *weights, **options)
        cs, h = results[1, t], results[6, t]
    return list(results)


def gru(x, h, w_ru, w_c, b_ru, b_c):
    r, u = np.split(sigmoid(np.hstack([x, h]) @ w_ru + b_ru), 2, 1)
    c = np.tanh(np.hstack([x, h * r]) @ w_c + b_c)
    return r, u, c, u * h + (1 - u) * c


OPTIONS = {"use_peephole": True, "cell_clip": 0.5}
SAMPLES = [
    Sample("LSTMBlockCell", lstm, **CELL, **OPTIONS).varying(),
    Sample("BlockLSTM", block, seq_len_max=2, **BLOCK, **OPTIONS).varying(),
    Sample(
        "BlockLSTMV2",
        partial(block, order="ifco", forget_bias=0),
        seq_len_max=3,
        **BLOCK,
        **OPTIONS,
    ).varying(),
    Sample("GRUBlockCell", gru, **GRU).varying(),
]
