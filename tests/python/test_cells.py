"""The gradients of the fused recurrent cells, which flow from their states alone."""

import pytest
from finite_differences import check_gradients
from samples.cells import BLOCK, CELL, GRU

import headrace as tf


def check_states(op, inputs, **options):
    def states(*tensors):
        results = op(**dict(zip(inputs, tensors, strict=True)), **options)
        return [results.h, getattr(results, "cs", results.h)]

    check_gradients(states, *inputs.values())


@pytest.mark.ops("LSTMBlockCell", "LSTMBlockCellGrad", gradients=True)
@pytest.mark.parametrize("use_peephole", [False, True])
def test_lstm_cell(use_peephole):
    check_states(tf.raw_ops.LSTMBlockCell, CELL, use_peephole=use_peephole)


@pytest.mark.ops("BlockLSTM", "BlockLSTMGrad", gradients=True)
@pytest.mark.parametrize("length", [0, 2])
def test_lstm_block(length):
    check_states(tf.raw_ops.BlockLSTM, BLOCK, seq_len_max=length, use_peephole=True)


@pytest.mark.ops("BlockLSTMV2", "BlockLSTMGradV2", gradients=True)
def test_lstm_block_with_the_gates_in_their_other_order():
    check_states(tf.raw_ops.BlockLSTMV2, BLOCK, seq_len_max=3)


@pytest.mark.ops("GRUBlockCell", "GRUBlockCellGrad", gradients=True)
def test_gru_cell():
    check_states(tf.raw_ops.GRUBlockCell, GRU)


def test_wrappers_are_rebuilt_from_their_configuration():
    cells = tf.nn.rnn_cell
    dropping = cells.DropoutWrapper(cells.GRUCell(2), 0.5, seed=3)
    config = cells.DeviceWrapper(cells.ResidualWrapper(dropping), "/cpu:0").get_config()
    rebuilt = cells.DeviceWrapper.from_config(config)
    assert rebuilt.get_config() == config
    assert (config["device"], config["cell"]["class_name"]) == ("/cpu:0", "ResidualWrapper")
    assert (rebuilt.cell.cell.get_config()["input_keep_prob"], rebuilt.state_size) == (0.5, 2)
    config["cell"]["class_name"] = "Mine"
    with pytest.raises(ValueError, match="Unknown layer: Mine"):
        cells.DeviceWrapper.from_config(config)


def test_a_convolutional_cell_says_that_initializers_do_nothing(monkeypatch):
    logged = []
    monkeypatch.setattr(tf.logging, "warning", logged.append)
    tf.contrib.rnn.ConvLSTMCell(1, [3, 1], 1, [1], initializers=tf.ones_initializer())
    assert "no effect" in logged[0]
