"""Computing activations again for the gradient, in place of keeping them."""

import functools
import inspect
import itertools
from collections.abc import Callable
from typing import Any

import headrace as tf
from headrace.contrib.framework._arg_scope import arg_scope, current_arg_scope


def recompute_grad(
    fn: Callable[..., Any] | None = None, use_data_dep: Any = None, tupleize_grads: bool = False
) -> Any:
    """`tf.recompute_grad`, where the second call of `fn` has the first one's scopes and variables.

    It is a decorator, with or without arguments. Those after `fn` are hints for scheduling.
    A parameter of `fn` called `is_recomputing` is told which call it is.
    """
    if fn is None:
        return recompute_grad
    wants_telling = "is_recomputing" in inspect.signature(fn).parameters

    @functools.wraps(fn)
    def recomputing(*args: Any) -> Any:
        scope, defaults, calls = tf.get_variable_scope(), current_arg_scope(), itertools.count()

        def in_scopes(*inputs: Any) -> Any:
            is_recomputing = next(calls) > 0
            told = {"is_recomputing": is_recomputing} if wants_telling else {}
            if not is_recomputing:
                return fn(*inputs, **told)
            with tf.variable_scope(scope, reuse=True), arg_scope(defaults):
                return fn(*inputs, **told)

        return tf.recompute_grad(in_scopes)(*args)

    return recomputing
