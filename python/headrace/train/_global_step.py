"""The variable that counts training steps."""

from typing import Any

from headrace import dtypes
from headrace._framework import Graph, GraphKeys, Tensor, TensorLike, get_default_graph
from headrace._variables import Variable, VariableAggregation, get_variable, zeros_initializer


def assert_global_step(global_step_tensor: TensorLike) -> None:
    """Raises TypeError unless given a scalar integer variable or tensor."""
    step = global_step_tensor
    if not isinstance(step, Variable | Tensor):
        raise TypeError(f"The global step must be a Variable or a Tensor, not {step!r}")
    if not step.dtype.base_dtype.is_integer:
        raise TypeError(f"The global step must have an integer type, not {step.dtype.name}")
    if step.shape.is_fully_defined() and step.shape.ndims != 0:
        raise TypeError(f"The global step must be a scalar, but has shape {step.shape}")


def get_global_step(graph: Graph | None = None) -> Any:
    """The one member of the collection GLOBAL_STEP, or else "global_step:0", or else None."""
    graph = graph or get_default_graph()
    steps = graph.get_collection(GraphKeys.GLOBAL_STEP)
    if not steps:
        try:
            steps = [graph.get_tensor_by_name(f"{GraphKeys.GLOBAL_STEP}:0")]
        except KeyError:
            return None
    if len(steps) > 1:
        return None
    assert_global_step(steps[0])
    return steps[0]


def create_global_step(graph: Graph | None = None) -> Any:
    """Adds the global step, an int64 that starts at zero, to a graph that has none."""
    graph = graph or get_default_graph()
    if get_global_step(graph) is not None:
        raise ValueError('"global_step" already exists.')
    with graph.as_default(), graph.name_scope(None):
        return get_variable(
            GraphKeys.GLOBAL_STEP,
            [],
            dtypes.int64,
            zeros_initializer(),
            trainable=False,
            collections=[GraphKeys.GLOBAL_VARIABLES, GraphKeys.GLOBAL_STEP],
            aggregation=VariableAggregation.ONLY_FIRST_REPLICA,
        )


def get_or_create_global_step(graph: Graph | None = None) -> Any:
    """The graph's global step, which is added if there is none."""
    step = get_global_step(graph)
    return create_global_step(graph) if step is None else step


def global_step(sess: Any, global_step_tensor: TensorLike) -> int:
    """The value of the global step in a session."""
    return int(sess.run(global_step_tensor))
