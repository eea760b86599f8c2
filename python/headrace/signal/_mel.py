"""The mel scale of pitch, and cepstral coefficients on it."""

from __future__ import annotations

from headrace import _array, dtypes
from headrace._framework import DType, Tensor, TensorLike, as_dtype, convert_to_tensor, name_scope
from headrace.math import log, maximum, minimum, rsqrt
from headrace.math._casts import cast_dense
from headrace.signal._cosine import dct
from headrace.signal._sizes import size_along

__all__ = ["linear_to_mel_weight_matrix", "mfccs_from_log_mel_spectrograms"]


def _mels(hertz: Tensor) -> Tensor:
    return 1127.0 * log(1.0 + hertz / 700.0)


def linear_to_mel_weight_matrix(
    num_mel_bins: int = 20,
    num_spectrogram_bins: TensorLike = 129,
    sample_rate: float = 8000,
    lower_edge_hertz: float = 125.0,
    upper_edge_hertz: float = 3800.0,
    dtype: DType = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """The matrix that takes a spectrogram to bands that are evenly spaced on the mel scale.

    Each column is a triangle, which peaks at 1 and ends at the peaks of its neighbours.
    """
    if num_mel_bins <= 0:
        raise ValueError(f"num_mel_bins must be positive, but is {num_mel_bins}")
    if not 0 <= lower_edge_hertz < upper_edge_hertz <= sample_rate / 2:
        raise ValueError(
            f"The edges {lower_edge_hertz} and {upper_edge_hertz} must rise, and lie between zero "
            f"and half the sample rate of {sample_rate}"
        )
    if not as_dtype(dtype).is_floating:
        raise ValueError(f"dtype must be floating-point, but is {dtype}")
    with name_scope(name, "linear_to_mel_weight_matrix", [num_spectrogram_bins]) as scope:
        zero, lowest, highest, nyquist = (
            convert_to_tensor(hertz, dtype)
            for hertz in (0.0, lower_edge_hertz, upper_edge_hertz, sample_rate / 2)
        )
        bins = _mels(_array.linspace(zero, nyquist, num_spectrogram_bins))[:, None]
        edges = _array.linspace(_mels(lowest), _mels(highest), num_mel_bins + 2)
        starts, peaks, ends = edges[:-2], edges[1:-1], edges[2:]
        slopes = minimum((bins - starts) / (peaks - starts), (ends - bins) / (ends - peaks))
        return maximum(zero, slopes, name=scope)


def mfccs_from_log_mel_spectrograms(
    log_mel_spectrograms: TensorLike, name: str | None = None
) -> Tensor:
    """Mel-frequency cepstral coefficients: the `dct` of the last axis, over sqrt(2 * its size)."""
    with name_scope(name, "mfccs_from_log_mel_spectrograms", [log_mel_spectrograms]):
        x = convert_to_tensor(log_mel_spectrograms, dtypes.float32)
        if x.shape[-1:].num_elements() == 0:
            raise ValueError(f"There must be at least one mel bin, but the shape is {x.shape}")
        return dct(x) * rsqrt(cast_dense(2 * size_along(x), x.dtype))
