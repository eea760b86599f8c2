"""What `import tensorflow` and the paths below it give."""

import importlib
import json
import os
import sys

import numpy as np
import pytest

import headrace as tf
from headrace.compat._old_paths import PATHS


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    monkeypatch.setattr(os, "environ", dict(os.environ))
    tf.install_as_tensorflow()
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] == "tensorflow"]:
        del sys.modules[name]


def old(path):
    return importlib.import_module(f"tensorflow.{path}")


def run(fetches):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches)


def test_the_whole_table_resolves():
    failures = {}
    for path in PATHS:
        try:
            module = old(path)
            for name in dir(module):
                getattr(module, name)
        except (ImportError, AttributeError) as error:
            failures[path] = str(error)
    assert failures == {}


def test_each_module_exists_once():
    import tensorflow.compat.v1.nn as nn
    import tensorflow.contrib.lookup
    from tensorflow.compat.v1.train import AdamOptimizer
    from tensorflow.python.ops import array_ops

    assert (tensorflow, nn, AdamOptimizer) == (tf, tf.nn, tf.train.AdamOptimizer)
    assert old("io.gfile") is tf.io.gfile
    assert old("app.flags") is tf.flags
    assert array_ops is old("python.ops.array_ops") is tf.python.ops.array_ops
    assert nn.__spec__.name == "headrace.nn"


@pytest.mark.parametrize(
    "statement",
    [
        "import tensorflow.keras.layers",
        "from tensorflow import keras",
        "from tensorflow.compat.v1 import keras",
        "from tensorflow.contrib import tpu",
        "import tensorflow.contrib.eager as tfe",
        "from tensorflow.python.keras import backend",
        "from tensorflow.python.ops.array_ops import absent",
        "import tensorflow.absent",
    ],
)
def test_an_import_out_of_scope_says_where_to_look(statement):
    with pytest.raises(ImportError, match=r"docs/compatibility\.md"):
        exec(statement, {})


def test_a_star_brings_no_modules():
    names = {}
    exec("from tensorflow.python.ops.clip_ops import *", names)
    assert names["clip_by_norm"] is tf.clip_by_norm
    assert not names.keys() & {"math", "random", "logging"}


def test_generated_ops_take_positional_arguments():
    nn_ops, math_ops = old("python.ops.gen_nn_ops"), old("python.ops.gen_math_ops")
    x = np.float32([[[[1], [3]]]])
    unpooled = nn_ops._max_pool_grad(x, x[:, :, 1:], [[[[5.0]]]], [1, 1, 2, 1], [1] * 4, "VALID")
    product = math_ops.mat_mul([[1.0, 2.0]], [[3.0, 4.0]], False, True, "product")
    assert (run(unpooled).ravel().tolist(), run(product), product.op.name) == (
        [0, 5],
        11,
        "product",
    )
    assert {"conv2d_backprop_input", "relu6_grad", "l2_loss"} <= set(dir(nn_ops))
    with pytest.raises(TypeError, match="too many"):
        nn_ops.relu(x, "name", 1)


def test_an_optimizer_written_on_the_inner_modules():
    from tensorflow.python.framework import ops
    from tensorflow.python.training import optimizer, slot_creator, training_ops
    from tensorflow.python.util.tf_export import tf_export

    @tf_export("train.Plain")
    class Plain(optimizer.Optimizer):
        def _apply_dense(self, grad, var):
            return training_ops.apply_gradient_descent(var, ops.convert_to_tensor(0.5), grad).op

    v = tf.Variable([1.0], name="v")
    with tf.control_dependencies([Plain(False, "Plain").minimize(v * v)]):
        moved = v.read_value()
    slots = [
        slot_creator.create_zeros_slot(v, "count", tf.int32),
        slot_creator.create_slot(v, tf.constant(2.0), "rate"),
        slot_creator.create_slot_with_initializer(v, tf.ones_initializer(), [1], v.dtype, "ones"),
    ]
    assert run([moved, *slots]) == [0, 0, 2, 1]
    assert (slots[0].op.name, slots[0].dtype.base_dtype) == ("v/count", tf.int32)


def test_weighted_moving_average():
    average = old("python.training.moving_averages").weighted_moving_average(
        tf.constant(3.0), 0.9, tf.constant(2.0)
    )
    assert run(average) == pytest.approx(3)


