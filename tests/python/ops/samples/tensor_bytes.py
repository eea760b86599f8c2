"""Tensors as bytes. The outputs are those of TensorFlow 1.15."""

import numpy as np
from sample import Sample

import headrace as tf

PAIR = b'\x08\x03\x12\x04\x12\x02\x08\x02"\x08\x01\x00\x00\x00\x02\x00\x00\x00'


def fingerprint(data, *rows):
    return Sample("Fingerprint", np.uint8(rows), data=data, method="farmhash64")


SAMPLES = [
    Sample("SerializeTensor", PAIR, tensor=np.int32([1, 2])),
    Sample("SerializeTensor", b"\x08\x07\x12\x04\x12\x02\x08\x02B\x01aB\x00", tensor=["a", ""]),
    Sample("SerializeTensor", b'\x08\x01\x12\x00"\x04\x00\x00\xc0?', tensor=1.5),
    Sample(
        "SerializeTensor",
        b"\x08\x01\x12\x06\x12\x00\x12\x02\x08\x02",
        tensor=np.zeros((0, 2), np.float32),
    ),
    Sample("ParseTensor", [1, 2], serialized=PAIR, out_type=tf.int32),
    fingerprint(
        np.int32([[1, 2], [3, 4]]),
        [76, 18, 253, 133, 168, 204, 240, 10],
        [254, 162, 60, 240, 103, 244, 53, 255],
    ),
    fingerprint(["a"], [227, 117, 223, 182, 101, 66, 69, 179]),
    fingerprint([["a", "b"]], [122, 64, 59, 169, 136, 60, 55, 83]),
    fingerprint(np.zeros((1, 0), np.int32), [79, 64, 144, 47, 59, 106, 225, 154]),
]
