"""Teaches an LSTM a short text, character by character, and has it go on from the first words.

This is a plain TensorFlow 1 script. It ends with a loss below 0.1, and recites the text.

    headrace run examples/char_lstm.py
"""

import numpy as np
import tensorflow as tf

TEXT = (
    "the river leaves the weir by a narrow channel and runs level along the hill. "
    "at the mill it falls on the wheel, and the wheel turns the stones. "
    "then the water goes back to the river, a little lower than before. "
)
PROMPT = "the river leaves"
UNITS, WINDOW, BATCH, STEPS = 64, 32, 16, 300

alphabet = sorted(set(TEXT))


def encode(text):
    return [alphabet.index(character) for character in text]


tf.set_random_seed(1)
inputs = tf.placeholder(tf.int32, [None, None])
targets = tf.placeholder(tf.int32, [None, None])
embedded = tf.nn.embedding_lookup(tf.get_variable("embedding", [len(alphabet), 16]), inputs)
cell = tf.nn.rnn_cell.LSTMCell(UNITS)
first_state = cell.zero_state(tf.shape(inputs)[0], tf.float32)
outputs, last_state = tf.nn.dynamic_rnn(cell, embedded, initial_state=first_state)
logits = tf.layers.Dense(len(alphabet))(outputs)
loss = tf.contrib.seq2seq.sequence_loss(logits, targets, tf.ones_like(targets, tf.float32))
train = tf.train.AdamOptimizer(0.01).minimize(loss)

with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    ids, draws = np.array(encode(TEXT)), np.random.RandomState(0)
    for step in range(STEPS + 1):
        starts = draws.randint(len(ids), size=(BATCH, 1))
        windows = ids.take(starts + np.arange(WINDOW + 1), mode="wrap")
        value, _ = session.run([loss, train], {inputs: windows[:, :-1], targets: windows[:, 1:]})
        if step % 100 == 0:
            print(f"step {step}: loss {value:.3f}")

    text, feed = PROMPT, {inputs: [encode(PROMPT)]}
    while len(text) < len(TEXT):
        scores, state = session.run([logits, last_state], feed)
        text += alphabet[scores[0, -1].argmax()]
        feed = {inputs: [encode(text[-1])], first_state: state}
    print(text)
