"""Conditionals, assertions and the ordering of operations."""

from headrace._control_flow.assertions import Assert, assert_equal
from headrace._control_flow.conditionals import cond
from headrace._control_flow.loops import while_loop
from headrace._control_flow.ordering import group, no_op, tuple
from headrace._control_flow.ordering import with_dependencies as with_dependencies
from headrace._control_flow.tensor_array import TensorArray

__all__ = ["Assert", "TensorArray", "assert_equal", "cond", "group", "no_op", "tuple", "while_loop"]
