"""tf.train.Checkpoint and its manager in graph mode, and warm starts from another vocabulary."""

import os
import time
from unittest import mock

from kit import add, case, data, error_of, run

OBJECT_GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"


def contents(tf, prefix):
    names = [name for name, _ in tf.train.list_variables(prefix)]
    return {
        name: tf.train.load_variable(prefix, name)
        for name in names
        if name != OBJECT_GRAPH and not name.endswith("OBJECT_CONFIG_JSON")
    }


def saved(tf, checkpoint, prefix="m"):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return checkpoint.save(prefix, session)


def network(tf):
    """A checkpoint of a model and its optimizer, with a training step and the loss."""

    class Net(tf.Module):
        def __init__(self):
            super().__init__()
            self.layers = [tf.layers.Dense(3, tf.tanh), tf.layers.Dense(1, use_bias=False)]
            self.extras = {"a.b/c": tf.Variable(2.0, use_resource=True), "rate": 0.5}
            self.norm = tf.layers.BatchNormalization()

        def __call__(self, x):
            return self.layers[1](self.norm(self.layers[0](x))) * self.extras["a.b/c"]

    with tf.variable_scope("net", initializer=tf.constant_initializer(0.25)):
        net = Net()
        loss = tf.reduce_mean(net(tf.constant(data((4, 2)))) ** 2)
    optimizer, step = tf.train.AdamOptimizer(0.1), tf.train.get_or_create_global_step()
    train = optimizer.minimize(loss, step)
    return tf.train.Checkpoint(net=net, optimizer=optimizer, step=step), train, loss


@case
def training_resumes(tf):
    checkpoint, train, loss = network(tf)
    with tf.Session() as session:
        checkpoint.restore(None).initialize_or_restore(session)
        session.run(train)
        prefixes = [checkpoint.save("run/m"), checkpoint.save("run/m")]
    with tf.Graph().as_default(), tf.Session() as session:
        checkpoint, train, loss = network(tf)
        status = checkpoint.restore(tf.train.latest_checkpoint("run"))
        status.assert_consumed().run_restore_ops()
        session.run(train)
        prefixes.append(checkpoint.save("run/m"))
        return prefixes, contents(tf, prefixes[-1]), session.run(loss)


@case
def keys_of_cells_templates_and_tables(tf):
    cells = tf.nn.rnn_cell
    stack = cells.MultiRNNCell([cells.DropoutWrapper(cells.GRUCell(2)), cells.LSTMCell(2)])
    tf.nn.dynamic_rnn(stack, tf.ones([1, 2, 2]), dtype=tf.float32)
    template = tf.make_template("t", lambda: tf.get_variable("w", [2]) + tf.get_variable("s/b", []))
    template()
    table = tf.contrib.lookup.MutableHashTable(tf.string, tf.int64, -1)
    shared = tf.Variable(1)
    inner = tf.train.Checkpoint(deep=shared)
    checkpoint = tf.train.Checkpoint(stack=stack, template=template, table=table, a=inner)
    checkpoint.late = shared
    return sorted(contents(tf, saved(tf, checkpoint)))


@case
def tables_are_restored(tf):
    table = tf.contrib.lookup.MutableHashTable(tf.string, tf.int64, -1, name="words")
    checkpoint = tf.train.Checkpoint(table=table)
    with tf.Session() as session:
        session.run(table.insert(["a"], tf.constant([7], tf.int64)))
        prefix = checkpoint.save("m")
    with tf.Session() as session:
        checkpoint.restore(prefix).run_restore_ops()
        return session.run(table.lookup(tf.constant(["a", "b"])))


@case
def the_counter(tf):
    checkpoint = tf.train.Checkpoint(v=tf.Variable(1.0))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        written = checkpoint.write("plain")
        has_state = os.path.exists("checkpoint")
        checkpoint.save("m")
        nodes = len(session.graph.get_operations())
        checkpoint.save("m")
        counter = checkpoint.save_counter
        return [
            [written, has_state, contents(tf, written)],
            [counter.name, counter.dtype.name, counter.trainable, session.run(counter)],
            [v.name for v in tf.global_variables()],
            len(session.graph.get_operations()) - nodes,
        ]


def assertions(status):
    checks = [status.assert_consumed, status.assert_existing_objects_matched]
    return [error_of(check) for check in checks + [status.assert_nontrivial_match]]


@case
def partial_matches(tf):
    prefix = saved(tf, tf.train.Checkpoint(a=tf.Variable(1.0), b=tf.Variable(2.0)))
    seen = []
    for names in "ab", "a", "abc", "c":
        variables = {name: tf.Variable(9.0) for name in names}
        status = tf.train.Checkpoint(**variables).restore(prefix).expect_partial()
        with tf.Session() as session:
            status.initialize_or_restore(session)
            seen.append([assertions(status), session.run(variables)])
    return seen, assertions(tf.train.Checkpoint(a=tf.Variable(1.0)).restore(None))


@case
def objects_that_come_after_the_restore(tf):
    def train(checkpoint):
        checkpoint.layer = tf.layers.Dense(2, kernel_initializer=tf.ones_initializer())
        return checkpoint.optimizer.minimize(checkpoint.layer(tf.ones([1, 2])))

    checkpoint = tf.train.Checkpoint(optimizer=tf.train.MomentumOptimizer(0.1, 0.5))
    step = train(checkpoint)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        session.run(step)
        prefix = checkpoint.save("m")
    with tf.Graph().as_default(), tf.Session() as session:
        checkpoint = tf.train.Checkpoint(optimizer=tf.train.MomentumOptimizer(0.1, 0.5))
        status = checkpoint.restore(prefix)
        before = assertions(status)
        train(checkpoint)
        status.run_restore_ops()
        return before, assertions(status), session.run({v.name: v for v in tf.global_variables()})


