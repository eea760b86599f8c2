"""Every distribution: its functions, its seeded samples and, for common ones, its node counts."""

import numpy as np
from kit import add, case, data, error_of, run, static

X, Y = data((2, 3)), data((2, 3), seed=1)
A, B = data((2, 3), low=0.5, high=4), data((3,), low=1.2, high=3)
UNIT = data((4, 2, 3), low=0.05, high=0.95)
SIMPLEX = UNIT / UNIT.sum(-1, keepdims=True)
COUNTS = np.float32([[1, 0, 3], [2, 1, 1]])
TRIANGLE = data((2, 3, 3), low=0.5, high=1.5)
MOMENTS = "mean variance stddev "
TAILS = "cdf log_cdf survival_function log_survival_function "
AT_A_VALUE = (TAILS + "prob log_prob quantile").split()


def family(name, make, value, methods, *parameters, same_stream=True):
    """`make(tf.contrib.distributions, *tensors)`. With "kl" it meets one of other parameters."""

    def observe(tf):
        seen = []
        for first in (2, None):
            holes = [
                tf.placeholder(p.dtype, (first,) + p.shape[1:] if p.ndim > 1 else p.shape)
                for p in parameters
            ]
            d = make(tf.contrib.distributions, *holes)
            results = {
                m: getattr(d, m)(*[value] * (m in AT_A_VALUE))
                for m in ("prob log_prob " + methods).split()
                if m != "kl"
            }
            if "kl" in methods.split():
                other = make(tf.contrib.distributions, *[h * 1.5 for h in holes])
                results["kl"] = d.kl_divergence(other), d.cross_entropy(other)
            results["gradients"] = [
                g for g in tf.gradients(results["log_prob"], holes) if g is not None
            ]
            results["shapes"] = (
                d.batch_shape_tensor(),
                d.event_shape_tensor(),
                d.is_scalar_batch(),
                d.is_scalar_event(),
            )
            draws = d.sample([2, 2], seed=3)
            results["draws"] = draws if same_stream else tf.shape(draws)
            seen += [draws.dtype.name, str(d.batch_shape), str(d.event_shape)]
            seen.append(run(tf, results, dict(zip(holes, parameters))))
        return seen

    add(name, observe, 3e-4)


