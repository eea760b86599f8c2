"""Assertions about arrays, tensors and messages."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from absl.testing import absltest

from headrace import _protos, errors, nest
from headrace._client import Session
from headrace._framework import DeviceSpec, Operand, Tensor, get_default_session

_SHOWN = 6  # of the elements at fault


def assert_equal_graph_def(
    actual: Any, expected: Any, checkpoint_v2: bool = False, hash_table_shared_name: bool = False
) -> None:
    """Assert that two GraphDefs have the same nodes, in whatever order.

    The flags leave out what differs on each build: a Saver's temporary name, and a table's own.
    """

    def comparable(graph_def: Any) -> dict[str, Any]:
        if not isinstance(graph_def, _protos.GraphDef):
            raise TypeError(f"Expected a GraphDef, got {type(graph_def).__name__}")
        nodes = _protos.GraphDef.FromString(graph_def.SerializeToString()).node
        for node in nodes:
            data = [name for name in node.input if name[0] != "^"]
            node.input[:] = data + sorted(node.input[len(data) :])
            if checkpoint_v2 and node.op == "Const":
                strings = node.attr["value"].tensor.string_val
                strings[:] = [re.sub(rb"_temp_\w+/part", b"", each) for each in strings]
            if hash_table_shared_name and node.op == "HashTableV2":
                node.attr["shared_name"].s = b""
        return {node.name: node for node in nodes}

    found, wanted = comparable(actual), comparable(expected)
    for name in sorted({*found, *wanted}):
        if found.get(name) != wanted.get(name):
            raise AssertionError(
                f"Node {name!r} should be:\n{wanted.get(name)}\nbut is:\n{found.get(name)}"
            )


class Assertions(absltest.TestCase):
    """Wherever these take an array, they take a tensor too, and evaluate it."""

    def evaluate(self, tensors: Any) -> Any:
        """Run `tensors` in the default session, or else in the one that the test keeps."""
        return (get_default_session() or self._kept_session()).run(tensors)

    def _kept_session(self) -> Session:
        raise NotImplementedError

    def _evaluated(self, structure: Any) -> Any:
        """The structure with its tensors replaced, from one run so that random values agree."""
        leaves = nest.flatten(structure)
        tensors = {i: leaf for i, leaf in enumerate(leaves) if isinstance(leaf, Operand)}
        if not tensors:
            return structure
        values = self.evaluate(tensors)
        return nest.pack_sequence_as(structure, [values.get(i, x) for i, x in enumerate(leaves)])

    def _array(self, value: Any) -> Any:
        return _as_array(self._evaluated(value))

    def _assert_everywhere(self, holds: Any, claim: str, *arrays: Any, msg: Any = None) -> None:
        if np.all(holds):
            return
        holds, *operands = np.broadcast_arrays(holds, *arrays)
        wrong = np.argwhere(~holds)
        lines = [f"Not {claim} at {len(wrong)} of {holds.size} places. {msg or ''}".rstrip()]
        for index in wrong[:_SHOWN]:
            values = " and ".join(str(array[tuple(index)]) for array in operands)
            lines.append(f"  {index.tolist()}: {values}")
        self.fail("\n".join(lines))

    def _assert_same_shape(self, a: Any, b: Any, msg: Any) -> None:
        if a.shape != b.shape:
            self.fail(f"Shape mismatch: expected {a.shape}, got {b.shape}. {msg or ''}")

    def _assert_fails(self, assertion: Callable[[], None], problem: str) -> None:
        try:
            assertion()
        except self.failureException:
            return
        self.fail(problem)

    def assertAllEqual(self, a: Any, b: Any, msg: Any = None) -> None:
        """The arrays have the same shape and values. NaN equals NaN."""
        a, b = map(_as_array, self._evaluated((a, b)))
        self._assert_same_shape(a, b, msg)
        self._assert_everywhere((a == b) | ((a != a) & (b != b)), "equal", a, b, msg=msg)

    def assertNotAllEqual(self, a: Any, b: Any, msg: Any = None) -> None:
        """The arrays differ somewhere."""
        self._assert_fails(lambda: self.assertAllEqual(a, b), f"All are equal. {msg or ''}")

    def assertAllClose(
        self, a: Any, b: Any, rtol: float = 1e-6, atol: float = 1e-6, msg: Any = None
    ) -> None:
        """The arrays, or the like structures of arrays, have the same shapes and close values."""
        a, b = self._evaluated((a, b))
        for path, x, y in self._paired(a, b, ""):
            note = f"{path} {msg or ''}".strip()
            self._assert_same_shape(x, y, note)
            close = np.isclose(_widened(x), _widened(y), rtol, atol, equal_nan=True)
            self._assert_everywhere(close, f"close (rtol={rtol}, atol={atol})", x, y, msg=note)

    def _paired(self, a: Any, b: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
        """The corresponding arrays of two structures, with where they are."""
        a, b = (x._asdict() if hasattr(x, "_asdict") else x for x in (a, b))
        if isinstance(a, Mapping) != isinstance(b, Mapping):
            if not all(map(nest.is_nested, (a, b))):
                raise ValueError(f"Only one of a{path} and b{path} is a dictionary")
            a, b = (list(x.values()) if isinstance(x, Mapping) else x for x in (a, b))
        if isinstance(a, Mapping):
            self.assertCountEqual(a, b, f"The keys of a{path} and b{path} differ")
            keys: Iterable[Any] = a
        elif nest.is_nested(a) and any(_as_array(x).dtype == object for x in (a, b)):
            self.assertEqual(len(a), len(b), f"The lengths of a{path} and b{path} differ")
            keys = range(len(a))
        else:
            yield path, _as_array(a), _as_array(b)
            return
        for key in keys:
            yield from self._paired(a[key], b[key], f"{path}[{key!r}]")

    def assertNotAllClose(self, a: Any, b: Any, **kwargs: Any) -> None:
        """The arrays are far apart somewhere."""
        self._assert_fails(lambda: self.assertAllClose(a, b, **kwargs), "All are close")

    def assertAllCloseAccordingToType(
        self,
        a: Any,
        b: Any,
        rtol: float = 1e-6,
        atol: float = 1e-6,
        float_rtol: float = 1e-6,
        float_atol: float = 1e-6,
        half_rtol: float = 1e-3,
        half_atol: float = 1e-3,
        bfloat16_rtol: float = 1e-2,
        bfloat16_atol: float = 1e-2,
        msg: Any = None,
    ) -> None:
        """`assertAllClose`, with the tolerances of the less precise array."""
        a, b = map(_as_array, self._evaluated((a, b)))
        by_type = {
            "float32": (float_rtol, float_atol),
            "complex64": (float_rtol, float_atol),
            "float16": (half_rtol, half_atol),
            "bfloat16": (bfloat16_rtol, bfloat16_atol),
        }
        for relative, absolute in (by_type.get(x.dtype.name, (0, 0)) for x in (a, b)):
            rtol, atol = max(rtol, relative), max(atol, absolute)
        self.assertAllClose(a, b, rtol, atol, msg)

    def assertNear(self, f1: Any, f2: Any, err: float, msg: Any = None) -> None:
        """Two numbers are no more than `err` apart."""
        self.assertTrue(f1 == f2 or abs(f1 - f2) <= err, f"{f1} != {f2} +/- {err} {msg or ''}")

    def assertArrayNear(self, farray1: Any, farray2: Any, err: float, msg: Any = None) -> None:
        """`assertNear` holds all along two sequences."""
        self.assertEqual(len(farray1), len(farray2), msg)
        for f1, f2 in zip(farray1, farray2, strict=True):
            self.assertNear(np.asarray(f1).item(), np.asarray(f2).item(), err, msg)

    def assertNDArrayNear(self, ndarray1: Any, ndarray2: Any, err: float, msg: Any = None) -> None:
        """The norm of the difference is less than `err`."""
        self.assertLess(np.linalg.norm(self._array(ndarray1) - self._array(ndarray2)), err, msg)

    def _assert_all(self, compare: np.ufunc, a: Any, bound: Any) -> None:
        a, bound = map(_as_array, self._evaluated((a, bound)))
        self._assert_everywhere(compare(a, bound), compare.__name__, a, bound)

    def assertAllGreater(self, a: Any, comparison_target: Any) -> None:
        """Every element is above the target."""
        self._assert_all(np.greater, a, comparison_target)

    def assertAllGreaterEqual(self, a: Any, comparison_target: Any) -> None:
        """No element is below the target."""
        self._assert_all(np.greater_equal, a, comparison_target)

    def assertAllLess(self, a: Any, comparison_target: Any) -> None:
        """Every element is below the target."""
        self._assert_all(np.less, a, comparison_target)

    def assertAllLessEqual(self, a: Any, comparison_target: Any) -> None:
        """No element is above the target."""
        self._assert_all(np.less_equal, a, comparison_target)

    def assertAllInRange(
        self,
        target: Any,
        lower_bound: Any,
        upper_bound: Any,
        open_lower_bound: bool = False,
        open_upper_bound: bool = False,
    ) -> None:
        """Every element lies between the bounds."""
        target = self._array(target)
        self._assert_all(np.greater if open_lower_bound else np.greater_equal, target, lower_bound)
        self._assert_all(np.less if open_upper_bound else np.less_equal, target, upper_bound)

    def assertAllInSet(self, target: Any, expected_set: Iterable[Any]) -> None:
        """Every element is one of those expected."""
        target, allowed = self._array(target), list(expected_set)
        self._assert_everywhere(np.isin(target, allowed), f"in {allowed}", target)

    def assertDTypeEqual(self, target: Any, expected_dtype: Any) -> None:
        """The array has this NumPy dtype."""
        self.assertEqual(self._array(target).dtype, expected_dtype)

    def assertShapeEqual(self, np_array: Any, tf_tensor: Tensor, msg: Any = None) -> None:
        """The tensor's static shape is that of the array."""
        if not isinstance(np_array, (np.ndarray, np.generic)) or not isinstance(tf_tensor, Tensor):
            raise TypeError("assertShapeEqual takes a NumPy array, and then a Tensor")
        self.assertEqual(list(np_array.shape), tf_tensor.shape.as_list(), msg)

    def assertDeviceEqual(self, device1: Any, device2: Any, msg: Any = None) -> None:
        """Two spellings, such as "/cpu:0" and "/device:CPU:0", name the same device."""
        self.assertEqual(canonical_device_name(device1), canonical_device_name(device2), msg)

    def assertProtoEquals(
        self, expected_message_maybe_ascii: Any, message: Any, msg: Any = None
    ) -> None:
        """The message equals another, which may be in the text format."""
        from google.protobuf import text_format

        expected = expected_message_maybe_ascii
        if isinstance(expected, str):
            expected = text_format.Parse(expected, type(message)())
        self.assertIsInstance(expected, type(message), msg)
        self.assertEqual(str(expected), str(message), msg)

    @contextlib.contextmanager
    def assertRaisesOpError(
        self, expected_err_re_or_predicate: str | Callable[[errors.OpError], bool]
    ) -> Iterator[None]:
        """The block raises an OpError that matches a regular expression, or a predicate."""
        with self.assertRaises(errors.OpError) as caught:
            yield
        error, expected = caught.exception, expected_err_re_or_predicate
        if callable(expected):
            self.assertTrue(expected(error), f"The predicate refuses {error!r}")
        else:
            self.assertRegex(error.message, expected)


def canonical_device_name(device: DeviceSpec | str | None) -> str:
    """Return a device's name in its full spelling."""
    spec = device if isinstance(device, DeviceSpec) else DeviceSpec.from_string(device or "")
    return spec.to_string()


def _as_array(value: Any) -> Any:
    try:
        return np.asarray(value)
    except ValueError:  # it is ragged
        return np.fromiter(value, object)


def _widened(array: Any) -> Any:
    """The array in a dtype that `isclose` takes, which bfloat16 and `object` are not."""
    return array if array.dtype.kind in "biufc" else array.astype(np.float64)
