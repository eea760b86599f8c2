"""Stateless samplers, and the ops that pass a value through a check."""

import numpy as np
from sample import Sample, uniform

SHAPE, SEED = np.int32([3]), np.int64([1, -2])
X = uniform(2, 3)

# The random values are those of TensorFlow 1.15.
SAMPLES = [
    Sample("StatelessRandomUniform", [0.7476804, 0.7566257, 0.8433104], shape=SHAPE, seed=SEED),
    Sample("StatelessRandomNormal", [-0.7619396, 0.0317381, 0.5835484], shape=SHAPE, seed=SEED),
    Sample("StatelessTruncatedNormal", [-0.7619396, 0.0317381, 0.5835484], shape=SHAPE, seed=SEED),
    Sample(
        "StatelessRandomUniformInt",
        [65, 91, 55],
        shape=SHAPE,
        seed=SEED,
        minval=np.array(-5),
        maxval=np.array(99),
    ),
    Sample(
        "StatelessMultinomial",
        [[8, 6, 6], [3, 0, 0]],
        logits=np.zeros([2, 9]),
        num_samples=3,
        seed=SEED,
    ),
    Sample("CheckNumerics", X, tensor=X, message="x"),
    Sample("Print", X, input=X, data=[SEED], first_n=0),
]