family(
    "normal", lambda d, *p: d.Normal(*p), UNIT, MOMENTS + TAILS + "quantile entropy mode kl", X, B
)
family("softplus_normal", lambda d, *p: d.NormalWithSoftplusScale(*p), UNIT, "stddev kl", X, Y)
family("laplace", lambda d, *p: d.Laplace(*p), UNIT, MOMENTS + TAILS + "entropy mode", X, B)
family("logistic", lambda d, *p: d.Logistic(*p), UNIT, MOMENTS + TAILS + "entropy mode", X, B)
family("student_t", lambda d, *p: d.StudentT(*p), UNIT[0], MOMENTS + "cdf entropy mode", A, X, B)
family("uniform", lambda d, *p: d.Uniform(*p), UNIT * 2, MOMENTS + "cdf entropy range", X / 2, B)
family("gamma", lambda d, *p: d.Gamma(*p), UNIT, MOMENTS + "cdf entropy mode kl", A, A[::-1])
family("exponential", lambda d, *p: d.Exponential(*p), UNIT, MOMENTS + TAILS + "entropy kl", A)
family("beta", lambda d, *p: d.Beta(*p), UNIT[0], MOMENTS + "cdf entropy mode kl", A, A[::-1])
family("dirichlet", lambda d, *p: d.Dirichlet(*p), SIMPLEX, MOMENTS + "covariance entropy kl", A)
family(
    "bernoulli", lambda d, *p: d.Bernoulli(*p), np.int32(UNIT > 0.5), MOMENTS + "entropy mode kl", X
)
family("categorical", lambda d, *p: d.Categorical(*p), [[0, 2], [1, 1]], "cdf entropy mode kl", X)
family("poisson", lambda d, *p: d.Poisson(*p), COUNTS, MOMENTS + "cdf mode", A)
family("poisson_of_logs", lambda d, x: d.Poisson(log_rate=x), COUNTS, "mean", X)
family(
    "multinomial",
    lambda d, x: d.Multinomial(4.0, x),
    COUNTS,
    MOMENTS + "covariance",
    X,
    same_stream=False,
)
family(
    "dirichlet_multinomial",
    lambda d, a: d.DirichletMultinomial(4.0, a),
    COUNTS,
    MOMENTS + "covariance",
    A,
)
family(
    "one_hot",
    lambda d, x: d.OneHotCategorical(x),
    np.int32([[0, 1, 0], [1, 0, 0]]),
    "entropy mode kl",
    X,
    same_stream=False,
)
family("relaxed_one_hot", lambda d, x: d.RelaxedOneHotCategorical(0.7, x), SIMPLEX, "", X)
family(
    "exp_relaxed_one_hot",
    lambda d, x: d.ExpRelaxedOneHotCategorical(0.7, x),
    np.log(SIMPLEX),
    "",
    X,
)
family("relaxed_bernoulli", lambda d, x: d.RelaxedBernoulli(0.7, x), UNIT, "cdf", X)
VECTORS = MOMENTS + "covariance entropy mode kl"
family("normal_diag", lambda d, *p: d.MultivariateNormalDiag(*p), UNIT, VECTORS, X, A)
family(
    "normal_sphere",
    lambda d, x: d.MultivariateNormalDiag(x, scale_identity_multiplier=2.0),
    UNIT,
    "mean stddev entropy",
    X,
)
family("normal_tril", lambda d, *p: d.MultivariateNormalTriL(*p), UNIT, VECTORS, X, TRIANGLE)
family(
    "normal_full",
    lambda d, x: d.MultivariateNormalFullCovariance(
        x, TRIANGLE[0] @ TRIANGLE[0].T + np.eye(3, dtype="f")
    ),
    UNIT,
    VECTORS,
    X,
)
family(
    "independent",
    lambda d, *p: d.Independent(d.Normal(*p), 1),
    UNIT,
    MOMENTS + "entropy mode",
    X,
    A,
)
family(
    "mixture",
    lambda d, w, x: d.Mixture(
        d.Categorical(w), [d.Normal(x[:, 0], 1.0), d.Laplace(x[:, 1], 2.0), d.Normal(x[:, 2], 0.5)]
    ),
    UNIT[..., 0],
    MOMENTS + "cdf entropy_lower_bound",
    Y,
    X,
    same_stream=False,
)
family(
    "mixture_same_family",
    lambda d, w, x: d.MixtureSameFamily(d.Categorical(w), d.MultivariateNormalDiag(x, B)),
    UNIT,
    MOMENTS + "covariance",
    Y,
    TRIANGLE,
    same_stream=False,
)


def counted(name, make, *calls):
    def observe(tf):
        sizes = []
        for shape in ([2, 3], [None, 3]):
            x = tf.placeholder(tf.float32, shape)
            d = make(tf.distributions, x)
            for call in (
                lambda d, x: d.sample(),
                lambda d, x: d.sample(3),
                lambda d, x: d.sample([3, 2]),
            ) + calls:
                call(d, x)
                sizes.append(len(tf.get_default_graph().get_operations()))
        return np.diff([0] + sizes)

    add("nodes_of_" + name, observe)


COMMON = (
    lambda d, x: d.entropy(),
    lambda d, x: d.kl_divergence(d),
    lambda d, x: d.mode(),
    lambda d, x: d.prob(d.sample()),
)
counted(
    "normal", lambda d, x: d.Normal(x, 1.0), *COMMON, lambda d, x: (d.mean(), d.stddev(), d.cdf(x))
)
counted("categorical", lambda d, x: d.Categorical(x), *COMMON)
counted("categorical_of_probs", lambda d, x: d.Categorical(probs=x), *COMMON)
counted("bernoulli", lambda d, x: d.Bernoulli(x), *COMMON)
counted("bernoulli_of_probs", lambda d, x: d.Bernoulli(probs=x), *COMMON)
for kind in ("Uniform", "Beta", "Gamma", "Laplace"):
    counted(kind.lower(), lambda d, x, k=kind: getattr(d, k)(x, x))
