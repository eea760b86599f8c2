"""Gradient functions that are written in Python, which the engine calls back."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from headrace import _core
from headrace._framework import Graph
from headrace._framework.scope_state import ControlBlock
from headrace._gradients.parts import Part, from_parts, to_parts

_Function = TypeVar("_Function", bound=Callable[..., Any])

# None marks an op that gradients do not flow through.
_registered: dict[str, Callable[..., Any] | None] = {}


def has_gradient(op_type: str) -> bool:
    """Whether the engine or the program has a gradient function under that name."""
    support = _core.op_support(op_type)
    return _registered.get(op_type) is not None or (support is not None and support[0])


def _checked_name(op_type: str) -> str:
    if not isinstance(op_type, str):
        raise TypeError(f"op_type must be a string, not {op_type!r}")
    return op_type


def _register(name: str, function: Callable[..., Any] | None) -> None:
    if name in _registered or has_gradient(name):
        raise KeyError(f"A gradient is already registered under the name {name!r}")
    _registered[name] = function


class RegisterGradient:
    """A decorator that registers a gradient, for an op type or for `gradient_override_map`.

    The function takes an operation and the gradient of each output, and returns that of each input.
    """

    def __init__(self, op_type: str) -> None:
        self._op_type = _checked_name(op_type)

    def __call__(self, f: _Function) -> _Function:
        _register(self._op_type, f)
        return f


def NotDifferentiable(op_type: str) -> None:
    """Declares that gradients stop at an op type, where they would otherwise be an error."""
    _register(_checked_name(op_type), None)


NoGradient = no_gradient = NotDifferentiable


def callbacks(graph: Graph) -> dict[str, Callable[..., Any] | None]:
    """The gradient functions that `graph` may ask for, as the engine calls them."""
    return {
        name: None if function is None else functools.partial(_call, graph, function)
        for name, function in (_registered | graph._gradient_functions).items()
    }


def _call(
    graph: Graph,
    function: Callable[..., Any],
    index: int,
    of_outputs: Sequence[Sequence[Part]],
    prefix: str,
    device: str,
    control_inputs: list[int],
    colocated_with: tuple[str, ...],
    context: object,
) -> list[list[Part]]:
    op = graph._operation(index)
    with graph._state.override(
        prefix=prefix,
        control_blocks=(ControlBlock(control_inputs, set()),),
        colocated_with=colocated_with,
        colocated_device=device if colocated_with else "",
        control_context=context,
    ):
        found = function(op, *(from_parts(graph, parts) for parts in of_outputs))
        of_inputs = list(found) if isinstance(found, list | tuple) else [found]
        if len(of_inputs) != len(op.inputs):
            raise ValueError(
                f"{op.name!r} has {len(op.inputs)} inputs, but its gradient function returned "
                f"{len(of_inputs)} gradients"
            )
        return [to_parts(graph, gradient) for gradient in of_inputs]
