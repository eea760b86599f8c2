import itertools

import numpy as np
import window_references as ref
from sample import Sample, signed


def pools(suffix, shape, taps, strides):
    x, window = signed(*shape), (taps, strides, "SAME")
    y = ref.max_pool(x, *window)
    dy, ddx = signed(*y.shape, seed=1), signed(*shape, seed=2)
    dx, ddy = ref.max_pool_grad(x, dy, *window), ref.at_maxima(x, ddx, *window)
    attrs = {"ksize": [1, *taps, 1], "strides": [1, *strides, 1], "padding": "SAME"}
    images = {"input" if suffix else "value": x}
    yield Sample(f"AvgPool{suffix}", ref.avg_pool(x, *window), **images, **attrs)
    spread = ref.avg_pool_grad(shape, dy, *window)
    yield Sample(f"AvgPool{suffix}Grad", spread, orig_input_shape=np.int32(shape), grad=dy, **attrs)

    kept = {"orig_input": x, "orig_output": y, **attrs}
    single = {"orig_input": np.float32(x), "orig_output": np.float32(y), "grad": np.float32(dy)}
    for version in [""] if suffix else ["", "V2"]:
        yield Sample(f"MaxPool{suffix}{version}", y, input=x, **attrs)
        yield Sample(f"MaxPool{suffix}Grad{version}", dx, **single, **attrs).varying("grad")
        yield Sample(f"MaxPool{suffix}GradGrad{version}", ddy, grad=ddx, **kept).varying("grad")
    if suffix:
        return
    for with_batch in (False, True):
        places = ref.argmax(x, *window) % (x.size if with_batch else x[0].size)
        given = {"input": x, "include_batch_in_index": with_batch, **attrs}
        yield Sample("MaxPoolWithArgmax", [y, places], **given)
        yield Sample("MaxPoolGradWithArgmax", dx, grad=dy, argmax=places, **given)
        yield Sample("MaxPoolGradGradWithArgmax", ddy, grad=ddx, argmax=places, **given)


def fractional(pseudo_random, overlapping, rows):
    """The sequences are those that TensorFlow draws from these seeds."""
    x, columns = signed(2, 17, 10, 2), [0, 2, 4, 6, 8, 10]
    dy = signed(2, 11, 5, 2)
    most, mean, routed, spread = (np.zeros_like(like) for like in (dy, dy, x, x))
    spans = [[slice(a, b + overlapping) for a, b in itertools.pairwise(s)] for s in (rows, columns)]
    for (i, down), (j, across) in itertools.product(*map(enumerate, spans)):
        cell, share = x[:, down, across], dy[:, i, j][:, None, None]
        most[:, i, j], mean[:, i, j] = cell.max((1, 2)), cell.mean((1, 2))
        routed[:, down, across] += (cell == cell.max((1, 2), keepdims=True)) * share
        spread[:, down, across] += share / cell[0, ..., 0].size
    given = {
        "value": x,
        "pooling_ratio": [1, 1.44, 1.73, 1],
        "deterministic": True,
        "seed": 3,
        "seed2": 4,
    }
    given |= {"pseudo_random": pseudo_random, "overlapping": overlapping}
    yield Sample("FractionalMaxPool", [most, rows, columns], **given)
    yield Sample("FractionalAvgPool", [mean, rows, columns], **given)
    given = {"out_backprop": dy, "overlapping": overlapping}
    given |= {"row_pooling_sequence": np.int64(rows), "col_pooling_sequence": np.int64(columns)}
    yield Sample("FractionalMaxPoolGrad", routed, orig_input=x, orig_output=most, **given)
    yield Sample(
        "FractionalAvgPoolGrad", spread, orig_input_tensor_shape=np.int64(x.shape), **given
    )


SAMPLES = [
    *pools("", (2, 5, 6, 3), [3, 2], [2, 1]),
    *pools("3D", (2, 3, 4, 5, 2), [2, 2, 3], [2, 1, 2]),
    *fractional(False, True, [0, 1, 3, 5, 7, 9, 10, 12, 13, 15, 16, 17]),
    *fractional(True, False, [0, 2, 3, 5, 6, 8, 9, 11, 12, 14, 16, 17]),
]
