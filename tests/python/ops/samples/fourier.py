"""Fourier transforms. The real ones crop one axis and pad another."""

import numpy as np
from sample import Sample, signed

Z = signed(2, 3, 4, 5, dtype=np.complex128)
X = signed(2, 3, 4, 5, dtype=np.float32)


def samples_of(suffix, lengths):
    axes = range(-len(lengths), 0)
    half = np.complex64(Z)
    return [
        Sample("FFT" + suffix, np.fft.fftn(Z, axes=axes), input=Z),
        Sample("IFFT" + suffix, np.fft.ifftn(Z, axes=axes), input=Z),
        Sample("RFFT" + suffix, np.fft.rfftn(X, lengths, axes), input=X, fft_length=lengths),
        Sample(
            "IRFFT" + suffix, np.fft.irfftn(half, lengths, axes), input=half, fft_length=lengths
        ),
    ]


SAMPLES = [*samples_of("", [4]), *samples_of("2D", [3, 11]), *samples_of("3D", [4, 2, 8])]
