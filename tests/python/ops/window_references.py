"""Windowed ops in plain NumPy, for images whose channels come last."""

import numpy as np


def _paddings(sizes, taps, strides, rates, padding):
    if not isinstance(padding, str):
        return [tuple(pair) for pair in padding[1:-1]]
    totals = [
        max((-(-n // s) - 1) * s + (k - 1) * r + 1 - n, 0) if padding == "SAME" else 0
        for n, k, s, r in zip(sizes, taps, strides, rates, strict=True)
    ]
    return [(total // 2, total - total // 2) for total in totals]


def windows(x, taps, strides, padding, rates=None, fill=0):
    """An array of shape [batch, positions..., taps, channels]."""
    count = len(taps)
    rates = rates or [1] * count
    paddings = _paddings(x.shape[1:-1], taps, strides, rates, padding)
    x = np.pad(x, [(0, 0), *paddings, (0, 0)], constant_values=fill)
    extents = [(k - 1) * r + 1 for k, r in zip(taps, rates, strict=True)]
    view = np.lib.stride_tricks.sliding_window_view(x, extents, range(1, count + 1))
    view = view[tuple(slice(None, None, step) for step in (1, *strides, 1, *rates))]
    return np.swapaxes(view.reshape(*view.shape[: count + 2], np.prod(taps)), -1, -2)


def scatter(values, shape, *window):
    """The transpose of `windows`."""
    size = int(np.prod(shape))
    places = windows(np.arange(size).reshape(shape), *window, fill=size)
    values = np.broadcast_to(values, places.shape)
    return np.bincount(places.ravel(), values.ravel(), size + 1)[:size].reshape(shape)


def _grouped(patches, inputs):
    return patches.reshape(-1, patches.shape[-2], patches.shape[-1] // inputs, inputs)


def convolve(x, w, strides, padding, rates=None):
    patches = windows(x, w.shape[:-2], strides, padding, rates)
    grouped = _grouped(patches, w.shape[-2])
    filters = w.reshape(-1, w.shape[-2], grouped.shape[2], w.shape[-1] // grouped.shape[2])
    y = np.einsum("ptgi,tigo->pgo", grouped, filters, optimize=True)
    return y.reshape(*patches.shape[:-2], w.shape[-1])


def to_filter(x, shape, dy, strides, padding, rates=None):
    grouped = _grouped(windows(x, shape[:-2], strides, padding, rates), shape[-2])
    dy = dy.reshape(len(grouped), grouped.shape[2], -1)
    return np.einsum("ptgi,pgo->tigo", grouped, dy, optimize=True).reshape(shape)


def to_input(shape, w, dy, strides, padding, rates=None):
    groups = shape[-1] // w.shape[-2]
    filters = w.reshape(-1, w.shape[-2], groups, w.shape[-1] // groups)
    patches = np.einsum(
        "pgo,tigo->ptgi", dy.reshape(-1, *filters.shape[2:]), filters, optimize=True
    )
    patches = patches.reshape(*dy.shape[:-1], -1, shape[-1])
    return scatter(patches, shape, w.shape[:-2], strides, padding, rates)


def max_pool(x, *window):
    return windows(x.astype(float), *window, fill=-np.inf).max(-2)


def avg_pool(x, *window):
    return windows(x, *window).sum(-2) / windows(np.ones_like(x), *window).sum(-2)


def avg_pool_grad(shape, dy, *window):
    return scatter((dy / windows(np.ones(shape), *window).sum(-2))[..., None, :], shape, *window)


def at_maxima(x, values, *window):
    """The elements of `values` that lie where each window of `x` has its first maximum."""
    best = windows(x.astype(float), *window, fill=-np.inf).argmax(-2)[..., None, :]
    return np.take_along_axis(windows(values, *window), best, -2)[..., 0, :]


def argmax(x, *window):
    return at_maxima(x, np.arange(x.size).reshape(x.shape), *window)


def max_pool_grad(x, dy, *window):
    return np.bincount(argmax(x, *window).ravel(), dy.ravel(), x.size).reshape(x.shape)


def batch_norm(x, scale, offset, epsilon):
    return (x - x.mean((0, 1, 2))) / np.sqrt(x.var((0, 1, 2)) + epsilon) * scale + offset


def batch_norm_grad(dy, x, scale, epsilon):
    axes = (0, 1, 2)
    normal = batch_norm(x, 1, 0, epsilon)
    residue = dy - dy.mean(axes) - normal * (dy * normal).mean(axes)
    return residue * scale / np.sqrt(x.var(axes) + epsilon), (dy * normal).sum(axes), dy.sum(axes)


def _near(x, radius):
    channels = np.arange(x.shape[-1])
    return x @ (abs(channels - channels[:, None]) <= radius)


def lrn(x, depth_radius, bias, alpha, beta):
    return x * (bias + alpha * _near(x * x, depth_radius)) ** -beta


def lrn_grad(dy, x, depth_radius, bias, alpha, beta):
    base = bias + alpha * _near(x * x, depth_radius)
    return dy * base**-beta - 2 * alpha * beta * x * _near(
        dy * x * base ** (-beta - 1), depth_radius
    )
