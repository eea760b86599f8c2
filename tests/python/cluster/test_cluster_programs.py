"""The seeded random programs of the local session, with tasks in the place of its devices."""

import numpy as np
import pytest
import test_random_loops as loops
from cluster_kit import PS_0, TASKS, Cluster
from test_random_programs import Program

import headrace as tf


@pytest.fixture(scope="module")
def run():
    with Cluster(ps=2, worker=2) as cluster:

        def twice(fetches, feed):
            config = tf.ConfigProto(isolate_session_state=True)
            with tf.Session(cluster.target(), config=config) as session:
                results = []
                for _ in range(2):  # the second time, brief stages run on other threads
                    session.run(tf.global_variables_initializer())
                    results.append(session.run(fetches, feed))
            np.testing.assert_equal(*results)
            return results[0]

        yield twice


class ScatteredProgram(Program):
    def somewhere(self):
        return tf.device(self.pick(TASKS))


class ScatteredBuilder(loops.Builder):
    def device(self, index):
        return tf.device(TASKS[index % len(TASKS)])


@pytest.mark.parametrize("seed", range(60))
def test_stages_compute_what_the_program_says(run, seed):
    program = ScatteredProgram(seed, len(TASKS))
    fetches, arrays = program.finish()
    for result, array in zip(run(fetches, program.feed)[0], arrays, strict=True):
        np.testing.assert_allclose(result, array, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_loops_compute_what_the_script_says(run, seed):
    starts, inputs = np.split(loops.matrices(seed, 5), [2])
    with tf.device(PS_0):
        builder = ScatteredBuilder(starts, len(TASKS))
    fetches = loops.play(builder, seed, map(builder.given, inputs, [True, True, False]))
    expected = loops.play(loops.Model(starts), seed, inputs)
    np.testing.assert_allclose(run(fetches, builder.feed), expected, rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("seed", range(6))
def test_their_gradients_are_those_of_a_local_session(run, seed):
    def gradients(kind):
        builder = kind([], 1)
        xs = [builder.given(x, is_fed=True) for x in loops.matrices(seed, 3)]
        ys = loops.play(builder, seed, xs)
        settings = {"colocate_gradients_with_ops": True, "unconnected_gradients": "zero"}
        return tf.gradients(ys, xs, **settings), builder.feed

    expected = tf.Session().run(*gradients(loops.Builder))
    np.testing.assert_allclose(run(*gradients(ScatteredBuilder)), expected, rtol=1e-9, atol=1e-12)
