import gzip
import http.server
import struct
import threading

import numpy as np
import pytest

import headrace as tf
from headrace.contrib.learn.python.learn.datasets import base, mnist
from headrace.examples.tutorials.mnist import input_data
from headrace.examples.tutorials.mnist import mnist as model

FILES = {}
for part, count in ("train", 7), ("t10k", 3):
    labels = np.arange(count, dtype=np.uint8)
    images = np.repeat(labels * 40, 4).reshape(count, 2, 2)
    for kind, array in ("images-idx3", images), ("labels-idx1", labels):
        header = struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *array.shape)
        FILES[f"{part}-{kind}-ubyte"] = header + array.tobytes()


def fill(folder, suffix=".gz", pack=gzip.compress):
    folder.mkdir(exist_ok=True)
    for name, content in FILES.items():
        (folder / (name + suffix)).write_bytes(pack(content))
    return folder


def read(folder, source=None, **options):
    source = source or (folder / "nowhere").as_uri()
    return input_data.read_data_sets(folder, validation_size=2, source_url=source + "/", **options)


@pytest.fixture(autouse=True)
def no_default_source(monkeypatch, tmp_path):
    monkeypatch.setattr(mnist, "DEFAULT_SOURCE_URL", tmp_path.as_uri() + "/")
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def server():
    """Under /cut it sends half of a file, and under /mute nothing."""
    done = threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            _, manner, name = self.path.split("/")
            if manner == "mute":
                done.wait()
                return
            content = gzip.compress(FILES[name.removesuffix(".gz")])
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[:10] if manner == "cut" else content)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        done.set()
        httpd.shutdown()


@pytest.mark.parametrize(("suffix", "pack"), [("", bytes), (".gz", gzip.compress), (".gz", bytes)])
def test_reads_files_that_are_there(suffix, pack, tmp_path):
    data = read(fill(tmp_path, suffix, pack), one_hot=True)
    np.testing.assert_allclose(data.validation.images, [[0] * 4, [40 / 255] * 4], rtol=1e-6)
    assert data.train.labels.argmax(1).tolist() == [2, 3, 4, 5, 6]
    assert data.test.num_examples == 3


def test_downloads_what_is_missing(server, tmp_path):
    assert read(tmp_path / "new", server + "/whole").train.num_examples == 5
    assert {path.stem for path in (tmp_path / "new").iterdir()} == set(FILES)


@pytest.mark.parametrize("manner", ["cut", "mute"])
def test_a_failed_download_leaves_nothing(manner, server, tmp_path, monkeypatch):
    monkeypatch.setattr(base, "_TIMEOUT_SECONDS", 0.1)
    with pytest.raises(OSError, match="Put these files"):
        read(tmp_path, f"{server}/{manner}")
    assert not list(tmp_path.iterdir())


def test_says_which_files_to_put_where(tmp_path):
    (fill(tmp_path) / "t10k-labels-idx1-ubyte.gz").unlink()
    with pytest.raises(OSError, match=f"in {tmp_path}: t10k-labels-idx1-ubyte.gz$"):
        read(tmp_path)


@pytest.mark.parametrize(
    "pack", [lambda b: b[:-1], lambda b: gzip.compress(b)[:-9], lambda b: b"", lambda b: b"<" * 99]
)
def test_names_a_damaged_file(pack, tmp_path):
    with pytest.raises(ValueError, match="train-images"):
        read(fill(tmp_path, pack=pack))


def test_seeded_batches_come_in_the_order_of_tensorflow():
    data = mnist.DataSet(np.zeros((5, 2, 2, 1), np.uint8), np.arange(5), seed=3)
    batches = [data.next_batch(2)[1].tolist() for _ in range(6)]
    assert batches == [[3, 4], [1, 0], [2, 1], [4, 0], [2, 3], [1, 3]]
    assert data.epochs_completed == 2
    tf.set_random_seed(5)
    data = mnist.DataSet(np.zeros((5, 2, 2, 1), np.uint8), np.arange(5))
    assert data.next_batch(5)[1].tolist() == [4, 0, 1, 2, 3]


def test_load_dataset(monkeypatch):
    monkeypatch.setattr(mnist, "read_data_sets", lambda folder: folder)
    assert tf.contrib.learn.datasets.load_dataset("mnist") == "MNIST-data"
    with pytest.raises(ValueError, match="iris"):
        tf.contrib.learn.datasets.load_dataset("iris")


def test_csv_tables(tmp_path):
    path = tmp_path / "table.csv"
    path.write_bytes(b"\xef\xbb\xbf2,2,a,b\r\n1.5,2,0\r\n3,4,1")
    table = base.load_csv_with_header(path, int, np.float32)
    assert (table.data.tolist(), table.target.tolist()) == ([[1.5, 2], [3, 4]], [0, 1])
    path.write_text("7,1,2\n8,3,4\n")
    assert base.load_csv_without_header(path, int, float, 0).target.tolist() == [7, 8]
    path.write_text("7,1,2\n8,x,4\n")
    with pytest.raises(ValueError, match="'8,x,4'"):
        base.load_csv_without_header(path, int, float)


def test_the_model_learns_fake_data(session):
    images, labels = read_fake().train.next_batch(3, fake_data=True)
    logits = model.inference(np.float32(images), 8, 4)
    step = model.training(model.loss(logits, labels), 0.1)
    session.run(tf.global_variables_initializer())
    for _ in range(20):
        session.run(step)
    assert session.run(model.evaluation(logits, labels)) == 3


def read_fake():
    return tf.contrib.learn.datasets.load_dataset("mnist", test_with_fake_data=True)
