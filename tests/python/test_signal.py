"""tf.signal, against NumPy and against the definitions."""

import numpy as np
import pytest

import headrace as tf

SIGNAL = np.random.default_rng(0).standard_normal((2, 50)).astype(np.float32)


def assert_close(actual, expected, tolerance=1e-5):
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(actual, expected, 0, tolerance * np.max(np.abs(expected), initial=1))


@pytest.fixture(params=["known", "rank", "unknown"])
def signal(request):
    shapes = {"known": SIGNAL.shape, "rank": [None, None], "unknown": None}
    return tf.placeholder_with_default(SIGNAL, shapes[request.param])


def test_every_length(session):
    z = tf.placeholder(tf.complex128, [None])
    fetches = [tf.signal.fft(z), tf.spectral.ifft(z)]
    random = np.random.default_rng(0)
    for length in [*range(1, 65), 343, 400, 1001, 4096, 65537]:
        value = random.standard_normal((length, 2)) @ [1, 1j]
        forward, inverse = session.run(fetches, {z: value})
        assert_close(forward, np.fft.fft(value), 1e-13)
        assert_close(inverse, np.fft.ifft(value), 1e-13)


def test_default_lengths(session, signal):
    assert_close(session.run(tf.signal.rfft(signal)), np.fft.rfft(SIGNAL))
    assert_close(session.run(tf.signal.irfft2d(tf.signal.rfft2d(signal))), SIGNAL)


def test_empty_transforms(session):
    nothing = np.zeros((2, 0), np.float32)
    assert session.run(tf.signal.rfft(nothing)).shape == (2, 0)
    assert session.run(tf.signal.rfft(SIGNAL, [0])).shape == (2, 0)
    assert session.run(tf.signal.irfft([1j])).shape == (0,)
    assert_close(session.run(tf.signal.rfft2d(nothing.T, [3, 4])), np.zeros((3, 3)))


def test_shifts(session, signal):
    odd = signal[:, :5]
    for axes in (None, 0, [-1]):
        assert_close(
            session.run(tf.signal.fftshift(odd, axes)), np.fft.fftshift(SIGNAL[:, :5], axes)
        )
        assert_close(
            session.run(tf.signal.ifftshift(odd, axes)), np.fft.ifftshift(SIGNAL[:, :5], axes)
        )


def test_cosine_transforms(session, signal):
    k = np.arange(50)
    first = 2 * np.cos(np.pi * np.outer(k, k) / 49)
    first[[0, -1]] /= 2
    second = 2 * np.cos(np.pi * np.outer(k + 0.5, k) / 50)
    orthonormal = second / np.linalg.norm(second, axis=0)
    assert_close(session.run(tf.signal.dct(signal, 1)), SIGNAL @ first)
    assert_close(session.run(tf.signal.dct(signal)), SIGNAL @ second)
    assert_close(session.run(tf.signal.idct(tf.signal.dct(signal))), 100 * SIGNAL)
    assert_close(session.run(tf.signal.dct(signal, norm="ortho")), SIGNAL @ orthonormal)
    assert_close(session.run(tf.signal.idct(signal, norm="ortho")), SIGNAL @ orthonormal.T)
    assert_close(session.run(tf.signal.dct(signal[:, :7], n=50)), SIGNAL[:, :7] @ second[:7])
    assert_close(
        session.run(tf.signal.mfccs_from_log_mel_spectrograms(signal)), SIGNAL @ second / 10
    )


def test_frames(session):
    frame = tf.signal.frame
    assert session.run(frame([1, 2, 3, 4], 3, 1)).tolist() == [[1, 2, 3], [2, 3, 4]]
    assert session.run(frame([1, 2, 3], 2, 2, True, 9)).tolist() == [[1, 2], [3, 9]]
    assert session.run(frame([[1], [2], [3]], 2, 2, True, axis=0)).shape == (2, 2, 1)
    assert session.run(frame([1, 2, 3], 5, 2)).shape == (0, 5)
    assert session.run(tf.signal.overlap_and_add([[1, 2], [3, 4]], 1)).tolist() == [1, 5, 4]
    assert session.run(tf.signal.overlap_and_add([[1, 2], [3, 4]], 3)).tolist() == [1, 2, 0, 3, 4]


def test_windows(session):
    assert_close(session.run(tf.signal.hann_window(8)), np.hanning(9)[:-1])
    assert_close(session.run(tf.signal.hamming_window(8, periodic=False)), np.hamming(8))
    assert_close(session.run(tf.signal.hann_window(7, dtype=tf.float64)), np.hanning(7), 1e-14)
    assert_close(session.run(tf.signal.hann_window(1)), [1])


def test_short_time_transform_and_its_inverse(session, signal):
    spectra = tf.signal.stft(signal, 12, 3, pad_end=True)
    assert_close(session.run(spectra)[:, 1], np.fft.rfft(SIGNAL[:, 3:15] * np.hanning(13)[:-1], 16))
    restored = tf.signal.inverse_stft(spectra, 12, 3, window_fn=tf.signal.inverse_stft_window_fn(3))
    assert_close(session.run(restored)[:, 9:50], SIGNAL[:, 9:])
    (gradient,) = tf.gradients(restored[:, 9:50], signal)
    assert_close(session.run(tf.convert_to_tensor(gradient))[:, 9:], np.ones((2, 41)))


def test_static_shapes_survive_an_unknown_batch():
    spectra = tf.signal.stft(tf.placeholder(tf.float32, [None, 1000]), 400, 160, pad_end=True)
    assert spectra.shape.as_list() == [None, 7, 257]
    assert tf.signal.inverse_stft(spectra, 400, 160).shape.as_list() == [None, 1360]
    assert tf.signal.dct(tf.abs(spectra), n=20).shape.as_list() == [None, 7, 20]
    endless = tf.signal.stft(tf.placeholder(tf.float32, [3, None]), 400, 160, pad_end=True)
    assert endless.shape.as_list() == [3, None, 257]


def test_mel_weights_are_tensorflows(session):
    expected = [[0, 0], [0.72144693, 0.2785531], [0, 0.90334374], [0, 0.3461546], [0, 0]]
    assert_close(session.run(tf.signal.linear_to_mel_weight_matrix(2, 5)), expected)


@pytest.mark.parametrize(
    ("error", "build"),
    [
        (ValueError, lambda: tf.fft2d([1j])),
        (ValueError, lambda: tf.signal.rfft(SIGNAL, [-1])),
        (ValueError, lambda: tf.signal.rfft(SIGNAL, [4, 4])),
        (ValueError, lambda: tf.signal.frame(SIGNAL, [2], 1)),
        (ValueError, lambda: tf.signal.overlap_and_add([1], 1)),
        (ValueError, lambda: tf.signal.hann_window(4, dtype=tf.int32)),
        (ValueError, lambda: tf.signal.dct(SIGNAL, 4)),
        (ValueError, lambda: tf.signal.dct(SIGNAL, 1, norm="ortho")),
        (ValueError, lambda: tf.signal.dct([1.0], 1)),
        (NotImplementedError, lambda: tf.signal.dct(SIGNAL, axis=0)),
        (ValueError, lambda: tf.signal.linear_to_mel_weight_matrix(upper_edge_hertz=5000)),
    ],
)
def test_mistakes(error, build):
    with pytest.raises(error):
        build()
