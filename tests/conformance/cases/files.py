"""Files: reading those TensorFlow wrote (files/, from make_files.py), round trips, and damage."""

import glob
import os
import shutil
import struct
from pathlib import Path

import numpy as np
from kit import case, data, error_of, run, static

FILES = Path(__file__).resolve().parent.parent / "files"
X = data((5, 4))
MLP_FEED = {"x:0": data((16, 4)), "labels:0": data((16,), "int32", 0, 3)}
RNN_FEED = {"x:0": data((4, 6, 3)), "lengths:0": [6, 3, 1, 5], "targets:0": data((4, 2))}


def path(name):
    return str(FILES / name)


def read_graph(tf, filename):
    graph_def = tf.GraphDef()
    if filename.endswith(".pbtxt"):
        from google.protobuf import text_format

        with tf.gfile.GFile(filename) as file:
            return text_format.Merge(file.read(), graph_def)
    with tf.gfile.GFile(filename, "rb") as file:
        graph_def.ParseFromString(file.read())
    return graph_def


def frozen(tf, name):
    return read_graph(tf, path("frozen/" + name))


def run_graph(tf, graph_def, fetches, *feeds):
    """Import into a graph of its own and fetch once for each feed."""
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(graph_def, name="")
        return [session.run(fetches, feed) for feed in feeds]


def contents(tf, prefix):
    reader = tf.train.NewCheckpointReader(prefix)
    return {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}


def restored(tf, prefix, fetches, var_list=None, **options):
    saver = tf.train.Saver(var_list, **options)
    with tf.Session() as session:
        saver.restore(session, prefix)
        return session.run(fetches)


def started(tf):
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def names(items):
    return [item.name for item in items]


def basenames(paths):
    return [os.path.basename(p) for p in paths]


def regression(tf):
    """A small model that counts its steps: (x, y, loss, train)."""
    x = tf.placeholder_with_default(X, (None, 4), "x")
    w, b = tf.Variable(data((4, 2)), name="w"), tf.Variable([0.5, -0.5], name="b")
    y = tf.add(tf.matmul(x, w), b, name="y")
    loss = tf.reduce_mean(tf.square(y - 1), name="loss")
    step = tf.train.get_or_create_global_step()
    return x, y, loss, tf.train.MomentumOptimizer(0.05, 0.5).minimize(loss, step, name="train")


def events_in(tf, folder):
    files = sorted(glob.glob(os.path.join(folder, "*tfevents*")))
    return [event for name in files for event in tf.train.summary_iterator(name)]


def scalars(events, tag):
    return [(e.step, v.simple_value) for e in events for v in e.summary.value if v.tag == tag]


def summary_values(tf, serialized):
    return list(tf.Summary.FromString(serialized).value)


# Frozen graphs


@case
def frozen_mlp(tf):
    return run_graph(
        tf,
        frozen(tf, "mlp.pb"),
        ["hidden:0", "probabilities:0", "label:0"],
        {"x:0": X},
        {"x:0": X[:1]},
    )


@case
def frozen_mlp_as_text(tf):
    return run_graph(tf, frozen(tf, "mlp.pbtxt"), ["probabilities:0", "label:0"], {"x:0": X})


@case
def frozen_cnn(tf):
    fetches = ["normalized:0", "depthwise:0", "features:0", "probabilities:0"]
    return run_graph(tf, frozen(tf, "cnn.pb"), fetches, {"x:0": data((2, 12, 12, 3))})


@case
def frozen_lstm(tf):
    feeds = [
        {"x:0": data((3, 7, 3)), "lengths:0": [7, 2, 0]},
        {"x:0": data((1, 40, 3)), "lengths:0": [40]},
    ]
    return run_graph(tf, frozen(tf, "lstm.pb"), ["outputs:0", "last:0"], *feeds)


@case
def frozen_cond_runs_only_the_branch_taken(tf):
    graph_def = frozen(tf, "cond.pb")
    feeds = [{"x:0": X, "rows:0": [4, 0], "flag:0": True}, {"x:0": X, "rows:0": [99]}]
    out_of_range = {"x:0": X, "rows:0": [99], "flag:0": True}
    return run_graph(tf, graph_def, "y:0", *feeds), error_of(
        lambda: run_graph(tf, graph_def, "y:0", out_of_range)
    )


@case
def frozen_cond_inside_a_loop_as_text(tf):
    return run_graph(
        tf, frozen(tf, "cond.pbtxt"), "steps:0", *[{"start:0": n} for n in (1, 2, 6, 27)]
    )


@case
def frozen_functional_control_flow_from_tensorflow_2(tf):
    return run_graph(
        tf, frozen(tf, "functional.pb"), "y:0", *[{"x:0": X, "count:0": n} for n in (0, 1, 2, 5)]
    )


@case
def imported_operations_keep_names_inputs_and_attributes(tf):
    tf.import_graph_def(frozen(tf, "cnn.pb"), name="")
    graph = tf.get_default_graph()
    conv, norm = graph.get_operation_by_name("Conv2D"), graph.get_operation_by_name("normalized")
    return {
        "operations": sorted([op.name, op.type, names(op.inputs)] for op in graph.get_operations()),
        "conv": [conv.get_attr("strides"), conv.get_attr("padding"), conv.get_attr("T").name],
        "norm": [norm.get_attr("epsilon"), norm.get_attr("is_training")],
    }


