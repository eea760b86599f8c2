"""Estimators, their inputs and exports, and the evaluation loops of contrib."""

import json
import os
from unittest import mock

import numpy as np
from kit import add, case, data, error_of, nodes, static
from training_kit import drain, events, folder, listing

X, Y = data((10, 3)), data((10, 1), seed=1)


def model(tf, seen=None):
    """A small network whose random initial values depend on the number of nodes before them."""

    def model_fn(features, labels, mode, params):
        if seen is not None:
            seen.append(sorted(nodes(tf)))
        hidden = tf.layers.dense(features["x"], params.get("width", 4), tf.tanh)
        y = tf.layers.dense(hidden, 1)
        if mode == tf.estimator.ModeKeys.PREDICT:
            return tf.estimator.EstimatorSpec(mode, {"y": y, "hidden": hidden})
        loss = tf.losses.mean_squared_error(labels, y)
        step = tf.train.GradientDescentOptimizer(0.05).minimize(loss, tf.train.get_global_step())
        metrics = {"error": tf.metrics.mean_absolute_error(labels, y)}
        return tf.estimator.EstimatorSpec(mode, y, loss, step, metrics)

    return model_fn


def estimator(tf, path, seen=None, warm_start_from=None, seed=1, **settings):
    config = tf.estimator.RunConfig(path, seed, **settings)
    return tf.estimator.Estimator(model(tf, seen), None, config, {"width": 5}, warm_start_from)


def arrays(tf, epochs=1):
    return tf.estimator.inputs.numpy_input_fn({"x": X}, Y, 4, epochs, shuffle=False)


def dataset(tf, epochs=1):
    return lambda: tf.data.Dataset.from_tensor_slices(({"x": X}, Y)).repeat(epochs).batch(4)


def receiver(tf):
    features = {"x": tf.placeholder(tf.float32, [1, 3], "x")}
    return tf.estimator.export.build_raw_serving_input_receiver_fn(features)


def life_cycle(tf, source):
    with folder(tf) as path:
        net = estimator(tf, path, save_checkpoints_steps=4, keep_checkpoint_max=2)
        results = [net.evaluate(source(tf), name="untrained")]
        net.train(source(tf, None), steps=5).train(source(tf, 2)).train(source(tf), max_steps=3)
        results += [net.evaluate(source(tf)), net.evaluate(source(tf), steps=1)]
        return [
            results,
            list(net.predict(source(tf), ["y"])),
            list(net.predict(source(tf), yield_single_examples=False)),
            {name: net.get_variable_value(name) for name in net.get_variable_names()},
            listing(path),
            events(tf, net.eval_dir()),
        ]


add("life_cycle_of_arrays", lambda tf: life_cycle(tf, arrays))
add("life_cycle_of_a_dataset", lambda tf: life_cycle(tf, dataset))


@case
def nodes_before_the_model(tf):
    seen = []
    with folder(tf) as path:
        shuffled = tf.estimator.inputs.numpy_input_fn({"x": X}, Y, 4, None, True, num_threads=2)
        net = estimator(tf, path, seen).train(shuffled, steps=1)
        net.evaluate(arrays(tf))
        net.export_saved_model(path + "/export", receiver(tf))
    return seen


@case
def array_structures(tf):
    numbers, words = np.arange(5), np.array(list("abcde"))
    make = tf.estimator.inputs.numpy_input_fn
    return [
        drain_new(tf, make(*arguments, shuffle=False))
        for arguments in [(numbers, None, 2), ({"w": words}, {"b": numbers, "a": -numbers}, 7, 3)]
    ]


def drain_new(tf, input_fn):
    with tf.Graph().as_default():
        batch = input_fn()
        return drain(tf.train.MonitoredSession(), batch)


@case
def export(tf):
    with folder(tf) as path:
        net = estimator(tf, path).train(arrays(tf))
        extra = {"notes/state.txt": path + "/checkpoint"}
        exported = net.export_savedmodel(path + "/export", receiver(tf), extra)
        predict = tf.contrib.predictor.from_saved_model(exported)
        return type(exported).__name__, listing(exported.decode()), predict({"x": X})


