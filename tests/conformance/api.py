"""Counts which of TensorFlow 1.15's names a module offers, with the same leading parameters."""

import argparse
import importlib
import inspect
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
TABLE = HERE / "expected" / "api.tsv"
NAMESPACES = [
    "nn",
    "nn.rnn_cell",
    "math",
    "linalg",
    "random",
    "train",
    "layers",
    "losses",
    "metrics",
    "initializers",
    "image",
    "io",
    "sparse",
    "strings",
    "bitwise",
    "debugging",
    "dtypes",
    "errors",
    "summary",
    "saved_model",
    "graph_util",
    "gfile",
    "logging",
    "python_io",
    "quantization",
    "distributions",
    "data",
    "data.Dataset",
    "data.Iterator",
    "Graph",
    "Operation",
    "Tensor",
    "TensorShape",
    "Variable",
    "Session",
    "TensorArray",
    "train.Saver",
    "train.Optimizer",
]
# Parts of TensorFlow that headrace leaves out.
OUT_OF_SCOPE = [
    "keras",
    "contrib.keras",
    "contrib.tpu",
    "contrib.cluster_resolver",
    "contrib.tensor_forest",
    "estimator.Boosted",
    "estimator.DNN",
    "contrib.learn.DNN",
    "contrib.learn.Experiment",
    "contrib.learn.Estimator",
    "contrib.learn.python.learn.estimators",
    "contrib.learn.python.learn.utils",
    "contrib.slim.python.slim.nets",
    "contrib.layers.create_feature",
    "contrib.layers.real_valued",
    "feature_column",
    "GradientTape",
    "enable_eager",
    "enable_v2",
    "function",
    "ragged",
    "Ragged",
    "train.sdca",
    "lite",
    "tpu",
]
# The share to offer of the names that a survey of public programs found in use, and of the rest.
WANTED = {"used": 0.97, "public": 0.85}


def resolve(module, name):
    found = importlib.import_module(module)
    path = module
    for part in name.split("."):
        path += "." + part
        try:
            found = getattr(found, part)
        except AttributeError:
            found = importlib.import_module(path)
    return found


def parameters(thing):
    if not (inspect.isroutine(thing) or inspect.isclass(thing)):
        return []
    try:
        declared = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return []
    return [p.name for p in declared if p.kind is p.POSITIONAL_OR_KEYWORD and p.name != "self"]


def record(module):
    known = [row.split("\t") for row in TABLE.read_text().splitlines()]
    names = {name: tier for name, tier, _ in known if tier == "used"}
    for space in ["", *NAMESPACES]:
        owner = resolve(module, space) if space else importlib.import_module(module)
        for leaf in dir(owner):
            if not leaf.startswith("_") and not inspect.ismodule(getattr(owner, leaf, None)):
                names.setdefault((space + "." + leaf).lstrip("."), "public")
    rows = []
    for name, tier in sorted(names.items()):
        if name.startswith(tuple(OUT_OF_SCOPE)):
            continue
        try:
            rows.append("\t".join([name, tier, " ".join(parameters(resolve(module, name)))]))
        except (ImportError, AttributeError):
            print("left out: " + name)
    TABLE.write_text("\n".join(rows) + "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--module", default="headrace")
    parser.add_argument("--record", action="store_true", help="rewrite the table from --module")
    parser.add_argument("-q", "--quiet", action="store_true", help="show only the score")
    options = parser.parse_args()
    del sys.argv[1:]  # tf.flags.FLAGS parses them when first touched
    if options.record:
        if options.module == "headrace":
            parser.error("--record needs TensorFlow: pass --module tensorflow")
        record(options.module)
    score = {tier: [] for tier in WANTED}
    for row in TABLE.read_text().splitlines():
        name, tier, declared = row.split("\t")
        want = declared.split()
        try:
            got = parameters(resolve(options.module, name))[: len(want)]
            fault = None if got == want else f"takes {got}, want {want}"
        except (ImportError, AttributeError):
            fault = "missing"
        score[tier].append(fault is None)
        if fault and not options.quiet:
            print(f"{tier} tf.{name}: {fault}")
    print("api: " + ", ".join(f"{t} {sum(s)}/{len(s)}" for t, s in score.items()))
    return 0 if all(sum(s) >= WANTED[t] * len(s) for t, s in score.items()) else 1


if __name__ == "__main__":
    sys.exit(main())