@case
def imported_tensors_have_static_shapes(tf):
    cnn = tf.import_graph_def(
        frozen(tf, "cnn.pb"),
        return_elements=["x:0", "normalized:0", "depthwise:0", "probabilities:0"],
    )
    mlp = tf.import_graph_def(frozen(tf, "mlp.pb"), return_elements=["hidden:0", "label:0"])
    return [static(t) for t in cnn + mlp]


@case
def weights_are_read_out_of_a_graph_def(tf):
    return {
        n.name: tf.make_ndarray(n.attr["value"].tensor)
        for n in frozen(tf, "mlp.pb").node
        if n.op == "Const"
    }


@case
def import_name_prefixes_and_stays_unique(tf):
    def load(**options):
        return tf.import_graph_def(frozen(tf, "mlp.pb"), return_elements=["logits:0"], **options)[
            0
        ].name

    seen = [load(), load(), load(name="net"), load(name="net"), load(name="")]
    with tf.name_scope("outer"):
        return seen + [load(name="net")]


@case
def return_elements_are_tensors_or_operations(tf):
    x, op, label = tf.import_graph_def(
        frozen(tf, "mlp.pb"), return_elements=["x:0", "logits", "label:0"]
    )
    kinds = [isinstance(x, tf.Tensor), isinstance(op, tf.Operation)]
    return kinds, run(tf, [op.outputs[0], label], {x: X}), tf.import_graph_def(frozen(tf, "mlp.pb"))


@case
def input_map_replaces_an_input_or_a_middle_tensor(tf):
    graph_def = frozen(tf, "mlp.pb")
    (from_input,) = tf.import_graph_def(graph_def, {"x:0": tf.constant(X) * 0.5}, ["logits:0"])
    (from_middle,) = tf.import_graph_def(graph_def, {"hidden:0": tf.ones((2, 8))}, ["logits:0"])
    return static(from_input), run(tf, [from_input, from_middle])


@case
def imported_graphs_are_chained(tf):
    inputs = {"x:0": tf.constant(data((2, 4, 3))), "lengths:0": tf.constant([4, 3])}
    (net,) = tf.import_graph_def(frozen(tf, "lstm.pb"), inputs, ["last:0"])
    for _ in range(2):
        (net,) = tf.import_graph_def(frozen(tf, "mlp.pb"), {"x:0": net[:, :4] * 3}, ["hidden:0"])
    return run(tf, net)


@case(tol=1e-3)
def gradients_flow_through_an_imported_graph(tf):
    x = tf.constant(data((1, 12, 12, 3)))
    (features,) = tf.import_graph_def(frozen(tf, "cnn.pb"), {"x:0": x}, ["features:0"])
    return run(tf, tf.gradients(features[:, 1], x))


@case
def imported_loop_survives_another_export(tf):
    tf.import_graph_def(frozen(tf, "lstm.pb"), name="again")
    graph_def = tf.GraphDef.FromString(tf.get_default_graph().as_graph_def().SerializeToString())
    return run_graph(
        tf, graph_def, "again/last:0", {"again/x:0": data((2, 3, 3)), "again/lengths:0": [3, 2]}
    )


@case
def import_mistakes(tf):
    def attempt(change=lambda nodes: None, **options):
        graph_def = frozen(tf, "mlp.pb")
        change({node.name: node for node in graph_def.node})
        return error_of(lambda: tf.import_graph_def(graph_def, **options))

    return {
        "absent input_map key": attempt(input_map={"nothing:0": tf.constant(X)}),
        "input_map dtype": attempt(input_map={"x:0": tf.zeros((5, 4), tf.int32)}),
        "absent return element": attempt(return_elements=["nothing:0"]),
        "output index": attempt(return_elements=["logits:3"]),
        "unknown op": attempt(lambda nodes: setattr(nodes["hidden"], "op", "NoSuchOp")),
        "absent input": attempt(lambda nodes: setattr(nodes["hidden"], "name", "renamed")),
        "not a GraphDef": error_of(lambda: tf.import_graph_def("mlp.pb")),
    }


# TensorFlow's checkpoints


@case
def reader_lists_shapes_and_dtypes(tf):
    reader = tf.train.NewCheckpointReader(path("checkpoints/dtypes"))
    dtypes = {name: dtype.name for name, dtype in reader.get_variable_to_dtype_map().items()}
    return (
        reader.get_variable_to_shape_map(),
        dtypes,
        bool(reader.has_tensor("int8")),
        bool(reader.has_tensor("text")),
    )


@case(tol=0)
def reader_returns_every_dtype(tf):
    return contents(tf, path("checkpoints/dtypes"))


@case(tol=0)
def saver_restores_every_dtype(tf):
    reader = tf.train.load_checkpoint(path("checkpoints/dtypes"))
    dtypes = reader.get_variable_to_dtype_map()
    variables = {
        name: tf.Variable(tf.placeholder(dtypes[name], shape), name=name)
        for name, shape in sorted(reader.get_variable_to_shape_map().items())
    }
    return restored(tf, path("checkpoints/dtypes"), variables)


