"""The small functions that contrib's larger ones are made of, and the cells that it does not list."""

import importlib

import numpy as np
from kit import add, case, data, error_of, run


def utils_of(tf):
    return tf.contrib.slim.utils


@case
def aliases_of_tensors(tf):
    utils, x, y = utils_of(tf), tf.constant(1, name="x"), tf.constant(2, name="y")
    utils.append_tensor_alias(utils.append_tensor_alias(x, "first/"), "second")
    return utils.get_tensor_aliases(x), utils.gather_tensors_aliases([x, y])


@case
def sizes_and_collections(tf):
    utils, shape = utils_of(tf), tf.TensorShape([None, 3, 4])
    return [
        [utils.channel_dimension(shape, layout) for layout in ("channels_first", "channels_last")],
        [list(map(int, utils.two_element_tuple(given))) for given in (2, (2, 3), shape[1:])],
        [utils.n_positive_integers(2, given) for given in (2, [2, 3])],
        [error_of(lambda: utils.n_positive_integers(2, given)) for given in (0, [1, 2, 3])],
        [utils.get_variable_collections(given, "w") for given in (["a"], {"w": ["b"]}, {})],
    ]


@case
def conditions_that_may_be_known(tf):
    utils, framework = utils_of(tf), tf.contrib.framework
    unknown, branches = (
        tf.placeholder_with_default(False, []),
        (lambda: tf.constant(1), lambda: tf.constant(2)),
    )
    given = [True, tf.constant(False), unknown]
    known = [f(x) for f in (utils.constant_value, framework.smart_constant_value) for x in given]
    chosen = [f(x, *branches) for f in (utils.smart_cond, framework.smart_cond) for x in given]
    return [x if x is None else bool(x) for x in known], run(
        tf, chosen + [utils.static_cond(0, *branches)]
    )


@case
def steps_and_names(tf):
    framework, step = tf.contrib.framework, tf.train.get_or_create_global_step()
    parts = tf.get_variable("v", [4], partitioner=tf.fixed_size_partitioner(2))
    return [
        framework.assert_or_get_global_step() is step,
        error_of(lambda: framework.assert_global_step(tf.Variable(1.0))),
        error_of(lambda: framework.assert_scalar(tf.zeros([2]))),
        [framework.get_variable_full_name(v) for v in [step] + list(parts)],
        [framework.has_arg_scope(f) for f in (framework.variable, len)],
    ]


def summarized(build):
    def observe(tf):
        keys = [tf.GraphKeys.GLOBAL_VARIABLES, tf.GraphKeys.BIASES]
        build(tf, tf.Variable([0.0, 2.0], name="v", collections=keys), tf.constant(3.0, name="c"))
        values = tf.Summary.FromString(run(tf, tf.summary.merge_all())).value
        return sorted(
            [value.tag, value.WhichOneof("value"), value.simple_value] for value in values
        )

    return observe


SUMMARIES = {
    "activation": lambda tf, v, c: tf.contrib.layers.summarize_activation(tf.nn.relu6(v)),
    "biases": lambda tf, v, c: tf.contrib.layers.summarize_collection(tf.GraphKeys.BIASES, "v"),
    "tensors": lambda tf, v, c: tf.contrib.layers.summarize_tensors([v, c]),
    "tensor": lambda tf, v, c: tf.contrib.layers.summarize_tensor(c, "tag"),
    "histogram": lambda tf, v, c: tf.contrib.slim.summaries.add_histogram_summary(
        v, "name", "prefix"
    ),
    "scalar": lambda tf, v, c: tf.contrib.slim.summaries.add_scalar_summary(c, "name"),
    "scalars": lambda tf, v, c: tf.contrib.slim.summaries.add_scalar_summaries([c], "prefix"),
    "zero_fraction": lambda tf, v, c: tf.contrib.slim.summaries.add_zero_fraction_summary(v),
    "images": lambda tf, v, c: tf.contrib.slim.summaries.add_image_summaries(
        [tf.reshape(v, [1, 1, 2, 1])]
    ),
}
for name, build in SUMMARIES.items():
    add("summary_of_" + name, summarized(build))