@case
def signatures(tf):
    export = tf.estimator.export

    def model_fn(features, mode):
        scores = features["x"] * tf.Variable(2.0)
        outputs = {
            "serving_default": export.ClassificationOutput(scores, tf.as_string(scores)),
            "value": export.RegressionOutput(scores),
            "any": export.PredictOutput(scores),
        }
        step = tf.train.get_global_step().assign_add(1)
        return tf.estimator.EstimatorSpec(mode, scores, tf.reduce_sum(scores), step, None, outputs)

    def receive():
        spec = {"x": tf.FixedLenFeature([1], tf.float32)}
        features, examples, _ = export.build_parsing_serving_input_receiver_fn(spec)()
        return export.ServingInputReceiver(features, examples, {"raw": features["x"]})

    with folder(tf) as path:
        net = tf.estimator.Estimator(model_fn, path).train(lambda: {"x": tf.ones([1, 1])}, steps=1)
        exported = net.export_saved_model(path + "/export", receive)
        found = tf.saved_model.loader.load(tf.Session(), ["serve"], exported).signature_def
    return {k: [s.method_name, sorted(s.inputs), sorted(s.outputs)] for k, s in found.items()}


@case
def train_and_evaluate(tf):
    exporters = [
        tf.estimator.LatestExporter("latest", receiver(tf), exports_to_keep=2),
        tf.estimator.FinalExporter("final", receiver(tf)),
        tf.estimator.BestExporter("best", receiver(tf), event_file_pattern=None),
    ]
    with folder(tf) as path:
        net = estimator(tf, path, save_checkpoints_steps=3)
        specs = (
            tf.estimator.TrainSpec(arrays(tf, None), 8),
            tf.estimator.EvalSpec(arrays(tf), exporters=exporters, throttle_secs=0),
        )
        results, exports = tf.estimator.train_and_evaluate(net, *specs)
        return [
            results,
            [exported is not None for exported in exports],
            [len(os.listdir(os.path.join(path, "export", e.name))) for e in exporters],
            events(tf, net.eval_dir()),
            tf.estimator.train_and_evaluate(net, *specs),
        ]


@case
def warm_starts(tf):
    with folder(tf) as path:
        estimator(tf, path + "/old").train(arrays(tf))
        sources = [
            path + "/old",
            tf.estimator.WarmStartSettings(path + "/old", "dense_1"),
            tf.estimator.WarmStartSettings(path + "/old", ["dense/kernel", "global_step"]),
        ]
        return [
            estimator(tf, f"{path}/{i}", None, source, 2).train(arrays(tf)).evaluate(arrays(tf))
            for i, source in enumerate(sources)
        ]


@case
def added_metrics(tf):
    with folder(tf) as path:
        net = tf.estimator.add_metrics(
            estimator(tf, path), lambda predictions: {"mean": tf.metrics.mean(predictions)}
        )
        return net.evaluate(arrays(tf))


def settings(config):
    names = """evaluation_master is_chief keep_checkpoint_max master model_dir num_ps_replicas
    num_worker_replicas save_checkpoints_secs save_checkpoints_steps task_id task_type"""
    return {name: getattr(config, name) for name in names.split()}


@case
def configurations(tf):
    make, old = tf.estimator.RunConfig, tf.contrib.learn.RunConfig
    configs = [
        make(),
        make(save_checkpoints_secs=None),
        make("a").replace(save_checkpoints_steps=3),
        old(),
        old(save_checkpoints_steps=2, model_dir="b"),
    ]
    cluster = {"chief": ["a:1"], "worker": ["b:1", "c:1"], "ps": ["d:1"]}
    places = []
    for job, index in ("chief", 0), ("worker", 1), ("ps", 0), ("evaluator", 0):
        text = json.dumps({"cluster": cluster, "task": {"type": job, "index": index}})
        with mock.patch.dict(os.environ, TF_CONFIG=text):
            configs.append(make())
            places.append(configs[-1].global_id_in_cluster)
    return [settings(config) for config in configs], places


@case
def bad_arguments(tf):
    e, one = tf.estimator, tf.constant(1.0)
    with folder(tf) as path:
        net = estimator(tf, path)
        return [
            error_of(make)
            for make in (
                lambda: e.EstimatorSpec("train", loss=one),
                lambda: e.EstimatorSpec("eval", loss=1.0),
                lambda: e.EstimatorSpec("eval", loss=tf.ones([2])),
                lambda: e.EstimatorSpec("eval", loss=one, eval_metric_ops={"a": one}),
                lambda: e.EstimatorSpec("infer"),
                lambda: e.EstimatorSpec("infer", [one]),
                lambda: e.EstimatorSpec("infer", one, export_outputs={"a": one}),
                lambda: e.EstimatorSpec("infer", one, prediction_hooks=[1]),
                lambda: e.Estimator(lambda x: 0, path),
                lambda: e.Estimator(lambda features, other: 0, path),
                lambda: e.Estimator(lambda features: 0, path, params={}),
                lambda: e.Estimator(lambda features: 0, path, e.RunConfig("other")),
                lambda: e.Estimator(lambda features: 0, path).train(arrays(tf)),
                lambda: e.RunConfig(save_checkpoints_secs=1, save_checkpoints_steps=1),
                lambda: e.RunConfig(save_summary_steps=-1),
                lambda: e.RunConfig().replace(master="a"),
                lambda: e.inputs.numpy_input_fn(X),
                lambda: e.inputs.numpy_input_fn(X, Y[:2], shuffle=False)(),
                lambda: e.TrainSpec(1),
                lambda: e.EvalSpec(len, steps=0),
                lambda: e.export.TensorServingInputReceiver({"a": one}, one),
                lambda: e.export.ClassificationOutput(classes=one),
                lambda: net.train(arrays(tf), steps=0),
                lambda: net.train(arrays(tf), steps=1, max_steps=1),
                lambda: net.get_variable_names(),
                lambda: net.export_saved_model(path, receiver(tf)),
                lambda: next(net.predict(arrays(tf), ["absent"])),
            )
        ]


