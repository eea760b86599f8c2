import gzip
import re
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

EXAMPLES = Path(__file__).parents[2] / "examples"


def run_example(name, *arguments):
    command = [sys.executable, EXAMPLES / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def score(done):
    """(digits held out, percent right)"""
    assert done.returncode == 0, done.stderr
    count, percent = re.search(r"on (\d+) held-out digits: ([\d.]+)%", done.stdout).groups()
    return int(count), float(percent)


def test_mnist_learns_real_digits():
    done = run_example("mnist.py")
    count, percent = score(done)
    assert count == 1000
    assert percent >= 92
    assert "Training: 100%" in done.stderr


@pytest.mark.parametrize(("suffix", "pack"), [("", bytes), (".gz", gzip.compress)])
def test_mnist_reads_idx_files(suffix, pack, tmp_path):
    for part, count in ("train", 50), ("t10k", 20):
        labels = np.arange(count, dtype=np.uint8) % 10
        images = np.zeros((count, 28, 28), np.uint8)
        images[np.arange(count), labels] = 255
        for name, array in ("images-idx3", images), ("labels-idx1", labels):
            header = struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *array.shape)
            (tmp_path / f"{part}-{name}-ubyte{suffix}").write_bytes(pack(header + array.tobytes()))
    assert score(run_example("mnist.py", "--data", tmp_path, "--steps", "50")) == (20, 100)


def test_mnist_names_a_missing_file(tmp_path):
    done = run_example("mnist.py", "--data", tmp_path)
    assert done.returncode == 1
    assert "train-images-idx3-ubyte" in done.stderr
    assert "Traceback" not in done.stderr


def test_fit_plane_finds_and_plots_the_plane(tmp_path):
    done = run_example("fit_plane.py", "--plot", tmp_path / "fit.png")
    assert done.returncode == 0, done.stderr
    found = re.search(r"z = (\S+) x \+ (\S+) y \+ (\S+)", done.stdout).groups()
    np.testing.assert_allclose(np.array(found, float), [0.1, 0.2, 0.3], atol=0.01)
    assert imread(tmp_path / "fit.png").std() > 0
