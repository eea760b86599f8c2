import numpy as np
import window_references as ref
from sample import Sample, signed


def passes(ops, x_shape, w_shape, strides, padding, rates, filter_as=None):
    """A convolution and its two gradients. `filter_as` is the equivalent grouped filter's shape."""
    x, w = signed(*x_shape), signed(*w_shape)
    window = (strides, padding, rates)
    grouped = w.reshape(filter_as or w_shape)
    y = ref.convolve(x, grouped, *window)
    dy = signed(*y.shape, seed=1)
    dx = ref.to_input(x_shape, grouped, dy, *window)
    dw = ref.to_filter(x, grouped.shape, dy, *window).reshape(w_shape)
    attrs = {"strides": [1, *strides, 1], "padding": padding, "dilations": [1, *rates, 1]}
    yield Sample(ops[0], y, input=x, filter=w, **attrs)
    attrs["out_backprop"] = dy
    yield Sample(ops[1], dx, input_sizes=np.int32(x_shape), filter=w, **attrs)
    yield Sample(ops[2], dw, input=x, filter_sizes=np.int32(w_shape), **attrs)
    if len(strides) == 3:
        yield Sample("Conv3DBackpropInput", dx, input=x, filter=w, **attrs)
        yield Sample("Conv3DBackpropFilter", dw, input=x, filter=w, **attrs)


def dilations():
    x, w = signed(2, 5, 6, 3), signed(2, 3, 3)
    window = ([2, 3], [2, 1], "SAME", [1, 2])
    sums = ref.windows(x, *window, fill=-np.inf) + w.reshape(-1, 3)
    dy = signed(*sums.max(-2).shape)
    routed = (sums == sums.max(-2, keepdims=True)) * dy[..., None, :]
    given = {
        "input": x,
        "filter": w,
        "strides": [1, 2, 1, 1],
        "rates": [1, 1, 2, 1],
        "padding": "SAME",
    }
    yield Sample("Dilation2D", sums.max(-2), **given)
    given["out_backprop"] = dy
    yield Sample("Dilation2DBackpropInput", ref.scatter(routed, x.shape, *window), **given)
    yield Sample("Dilation2DBackpropFilter", routed.sum((0, 1, 2)).reshape(w.shape), **given)


PLANE = ["Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"]
VOLUME = ["Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"]
DEPTHWISE = ["DepthwiseConv2dNative" + end for end in ("", "BackpropInput", "BackpropFilter")]

SAMPLES = [
    *passes(PLANE, (2, 5, 6, 4), (3, 2, 2, 6), [2, 1], "SAME", [1, 2]),
    *passes(VOLUME, (1, 4, 3, 5, 2), (2, 2, 3, 2, 3), [2, 1, 2], "VALID", [1, 1, 1]),
    *passes(DEPTHWISE, (2, 5, 4, 3), (3, 3, 3, 2), [2, 2], "SAME", [1, 1], (3, 3, 1, 6)),
    *dilations(),
]
