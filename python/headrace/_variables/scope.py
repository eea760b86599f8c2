"""Variable scopes as objects, and each graph's record of which one is open."""

import enum
import threading
from collections.abc import Callable
from typing import Any

from headrace import dtypes
from headrace._framework import (
    GraphKeys,
    convert_to_tensor,
    get_collection,
    get_collection_ref,
    name_scope,
    outside_functions,
)
from headrace._variables.store import Reuse, VariableStore
from headrace._variables.taken_names import TakenNames
from headrace._variables.variable import Variable, VariableAggregation, VariableSynchronization

Function = Callable[..., Any]


class _ReuseMode(enum.Enum):
    AUTO_REUSE = 1


# As `reuse`: share a variable if it exists, and otherwise make it.
AUTO_REUSE = _ReuseMode.AUTO_REUSE


class VariableScope:
    """A prefix for the names that `get_variable` is given, and defaults for its arguments."""

    def __init__(
        self,
        reuse: Reuse,
        name: str = "",
        initializer: Any = None,
        regularizer: Function | None = None,
        caching_device: Any = None,
        partitioner: Function | None = None,
        custom_getter: Function | None = None,
        name_scope: str = "",
        dtype: Any = dtypes.float32,
        use_resource: bool | None = None,
        constraint: Function | None = None,
    ) -> None:
        self._reuse = reuse
        self._name = name
        self._name_scope = name_scope
        self.initializer = initializer
        self.regularizer = regularizer
        self.caching_device = caching_device
        self.partitioner = partitioner
        self.custom_getter = custom_getter
        self.dtype = dtype
        self.use_resource = use_resource
        self.constraint = constraint

    @property
    def name(self) -> str:
        """The prefix, without its last slash."""
        return self._name

    @property
    def original_name_scope(self) -> str:
        """The name scope that was opened when this scope was first entered."""
        return self._name_scope

    @property
    def reuse(self) -> Reuse:
        """Whether `get_variable` finds variables (True), makes them (False) or either."""
        return self._reuse

    def reuse_variables(self) -> None:
        """From now on, `get_variable` finds variables instead of making them."""
        self._reuse = True

    def set_initializer(self, initializer: Any) -> None:
        """Sets the default initializer."""
        self.initializer = initializer

    def set_regularizer(self, regularizer: Function | None) -> None:
        """Sets the default regularizer."""
        self.regularizer = regularizer

    def set_caching_device(self, caching_device: Any) -> None:
        """Sets the default device on which values are cached."""
        self.caching_device = caching_device

    def set_partitioner(self, partitioner: Function | None) -> None:
        """Sets the default partitioner."""
        self.partitioner = partitioner

    def set_custom_getter(self, custom_getter: Function | None) -> None:
        """Sets the default custom getter."""
        self.custom_getter = custom_getter

    def set_dtype(self, dtype: Any) -> None:
        """Sets the default dtype."""
        self.dtype = dtype

    def set_use_resource(self, use_resource: bool | None) -> None:
        """Sets the default kind of variable."""
        self.use_resource = use_resource

    def get_collection(self, name: str) -> list[Any]:
        """The members of a collection whose names are inside this scope."""
        return get_collection(name, self._name + "/")

    def trainable_variables(self) -> list[Variable]:
        """The trainable variables inside this scope."""
        return self.get_collection(GraphKeys.TRAINABLE_VARIABLES)

    def global_variables(self) -> list[Variable]:
        """The global variables inside this scope."""
        return self.get_collection(GraphKeys.GLOBAL_VARIABLES)

    def local_variables(self) -> list[Variable]:
        """The local variables inside this scope."""
        return self.get_collection(GraphKeys.LOCAL_VARIABLES)

    def get_variable(
        self,
        var_store: VariableStore,
        name: str,
        shape: Any = None,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Function | None = None,
        reuse: Reuse | None = None,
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
        """Asks `var_store` for a variable of this scope. See `tf.get_variable`."""
        defaulted = {
            "dtype": dtype,
            "initializer": initializer,
            "regularizer": regularizer,
            "reuse": reuse,
            "caching_device": caching_device,
            "partitioner": partitioner,
            "use_resource": use_resource,
            "custom_getter": custom_getter,
            "constraint": constraint,
        }
        with name_scope(None):  # name scopes have no say in the variable's name
            if dtype is not None and initializer is not None and not callable(initializer):
                _check_initial_dtype(initializer, dtype)
            return var_store.get_variable(
                self._full_name(name),
                shape=shape,
                trainable=trainable,
                collections=collections,
                validate_shape=validate_shape,
                synchronization=synchronization,
                aggregation=aggregation,
                **{k: getattr(self, k) if v is None else v for k, v in defaulted.items()},
            )

    def _full_name(self, name: str) -> str:
        return f"{self._name}/{name}" if self._name else name


def _check_initial_dtype(value: Any, dtype: Any) -> None:
    actual = convert_to_tensor(value).dtype.base_dtype
    if actual != dtype:
        raise ValueError(f"Initializer type '{actual}' and explicit dtype '{dtype}' differ")


class OpenScopes(threading.local):
    """What one thread has entered in one graph."""

    def __init__(self) -> None:
        self.current = VariableScope(False)
        self.taken = TakenNames()
        # From `variable_creator_scope`, outermost first.
        self.creators: list[Function] = []


def of_default_graph(key: str, make: Function) -> Any:
    """The object that the default graph keeps under `key`, which `make` makes the first time."""
    # A tuple as the key keeps the collection out of what a graph lists and exports.
    with outside_functions():
        holder = get_collection_ref((key,))
    if not holder:
        holder.append(make())
    return holder[0]


def open_scopes() -> OpenScopes:
    """The variable scopes of the default graph."""
    scopes: OpenScopes = of_default_graph("__varscope", OpenScopes)
    return scopes


def default_store() -> VariableStore:
    """The variables that `get_variable` has made in the default graph."""
    store: VariableStore = of_default_graph("__variable_store", VariableStore)
    return store


def get_variable_scope() -> VariableScope:
    """The innermost open variable scope."""
    return open_scopes().current