@case
def a_saver_restores_objects_by_their_variables_names(tf):
    checkpoint, train, loss = network(tf)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        session.run(train)
        prefix = checkpoint.save("m")
    with tf.Graph().as_default(), tf.Session() as session:
        loss = network(tf)[2]
        tf.train.Saver(sharded=True).restore(session, prefix)
        tf.Variable(1.0, name="absent")
        return session.run(loss), error_of(lambda: tf.train.Saver().restore(session, prefix))


@case
def mistakes(tf):
    prefix = saved(tf, tf.train.Checkpoint(a=tf.Variable([1.0, 2.0])))

    def restore(value, prefix=prefix, **options):
        with tf.Session() as session:
            checkpoint = tf.train.Checkpoint(a=tf.Variable(value, **options))
            checkpoint.restore(prefix).expect_partial().run_restore_ops(session)

    module = tf.Module()
    module.by_number = {1: tf.Variable(1.0)}
    return [
        error_of(make)
        for make in (
            lambda: tf.train.Checkpoint(a=1),
            lambda: tf.train.Checkpoint(a=tf.constant(1)),
            lambda: saved(tf, tf.train.Checkpoint(module=module)),
            lambda: restore([1.0]),
            lambda: restore([1, 2]),
            lambda: restore([1.0, 2.0], "absent"),
            lambda: restore([1.0, 2.0], None),
            lambda: tf.train.CheckpointManager(tf.train.Checkpoint(), "run", 0),
        )
    ]


def managed(tf, manager):
    state = tf.train.get_checkpoint_state("run")
    return [
        manager.latest_checkpoint,
        manager.checkpoints,
        list(state.all_model_checkpoint_paths),
        len(state.all_model_checkpoint_timestamps),
        sorted(name for name in os.listdir("run") if name.endswith("index")),
    ]


@case
def a_manager_deletes_and_resumes(tf):
    step = tf.Variable(7)
    checkpoint = tf.train.Checkpoint(step=step)
    with tf.Session() as session:
        session.run(step.initializer)
        manager = tf.train.CheckpointManager(checkpoint, "run", 2)
        seen = [manager.latest_checkpoint, manager.checkpoints]
        seen += [manager.save(), manager.save(), manager.save(step), manager.save(2)]
        seen.append(managed(tf, manager))
        manager = tf.train.CheckpointManager(checkpoint, "run", 1, checkpoint_name="new")
        seen += [managed(tf, manager), manager.save(), managed(tf, manager)]
    with open("run/checkpoint") as file:
        return seen, file.readline()


@case
def a_manager_keeps_one_for_each_period_and_those_of_a_saver(tf):
    v = tf.Variable(1)
    start = time.time()
    with tf.Session() as session:
        session.run(v.initializer)
        tf.train.Saver().save(session, "run/old", write_meta_graph=False)
        manager = tf.train.CheckpointManager(tf.train.Checkpoint(v=v), "run", 1, 1)
        seen = [managed(tf, manager)]
        for minutes in 10, 50, 70, 80, 140, 150:
            with mock.patch("time.time", return_value=start + 60 * minutes):
                manager.save()
        return seen + [managed(tf, manager)]


def vocabularies(tf, shape, variables=".*", partitioner=None, **info):
    for name, words in ("old.txt", "a b c d"), ("new.txt", "d x b a"):
        with open(name, "w") as file:
            file.write("\n".join(words.split()) + "\n")
    with tf.Graph().as_default(), tf.Session() as session:
        tf.Variable(data((4, 4)), name="before")
        tf.Variable(3.0, name="other")
        session.run(tf.global_variables_initializer())
        prefix = tf.train.Saver().save(session, "./m")
    table = tf.get_variable("table", shape, partitioner=partitioner)
    other = tf.Variable(0.0, name="other")
    info = dict(dict(new_vocab="new.txt", new_vocab_size=4, num_oov_buckets=0), **info)
    infos = {"table": tf.train.VocabInfo(old_vocab="old.txt", **info)}
    tf.train.warm_start(prefix, variables, infos, {"table": "before"})
    return run(tf, [tf.convert_to_tensor(table), other])


add("vocabulary_of_rows", lambda tf: vocabularies(tf, [4, 4]))
add("vocabulary_alone", lambda tf: vocabularies(tf, [3, 4], None, new_vocab_size=3))
add("vocabulary_of_columns", lambda tf: vocabularies(tf, [4, 5], axis=1, num_oov_buckets=1))
add(
    "vocabulary_with_buckets_and_parts",
    lambda tf: vocabularies(
        tf,
        [6, 4],
        partitioner=tf.fixed_size_partitioner(4),
        num_oov_buckets=2,
        old_vocab_size=3,
        backup_initializer=tf.ones_initializer(),
    ),
)


@case
def vocabulary_mistakes(tf):
    info = tf.train.VocabInfo("new.txt", 4, 0, "old.txt")
    vocabularies(tf, [4, 4])
    return [
        list(info[4:]),
        error_of(lambda: tf.train.VocabInfo("new.txt", 4, 0, "old.txt", axis=2)),
        error_of(lambda: tf.train.warm_start("./m", "other", {"table": info})),
        error_of(lambda: tf.estimator.WarmStartSettings("")),
    ]
