"""TensorFlow's switches between its versions. Only TensorFlow 1's side of each exists here."""

__all__ = [
    "control_flow_v2_enabled",
    "disable_control_flow_v2",
    "disable_eager_execution",
    "disable_tensor_equality",
    "disable_v2_behavior",
    "disable_v2_tensorshape",
    "executing_eagerly",
]


def executing_eagerly() -> bool:
    """Return False: operations always join a graph."""
    return False


def control_flow_v2_enabled() -> bool:
    """Return False: loops and conditionals are made of Switch and Merge."""
    return False


def disable_v2_behavior() -> None:
    """Ask for TensorFlow 1's behaviour, which is always in force."""


disable_control_flow_v2 = disable_v2_behavior
disable_eager_execution = disable_v2_behavior
disable_tensor_equality = disable_v2_behavior
disable_v2_tensorshape = disable_v2_behavior
