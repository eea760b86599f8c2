"""Choices among several branches, which are nests of conditionals."""

import collections
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from headrace import _array, dtypes
from headrace._control_flow.assertions import Assert
from headrace._control_flow.conditionals import cond
from headrace._control_flow.tensor_array import TensorArray
from headrace._framework import (
    Operation,
    Tensor,
    control_dependencies,
    convert_to_tensor,
    is_tensor,
    name_scope,
    nest,
)
from headrace.math import _top_level as math

__all__ = ["case", "switch_case"]

_Branch = Callable[[], Any]


def _checked_branch(function: Any) -> _Branch:
    if not callable(function):
        raise TypeError(f"A branch must be callable, but is {function!r}")
    branch: _Branch = function
    return branch


def _clauses(pred_fn_pairs: Any) -> list[tuple[Tensor, _Branch]]:
    if not isinstance(pred_fn_pairs, list | tuple | dict):
        raise TypeError(f"pred_fn_pairs must be a list, a tuple or a dict, not {pred_fn_pairs!r}")
    pairs = list(pred_fn_pairs.items() if isinstance(pred_fn_pairs, dict) else pred_fn_pairs)
    if not pairs:
        raise ValueError("case needs at least one predicate")
    for pair in pairs:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise TypeError(f"Expected a pair of a predicate and a function, got {pair!r}")
        if not isinstance(pair[0], Tensor) or pair[0].dtype != dtypes.bool:
            raise TypeError(f"A predicate must be a Tensor of type bool, but is {pair[0]!r}")
        _checked_branch(pair[1])
    if isinstance(pred_fn_pairs, dict) and not isinstance(pred_fn_pairs, collections.OrderedDict):
        pairs.sort(key=lambda pair: pair[0].name)
    return pairs


def _at_most(limit: int, predicates: list[Tensor]) -> Operation:
    values = _array.stack(predicates, name="preds_c")
    count = math.reduce_sum(math.cast(values, dtypes.int32), name="num_true_conds")
    names = ", ".join(predicate.name for predicate in predicates)
    problem = f"At most {limit} of the predicates ({names}) may hold, but they are:"
    check: Operation = Assert(count <= limit, [problem, values], summarize=len(predicates))
    return check


def _last_resort(predicates: list[Tensor], branch: _Branch) -> Any:
    """The last branch, which stands in for the default and checks that its predicate holds."""
    problem = ["None of the predicates holds:", _array.stack(predicates, name="preds_c")]
    with control_dependencies([_at_most(0, predicates[:-1]), Assert(predicates[-1], problem)]):
        return branch()


def case(
    pred_fn_pairs: Any,
    default: _Branch | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str = "case",
) -> Any:
    """The result of the first function whose predicate holds, or else that of `default`.

    The pairs of a plain dict are taken in the order of their predicates' names. With `exclusive`, a
    run fails if several predicates hold; without a `default`, it fails if none does.
    """
    clauses = _clauses(pred_fn_pairs)
    predicates = [predicate for predicate, _ in clauses]
    if default is None:
        choose: _Branch = functools.partial(_last_resort, predicates, clauses.pop()[1])
    else:
        choose = _checked_branch(default)
    with name_scope(name, "case", predicates):
        for predicate, branch in reversed(clauses):
            choose = functools.partial(cond, predicate, branch, choose, strict)
        with control_dependencies([_at_most(1, predicates[: len(clauses)])] if exclusive else []):
            return choose()


def _numbered(branch_fns: Any) -> list[_Branch]:
    if not isinstance(branch_fns, list | tuple | Mapping):
        raise TypeError(f"branch_fns must be a list, a tuple or a dict, not {branch_fns!r}")
    if not branch_fns:
        raise ValueError("switch_case needs at least one branch")
    if all(map(callable, branch_fns)):
        return list(branch_fns)
    pairs = list(branch_fns.items() if isinstance(branch_fns, Mapping) else branch_fns)
    for pair in pairs:
        if not isinstance(pair, tuple) or len(pair) != 2 or not isinstance(pair[0], int):
            raise TypeError(f"Expected a pair of an int and a function, got {pair!r}")
    numbers = sorted(number for number, _ in pairs)
    if numbers != list(range(len(pairs))):
        raise ValueError(f"The branches must be numbered from 0 without gaps, but are {numbers}")
    by_number = dict(pairs)
    return [_checked_branch(by_number[number]) for number in numbers]


def _as_result(value: Any) -> Any:
    is_symbolic = is_tensor(value) or isinstance(value, Operation | TensorArray)
    return value if is_symbolic else convert_to_tensor(value)


def _bisect(index: Tensor, branches: Sequence[_Branch], first: int = 0) -> Any:
    if len(branches) == 1:
        return branches[0]()
    half = len(branches) // 2
    return cond(
        index < first + half,
        lambda: _bisect(index, branches[:half], first),
        lambda: _bisect(index, branches[half:], first + half),
        strict=True,
    )


def switch_case(
    branch_index: Tensor,
    branch_fns: Any,
    default: _Branch | None = None,
    name: str = "switch_case",
) -> Any:
    """The result of the function at `branch_index`. Out of range, `default` or the last one runs.

    `branch_fns` is a list of functions, or a dict or a list of pairs that numbers them from 0.
    """
    if not isinstance(branch_index, Tensor) or not branch_index.dtype.is_integer:
        raise TypeError(f"branch_index must be a Tensor of integers, but is {branch_index!r}")
    branches = _numbered(branch_fns)
    if default is not None:
        branches.append(_checked_branch(default))
    with name_scope(name, "case", [branch_index]):
        if len(branches) == 1:
            return nest.map_structure(_as_result, branches[0]())
        last = _array.zeros_like(branch_index) + (len(branches) - 1)
        return _bisect(_array.where(branch_index < 0, last, branch_index), branches)
