"""Probability distributions: samples, densities, statistics and divergences."""

from headrace import _lazy
from headrace.distributions._base import (
    FULLY_REPARAMETERIZED,
    NOT_REPARAMETERIZED,
    Distribution,
    ReparameterizationType,
)
from headrace.distributions._choices import Bernoulli, Categorical
from headrace.distributions._counts import DirichletMultinomial, Multinomial
from headrace.distributions._divergence import RegisterKL, kl_divergence
from headrace.distributions._gamma import Beta, Dirichlet, Exponential, Gamma
from headrace.distributions._real import Laplace, Normal, StudentT, Uniform

__all__ = [
    "FULLY_REPARAMETERIZED",
    "NOT_REPARAMETERIZED",
    "Bernoulli",
    "Beta",
    "Categorical",
    "Dirichlet",
    "DirichletMultinomial",
    "Distribution",
    "Exponential",
    "Gamma",
    "Laplace",
    "Multinomial",
    "Normal",
    "RegisterKL",
    "ReparameterizationType",
    "StudentT",
    "Uniform",
    "kl_divergence",
]
__dir__ = _lazy.directory(__all__)
