"""MetaGraphs, freezing and SavedModels: what their messages hold, and their rarer options."""

import os

import numpy as np
from kit import case, error_of


def text(message):
    return " ".join(str(message).split())


def edges(graph_def):
    return [[node.name, node.op, list(node.input)] for node in graph_def.node]


def started(tf):
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def recurrence(tf, weight, **options):
    def body(i, y):
        return i + 1, tf.cond(tf.equal(i, 1), lambda: y + weight, lambda: y * weight)

    return tf.identity(tf.while_loop(lambda i, y: i < 3, body, [0, 1.0], **options)[1], "y")


@case
def variables_as_protos(tf):
    variables = [
        tf.Variable([1.0], name="ref"),
        tf.Variable([2.0], trainable=False, name="resource", use_resource=True),
        tf.Variable([3.0], name="cached", use_resource=True, caching_device="/cpu:0"),
        *tf.get_variable("parts", (3, 2), partitioner=tf.fixed_size_partitioner(2)),
    ]
    protos = [v.to_proto() for v in variables]
    copies = [v.from_proto(p) for v, p in zip(variables, protos)]
    copies.append(tf.Variable(variable_def=protos[0]))
    seen = [[v.name, v.shape.as_list(), v.dtype.name, v.trainable] for v in copies]
    with started(tf) as session:
        session.run(copies[1].assign_add([5.0]))
        values = session.run(copies[:3])
    outside = variables[0].to_proto("other")
    return list(map(text, protos)), seen, values, copies[4]._save_slice_info.spec, outside


@case
def collections_without_a_serialized_form_are_left_out(tf):
    v = tf.Variable(1.0, name="v")
    for key, items in dict(things=[object()], mixed=[1, "a"], flags=[True], mine=[v]).items():
        tf.get_collection_ref(key).extend(items)
    meta_graph = tf.train.export_meta_graph()
    chosen = tf.train.export_meta_graph(collection_list=["mine", "absent"])
    held = [text(meta_graph.collection_def[key]) for key in ("flags", "mine")]
    return sorted(meta_graph.collection_def), sorted(chosen.collection_def), held


@case
def a_scope_is_exported_with_unbound_inputs(tf):
    x = tf.placeholder(tf.float32, (), "x")
    with tf.variable_scope("block"):
        tf.add_to_collection("outputs", tf.multiply(x, tf.Variable(3.0, name="w"), "y"))
    tf.add_to_collection("outputs", x)
    meta_graph = tf.train.export_meta_graph(export_scope="block")
    with tf.Graph().as_default():
        unbound = error_of(lambda: tf.train.import_meta_graph(meta_graph))
        inputs = {"$unbound_inputs_x": tf.constant(2.0)}
        tf.train.import_meta_graph(meta_graph, import_scope="copy", input_map=inputs)
        values = started(tf).run(tf.get_collection("outputs"))
        return edges(meta_graph.graph_def), unbound, values, tf.trainable_variables()[0].name


@case
def default_attributes_and_other_savers_are_stripped(tf):
    tf.matmul(tf.Variable([[1.0]]), [[2.0]], transpose_b=True, name="y")
    savers = [tf.train.Saver(), tf.train.Saver()]
    meta_graph = tf.train.export_meta_graph(
        saver_def=savers[1].saver_def, clear_extraneous_savers=True, strip_default_attrs=True
    )
    nodes = {node.name: node for node in meta_graph.graph_def.node}
    scopes = sorted({name.split("/")[0] for name in nodes})
    return scopes, sorted(nodes["y"].attr), meta_graph.meta_info_def.stripped_default_attrs


@case
def gradients_are_taken_after_an_import(tf):
    seen = []
    for options in ({}, {"back_prop": False}):
        with tf.Graph().as_default():
            recurrence(tf, tf.Variable(2.0, name="w"), **options)
            meta_graph = tf.train.export_meta_graph()
        with tf.Graph().as_default() as graph:
            tf.train.import_meta_graph(meta_graph)
            (slope,) = tf.gradients(graph.get_tensor_by_name("y:0"), tf.trainable_variables())
            seen.append(slope if slope is None else started(tf).run(slope))
    return seen, sorted(meta_graph.collection_def)


@case
def queue_runners_and_savers_come_back(tf):
    tf.identity(tf.train.range_input_producer(3, shuffle=False).dequeue_many(4), "y")
    tf.Variable(1.0)
    tf.add_to_collection(tf.GraphKeys.SAVERS, tf.train.Saver(max_to_keep=2))
    meta_graph = tf.train.export_meta_graph()
    with tf.Graph().as_default(), tf.Session() as session:
        tf.train.import_meta_graph(meta_graph, import_scope="old")
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(session, coordinator)
        values = session.run("old/y:0")
        coordinator.request_stop()
        coordinator.join(threads)
        saver_def = tf.get_collection(tf.GraphKeys.SAVERS)[0].saver_def
        return values, saver_def.restore_op_name, saver_def.max_to_keep


