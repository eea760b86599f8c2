"""Recurrent cells and the functions that unroll them."""

import numpy as np
from kit import add, case, data, error_of, run, static

STEPS, LENGTHS = data((3, 5, 3)), np.int32([5, 2, 0])


def model(name, build, *inputs, tol=2e-4):
    """Register a case for `build(tf, *placeholders)`, which makes variables and returns tensors.

    It observes the variables (names, shapes, constant initial values), then sets them from `data`
    and observes outputs, gradients, regularization losses and the state left by UPDATE_OPS.
    """

    def observe(tf):
        holes = [
            tf.placeholder(tf.as_dtype(a.dtype), (None,) + a.shape[1:] if a.ndim else ())
            for a in inputs
        ]
        feed = dict(zip(holes, inputs))
        outputs = tf.nest.flatten(build(tf, *holes))
        variables, trainable = tf.global_variables(), tf.trainable_variables()
        updates = tf.get_collection(tf.GraphKeys.UPDATE_OPS)
        seen = {
            "static": [static(t) for t in outputs],
            "variables": [[v.name, v.dtype.base_dtype.name, v.shape.as_list()] for v in variables],
            "trainable": [v.name for v in trainable],
            "updates": len(updates),
        }
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            initial = session.run(variables)
            seen["initial"] = [
                a.flat[0] if np.size(a) > 1 and np.ptp(a) == 0 else None for a in initial
            ]
            for i, (v, a) in enumerate(zip(variables, initial)):
                v.load(
                    data(a.shape, a.dtype, 0.2 if "variance" in v.name else -0.6, 0.6, seed=i),
                    session,
                )
            seen["outputs"] = session.run(outputs, feed)
            seen["penalties"] = session.run(
                tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES), feed
            )
            session.run(updates, feed)
            seen["state"] = session.run([v for v in variables if v.name not in seen["trainable"]])
            floats = [(t, a) for t, a in zip(outputs, seen["outputs"]) if t.dtype.is_floating]
            loss = tf.add_n([tf.reduce_sum(t * data(a.shape, a.dtype, seed=99)) for t, a in floats])
            gradients = tf.gradients(loss, [h for h in holes if h.dtype.is_floating] + trainable)
            seen["gradients"] = session.run(
                [[] if g is None else tf.convert_to_tensor(g) for g in gradients], feed
            )
        return seen

    add(name, observe, tol)


def variable_names(tf):
    return [v.name for v in tf.global_variables()]


def dynamic(name, make, x=STEPS, lengths=LENGTHS, **options):
    """A case that runs the cell `make(tf.nn.rnn_cell)` under dynamic_rnn."""
    model(
        name,
        lambda tf, x, n: tf.nn.dynamic_rnn(make(tf.nn.rnn_cell), x, n, dtype=x.dtype, **options),
        x,
        lengths,
    )


# Each cell for one step, then unrolled.

CELLS = {
    "basic_rnn": lambda c: c.BasicRNNCell(7),
    "basic_lstm": lambda c: c.BasicLSTMCell(7),
    "basic_lstm_flat_state": lambda c: c.BasicLSTMCell(3, forget_bias=0.0, state_is_tuple=False),
    "lstm": lambda c: c.LSTMCell(17),
    "lstm_peepholes_projection": lambda c: c.LSTMCell(5, use_peepholes=True, num_proj=2),
    "gru": lambda c: c.GRUCell(7),
    "multi": lambda c: c.MultiRNNCell([c.BasicLSTMCell(4), c.GRUCell(2)]),
}


def one_step(make):
    def build(tf, x):
        cell = make(tf.nn.rnn_cell)
        state = tf.nest.map_structure(
            lambda s: s + 0.3, cell.zero_state(tf.shape(x)[0], tf.float32)
        )
        return cell(x, state)

    return build


for name, make in CELLS.items():
    model("step_" + name, one_step(make), data((2, 3)))
    dynamic("dynamic_" + name, make)
