"""The cells of `tf.nn.rnn_cell`, and many more."""

from headrace import _lazy
from headrace._rnn.batches import best_effort_input_batch_size, transpose_batch_time
from headrace._rnn.bidirectional import static_bidirectional_rnn
from headrace._rnn.cell import LayerRNNCell, LSTMStateTuple, RNNCell
from headrace._rnn.cells import BasicLSTMCell, BasicRNNCell, GRUCell, LSTMCell
from headrace._rnn.dropout import DropoutWrapper
from headrace._rnn.static import static_rnn, static_state_saving_rnn
from headrace._rnn.wrappers import DeviceWrapper, MultiRNNCell, ResidualWrapper
from headrace.contrib.rnn._attention import AttentionCellWrapper
from headrace.contrib.rnn._blocks import GRUBlockCell, GRUBlockCellV2, LSTMBlockCell
from headrace.contrib.rnn._fused import (
    FusedRNNCell,
    FusedRNNCellAdaptor,
    LSTMBlockFusedCell,
    LSTMBlockWrapper,
    TimeReversedFusedRNN,
)
from headrace.contrib.rnn._gated import IntersectionRNNCell, NASCell, SRUCell, UGRNNCell
from headrace.contrib.rnn._independent import IndRNNCell, IndyGRUCell, IndyLSTMCell
from headrace.contrib.rnn._lstm_variants import (
    Conv1DLSTMCell,
    Conv2DLSTMCell,
    Conv3DLSTMCell,
    ConvLSTMCell,
    CoupledInputForgetGateLSTMCell,
    GLSTMCell,
    LayerNormBasicLSTMCell,
)
from headrace.contrib.rnn._phased import PhasedLSTMCell
from headrace.contrib.rnn._projections import (
    CompiledWrapper,
    EmbeddingWrapper,
    HighwayWrapper,
    InputProjectionWrapper,
    OutputProjectionWrapper,
)
from headrace.contrib.rnn._stacks import stack_bidirectional_dynamic_rnn, stack_bidirectional_rnn

__all__ = [
    "AttentionCellWrapper",
    "BasicLSTMCell",
    "BasicRNNCell",
    "CompiledWrapper",
    "Conv1DLSTMCell",
    "Conv2DLSTMCell",
    "Conv3DLSTMCell",
    "ConvLSTMCell",
    "CoupledInputForgetGateLSTMCell",
    "DeviceWrapper",
    "DropoutWrapper",
    "EmbeddingWrapper",
    "FusedRNNCell",
    "FusedRNNCellAdaptor",
    "GLSTMCell",
    "GRUBlockCell",
    "GRUBlockCellV2",
    "GRUCell",
    "HighwayWrapper",
    "IndRNNCell",
    "IndyGRUCell",
    "IndyLSTMCell",
    "InputProjectionWrapper",
    "IntersectionRNNCell",
    "LSTMBlockCell",
    "LSTMBlockFusedCell",
    "LSTMBlockWrapper",
    "LSTMCell",
    "LSTMStateTuple",
    "LayerNormBasicLSTMCell",
    "LayerRNNCell",
    "MultiRNNCell",
    "NASCell",
    "OutputProjectionWrapper",
    "PhasedLSTMCell",
    "RNNCell",
    "ResidualWrapper",
    "SRUCell",
    "TimeReversedFusedRNN",
    "UGRNNCell",
    "best_effort_input_batch_size",
    "stack_bidirectional_dynamic_rnn",
    "stack_bidirectional_rnn",
    "static_bidirectional_rnn",
    "static_rnn",
    "static_state_saving_rnn",
    "transpose_batch_time",
]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(
    __name__,
    unsupported={
        "LSTMs over frequency": ["BidirectionalGridLSTMCell", "GridLSTMCell", "TimeFreqLSTMCell"]
    },
)
