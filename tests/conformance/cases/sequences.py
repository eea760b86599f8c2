"""Rarer cells, attention, decoders, beam search and CRFs, with the variables that a seed gives."""

import numpy as np
from kit import add, case, data, error_of, run, static

STEPS, LENGTHS = data((3, 4, 3)), np.int32([4, 1, 3])
IDS, TABLE = data((3, 4), "int32", 0, 3), data((5, 3), seed=1)
# Otherwise TensorFlow's iterations race for the numbers of a random op.
IN_ORDER = {"parallel_iterations": 1}


def model(name, build, counted=True):
    """Register a case for `build(tf, steps, lengths)`: its variables, outputs and gradients.

    If `counted`, the graph has a seed, so the values also depend on the number of nodes.
    """

    def observe(tf):
        x, n = tf.placeholder(tf.float32, [None, 4, 3]), tf.placeholder(tf.int32, [None])
        if counted:
            tf.set_random_seed(7)
        else:
            tf.get_variable_scope().set_initializer(tf.random_normal_initializer(seed=5))
        outputs = tf.nest.flatten(build(tf, x, n))
        seen = {
            "static": [static(t) for t in outputs],
            "variables": [[v.name, v.shape.as_list()] for v in tf.global_variables()],
        }
        gradients = []
        if counted:
            seen["nodes"] = len(tf.get_default_graph().get_operations())
            loss = tf.add_n([tf.reduce_sum(tf.sin(t)) for t in outputs if t.dtype.is_floating])
            gradients = tf.gradients(loss, [x] + tf.trainable_variables())
        gradients = [tf.convert_to_tensor(g) for g in gradients if g is not None]
        seen["values"] = run(tf, [outputs, gradients], {x: STEPS, n: LENGTHS})
        return seen

    add(name, observe, 3e-4)


def steps_of(tf, x):
    return tf.unstack(x, axis=1)


CELLS = {
    "dropout": lambda r: r.DropoutWrapper(r.LSTMCell(3), 0.8, 0.7, 0.6, seed=3),
    "variational_dropout": lambda r: r.DropoutWrapper(
        r.MultiRNNCell([r.LSTMCell(3), r.GRUCell(2)]), 0.8, 0.7, 0.6, True, 3, "float32"
    ),
    "sharded": lambda r: r.LSTMCell(4, num_proj=2, num_unit_shards=2, num_proj_shards=2),
    "device": lambda r: r.DeviceWrapper(r.BasicRNNCell(2), "/cpu:0"),
    "flat_stack": lambda r: r.MultiRNNCell([r.GRUCell(2), r.GRUCell(3)], state_is_tuple=False),
    "nas": lambda r: r.NASCell(4, 2, True),
    "layer_norm": lambda r: r.LayerNormBasicLSTMCell(4, norm_gain=0.7, dropout_keep_prob=0.8),
    "block_lstm": lambda r: r.LSTMBlockCell(4, cell_clip=0.4, use_peephole=True),
    "block_gru": lambda r: r.MultiRNNCell([r.GRUBlockCell(4), r.GRUBlockCellV2(cell_size=2)]),
    "projections": lambda r: r.OutputProjectionWrapper(
        r.InputProjectionWrapper(r.GRUCell(3), 2), 5
    ),
    "attention": lambda r: r.AttentionCellWrapper(r.BasicLSTMCell(3), 2, 5, 6),
    "attention_flat": lambda r: r.AttentionCellWrapper(r.GRUCell(3), 2, state_is_tuple=False),
    "coupled": lambda r: r.CoupledInputForgetGateLSTMCell(4, True, None, 2, 0.3),
    "coupled_norm": lambda r: r.CoupledInputForgetGateLSTMCell(4, layer_norm=True),
    "highway": lambda r: r.HighwayWrapper(r.UGRNNCell(3), False),
    "simple": lambda r: r.MultiRNNCell([r.SRUCell(4), r.IntersectionRNNCell(2, 2)]),
    "independent": lambda r: r.MultiRNNCell([r.IndRNNCell(4), r.IndyGRUCell(2), r.IndyLSTMCell(3)]),
    "grouped": lambda r: r.GLSTMCell(6, num_proj=3, number_of_groups=3),
}
for name, make in CELLS.items():
    model(
        "cell_" + name,
        lambda tf, x, n, make=make: tf.nn.dynamic_rnn(
            make(tf.contrib.rnn), x, n, dtype=tf.float32, **IN_ORDER
        ),
    )


