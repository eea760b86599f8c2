"""Finding GPUs, sharing out their memory, and keeping their kernels."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from gpu_kit import DRIVER

import headrace as tf
from headrace.test._devices import list_local_devices

COUNT = "import headrace as tf; print(*[len(tf.Session().list_devices()) - 1 for _ in 'ab'])"
SQUARE = """import headrace as tf
x = tf.placeholder(tf.float32, [2])
with tf.device("/gpu:0"):
    print(tf.Session().run(x * x, {x: [0, 1]}))
"""


def child(*arguments, **environment):
    command = [sys.executable, *arguments]
    done = subprocess.run(
        command, env={**os.environ, **environment}, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done


def gpus(**fields):
    with tf.Session(config=tf.ConfigProto(**fields)) as session:
        return [device for device in session.list_devices() if device.device_type == "GPU"]


@pytest.fixture
def pocl():
    if "Portable Computing Language" not in list_local_devices()[1].physical_device_desc:
        pytest.skip("it needs PoCL")


def test_a_gpu_is_listed():
    assert gpus()[0].name == "/job:localhost/replica:0/task:0/device:GPU:0"
    assert tf.test.gpu_device_name() == "/device:GPU:0"
    assert tf.test.is_built_with_gpu_support()
    assert (
        tf.test.is_gpu_available(cuda_only=True)
        == tf.test.is_built_with_cuda()
        == (DRIVER == "cuda")
    )
    assert tf.test.is_gpu_available(min_cuda_compute_capability=(3, 5))
    assert tf.test.is_gpu_available(min_cuda_compute_capability=(99, 0)) == (DRIVER != "cuda")
    assert "\n    /device:GPU:0, with " in child("-m", "headrace", "devices").stdout


def test_the_ways_to_have_none(monkeypatch):
    assert gpus(device_count={"GPU": 0}) == []
    for hidden in "", "-1", "99,0":
        assert child("-c", COUNT, CUDA_VISIBLE_DEVICES=hidden).stdout == "0 0\n"
    monkeypatch.setenv("HEADRACE_GPU", "off")
    assert gpus() == []
    monkeypatch.setenv("HEADRACE_GPU", "yes")
    with pytest.raises(tf.errors.InvalidArgumentError, match="off, cuda, opencl or opencl-any"):
        gpus()


def test_no_driver_is_loaded_unless_it_is_asked_for():
    maps = child("-c", COUNT + "; print(open('/proc/self/maps').read())", HEADRACE_GPU="").stdout
    assert maps.startswith("0 0") and "libOpenCL" not in maps and "libcuda" not in maps


def test_a_cpu_is_no_gpu_unless_it_is_asked_for(pocl):
    listed = child("-m", "headrace", "devices", HEADRACE_GPU="opencl").stdout
    assert "not used: it is not a GPU, so only HEADRACE_GPU=opencl-any would use it" in listed


def test_several_devices_are_numbered_as_asked(pocl):
    script = """import headrace as tf
from headrace.test._devices import list_local_devices as devices
def show(config=None): print(*[d.physical_device_desc.split()[3][0] for d in devices(config)[1:]])
show()
show(tf.ConfigProto(device_count={"GPU": 1}))
show(tf.ConfigProto(gpu_options={"visible_device_list": "1,0"}))
settings = tf.config.experimental
second = settings.list_physical_devices("GPU")[1]
settings.set_memory_growth(second, True)
settings.set_visible_devices(second, "GPU")
assert settings.get_visible_devices("GPU") == [second] and settings.get_memory_growth(second)
assert len(settings.list_logical_devices("GPU")) == 1
show()
x = tf.placeholder(tf.float32, [2])
with tf.device("/gpu:1"):
    y = x * x