@case
def small_numeric_functions(tf):
    contrib, table = tf.contrib, tf.constant(data((4, 2)))
    return run(
        tf,
        [
            contrib.layers.embedding_lookup_unique(table, [[3, 1], [1, 1]]),
            contrib.seq2seq.safe_cumprod(tf.abs(table) / 2, axis=1, exclusive=True),
            contrib.rnn.best_effort_input_batch_size(
                [tf.placeholder_with_default(table, [None, None])]
            ),
            contrib.slim.learning.clip_gradient_norms([(table, None)], 1.0)[0][0],
        ],
    )


@case
def sets_in_metrics(tf):
    metrics, a, b = tf.contrib.metrics, [[1, 2, 2]], [[2, 5, 6]]
    results = [
        f(a, b) for f in (metrics.set_difference, metrics.set_intersection, metrics.set_union)
    ]
    return run(tf, [[each.values, metrics.set_size(each)] for each in results])


@case
def scores_of_a_crf(tf):
    crf, lengths, tags = tf.contrib.crf, tf.constant([3, 2]), tf.constant([[0, 1, 1], [1, 0, 0]])
    unary, binary = tf.constant(data((2, 3, 2))), tf.constant(data((2, 2)))
    return run(
        tf,
        [
            crf.crf_unary_score(tags, lengths, unary),
            crf.crf_binary_score(tags, lengths, binary),
            crf.crf_sequence_score(unary, tags, lengths, binary),
            crf.crf_log_norm(unary, lengths, binary),
        ],
    )


def modelled(build):
    def observe(tf):
        tf.set_random_seed(1)
        words = tf.unstack(np.array([[0, 3], [2, 1], [4, 4]], "int32"))
        outputs = build(tf, words, tf.nn.rnn_cell.GRUCell(3))[0]
        return [v.name for v in tf.global_variables()], run(tf, outputs)

    return observe


MODELS = {
    "embedding_wrapper": lambda tf, words, cell: tf.nn.static_rnn(
        tf.contrib.rnn.EmbeddingWrapper(cell, 5, 2), [x[:, None] for x in words], dtype=tf.float32
    ),
    "tied_embeddings": lambda tf, words, cell: tf.contrib.legacy_seq2seq.embedding_tied_rnn_seq2seq(
        words, words, cell, 5, 2
    ),
    "attending_decoder": lambda tf, words, cell: (
        tf.contrib.legacy_seq2seq.embedding_attention_decoder(
            words, tf.constant(data((2, 3))), tf.constant(data((2, 4, 3))), cell, 5, 2
        )
    ),
}
for name, build in MODELS.items():
    add(name, modelled(build))


def unlisted(name, **options):
    def build(tf, words, _):
        if hasattr(tf.contrib.rnn, "python"):
            cells = tf.contrib.rnn.python.ops.rnn_cell
        else:
            cells = importlib.import_module("tensorflow.contrib.rnn.python.ops.rnn_cell")
        return tf.nn.static_rnn(
            getattr(cells, name)(3, **options), tf.unstack(data((3, 2, 4))), dtype=tf.float32
        )

    return modelled(build)


OPTIONS = {
    "use_peepholes": True,
    "cell_clip": 0.6,
    "num_proj": 2,
    "proj_clip": 0.2,
    "forget_bias": 0.5,
}
for name in ("MinimalRNNCell", "CFNCell", "LayerNormLSTMCell", "WeightNormLSTMCell"):
    add(name, unlisted(name))
add(
    "normalized_layers",
    unlisted("LayerNormLSTMCell", layer_norm=True, norm_gain=2.0, norm_shift=0.1, **OPTIONS),
)
add("normalized_weights", unlisted("WeightNormLSTMCell", **OPTIONS))
add("plain_weights", unlisted("WeightNormLSTMCell", norm=False, **OPTIONS))
