"""What the layers that come with the library have in common."""

import inspect
from collections.abc import Callable
from typing import Any

import headrace as tf
from headrace._variables.initializers import Ones, Zeros
from headrace._variables.scope import of_default_graph
from headrace.layers import _by_name
from headrace.layers._base import Layer

ZEROS, ONES = Zeros(), Ones()


class StockLayer(Layer):
    """A layer that keeps each argument of `__init__` under the same name."""

    def get_config(self) -> dict[str, Any]:
        names = inspect.signature(type(self)).parameters
        own = {
            name: _by_name.described(getattr(self, name)) for name in names if name in vars(self)
        }
        return super().get_config() | own

    def _plan_weight(self, role: str, initializer: Any, regularizer: Any, constraint: Any) -> None:
        """Keeps how a variable is to be made, as `kernel_initializer` and the like."""
        if constraint is not None and not callable(constraint):
            raise ValueError(f"{role}_constraint must be a function, not {constraint!r}")
        setattr(self, f"{role}_initializer", _by_name.initializer(initializer))
        setattr(self, f"{role}_regularizer", _by_name.regularizer(regularizer))
        setattr(self, f"{role}_constraint", constraint)

    def _planned_weight(self, role: str, shape: Any, name: str = "", dtype: Any = None) -> Any:
        kinds = ("initializer", "regularizer", "constraint")
        plan = {kind: getattr(self, f"{role}_{kind}") for kind in kinds}
        return self.add_weight(name or role, shape, dtype, **plan)


def training_flag(training: Any) -> Any:
    """`training` or, for None, the graph's placeholder for it, which is false unless it is fed."""
    if training is not None:
        return training
    with tf.name_scope(None), tf.init_scope():
        return of_default_graph(
            "__learning_phase",
            lambda: tf.placeholder_with_default(False, (), "keras_learning_phase"),
        )


def as_function(kind: type[Layer], name: str) -> Callable[..., Any]:
    """A function that makes a layer of this kind, and applies it to `inputs`.

    It takes the arguments of the class and, if the layer has variables, `reuse`. Its `name` is then
    that of their scope, as it stands.
    """
    own = [p for p in inspect.signature(kind).parameters.values() if p.kind != p.VAR_KEYWORD]
    has_variables = any(parameter.name == "trainable" for parameter in own)
    ordinary = inspect.Parameter.POSITIONAL_OR_KEYWORD
    last = [inspect.Parameter("reuse", ordinary, default=None)] if has_variables else []
    signature = inspect.Signature([inspect.Parameter("inputs", ordinary), *own, *last])

    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            arguments = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise TypeError(f"{name}() {error}") from None
        inputs = arguments.pop("inputs")
        if has_variables:
            arguments.update(_scope=arguments.get("name"), _reuse=arguments.pop("reuse", None))
        return kind(**arguments)(inputs)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"Applies a new `{kind.__name__}` to `inputs`.\n\n{inspect.getdoc(kind)}"
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function
