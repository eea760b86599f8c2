"""Runs the fuzzers of a build, each from seeds in its own format. See `make fuzz`."""

import argparse
import gzip
import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import headrace as tf

TESTS = Path(__file__).parents[1]
RECORDED, FIXTURES = TESTS / "conformance/files", TESTS / "fixtures"
TABLE_FOOTER = 48


def scopes():
    """A small graph for each op type and each kind of function."""
    for path in FIXTURES.glob("graphs/*.pb.gz"):
        whole = tf.GraphDef.FromString(gzip.decompress(path.read_bytes()))
        nodes = sorted(whole.node, key=lambda node: node.name.partition("/")[0])
        for _, scope in itertools.groupby(nodes, lambda node: node.name.partition("/")[0]):
            graph = tf.GraphDef(node=scope, versions=whole.versions)
            for function in whole.library.function:
                if function.signature.name.encode() in graph.SerializeToString():
                    graph.library.function.append(function)
            yield graph


def graphs():
    yield from (path.read_bytes() for path in RECORDED.glob("frozen/*.pb"))
    yield from (graph.SerializeToString() for graph in scopes())


def messages():
    yield from graphs()
    yield from (path.read_bytes() for path in FIXTURES.glob("graphs/**/saved_model.pb"))


def tensors():
    for node in (node for graph in scopes() for node in graph.node if node.op == "Const"):
        yield node.attr["value"].tensor.SerializeToString()


def records():
    for compression, name in enumerate(["plain", "zlib", "gzip"]):
        yield bytes([0, compression]) + (RECORDED / f"records/{name}.tfrecord").read_bytes()


def examples():
    for kind, values in enumerate(
        [{"bytes_list": [b"x"]}, {"float_list": [1]}, {"int64_list": [1]}]
    ):
        feature = {name: {"value": value} for name, value in values.items()}
        sequence = tf.train.SequenceExample(
            context={"feature": {"a": feature}},
            feature_lists={"feature_list": {"a": {"feature": [feature] * 2}}},
        )
        yield bytes([kind, 0, 0, 1]) + sequence.SerializeToString()


def tables():
    yield from (b"\4" + path.read_bytes() for path in FIXTURES.glob("checkpoints/*.index"))


def field(value):
    return bytes([len(value[:255])]) + value[:255]


def entries(table):
    """The keys and values of a table's first block, if it is not compressed."""
    at, key = 0, b""

    def varint():
        nonlocal at
        byte, at = table[at], at + 1
        return byte if byte < 128 else byte - 128 + 128 * varint()

    while at < len(table) - TABLE_FOOTER:
        shared, fresh, size = varint(), varint(), varint()
        if not fresh and not size:  # the restart points
            return
        key, at = key[:shared] + table[at : at + fresh], at + fresh + size
        yield field(key) + field(table[at - size : at])


def bundles():
    for prefix in [RECORDED / "checkpoints/partitioned", FIXTURES / "checkpoints/v2"]:
        data = prefix.with_suffix(".data-00000-of-00001").read_bytes()
        yield field(data) + b"".join(entries(prefix.with_suffix(".index").read_bytes()))


def v1_checkpoints():
    folder = FIXTURES / "checkpoints"
    yield from (b"".join(entries(path.read_bytes())) for path in folder.glob("v1*"))


SEEDS = {
    "bundle": bundles,
    "csv": lambda: [b'\0\1\0\0\xef\xbb\xbf1,2.5,"a ""b""",7,1e3\r\n,,,,\n'],
    "examples": examples,
    "import": graphs,
    "records": records,
    "table": tables,
    "tensor_proto": tensors,
    "v1_checkpoint": v1_checkpoints,
    "wire": messages,
}


def fuzz(name, build, seconds):
    """Whether nothing was found. The corpus stays in the build, for the next run to go on from."""
    corpus, log = build / "corpus" / name, build / f"{name}.log"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(dict.fromkeys(SEEDS[name]())):
        (corpus / f"seed-{number}").write_bytes(seed)
    command = [build / f"out/{name}_fuzzer", corpus, f"-max_total_time={seconds}", "-timeout=20"]
    command += ["-max_len=20000", f"-artifact_prefix={build}/{name}-"]
    with log.open("w") as output:
        done = subprocess.run(command, stderr=output, check=False)
    print(f"{name}: {log.read_text(errors='replace').splitlines()[-1]}", flush=True)
    if done.returncode:
        print(f"{name}: FAILED, see {log}", flush=True)
    return not done.returncode


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("targets", nargs="*", default=list(SEEDS), help=", ".join(SEEDS))
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    options = parser.parse_args()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        clean = list(pool.map(lambda t: fuzz(t, options.build, options.seconds), options.targets))
    return not all(clean)


if __name__ == "__main__":
    sys.exit(main())