print(tf.Session(config=tf.ConfigProto()).run(y * y, {x: [2, 3]}))
"""
    # The names of PoCL's two kinds of device start with different letters.
    printed = child("-c", script, POCL_DEVICES="basic pthread", CUDA_VISIBLE_DEVICES="1,0").stdout
    assert printed.splitlines() == ["p b", "p", "b p", "b", "[16. 81.]"]


def test_a_device_that_fails_its_self_test_is_left_out(pocl, tmp_path):
    broken = {"POCL_EXTRA_BUILD_FLAGS": "-Dlarge=x_offset", "HEADRACE_CACHE_DIR": str(tmp_path)}
    done = child("-c", COUNT, **broken)
    assert (done.stdout, done.stderr.count("headrace: leaving out")) == ("0 0\n", 1)
    assert (
        "not used: OpenCL could not compile" in child("-m", "headrace", "devices", **broken).stdout
    )


def test_kernels_are_kept_on_disk_and_mended(tmp_path):
    def files():
        assert child("-c", SQUARE, HEADRACE_CACHE_DIR=str(tmp_path)).stdout == "[0. 1.]\n"
        return {path: path.stat().st_ino for path in (tmp_path / "kernels").iterdir()}

    first = files()
    assert len(first) == 2 and files() == first
    damaged = min(first)
    damaged.write_bytes(damaged.read_bytes()[:-9])
    assert [path for path, inode in files().items() if inode != first[path]] == [damaged]
    assert child("-c", SQUARE, HEADRACE_CACHE_DIR="/dev/null/cache").stdout == "[0. 1.]\n"


def test_a_fused_kernel_has_no_more_arguments_than_opencl_promises(tmp_path, monkeypatch, session):
    monkeypatch.setenv("HEADRACE_CACHE_DIR", str(tmp_path))
    chain = [tf.placeholder(tf.float64, [3])]
    for _ in range(60):
        chain.append(tf.nn.leaky_relu(chain[-1], 0.5))
    results = session.run(chain[1:], {chain[0]: [-1, 0, 1]})
    assert results[-1].tolist() == [-(0.5**60), 0, 1]
    sources = [path.read_bytes() for path in (tmp_path / "kernels").iterdir()]
    lists = [re.search(rb"KERNEL void entry\((.*)\) \{", source)[1] for source in sources]
    # A buffer is two arguments, and its declaration has a comma.
    assert 50 < max(parameters.count(b",") + 1 for parameters in lists) <= 128


def test_the_child_of_a_fork_is_refused_and_does_not_hang():
    script = """import os, headrace as tf
v = tf.Variable([1.0, 2])
session = tf.Session()
session.run(v.initializer)
if os.fork() == 0:
    try:
        session.run(v)
    except tf.errors.FailedPreconditionError as error:
        print("after a fork" in error.message)
    session.close()
    print(len(tf.Session().list_devices()), flush=True)
    os._exit(0)
os.wait()
print(session.run(v))
"""
    assert child("-c", script).stdout == "True\n1\n[1. 2.]\n"


@pytest.mark.parametrize("allow_growth", [False, True])
def test_full_memory_is_an_error_that_passes(allow_growth):
    fraction = 8 * 2**20 / gpus()[0].memory_limit_bytes
    options = {"per_process_gpu_memory_fraction": fraction, "allow_growth": allow_growth}
    assert gpus(gpu_options=options)[0].memory_limit_bytes == pytest.approx(8 * 2**20, abs=1)
    x, v = tf.placeholder(tf.float32, [None]), tf.Variable([3.0, 4])
    total = tf.reduce_sum(x * v[0])
    with tf.Session(config=tf.ConfigProto(gpu_options=options)) as session:
        session.run(v.initializer)
        with pytest.raises(tf.errors.ResourceExhaustedError, match=r"OOM when allocating .* GPU"):
            session.run(total, {x: np.ones(3 << 20)})
        # Together these need far more than there is.
        for size in range(100_000, 1_500_000, 100_000):
            assert session.run(total, {x: np.ones(size)}) == 3 * size


def test_more_than_the_device_has(session):
    value = tf.placeholder(tf.float32, [])
    with pytest.raises(tf.errors.ResourceExhaustedError):
        session.run(tf.reduce_sum(tf.fill([1 << 19, 1 << 19], value)), {value: 1})


def test_a_feed_that_is_larger_than_the_staging_memory(session):
    x = tf.placeholder(tf.int32, [2, None])
    array = np.arange(18_000_002, dtype=np.int32).reshape(2, -1)
    np.testing.assert_equal(session.run(x[:, ::99_999], {x: array}), array[:, ::99_999])


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"visible_device_list": "99"}, tf.errors.InvalidArgumentError),
        ({"visible_device_list": "0,0"}, tf.errors.InvalidArgumentError),
        ({"visible_device_list": "first"}, tf.errors.InvalidArgumentError),
        ({"per_process_gpu_memory_fraction": -1}, tf.errors.InvalidArgumentError),
        ({"per_process_gpu_memory_fraction": 2}, tf.errors.UnimplementedError),
        ({"experimental": {"use_unified_memory": True}}, tf.errors.UnimplementedError),
        (
            {"experimental": {"virtual_devices": [{"memory_limit_mb": [1e12]}]}},
            tf.errors.InvalidArgumentError,
        ),
    ],
)
def test_options_that_are_refused(options, error):
    with pytest.raises(error):
        gpus(device_count={"GPU": 1}, gpu_options=options)
