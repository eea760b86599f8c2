"""What the recorded cases of cells and decoders cannot show."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import headrace as tf

rnn, seq2seq = tf.contrib.rnn, tf.contrib.seq2seq


def run(fetches, feed=None):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches, feed)


def test_a_cell_keeps_the_variables_that_its_call_gets():
    class Scaling(rnn.RNNCell):
        state_size = output_size = 3

        def call(self, inputs, state):
            offset = tf.get_variable("offset", [3], trainable=False)
            return inputs * tf.get_variable("scale", [3]) + offset, state

    cell = Scaling()
    tf.nn.static_rnn(cell, [tf.ones([2, 3])] * 2, dtype=tf.float32)
    assert [v.name for v in cell.trainable_weights] == ["rnn/scaling/scale:0"]
    assert [v.name for v in cell.non_trainable_weights] == ["rnn/scaling/offset:0"]
    assert rnn.MultiRNNCell([cell]).weights == cell.weights


def test_the_first_state_may_be_an_array():
    first = np.float32([[1, 2]])
    _, state = tf.nn.dynamic_rnn(rnn.GRUCell(2), tf.ones([1, 3, 1]), [0], first)
    assert run(state).tolist() == [[1, 2]]


def test_a_cell_need_not_initialize_its_base():
    class Counting(rnn.RNNCell):
        state_size = output_size = 1

        def __init__(self):
            pass

        def __call__(self, inputs, state, scope=None):
            return state, state + inputs

    cell = rnn.MultiRNNCell([rnn.CompiledWrapper(rnn.DropoutWrapper(Counting()))])
    outputs, _ = tf.nn.dynamic_rnn(cell, tf.ones([1, 3, 1]), dtype=tf.float32)
    assert run(outputs).ravel().tolist() == [0, 1, 2]


@pytest.mark.parametrize("kind", [rnn.BasicRNNCell, rnn.GRUCell, rnn.BasicLSTMCell, rnn.LSTMCell])
def test_a_cell_comes_back_from_its_config(kind):
    config = kind(5, activation="relu").get_config()
    assert (config["num_units"], config["activation"]) == (5, "relu")
    assert kind.from_config(config).get_config() == config


def test_a_filter_chooses_what_dropout_reaches():
    def memory_only(part):
        return rnn.LSTMStateTuple(True, False) if isinstance(part, tuple) else True

    cell = rnn.DropoutWrapper(
        rnn.LSTMCell(50), state_keep_prob=0.5, seed=1, dropout_state_filter_visitor=memory_only
    )
    state = run(cell(tf.ones([4, 2]), cell.zero_state(4, tf.float32))[1])
    assert 0.3 < np.mean(state.c == 0) < 0.7
    assert state.h.all()


def test_scheduled_sampling_takes_a_probability_for_each_row():
    helper = seq2seq.ScheduledOutputTrainingHelper(tf.ones([3, 2, 1]), [2, 2, 2], [1.0, 0.0, 1.0])
    assert run(helper.sample(0, None)).tolist() == [1, 0, 1]


def test_a_wide_beam_finds_the_best_sequence():
    """A greedy search takes class 1 first, after which nothing is likely."""
    logits = np.log(
        np.float32([[0.01, 0.5, 0.48, 0.01], [0.3, 0.2, 0.2, 0.3], [0.01] * 3 + [0.97]])
    )

    class Markov(rnn.RNNCell):
        state_size, output_size = 1, 4

        def call(self, inputs, state):
            return inputs, state

    table = tf.constant(np.vstack([logits, logits[:1]]))
    decoder = seq2seq.BeamSearchDecoder(Markov(), table, [0], 3, tf.zeros([2, 1]), 2)
    outputs, _, _ = seq2seq.dynamic_decode(decoder, maximum_iterations=2)
    assert run(outputs.predicted_ids)[0, :, 0].tolist() == [2, 3]


def test_buckets_that_share_a_cell_keep_encoder_and_decoder_apart():
    legacy, cell = tf.contrib.legacy_seq2seq, rnn.MultiRNNCell([rnn.GRUCell(3)])
    ids, weights = [tf.constant([0, 2])] * 2, [tf.ones([2])] * 2

    def model(sources, targets):
        return legacy.embedding_rnn_seq2seq(sources, targets, cell, 3, 3, 3)

    _, losses = legacy.model_with_buckets(ids, ids, ids, weights, [(2, 2)] * 2, model)
    first, second = run(losses)
    assert first == second


def test_the_character_model_prints_what_tensorflow_does():
    example = Path(__file__).parents[2] / "examples" / "char_lstm.py"
    command = [sys.executable, "-m", "headrace", "run", example]
    *reports, text = subprocess.check_output(command, text=True).splitlines()
    losses = [float(report.split()[-1]) for report in reports]
    np.testing.assert_allclose(losses, [3.170, 0.226, 0.106, 0.096], atol=0.003)
    assert text.endswith("then the water goes back to the river, a little lower than before. ")
