"""Turns what a case returns into JSON, and compares two such values."""

import numpy as np


def encode(value):
    """JSON for `value` that keeps dtypes, shapes and the kind of each container."""
    if isinstance(value, (np.ndarray, np.generic)):
        return _encode_array(value)
    if isinstance(value, bytes):
        return {"bytes": value.decode("latin-1")}
    if isinstance(value, dict):
        return {"dict": {str(k): encode(v) for k, v in value.items()}}
    if isinstance(value, tuple):
        return {"tuple": [encode(v) for v in value]}
    if isinstance(value, list):
        return [encode(v) for v in value]
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    raise TypeError("a case must return plain data, not " + type(value).__name__)


def _encode_array(value):
    array = np.asarray(value)
    if array.dtype.names:
        array = array[array.dtype.names[0]]
    flat = array.ravel()
    if array.dtype.kind in "OSU":
        dtype, items = "object", [encode(v) for v in flat.tolist()]
    elif array.dtype.kind == "c":
        dtype, items = array.dtype.name, np.stack([flat.real, flat.imag], -1).ravel().tolist()
    elif "bfloat16" in str(array.dtype):
        dtype, items = "bfloat16", flat.astype(np.float32).tolist()
    else:
        dtype, items = array.dtype.name, flat.tolist()
    form = "scalar" if isinstance(value, np.generic) else list(array.shape)
    return {"array": items, "dtype": dtype, "shape": form}


def difference(want, got, tol, at="result"):
    """Where and how two encoded values first differ, or None."""
    if type(want) is not type(got) or (isinstance(want, dict) and set(want) != set(got)):
        return _mismatch(at, want, got)
    if isinstance(want, dict) and set(want) == {"array", "dtype", "shape"}:
        return _array_difference(want, got, tol, at)
    if isinstance(want, dict):
        pairs = [(want[k], got[k], at if k in ("dict", "tuple") else at + "." + k) for k in want]
    elif isinstance(want, list):
        pairs = [(w, g, f"{at}[{i}]") for i, (w, g) in enumerate(zip(want, got))]
    elif isinstance(want, float):
        return None if _close([want], [got], tol).all() else _mismatch(at, want, got)
    else:
        return None if want == got else _mismatch(at, want, got)
    for w, g, where in pairs:
        found = difference(w, g, tol, where)
        if found:
            return found
    return None if len(want) == len(got) else _mismatch(at + " length", len(want), len(got))


def _array_difference(want, got, tol, at):
    for key in ("dtype", "shape"):
        if want[key] != got[key]:
            return _mismatch(at + " " + key, want[key], got[key])
    if "float" not in want["dtype"] and "complex" not in want["dtype"]:
        return difference(want["array"], got["array"], 0, at)
    wrong = np.flatnonzero(~_close(want["array"], got["array"], tol))
    if wrong.size == 0:
        return None
    first = wrong[0]
    where = f"{at} element {first} ({wrong.size} of {len(want['array'])} differ)"
    return _mismatch(where, want["array"][first], got["array"][first])


def _close(want, got, tol):
    want, got = np.asarray(want, np.float64), np.asarray(got, np.float64)
    finite = np.abs(want[np.isfinite(want)])
    scale = np.median(finite) if finite.size else 0.0
    return np.isclose(got, want, rtol=tol, atol=tol * max(scale, 1e-2), equal_nan=True)


def _mismatch(at, want, got):
    return f"{at}: want {want!r:.120}, got {got!r:.120}"
