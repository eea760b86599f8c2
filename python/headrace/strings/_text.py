"""Joining, cutting and searching strings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace import _array, dtypes, math, raw_ops
from headrace._array import SparseTensor
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope, renamed
from headrace.math._casts import cast


def ragged_error(what: str) -> NotImplementedError:
    """The error for a call whose result would be ragged."""
    return NotImplementedError(f"{what} is not supported: headrace leaves out ragged tensors")


def one_string(input: TensorLike, function: str) -> Tensor:
    """The input of a function whose result is dense only for a scalar."""
    tensor = convert_to_tensor(input, dtypes.string, name="input")
    if tensor.shape.ndims != 0:
        raise ragged_error(f"{function} of more than a scalar")
    return tensor


def join(inputs: Sequence[TensorLike], separator: str = "", name: str | None = None) -> Tensor:
    """Joins the corresponding strings of several tensors. Scalars are repeated."""
    return raw_ops.StringJoin(inputs=inputs, separator=separator, name=name)


def reduce_join(
    inputs: TensorLike,
    axis: TensorLike = None,
    keep_dims: bool | None = None,
    separator: str = "",
    name: str | None = None,
    reduction_indices: TensorLike = None,
    keepdims: bool | None = None,
) -> Tensor:
    """Joins along each of the axes in turn or, by default, all strings in row-major order."""
    keepdims = renamed("keepdims", keepdims, "keep_dims", keep_dims)
    axis = renamed("axis", axis, "reduction_indices", reduction_indices)
    with name_scope(name, "ReduceJoin", [inputs, axis]):
        inputs = convert_to_tensor(inputs, name="inputs")
        if axis is None and inputs.shape.ndims is None:
            axis = _array.range(_array.rank(inputs) - 1, -1, -1)
        elif axis is None:
            axis = convert_to_tensor(list(reversed(range(inputs.shape.ndims))), dtypes.int32)
        return raw_ops.ReduceJoin(
            inputs=inputs, reduction_indices=axis, keep_dims=keepdims, separator=separator
        )


def unsorted_segment_join(
    inputs: TensorLike,
    segment_ids: TensorLike,
    num_segments: TensorLike,
    separator: str = "",
    name: str | None = None,
) -> Tensor:
    """Joins, for each segment, the slices of `inputs` that have its number."""
    return raw_ops.UnsortedSegmentJoin(
        inputs=inputs,
        segment_ids=segment_ids,
        num_segments=num_segments,
        separator=separator,
        name=name,
    )


def _require_sparse(result_type: str) -> None:
    if result_type == "RaggedTensor":
        raise ragged_error("That result_type")
    if result_type != "SparseTensor":
        raise ValueError(f"result_type must be 'SparseTensor', but is {result_type!r}")


def string_split(
    source: TensorLike,
    sep: TensorLike = None,
    skip_empty: bool = True,
    delimiter: TensorLike = None,
    result_type: str = "SparseTensor",
    name: str | None = None,
) -> SparseTensor:
    """Splits each string of a vector, into a row of a sparse matrix, at any byte of `sep`.

    That is a space by default. If it is empty, the pieces are single bytes.
    """
    _require_sparse(result_type)
    sep = renamed("sep", sep, "delimiter", delimiter)
    with name_scope(name, "StringSplit", [source]):
        sep = " " if sep is None else sep
        return SparseTensor(
            *raw_ops.StringSplit(input=source, delimiter=sep, skip_empty=skip_empty)
        )


def split(
    input: TensorLike = None,
    sep: TensorLike = None,
    maxsplit: int = -1,
    result_type: str = "SparseTensor",
    source: TensorLike = None,
    name: str | None = None,
) -> SparseTensor:
    """Splits each string of a vector, into a row of a sparse matrix, as `bytes.split` does."""
    _require_sparse(result_type)
    input = renamed("input", input, "source", source)
    with name_scope(name, "StringSplit", [input]):
        sep = "" if sep is None else sep
        return SparseTensor(*raw_ops.StringSplitV2(input=input, sep=sep, maxsplit=maxsplit))


def bytes_split(input: TensorLike, name: str | None = None) -> Tensor:
    """The bytes of one string, as a vector of strings."""
    with name_scope(name, "StringsByteSplit", [input]):
        return string_split([one_string(input, "bytes_split")], "").values


def _padded(data: Tensor, pad_values: Any, count: int) -> Tensor:
    if pad_values is None:
        return data
    ends = pad_values if isinstance(pad_values, (list, tuple)) else [pad_values] * 2
    margin = _array.concat([_array.shape(data)[:-1], [count]], 0)
    return _array.concat([_array.fill(margin, ends[0]), data, _array.fill(margin, ends[1])], -1)


def ngrams(
    data: TensorLike,
    ngram_width: int | Sequence[int],
    separator: str = " ",
    pad_values: Any = None,
    padding_width: int | None = None,
    preserve_short_sequences: bool = False,
    name: str | None = None,
) -> Tensor:
    """Joins each run of `ngram_width` strings along the last axis, for one width or several.

    `pad_values` is a string to put at both ends, or one for each. With `preserve_short_sequences`,
    a sequence too short for any run is joined whole.
    """
    widths = list(ngram_width) if isinstance(ngram_width, Sequence) else [ngram_width]
    if min(widths) < 1 or (padding_width is not None and padding_width < 1):
        raise ValueError("ngram_width and padding_width must be positive")
    if padding_width is not None and pad_values is None:
        raise ValueError("padding_width needs pad_values")
    with name_scope(name, "StringNGrams", [data]):
        data = convert_to_tensor(data, dtypes.string, name="data")
        parts = []
        for width in widths:
            padded = _padded(data, pad_values, min(padding_width or width, width - 1))
            parts.append(
                join([padded[..., i : i + 1 - width or None] for i in range(width)], separator)
            )
        result = _array.concat(parts, -1)
        if not preserve_short_sequences:
            return result
        is_short = math.equal(_array.shape(result)[-1], 0) & (_array.shape(data)[-1] > 0)
        whole = reduce_join(_padded(data, pad_values, padding_width or 0), -1, True, separator)
        return _array.concat([result, whole[..., : cast(is_short, dtypes.int32)]], -1)


def substr(
    input: TensorLike, pos: TensorLike, len: TensorLike, name: str | None = None, unit: str = "BYTE"
) -> Tensor:
    """Up to `len` bytes or UTF-8 characters from `pos`, which may count from the end."""
    return raw_ops.Substr(input=input, pos=pos, len=len, unit=unit, name=name)


def length(input: TensorLike, name: str | None = None, unit: str = "BYTE") -> Tensor:
    """The length of each string, in the unit "BYTE" or "UTF8_CHAR"."""
    return raw_ops.StringLength(input=input, unit=unit, name=name)


def strip(input: TensorLike, name: str | None = None) -> Tensor:
    """Removes ASCII whitespace from both ends."""
    return raw_ops.StringStrip(input=input, name=name)


def lower(input: TensorLike, encoding: str = "", name: str | None = None) -> Tensor:
    """Lowers the case of ASCII letters or, if the encoding is "utf-8", of all."""
    return raw_ops.StringLower(input=input, encoding=encoding, name=name)


def upper(input: TensorLike, encoding: str = "", name: str | None = None) -> Tensor:
    """Raises the case of ASCII letters or, if the encoding is "utf-8", of all."""
    return raw_ops.StringUpper(input=input, encoding=encoding, name=name)


def regex_full_match(input: TensorLike, pattern: TensorLike, name: str | None = None) -> Tensor:
    """Whether the whole of each string matches a pattern in RE2's syntax."""
    is_static = isinstance(pattern, (str, bytes))
    op = raw_ops.StaticRegexFullMatch if is_static else raw_ops.RegexFullMatch
    return op(input=input, pattern=pattern, name=name)


def regex_replace(
    input: TensorLike,
    pattern: TensorLike,
    rewrite: TensorLike,
    replace_global: bool = True,
    name: str | None = None,
) -> Tensor:
    r"""Replaces every match of a pattern in RE2's syntax, or the first. \0 to \9 name groups."""
    is_static = isinstance(pattern, (str, bytes)) and isinstance(rewrite, (str, bytes))
    op = raw_ops.StaticRegexReplace if is_static else raw_ops.RegexReplace
    return op(
        input=input, pattern=pattern, rewrite=rewrite, replace_global=replace_global, name=name
    )
