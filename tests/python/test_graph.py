import gc
import inspect
import threading
import weakref

import pytest

import headrace as tf


@pytest.fixture(autouse=True)
def graph():
    with tf.Graph().as_default() as graph:
        yield graph


def names(items):
    return [item.name for item in items]


def test_control_inputs_that_data_inputs_imply_are_left_out():
    a, x = tf.no_op("a"), tf.constant(1.0, name="x")
    with tf.control_dependencies([a]):
        total = x + 1
        with tf.control_dependencies([x, a]):
            from_x, from_total, bare = -x, -total, tf.no_op()
    assert names(total.op.inputs[1].op.control_inputs) == ["a"]
    assert names(total.op.control_inputs) == []
    assert names(from_x.op.control_inputs) == ["a"]
    assert names(from_total.op.control_inputs) == ["x"]
    assert names(bare.control_inputs) == ["a", "x"]


def test_colocation_scopes_accumulate_and_reset():
    with tf.device("/cpu:0"):
        a = tf.no_op("a")
    b = tf.no_op("b")
    with tf.device("/job:x"), tf.colocate_with(b):
        outer = tf.no_op()
        with tf.colocate_with(a), tf.device("/gpu:0"):
            inner = tf.no_op()
        with tf.colocate_with(None, ignore_existing=True):
            free = tf.no_op("free")
    assert (outer.device, outer.colocation_groups()) == ("", [b"loc:@b"])
    assert (inner.device, inner.colocation_groups()) == ("/device:CPU:0", [b"loc:@a", b"loc:@b"])
    assert free.colocation_groups() == [b"loc:@free"]


def test_a_device_function_sees_inner_scopes_and_outer_ones_complete_it():
    seen = []

    def choose(op):
        seen.append(op.device)
        return "/job:f"

    with tf.device("/task:1/cpu:0"), tf.device(choose), tf.device("/gpu:1"):
        assert tf.no_op().device == "/job:f/task:1/device:CPU:0"
    assert seen == ["/device:GPU:1"]


def test_nodes_that_the_engine_adds_follow_the_scopes_and_have_one_wrapper(graph):
    x = tf.placeholder(tf.float32, [2])
    y = tf.exp(x)
    with tf.name_scope("outer"), tf.device(lambda op: "/job:" + op.type):
        (gradient,) = tf.gradients(y, x)
    assert gradient.name.startswith("outer/gradients/")
    assert gradient.device == "/job:Mul"
    assert graph.get_tensor_by_name(gradient.name) is gradient
    assert gradient.op in y.consumers()


def test_threads_build_one_graph(graph):
    made = []

    def build():
        with graph.as_default(), tf.name_scope("thread"):
            made.extend([-tf.constant(i) for i in range(200)])

    threads = [threading.Thread(target=build) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(set(names(made))) == 800
    assert {tensor.op for tensor in made} == {op for op in graph.get_operations() if op.inputs}


def test_a_deep_graph_is_freed():
    graph = tf.Graph()
    with graph.as_default():
        x = tf.placeholder(tf.float32)
        for _ in range(5000):
            x = -x
    alive = weakref.ref(graph)
    del graph, x
    gc.collect()
    assert alive() is None


def test_a_shape_error_names_the_op_the_shapes_and_the_line():
    x = tf.placeholder(tf.float32, [2, 3])
    line = inspect.currentframe().f_lineno + 2
    with pytest.raises(ValueError, match=rf"(?s)MatMul.*\[2,3\].*test_graph.py:{line}"):
        tf.matmul(x, x)


def test_an_operation_remembers_its_line():
    op = tf.reduce_mean([1.0]).op
    assert op.traceback[-1][0] == __file__
    assert op.traceback[-1][3] == "op = tf.reduce_mean([1.0]).op"


def test_as_graph_def_options(graph):
    tf.no_op("old")
    version = graph.version
    tf.placeholder(tf.int32, [None, 2], name="new")
    (node,) = graph.as_graph_def(from_version=version, add_shapes=True).node
    assert node.name == "new"
    assert tf.TensorShape(node.attr["_output_shapes"].list.shape[0]).as_list() == [None, 2]


def test_create_op_keeps_private_attributes_of_every_kind(graph):
    lists = tf.AttrValue.ListValue
    attrs = {
        "_s": tf.AttrValue(list=lists(s=[b"a", b"", b"\0b"])),
        "_f": tf.AttrValue(list=lists(f=[0.5])),
        "_b": tf.AttrValue(list=lists(b=[True, False])),
        "_t": tf.AttrValue(list=lists(type=[1, 3])),
        "_shape": tf.AttrValue(list=lists(shape=[tf.TensorShape([2]).as_proto()])),
        "_empty": tf.AttrValue(list=lists()),
    }
    op = graph.create_op("NoOp", [], attrs=attrs)
    expected = [[b"a", b"", b"\0b"], [0.5], [True, False], [tf.float32, tf.int32]]
    assert [op.get_attr(name) for name in attrs] == [
        *expected,
        [tf.TensorShape([2]).as_proto()],
        [],
    ]


def test_create_op_refusals(graph):
    tf.no_op("taken")
    with pytest.raises(tf.errors.NotFoundError, match="Absent"):
        graph.create_op("Absent", [])
    with pytest.raises(TypeError, match="Tensor"):
        graph.create_op("Identity", [1])
    with pytest.raises(ValueError, match="Duplicate"):
        graph.create_op("NoOp", [], name="taken/")
    with pytest.raises(ValueError, match="valid"):
        graph.create_op("NoOp", [], name="a\0b")
    assert graph.version == 1


def test_an_operation_made_from_a_node_def_ignores_scopes(graph):
    x = tf.constant(1.0)
    with tf.name_scope("scope"), tf.device("/gpu:0"):
        op = tf.Operation(tf.NodeDef(name="copy", op="Identity"), graph, [x])
    assert graph.get_operation_by_name("copy") is op
    assert (op.device, op.inputs, op.outputs[0].dtype) == ("", [x], tf.float32)


def test_container_reaches_stateful_ops():
    with tf.container("shelf"):
        inside = tf.raw_ops.VariableV2(shape=[], dtype=tf.float32)
    outside = tf.raw_ops.VariableV2(shape=[], dtype=tf.float32)
    assert [v.op.get_attr("container") for v in (inside, outside)] == [b"shelf", b""]


def test_create_op_holds_the_op_to_the_types_that_it_is_given(graph):
    x = tf.constant(1.0)
    assert graph.create_op("Neg", [x], [tf.float32], [tf.float32]).outputs[0].dtype == tf.float32
    with pytest.raises(TypeError, match="outputs"):
        graph.create_op("Neg", [x], [tf.int32])
    with pytest.raises(TypeError, match="inputs"):
        graph.create_op("Neg", [x], input_types=[tf.int32])