@case(tol=0)
def sharded_checkpoint(tf):
    kernels = [tf.get_variable("shard%d/kernel" % i, (3, i + 1)) for i in range(3)]
    return contents(tf, path("checkpoints/sharded")), restored(
        tf, path("checkpoints/sharded"), kernels
    )


@case(tol=0)
def partitioned_checkpoint_restores_whole_or_cut_differently(tf):
    prefix = path("checkpoints/partitioned")
    whole = tf.get_variable("wide", (2, 6))
    parts = list(tf.get_variable("embedding", (10, 4), partitioner=tf.fixed_size_partitioner(2)))
    return (
        tf.train.list_variables(prefix),
        contents(tf, prefix),
        restored(tf, prefix, [whole, parts]),
    )


@case
def checkpoint_with_several_index_blocks(tf):
    prefix = path("checkpoints/many")
    values = contents(tf, prefix)
    ordered = sorted(values)
    wrong = [name[:10] for i, name in enumerate(ordered) if values[name].tolist() != [i, -i]]
    some = {ordered[i]: tf.Variable([0, 0]) for i in (0, 600, 1199)}
    return len(values), wrong, restored(tf, prefix, list(some.values()), some)


@case
def list_variables_and_load_variable_take_a_directory(tf):
    folder = path("training_mlp")
    return tf.train.list_variables(folder), [
        tf.train.load_variable(folder, n) for n in ("global_step", "second/bias:0")
    ]


@case
def checkpoint_state_written_by_tensorflow(tf):
    folder = path("training_mlp")
    state = tf.train.get_checkpoint_state(folder)
    steps = [contents(tf, prefix)["global_step"] for prefix in state.all_model_checkpoint_paths]
    return (
        os.path.relpath(tf.train.latest_checkpoint(folder), folder),
        basenames(state.all_model_checkpoint_paths),
        steps,
    )


@case
def resource_variables_restore_from_the_same_checkpoint(tf):
    kernel = tf.get_variable("first/kernel", (4, 8), use_resource=True)
    return restored(tf, path("training_mlp/model.ckpt-5"), tf.matmul(X, kernel))


@case
def init_from_checkpoint_maps_scopes_names_and_variables(tf):
    with tf.variable_scope("encoder"):
        tf.get_variable("kernel", (4, 8))
        tf.get_variable("bias", (8,))
    tf.get_variable("by_name", (3,))
    by_object = tf.get_variable("by_object", (8, 3))
    tf.get_variable("fresh", initializer=[7.0])
    mapping = {"first/": "encoder/", "second/bias": "by_name", "second/kernel": by_object}
    tf.train.init_from_checkpoint(path("training_mlp"), mapping)
    return run(tf, {v.name: v for v in tf.global_variables()})


@case
def init_from_checkpoint_mistakes(tf):
    tf.get_variable("v", (5,))
    mappings = [{"absent": "v"}, {"second/bias": "v"}, {"second/bias": "absent"}]
    return [
        error_of(lambda: tf.train.init_from_checkpoint(path("training_mlp"), m)) for m in mappings
    ]


# TensorFlow's meta graphs


def continue_training(tf, folder, feed):
    prefix = tf.train.latest_checkpoint(path(folder))
    saver = tf.train.import_meta_graph(prefix + ".meta")
    with tf.Session() as session:
        saver.restore(session, prefix)
        losses = []
        for _ in range(6):
            losses.append(session.run("loss:0", feed))
            session.run(tf.get_collection("train_op")[0], feed)
        return losses, contents(tf, saver.save(session, "./continued"))


@case(tol=1e-3)
def meta_graph_mlp_continues_training_with_adam(tf):
    return continue_training(tf, "training_mlp", MLP_FEED)


@case(tol=1e-3)
def meta_graph_rnn_continues_training_through_its_loop_gradient(tf):
    return continue_training(tf, "training_rnn", RNN_FEED)


@case
def meta_graph_brings_collections_and_variables(tf):
    tf.train.import_meta_graph(path("training_mlp/model.ckpt-10.meta"))
    return {
        "global": [[v.name] + static(v) for v in tf.global_variables()],
        "trainable": names(tf.trainable_variables()),
        "step": tf.train.get_global_step().name,
        "graph elements": [names(tf.get_collection(key)) for key in ("losses", "train_op")],
        "plain": [tf.get_collection(key) for key in ("notes", "sizes", "rates")],
        "initial": run(tf, tf.trainable_variables()),
    }


@case
def meta_graph_under_a_scope_with_an_input_map(tf):
    prefix = path("training_mlp/model.ckpt-10")
    saver = tf.train.import_meta_graph(
        prefix + ".meta", import_scope="old", input_map={"x:0": tf.constant(X)}
    )
    with tf.Session() as session:
        saver.restore(session, prefix)
        return names(tf.trainable_variables()), session.run("old/logits:0")


