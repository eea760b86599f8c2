"""Importing GraphDefs: order, names, versions, contexts, and files that mean harm."""

import numpy as np
import pytest
from google.protobuf import text_format

import headrace as tf
from headrace._graphs.functions import add_function

FLOAT = "attr { key: 'T' value { type: DT_FLOAT } }"
X = "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }"


def parse(text):
    return text_format.Parse(text, tf.GraphDef())


def written(build):
    with tf.Graph().as_default() as graph:
        build()
    return graph.as_graph_def(add_shapes=True)


def power_loop():
    """y = x**3 + x**2, by a loop with a branch in it."""
    x = tf.placeholder(tf.float32, (), "x")

    def body(i, p, unused):
        return i + 1, tf.cond(tf.equal(i, 1), lambda: p + x, lambda: p * x), unused + 1

    tf.identity(tf.while_loop(lambda i, *_: i < 3, body, [0, x, 0.0])[1], "y")


def function_calling(graph_def, name, callees):
    function = graph_def.library.function.add()
    function.signature.name = name
    for i, callee in enumerate(callees):
        function.node_def.add(name=f"call{i}", op=callee)


def test_nodes_come_in_any_order(session):
    graph_def = written(power_loop)
    backwards = tf.GraphDef(node=graph_def.node[::-1], versions=graph_def.versions)
    x, y = tf.import_graph_def(backwards, return_elements=["x:0", "y:0"])
    assert session.run(y, {x: 2}) == 12


@pytest.mark.parametrize("pruned", [False, True])
def test_gradients_go_through_imported_loops_and_branches(session, pruned):
    graph_def = written(power_loop)
    if pruned:
        graph_def = tf.graph_util.extract_sub_graph(graph_def, ["y"])
    x = tf.constant(2.0)
    (once,) = tf.import_graph_def(graph_def, {"x": x}, ["y:0"], name="")
    (twice,) = tf.import_graph_def(graph_def, {"x": once / 4}, ["y:0"], name="")
    assert twice.name == "y_1:0"
    assert session.run([twice, *tf.gradients(twice, x)]) == [36, 33 / 4 * 16]


def test_an_imported_gradient_loop_is_not_differentiated_again():
    def build():
        power_loop()
        x, y = map(tf.get_default_graph().get_tensor_by_name, ["x:0", "y:0"])
        tf.identity(tf.gradients(y * y, x)[0], "slope")

    x, slope = tf.import_graph_def(written(build), return_elements=["x:0", "slope:0"])
    with pytest.raises(TypeError, match="second derivative"):
        tf.gradients(slope, x)


def test_a_graph_is_imported_inside_a_loop_and_a_branch(session):
    def apply(x):
        return tf.import_graph_def(written(power_loop), {"x": x}, ["y:0"])[0]

    xs = tf.constant([1.0, 2.0, -3.0])
    ys = tf.map_fn(lambda x: tf.cond(x > 0, lambda: apply(x), lambda: x), xs)
    np.testing.assert_equal(session.run([ys, *tf.gradients(ys, xs)]), [[2, 12, -3], [5, 16, 1]])


def test_open_scopes_apply(graph):
    def build():
        with tf.device("/cpu:1"):
            tf.Variable(1.0, name="v")

    gate = tf.no_op()
    with tf.device("/job:ps"), tf.control_dependencies([gate]), tf.name_scope("outer"):
        v, read = tf.import_graph_def(written(build), return_elements=["v", "v/read"])
    assert (v.name, v.device) == ("outer/import/v", "/job:ps/device:CPU:1")
    assert v.control_inputs == [gate]
    assert read.colocation_groups() == [b"loc:@outer/import/v"]


def test_output_shapes_are_honoured():
    shapes = "attr { key: '_output_shapes' value { list { shape { dim { size: 3 } } } } }"
    graph_def = parse(f"{X} node {{ name: 'y' op: 'Neg' input: 'x' {FLOAT} {shapes} }}")
    (y,) = tf.import_graph_def(graph_def, return_elements=["y:0"])
    assert y.shape == [3]
    with pytest.raises(ValueError, match="_output_shapes"):
        tf.import_graph_def(graph_def, {"x": tf.zeros(4)})


def test_one_error_lists_every_missing_op():
    graph_def = parse("node { name: 'a' op: 'Zed' } node { name: 'b' op: '_Fused' }")
    graph_def.node.add(name="c", op="called")
    function_calling(graph_def, "called", ["Inner"])
    function_calling(graph_def, "never_called", ["Other"])
    with pytest.raises(tf.errors.NotFoundError, match="'Inner', 'Zed', '_Fused':"):
        tf.import_graph_def(graph_def)