def convolutional(rank):
    def build(tf, x, n):
        shape = [3] + [1] * rank
        make = getattr(tf.contrib.rnn, "Conv%dDLSTMCell" % rank)
        cell = make(input_shape=shape, output_channels=2, kernel_shape=[2] + [1] * (rank - 1))
        return tf.nn.dynamic_rnn(cell, tf.reshape(x, [-1, 4] + shape), n, dtype=tf.float32)

    return build


for rank in (1, 2, 3):
    model("cell_convolution_%d" % rank, convolutional(rank))
model(
    "cell_phased",
    lambda tf, x, n: tf.nn.dynamic_rnn(
        tf.contrib.rnn.PhasedLSTMCell(4, True, ratio_on=0.6, period_init_max=3.0),
        (x[:, :, :1], x),
        dtype=tf.float32,
    ),
)


def fused(tf, x, n):
    r, x = tf.contrib.rnn, tf.contrib.rnn.transpose_batch_time(x)
    backward = r.TimeReversedFusedRNN(r.FusedRNNCellAdaptor(r.GRUCell(2), True))
    return [
        r.LSTMBlockFusedCell(2)(x, dtype=tf.float32),
        r.LSTMBlockFusedCell(2, name="short")(x, dtype=tf.float32, sequence_length=n),
        backward(x, dtype=tf.float32, sequence_length=n),
    ]


model("fused", fused)
model(
    "stack_static",
    lambda tf, x, n: tf.contrib.rnn.stack_bidirectional_rnn(
        *[[tf.contrib.rnn.GRUCell(2) for _ in range(2)] for _ in range(2)],
        steps_of(tf, x),
        dtype=tf.float32,
        sequence_length=n,
    ),
)


def raw(tf, x, n):
    def loop(time, output, state, total):
        if output is None:
            return time >= n, x[:, 0], x[:, 1], None, 0.0
        return time >= n, 2 * output, state, output, total + tf.reduce_sum(output)

    outputs, state, total = tf.nn.raw_rnn(tf.nn.rnn_cell.GRUCell(3), loop)
    return outputs.stack(), state, total


model("raw_rnn", raw)


@case
def state_saving(tf):
    kept = {name: tf.Variable(tf.zeros([3, 2])) for name in "ch"}
    methods = {
        "state": lambda _, k: kept[k].value(),
        "save_state": lambda _, k, v: kept[k].assign(v),
    }
    cell = tf.nn.rnn_cell.LSTMCell(2, initializer=tf.constant_initializer(0.3))
    inputs = steps_of(tf, tf.constant(STEPS))
    outputs, _ = tf.nn.static_state_saving_rnn(cell, inputs, type("S", (), methods)(), ("c", "h"))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return [session.run(outputs[-1]) for _ in range(2)], session.run(kept)


# Attention, helpers and decoders.

MECHANISMS = {
    "bahdanau": lambda s, x, n: s.BahdanauAttention(2, x, n),
    "bahdanau_normalized": lambda s, x, n: s.BahdanauAttention(2, x, normalize=True),
    "luong": lambda s, x, n: s.LuongAttention(3, x, n, scale=True),
    "hardmax": lambda s, x, n: s.LuongAttention(3, x, n, probability_fn=s.hardmax),
    "monotonic": lambda s, x, n: s.BahdanauMonotonicAttention(2, x, n, sigmoid_noise=1.0),
    "recursive": lambda s, x, n: s.LuongMonotonicAttention(3, x, mode="recursive"),
    "hard": lambda s, x, n: s.LuongMonotonicAttention(3, x, score_bias_init=0.1, mode="hard"),
    "two": lambda s, x, n: [s.LuongAttention(3, x, n), s.BahdanauAttention(2, x, n)],
}


