"""Initializers: objects that make a variable's first value, given its shape and dtype."""

import inspect
import math
from typing import Any, TypeVar

import numpy as np

from headrace import dtypes, random, raw_ops
from headrace._array import ones, reshape, zeros
from headrace._array import slice as slice_of
from headrace._framework import DType, Tensor, TensorLike, as_dtype, constant
from headrace._variables.partitioned import PartitionInfo

_Self = TypeVar("_Self", bound="Initializer")

# The deviation of a standard normal distribution that is cut off at -2 and 2.
TRUNCATED_DEVIATION = 0.87962566103423978


class Initializer:
    """The base class. It takes each argument of `__init__` to be kept under the same name."""

    dtype: DType

    def __call__(
        self, shape: Any, dtype: Any = None, partition_info: PartitionInfo | None = None
    ) -> Tensor:
        """A tensor of this shape. With `partition_info`, that is one part of a larger variable."""
        return self._make(shape, self.dtype if dtype is None else dtype, partition_info)

    def get_config(self) -> dict[str, Any]:
        """The arguments from which `from_config` makes an equal initializer."""
        names = inspect.signature(type(self)).parameters
        config = {name: getattr(self, name) for name in names if hasattr(self, name)}
        return {key: v.name if isinstance(v, DType) else v for key, v in config.items()}

    @classmethod
    def from_config(cls: type[_Self], config: dict[str, Any]) -> _Self:
        """The initializer that `get_config` describes."""
        return cls(**config)

    def _make(self, shape: Any, dtype: Any, part: PartitionInfo | None) -> Tensor:
        raise NotImplementedError


def _float_dtype(dtype: Any) -> DType:
    checked: DType = as_dtype(dtype)
    if not checked.is_floating:
        raise ValueError(f"Expected floating point type, got {checked.name}")
    return checked


def _whole_shape(shape: Any, part: PartitionInfo | None = None) -> list[int]:
    return [int(size) for size in (shape if part is None else part.full_shape)]


class Zeros(Initializer):
    """All zeros."""

    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = as_dtype(dtype)

    def _make(self, shape: Any, dtype: Any, part: PartitionInfo | None) -> Tensor:
        return zeros(shape, dtype)


class Ones(Initializer):
    """All ones."""

    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = as_dtype(dtype)

    def _make(self, shape: Any, dtype: Any, part: PartitionInfo | None) -> Tensor:
        return ones(shape, dtype)


class Constant(Initializer):
    """The elements of `value`, the last of which repeats unless `verify_shape` forbids it."""

    def __init__(
        self, value: Any = 0, dtype: Any = dtypes.float32, verify_shape: bool = False
    ) -> None:
        if not (np.isscalar(value) or isinstance(value, list | tuple | np.ndarray)):
            raise TypeError(
                f"Invalid type for initial value: {type(value).__name__} is not a scalar, a list, "
                "a tuple or an array"
            )
        self.value = value
        self.dtype = as_dtype(dtype)
        self._verify_shape = verify_shape

    def __call__(
        self,
        shape: Any,
        dtype: Any = None,
        partition_info: PartitionInfo | None = None,
        verify_shape: bool | None = None,
    ) -> Tensor:
        dtype = self.dtype if dtype is None else dtype
        verify_shape = self._verify_shape if verify_shape is None else verify_shape
        return constant(self.value, dtype, shape, verify_shape=verify_shape)