@case(tol=1e-3)
def meta_graph_is_fine_tuned_with_a_new_head(tf):
    prefix = path("training_mlp/model.ckpt-10")
    saver = tf.train.import_meta_graph(prefix + ".meta")
    head = tf.Variable(data((8, 1)) / 4, name="head")
    loss = tf.reduce_mean(
        tf.square(tf.matmul(tf.get_default_graph().get_tensor_by_name("hidden:0"), head) - 1)
    )
    train = tf.train.GradientDescentOptimizer(0.02).minimize(loss)
    with tf.Session() as session:
        saver.restore(session, prefix)
        session.run(head.initializer)
        for _ in range(5):
            session.run(train, {"x:0": X})
        return session.run([loss, tf.trainable_variables()], {"x:0": X})


@case
def meta_graph_with_a_loop_is_frozen(tf):
    prefix = path("training_rnn/model.ckpt-10")
    with tf.Session() as session:
        tf.train.import_meta_graph(prefix + ".meta").restore(session, prefix)
        graph_def = tf.graph_util.convert_variables_to_constants(
            session, session.graph_def, ["loss"]
        )
    return run_graph(tf, graph_def, "loss:0", RNN_FEED)


# TensorFlow's SavedModel, records and events


def describe(signature):
    def side(infos):
        return {
            k: [v.name, v.dtype, [d.size for d in v.tensor_shape.dim]] for k, v in infos.items()
        }

    return signature.method_name, side(signature.inputs), side(signature.outputs)


def serve(tf, folder, tags, key, **inputs):
    with tf.Graph().as_default(), tf.Session() as session:
        signature = tf.saved_model.loader.load(session, tags, folder).signature_def[key]
        feed = {signature.inputs[k].name: value for k, value in inputs.items()}
        return session.run({k: info.name for k, info in signature.outputs.items()}, feed)


def records(tf, filename, kind=""):
    return list(tf.python_io.tf_record_iterator(filename, tf.python_io.TFRecordOptions(kind)))


def features(tf):
    return {"id": tf.FixedLenFeature((), tf.int64), "x": tf.FixedLenFeature((4,), tf.float32)}


@case
def saved_model_describes_its_signatures(tf):
    with tf.Session() as session:
        meta = tf.saved_model.loader.load(
            session, [tf.saved_model.tag_constants.SERVING], path("saved_model")
        )
    signatures = {key: describe(value) for key, value in meta.signature_def.items()}
    return signatures, list(meta.meta_info_def.tags), names(tf.trainable_variables())


@case
def saved_model_predicts(tf):
    return serve(tf, path("saved_model"), ["serve"], "serving_default", x=X)


@case
def saved_model_classifies_serialized_examples(tf):
    return serve(
        tf,
        path("saved_model"),
        ["serve"],
        "classify",
        inputs=records(tf, path("records/plain.tfrecord")),
    )


@case
def saved_model_graph_is_chosen_by_its_whole_tag_set(tf):
    def attempt(tags):
        return serve(tf, path("saved_model"), tags, "norm", x=X)

    found = [
        tf.saved_model.loader.maybe_saved_model_directory(path(p))
        for p in ("saved_model", "frozen")
    ]
    return attempt(["debug", "eval"]), error_of(lambda: attempt(["eval"])), found


@case
def records_plain_and_compressed(tf):
    plain = records(tf, path("records/plain.tfrecord"))
    same = [
        records(tf, path("records/%s.tfrecord" % k.lower()), k) == plain for k in ("GZIP", "ZLIB")
    ]
    feature = tf.train.Example.FromString(plain[5]).features.feature
    return (
        plain,
        same,
        list(feature["id"].int64_list.value),
        list(feature["words"].bytes_list.value),
    )


@case
def records_through_a_dataset(tf):
    dataset = tf.data.TFRecordDataset(path("records/gzip.tfrecord"), compression_type="GZIP")
    dataset = dataset.map(lambda record: tf.parse_single_example(record, features(tf))).batch(4)
    batch = tf.data.make_one_shot_iterator(dataset).get_next()
    with tf.Session() as session:
        return session.run(batch), session.run(batch), error_of(lambda: session.run(batch))


@case
def records_through_a_reader_and_a_queue(tf):
    queue = tf.train.string_input_producer([path("records/plain.tfrecord")], num_epochs=1)
    parsed = tf.parse_single_example(tf.TFRecordReader().read(queue)[1], features(tf))
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(session, coordinator)
        seen = [session.run(parsed) for _ in range(7)], error_of(lambda: session.run(parsed))
        coordinator.request_stop()
        coordinator.join(threads)
    return seen


@case
def events_written_by_tensorflow(tf):
    events = events_in(tf, path("events"))
    histograms = [v.histo for e in events for v in e.summary.value if v.tag == "values"]
    return {
        "kinds": [e.WhichOneof("what") for e in events],
        "graph": sorted(n.op for n in tf.GraphDef.FromString(events[1].graph_def).node),
        "scalars": scalars(events, "mean"),
        "histograms": [[h.min, h.max, h.num, h.sum] for h in histograms],
    }


# Round trips