def attending(make):
    def build(tf, x, n):
        s = tf.contrib.seq2seq
        mechanism = make(s, x, n)
        sizes = [2, 3] if isinstance(mechanism, list) else 4
        cell = s.AttentionWrapper(tf.nn.rnn_cell.GRUCell(3), mechanism, sizes, True)
        state = cell.zero_state(tf.size(n), tf.float32)
        decoder = s.BasicDecoder(cell, s.TrainingHelper(x, n), state, tf.layers.Dense(5))
        outputs, state, lengths = s.dynamic_decode(decoder, impute_finished=True, **IN_ORDER)
        histories = [array.stack() for array in tf.nest.flatten(state.alignment_history)]
        return outputs, state._replace(alignment_history=histories), lengths

    return build


for name, make in MECHANISMS.items():
    model("attention_" + name, attending(make))

HELPERS = {
    "greedy": lambda tf, s, x, n: s.GreedyEmbeddingHelper(tf.constant(TABLE), n, 1),
    "sample": lambda tf, s, x, n: s.SampleEmbeddingHelper(tf.constant(TABLE), n, 1, 0.5),
    "scheduled": lambda tf, s, x, n: s.ScheduledEmbeddingTrainingHelper(
        x, n, tf.constant(TABLE), 0.6
    ),
    "scheduled_output": lambda tf, s, x, n: s.ScheduledOutputTrainingHelper(x, n, 0.6),
    "auxiliary": lambda tf, s, x, n: s.ScheduledOutputTrainingHelper(
        x, n, 0.6, next_inputs_fn=tf.cos, auxiliary_inputs=x[:, :, :2]
    ),
    "inference": lambda tf, s, x, n: s.InferenceHelper(
        tf.cos, [3], tf.float32, x[:, 0], lambda y: y[:, 0] > 0.99
    ),
    "custom": lambda tf, s, x, n: s.CustomHelper(
        lambda: (n < 0, x[:, 0]),
        lambda time, outputs, state: n + time,
        lambda time, outputs, state, sample_ids: (sample_ids > 4, -outputs, state),
    ),
}


def helped(make):
    def build(tf, x, n):
        s = tf.contrib.seq2seq
        decoder = s.BasicDecoder(tf.nn.rnn_cell.GRUCell(3), make(tf, s, x, n), x[:, 1])
        return s.dynamic_decode(decoder, output_time_major=True, maximum_iterations=5, **IN_ORDER)

    return build


for name, make in HELPERS.items():
    model("helper_" + name, helped(make))


def searching(history=False, **options):
    def build(tf, x, n):
        s = tf.contrib.seq2seq
        mechanism = s.BahdanauAttention(2, *s.tile_batch((x, n), 3))
        cell = s.AttentionWrapper(tf.nn.rnn_cell.LSTMCell(3), mechanism, 4, history)
        state = cell.zero_state(3 * tf.size(n), tf.float32)
        state = state.clone(attention=state.attention + 0.5)
        table, layer = tf.constant(TABLE), tf.layers.Dense(5)
        decoder = s.BeamSearchDecoder(cell, table, n, 2, state, 3, layer, **options)
        outputs, state, lengths = s.dynamic_decode(decoder, maximum_iterations=6)
        stack = lambda part: part.stack() if isinstance(part, tf.TensorArray) else part
        parts = [stack(part) for part in tf.nest.flatten([outputs, state, lengths])]
        return [tf.reshape(part, [-1]) for part in parts]

    return build


model("beam_search", searching(), False)
model("beam_search_length_penalty", searching(length_penalty_weight=0.7), False)
model("beam_search_coverage_penalty", searching(coverage_penalty_weight=0.4), False)
model("beam_search_history", searching(True), False)
model("beam_search_history_as_written", searching(True, reorder_tensor_arrays=False), False)
model(
    "sequence_loss_sums",
    lambda tf, x, n: [
        tf.contrib.seq2seq.sequence_loss(
            x, tf.constant(IDS), 0.5 * tf.sequence_mask(n, 4, tf.float32), *flags
        )
        for flags in ([0, 0, 1, 1], [0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 1], [0, 1, 1, 0])
    ],
)


# legacy_seq2seq.


