import io
import wave

import numpy as np
import pytest
from PIL import Image

import headrace as tf


def values_of(summary, feeds=None):
    with tf.Session() as session:
        return tf.Summary.FromString(session.run(summary, feeds)).value


def events_in(folder):
    files = sorted(folder.glob("*tfevents*"))
    return [event for path in files for event in tf.train.summary_iterator(path)]


@pytest.mark.ops("ScalarSummary", "MergeSummary")
def test_scalars_are_tagged_by_family_scope_and_clean_name():
    with tf.name_scope("outer"):
        tf.summary.scalar("w:0 norm", np.float16(0.5), family="f")
        tf.summary.scalar("count", np.uint8(3))
    found = [(value.tag, value.simple_value) for value in values_of(tf.summary.merge_all())]
    assert found == [("f/outer/f/w_0_norm", 0.5), ("outer/count", 3)]


@pytest.mark.ops("HistogramSummary")
def test_each_value_is_counted_in_its_bucket():
    random = np.random.default_rng(0)
    x = tf.placeholder(tf.float64)
    summary = tf.summary.histogram("h", x)
    spread = random.choice([-1, 1], 50_000) * 10 ** random.uniform(-14, 22, 50_000)
    edges = np.array(values_of(summary, {x: spread})[0].histo.bucket_limit[1:-1])
    data = np.concatenate([spread, edges, np.nextafter(edges, -np.inf)[edges != 0], [-0.0]])
    histogram = values_of(summary, {x: data})[0].histo
    buckets = np.searchsorted(histogram.bucket_limit, data, side="right")
    assert list(histogram.bucket) == np.bincount(buckets).tolist()
    assert (histogram.min, histogram.max, histogram.num) == (data.min(), data.max(), data.size)


@pytest.mark.ops("ImageSummary")
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_images_of_bytes_are_kept_exactly(channels):
    images = np.random.default_rng(0).integers(0, 256, (3, 5, 7, channels), np.uint8)
    values = values_of(tf.summary.image("i", tf.constant(images), max_outputs=2))
    decoded = [np.atleast_3d(Image.open(io.BytesIO(v.image.encoded_image_string))) for v in values]
    np.testing.assert_array_equal(decoded, images[:2])


@pytest.mark.ops("AudioSummaryV2")
def test_audio_is_a_wav_file():
    (value,) = values_of(tf.summary.audio("a", [[[0.5, -2], [np.nan, 1]]], 8000, max_outputs=1))
    with wave.open(io.BytesIO(value.audio.encoded_audio_string)) as sound:
        assert (value.tag, sound.getnchannels(), sound.getframerate()) == ("a/audio", 2, 8000)
        assert np.frombuffer(sound.readframes(2), "<i2").tolist() == [16384, -32768, 0, 32767]


@pytest.mark.ops("TensorSummary", "TensorSummaryV2")
def test_tensors_are_kept_whole():
    old = tf.raw_ops.TensorSummary(tensor=[1, 2], description='{"typeHint": "pair"}', name="old")
    new = tf.summary.tensor_summary("new", [[0.5]], display_name="New")
    first, second = values_of(tf.summary.merge([old, new]))
    assert (first.node_name, tf.make_ndarray(first.tensor).tolist()) == ("old", [1, 2])
    assert (second.metadata.display_name, tf.make_ndarray(second.tensor)) == ("New", 0.5)
    assert tf.summary.get_summary_description(old.op.node_def).type_hint == "pair"


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: tf.summary.scalar("s", [1.0, 2.0]), "not the same shape.*'s'"),
        (lambda: tf.summary.histogram("h", [np.inf]), "Infinity in summary histogram for: h"),
        (lambda: tf.summary.image("i", tf.ones([1, 2, 2, 2])), "last dim 1, 3, or 4"),
        (lambda: tf.summary.image("i", tf.ones([1, 0, 2, 1])), "empty"),
        (lambda: tf.summary.audio("a", [0.0], 1), "3-D or 2-D"),
        (lambda: tf.summary.audio("a", [[0.0]], np.nan), "sample_rate"),
        (lambda: tf.summary.merge([tf.summary.scalar("s", 1)] * 2), "Duplicate tag s"),
        (lambda: tf.summary.merge(["junk"]), "Could not parse"),
        (lambda: tf.raw_ops.HistogramSummary(tag=tf.zeros([0], tf.string), values=1.0), "scalar"),
    ],
)
def test_an_unfit_summary_can_be_built_but_not_run(build, words):
    summary = build()
    with pytest.raises(tf.errors.InvalidArgumentError, match=words):
        values_of(summary)


