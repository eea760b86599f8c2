"""Arithmetic, comparisons, elementary functions and activations."""

import math

import numpy as np
from sample import Sample, signed, uniform

X, Y = signed(2, 3), signed(3)
FRACTIONS = uniform(2, 3)
DY = signed(2, 3, seed=1)
EDGES = np.array([0.5, -np.inf, np.nan, np.inf, -2.5])
FLAGS = np.array([[True], [False]])
SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def elu(x, alpha=1):
    return np.where(x > 0, x, alpha * np.expm1(x))


ANYWHERE = {
    "Abs": np.abs,
    "Asinh": np.arcsinh,
    "Atan": np.arctan,
    "Ceil": np.ceil,
    "Cos": np.cos,
    "Cosh": np.cosh,
    "Erf": np.vectorize(math.erf),
    "Exp": np.exp,
    "Expm1": np.expm1,
    "Floor": np.floor,
    "Inv": np.reciprocal,
    "Neg": np.negative,
    "Reciprocal": np.reciprocal,
    "Rint": np.rint,
    "Round": np.round,
    "Sigmoid": sigmoid,
    "Sign": np.sign,
    "Sin": np.sin,
    "Sinh": np.sinh,
    "Square": np.square,
    "Tanh": np.tanh,
}
OF_FRACTIONS = {
    "Acos": np.arccos,
    "Asin": np.arcsin,
    "Atanh": np.arctanh,
    "Log": np.log,
    "Log1p": np.log1p,
    "Rsqrt": lambda x: x**-0.5,
    "Sqrt": np.sqrt,
    "Tan": np.tan,
}
BINARY = {
    "Add": np.add,
    "AddV2": np.add,
    "Div": np.divide,
    "DivNoNan": np.divide,
    "FloorDiv": np.floor_divide,
    "FloorMod": np.mod,
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "Mod": np.fmod,
    "Mul": np.multiply,
    "MulNoNan": np.multiply,
    "RealDiv": np.divide,
    "SquaredDifference": lambda x, y: (x - y) ** 2,
    "Sub": np.subtract,
    "TruncateMod": np.fmod,
    "Xdivy": np.divide,
}
COMPARISONS = {
    "Equal": np.equal,
    "Greater": np.greater,
    "GreaterEqual": np.greater_equal,
    "Less": np.less,
    "LessEqual": np.less_equal,
    "NotEqual": np.not_equal,
}
ACTIVATIONS = {
    "Elu": elu,
    "LeakyRelu": lambda x: np.where(x > 0, x, np.float32(0.2) * x),
    "Relu": lambda x: np.maximum(x, 0),
    "Relu6": lambda x: np.clip(x, 0, 6),
    "Selu": lambda x: SELU_SCALE * elu(x, SELU_ALPHA),
    "Softplus": lambda x: np.logaddexp(x, 0),
    "Softsign": lambda x: x / (1 + abs(x)),
}
SLOPES_BY_RESULT = {
    "InvGrad": lambda y, dy: -dy * y**2,
    "ReciprocalGrad": lambda y, dy: -dy * y**2,
    "RsqrtGrad": lambda y, dy: -dy * y**3 / 2,
    "SigmoidGrad": lambda y, dy: dy * y * (1 - y),
    "SqrtGrad": lambda y, dy: dy / (2 * y),
    "TanhGrad": lambda y, dy: dy * (1 - y**2),
}
SLOPES_BY_FEATURE = {
    "LeakyReluGrad": lambda dy, x: np.where(x > 0, dy, np.float32(0.2) * dy),
    "Relu6Grad": lambda dy, x: dy * ((x > 0) & (x < 6)),
    "ReluGrad": lambda dy, x: dy * (x > 0),
    "SoftplusGrad": lambda dy, x: dy * sigmoid(x),
    "SoftsignGrad": lambda dy, x: dy / (1 + abs(x)) ** 2,
}

SAMPLES = [
    *(Sample(op, f, x=X) for op, f in ANYWHERE.items()),
    *(Sample(op, f, x=FRACTIONS) for op, f in OF_FRACTIONS.items()),
    *(Sample(op, f, x=X, y=Y) for op, f in BINARY.items()),
    *(
        Sample(op, f, x=np.int32([[1], [2]]), y=np.int32([0, 1, 2]))
        for op, f in COMPARISONS.items()
    ),
    *(Sample(op, f, features=4 * X) for op, f in ACTIVATIONS.items()),
    *(Sample(op, f, y=FRACTIONS, dy=DY) for op, f in SLOPES_BY_RESULT.items()),
    *(Sample(op, f, gradients=DY, features=4 * X) for op, f in SLOPES_BY_FEATURE.items()),
    Sample("EluGrad", lambda dy, y: dy * np.where(y > 0, 1, y + 1), gradients=DY, outputs=elu(X)),
    Sample(
        "SeluGrad",
        lambda dy, y: dy * np.where(y > 0, SELU_SCALE, y + SELU_SCALE * SELU_ALPHA),
        gradients=DY,
        outputs=elu(X),
    ),
    Sample("Pow", np.power, x=FRACTIONS, y=Y),
    Sample("Acosh", np.arccosh, x=1 + FRACTIONS),
    Sample("Atan2", np.arctan2, y=X, x=Y),
    Sample("Xlogy", lambda x, y: x * np.log(y), x=Y, y=FRACTIONS),
    Sample("NextAfter", np.nextafter, x1=X, x2=Y),
    Sample("TruncateDiv", [3, -3, -3], x=np.int8([7, -7, 7]), y=np.int8([2, 2, -2])),
    Sample("TruncateMod", np.fmod, x=np.int8([7, -7, 7]), y=np.int8([2, 2, -2])),
    Sample("ClipByValue", np.clip, t=X, clip_value_min=-FRACTIONS, clip_value_max=np.float64(1)),
    Sample("ApproximateEqual", abs(X - DY) <= 0.5, x=X, y=DY, tolerance=0.5),
    Sample("Equal", False, x=X, y=DY.T, incompatible_shape_error=False),
    Sample("NotEqual", True, x=X, y=DY.T, incompatible_shape_error=False),
    Sample("NotEqual", np.not_equal, x=X, y=X[0], incompatible_shape_error=False),
    Sample("AccumulateNV2", sum, inputs=[X, DY, FRACTIONS], shape=[None, 3]),
    Sample("AddN", sum, inputs=[X, DY, FRACTIONS]),
    Sample("BiasAdd", np.add, value=X, bias=Y),
    Sample("BiasAdd", X[..., None] + Y[:, None], value=X[..., None], bias=Y, data_format="NCHW"),
    Sample("BiasAddV1", np.add, value=X, bias=Y),
    Sample("BiasAddGrad", DY.sum(0), out_backprop=DY),
    Sample("Cast", np.float32, x=X, DstT=np.float32),
    Sample("IsFinite", np.isfinite, x=EDGES),
    Sample("IsInf", np.isinf, x=EDGES),
    Sample("IsNan", np.isnan, x=EDGES),
    Sample("LogicalAnd", np.logical_and, x=FLAGS, y=FLAGS.T),
    Sample("LogicalNot", np.logical_not, x=FLAGS),
    Sample("LogicalOr", np.logical_or, x=FLAGS, y=FLAGS.T),
    Sample("Select", np.where, condition=X > DY, x=X, y=DY),
    Sample("Select", np.where(FLAGS, X, DY), condition=FLAGS[:, 0], x=X, y=DY),
    Sample("SelectV2", np.where, condition=FLAGS, t=X, e=Y),
]