def test_small_inner_functions(tmp_path):
    ops, shapes = old("python.framework.ops"), old("python.framework.tensor_shape")
    assert ops.strip_name_scope("^a/b", "a") == "^b"
    assert ops.prepend_name_scope("loc:@b", "a/") == "loc:@a/b"
    with ops.name_scope("outer"):
        assert ops.get_name_scope() == "outer"
    assert ops.uid() < ops.uid()
    assert [shapes.scalar(), shapes.vector(2), shapes.matrix(2, 3)] == [[], [2], [2, 3]]
    flow = old("python.ops.control_flow_ops")
    assert tuple(run(flow.merge(list(flow.switch(4, True))))) == (4, 1)
    concat = old("python.ops.rnn_cell_impl")._concat
    assert run(concat(tf.constant(2), tf.TensorShape([3, 4]))).tolist() == [2, 3, 4]
    assert concat(tf.placeholder(tf.int32, []), 3, static=True) == [None, 3]
    assert old("core.framework.types_pb2").DT_FLOAT == 1
    (cpu,) = old("python.client.device_lib").list_local_devices()
    assert (cpu.name, cpu.device_type) == ("/device:CPU:0", "CPU")

    file_io, path = old("python.lib.io.file_io"), tmp_path / "a"
    file_io.atomic_write_string_to_file(path, "first")
    with pytest.raises(tf.errors.AlreadyExistsError):
        file_io.atomic_write_string_to_file(path, "second", overwrite=False)
    assert (file_io.read_file_to_string(path), os.listdir(tmp_path)) == ("first", ["a"])


def test_resources_are_created():
    resources, v = old("python.ops.resources"), tf.Variable(2)
    resources.register_resource(v, v.initializer, tf.is_variable_initialized(v))
    with tf.Session() as session:
        session.run(resources.initialize_resources(resources.shared_resources()))
        assert (session.run(v), resources.local_resources()) == (2, [])


def test_a_timeline_is_a_chrome_trace():
    node = {"node_name": "y", "timeline_label": "y = Mul(a, b)", "all_end_rel_micros": 7}
    stats = old("core.framework.step_stats_pb2").StepStats(dev_stats=[{"node_stats": [node]}])
    trace = old("python.client.timeline").Timeline(stats).generate_chrome_trace_format()
    event = json.loads(trace)["traceEvents"][-1]
    assert (event["name"], event["dur"], event["args"]["name"]) == ("Mul", 7, "y")


def test_a_traced_run_gives_a_timeline_without_overlaps():
    x, metadata = tf.placeholder(tf.float32, [2, 2]), tf.RunMetadata()
    options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
    tf.Session().run(tf.matmul(x, x, name="y"), {x: np.eye(2)}, options, metadata)
    nodes = metadata.step_stats.dev_stats[0].node_stats
    for start in (0, 1, 5):
        nodes.add(node_name="early", all_start_micros=start, all_end_rel_micros=3)
    trace = old("python.client.timeline").Timeline(metadata.step_stats)
    events = json.loads(trace.generate_chrome_trace_format())["traceEvents"]
    assert [event["tid"] for event in events if event["args"]["name"] == "early"] == [0, 1, 0]
    assert [event["name"] for event in events if event["args"]["name"] == "y"] == ["MatMul"]


@pytest.mark.parametrize("path, name", [("debug", "DebugDumpDir"), ("framework.function", "Defun")])
def test_a_module_without_names_says_so_on_use(path, name):
    with pytest.raises(AttributeError, match=f"{name} is not supported"):
        getattr(old(f"python.{path}"), name)


def test_each_part_of_contrib_has_its_inner_modules():
    assert tf.contrib.seq2seq.python.ops.loss.sequence_loss is tf.contrib.seq2seq.sequence_loss
    assert old("contrib.crf").python is old("contrib.crf.python")


def test_deprecations_warn_once_of_the_calls_that_they_name(monkeypatch):
    logged, marks = [], old("python.util.deprecation")
    monkeypatch.setattr(tf.logging, "warning", lambda text, *args: logged.append(text % args))
    for mark, count in [
        (marks.deprecated("2020-01-01", "Use g."), 1),
        (marks.deprecated(None, "Use g.", warn_once=False), 4),
        (marks.deprecated_args(None, "Use g.", "b", warn_once=False), 3),
        (marks.deprecated_args(None, "Use g.", ("b", 2), warn_once=False), 1),
        (marks.deprecated_arg_values(None, "Use g.", warn_once=False, b=2), 2),
    ]:
        logged.clear()
        f = mark(lambda a, b=0: a + b)
        assert [f(1), f(1, 2), f(1, b=2), f(1, 3)] == [1, 3, 3, 4]
        assert [text.endswith("Use g.") for text in logged] == [True] * count