@case
def record_writer_round_trip(tf):
    items = [b"", b"abc", b"\x00\xff" * 200000]
    for kind in ("", "GZIP", "ZLIB"):
        with tf.python_io.TFRecordWriter(
            "out" + kind, tf.python_io.TFRecordOptions(kind)
        ) as writer:
            for item in items:
                writer.write(item)
    same = [records(tf, "out" + kind, kind) == items for kind in ("", "GZIP", "ZLIB")]
    return same, Path("out").read_bytes()[:47], Path("outGZIP").read_bytes()[:2]


@case
def saver_round_trip_resumes_the_optimizer(tf):
    _, _, loss, train = regression(tf)
    saver = tf.train.Saver()
    with started(tf) as session:
        session.run(train)
        prefix = saver.save(session, "./model.ckpt")
        session.run(train)
        uninterrupted = session.run(loss)
    with tf.Session() as session:
        saver.restore(session, prefix)
        session.run(train)
        return (
            prefix,
            sorted(os.listdir(".")),
            contents(tf, prefix),
            uninterrupted,
            session.run(loss),
        )


@case
def saver_var_list_selects_and_renames(tf):
    a, b, c = (
        tf.Variable([1.0, 2.0], name="a"),
        tf.Variable([3.0, 4.0], name="b"),
        tf.Variable(5, name="c"),
    )
    with started(tf) as session:
        tf.train.Saver({"left": a, "deep/right": b}).save(session, "./m")
    with tf.Session() as session:
        tf.train.Saver({"left": b, "deep/right": a}).restore(session, "./m")
        return tf.train.list_variables("./m"), session.run([a, b]), error_of(lambda: session.run(c))


@case
def saver_global_step_names_the_files(tf):
    step = tf.Variable(12, name="step")
    with started(tf) as session:
        saver = tf.train.Saver()
        prefixes = [
            saver.save(session, "./m", s, write_meta_graph=False) for s in (0, np.int64(7), step)
        ]
        prefixes.append(
            tf.train.Saver(pad_step_number=True).save(session, "./padded", 3, write_state=False)
        )
    return prefixes, sorted(os.listdir(".")), os.path.basename(tf.train.latest_checkpoint("."))


@case
def saver_max_to_keep_deletes_the_oldest(tf):
    count = tf.Variable(0, name="count")
    saver = tf.train.Saver(max_to_keep=2)
    os.mkdir("run")
    with started(tf) as session:
        for step in (1, 2, 10, 3):
            count.load(step, session)
            saver.save(session, "run/m", step)
    state = tf.train.get_checkpoint_state("run")
    return {
        "files": sorted(os.listdir("run")),
        "state": [
            state.model_checkpoint_path,
            list(state.all_model_checkpoint_paths),
            saver.last_checkpoints,
        ],
        "latest": restored(tf, tf.train.latest_checkpoint("run"), count),
        "exists": [tf.train.checkpoint_exists(p) for p in ("run/m-1", "run/m-10")],
    }


@case
def no_checkpoint_yet(tf):
    nothing_to_save = error_of(tf.train.Saver)
    v = tf.Variable(1.0)
    return {
        "state": [
            tf.train.latest_checkpoint("."),
            tf.train.latest_checkpoint("absent"),
            tf.train.get_checkpoint_state("."),
        ],
        "no variables": nothing_to_save,
        "restore None": error_of(lambda: restored(tf, None, v)),
        "restore absent": error_of(lambda: restored(tf, "./absent", v)),
        "reader": error_of(lambda: tf.train.NewCheckpointReader("./absent")),
        "save uninitialized": error_of(lambda: tf.train.Saver().save(tf.Session(), "./m")),
    }


@case
def checkpoint_directory_can_be_moved(tf):
    v = tf.Variable([1.5, 2.5], name="v")
    os.mkdir("before")
    with started(tf) as session:
        tf.train.Saver(save_relative_paths=True).save(session, os.path.abspath("before/m"), 4)
    os.rename("before", "after")
    return tf.train.latest_checkpoint("after"), restored(tf, tf.train.latest_checkpoint("after"), v)


@case
def paths_with_spaces_and_non_ascii_letters(tf):
    folder = "my mod\u00e8les \u6a21\u578b"
    tf.gfile.MakeDirs(folder)
    v = tf.Variable([1, 2], name="v")
    with started(tf) as session:
        prefix = tf.train.Saver().save(session, folder + "/r\u00e9seau 1", 2)
    latest = tf.train.latest_checkpoint(folder)
    return prefix, latest, sorted(tf.gfile.ListDirectory(folder)), restored(tf, latest, v)


@case
def sharded_saver_with_partitions_and_strings(tf):
    table = tf.get_variable("table", (7, 2), partitioner=tf.fixed_size_partitioner(3))
    words = tf.Variable([b"", b"a\x00b"], name="words")
    with started(tf) as session:
        for part, rows in zip(table, np.array_split(data((7, 2)), 3)):
            part.load(rows, session)
        tf.train.Saver(sharded=True).save(session, "./m")
    return (
        contents(tf, "./m"),
        restored(tf, "./m", [list(table), words]),
        [n for n in os.listdir(".") if "temp" in n],
    )