class RandomUniform(Initializer):
    """Values spread evenly over [minval, maxval)."""

    def __init__(
        self,
        minval: TensorLike = 0,
        maxval: TensorLike = None,
        seed: int | None = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        self.minval = minval
        self.maxval = maxval
        self.seed = seed
        self.dtype = as_dtype(dtype)

    def _make(self, shape: Any, dtype: Any, part: PartitionInfo | None) -> Tensor:
        return random.uniform(shape, self.minval, self.maxval, dtype, self.seed)


class _Gaussian(Initializer):
    def __init__(
        self,
        mean: TensorLike = 0.0,
        stddev: TensorLike = 1.0,
        seed: int | None = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        self.mean = mean
        self.stddev = stddev
        self.seed = seed
        self.dtype = _float_dtype(dtype)


class RandomNormal(_Gaussian):
    """Normally distributed values."""

    def _make(self, shape: Any, dtype: Any, part: PartitionInfo | None) -> Tensor:
        return random.normal(shape, self.mean, self.stddev, dtype, self.seed)


class TruncatedNormal(_Gaussian):
    """Normally distributed values, all less than two deviations from the mean."""

    def _make(self, shape: Any, dtype: Any, part: PartitionInfo | None) -> Tensor:
        return random.truncated_normal(shape, self.mean, self.stddev, dtype, self.seed)


class UniformUnitScaling(Initializer):
    """Uniform weights that multiply the deviation of their input by `factor` (Sussillo, 2014)."""

    def __init__(
        self, factor: float = 1.0, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        self.factor = factor
        self.seed = seed
        self.dtype = _float_dtype(dtype)

    def _make(self, shape: Any, dtype: Any, part: PartitionInfo | None) -> Tensor:
        inputs = max(1, math.prod(_whole_shape(shape, part)[:-1]))
        limit = math.sqrt(3 / inputs) * self.factor
        return random.uniform(shape, -limit, limit, dtype, self.seed)


class VarianceScaling(Initializer):
    """Values of variance `scale` over the number of inputs, of outputs, or the mean of the two.

    `mode` is "fan_in", "fan_out" or "fan_avg". `distribution` is "uniform", "untruncated_normal",
    or "truncated_normal", which "normal" also means.
    """

    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: int | None = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        distribution = distribution.lower()
        if scale <= 0:
            raise ValueError(f"`scale` must be positive, not {scale}")
        if mode not in ("fan_in", "fan_out", "fan_avg"):
            raise ValueError(f"Invalid `mode` argument: {mode!r}")
        if distribution not in ("normal", "truncated_normal", "untruncated_normal", "uniform"):
            raise ValueError(f"Invalid `distribution` argument: {distribution!r}")
        self.scale = scale
        self.mode = mode
        self.distribution = distribution
        self.seed = seed
        self.dtype = _float_dtype(dtype)

    def _make(self, shape: Any, dtype: Any, part: PartitionInfo | None) -> Tensor:
        variance = self.scale / max(1, self._fan(_whole_shape(shape, part)))
        if self.distribution == "uniform":
            limit = math.sqrt(3 * variance)
            return random.uniform(shape, -limit, limit, dtype, self.seed)
        if self.distribution == "untruncated_normal":
            return random.normal(shape, 0.0, math.sqrt(variance), dtype, self.seed)
        deviation = math.sqrt(variance) / TRUNCATED_DEVIATION
        return random.truncated_normal(shape, 0.0, deviation, dtype, self.seed)

    def _fan(self, sizes: list[int]) -> float:
        if len(sizes) < 2:
            return math.prod(sizes)
        *window, inputs, outputs = sizes
        fans = {"fan_in": inputs, "fan_out": outputs, "fan_avg": (inputs + outputs) / 2}
        return math.prod(window) * fans[self.mode]


class GlorotUniform(VarianceScaling):
    """Uniform values of variance 2 / (inputs + outputs) (Glorot and Bengio, 2010)."""

    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "uniform", seed, dtype)


class GlorotNormal(VarianceScaling):
    """Truncated normal values of variance 2 / (inputs + outputs) (Glorot and Bengio, 2010)."""

    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "truncated_normal", seed, dtype)


class Orthogonal(Initializer):
    """`gain` times a random orthogonal matrix, whose rows are all axes but the last."""

    def __init__(
        self, gain: TensorLike = 1.0, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        self.gain = gain
        self.seed = seed
        self.dtype = _float_dtype(dtype)

    def _make(self, shape: Any, dtype: Any, part: PartitionInfo | None) -> Tensor:
        from headrace.linalg import matrix_transpose

        sizes = _whole_shape(shape)
        if len(sizes) < 2:
            raise ValueError(f"The tensor to initialize must have two axes or more, not {sizes}")
        rows, columns = math.prod(sizes[:-1]), sizes[-1]
        tall = random.normal([max(rows, columns), min(rows, columns)], dtype=dtype, seed=self.seed)
        q, r = raw_ops.Qr(input=tall)
        q *= raw_ops.Sign(x=raw_ops.DiagPart(input=r))  # which makes all such matrices as likely
        result: Tensor = self.gain * reshape(matrix_transpose(q) if rows < columns else q, shape)
        return result


class Identity(Initializer):
    """`gain` times an identity matrix, which need not be square."""

    def __init__(self, gain: TensorLike = 1.0, dtype: Any = dtypes.float32) -> None:
        self.gain = gain
        self.dtype = _float_dtype(dtype)

    def _make(self, shape: Any, dtype: Any, part: PartitionInfo | None) -> Tensor:
        from headrace.linalg import eye

        sizes = _whole_shape(shape, part)
        if len(sizes) != 2:
            raise ValueError(f"Identity matrix initializer needs two axes, not {sizes}")
        matrix = eye(sizes[0], sizes[1], dtype=dtype)
        if part is not None:
            matrix = slice_of(matrix, part.var_offset, shape)
        result: Tensor = self.gain * matrix
        return result