def legacy(name, build, counted=True):
    def with_lists(tf, x, n):
        ids = steps_of(tf, tf.constant(IDS))
        return build(tf, tf.contrib.legacy_seq2seq, steps_of(tf, x), ids, tf.contrib.rnn.GRUCell(3))

    model("legacy_" + name, with_lists, counted)


legacy("basic", lambda tf, s, x, ids, cell: s.basic_rnn_seq2seq(x, x[:2], cell))
legacy("tied", lambda tf, s, x, ids, cell: s.tied_rnn_seq2seq(x, x[:2], cell))
legacy(
    "attention_decoder",
    lambda tf, s, x, ids, cell: s.attention_decoder(
        x, x[0], tf.stack(x, 1), cell, 2, 2, initial_state_attention=True
    ),
)
for name, sizes in [("rnn", (4, 5, 2)), ("tied_rnn", (5, 2)), ("attention", (4, 5, 2))]:
    for label, feed in [("", False), ("_fed_back", True), ("_either", None)]:
        legacy(
            "embedding_" + name + label,
            lambda tf, s, x, ids, cell, name=name, sizes=sizes, feed=feed: getattr(
                s, "embedding_%s_seq2seq" % name
            )(ids, ids[:3], cell, *sizes, feed_previous=x[0][0, 0] < 9 if feed is None else feed),
            counted=feed is not None or name != "tied_rnn",
        )
legacy(
    "projection",
    lambda tf, s, x, ids, cell: s.embedding_rnn_decoder(
        ids, x[0], cell, 5, 2, (TABLE.T, TABLE[:, 0]), True, False
    ),
)
legacy(
    "one2many",
    lambda tf, s, x, ids, cell: s.one2many_rnn_seq2seq(
        ids, {"a": ids}, cell, {"a": tf.contrib.rnn.GRUCell(3)}, 4, {"a": 5}, 2, True
    ),
)
legacy(
    "buckets",
    lambda tf, s, x, ids, cell: s.model_with_buckets(
        ids,
        ids,
        ids,
        [tf.abs(step[:, 0]) for step in x],
        [(1, 2), (3, 4)],
        lambda a, b: s.embedding_attention_seq2seq(a, b, type(cell)(3), 4, 5, 2),
    ),
)


# Conditional random fields.


def crf(steps):
    def build(tf, x, n):
        c, tags = tf.contrib.crf, tf.constant(IDS[:, :steps])
        x, n = x[:, :steps], tf.minimum(n, steps)
        likelihood, transitions = c.crf_log_likelihood(x, tags, n)
        return [
            likelihood,
            c.crf_decode(tf.stop_gradient(x), tf.stop_gradient(transitions), n),
            c.crf_multitag_sequence_score(x, tf.one_hot(tags, 3, False, True), n, transitions),
        ]

    return build


model("crf", crf(4))
model("crf_one_step", crf(1))


@case
def viterbi(tf):
    tags, score = tf.contrib.crf.viterbi_decode(STEPS[0], TABLE[:3])
    return [int(tag) for tag in tags], score


@case
def misuse(tf):
    r, s, x = tf.contrib.rnn, tf.contrib.seq2seq, tf.constant(STEPS)
    attempts = [
        lambda: r.GRUCell(2)(tf.placeholder(tf.float32, [2, None]), tf.ones([2, 2])),
        lambda: r.GRUCell(2)(tf.ones([2, 2], tf.int32), tf.ones([2, 2])),
        lambda: r.DropoutWrapper(r.GRUCell(2), 2.0),
        lambda: r.DropoutWrapper(3),
        lambda: r.MultiRNNCell([r.LSTMCell(2)], False),
        lambda: tf.nn.dynamic_rnn(r.GRUCell(2), x[0], dtype=tf.float32),
        lambda: run(tf, tf.nn.dynamic_rnn(r.GRUCell(2), x, [1, 2], dtype=tf.float32, scope="a")),
        lambda: s.AttentionWrapper(r.GRUCell(2), x),
        lambda: s.GreedyEmbeddingHelper(x[0], 1, 1),
        lambda: s.monotonic_attention(x[0], x[0], "soft"),
        lambda: tf.Session().run(s.gather_tree([[[1]], [[1]]], [[[0]], [[5]]], [2], 0)),
    ]
    return [error_of(attempt) for attempt in attempts]
