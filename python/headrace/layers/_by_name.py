"""Activations, initializers and regularizers, which a layer also takes by their Keras names."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from headrace import _array, math, raw_ops
from headrace import initializers as short_names
from headrace._framework import Tensor, constant
from headrace._variables import initializers
from headrace.math._clipping import clip_by_value

Function = Callable[..., Any]

_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805
_DEFAULT_PENALTY = 0.01
_DEFAULT_SPREAD = 0.05


def linear(x: Any) -> Any:
    """`x` itself."""
    return x


def relu(x: Any) -> Any:
    """The greater of `x` and zero."""
    return raw_ops.Relu(features=x)


def elu(x: Any) -> Any:
    """`x` where it is positive, and otherwise exp(x) - 1."""
    return raw_ops.Elu(features=x)


def selu(x: Any) -> Any:
    """`elu`, scaled to keep a mean of 0 and a variance of 1 (Klambauer et al., 2017)."""
    y = elu(x)
    return _SELU_SCALE * _array.where(x > 0, y, _SELU_ALPHA * y)


def exponential(x: Any) -> Any:
    """e to the power of `x`."""
    return math.exp(x)


def hard_sigmoid(x: Any) -> Any:
    """0.2 x + 0.5, clipped to [0, 1]."""
    slope, offset = constant(0.2, x.dtype), constant(0.5, x.dtype)
    return clip_by_value(math.add(math.multiply(x, slope), offset), 0.0, 1.0)


def softmax(x: Any) -> Any:
    """The softmax over the last axis."""
    if x.shape.ndims == 2:
        return math.softmax(x)
    powers = math.exp(x - math.reduce_max(x, -1, keepdims=True))
    return powers / math.reduce_sum(powers, -1, keepdims=True)


def _penalty(*measures: Function) -> Function:
    def penalty(x: Tensor) -> Any:
        return sum((_DEFAULT_PENALTY * math.reduce_sum(f(x)) for f in measures), 0.0)

    return penalty


_ACTIVATIONS: dict[str, Function] = {
    **{f.__name__: f for f in (linear, relu, elu, selu, exponential, hard_sigmoid, softmax)},
    **{name: getattr(math, name) for name in ("sigmoid", "softplus", "softsign", "tanh")},
}
_REGULARIZERS = {
    "l1": _penalty(math.abs),
    "l2": _penalty(math.square),
    "l1_l2": _penalty(math.abs, math.square),
}
_UNIFORM = functools.partial(
    initializers.RandomUniform, minval=-_DEFAULT_SPREAD, maxval=_DEFAULT_SPREAD
)
_NORMAL = functools.partial(initializers.RandomNormal, stddev=_DEFAULT_SPREAD)
_TRUNCATED = functools.partial(initializers.TruncatedNormal, stddev=_DEFAULT_SPREAD)
_BY_SYNONYMS: dict[str, Function] = {
    "Zeros zeros zero": initializers.Zeros,
    "Ones ones one": initializers.Ones,
    "Constant constant": initializers.Constant,
    "Identity identity": initializers.Identity,
    "Orthogonal orthogonal": initializers.Orthogonal,
    "GlorotNormal glorot_normal": initializers.GlorotNormal,
    "GlorotUniform glorot_uniform": initializers.GlorotUniform,
    "RandomUniform random_uniform uniform": _UNIFORM,
    "RandomNormal random_normal normal": _NORMAL,
    "TruncatedNormal truncated_normal": _TRUNCATED,
    "VarianceScaling": initializers.VarianceScaling,
    "he_normal": short_names.he_normal,
    "he_uniform": short_names.he_uniform,
    "lecun_normal": short_names.lecun_normal,
    "lecun_uniform": short_names.lecun_uniform,
}
_INITIALIZERS = {name: make for names, make in _BY_SYNONYMS.items() for name in names.split()}


def _found(kind: str, table: Mapping[str, Function], value: Any) -> Any:
    if value is None or callable(value):
        return value
    if not isinstance(value, str):
        raise ValueError(f"Could not interpret {kind} identifier: {value!r}")
    if value not in table:
        raise ValueError(f"Unknown {kind}: {value}. The known ones are {', '.join(sorted(table))}")
    return table[value]


def activation(value: Any) -> Function:
    """A function, from itself or its name. None stands for `linear`."""
    function: Function = _found("activation function", _ACTIVATIONS, value) or linear
    return function


def regularizer(value: Any) -> Any:
    """A function or None, from itself or its name."""
    return _found("regularizer", _REGULARIZERS, value)


def initializer(value: Any) -> Any:
    """An initializer or None, from itself, its name or what `described` made of it."""
    if isinstance(value, Mapping):
        return _found("initializer", _INITIALIZERS, value["class_name"])(**value["config"])
    found = _found("initializer", _INITIALIZERS, value)
    return found() if isinstance(value, str) else found


def described(value: Any) -> Any:
    """An argument of a layer, as `get_config` gives it."""
    if isinstance(value, initializers.Initializer):
        return {"class_name": type(value).__name__, "config": value.get_config()}
    name = getattr(value, "__name__", None)
    return name if name in _ACTIVATIONS else value
