"""Initializers of variables, under their short names."""

from headrace._lookup import tables_initializer
from headrace._variables import global_variables_initializer as global_variables
from headrace._variables import local_variables_initializer as local_variables
from headrace._variables import variables_initializer as variables
from headrace._variables.initializers import Constant as constant
from headrace._variables.initializers import GlorotNormal as glorot_normal
from headrace._variables.initializers import GlorotUniform as glorot_uniform
from headrace._variables.initializers import Identity as identity
from headrace._variables.initializers import Ones as ones
from headrace._variables.initializers import Orthogonal as orthogonal
from headrace._variables.initializers import RandomNormal as random_normal
from headrace._variables.initializers import RandomUniform as random_uniform
from headrace._variables.initializers import TruncatedNormal as truncated_normal
from headrace._variables.initializers import UniformUnitScaling as uniform_unit_scaling
from headrace._variables.initializers import VarianceScaling as variance_scaling
from headrace._variables.initializers import Zeros as zeros

__all__ = [
    "constant",
    "global_variables",
    "glorot_normal",
    "glorot_uniform",
    "he_normal",
    "he_uniform",
    "identity",
    "lecun_normal",
    "lecun_uniform",
    "local_variables",
    "ones",
    "orthogonal",
    "random_normal",
    "random_uniform",
    "tables_initializer",
    "truncated_normal",
    "uniform_unit_scaling",
    "variables",
    "variance_scaling",
    "zeros",
]


def he_normal(seed: int | None = None) -> variance_scaling:
    """Truncated normal values of variance 2 / inputs (He et al., 2015)."""
    return variance_scaling(2.0, "fan_in", "truncated_normal", seed)


def he_uniform(seed: int | None = None) -> variance_scaling:
    """Uniform values of variance 2 / inputs (He et al., 2015)."""
    return variance_scaling(2.0, "fan_in", "uniform", seed)


def lecun_normal(seed: int | None = None) -> variance_scaling:
    """Truncated normal values of variance 1 / inputs (LeCun et al., 1998)."""
    return variance_scaling(1.0, "fan_in", "truncated_normal", seed)


def lecun_uniform(seed: int | None = None) -> variance_scaling:
    """Uniform values of variance 1 / inputs (LeCun et al., 1998)."""
    return variance_scaling(1.0, "fan_in", "uniform", seed)