@pytest.mark.parametrize(
    ("nodes", "options", "message"),
    [
        ("name: 'z' op: 'Neg' input: 'y:1'", {}, "no tensor 'y:1'"),
        ("name: 'z' op: 'Neg' input: 'absent'", {}, "Unknown input node"),
        ("name: 'z' op: 'Neg' input: 'z'", {}, "cycle"),
        ("name: 'z' op: 'Neg' input: '^x' input: 'y'", {}, "Control dependencies"),
        ("name: 'z' op: 'LogicalNot' input: 'y'", {}, "expected bool"),
        ("name: 'y' op: 'NoOp'", {}, "not unique"),
        ("name: 'z' op: 'NoOp' attr { key: 'odd' value { i: 1 } }", {}, "'odd'"),
        ("name: 'z' op: 'NoOp'", {"return_elements": ["absent"]}, "not found"),
    ],
)
def test_a_failed_import_leaves_the_graph_as_it_was(graph, nodes, options, message):
    x = tf.constant(2.0)
    before = graph.as_graph_def()
    damaged = written(power_loop)
    damaged.MergeFrom(parse(f"node {{ {nodes} }}"))
    with pytest.raises(ValueError, match=message):
        tf.import_graph_def(damaged, {"x": x}, **options)
    assert graph.as_graph_def() == before
    assert x.consumers() == []
    (y,) = tf.import_graph_def(written(power_loop), {"x": x}, ["y:0"])
    assert y.name == "import/y:0"


def test_an_old_placeholder_of_scalar_shape_takes_any_shape():
    graph_def = written(lambda: tf.placeholder(tf.float32, (), "x"))
    del graph_def.node[0].attr["_output_shapes"]
    shapes = []
    for graph_def.versions.producer in (21, 22):
        shapes.append(tf.import_graph_def(graph_def, return_elements=["x:0"])[0].shape.ndims)
    assert shapes == [None, 0]


def test_the_stacks_of_tensorflow_1_0_keep_a_gradients_history(session):
    def build():
        x = tf.placeholder(tf.float32, (), "x")
        y = tf.while_loop(lambda i, p: i < 2, lambda i, p: (i + 1, p * p), [0, x])[1]
        tf.identity(tf.gradients(y, x)[0], "slope")

    graph_def = written(build)
    for node in graph_def.node:
        if node.op.startswith("Stack"):
            node.op = node.op.removesuffix("V2")
            del node.input[: node.op == "Stack"]
        elif node.op == "Enter" and node.attr["T"].type == tf.resource.as_datatype_enum:
            node.op, node.attr["T"].type = "RefEnter", tf.string.as_datatype_enum
    assert {"Stack", "StackPush", "StackPop", "RefEnter"} <= {node.op for node in graph_def.node}
    (slope,) = tf.import_graph_def(graph_def, {"x": tf.constant(2.0)}, ["slope:0"])
    assert session.run(slope) == 32


def test_the_first_tensor_arrays_import(session):
    size = "attr { key: 'value' value { tensor { dtype: DT_INT32 int_val: %d } } }"
    int32, dtype = (f"attr {{ key: 'dtype' value {{ type: DT_{t} }} }}" for t in ("INT32", "FLOAT"))
    graph_def = parse(f"""{X}
        node {{ name: 'one' op: 'Const' {int32} {size % 1} }}
        node {{ name: 'zero' op: 'Const' {int32} {size % 0} }}
        node {{ name: 'a' op: 'TensorArray' input: 'one' {dtype} }}
        node {{ name: 'w' op: 'TensorArrayWrite' input: ['a', 'zero', 'x', 'x'] {FLOAT} }}
        node {{ name: 'r' op: 'TensorArrayRead' input: ['a', 'zero', 'w'] {dtype} }}""")
    assert session.run(tf.import_graph_def(graph_def, {"x": tf.constant(5.0)}, ["r:0"])) == [5]


def test_newer_attributes_are_dropped_only_if_they_change_nothing():
    graph_def = written(lambda: tf.nn.max_pool(tf.zeros((1, 2, 2, 1)), 2, 1, "VALID"))
    paddings = graph_def.node[-1].attr["explicit_paddings"].list
    paddings.SetInParent()
    tf.import_graph_def(graph_def)
    paddings.i.extend([1] * 8)
    with pytest.raises(ValueError, match="explicit_paddings"):
        tf.import_graph_def(graph_def)


def test_the_producers_defaults_tell_which_attributes_to_drop():
    graph_def = parse("node { name: 'a' op: 'NoOp' attr { key: 'odd' value { i: 1 } } }")
    ops = tf.MetaGraphDef().meta_info_def.stripped_op_list
    ops.op.add(name="NoOp").attr.add(name="odd").default_value.i = 1
    assert tf.import_graph_def(graph_def, None, ["a"], producer_op_list=ops)[0].type == "NoOp"
    assert "odd" in graph_def.node[0].attr


def test_a_function_is_called_by_name_and_runs_its_effects(session):
    with tf.Graph().as_default() as body:
        x = tf.placeholder(tf.float32)
        check, y = tf.Assert(x > 0, ["not positive"]), x * 2
    with tf.Graph().as_default() as graph:
        tf.placeholder(tf.float32, name="x")
        name = add_function(graph, "double", body, [x], [y], [check])
    graph_def = graph.as_graph_def()
    graph_def.node.add(name="y", op=name, input=["x"])
    x, y = tf.import_graph_def(graph_def, return_elements=["x:0", "y:0"])
    assert session.run(y, {x: 3}) == 6
    with pytest.raises(tf.errors.InvalidArgumentError, match="not positive"):
        session.run(y, {x: -3})