dynamic("lstm_clipping", lambda c: c.LSTMCell(4, cell_clip=0.3, num_proj=3, proj_clip=0.05))
dynamic("residual_wrapper", lambda c: c.ResidualWrapper(c.GRUCell(3)))
dynamic(
    "dropout_wrapper_keeping_all",
    lambda c: c.MultiRNNCell(
        [c.DropoutWrapper(c.LSTMCell(3), output_keep_prob=1.0) for _ in range(2)]
    ),
)
dynamic("one_cell_repeated_shares_weights", lambda c: c.MultiRNNCell([c.GRUCell(3)] * 2))
dynamic("time_major", lambda c: c.GRUCell(2), data((5, 3, 7)), time_major=True)
dynamic("named_cell_and_scope", lambda c: c.LSTMCell(1, name="memory"), scope="encoder")
dynamic("float64", lambda c: c.BasicLSTMCell(2), data((3, 5, 3), "float64"))
model(
    "dynamic_without_lengths",
    lambda tf, x: tf.nn.dynamic_rnn(
        tf.nn.rnn_cell.BasicRNNCell(33, activation=tf.nn.relu), x, dtype=tf.float32
    ),
    STEPS,
)
model(
    "dynamic_initial_state",
    lambda tf, x, c, h: tf.nn.dynamic_rnn(
        tf.nn.rnn_cell.LSTMCell(2), x, LENGTHS, tf.nn.rnn_cell.LSTMStateTuple(c, h)
    ),
    STEPS,
    data((3, 2)),
    data((3, 2), seed=1),
)
model(
    "static_lstm",
    lambda tf, x: tf.nn.static_rnn(
        tf.nn.rnn_cell.BasicLSTMCell(4), tf.unstack(x, axis=1), dtype=tf.float32
    ),
    STEPS,
)
model(
    "static_with_lengths",
    lambda tf, x, n: tf.nn.static_rnn(
        tf.nn.rnn_cell.GRUCell(4), tf.unstack(x, axis=1), dtype=tf.float32, sequence_length=n
    ),
    STEPS,
    LENGTHS,
)
model(
    "bidirectional_dynamic",
    lambda tf, x, n: tf.nn.bidirectional_dynamic_rnn(
        tf.nn.rnn_cell.LSTMCell(3), tf.nn.rnn_cell.GRUCell(2), x, n, dtype=tf.float32
    ),
    STEPS,
    LENGTHS,
)
model(
    "bidirectional_static",
    lambda tf, x: tf.nn.static_bidirectional_rnn(
        tf.nn.rnn_cell.BasicLSTMCell(2),
        tf.nn.rnn_cell.BasicLSTMCell(2),
        tf.unstack(x, axis=1),
        dtype=tf.float32,
    ),
    STEPS,
)


def own_cell(method):
    def build(tf, x, n):
        def step(self, inputs, state, scope=None):
            w = tf.get_variable("w", [int(inputs.shape[1]) + 4, 4])
            state = 0.5 * state + tf.tanh(tf.matmul(tf.concat([inputs, state], 1), w))
            return state[:, :2], state

        cell = type(
            "LeakyCell",
            (tf.nn.rnn_cell.RNNCell,),
            {"state_size": 4, "output_size": 2, method: step},
        )
        return tf.nn.dynamic_rnn(cell(), x, n, dtype=tf.float32)

    return build


model("own_cell_with_call", own_cell("call"), STEPS, LENGTHS)
model("own_cell_with_dunder_call", own_cell("__call__"), STEPS, LENGTHS)


def unrolled_by_hand(tf, x):
    cell = tf.nn.rnn_cell.MultiRNNCell([tf.nn.rnn_cell.BasicLSTMCell(2) for _ in range(2)])
    state = cell.zero_state(3, tf.float32)
    with tf.variable_scope("RNN"):
        for t in range(5):
            if t:
                tf.get_variable_scope().reuse_variables()
            output, state = cell(x[:, t], state)
    return output, state


model("unrolled_by_hand", unrolled_by_hand, STEPS)


@case
def sizes_and_zero_states(tf):
    cells = [make(tf.nn.rnn_cell) for _, make in sorted(CELLS.items())]
    return [[c.state_size, c.output_size, run(tf, c.zero_state(1, tf.float32))] for c in cells]


@case
def state_is_fed_back_between_runs_of_any_length(tf):
    x = tf.placeholder(tf.float32, [1, None, 3])
    cell = tf.nn.rnn_cell.MultiRNNCell(
        [
            tf.nn.rnn_cell.LSTMCell(3, initializer=tf.constant_initializer(data((6, 12), seed=i)))
            for i in range(2)
        ]
    )
    initial = cell.zero_state(1, tf.float32)
    outputs, final = tf.nn.dynamic_rnn(cell, x, initial_state=initial)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        state, seen = session.run(initial), []
        for length in (4, 1, 7):
            output, state = session.run([outputs, final], {x: data((1, length, 3)), initial: state})
            seen.append([output, state[0].c, state[1].h])
    return static(outputs), seen


@case
def dropout_wrapper_drops_outputs(tf):
    keep, cells = tf.placeholder(tf.float32, ()), tf.nn.rnn_cell
    cell = cells.DropoutWrapper(
        cells.GRUCell(33, kernel_initializer=tf.constant_initializer(0.02)), output_keep_prob=keep
    )
    outputs, _ = tf.nn.dynamic_rnn(cell, tf.ones([20, 6, 3]), dtype=tf.float32)
    whole, thinned = [run(tf, outputs, {keep: k}) for k in (1.0, 0.5)]
    return np.unique((thinned / whole).round(3)), bool(0.4 < (thinned == 0).mean() < 0.6)


@case
def misuse(tf):
    x, gru = tf.constant(STEPS), tf.nn.rnn_cell.GRUCell
    tf.nn.dynamic_rnn(gru(2), x, dtype=tf.float32)
    return [
        error_of(lambda: tf.nn.dynamic_rnn(gru(2), x, dtype=tf.float32)),
        error_of(lambda: tf.nn.dynamic_rnn(gru(2), x, scope="no_dtype")),
        error_of(lambda: tf.nn.static_rnn(gru(2), x, dtype=tf.float32, scope="not_a_list")),
        error_of(lambda: tf.nn.rnn_cell.MultiRNNCell([])),
    ]