@case
def export_meta_graph_as_proto_binary_and_text(tf):
    regression(tf)
    saver = tf.train.Saver()
    with started(tf) as session:
        session.run("train")
        saver.save(session, "./m", write_meta_graph=False)
    proto = tf.train.export_meta_graph("binary.meta", saver_def=saver.as_saver_def())
    saver.export_meta_graph("text.meta", as_text=True)
    seen = []
    for source in (proto, "binary.meta", "text.meta"):
        with tf.Graph().as_default(), tf.Session() as session:
            tf.train.import_meta_graph(source).restore(session, "./m")
            session.run("train")
            seen.append(session.run({v.name: v for v in tf.global_variables()}))
    return seen, sorted(proto.collection_def)


@case
def meta_graph_keeps_a_loop_and_its_gradient(tf):
    w = tf.Variable(0.9, name="w")
    count = tf.placeholder(tf.int32, (), "count")
    power = tf.while_loop(lambda i, p: i < count, lambda i, p: (i + 1, p * w), [0, 1.0])[1]
    tf.train.GradientDescentOptimizer(0.05).minimize(tf.square(power - 2), name="train")
    with started(tf) as session:
        tf.train.Saver().save(session, "./m")
    with tf.Graph().as_default(), tf.Session() as session:
        tf.train.import_meta_graph("m.meta").restore(session, "./m")
        return [(session.run("train", {"count:0": n}), session.run("w:0")) for n in (3, 1, 4)]


@case
def clear_devices_frees_a_graph_from_its_cluster(tf):
    with tf.device("/job:ps/task:3"):
        tf.Variable([2.0], name="v")
    tf.train.export_meta_graph("m.meta")
    with tf.Graph().as_default():
        tf.train.import_meta_graph("m.meta")
        kept = tf.global_variables()[0].device
    with tf.Graph().as_default():
        tf.train.import_meta_graph("m.meta", clear_devices=True)
        return kept, tf.global_variables()[0].device, run(tf, "v:0")


@case
def convert_variables_to_constants_keeps_the_trained_values(tf):
    _, y, _, train = regression(tf)
    tf.multiply(y, tf.get_variable("gain", initializer=3.0, use_resource=True), name="out")
    with started(tf) as session:
        session.run(train)
        graph_def = tf.graph_util.convert_variables_to_constants(
            session, session.graph_def, ["out"]
        )
        absent = error_of(
            lambda: tf.graph_util.convert_variables_to_constants(
                session, session.graph_def, ["absent"]
            )
        )
    ops = {n.name: n.op for n in graph_def.node}
    return (
        [ops.get(n) for n in ("w", "gain", "loss", "global_step")],
        run_graph(tf, graph_def, "out:0", {"x:0": X[:2]}),
        bool(absent),
    )


@case
def extract_sub_graph_keeps_data_and_control_ancestors(tf):
    a, b = tf.constant(2.0, name="a"), tf.constant(3.0, name="b")
    with tf.control_dependencies([tf.no_op("gate")]):
        c = tf.square(a, name="c")
    tf.multiply(c, b, name="d")
    part = tf.graph_util.extract_sub_graph(tf.get_default_graph().as_graph_def(), ["c"])
    hidden = tf.graph_util.extract_sub_graph(frozen(tf, "mlp.pb"), ["hidden"])
    return (
        [[n.name, list(n.input)] for n in part.node],
        run_graph(tf, part, "c:0", {}),
        names(hidden.node),
    )


@case
def write_graph_as_text_and_binary(tf):
    x = tf.placeholder(tf.float32, (None, 4), "x")
    tf.matmul(x, data((4, 2)), name="y")
    tf.constant([b'"q"\n\xff', b""], name="words")
    graph = tf.get_default_graph()
    paths = [
        tf.train.write_graph(graph, "new/dir", "g.pbtxt"),
        tf.io.write_graph(graph.as_graph_def(), "new", "g.pb", False),
    ]
    return paths, [run_graph(tf, read_graph(tf, p), ["y:0", "words:0"], {"x:0": X}) for p in paths]


@case
def simple_save_round_trip(tf):
    x, y, _, train = regression(tf)
    with started(tf) as session:
        session.run(train)
        tf.saved_model.simple_save(session, "export", {"features": x}, {"scores": y})
        again = error_of(
            lambda: tf.saved_model.simple_save(session, "export", {"features": x}, {"scores": y})
        )
    files = sorted(p.as_posix() for p in Path("export").rglob("*"))
    return files, serve(tf, "export", ["serve"], "serving_default", features=X[:2]), again


@case
def saved_model_builder_with_two_graphs_and_a_main_op(tf):
    saved = tf.saved_model
    x, y, loss, _ = regression(tf)
    offset = tf.Variable(10.0, trainable=False, collections=[tf.GraphKeys.LOCAL_VARIABLES])

    def signatures(output):
        infos = [
            {"in": saved.utils.build_tensor_info(x)},
            {"out": saved.utils.build_tensor_info(output)},
        ]
        return {"run": saved.signature_def_utils.build_signature_def(*infos, method_name="custom")}

    builder = saved.builder.SavedModelBuilder("export")
    with started(tf) as session:
        builder.add_meta_graph_and_variables(session, ["train"], signatures(loss))
    builder.add_meta_graph(
        ["serve"], signatures(y + offset), main_op=tf.local_variables_initializer()
    )
    builder.save(as_text=True)
    served = [serve(tf, "export", [tag], "run", **{"in": X[:3]}) for tag in ("train", "serve")]
    return sorted(os.listdir("export")), describe(signatures(y)["run"]), served


