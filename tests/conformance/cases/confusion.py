"""Confusion matrices and the metric built on them: values, errors and numbers of nodes."""

from kit import add, case, error_of, run


def counted(build, batch):
    def observe(tf):
        labels, predictions = (tf.placeholder(kind, [batch]) for kind in (tf.int32, tf.int64))
        result = build(tf, labels, predictions)
        count = len(tf.get_default_graph().get_operations())
        with tf.Session() as session:
            session.run(tf.local_variables_initializer())
            feed = {labels: [0, 2, 2, 0], predictions: [0, 2, 0, 1]}
            return count, [session.run(each, feed) for each in result]

    return observe


BUILDERS = {
    "matrix": lambda tf, a, b: [tf.confusion_matrix(a, b)],
    "weighted_matrix": lambda tf, a, b: [
        tf.confusion_matrix(a, b, 4, tf.float32, weights=[1.0, 2, 3, 4])
    ],
    "mean_iou": lambda tf, a, b: (lambda value, update: [value, update, value])(
        *tf.metrics.mean_iou(a, b, 4)
    ),
}
for name, build in BUILDERS.items():
    add(name + "_any_batch", counted(build, None))
    add(name + "_fixed_batch", counted(build, 4))


@case
def classes_out_of_range(tf):
    x = tf.placeholder(tf.int64, [None])
    matrix = tf.confusion_matrix(x, x, 2)
    return [error_of(lambda: run(tf, matrix, {x: [value]})) for value in (-1, 1, 2)]


@case
def a_column_of_labels(tf):
    return run(tf, tf.confusion_matrix([[1], [0]], [1, 1]))
