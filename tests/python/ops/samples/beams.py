"""Tracing beams back. The outputs are those of TensorFlow 1.15."""

import numpy as np
from sample import Sample

IDS = np.arange(1, 25, dtype=np.int32).reshape(4, 2, 3) % 7
PARENTS = np.int32([[0, 0, 0], [0, 1, 1], [2, 1, 2], [1, 0, 2]])[:, None].repeat(2, 1)
BEAMS = [[[2, 1, 0, 5], [2, 2, 6, 6], [2, 2, 1, 0]], [[4, 3, 3, 3], [5, 4, 3, 3], [5, 5, 3, 3]]]


def traced(beams, lengths):
    return Sample(
        "GatherTree",
        np.int32(beams),
        step_ids=IDS,
        parent_ids=PARENTS,
        max_sequence_lengths=np.int32(lengths),
        end_token=3,
    )


SAMPLES = [traced(np.transpose(BEAMS, (2, 0, 1)), [9, 2]), traced(np.full(IDS.shape, 3), [0, -1])]
