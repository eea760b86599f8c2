"""What the ways of unrolling a cell have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from headrace import _array
from headrace._control_flow import TensorArray
from headrace._framework import Tensor, convert_to_tensor, get_default_graph, nest
from headrace._variables import VariableScope, resource_variables_enabled, variable_scope


@contextmanager
def recurrent_scope(scope: Any, default_name: str | None = None) -> Iterator[VariableScope]:
    """A variable scope whose resource variables are read once in a run, and not at every step.

    Ref variables are so already, and a cached copy would cost them their packed form.
    """
    with variable_scope(scope, default_name) as entered:
        are_resources = entered.use_resource or resource_variables_enabled()
        is_outermost = get_default_graph()._state.control_context is None
        if are_resources and is_outermost and entered.caching_device is None:
            entered.set_caching_device(lambda op: op.device)
        yield entered


def unless_finished(finished: Tensor, old: Any, new: Any) -> Any:
    """The structure `new`, with the rows of `old` for the sequences that have finished.

    Scalars and TensorArrays have no rows, and are always new.
    """

    def choose(before: Any, after: Any) -> Any:
        if isinstance(before, TensorArray) or before.shape.rank == 0:
            return after
        return _array.where(finished, before, after)

    pairs = zip(nest.flatten(old), nest.flatten(new), strict=True)
    return nest.pack_sequence_as(new, [choose(before, after) for before, after in pairs])


def as_tensors(state: Any) -> Any:
    """A state with tensors in place of its arrays and variables."""
    return nest.map_structure(
        lambda part: part if isinstance(part, TensorArray) else convert_to_tensor(part), state
    )
