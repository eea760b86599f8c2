"""The parts of complex numbers, and the ops whose gradients conjugate."""

import numpy as np
from sample import Sample, signed, uniform

Z, W = signed(2, 3, dtype=np.complex128), uniform(3, dtype=np.complex128)
SINGLE = np.complex64(Z)
PARTS = {"Real": np.real, "Imag": np.imag, "Angle": np.angle}
UNARY = {"Asinh": np.arcsinh, "Acosh": np.arccosh, "Atanh": np.arctanh, "Inv": np.reciprocal}
BINARY = {"MulNoNan": np.multiply, "Xdivy": np.divide, "Xlogy": lambda x, y: x * np.log(y)}

SAMPLES = [
    Sample("Complex", lambda x, y: x + 1j * y, real=SINGLE.real, imag=SINGLE.imag[0]),
    *(Sample(op, f, input=SINGLE) for op, f in PARTS.items()),
    Sample("ComplexAbs", np.abs, x=SINGLE),
    Sample("Conj", np.conj, input=Z),
    *(Sample(op, f, x=Z) for op, f in UNARY.items()),
    *(Sample(op, f, x=Z, y=W) for op, f in BINARY.items()),
]
