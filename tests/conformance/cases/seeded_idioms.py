"""Idioms of whole programs, after which a seeded program must still draw its old numbers."""

from kit import case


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