@case
def freezing_rewrites_the_readers_of_resource_variables(tf):
    table = tf.Variable([3.0, 4.0], name="table", use_resource=True)
    kept = tf.Variable(1.0, name="kept")
    tf.add(tf.gather(table, [0]) * table, kept, "y")
    session = started(tf)
    freeze = tf.graph_util.convert_variables_to_constants
    frozen = freeze(session, session.graph_def, ["y"])
    partly = [
        freeze(session, session.graph_def, ["y"], *l) for l in ([["table"]], [None, ["kept"]])
    ]
    slim = tf.graph_util.remove_training_nodes(frozen)
    kinds = [[n.op for n in each.node if n.name in ("table", "kept")] for each in partly]
    values = session.run(tf.import_graph_def(slim, return_elements=["y:0"]))
    return sorted(edges(frozen)), sorted(edges(slim)), kinds, values


@case
def nodes_that_stay_on_the_cpu(tf):
    v = tf.Variable(1.0)
    tensors = [tf.constant(1), tf.constant("a"), tf.constant(1.0), tf.cast(1, tf.float32), v]
    pinned = [tf.graph_util.must_run_on_cpu(t.op, pin) for t in tensors for pin in (False, True)]
    shape = tf.graph_util.tensor_shape_from_node_def_name(v.graph, tf.zeros((2, 3)).op.name)
    return pinned, shape.as_list()


@case
def signatures(tf):
    saved = tf.saved_model
    examples, scores = tf.placeholder(tf.string, [None], "in"), tf.zeros((2, 3), name="scores")
    made = [
        saved.regression_signature_def(examples, scores),
        saved.classification_signature_def(examples, examples, scores),
        saved.classification_signature_def(examples, None, scores),
        saved.predict_signature_def({"a": scores}, {"b": examples}),
        saved.build_signature_def(method_name=saved.REGRESS_METHOD_NAME),
        saved.build_signature_def(*[{"inputs": saved.build_tensor_info(scores)}] * 2, "other"),
    ]
    mistakes = [
        lambda: saved.regression_signature_def(scores, scores),
        lambda: saved.regression_signature_def(examples, examples),
        lambda: saved.classification_signature_def(examples, None, None),
        lambda: saved.predict_signature_def({}, {"b": scores}),
        lambda: saved.get_tensor_from_tensor_info(tf.TensorInfo()),
    ]
    sparse = tf.SparseTensor([[0]], [1.0], [4])
    found = saved.get_tensor_from_tensor_info(saved.build_tensor_info(sparse))
    described = [[s.method_name, sorted(s.inputs), sorted(s.outputs)] for s in made]
    valid = [bool(saved.is_valid_signature(s)) for s in made]
    return described, valid, list(map(error_of, mistakes)), found.values.name


@case
def assets_are_copied_and_found_after_a_move(tf):
    tables = []
    for folder, words in (("a", "x\ny\n"), ("b", "y\nx\n"), ("c", "x\ny\n")):
        os.mkdir(folder)
        with open(folder + "/words.txt", "w") as file:
            file.write(words)
        tables.append(tf.contrib.lookup.index_table_from_file(folder + "/words.txt"))
    words = tf.placeholder(tf.string, [None])
    outputs = {"ids": tf.stack([table.lookup(words) for table in tables])}
    with tf.Session() as session:
        tf.saved_model.simple_save(
            session, "new", {"words": words}, outputs, tf.tables_initializer()
        )
    os.rename("new", "moved")
    for folder in "abc":
        tf.gfile.DeleteRecursively(folder)
    predict = tf.contrib.predictor.from_saved_model("moved")
    unknown = error_of(lambda: predict({"other": []}))
    return sorted(os.listdir("moved/assets")), predict({"words": ["y", "z"]}), unknown


@case
def a_saved_model_loads_twice_under_scopes(tf):
    with tf.Graph().as_default():
        y = tf.identity(tf.Variable(np.float32([1, 2])) * 2, "y")
        builder = tf.saved_model.Builder("model")
        early = error_of(lambda: builder.add_meta_graph(["serve"]))
        builder.add_meta_graph_and_variables(started(tf), ["serve"])
        again = error_of(lambda: builder.add_meta_graph_and_variables(started(tf), ["other"]))
        path = builder.save()
    with tf.Session() as session:
        for scope in ("first", "second"):
            tf.saved_model.load(session, ["serve"], "model", import_scope=scope)
        values = session.run(["first/" + y.name, "second/" + y.name])
    return early, again, path, values, bool(tf.saved_model.contains_saved_model("model"))


@case
def main_ops_initialize(tf):
    local = tf.Variable(2.0, collections=[tf.GraphKeys.LOCAL_VARIABLES])
    variables = [tf.Variable(1.0), local]
    seen = []
    for op in (tf.saved_model.main_op.main_op(), tf.saved_model.main_op_with_restore(tf.no_op())):
        with tf.Session() as session:
            session.run(op)
            seen.append(session.run(variables))
    return seen
