import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import headrace as tf

Processor = tf.contrib.learn.preprocessing.VocabularyProcessor

# What TensorFlow 1.15 saved after fitting "b a c c b a a d", with a min_frequency of 1.
SAVED = (
    b"\x80\x03ctensorflow.contrib.learn.python.learn.preprocessing.text\nVocabularyProcessor\nq\x00"
    b")\x81q\x01}q\x02(X\x13\x00\x00\x00max_document_lengthq\x03K\x04X\r\x00\x00\x00min_frequency"
    b"q\x04K\x01X\x0b\x00\x00\x00vocabulary_q\x05ctensorflow.contrib.learn.python.learn.preprocessi"
    b"ng.categorical_vocabulary\nCategoricalVocabulary\nq\x06)\x81q\x07}q\x08(X\x0e\x00\x00\x00_unk"
    b"nown_tokenq\tX\x05\x00\x00\x00<UNK>q\nX\x08\x00\x00\x00_mappingq\x0b}q\x0c(h\nK\x00X\x01\x00"
    b"\x00\x00aq\rK\x01X\x01\x00\x00\x00bq\x0eK\x02X\x01\x00\x00\x00cq\x0fK\x03uX\x10\x00\x00\x00_s"
    b"upport_reverseq\x10\x88X\x10\x00\x00\x00_reverse_mappingq\x11]q\x12(h\nh\rh\x0eh\x0feX\x05"
    b"\x00\x00\x00_freqq\x13}q\x14(h\rK\x03h\x0eK\x02h\x0fK\x02uX\x07\x00\x00\x00_freezeq\x15\x88ub"
    b"X\n\x00\x00\x00_tokenizerq\x16ctensorflow.contrib.learn.python.learn.preprocessing.text\ntoke"
    b"nizer\nq\x17ub."
)


def by_letter(documents):
    return (np.array(list(document)) for document in documents)


def test_restores_a_vocabulary_that_tensorflow_saved(tmp_path):
    (tmp_path / "saved").write_bytes(SAVED)
    restored = Processor.restore(tmp_path / "saved")
    assert next(restored.transform(["c d a"])).tolist() == [3, 0, 1, 0]
    assert vars(restored.vocabulary_) == vars(Processor(4, 1).fit(["b a c c b a a d"]).vocabulary_)


def test_restores_numpy_scalars_and_a_tokenizer_of_the_program(tmp_path):
    Processor(np.int64(3), tokenizer_fn=by_letter).fit(["ab"]).save(tmp_path / "saved")
    assert next(Processor.restore(tmp_path / "saved").transform(["bza"])).tolist() == [2, 0, 1]


def test_restoring_runs_nothing(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    foreign = Processor(1, tokenizer_fn=re.compile)
    for content in pickle.dumps(Touch()), pickle.dumps(foreign), SAVED[:99], b"":
        (tmp_path / "saved").write_bytes(content)
        with pytest.raises(ValueError, match="Cannot restore a vocabulary"):
            Processor.restore(tmp_path / "saved")
    assert not (tmp_path / "touched").exists()


def test_a_failed_save_keeps_the_old_file(tmp_path):
    (tmp_path / "saved").write_bytes(SAVED)
    with pytest.raises((AttributeError, pickle.PicklingError)):
        Processor(1, tokenizer_fn=lambda documents: documents).save(tmp_path / "saved")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [SAVED]


def test_mode_keys_and_what_learn_leaves_out():
    tf.contrib.learn.ModeKeys.validate(tf.contrib.learn.ModeKeys.INFER)
    with pytest.raises(ValueError, match="predict"):
        tf.contrib.learn.ModeKeys.validate("predict")
    with pytest.raises(AttributeError, match="not supported"):
        _ = tf.contrib.learn.DNNRegressor


def test_scipy_optimizes_resource_variables(session):
    x = tf.Variable([3.0, 4.0], use_resource=True)
    session.run(x.initializer)
    tf.contrib.opt.ScipyOptimizerInterface(tf.nn.l2_loss(tf.gather(x, [0]) - 1)).minimize(session)
    np.testing.assert_allclose(session.run(x), [1, 4], atol=1e-5)


def test_the_swapping_saver_saves_averages(session, tmp_path):
    x = tf.Variable(4.0)
    optimizer = tf.contrib.opt.MovingAverageOptimizer(tf.train.GradientDescentOptimizer(2.0), 0.5)
    step = optimizer.minimize(x * 1)
    session.run(tf.global_variables_initializer())
    session.run(step)
    path = optimizer.swapping_saver().save(session, str(tmp_path / "model"))
    tf.train.Saver([x]).restore(session, path)
    assert session.run(x) == 3


@pytest.mark.parametrize("start", ["kmeans_plus_plus", "kmc2"])
@pytest.mark.parametrize("steps", [1, 2])
def test_kmeans_finds_distant_clusters(start, steps, session):
    centers = np.float32([[0, 0], [50, 0], [0, 50]])
    points = np.repeat(centers, 10, 0) + np.random.default_rng(0).random((30, 2), np.float32)
    model = tf.contrib.factorization.KMeans(
        [points[:7], points[7:]],
        3,
        start,
        "squared_euclidean",
        True,
        steps,
        kmeans_plus_plus_num_retries=-1,
    )
    _, nearest, scores, _, initialize, step = model.training_graph()
    session.run(tf.global_variables_initializer())
    session.run(initialize)
    before = session.run(tf.concat(scores, 0)).sum()
    for _ in range(5):
        session.run(step)
    owners = session.run(tf.concat(nearest, 0)).reshape(3, 10)
    assert sorted(map(set, owners), key=min) == [{0}, {1}, {2}]
    assert session.run(tf.concat(scores, 0)).sum() < before


def test_mini_batch_kmeans_keeps_running_means(session):
    # Nothing is recorded for this, since TensorFlow reads the counts while it adds to them.
    points = np.float32([[2, 0], [4, 0], [10, 12]])
    model = tf.contrib.factorization.KMeans(points, 2, [[0, 0], [10, 10]], use_mini_batch=True)
    *_, initialize, step = model.training_graph()
    for op in tf.global_variables_initializer(), initialize, step, step:
        session.run(op)
    np.testing.assert_allclose(session.run("clusters:0"), [[12 / 5, 0], [10, 34 / 3]], rtol=1e-6)


def test_draws_have_the_moments_of_their_distribution(session):
    d = tf.contrib.distributions
    weights = d.Categorical(probs=[0.25, 0.75])
    for distribution in (
        d.Multinomial([2.0, 5.0], probs=[0.25, 0.75]),
        d.Poisson([0.5, 3.0]),
        d.OneHotCategorical([[0.0, 1.0], [2.0, 0.0]]),
        d.Mixture(weights, [d.Normal(-1.0, 0.5), d.Uniform(1.0, 2.0)]),
        d.MixtureSameFamily(weights, d.Normal([[-1.0, 1.0], [2.0, 0.0]], 0.5)),
    ):
        wanted = [distribution.sample(5000, seed=1), distribution.mean(), distribution.stddev()]
        draws, mean, stddev = session.run(wanted)
        np.testing.assert_allclose([draws.mean(0), draws.std(0)], [mean, stddev], atol=0.07)


def test_the_physics_informed_network_solves_its_equation():
    script = Path(__file__).parents[2] / "examples/pinn.py"
    command = [sys.executable, "-m", "headrace", "run", script]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Loss at the start: 0.7159" in printed  # as under TensorFlow 1.15
    assert float(re.search(r"error: (.*)%", printed)[1]) < 1
