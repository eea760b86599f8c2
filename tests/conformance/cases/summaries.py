"""The nodes and the bytes of summaries."""

import numpy as np
from kit import case


def built(tf, summaries):
    nodes = [(op.name, op.type) for op in tf.get_default_graph().get_operations()]
    return nodes, [list(bytearray(each)) for each in tf.Session().run(summaries)]


@case
def scalars_and_their_merging(tf):
    with tf.name_scope("outer"):
        parts = [
            tf.summary.scalar("a b:0", 0.0),
            tf.summary.scalar("/rooted/", tf.constant(2), family="f"),
            tf.summary.scalar("c", np.float64(0.1), family="f"),
        ]
        merged = [tf.summary.merge(parts, name="m m"), tf.summary.merge_all()]
    return built(tf, parts + merged)


@case
def histograms(tf):
    values = [[0.0, 1.0, 1.0, -2.5], np.zeros([0]), [1e30, -1e30, 1e-20], np.arange(-300, 300)]
    return built(tf, [tf.summary.histogram("h", each) for each in values])


@case
def sounds(tf):
    mono = tf.summary.audio("mono", [[0.0, 0.5, -1.0, 1.0, 2.0, -0.3]], 8000)
    stereo = tf.summary.audio("stereo", np.ones([2, 1, 2], np.float32), 44100.5, 1)
    return built(tf, [mono, stereo])


@case
def tensors_and_text(tf):
    return built(
        tf,
        [
            tf.summary.text("text", tf.constant(["a", "b"])),
            tf.summary.tensor_summary("t", [1.0, 2.0], "about", display_name="T"),
            tf.summary.tensor_summary("t", 1),
        ],
    )


@case
def images_of_floats_are_scaled(tf):
    def pixels(values, channels):
        image = np.array(values, np.float32).reshape(1, 1, -1, channels)
        summary = tf.Summary.FromString(tf.Session().run(tf.summary.image("i", image)))
        return tf.Session().run(tf.image.decode_png(summary.value[0].image.encoded_image_string))

    return [
        pixels([-1, 0, 0.3, 0.5], 1),
        pixels([-3, -1, -2.2, -0.01], 1),
        pixels([np.nan, 1, 0.5, np.inf], 1),
        pixels([0, 1e-7], 1),
        pixels([np.nan, 9, 9, 0.1, 0.2, 0.3], 3),
        pixels([np.nan, 9, 9, 1, 0.1, 0.2, 0.3, 0.4], 4),
    ]
