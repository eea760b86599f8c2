import numpy as np
import pytest

import headrace as tf
from headrace.contrib import framework, slim


@slim.add_arg_scope
def pair(a=1, b=2):
    return a, b


@pytest.mark.parametrize("namespace", [framework, tf.contrib.layers, slim.learning, slim.utils])
def test_every_listed_name_exists(namespace):
    assert all(hasattr(namespace, name) for name in dir(namespace))


def test_arg_scopes_nest_and_can_be_entered_again():
    with slim.arg_scope([pair], a=3) as outer, slim.arg_scope([pair], b=4):
        assert (pair(), pair(a=5)) == ((3, 4), (5, 4))
        with slim.arg_scope(outer):
            assert (pair(), slim.current_arg_scope()) == ((3, 2), outer)
    assert pair() == (1, 2)
    assert slim.arg_scoped_arguments(pair) == ("a", "b")
    with pytest.raises(ValueError, match="not decorated"), slim.arg_scope([len], a=1):
        pass


def test_variables_are_found_by_scope_name_and_pattern():
    with tf.variable_scope("net"), slim.arg_scope([slim.variable], device="/cpu:0"):
        w, aw = slim.model_variable("w", [1]), slim.variable("aw", [1])
    count, fixed = slim.local_variable(0, name="count"), slim.global_variable(0, name="fixed")
    slim.add_model_variable(fixed)
    assert aw.device == "/device:CPU:0"
    assert slim.get_variables_by_name("w") == [slim.get_unique_variable("net/w")] == [w]
    assert slim.get_variables_by_suffix("w", "net") == [w, aw]
    assert (slim.get_model_variables(), slim.get_local_variables()) == ([w, fixed], [count])
    assert slim.filter_variables([w, aw, fixed], ["w"], ["/a"]) == [w]


def test_the_device_chooser_takes_turns():
    choose = slim.VariableDeviceChooser(2)
    assert [choose(None) for _ in range(3)] == [f"/job:ps/task:{i}/device:CPU:0" for i in (0, 1, 0)]


def test_assign_from_values():
    v = tf.Variable([0.0, 0.0], name="v")
    with tf.Session() as session:
        slim.assign_from_values_fn({"v": np.array([[1, 2]])})(session)
        assert v.eval().tolist() == [1, 2]
    with pytest.raises(ValueError, match="absent wasn't found"):
        slim.assign_from_values({"absent": 1})


def test_small_tools():
    x, flag = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.bool, [])
    assert framework.get_placeholders(framework.get_graph_from_inputs([x, 1])) == [x, flag]
    total = framework.reduce_sum_n([framework.with_shape([2], x), framework.with_same_shape(x, x)])
    chosen = framework.smart_case([(False, pytest.fail), (flag, lambda: total)], lambda: -total)
    with tf.Session() as session:
        assert session.run(chosen, {x: [1, 2], flag: False}) == -6
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(total, {x: [1]})
    with pytest.raises(ValueError, match="integer"):
        framework.assert_scalar_int(1.0)


def test_the_old_paths_are_attributes_too():
    old = tf.contrib.layers.python.layers
    assert old.batch_norm is old.layers.batch_norm is slim.batch_norm
    assert old.utils.last_dimension is slim.utils.last_dimension
    assert slim.python.slim.learning.train is slim.learning.train
    assert framework.python.ops.variables.model_variable is slim.model_variable


def test_the_analyzer_counts_and_prints(capsys):
    v = tf.Variable([[1.0, 2.0]], name="v")
    assert slim.model_analyzer.analyze_vars([v], print_info=True) == (2, 8)
    assert "v:0 (float32_ref 1x2) [2, bytes: 8]" in capsys.readouterr().out
    assert slim.model_analyzer.analyze_ops(v.graph) == 8


def test_summaries_are_named_after_their_tensors():
    y = tf.nn.relu(tf.constant([-1.0, 1.0]), name="y")
    tf.add_to_collection(tf.GraphKeys.ACTIVATIONS, y)
    tf.add_to_collection(tf.GraphKeys.WEIGHTS, tf.constant(1.0, name="w"))
    slim.summarize_activations(), slim.summarize_weights()
    slim.summaries.add_zero_fraction_summaries([y], "z")
    slim.summaries.add_histogram_summaries([y], "h")
    with tf.Session() as session:
        values = tf.Summary.FromString(session.run(tf.summary.merge_all())).value
    assert {value.tag: value.simple_value for value in values} == {
        "y/zeros": 0,
        "y/activation": 0,
        "w_summary": 1,
        "z/y/Fraction_of_Zero_Values": 0.5,
        "h/y": 0,
    }


def descent(**options):
    w = tf.Variable(4.0, name="w")
    return slim.learning.create_train_op(w * w, tf.train.GradientDescentOptimizer(0.25), **options)


def test_train_stops_after_its_steps():
    assert slim.learning.train(descent(), None, number_of_steps=3) == 1


def test_train_multiplies_and_clips_gradients():
    step = descent(gradient_multipliers={"w": 100.0}, clip_gradient_norm=4.0)
    assert slim.learning.train(step, None, number_of_steps=2) == 9


def test_train_resumes_from_its_directory(tmp_path):
    step = descent(summarize_gradients=True)
    assert slim.learning.train(step, str(tmp_path), number_of_steps=2) == 4
    assert slim.learning.train(step, str(tmp_path), number_of_steps=3, init_fn=pytest.fail) == 1
    assert framework.load_variable(str(tmp_path), "w") == 0.5
    assert list(tmp_path.glob("events.out.tfevents.*"))


def test_train_writes_traces(tmp_path):
    slim.learning.train(descent(), str(tmp_path), number_of_steps=3, trace_every_n_steps=2)
    traces = {path.name: path.read_text() for path in tmp_path.glob("tf_trace-*")}
    assert traces.keys() == {"tf_trace-1.json", "tf_trace-3.json"}
    assert "traceEvents" in traces["tf_trace-1.json"]


def test_train_ends_with_its_input_and_passes_other_errors_on():
    step = descent() + tf.train.input_producer([10.0, 20.0], num_epochs=1, shuffle=False).dequeue()
    assert slim.learning.train(step, None) == 24
    with pytest.raises(ZeroDivisionError):
        slim.learning.train(step, None, lambda *_: 1 / 0)


def test_variables_are_assigned_from_a_checkpoint(tmp_path):
    v = tf.Variable([1.0, 2.0], name="v")
    with tf.Session() as session:
        session.run(v.initializer)
        path = tf.train.Saver().save(session, str(tmp_path / "model"))
    other = tf.Variable([0.0, 0.0], name="other")
    assert framework.list_variables(path) == [("v", [2])]
    with tf.Session() as session:
        slim.assign_from_checkpoint_fn(path, [v, other], ignore_missing_vars=True)(session)
        session.run(*slim.assign_from_checkpoint(path, {"v": other}))
        assert v.eval().tolist() == other.eval().tolist() == [1, 2]
    with pytest.raises(ValueError, match=r"missing variable \[other\]"):
        slim.assign_from_checkpoint(path, [other])


def test_gradient_summaries_skip_what_has_no_gradient():
    w = tf.Variable(1.0, name="w")
    summaries = slim.learning.add_gradients_summaries([(w * 2, w), (None, w)])
    assert [summary.op.name for summary in summaries] == ["w/gradient", "w/gradient_norm"]
