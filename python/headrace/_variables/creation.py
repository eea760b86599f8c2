"""What `tf.Variable(...)` does: it asks the creators that are open, and then chooses a kind."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

from headrace._variables.ref import RefVariable
from headrace._variables.resource import ResourceVariable
from headrace._variables.scope import Function, get_variable_scope, open_scopes
from headrace._variables.variable import Variable

_resources_by_default = False


def enable_resource_variables() -> None:
    """Makes variables of the resource kind unless they, or their scope, ask for the other."""
    global _resources_by_default
    _resources_by_default = True


def disable_resource_variables() -> None:
    """Makes variables of the ref kind unless they, or their scope, ask for the other."""
    global _resources_by_default
    _resources_by_default = False


def resource_variables_enabled() -> bool:
    """Whether variables are of the resource kind by default."""
    return _resources_by_default


@contextlib.contextmanager
def variable_creator_scope(variable_creator: Function) -> Iterator[None]:
    """A context in which `variable_creator(next_creator, **arguments)` makes the variables."""
    creators = open_scopes().creators
    creators.append(variable_creator)
    try:
        yield
    finally:
        creators.pop()


def create_variable(**arguments: Any) -> Any:
    """Passes all the arguments of `tf.Variable` through the creators, innermost first."""
    create: Function = _create_plain
    for creator in open_scopes().creators:
        create = functools.partial(creator, create)
    return create(**arguments)


def _create_plain(use_resource: bool | None = None, **arguments: Any) -> Variable:
    if arguments.get("variable_def") is not None:
        use_resource = arguments["variable_def"].is_resource
    if use_resource is None:
        use_resource = get_variable_scope().use_resource
    if use_resource is None:
        use_resource = _resources_by_default
    return (ResourceVariable if use_resource else RefVariable)(**arguments)
