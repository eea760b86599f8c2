"""The standard normal distribution function, its logarithm and its inverse."""

from math import log, sqrt, tau

from headrace import _array, dtypes, math
from headrace._framework import Tensor, constant
from headrace.distributions._family import Formula
from headrace.math._casts import cast_dense
from headrace.math._clipping import clip_by_value

HALF_LOG_TAU = 0.5 * log(tau)

_FAR_TAIL = -10.0  # below this, the function itself is about to underflow in float32


def ndtr(z: Tensor) -> Formula:
    """P(Z <= z)."""
    half_root = constant(sqrt(0.5), z.dtype)
    w = z * half_root
    size = math.abs(w)
    central, near = size < half_root, 1.0 + math.erf(w)
    far = _array.where_v2(w > 0.0, 2.0 - math.erfc(size), math.erfc(size))
    return 0.5 * _array.where_v2(central, near, far)


def log_ndtr(z: Tensor) -> Formula:
    """log P(Z <= z). Each branch sees only its own range, so that no gradient is NaN."""
    upper = math.log1p(-ndtr(-_array.where_v2(z > 0, z, _array.zeros_like(z))))
    middle = math.log(ndtr(clip_by_value(z, _FAR_TAIL, 0.0)))
    depth = -math.minimum(z, _FAR_TAIL)
    fraction = depth  # Laplace's continued fraction for the density over the tail
    for term in range(8, 0, -1):
        fraction = depth + term / fraction
    lower = -0.5 * math.square(depth) - HALF_LOG_TAU - math.log(fraction)
    return _array.where_v2(z > 0, upper, _array.where_v2(z > _FAR_TAIL, middle, lower))


def ndtri(p: Tensor) -> Formula:
    """The z at which `ndtr` is p, by Newton's method on the logarithm of the nearer tail."""
    wide = cast_dense(p, dtypes.float64)
    is_low = wide < 0.5
    tail = _array.where_v2(is_low, wide, 1.0 - wide)
    is_inside = tail > 0
    target = math.log(_array.where_v2(is_inside, tail, _array.ones_like(tail) / 2))
    z = -math.sqrt(-2.0 * target)
    for _ in range(6):
        z = _array.stop_gradient(z)  # the last step alone has the exact derivative
        reached = log_ndtr(z)
        z += (target - reached) * math.exp(reached + 0.5 * math.square(z) + HALF_LOG_TAU)
    z = _array.where_v2(is_inside, z, constant(-float("inf"), z.dtype))
    return cast_dense(_array.where_v2(is_low, z, -z), p.dtype)
