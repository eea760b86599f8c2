"""CTC, sampled losses, and the statistics of tf.nn."""

import numpy as np
import pytest
from finite_differences import check_gradients

import headrace as tf

RANDOM = np.random.default_rng(0)


def labels(*rows):
    indices = [(i, j) for i, row in enumerate(rows) for j in range(len(row))]
    return tf.SparseTensor(indices, np.int32(np.concatenate(rows)), [len(rows), 999])


@pytest.mark.ops("CTCLoss", gradients=True)
@pytest.mark.parametrize("merges", [False, True])
def test_ctc_gradient(merges):
    check_gradients(
        lambda x: tf.nn.ctc_loss(labels([0, 0, 1], [], [2]), x, [6, 3, 1], False, merges),
        RANDOM.normal(size=[6, 3, 4]),
    )


def test_ctc_survives_chances_that_a_double_cannot_hold(session):
    logits = np.tile([0.0, 0.0, 30.0], [200, 1, 1])
    loss = session.run(tf.nn.ctc_loss(labels([0, 1] * 50), logits, [200]))
    assert 2500 < loss[0] < 3000


def test_ctc_with_too_little_time(session):
    def loss(steps, **options):
        return session.run(tf.nn.ctc_loss(labels([0, 0]), tf.zeros([2, 1, 2]), [steps], **options))

    assert loss(2) == [np.inf]
    assert loss(2, preprocess_collapse_repeated=True) == pytest.approx([np.log(4 / 3)])
    assert loss(1, ignore_longer_outputs_than_inputs=True) == [0]
    with pytest.raises(tf.errors.InvalidArgumentError, match="Not enough time"):
        loss(1)


def test_dense_labels_have_their_blank_first(session):
    logits = RANDOM.normal(size=[6, 2, 4])
    dense = tf.nn.ctc_loss_v2([[1, 2, 3], [2, 0, 0]], logits, [3, 1], [6, 4])
    old = tf.nn.ctc_loss(labels([0, 1, 2], [1]), np.roll(logits, -1, 2), [6, 4])
    np.testing.assert_allclose(*session.run([dense, old]))


def test_label_utilities(session):
    collapsed, lengths = session.run(tf.nn.collapse_repeated([[1, 1, 2, 1], [3, 4, 5, 6]], [4, 2]))
    assert (collapsed.tolist(), lengths.tolist()) == ([[1, 2, 1], [3, 4, 0]], [3, 2])
    distinct, places = session.run(tf.nn.ctc_unique_labels([[3, 4, 4, 3]]))
    assert (distinct.tolist(), places.tolist()) == ([[3, 4, 0, 0]], [[0, 1, 1, 0]])


def test_a_learned_sampler_comes_to_prefer_the_true_classes(session):
    sampler = tf.random.learned_unigram_candidate_sampler([[2]] * 4, 1, 1, False, 4)
    assert [session.run(sampler)[1][0, 0] for _ in range(3)] == [1 / 4, 5 / 8, 9 / 12]


def test_counts_come_from_a_vocabulary_file(tmp_path, session):
    path = tmp_path / "words.csv"
    path.write_text("the,9\n\nof,x,1\n")
    sampler = tf.nn.fixed_unigram_candidate_sampler([[0, 1, 2]], 3, 1, False, 3, str(path), 0.5, 1)
    assert session.run(sampler)[1].tolist() == [[0, 0.75, 0.25]]


def test_a_sampler_does_not_search_for_more_classes_than_it_has(session):
    sampler = tf.nn.fixed_unigram_candidate_sampler([[0]], 1, 3, True, 3, unigrams=[1, 0, 1])
    with pytest.raises(tf.errors.InvalidArgumentError, match="distinct"):
        session.run(sampler)


def test_sampled_softmax_over_every_class_is_the_softmax(session):
    w, b, x = (RANDOM.normal(size=shape) for shape in ([5, 3], [5], [2, 3]))
    every = tf.nn.all_candidate_sampler([[4], [1]], 1, 5, True)
    sampled = tf.nn.sampled_softmax_loss(w, b, [[4], [1]], x, 5, 5, sampled_values=every)
    full = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=[4, 1], logits=x @ w.T + b)
    np.testing.assert_allclose(*session.run([sampled, full]))


@pytest.mark.parametrize(
    ("loss", "counts"), [(tf.nn.nce_loss, [109, 187]), (tf.nn.sampled_softmax_loss, [140, 161])]
)
def test_sampled_losses_add_as_many_nodes_as_tensorflow(loss, counts, graph):
    w, b, x = (tf.placeholder(tf.float32, shape) for shape in ([50, 8], [50], [None, 8]))
    true, seed = tf.placeholder(tf.int64, [None, 1]), tf.placeholder(tf.float32, [None])
    start = graph.version
    y = loss(w, b, true, x, 5, 50)
    middle = graph.version
    tf.gradients(y, [w, b, x], seed)
    assert [middle - start, graph.version - middle - 1] == counts


def test_moments_by_three_routes(session):
    x = RANDOM.normal(size=[4, 3])
    fed = tf.placeholder_with_default(x, [None, None])
    from_sums = tf.nn.normalize_moments(*tf.nn.sufficient_statistics(fed, [-2], x[0]))
    weighted = tf.nn.weighted_moments(np.vstack([x, x + 9]), [0], [[2]] * 4 + [[0]] * 4)
    for result in session.run([from_sums, weighted]):
        np.testing.assert_allclose(result, [x.mean(0), x.var(0)])


def test_average_loss(session):
    assert session.run(tf.nn.compute_average_loss([1.0, 2.0], [[2.0], [4.0]], 5)) == 2
