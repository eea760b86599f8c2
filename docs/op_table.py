"""Prints docs/ops.md, from the engine's registry. `make docs` runs this."""

import headrace as tf
from headrace import _core

TYPE_ATTR = 4  # TF_ATTR_TYPE
GROUPS = {
    "float": "float16 bfloat16 float32 float64",
    "complex": "complex64 complex128",
    "int": "int8 int16 int32 int64",
    "uint": "uint8 uint16 uint32 uint64",
    "quantized": "qint8 qint16 qint32 quint8 quint16",
    "bool": "bool",
    "string": "string",
}
BITS = {
    name: 1 << tf.as_dtype(name).as_datatype_enum
    for names in GROUPS.values()
    for name in names.split()
}
INDEX_BITS = BITS["int32"] | BITS["int64"]
HEADER = """\
# Ops

The engine has {count} op types, each also a function in `tf.raw_ops`. `make docs` writes this page
from the registry.

- **Dtypes** are those that the op's main type attribute, usually `T`, may have. The column is empty
  if its types are fixed. A group stands for all of its members:{groups}
- **Devices** says *expanded* if the compiler builds the op out of others, and *any* if it needs no
  kernel. A [GPU](gpu.md#what-runs-where) takes fewer dtypes than the CPU.
- **Gradient** is *yes*, *stops* if `tf.gradients` gives `None` through the op, or empty if asking
  for one is an error.

| Op | Dtypes | Devices | Gradient |
|---|---|---|---|"""


def describe_dtypes(op: str, kernel_types: int) -> str:
    schema = _core.op_schema(op)
    assert schema is not None
    allowed = {
        name: types
        for name, kind, is_list, _, _, types in schema[2]
        if kind == TYPE_ATTR and not is_list and (name in ("T", "dtype") or types != INDEX_BITS)
    }
    if not allowed:
        return ""
    chosen = allowed.get("T", allowed.get("dtype", next(iter(allowed.values()))))
    present = [name for name, bit in BITS.items() if bit & (chosen or -1) & (kernel_types or -1)]
    if len(present) == len(BITS):
        return "all"
    words = []
    for group, members in GROUPS.items():
        found = [name for name in members.split() if name in present]
        words += [group] if found == members.split() else found
    return ", ".join(words)


def describe(op: str) -> str:
    support = _core.op_support(op)
    assert support is not None
    has_gradient, stops_gradients, is_expanded, kernel_types, _ = support
    devices = "expanded" if is_expanded else "CPU" if kernel_types else "any"
    if _core.gpu_kernel_types(op):
        devices += ", GPU"
    gradient = "yes" if has_gradient else "stops" if stops_gradients else ""
    return f"| {op} | {describe_dtypes(op, kernel_types)} | {devices} | {gradient} |"


def main() -> None:
    ops = dir(tf.raw_ops)
    groups = "".join(
        f"\n  - `{group}`: {members.replace(' ', ', ')}"
        for group, members in GROUPS.items()
        if group != members
    )
    print(HEADER.format(count=len(ops), groups=groups), *map(describe, ops), sep="\n")


if __name__ == "__main__":
    main()
