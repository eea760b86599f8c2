"""Functions that make their variables on the first call, and share them on later ones."""

import functools
from typing import Any

from headrace._framework import GraphKeys, get_collection, get_collection_ref
from headrace._variables.scope import Function, VariableScope
from headrace._variables.sharing import variable_scope as enter_scope
from headrace._variables.variable import Variable


class Template:
    """Calls `func` in a variable scope of its own, which reuses after the first call."""

    def __init__(
        self,
        name: str,
        func: Function,
        create_scope_now: bool = False,
        unique_name: str | None = None,
        custom_getter: Function | None = None,
    ) -> None:
        if name is None:
            raise ValueError("name cannot be None.")
        self.name = name
        self.func = func
        self._open_first = functools.partial(
            enter_scope, unique_name, name, custom_getter=custom_getter
        )
        self._scope: VariableScope | None = None
        self._has_variables = False
        if create_scope_now:
            with self._open_first(auxiliary_name_scope=False) as self._scope:
                pass

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._scope is None:
            with self._open_first() as self._scope:
                return self._call(args, kwargs)
        with enter_scope(self._scope, reuse=self._has_variables):
            return self._call(args, kwargs)

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        trainable = get_collection_ref(GraphKeys.TRAINABLE_VARIABLES)
        count = len(trainable)
        result = self.func(*args, **kwargs)
        if self._has_variables and trainable[count:]:
            raise ValueError(
                f"Trainable variable created when calling a template again: {trainable[count:]}. "
                "Only those from tf.get_variable are shared"
            )
        self._has_variables = True
        return result

    @property
    def variable_scope(self) -> VariableScope | None:
        """Its scope, once it has one."""
        return self._scope

    @property
    def variable_scope_name(self) -> str | None:
        """The name of its scope, with a last slash."""
        return None if self._scope is None else self._scope.name.removesuffix("/") + "/"

    @property
    def trainable_variables(self) -> list[Variable]:
        """The trainable variables that it has made."""
        return self._own(GraphKeys.TRAINABLE_VARIABLES)

    @property
    def global_variables(self) -> list[Variable]:
        """The global variables that it has made."""
        return self._own(GraphKeys.GLOBAL_VARIABLES)

    @property
    def local_variables(self) -> list[Variable]:
        """The local variables that it has made."""
        return self._own(GraphKeys.LOCAL_VARIABLES)

    @property
    def variables(self) -> list[Variable]:
        """The global and the local variables that it has made."""
        return self.global_variables + self.local_variables

    @property
    def non_trainable_variables(self) -> list[Variable]:
        """Its global variables that are not trainable."""
        trainable = set(self.trainable_variables)
        return [variable for variable in self.global_variables if variable not in trainable]

    var_scope = variable_scope
    weights = variables
    trainable_weights = trainable_variables
    non_trainable_weights = non_trainable_variables

    def _checkpoint_children(self) -> dict[str, Variable]:
        scope = self.variable_scope_name or ""
        return {variable.op.name.removeprefix(scope): variable for variable in self.variables}

    def _own(self, key: str) -> list[Variable]:
        return get_collection(key, self.variable_scope_name) if self._has_variables else []


def make_template(
    name_: str,
    func_: Function,
    create_scope_now_: bool = False,
    unique_name_: str | None = None,
    custom_getter_: Function | None = None,
    **kwargs: Any,
) -> Template:
    """Wraps `func_`, with `kwargs` bound, so that all its calls share their variables.

    The scope is `unique_name_`, or else `name_` made unique. It lies inside the scope of the first
    call or, with `create_scope_now_`, inside the current one.
    """
    func = functools.partial(func_, **kwargs) if kwargs else func_
    return Template(name_, func, create_scope_now_, unique_name_, custom_getter_)
