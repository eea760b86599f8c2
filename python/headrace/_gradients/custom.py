"""Functions whose gradient is not that of the operations which they add."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from headrace import dtypes, raw_ops
from headrace._framework import (
    GraphKeys,
    Operation,
    Tensor,
    control_dependencies,
    convert_to_tensor,
    nest,
)
from headrace._framework.defaults import graph_of
from headrace._gradients.registry import has_gradient
from headrace._gradients.symbolic import gradients
from headrace._variables import Variable

__all__ = ["custom_gradient", "grad_pass_through", "recompute_grad"]


def _variables_behind(
    results: list[Tensor], arguments: list[Tensor], added: list[Operation]
) -> list[Variable]:
    """The trainable variables that a function has used, other than through its arguments."""
    handles = [t for op in added for t in op.inputs if t.dtype == dtypes.resource]
    pending, seen = [*results, *handles], set(arguments)
    reached = set()
    while pending:
        tensor = pending.pop()
        if tensor in seen:
            continue
        seen.add(tensor)
        reached.add(tensor.op)
        if has_gradient(tensor.op.type):
            pending += tensor.op.inputs
    graph = graph_of(results)
    keys = (GraphKeys.TRAINABLE_VARIABLES, GraphKeys.GLOBAL_VARIABLES)
    known = dict.fromkeys(v for key in keys for v in graph.get_collection(key))
    return [v for v in known if isinstance(v, Variable) and v.trainable and v.op in reached]


def _takes_variables(function: Callable[..., Any]) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(p.name == "variables" or p.kind is p.VAR_KEYWORD for p in parameters)


def _with_gradient(f: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    """Passes the results, the arguments and the variables through one node with a new gradient."""
    arguments = [convert_to_tensor(value) for value in args]
    graph = graph_of(arguments)
    first = graph.version
    result, backward = f(*arguments)
    results: list[Tensor] = [raw_ops.Identity(input=value) for value in nest.flatten(result)]
    added = graph._operations_at(range(first, graph.version))
    variables = _variables_behind(results, arguments, added)
    if variables and not _takes_variables(backward):
        raise TypeError(
            f"The function uses the variables {[v.name for v in variables]}, so its custom "
            "gradient must take the keyword argument `variables`"
        )

    def gradient(op: Operation, *of_outputs: Any) -> list[Any]:
        of_results, of_variables = of_outputs[: len(results)], []
        if variables:
            of_arguments, of_variables = backward(*of_results, variables=variables)
        else:
            of_arguments = backward(*of_results)
        if len(of_variables) != len(variables):
            raise ValueError(f"Got {len(of_variables)} gradients for {len(variables)} variables")
        return [*[None] * len(results), *nest.flatten(of_arguments), *of_variables]

    name = f"CustomGradient-{graph.version}"
    graph._gradient_functions[name] = gradient
    with graph.gradient_override_map({"IdentityN": name}):
        outputs = raw_ops.IdentityN(input=[*results, *arguments, *variables])
    return nest.pack_sequence_as(result, outputs[: len(results)])


def custom_gradient(f: Callable[..., Any]) -> Callable[..., Any]:
    """A decorator for a function that returns its result, and a function for its gradient.

    That one takes the gradient of each result, and returns that of each argument. If `f` uses
    variables, it also takes them as `variables`, and returns a pair with their gradients second.
    """

    @functools.wraps(f)
    def decorated(*args: Any, **kwargs: Any) -> Any:
        if kwargs:
            raise ValueError("A function with a custom gradient takes no keyword arguments")
        return _with_gradient(f, args)

    return decorated


def grad_pass_through(f: Callable[..., Any]) -> Callable[..., Any]:
    """A function that computes `f`, but has the gradient of the identity."""

    def backward(*of_results: Any, variables: list[Variable] | None = None) -> Any:
        return of_results if variables is None else (of_results, [None] * len(variables))

    return functools.wraps(f)(custom_gradient(lambda *args: (f(*args), backward)))


def recompute_grad(f: Callable[..., Any]) -> Callable[..., Any]:
    """A function that computes `f`, and calls it again for its gradient to keep less in memory."""

    def forward(*args: Tensor) -> Any:
        def backward(*of_results: Any, variables: list[Variable] | None = None) -> Any:
            with control_dependencies([g for g in of_results if g is not None]):
                copies = [raw_ops.Identity(input=value) for value in args]
                results = nest.flatten(f(*copies))
            sources = [*copies, *(variables or ())]
            found = gradients(results, sources, list(of_results), stop_gradients=copies)
            return found if variables is None else (found[: len(args)], found[len(args) :])

        return f(*args), backward

    return functools.wraps(f)(custom_gradient(forward))
