"""Sharing variables by name: tf.variable_scope and tf.get_variable."""

import contextlib
import copy
import functools
from collections.abc import Iterable, Iterator
from typing import Any

from headrace._framework import GraphKeys, get_default_graph, name_scope
from headrace._framework.defaults import graph_of
from headrace._variables.scope import (
    Function,
    VariableScope,
    default_store,
    get_variable_scope,
    open_scopes,
)
from headrace._variables.store import Reuse
from headrace._variables.variable import VariableAggregation, VariableSynchronization


class variable_scope:
    """A context that prefixes the names given to `get_variable`, and yields a VariableScope.

    A name goes inside the current scope, and inherits its defaults and its `reuse`. A VariableScope
    is entered as it is, wherever it came from. With neither, `default_name` is made unique. Unless
    `auxiliary_name_scope` is false, a name scope is opened too.
    """

    def __init__(
        self,
        name_or_scope: str | VariableScope | None,
        default_name: str | None = None,
        values: Iterable[Any] | None = None,
        initializer: Any = None,
        regularizer: Function | None = None,
        caching_device: Any = None,
        partitioner: Function | None = None,
        custom_getter: Function | None = None,
        reuse: Reuse | None = None,
        dtype: Any = None,
        use_resource: bool | None = None,
        constraint: Function | None = None,
        auxiliary_name_scope: bool = True,
    ) -> None:
        if name_or_scope is None and default_name is None:
            raise TypeError("If default_name is None then name_or_scope must be given")
        if not isinstance(auxiliary_name_scope, bool):
            raise TypeError(
                f"The auxiliary_name_scope must be a bool, not {auxiliary_name_scope!r}"
            )
        self._target = name_or_scope
        self._default_name = default_name
        self._graph = graph_of(values) if values else None
        self._opens_name_scope = auxiliary_name_scope
        self._reuse = reuse
        self._custom_getter = custom_getter
        self._constraint = constraint
        self._defaults = {
            "initializer": initializer,
            "regularizer": regularizer,
            "caching_device": caching_device,
            "partitioner": partitioner,
            "dtype": dtype,
            "use_resource": use_resource,
        }
        self._entered: list[contextlib.ExitStack] = []

    def __enter__(self) -> VariableScope:
        if not isinstance(self._target, str | VariableScope | None):
            raise TypeError(
                f"VariableScope: name_or_scope must be a string or a scope, not {self._target!r}"
            )
        if self._target is None and self._reuse:
            raise ValueError("reuse=True cannot be used without a name_or_scope")
        with contextlib.ExitStack() as stack:
            if self._graph is not None:
                stack.enter_context(self._graph.as_default())
            scope = self._new_scope(self._enter_name_scope(stack))
            stack.enter_context(_opened(scope, isinstance(self._target, VariableScope)))
            self._entered.append(stack.pop_all())
        return scope

    def __exit__(self, *exc_info: object) -> None:
        self._entered.pop().close()

    def _enter_name_scope(self, stack: contextlib.ExitStack) -> str:
        if not self._opens_name_scope:
            return get_default_graph()._state.prefix
        name = self._default_name if self._target is None else self._target
        if isinstance(name, VariableScope):
            name = name.name.rpartition("/")[2]
        return stack.enter_context(name_scope(name)) if name else ""

    def _new_scope(self, prefix: str) -> VariableScope:
        if isinstance(self._target, VariableScope):
            scope = copy.copy(self._target)
        else:
            scope = copy.copy(get_variable_scope())
            name = _unique(str(self._default_name)) if self._target is None else self._target
            scope._name, scope._name_scope = scope._full_name(name), prefix or name
        scope._reuse = self._reuse or scope.reuse
        scope.constraint = self._constraint  # alone among the defaults, it is not inherited
        scope.custom_getter = _composed(self._custom_getter, scope.custom_getter)
        vars(scope).update((k, v) for k, v in self._defaults.items() if v is not None)
        return scope


@contextlib.contextmanager
def _opened(scope: VariableScope, is_jump: bool) -> Iterator[None]:
    """Makes `scope` current. Afterwards the default names inside it are free again."""
    scopes = open_scopes()
    scopes.taken.add(scope.name)
    outer, taken_before = scopes.current, scopes.taken.copy() if is_jump else None
    scopes.current = scope
    try:
        yield
    finally:
        scopes.current = outer
        if taken_before is None:
            scopes.taken.free_inside(scope.name)
        else:
            scopes.taken = taken_before


def _unique(name: str) -> str:
    scopes = open_scopes()
    return name + scopes.taken.free_suffix(scopes.current._full_name(name))


def _composed(inner: Function | None, outer: Function | None) -> Function | None:
    """A custom getter that calls `inner`, whose own getter is `outer`."""
    if inner is None or outer is None:
        return outer if inner is None else inner

    def both(getter: Function, *args: Any, **kwargs: Any) -> Any:
        return inner(functools.partial(outer, getter), *args, **kwargs)

    return both


def variable_op_scope(
    values: Iterable[Any] | None,
    name_or_scope: str | VariableScope | None,
    default_name: str | None = None,
    initializer: Any = None,
    regularizer: Function | None = None,
    caching_device: Any = None,
    partitioner: Function | None = None,
    custom_getter: Function | None = None,
    reuse: Reuse | None = None,
    dtype: Any = None,
    use_resource: bool | None = None,
    constraint: Function | None = None,
) -> variable_scope:
    """A `variable_scope`. This is its older spelling."""
    return variable_scope(**locals())


def get_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Function | None = None,
    trainable: bool | None = None,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: Function | None = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Function | None = None,
    constraint: Function | None = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Any:
    """Makes the variable `name` of the current scope or, if the scope reuses, finds it.

    `initializer` is a value, or a function of a shape and a dtype: by default Glorot's uniform one
    for floats, and otherwise zeros. The result of `regularizer(variable)` joins the collection
    REGULARIZATION_LOSSES. `partitioner(shape, dtype)` says into how many parts to cut each axis.
    `custom_getter(getter, name, ...)` stands in for the usual `getter`. The scope supplies the
    arguments that are left out.
    """
    return get_variable_scope().get_variable(default_store(), **locals())


def get_local_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Function | None = None,
    trainable: bool = False,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: Function | None = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Function | None = None,
    constraint: Function | None = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Any:
    """Like `get_variable`, but the variable is a local one, and is never trainable."""
    arguments: dict[str, Any] = dict(locals(), trainable=False)
    arguments["collections"] = [*(collections or ()), GraphKeys.LOCAL_VARIABLES]
    return get_variable(**arguments)


def no_regularizer(_: Any) -> None:
    """A regularizer that adds no loss, for a variable that is to escape that of its scope."""