for kind in ("Exponential", "Dirichlet"):
    counted(kind.lower(), lambda d, x, k=kind: getattr(d, k)(x))


@case(tol=1e-7)
def the_tails_of_the_normal(tf):
    d = tf.distributions.Normal(np.float64(0), np.float64(1))
    chances = tf.constant(np.float64([0, 1e-200, 1e-9, 0.3, 0.5, 0.999, 1]))
    logs = d.log_cdf(np.float64([-40, -11, -9, 0, 3]))
    return run(
        tf, [d.quantile(chances), tf.unstack(logs), tf.gradients(d.quantile(chances[3:6]), chances)]
    )


@case
def a_subclass_with_a_divergence(tf):
    class Point(tf.distributions.Distribution):
        def __init__(self, at):
            self.at = tf.constant(at)
            super().__init__(
                tf.float32,
                tf.distributions.NOT_REPARAMETERIZED,
                False,
                True,
                {"at": at},
                [self.at],
                "Point",
            )

        def _sample_n(self, n, seed=None):
            return tf.fill([n], self.at)

        def _prob(self, x):
            return tf.cast(tf.equal(x, self.at), tf.float32)

        def _stddev(self):
            return self.at

    class Shifted(tf.distributions.Normal):
        def __init__(self, by):
            super().__init__(by + 1.0, 1.0)

    register = tf.distributions.RegisterKL(Point, tf.distributions.Normal)
    register(lambda a, b, name: -b.log_prob(a.at))
    point = Point(2.0)
    values = [
        point.sample([2, 1]),
        point.log_prob(2.0),
        point.copy(at=3.0).variance(),
        point.kl_divergence(Shifted(0.5)),
    ]
    errors = [
        error_of(f) for f in (point.mean, lambda: point.kl_divergence(point), lambda: register(len))
    ]
    shapes = {k: v.as_list() for k, v in tf.distributions.Normal.param_static_shapes([4]).items()}
    return run(tf, values), errors, point.name, shapes


@case
def bad_arguments(tf):
    d, hole = tf.contrib.distributions, tf.placeholder(tf.float32, [2])

    def fed(tensor):
        return run(tf, tensor, {hole: [-1, 0.5]})

    return [
        error_of(f)
        for f in (
            lambda: d.Normal(0, 1),
            lambda: d.Bernoulli(),
            lambda: d.Categorical(X, X),
            lambda: d.Categorical(1.0),
            lambda: d.Poisson(),
            lambda: d.Mixture(d.Categorical(B), [d.Normal(0.0, 1.0)]),
            lambda: d.MultivariateNormalTriL(),
            lambda: d.percentile(X, 50, interpolation="linear"),
            lambda: d.fill_triangular([1.0, 2.0]),
            lambda: fed(d.Normal(0.0, hole, validate_args=True).mean()),
            lambda: fed(d.Categorical(probs=hole + 1, validate_args=True).sample()),
            lambda: fed(d.Beta(1.0, 2.0, validate_args=True).prob(hole)),
            lambda: fed(d.Gamma(hole + 1.5, 1.0, allow_nan_stats=False).mode()),
            lambda: fed(
                d.kl_divergence(d.Gamma(1.0, hole), d.Gamma(1.0, 1.0), allow_nan_stats=False)
            ),
        )
    ]


@case
def functions(tf):
    d = tf.contrib.distributions
    results = [
        d.percentile(UNIT, q, axis, way, keep)
        for q in (0, 30, 50, 100)
        for way in ("lower", "higher", None)
        for axis, keep in ((None, False), (0, True), ([0, -1], False))
    ]
    results += [d.fill_triangular(UNIT.reshape(4, 6), upper) for upper in (False, True)]
    results.append(d.softplus_inverse([1e-10, 0.5, 200.0]))
    return [static(r) for r in results], run(tf, results)
