"""Time and peak memory from starting Python to a first result, beside `import numpy` alone."""

import argparse
import subprocess
import sys
import time

PROGRAMS = {
    "numpy": "import numpy",
    "headrace": """
import headrace as tf
x = tf.placeholder(tf.float32, [None, 2])
with tf.Session() as session:
    assert session.run(tf.matmul(x, [[1.0], [2.0]]) + 1, {x: [[3, 4]]}) == 12
""",
}
# The child reports its own peak, because the one in rusage starts from its parent's size.
PRINT_PEAK = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
MAX_TIME_RATIO = 2
MAX_MEGABYTES = 50


def measure(program):
    """(seconds, megabytes) of one process."""
    start = time.perf_counter()
    kilobytes = subprocess.check_output([sys.executable, "-c", program + PRINT_PEAK])
    return time.perf_counter() - start, int(kilobytes) * 1024 / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    # The programs take turns, so that drift hits both alike.
    rounds = [{n: measure(p) for n, p in PROGRAMS.items()} for _ in range(options.rounds)]
    best = {name: min(each[name] for each in rounds) for name in PROGRAMS}
    for name, (seconds, megabytes) in best.items():
        print(f"{name:10}{seconds * 1e3:8.1f} ms{megabytes:8.1f} MB")
    seconds, megabytes = best["headrace"]
    time_ratio, memory_ratio = seconds / best["numpy"][0], megabytes / best["numpy"][1]
    met = time_ratio <= MAX_TIME_RATIO and megabytes < MAX_MEGABYTES
    print(
        f"start-up: {'ok' if met else 'SHORT'}, {time_ratio:.2f}x NumPy's time "
        f"(want {MAX_TIME_RATIO} at most), {memory_ratio:.2f}x its memory "
        f"(want under {MAX_MEGABYTES} MB)"
    )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