def test_a_functions_placeholders_take_the_callers_attributes(session):
    graph_def = parse(f"""{X} node {{ name: 'y' op: 'negate' input: 'x' {FLOAT} }}
        library {{ function {{
          signature {{ name: 'negate' attr {{ name: 'T' type: 'type' }}
            input_arg {{ name: 'a' type_attr: 'T' }} output_arg {{ name: 'b' type_attr: 'T' }} }}
          node_def {{ name: 'n' op: 'Neg' input: 'a'
            attr {{ key: 'T' value {{ placeholder: 'T' }} }} }}
          ret {{ key: 'b' value: 'n:y:0' }} }} }}""")
    assert session.run(tf.import_graph_def(graph_def, {"x": tf.constant(5.0)}, ["y:0"])) == [-5]


@pytest.mark.parametrize(
    ("depth", "calls", "last", "message"),
    [(3, 1, "f0", "recursive"), (100, 1, "NoOp", "nest"), (50, 2, "NoOp", "too large")],
)
def test_functions_cannot_expand_without_bound(depth, calls, last, message):
    graph_def = parse("node { name: 'a' op: 'f0' }")
    for i in range(depth):
        function_calling(graph_def, f"f{i}", [f"f{i + 1}" if i + 1 < depth else last] * calls)
    with pytest.raises(ValueError, match=message):
        tf.import_graph_def(graph_def)


def test_a_few_bytes_cannot_ask_for_any_amount_of_memory():
    graph_def = written(lambda: tf.constant(1.0, shape=[1]))
    graph_def.node[0].attr["value"].tensor.tensor_shape.dim[0].size = 2**40
    with pytest.raises(ValueError, match="at most 8 GB"):
        tf.import_graph_def(graph_def)

    def build():
        count = tf.reduce_max(tf.fill([2**20, 2**20], 1))
        tf.reshape(tf.placeholder(tf.float32), [count], "y")

    assert tf.import_graph_def(written(build), None, ["y:0"])[0].shape.as_list() == [None]


def test_a_file_cannot_guess_the_token_of_a_python_function(session):
    calls = []
    graph_def = written(lambda: tf.py_func(lambda: calls.append(1), [], [], name="call"))
    tf.py_func(lambda: calls.append(2), [], [])
    for number in range(3):
        graph_def.node[0].attr["token"].s = b"pyfunc_%d" % number
        with pytest.raises(tf.errors.OpError):
            session.run(tf.import_graph_def(graph_def, None, ["call"]))
    assert calls == []


@pytest.mark.ops("EmptyTensorList", "TensorListLength", "TensorListPushBack")
def test_a_tensor_list_is_a_value(session):
    ops, any_shape = tf.raw_ops, tf.constant(-1)

    def stack(items):
        return ops.TensorListStack(input_handle=items, element_shape=-1, element_dtype=tf.string)

    empty = ops.EmptyTensorList(element_shape=any_shape, max_num_elements=2, element_dtype="string")
    one = ops.TensorListPushBack(input_handle=empty, tensor=tf.placeholder_with_default("a", ()))
    two, other = (ops.TensorListPushBack(input_handle=one, tensor=word) for word in "bc")
    values = session.run([stack(items) for items in (one, two, other)])
    assert [value.tolist() for value in values] == [[b"a"], [b"a", b"b"], [b"a", b"c"]]
    assert session.run(ops.TensorListLength(input_handle=two)) == 2
    for misuse, message in [
        (stack(ops.TensorListPushBack(input_handle=two, tensor="d")), "room for 2"),
        (stack(ops.TensorListPushBack(input_handle=one, tensor=1)), "holds string"),
        (stack(ops.TensorListPushBack(input_handle=one, tensor=["d"])), "rank"),
        (stack(empty), "Cannot make zeros"),
    ]:
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            session.run(misuse)


def test_a_dataset_has_the_form_that_tensorflow_2_gives_it():
    with tf.Graph().as_default() as written:
        dataset = tf.data.Dataset.range(3).map(lambda x: x + 1, num_parallel_calls=2)
        iterator = tf.data.make_initializable_iterator(dataset)
        names = [iterator.initializer.name, iterator.get_next().name, tf.constant(2, tf.int64).name]
    graph_def = written.as_graph_def()
    nodes = {node.op: node for node in graph_def.node}
    nodes["RangeDataset"].attr["replicate_on_split"].b = False
    mapping = nodes["ParallelMapDataset"]
    mapping.op, mapping.input[-1] = "ParallelMapDatasetV2", names.pop()
    mapping.attr["deterministic"].s = b"default"
    del mapping.attr["sloppy"]
    initializer, element = tf.import_graph_def(graph_def, return_elements=names)
    with tf.Session() as session:
        session.run(initializer)
        assert [session.run(element) for _ in range(3)] == [1, 2, 3]