@case
def scalar_summaries_merge_and_are_tagged_by_scope(tf):
    nothing = tf.summary.merge_all()
    with tf.name_scope("train"):
        tf.summary.scalar("loss", 0.25)
        tf.summary.scalar("loss", tf.constant(3, tf.int64))
    tf.summary.scalar("learning rate", 0.5)
    private = tf.summary.scalar("private", 1.0, collections=["other"])
    merged = [
        tf.summary.merge_all(),
        tf.summary.merge_all("other"),
        tf.summary.merge_all(scope="train"),
        tf.summary.merge([private]),
    ]
    return nothing, [
        [(v.tag, v.simple_value) for v in summary_values(tf, s)] for s in run(tf, merged)
    ]


@case
def histogram_summary(tf):
    x = tf.placeholder(tf.float32)
    summary = tf.summary.histogram("h", x)
    (value,) = summary_values(tf, run(tf, summary, {x: [[-1.5, 0.0, 0.25], [0.25, 7.0, 1000.0]]}))
    h = value.histo
    filled = [(limit, count) for limit, count in zip(h.bucket_limit, h.bucket) if count]
    return (
        value.tag,
        [h.min, h.max, h.num, h.sum, h.sum_squares],
        filled,
        error_of(lambda: run(tf, summary, {x: [np.nan]})),
    )


@case
def image_summary_holds_png_files(tf):
    colour = tf.summary.image(
        "colour", tf.constant(data((3, 4, 5, 3), "uint8", 0, 256)), max_outputs=2
    )
    grey = tf.summary.image("grey", tf.constant([0.0, 0.25, 0.75, 2.0], shape=(1, 2, 2, 1)))
    values = summary_values(tf, run(tf, tf.summary.merge([colour, grey])))
    return [
        [
            v.tag,
            v.image.height,
            v.image.width,
            v.image.colorspace,
            run(tf, tf.image.decode_png(v.image.encoded_image_string)),
        ]
        for v in values
    ]


@case
def text_summary(tf):
    (value,) = summary_values(
        tf, run(tf, tf.summary.text("notes", tf.constant(["# title", "na\u00efve"])))
    )
    return value.tag, value.metadata.plugin_data.plugin_name, tf.make_ndarray(value.tensor)


@case
def file_writer_round_trip(tf):
    x = tf.placeholder(tf.float32, (), "x")
    summary = tf.summary.scalar("double", x * 2)
    writer = tf.summary.FileWriter("logs/run", tf.get_default_graph())
    for step in (1, 2):
        writer.add_summary(run(tf, summary, {x: step}), step)
    writer.flush()
    flushed = scalars(events_in(tf, "logs/run"), "double")
    writer.add_summary(
        tf.Summary(value=[tf.Summary.Value(tag="double", simple_value=9)]), global_step=2**40
    )
    writer.close()
    events = events_in(tf, "logs/run")
    graphs = [names(tf.GraphDef.FromString(e.graph_def).node) for e in events if e.graph_def]
    timed = all(e.wall_time > 1e9 for e in events)
    return (
        writer.get_logdir(),
        events[0].file_version,
        flushed,
        scalars(events, "double"),
        graphs,
        timed,
    )


@case
def monitored_training_session_saves_and_resumes(tf):
    def train_until(last_step):
        with tf.Graph().as_default():
            train = regression(tf)[3]
            hooks, runs = [tf.train.StopAtStepHook(last_step=last_step)], 0
            with tf.train.MonitoredTrainingSession(checkpoint_dir="run", hooks=hooks) as session:
                while not session.should_stop():
                    session.run(train)
                    runs += 1
        latest = tf.train.latest_checkpoint("run")
        return runs, latest, contents(tf, latest)

    return train_until(4), train_until(7), os.path.exists("run/graph.pbtxt")


@case
def saver_and_summary_hooks_write_every_few_steps(tf):
    _, _, loss, train = regression(tf)
    step = tf.train.get_global_step()
    with tf.control_dependencies([train]):
        summary = tf.summary.scalar("rate", tf.constant(0.5))
    final = tf.train.FinalOpsHook(loss)
    hooks = [
        tf.train.CheckpointSaverHook("run", save_steps=3, saver=tf.train.Saver(max_to_keep=10)),
        tf.train.SummarySaverHook(save_steps=1, output_dir="logs", summary_op=summary),
        tf.train.NanTensorHook(loss),
        final,
    ]
    with tf.train.MonitoredTrainingSession(hooks=hooks) as session:
        for _ in range(7):
            session.run(train)
    saved = tf.train.get_checkpoint_state("run").all_model_checkpoint_paths
    steps = [contents(tf, prefix)[step.op.name] for prefix in saved]
    return (
        basenames(saved),
        steps,
        [v for _, v in scalars(events_in(tf, "logs"), "rate")],
        final.final_ops_values,
    )


