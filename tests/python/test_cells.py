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
