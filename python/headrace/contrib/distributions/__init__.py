"""`tf.distributions`, and more of their kind."""

from headrace import _lazy
from headrace.distributions import Distribution, ReparameterizationType, FULLY_REPARAMETERIZED, NOT_REPARAMETERIZED, Bernoulli, Categorical, DirichletMultinomial, Multinomial, RegisterKL, kl_divergence, Beta, Dirichlet, Exponential, Gamma, Laplace, Normal, StudentT, Uniform
from headrace.contrib.distributions._compound import Independent, Mixture, MixtureSameFamily
from headrace.contrib.distributions._functions import fill_triangular, percentile, softplus_inverse
from headrace.contrib.distributions._multivariate import MultivariateNormalDiag, MultivariateNormalFullCovariance, MultivariateNormalTriL
from headrace.contrib.distributions._one_hot import ExpRelaxedOneHotCategorical, OneHotCategorical, RelaxedBernoulli, RelaxedOneHotCategorical
from headrace.contrib.distributions._scalars import Logistic, Poisson

__all__ = ['Bernoulli', 'Beta', 'Categorical', 'Dirichlet', 'DirichletMultinomial', 'Distribution', 'ExpRelaxedOneHotCategorical', 'Exponential', 'FULLY_REPARAMETERIZED', 'Gamma', 'Independent', 'Laplace', 'Logistic', 'Mixture', 'MixtureSameFamily', 'Multinomial', 'MultivariateNormalDiag', 'MultivariateNormalFullCovariance', 'MultivariateNormalTriL', 'NOT_REPARAMETERIZED', 'Normal', 'OneHotCategorical', 'Poisson', 'RegisterKL', 'RelaxedBernoulli', 'RelaxedOneHotCategorical', 'ReparameterizationType', 'StudentT', 'Uniform', 'fill_triangular', 'kl_divergence', 'percentile', 'softplus_inverse']
__dir__ = _lazy.directory(__all__)