def test_tensorboard_reads_what_we_write(tmp_path):
    accumulator = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    x = tf.placeholder(tf.float32, [], "x")
    tf.summary.scalar("scalar", x)
    tf.summary.histogram("histogram", [x, 2 * x])
    tf.summary.image("image", tf.fill([1, 2, 3, 1], x), 1)
    tf.summary.audio("sound", tf.fill([1, 4], x), 100, 1)
    tf.summary.text("text", tf.constant("<b>"))
    with tf.Session() as session, tf.summary.FileWriter(tmp_path, session.graph) as writer:
        for step in (1, 2):
            writer.add_summary(session.run(tf.summary.merge_all(), {x: step / 4}), step)
        writer.add_run_metadata(tf.RunMetadata(), "run")
    board = accumulator.EventAccumulator(str(tmp_path), accumulator.STORE_EVERYTHING_SIZE_GUIDANCE)
    board.Reload()
    assert [(each.step, each.value) for each in board.Scalars("scalar")] == [(1, 0.25), (2, 0.5)]
    assert board.Histograms("histogram")[1].histogram_value.sum == 1.5
    assert board.Images("image/image")[0].width == 3
    assert board.Audio("sound/audio")[0].length_frames == 4
    assert board.Tensors("text")[1].tensor_proto.string_val == [b"<b>"]
    assert board.SummaryMetadata("text").plugin_data.plugin_name == "text"
    assert "_output_shapes" in board.Graph().node[0].attr
    assert board.Tags()["run_metadata"] == ["run"]


def test_writers_of_the_same_second_keep_each_other_s_events(tmp_path):
    first, second = (tf.summary.FileWriter(tmp_path, filename_suffix=".x") for _ in range(2))
    first.add_summary(b"", np.array([1]))
    second.add_session_log(tf.SessionLog(status=tf.SessionLog.START), 2.0)
    second.close()
    with pytest.warns(UserWarning, match="closed"):
        second.add_summary(b"", 9)
    second.reopen()
    second.add_graph(tf.GraphDef(), 3)
    assert [event.step for event in events_in(tmp_path)] == [0, 1, 0, 2, 0, 3]
    assert len(list(tmp_path.glob("*.x"))) == 3


def test_a_writer_refuses_what_is_no_event(tmp_path):
    writer = tf.summary.FileWriterCache.get(tmp_path)
    assert tf.summary.FileWriterCache.get(str(tmp_path)) is writer
    for add in (writer.add_summary, writer.add_event, writer.add_graph, writer.add_meta_graph):
        with pytest.raises(TypeError):
            add(tf.summary.scalar("not_run", 1))
    writer.add_run_metadata(tf.RunMetadata(), "once")
    with pytest.raises(ValueError, match="already used"):
        writer.add_run_metadata(tf.RunMetadata(), "once")
    tf.summary.FileWriterCache.clear()
    kinds = [event.WhichOneof("what") for event in events_in(tmp_path)]
    assert kinds == ["file_version", "graph_def", "meta_graph_def", "tagged_run_metadata"]


def test_the_projector_s_configuration(tmp_path):
    projector = tf.contrib.tensorboard.plugins.projector
    config = projector.ProjectorConfig()
    config.embeddings.add().tensor_name = "e"
    projector.visualize_embeddings(tf.summary.FileWriter(tmp_path), config)
    text = (tmp_path / "projector_config.pbtxt").read_text()
    assert text == 'embeddings {\n  tensor_name: "e"\n}\n'
