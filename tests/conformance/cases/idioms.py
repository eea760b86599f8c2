"""Idioms of whole programs: what they feed and print, and the seeds that follow them."""

import numpy as np
from kit import case, error_of


@case
def augmentation_in_a_dataset(tf):
    tf.set_random_seed(1)

    def augment(index):
        image = tf.reshape(tf.range(12.0), [2, 2, 3]) + tf.cast(index, tf.float32)
        image = tf.image.random_brightness(tf.image.random_flip_left_right(image), 0.5)
        noise, _ = tf.cond(
            index > 0, lambda: (tf.random_normal([]), index), lambda: (image[0, 0, 0], index)
        )
        return image, noise, tf.random_uniform([])

    batch = tf.data.Dataset.range(4).map(augment).batch(4).make_one_shot_iterator().get_next()
    with tf.Session() as session:
        return session.run(batch)


@case
def an_attention_state_takes_the_encoders(tf):
    seen = []
    for shapes in [([2, 4], [2, 4]), ([2, 4], [None, 4]), ([None, 4], [None, 4]), (None, [2, 4])]:
        zeros, encoded = (tf.placeholder(tf.float32, shape) for shape in shapes)
        state = tf.contrib.seq2seq.AttentionWrapperState(zeros, (), tf.constant(0), (), (), ())
        shape = state.clone(cell_state=encoded).cell_state.shape.as_list()
        seen.append((shape, len(tf.get_default_graph().get_operations())))
    return seen


@case
def a_feed_mixes_numbers_and_arrays_of_one(tf):
    rewards = tf.placeholder(tf.float32)
    with tf.Session() as session:
        ragged = error_of(lambda: session.run(rewards, {rewards: [1.0, np.ones(2)]}))
        return session.run(rewards * 2, {rewards: [1.0, np.array([0.5])]}), ragged


@case
def datasets_print_their_kind(tf):
    lines = tf.data.TextLineDataset("lines.txt")
    return repr(lines), repr(lines.batch(2)), repr(tf.data.Dataset.from_tensor_slices([1]))
