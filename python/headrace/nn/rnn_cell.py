"""Recurrent cells."""

from headrace import _lazy
from headrace._rnn.cell import LSTMStateTuple, RNNCell
from headrace._rnn.cells import BasicLSTMCell, BasicRNNCell, GRUCell, LSTMCell
from headrace._rnn.dropout import DropoutWrapper
from headrace._rnn.wrappers import DeviceWrapper, MultiRNNCell, ResidualWrapper

__all__ = [
    "BasicLSTMCell",
    "BasicRNNCell",
    "DeviceWrapper",
    "DropoutWrapper",
    "GRUCell",
    "LSTMCell",
    "LSTMStateTuple",
    "MultiRNNCell",
    "RNNCell",
    "ResidualWrapper",
]
__dir__ = _lazy.directory(__all__)
