"""Maxima and averages over windows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace import dtypes, raw_ops
from headrace._array.support import call
from headrace._framework import DType, Tensor, TensorLike, convert_to_tensor, name_scope, renamed
from headrace.nn._dilation import with_space_to_batch
from headrace.nn._windows import Row, Sizes, by_axis, full_format, spatial_axes, strides_and_rates


def _pool(
    kind: str,
    count: int,
    images: TensorLike,
    ksize: Sizes,
    strides: Sizes,
    padding: str,
    data_format: str | None,
    name: str,
) -> Tensor:
    """Pool over `count` axes, in the name scope `name`. `kind` is "MaxPool" or "AvgPool"."""
    if count == 1:
        row = Row(data_format)
        sizes, steps = row.by_axis(ksize, "ksize"), row.by_axis(strides, "strides")
        return row.apply(
            lambda x: _pool(kind, 2, x, sizes, steps, padding, row.data_format, name), images
        )
    op = kind + "3D" if count == 3 else kind
    return call(
        op,
        **{"value" if op == "AvgPool" else "input": images},
        ksize=by_axis(ksize, count, data_format, "ksize"),
        strides=by_axis(strides, count, data_format, "strides"),
        padding=padding,
        data_format=data_format,
        name=name,
    )


def _scoped_pool(
    kind: str, count: int, default_name: str, name: str | None, images: TensorLike, *window: Any
) -> Tensor:
    ksize, strides, padding, data_format = window
    with name_scope(name, default_name, [images]) as scope:
        return _pool(kind, count, images, ksize, strides, padding, data_format, scope)


def _count_spatial_axes(images: TensorLike, data_format: str | None) -> int:
    shape = getattr(images, "shape", None)
    if shape is None or getattr(shape, "rank", 0) is None:
        if data_format is None:
            raise ValueError("Either the input's rank or data_format must be known")
        shape = data_format
    return len(full_format(data_format, len(shape) - 2)) - 2


def max_pool(
    value: TensorLike,
    ksize: Sizes,
    strides: Sizes,
    padding: str,
    data_format: str | None = "NHWC",
    name: str | None = None,
    input: TensorLike = None,
) -> Tensor:
    """The maximum of each window of images."""
    value = renamed("input", input, "value", value)
    return _scoped_pool("MaxPool", 2, "MaxPool", name, value, ksize, strides, padding, data_format)


def max_pool1d(
    input: TensorLike,
    ksize: Sizes,
    strides: Sizes,
    padding: str,
    data_format: str | None = "NWC",
    name: str | None = None,
) -> Tensor:
    """The maximum of each window of sequences."""
    return _scoped_pool(
        "MaxPool", 1, "MaxPool1d", name, input, ksize, strides, padding, data_format
    )


def max_pool2d(
    input: TensorLike,
    ksize: Sizes,
    strides: Sizes,
    padding: str,
    data_format: str | None = "NHWC",
    name: str | None = None,
) -> Tensor:
    """The maximum of each window of images."""
    return _scoped_pool(
        "MaxPool", 2, "MaxPool2d", name, input, ksize, strides, padding, data_format
    )


def max_pool3d(
    input: TensorLike,
    ksize: Sizes,
    strides: Sizes,
    padding: str,
    data_format: str | None = "NDHWC",
    name: str | None = None,
) -> Tensor:
    """The maximum of each window of volumes."""
    return _scoped_pool(
        "MaxPool", 3, "MaxPool3D", name, input, ksize, strides, padding, data_format
    )


def max_pool_v2(
    input: TensorLike,
    ksize: Sizes,
    strides: Sizes,
    padding: str,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """`max_pool` in as many dimensions as the input has."""
    function = (max_pool1d, max_pool, max_pool3d)[_count_spatial_axes(input, data_format) - 1]
    return function(input, ksize, strides, padding, data_format, name)


def avg_pool(
    value: TensorLike,
    ksize: Sizes,
    strides: Sizes,
    padding: str,
    data_format: str | None = "NHWC",
    name: str | None = None,
    input: TensorLike = None,
) -> Tensor:
    """The mean of each window of images. Padding does not count."""
    value = renamed("input", input, "value", value)
    return _scoped_pool("AvgPool", 2, "AvgPool", name, value, ksize, strides, padding, data_format)


def avg_pool1d(
    input: TensorLike,
    ksize: Sizes,
    strides: Sizes,
    padding: str,
    data_format: str | None = "NWC",
    name: str | None = None,
) -> Tensor:
    """The mean of each window of sequences. Padding does not count."""
    return _scoped_pool(
        "AvgPool", 1, "AvgPool1D", name, input, ksize, strides, padding, data_format
    )


def avg_pool3d(
    input: TensorLike,
    ksize: Sizes,
    strides: Sizes,
    padding: str,
    data_format: str | None = "NDHWC",
    name: str | None = None,
) -> Tensor:
    """The mean of each window of volumes. Padding does not count."""
    return _scoped_pool(
        "AvgPool", 3, "AvgPool3D", name, input, ksize, strides, padding, data_format
    )


def avg_pool_v2(
    input: TensorLike,
    ksize: Sizes,
    strides: Sizes,
    padding: str,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """`avg_pool` in as many dimensions as the input has."""
    function = (avg_pool1d, avg_pool, avg_pool3d)[_count_spatial_axes(input, data_format) - 1]
    return function(input, ksize, strides, padding, data_format, name)


def pool(
    input: TensorLike,
    window_shape: Sequence[int],
    pooling_type: str,
    padding: str,
    dilation_rate: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Sequence[int] | None = None,
) -> Tensor:
    """Pooling of type "MAX" or "AVG" in one to three dimensions, with optional dilation."""
    if pooling_type not in ("MAX", "AVG"):
        raise ValueError(f"pooling_type must be 'MAX' or 'AVG', but is {pooling_type!r}")
    count = len(window_shape)
    layout = full_format(data_format, count)
    dilation_rate = renamed("dilations", dilations, "dilation_rate", dilation_rate)
    steps, rates = strides_and_rates(count, strides, dilation_rate)
    if padding == "SAME" and max(rates) > 1:
        raise ValueError("A dilated window needs VALID padding")
    if any(step > size for step, size in zip(steps, window_shape, strict=True)):
        raise ValueError(f"The strides {steps} must not exceed the window {window_shape}")
    with name_scope(name, f"{pooling_type.lower()}_pool", [input]) as scope:
        input = convert_to_tensor(input, name="input")
        kind = f"{pooling_type.title()}Pool"

        def undilated(images: Tensor, _: int, padding: str) -> Tensor:
            return _pool(kind, count, images, window_shape, steps, padding, layout, scope)

        axes = spatial_axes(count, layout)
        return with_space_to_batch(input, rates, padding, undilated, window_shape, axes, layout)


def max_pool_with_argmax(
    input: TensorLike,
    ksize: Sizes,
    strides: Sizes,
    padding: str,
    data_format: str = "NHWC",
    Targmax: DType | None = None,
    name: str | None = None,
    output_dtype: DType | None = None,
    include_batch_in_index: bool = False,
) -> Any:
    """`max_pool`, and where each maximum lies in its flattened image or batch."""
    if data_format != "NHWC":
        raise ValueError(f"data_format must be 'NHWC', but is {data_format!r}")
    return raw_ops.MaxPoolWithArgmax(
        input=input,
        ksize=by_axis(ksize, 2, data_format, "ksize"),
        strides=by_axis(strides, 2, data_format, "strides"),
        padding=padding,
        Targmax=renamed("output_dtype", output_dtype, "Targmax", Targmax) or dtypes.int64,
        include_batch_in_index=include_batch_in_index,
        name=name,
    )


def fractional_max_pool(
    value: TensorLike,
    pooling_ratio: Sequence[float],
    pseudo_random: bool = False,
    overlapping: bool = False,
    deterministic: bool = False,
    seed: int = 0,
    seed2: int = 0,
    name: str | None = None,
) -> Any:
    """The maxima of windows of random sizes, and where the windows' rows and columns start."""
    return raw_ops.FractionalMaxPool(
        value=value,
        pooling_ratio=pooling_ratio,
        pseudo_random=pseudo_random,
        overlapping=overlapping,
        deterministic=deterministic,
        seed=seed,
        seed2=seed2,
        name=name,
    )


def fractional_avg_pool(
    value: TensorLike,
    pooling_ratio: Sequence[float],
    pseudo_random: bool = False,
    overlapping: bool = False,
    deterministic: bool = False,
    seed: int = 0,
    seed2: int = 0,
    name: str | None = None,
) -> Any:
    """The means of windows of random sizes, and where the windows' rows and columns start."""
    return raw_ops.FractionalAvgPool(
        value=value,
        pooling_ratio=pooling_ratio,
        pseudo_random=pseudo_random,
        overlapping=overlapping,
        deterministic=deterministic,
        seed=seed,
        seed2=seed2,
        name=name,
    )