@case
def slim_evaluation(tf):
    step = tf.train.get_or_create_global_step()
    total = tf.metrics.mean(tf.Variable(3.0))
    count = tf.Variable(0, collections=["local_variables"])
    tf.summary.scalar("total", total[0])
    options = {"eval_op": [total[1], count.assign_add(1)], "final_op": [total[0], count]}
    with folder(tf) as path, tf.Session() as session:
        session.run(tf.global_variables_initializer())
        session.run(step.assign(7))
        saved = tf.train.Saver().save(session, path + "/model")
        evaluation = tf.contrib.slim.evaluation
        return [
            evaluation.evaluate_once("", saved, path + "/once", 3, **options),
            evaluation.evaluation_loop(
                "", path, path + "/loop", 2, eval_interval_secs=0, timeout=0, **options
            ),
            events(tf, path + "/once"),
            events(tf, path + "/loop"),
            evaluation.wait_for_new_checkpoint(path) == saved,
            evaluation.wait_for_new_checkpoint(path, saved, timeout=0),
        ]


@case
def raw_receivers_take_any_shape(tf):
    shapes = {"unknown": None, "scalar": [], "matrix": [3, 2]}
    features = {key: tf.placeholder(tf.float32, shape) for key, shape in shapes.items()}
    received = tf.estimator.export.build_raw_serving_input_receiver_fn(features)().features
    return {key: static(tensor) for key, tensor in received.items()}


@case
def empty_paths(tf):
    temporary = tf.estimator.Estimator(model(tf), "").model_dir
    os.rmdir(temporary)
    return os.path.isabs(temporary), error_of(lambda: estimator(tf, "a", warm_start_from=""))


@case
def evaluation_in_memory(tf):
    with folder(tf) as path:
        net = estimator(tf, path)
        make = tf.estimator.experimental.InMemoryEvaluatorHook
        net.train(arrays(tf, None), [make(net, dataset(tf), 2, None, "live", 2)], 5)
        tf.summary.FileWriterCache.clear()
        (name,) = os.listdir(net.eval_dir("live"))
        found = tf.train.summary_iterator(os.path.join(net.eval_dir("live"), name))
        return [[e.step, v.tag, v.simple_value] for e in found for v in e.summary.value]


@case
def predictor_of_an_estimator(tf):
    with folder(tf) as path:
        net = estimator(tf, path).train(arrays(tf))
        make = tf.contrib.predictor.from_estimator
        return make(net, receiver(tf))({"x": X}), error_of(lambda: make(net, receiver(tf), "no"))


@case
def forwarded_features(tf):
    def inputs():
        return {"x": tf.constant(X[:2]), "id": tf.SparseTensor([[1, 0]], [5], [2, 2])}

    forward = tf.contrib.estimator.forward_features
    with folder(tf) as path:
        net = estimator(tf, path).train(arrays(tf))
        exported = forward(net, "x").export_saved_model(path + "/export", receiver(tf))
        return [
            next(forward(net, None, {"id": -1}).predict(inputs)),
            sorted(tf.contrib.predictor.from_saved_model(exported).fetch_tensors),
            [error_of(lambda: next(forward(net, key).predict(inputs))) for key in ("id", "y")],
        ]


@case
def clipped_gradients(tf):
    a, b = tf.Variable(3.0), tf.Variable(4.0)
    inner = tf.train.MomentumOptimizer(1.0, 0.5)
    optimizer = tf.contrib.estimator.clip_gradients_by_norm(inner, 1.0)
    step = optimizer.minimize(a * a + b * b)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        session.run(step)
        values = session.run([a, b, optimizer.get_slot(a, "momentum")])
    return values, optimizer.get_name(), step.name, len(nodes(tf))