@case
def supervisor_initializes_then_restores(tf):
    def three_steps():
        with tf.Graph().as_default():
            _, _, loss, train = regression(tf)
            supervisor = tf.train.Supervisor(logdir="run", save_model_secs=0, save_summaries_secs=0)
            with supervisor.managed_session() as session:
                first = session.run(supervisor.global_step)
                for _ in range(3):
                    session.run(train)
                return (
                    first,
                    session.run(loss),
                    supervisor.saver.save(session, supervisor.save_path, supervisor.global_step),
                )

    return three_steps(), three_steps()


# Damaged and mismatched files


def copy(pattern):
    for name in glob.glob(os.path.join(glob.escape(str(FILES)), pattern)):
        shutil.copyfile(name, os.path.basename(name))


def truncate(name, size):
    Path(name).write_bytes(Path(name).read_bytes()[:size])


def flip(name, offset):
    content = bytearray(Path(name).read_bytes())
    content[offset] ^= 0x10
    Path(name).write_bytes(content)


def read_and_restore(tf, shard):
    """For one kernel of a copy of the sharded checkpoint: whether reading fails, what restoring raises."""
    name = "shard%d/kernel" % shard
    with tf.Graph().as_default():
        v = tf.get_variable(name, (3, shard + 1))
        read = error_of(lambda: tf.train.NewCheckpointReader("./sharded").get_tensor(name))
        return read is not None, error_of(lambda: restored(tf, "./sharded", v))


def records_before_error(tf, filename, kind=""):
    seen = []
    iterator = tf.python_io.tf_record_iterator(filename, tf.python_io.TFRecordOptions(kind))
    error = error_of(lambda: [seen.append(record) for record in iterator])
    return len(seen), error


@case
def checkpoint_data_with_a_flipped_byte(tf):
    copy("checkpoints/sharded.*")
    flip("sharded.data-00001-of-00003", -1)
    return read_and_restore(tf, 0), read_and_restore(tf, 1)


@case
def checkpoint_data_truncated(tf):
    copy("checkpoints/sharded.*")
    truncate("sharded.data-00002-of-00003", -4)
    unreadable, error = read_and_restore(tf, 2)
    return read_and_restore(tf, 0), unreadable, error in ("DataLossError", "OutOfRangeError")


@case
def checkpoint_index_truncated_or_flipped(tf):
    seen = []
    for damage, where in ((truncate, -10), (truncate, 0), (flip, 30)):
        copy("checkpoints/sharded.*")
        damage("sharded.index", where)
        seen.append(read_and_restore(tf, 0))
    return seen


@case
def checkpoint_missing_a_shard(tf):
    copy("checkpoints/sharded.*")
    os.remove("sharded.data-00001-of-00003")
    return read_and_restore(tf, 2), read_and_restore(tf, 1)


@case
def checkpoint_does_not_match_the_graph(tf):
    prefix = path("checkpoints/sharded")

    def attempt(name, value, **options):
        v = tf.Variable(value)
        return error_of(lambda: restored(tf, prefix, v, {name: v}, **options))

    return {
        "missing key": attempt("absent", 1.0),
        "missing key in reader": error_of(
            lambda: tf.train.NewCheckpointReader(prefix).get_tensor("absent")
        ),
        "wrong shape": attempt("shard1/kernel", tf.zeros((2, 3))),
        "wrong shape, reshaped": attempt("shard1/kernel", tf.zeros((2, 3)), reshape=True),
        "wrong dtype": attempt("shard1/kernel", tf.zeros((3, 2), tf.float64)),
    }


@case
def graph_def_truncated(tf):
    copy("frozen/mlp.pb*")
    truncate("mlp.pb", 200)
    Path("mlp.pbtxt").write_text(Path("mlp.pbtxt").read_text().split("dtype")[0])
    return [error_of(lambda: read_graph(tf, name)) for name in ("mlp.pb", "mlp.pbtxt", "absent.pb")]


@case
def saved_model_incomplete(tf):
    def attempt():
        return error_of(lambda: serve(tf, "model", ["serve"], "serving_default", x=X))

    seen = [attempt(), error_of(lambda: tf.train.import_meta_graph("absent.meta"))]
    os.makedirs("model/variables")
    for name in ("saved_model.pb", "variables/variables.index"):
        shutil.copyfile(path("saved_model/" + name), "model/" + name)
    seen.append(attempt())
    truncate("model/saved_model.pb", 1000)
    return seen + [attempt()]


@case
def records_damaged(tf):
    second = struct.unpack("<Q", (FILES / "records/plain.tfrecord").read_bytes()[:8])[0] + 16
    seen = []
    for damage, where in ((flip, second + 20), (flip, second + 1), (truncate, -6)):
        copy("records/plain.tfrecord")
        damage("plain.tfrecord", where)
        seen.append(records_before_error(tf, "plain.tfrecord"))
    record = tf.data.make_one_shot_iterator(
        tf.data.TFRecordDataset("plain.tfrecord").batch(7)
    ).get_next()
    return (
        seen,
        error_of(lambda: run(tf, record)),
        records_before_error(tf, path("records/gzip.tfrecord")),
    )
