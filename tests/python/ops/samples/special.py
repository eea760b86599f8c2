"""The special functions, against the cases that have closed forms or quick series."""

import math

import numpy as np
from sample import Sample, signed, uniform

X = signed(2, 3)
POSITIVE = uniform(3, low=0.5, high=4)
FRACTIONS = uniform(3)
ORDERS = np.array([[1.0], [2.0]])
EULER = np.euler_gamma
APERY = 1.2020569031595942  # zeta(3)
UPPER_GAMMA = np.exp(-POSITIVE) * np.array([np.ones(3), 1 + POSITIVE])


def bessel_i1e(x):
    terms = ((x / 2) ** (2 * k + 1) / math.factorial(k) / math.factorial(k + 1) for k in range(15))
    return sum(terms) * np.exp(-abs(x))


def lower_gamma(a, x):
    return np.exp(-x) * sum(x ** (a + k) / math.gamma(a + k + 1) for k in range(40))


SAMPLES = [
    Sample("Erfc", np.vectorize(math.erfc), x=X),
    Sample("Lgamma", np.vectorize(math.lgamma), x=X),
    Sample("Digamma", [-EULER, 1 - EULER, 2 - EULER - math.log(4)], x=np.array([1, 2, -0.5])),
    Sample("BesselI0e", lambda x: np.i0(x) * np.exp(-abs(x)), x=X),
    Sample("BesselI1e", bessel_i1e, x=X),
    Sample("BesselI1e", 0, x=np.float64(0)).varying("x", order=1),
    Sample("Igamma", 1 - UPPER_GAMMA, a=ORDERS, x=POSITIVE),
    Sample("Igammac", UPPER_GAMMA, a=ORDERS, x=POSITIVE),
    Sample(
        "IgammaGradA",
        lambda a, x: (lower_gamma(a + 1e-5, x) - lower_gamma(a - 1e-5, x)) / 2e-5,
        a=np.float64(1.5),
        x=POSITIVE,
    ).within(1e-8),
    Sample("Polygamma", [[np.pi**2 / 6], [-2 * APERY]], a=ORDERS, x=np.ones(1)).varying("x"),
    Sample(
        "Zeta",
        [[np.pi**2 / 6, np.pi**2 / 2 + 4], [APERY, 7 * APERY - 8]],
        x=ORDERS + 1,
        q=np.array([1, -0.5]),
    ).varying("q"),
    Sample("Betainc", FRACTIONS**POSITIVE, a=POSITIVE, b=np.float64(1), x=FRACTIONS).varying("x"),
    Sample("Betainc", 1 - 0.7**POSITIVE, a=np.ones(3), b=POSITIVE, x=np.float64(0.3)).varying("x"),
]
