"""Candidate samplers, with the numbers that TensorFlow 1.15 draws, and CTC."""

import itertools
from collections import defaultdict

import numpy as np
from sample import Sample, signed

TRUE = {"true_classes": np.int64([[1], [3]]), "num_true": 1}
DRAW = {**TRUE, "num_sampled": 4, "unique": True, "seed": 1, "seed2": 2, "range_max": 7}

LOGITS, LENGTHS = signed(4, 2, 3), np.int32([4, 3])
LABELS = {
    "labels_indices": np.int64([[0, 0], [0, 1], [1, 0]]),
    "labels_values": np.int32([1, 1, 0]),
}


def chances(member, merges=True):
    """The chance of each labelling, as the sum over every alignment."""
    powers = np.exp(LOGITS[: LENGTHS[member], member])
    frames = powers / powers.sum(1, keepdims=True)
    totals = defaultdict(float)
    for path in itertools.product(range(3), repeat=len(frames)):
        runs = [label for label, _ in itertools.groupby(path)] if merges else path
        totals[tuple(label for label in runs if label != 2)] += frames[
            range(len(path)), path
        ].prod()
    return totals


def losses(merges):
    return -np.log([chances(0, merges)[1, 1], chances(1, merges)[0,]])


def decoded(labellings, scores):
    indices = [(i, j) for i, labels in enumerate(labellings) for j in range(len(labels))]
    shape = [len(labellings), max(map(len, labellings))]
    return (
        np.reshape(indices, [-1, 2]),
        np.concatenate(labellings),
        shape,
        np.reshape(scores, [-1, 1]),
    )


FRAMES = [LOGITS[:length, i] for i, length in enumerate(LENGTHS)]
GREEDY = decoded([x.argmax(1)[x.argmax(1) != 2] for x in FRAMES], [-x.max(1).sum() for x in FRAMES])
BEST = [max(chances(i).items(), key=lambda item: item[1]) for i in range(2)]

SAMPLES = [
    Sample("UniformCandidateSampler", ([3, 4, 1, 5], [[0.571429], [0.571429]], None), **DRAW),
    Sample("LogUniformCandidateSampler", ([0, 1, 6, 4], [[0.727845], [0.493935]], None), **DRAW),
    Sample(
        "LearnedUnigramCandidateSampler", ([5, 3, 6, 2], [[0.537336], [0.537336]], None), **DRAW
    ),
    Sample(
        "ThreadUnsafeUnigramCandidateSampler",
        ([5, 3, 6, 2], [[0.537336], [0.537336]], None),
        **DRAW,
    ),
    Sample(
        "FixedUnigramCandidateSampler",
        ([3, 5, 2, 0], [[0.26931], [0.966596]], None),
        **DRAW,
        unigrams=[5, 1, 3, 9, 2, 2, 4],
    ),
    Sample(
        "AllCandidateSampler",
        ([0, 1, 2], [[1], [1]], [1, 1, 1]),
        **TRUE,
        num_sampled=3,
        unique=True,
    ),
    Sample(
        "ComputeAccidentalHits",
        ([0, 1], [2, 0], [np.finfo(np.float32).min] * 2),
        **TRUE,
        sampled_candidates=np.int64([3, 0, 1]),
    ),
    *(
        Sample(
            "CTCLoss",
            (losses(merges), None),
            inputs=LOGITS,
            **LABELS,
            sequence_length=LENGTHS,
            ctc_merge_repeated=merges,
        ).varying()
        for merges in (True, False)
    ),
    Sample("CTCGreedyDecoder", GREEDY, inputs=LOGITS, sequence_length=LENGTHS),
    Sample(
        "CTCBeamSearchDecoder",
        decoded([labels for labels, _ in BEST], np.log([chance for _, chance in BEST])),
        inputs=LOGITS,
        sequence_length=LENGTHS,
        beam_width=50,
        top_paths=1,
        merge_repeated=False,
    ),
]
