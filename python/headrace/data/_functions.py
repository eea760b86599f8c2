"""Python functions of elements, as functions of the graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from headrace import dtypes
from headrace._framework import Tensor, TensorSpec, convert_to_tensor, get_default_graph
from headrace.data import _structure
from headrace.data._function_graph import FunctionGraph


class Function:
    """Calls `function` once, on symbolic arguments that `argument_specs` describes."""

    def __init__(
        self,
        function: Callable[..., Any],
        label: str,
        argument_specs: Sequence[Any],
        by_rows: bool = False,
    ) -> None:
        if not callable(function):
            raise TypeError(f"{label} needs a function, but got {function!r}")
        specs = tuple(argument_specs)
        with FunctionGraph(get_default_graph()).as_default() as body:
            assert isinstance(body, FunctionGraph)
            tensors = [body.add_argument(spec) for spec in _structure.encoded_specs(specs)]
            result = _normalized(function(*_structure.decode(specs, tensors)), label)
            self.output_spec = _structure.spec_of(result)
            self.name = body.define(f"Dataset_{label}", _structure.encode(result, by_rows))
        self.captured: list[Tensor] = body.captured

    def keywords(self, attr: str = "f", inputs: str = "other_arguments") -> dict[str, Any]:
        """The arguments by which an op takes the function."""
        return {attr: self.name, inputs: self.captured}


def _normalized(result: Any, label: str) -> Any:
    result = tuple(result) if isinstance(result, list) else result
    if any(leaf is None for leaf in _structure.flatten(result)):
        raise TypeError(f"Unsupported return value from the function given to {label}: {result}")
    return _structure.normalize(result)


def on_elements(function: Callable[..., Any], label: str, spec: Any) -> Function:
    """A function that takes an element, or its members if it is a plain tuple."""
    return Function(function, label, spec if type(spec) is tuple else [spec])


def predicate_on(predicate: Callable[..., Any], label: str, spec: Any) -> Function:
    """A function that takes an element and gives a truth value."""
    function = on_elements(predicate, label, spec)
    result = function.output_spec
    if not isinstance(result, TensorSpec) or not result.is_compatible_with(
        TensorSpec([], dtypes.bool)
    ):
        raise ValueError(f"The predicate of {label} must give a scalar boolean, not {result}")
    return function


def giving_int64(function: Callable[..., Any], label: str, spec: Any) -> Function:
    """A function that takes an element and gives a key or a size."""
    traced = on_elements(
        lambda *args: convert_to_tensor(function(*args), dtypes.int64), label, spec
    )
    if not traced.output_spec.shape.is_compatible_with([]):
        raise ValueError(f"{label} must give a single int64 scalar, not {traced.output_spec}")
    return traced


def with_state(
    function: Callable[..., Any],
    label: str,
    state_spec: Any,
    element_spec: Any,
    next_state: Callable[[Any], Any] = lambda result: result,
) -> tuple[Function, Any]:
    """A function of a state and an element, with a spec that fits the state at every step."""
    while True:
        traced = Function(function, label, [state_spec, element_spec])
        wider = _structure.covering(
            state_spec, next_state(traced.output_spec), f"The old and the new state of {label}"
        )
        if wider == state_spec:
            return traced, state_spec
        state_spec = wider
