"""The first home of the random ops whose seed is an input."""

from headrace import _lazy
from headrace.random import stateless_multinomial, stateless_truncated_normal
from headrace.random import stateless_normal as stateless_random_normal
from headrace.random import stateless_uniform as stateless_random_uniform

__all__ = [
    "stateless_multinomial",
    "stateless_random_normal",
    "stateless_random_uniform",
    "stateless_truncated_normal",
]
__dir__ = _lazy.directory(__all__)