def test_classes_and_their_members_work_once_deprecated(monkeypatch):
    logged, mark = [], tf.contrib.framework.deprecated(None, "Use another.")
    monkeypatch.setattr(tf.logging, "warning", lambda *args: logged.append(args))

    @mark
    class Box:
        def __init__(self, size):
            self.size = size

        double = mark(property(lambda self: 2 * self.size))
        unit = mark(classmethod(lambda cls: cls(1)))

    assert (Box.unit().double, len(logged)) == (2, 3)
    assert mark(type("Pair", (tuple,), {}))([1, 2]) == (1, 2)


def test_shallow_structures_and_paths():
    nest = old("python.util.nest")
    assert nest.map_structure_up_to({"a": 0}, max, {"a": [1, 2]}) == {"a": 2}
    assert nest.flatten_with_joined_string_paths({"a": [1, (2,)]}) == [("a/0", 1), ("a/1/0", 2)]
    assert nest.map_structure_with_paths(lambda path, x: path * x, {"k": [2]}) == {"k": ["k/0k/0"]}
    with pytest.raises(TypeError):
        nest.assert_shallow_structure([0], 1)
    with pytest.raises(ValueError, match="lengths"):
        nest.flatten_up_to([0], [1, 2])


@pytest.mark.parametrize("use_resource", [False, True])
@pytest.mark.parametrize("source", ["graph.pbtxt", "model.meta"])
def test_a_model_is_frozen_and_trimmed_by_the_tools(tmp_path, capsys, source, use_resource):
    from tensorflow.python.tools import freeze_graph, inspect_checkpoint, optimize_for_inference_lib

    x = tf.identity(tf.placeholder(tf.float32) + 100, "x")
    w = tf.Variable([2.0, 3.0], name="w", use_resource=use_resource)
    tf.multiply(x, w, "y")
    with tf.Session() as session:
        session.run(w.initializer)
        checkpoint = tf.train.Saver().save(session, str(tmp_path / "model"))
        tf.train.write_graph(session.graph, tmp_path, "graph.pbtxt")
    path, is_meta = str(tmp_path / source), source.endswith("meta")
    freeze_graph.freeze_graph(
        *(
            "" if is_meta else path,
            "",
            is_meta,
            checkpoint,
            "y",
            "",
            "",
            tmp_path / "out",
            True,
            "",
        ),
        input_meta_graph=is_meta and path,
    )
    frozen = tf.GraphDef.FromString((tmp_path / "out").read_bytes())
    trimmed = optimize_for_inference_lib.optimize_for_inference(frozen, ["x"], ["y"], 1)
    assert sorted(node.op for node in trimmed.node) == ["Const", "Mul", "Placeholder"]
    with tf.Graph().as_default():
        (y,) = tf.import_graph_def(trimmed, {"x": tf.constant(2.0)}, ["y:0"])
        assert run(y).tolist() == [4, 6]

    inspect_checkpoint.print_tensors_in_checkpoint_file(checkpoint, "", all_tensors=True)
    assert capsys.readouterr().out.endswith(
        "tensor_name:  w\n[2. 3.]\n# Total number of params: 2\n"
    )


def test_file_io(tmp_path):
    file_io, path = old("python.lib.io.file_io"), str(tmp_path / "a/b/note")
    file_io.recursive_create_dir(os.path.dirname(path))
    assert not file_io.file_exists(path)
    file_io.write_string_to_file(path, "text")
    assert file_io.file_exists(path)
    assert (tmp_path / "a/b/note").read_text() == "text"


def test_events_writer(tmp_path):
    writer = old("python.pywrap_tensorflow").EventsWriter(bytes(tmp_path / "events"))
    writer.WriteEvent(old("core.util.event_pb2").Event(step=7))
    writer.Close()
    (path,) = tmp_path.iterdir()
    assert [event.step for event in tf.train.summary_iterator(str(path))][-1] == 7


def test_messages_under_their_old_paths():
    assert old("core.protobuf.meta_graph_pb2").MetaGraphDef is tf.MetaGraphDef
    assert old("core.framework.tensor_pb2")._TENSORPROTO.full_name == "tensorflow.TensorProto"
