"""The base class of layers, which make their variables on first use and then share them."""

from __future__ import annotations

import collections
import copy
import functools
import inspect
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from headrace import _array, _variables, dtypes
from headrace._framework import (
    GraphKeys,
    Operation,
    Tensor,
    add_to_collection,
    as_dtype,
    convert_to_tensor,
    get_collection_ref,
    name_scope,
    nest,
)
from headrace._module import Module
from headrace._variables import (
    VariableAggregation,
    VariableScope,
    VariableSynchronization,
    variable_scope,
)
from headrace._variables.partitioned import PartitionedVariable
from headrace._variables.scope import default_store, of_default_graph
from headrace.layers import _by_name
from headrace.layers._input_spec import InputSpec, check_inputs
from headrace.math._casts import cast

Function = Callable[..., Any]

# Unlike in the names of modules, a digit does not end a word: Conv2DTranspose is conv2d_transpose.
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z0-9])")
# Keras takes these, to make a model's placeholders from. They change nothing in a lone layer.
_MODEL_HINTS = ("input_shape", "batch_input_shape", "batch_size", "input_dim")


class Layer(Module):
    """A function with variables. Subclasses make those in `build`, and compute in `call`.

    The first use settles the layer's variable scope, which is named after the layer and lies inside
    the scope that is open then. The keywords `_scope` and `_reuse` give a scope and its `reuse`
    instead. Without a `dtype`, the variables take that of the first input.
    """

    def __init__(
        self, trainable: bool = True, name: Any = None, dtype: Any = None, **kwargs: Any
    ) -> None:
        scope = kwargs.pop("_scope", None)
        self._reuse = kwargs.pop("_reuse", None)
        self.activity_regularizer = kwargs.pop("activity_regularizer", None)
        if unknown := [key for key in kwargs if key not in _MODEL_HINTS]:
            raise TypeError(f"Keyword argument not understood: {unknown[0]}")
        self.trainable = trainable
        self.built = False
        self.stateful = False
        self.input_spec: InputSpec | Any = None
        self._dtype = None if dtype is None else as_dtype(dtype).base_dtype.name
        self._trainable_weights: list[Any] = []
        self._non_trainable_weights: list[Any] = []
        self._weights_by_name: dict[str, Any] = {}
        # Each loss and update is kept with whether it depends on the inputs of a call.
        self._losses: list[tuple[Tensor, bool]] = []
        self._updates: list[tuple[Any, bool]] = []
        self._callable_losses: list[Function] = []
        self._set_names(name)
        self._scope: Any = None
        if scope:
            with variable_scope(scope) as self._scope:
                pass

    def _set_names(self, name: Any) -> None:
        if name and not isinstance(name, VariableScope):
            self._name = self._base_name = name
            return
        kind = _WORD_BOUNDARY.sub("_", type(self).__name__).lower()
        kind = f"private{kind}" if kind.startswith("_") else kind
        counts = of_default_graph("__layer_names", collections.Counter)
        counts[kind] += 1
        self._name = f"{kind}_{counts[kind]}"
        self._base_name = name.name if name else kind

    def _set_scope(self, scope: Any = None) -> None:
        if self._scope is None:
            scope = scope or (self._base_name if self._reuse else None)
            with variable_scope(scope, default_name=self._base_name) as self._scope:
                pass

    def _own_scope(self) -> variable_scope:
        reuse = True if self.built else self._reuse
        return variable_scope(self._scope, reuse=reuse, auxiliary_name_scope=False)

    @property
    def dtype(self) -> str | None:
        """The name of the dtype that its variables have by default."""
        return self._dtype

    @property
    def scope_name(self) -> str:
        """The name of its variable scope."""
        if self._scope is None:
            raise ValueError(f"No name available for layer scope: {self.name} is not yet used")
        return str(self._scope.name)

    @property
    def name_scope(self) -> name_scope:
        """A context that enters the name scope of its operations."""
        self._set_scope()
        return name_scope(self._scope.original_name_scope)

    @property
    def trainable_weights(self) -> list[Any]:
        """The variables from `add_weight` that are trained, which are none unless `trainable`."""
        return list(self._trainable_weights) if self.trainable else []

    @property
    def non_trainable_weights(self) -> list[Any]:
        """The other variables from `add_weight`."""
        frozen = [] if self.trainable else self._trainable_weights
        return frozen + self._non_trainable_weights

    @property
    def weights(self) -> list[Any]:
        """Its variables, with the trainable ones first."""
        return self.trainable_weights + self.non_trainable_weights

    @property
    def variables(self) -> Any:
        """The same as `weights`."""
        return self.weights

    @property
    def trainable_variables(self) -> Any:
        """The same as `trainable_weights`."""
        return self.trainable_weights

    @property
    def non_trainable_variables(self) -> list[Any]:
        """The same as `non_trainable_weights`."""
        return self.non_trainable_weights

    @property
    def losses(self) -> list[Tensor]:
        """What `add_loss` was given, and what the regularizers of its variables make of them."""
        return [loss for loss, _ in self._losses] + self._penalties()

    @property
    def updates(self) -> list[Any]:
        """What `add_update` was given, or nothing if the layer is frozen."""
        return [update for update, _ in self._updates] if self.trainable or self.stateful else []

    def build(self, input_shape: Any) -> None:
        """Makes the variables. It is called once, with the shapes of the first inputs."""
        self.built = True

    def call(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """Computes the outputs."""
        return inputs

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """Runs `call` in the layer's scope, after `build` if this is the first time."""
        self._set_scope(kwargs.pop("scope", None))
        if any(map(_is_number_or_array, nest.flatten(inputs))):
            inputs = nest.map_structure(_as_input, inputs)
        with self._own_scope() as scope, name_scope(scope.original_name_scope):
            taken = _keywords(type(self).call)
            if "scope" in taken:
                kwargs["scope"] = scope
            if not taken & {"training", "**"}:  # so that a model can tell all its layers alike
                kwargs.pop("training", None)
            check_inputs(self.input_spec, inputs, self.name)
            if not self.built:
                self._build_for(inputs)
            outputs = self.call(inputs, *args, **kwargs)
            if outputs is None:
                raise ValueError(f"The `call` method of layer {self.name} returned None")
            if self.activity_regularizer:
                self._penalize(outputs)
        collected = get_collection_ref(GraphKeys.UPDATE_OPS) if self.updates else []
        collected += [update for update in self.updates if update not in collected]
        return outputs

    def apply(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """The same as calling the layer."""
        return self(inputs, *args, **kwargs)

    def _build_for(self, inputs: Any) -> None:
        leaves = nest.flatten(inputs)
        if self._dtype is None and leaves and hasattr(leaves[0], "dtype"):
            self._dtype = as_dtype(leaves[0].dtype).base_dtype.name
        has_shapes = all(hasattr(leaf, "shape") for leaf in leaves)
        self.build(nest.map_structure(lambda leaf: leaf.shape, inputs) if has_shapes else None)
        self.built = True

    def _penalize(self, outputs: Any) -> None:
        with name_scope("ActivityRegularizer"):
            for output in nest.flatten(outputs):
                total = self.activity_regularizer(output)
                if total is not None:
                    self.add_loss(total / cast(_array.shape(output)[0], total.dtype), output)

    def add_weight(
        self,
        name: str,
        shape: Any,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Function | None = None,
        trainable: bool | None = None,
        constraint: Function | None = None,
        use_resource: bool | None = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        partitioner: Function | None = None,
        **kwargs: Any,
    ) -> Any:
        """Gets a variable in the layer's scope, as `tf.get_variable` does, and keeps it."""
        if trainable is None:
            trainable = synchronization is not VariableSynchronization.ON_READ
        trainable = trainable and self.trainable
        regularizer = _by_name.regularizer(regularizer)
        self._set_scope()
        known = len(default_store())
        with self._own_scope(), self.name_scope:
            variable = _variables.get_variable(
                name,
                () if shape is None else shape,
                as_dtype(dtype or self.dtype or dtypes.float32),
                _by_name.initializer(initializer),
                trainable=trainable,
                partitioner=partitioner,
                use_resource=use_resource,
                constraint=constraint,
                synchronization=synchronization,
                aggregation=aggregation,
                **kwargs,
            )
            if regularizer and len(default_store()) > known:  # a shared one has its loss already
                parts = variable if isinstance(variable, PartitionedVariable) else [variable]
                self.add_loss([functools.partial(_penalty, name, regularizer, v) for v in parts])
        kept = self._trainable_weights if trainable else self._non_trainable_weights
        if not any(variable is other for other in kept):
            kept.append(variable)
        self._weights_by_name[name] = variable
        return variable

    def add_variable(self, *args: Any, **kwargs: Any) -> Any:
        """The same as `add_weight`."""
        return self.add_weight(*args, **kwargs)

    def add_loss(self, losses: Any, inputs: Any = None) -> None:
        """Adds tensors, or functions that make them, to `losses` and to REGULARIZATION_LOSSES."""
        for loss in nest.flatten(losses):
            if callable(loss):
                self._callable_losses.append(loss)
                loss = loss()
            elif loss is not None:
                loss = convert_to_tensor(loss)
                self._losses.append((loss, inputs is not None))
            if loss is not None:
                add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)

    def add_update(self, updates: Any, inputs: Any = None) -> None:
        """Adds operations, or functions that make them, to `updates` and then to UPDATE_OPS."""
        for update in nest.flatten(updates):
            update = update() if callable(update) else update
            if not isinstance(update, Operation):
                update = (update if hasattr(update, "op") else convert_to_tensor(update)).op
            self._updates.append((update, inputs is not None))

    def _penalties(self) -> list[Tensor]:
        return [loss for make in self._callable_losses if (loss := make()) is not None]

    def get_losses_for(self, inputs: Any) -> list[Tensor]:
        """The losses that are computed from `inputs` or, for None, those that need no inputs."""
        return _computed_from(inputs, self._losses) + (self._penalties() if inputs is None else [])

    def get_updates_for(self, inputs: Any) -> list[Any]:
        """The updates that are computed from `inputs` or, for None, those that need no inputs."""
        return _computed_from(inputs, self._updates) if self.updates else []

    def compute_output_shape(self, input_shape: Any) -> Any:
        """The shape of the output, for an input of this shape."""
        raise NotImplementedError

    def count_params(self) -> int:
        """The number of elements in its variables."""
        if not self.built:
            raise ValueError(f"The layer {self.name} has no parameters to count until it is built")
        return sum(weight.shape.num_elements() for weight in self.weights)

    def get_weights(self) -> list[Any]:
        """The values of `weights` in the default session."""
        return [weight.eval() for weight in self.weights]

    def set_weights(self, weights: Any) -> None:
        """Gives `weights` these values in the default session."""
        own, given = [tuple(w.shape.as_list()) for w in self.weights], list(map(np.shape, weights))
        if own != given:
            raise ValueError(f"The weights of layer {self.name} have the shapes {own}, not {given}")
        for weight, value in zip(self.weights, weights, strict=True):
            weight.load(value)

    def get_config(self) -> dict[str, Any]:
        """The arguments from which `from_config` makes a layer like this one."""
        return {"name": self.name, "trainable": self.trainable, "dtype": self.dtype}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        """The layer that `get_config` describes."""
        return cls(**config)

    def _checkpoint_children(self) -> dict[str, Any]:
        """Its weights by the names that `add_weight` was given, and then its attributes."""
        lists = ("_trainable_weights", "_non_trainable_weights", "_weights_by_name")
        attributes = {name: value for name, value in vars(self).items() if name not in lists}
        return self._weights_by_name | attributes

    def __deepcopy__(self, memo: dict[int, Any]) -> Layer:
        """Copies the settings. What belongs to the graph is shared."""
        other = memo[id(self)] = copy.copy(self)
        for key, value in vars(self).items():
            for leaf in nest.flatten(value):
                if isinstance(leaf, VariableScope) or hasattr(leaf, "graph"):
                    memo[id(leaf)] = leaf
            setattr(other, key, value if key == "_callable_losses" else copy.deepcopy(value, memo))
        return other


def _is_number_or_array(value: Any) -> bool:
    return isinstance(value, np.ndarray | float | int)


def _as_input(value: Any) -> Any:
    return convert_to_tensor(value) if _is_number_or_array(value) else value


@functools.lru_cache(maxsize=256)
def _keywords(call: Function) -> frozenset[str]:
    """The names of a function's parameters, with "**" if it takes any keyword."""
    parameters = inspect.signature(call).parameters.values()
    return frozenset("**" if p.kind == p.VAR_KEYWORD else p.name for p in parameters)


def _penalty(name: str, regularizer: Function, variable: Any) -> Any:
    with name_scope(f"{name}/Regularizer"):
        return regularizer(variable)


def _computed_from(inputs: Any, entries: list[tuple[Any, bool]]) -> list[Any]:
    if inputs is None:
        return [value for value, needs_inputs in entries if not needs_inputs]
    reached: set[Operation] = set()
    pending = [op for tensor in nest.flatten(inputs) for op in tensor.consumers()]
    while pending:
        if (op := pending.pop()) not in reached:
            reached.add(op)
            pending += [consumer for output in op.outputs for consumer in output.consumers()]
    return [v for v, needs_inputs in entries if needs_inputs and getattr(v, "op", v) in reached]
