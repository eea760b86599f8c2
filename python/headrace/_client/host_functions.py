"""Python functions as operations and as kernels."""

from __future__ import annotations

import itertools
import os
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from headrace import _core, dtypes, errors, raw_ops
from headrace._framework import Operation, TensorLike

_numbers = itertools.count()
# In every token, so that a graph from a file cannot name a function of this process.
_SECRET = os.urandom(8).hex()

_ERROR_TYPES: dict[type[Exception], Callable[[None, None, str], errors.OpError]] = {
    ValueError: errors.InvalidArgumentError,
    TypeError: errors.InvalidArgumentError,
    StopIteration: errors.OutOfRangeError,
    MemoryError: errors.ResourceExhaustedError,
    NotImplementedError: errors.UnimplementedError,
    Exception: errors.UnknownError,
}


class _HostFunction:
    """Serves a token for as long as it lives. The engine refers to it weakly."""

    def __init__(self, function: Callable[..., Any], token: str, shows_frames: bool) -> None:
        self._function = function
        self._shows_frames = shows_frames
        self.token = token
        _core.register_host_function(token, weakref.proxy(self))
        weakref.finalize(self, _core.unregister_host_function, token).atexit = False

    def __call__(self, inputs: Sequence[Any], num_outputs: int) -> list[tuple[Any, int]]:
        try:
            results = self._function(*inputs)
            if not isinstance(results, (list, tuple)):
                results = [] if results is None else [results]
            if len(results) != num_outputs:
                raise ValueError(f"The function gave {len(results)} results, not {num_outputs}")
            return [_as_output(result) for result in results]
        except Exception as error:
            make = next(make for kind, make in _ERROR_TYPES.items() if isinstance(error, kind))
            raise make(
                None, None, _with_frames(error) if self._shows_frames else str(error)
            ) from None


def _run_kernel(*arguments: Any) -> Any:
    from headrace import _kernels  # most programs need none

    return _kernels.run(*arguments)


_kernel_server = _HostFunction(_run_kernel, "kernels", shows_frames=False)


def _as_output(result: Any) -> tuple[Any, int]:
    array = np.asarray(result)
    if array.dtype.kind in "OSU":
        # From `result`, because NumPy's own strings drop their trailing zeros.
        texts = np.asarray(result, dtype=object)
        for text in texts.flat:
            if not isinstance(text, (bytes, str)):
                raise TypeError(f"The function gave a {type(text).__name__}, which is no tensor")
        return texts, dtypes.string.as_datatype_enum
    return array, dtypes.as_dtype(array.dtype.newbyteorder("=")).as_datatype_enum


def _with_frames(error: Exception) -> str:
    import traceback  # slow to import, and needed only after a failure

    stack = traceback.extract_tb(error.__traceback__)
    frames = "".join(traceback.format_list([each for each in stack if each.filename != __file__]))
    return f"{type(error).__name__}: {error}\n{frames}".rstrip()


def py_func(
    func: Callable[..., Any],
    inp: Sequence[TensorLike],
    Tout: Any,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    """Add an operation that calls `func` on the values of `inp`, as NumPy arrays and scalars.

    `Tout` is the type of the result, or a list with the type of each result. The outputs have no
    static shapes and no gradients, and the graph can run only in this process.
    """
    if not callable(func):
        raise ValueError(f"func must be callable, not {type(func).__name__}")
    is_list = isinstance(Tout, (list, tuple))
    function = _HostFunction(func, f"pyfunc_{next(_numbers)}_{_SECRET}", shows_frames=True)
    make_op = raw_ops.PyFunc if stateful else raw_ops.PyFuncStateless
    outputs = make_op(input=inp, token=function.token, Tout=Tout if is_list else [Tout], name=name)
    op = outputs if isinstance(outputs, Operation) else outputs[0].op
    op.graph._host_functions.append(function)
    return outputs if is_list else outputs[0]


def numpy_function(
    func: Callable[..., Any], inp: Sequence[TensorLike], Tout: Any, name: str | None = None
) -> Any:
    """The same as a stateful `py_func`."""
    return py_func(func, inp, Tout, name=name)
