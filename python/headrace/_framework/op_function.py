"""Calling an op by its signature in the registry."""

from __future__ import annotations

import collections
import contextlib
import keyword
from collections.abc import Sequence
from typing import Any, NamedTuple

from headrace import dtypes
from headrace._framework import attrs
from headrace._framework.conversion import convert_to_tensor
from headrace._framework.defaults import graph_of
from headrace._framework.graph import Graph
from headrace._framework.operand import Symbolic
from headrace._framework.operation import Operation
from headrace._framework.scope_state import user_line
from headrace._framework.stacks import stacks
from headrace._framework.tensor import Tensor
from headrace.dtypes import DType

# Where TensorFlow's Python spells a parameter differently from the op's signature.
_AXIS_SPELLINGS = ("reduction_indices", "split_dim", "squeeze_dims")
_OTHER_SPELLINGS = {
    ("ExpandDims", "dim"): "axis",
    ("ReduceJoin", "reduction_indices"): "reduction_indices",
    ("Select", "t"): "x",
    ("Select", "e"): "y",
    ("Where", "input"): "condition",
}


def _keyword(op_type: str, name: str) -> str:
    usual = "axis" if name in _AXIS_SPELLINGS else name + "_" if keyword.iskeyword(name) else name
    return _OTHER_SPELLINGS.get((op_type, name), usual)


class _Arg(NamedTuple):
    """An input or an output: an HR_ArgDef."""

    name: str
    dtype: int  # zero if an attribute gives it
    type_attr: str
    number_attr: str
    type_list_attr: str
    is_ref: bool


class _Attr(NamedTuple):
    """An attribute: an HR_AttrDef."""

    name: str
    kind: int
    is_list: bool
    has_default: bool
    default_type: int  # zero if there is none
    allowed_types: int  # one bit for each dtype; zero allows any


class _Call:
    """The node that one call is putting together."""

    __slots__ = ("attrs", "graph", "inputs", "name", "refs", "types")

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph = graph
        self.name = name
        self.inputs: list[tuple[int, int]] = []
        self.refs: list[Tensor] = []  # the inputs that are taken as refs
        self.attrs: list[attrs.Attr] = []
        self.types: dict[str, DType] = {}  # the type attributes that inputs have settled


def _result_type(op_type: str, fields: list[str]) -> Any:
    return collections.namedtuple(op_type, fields, rename=True) if len(fields) > 1 else None


class OpFunction:
    """Adds one op to a graph, after converting its arguments and checking their dtypes."""

    def __init__(
        self,
        op_type: str,
        inputs: Sequence[tuple[Any, ...]],
        outputs: Sequence[tuple[Any, ...]],
        attr_defs: Sequence[tuple[Any, ...]],
    ) -> None:
        self.__name__ = self._type = op_type
        self._inputs = [(_keyword(op_type, arg[0]), _Arg(*arg)) for arg in inputs]
        self._outputs = [_Arg(*arg) for arg in outputs]
        self._attrs = {attr[0]: _Attr(*attr) for attr in attr_defs}
        implied = {
            name
            for _, arg in self._inputs
            for name in (arg.type_attr, arg.number_attr, arg.type_list_attr)
        }
        self._free_attrs = [
            (_keyword(op_type, name), attr)
            for name, attr in self._attrs.items()
            if name not in implied
        ]
        self._keywords = {key for key, _ in (*self._inputs, *self._free_attrs)}
        self._required = self._keywords - {
            key for key, attr in self._free_attrs if attr.has_default
        }
        self._result_type = _result_type(op_type, [arg.name for arg in self._outputs])

    def __call__(self, *, name: str | None = None, **given: Any) -> Any:
        graph = graph_of(self._input_values(given))
        call = _Call(graph, graph._new_node_name(self._type if name is None else name))
        for key, arg in self._inputs:
            if arg.number_attr or arg.type_list_attr:
                self._add_list(call, arg, given[key])
            else:
                self._add_input(call, arg, arg.name, given[key])
        for key, attr in self._free_attrs:
            self._add_attr(call, key, attr, given.get(key))
        if not call.refs:
            return self._result(graph._add_op(self._type, call.name, call.inputs, call.attrs))
        with contextlib.ExitStack() as scopes:  # a ref cannot leave its variable's device
            for ref in call.refs:
                scopes.enter_context(graph.colocate_with(ref))
            return self._result(graph._add_op(self._type, call.name, call.inputs, call.attrs))

    @property
    def keywords(self) -> list[str]:
        """The keywords, with those that must be given first, and `name` last."""
        keys = [key for key, _ in (*self._inputs, *self._free_attrs)]
        return [*sorted(keys, key=lambda key: key not in self._required), "name"]

    def _input_values(self, given: dict[str, Any]) -> list[Any]:
        """Check the keywords, and return the inputs with their lists flattened."""
        if not self._required <= given.keys():
            raise TypeError(f"{self._type} needs the argument {min(self._required - set(given))!r}")
        if not self._keywords.issuperset(given):
            raise TypeError(f"{self._type} takes no argument {min(set(given) - self._keywords)!r}")
        values: list[Any] = []
        for key, arg in self._inputs:
            if not (arg.number_attr or arg.type_list_attr):
                values.append(given[key])
            elif isinstance(given[key], (list, tuple)):
                values += given[key]
            else:
                raise self._type_error(f"input {key!r} must be a list, not {given[key]!r}")
        return values

    def _add_input(
        self, call: _Call, arg: _Arg, name: str, value: Any, hint: DType | None = None
    ) -> Tensor:
        expected = DType(arg.dtype) if arg.dtype else call.types.get(arg.type_attr)
        if isinstance(value, Tensor):
            tensor = value
        else:
            tensor = self._to_tensor(call, name, arg, value, expected or hint)
        if tensor._graph is not call.graph and call.graph.building_function:
            tensor = call.graph._capture(tensor)
        self._check(call.graph, arg, tensor, expected)
        if arg.type_attr:
            call.types[arg.type_attr] = tensor._dtype._base
        if arg.is_ref:
            call.refs.append(tensor)
        call.inputs.append(tensor._output)
        return tensor

    def _add_list(self, call: _Call, arg: _Arg, values: Sequence[Any]) -> None:
        """Add a list's tensors, and the attribute that tells the engine where the list ends."""
        hint = None
        if arg.number_attr:
            hint = next((value.dtype for value in values if isinstance(value, Tensor)), None)
        types = [
            self._add_input(call, arg, f"{arg.name}_{i}", value, hint)._dtype._base._number
            for i, value in enumerate(values)
        ]
        attr: attrs.Attr = (arg.type_list_attr, attrs.TYPE, types)
        if arg.number_attr:
            attr = (arg.number_attr, attrs.INT, len(types))
        if any(earlier[0] == attr[0] and earlier != attr for earlier in call.attrs):
            raise ValueError(self._message(f"input {arg.name!r} must match the list before it"))
        call.attrs.append(attr)

    def _to_tensor(
        self, call: _Call, name: str, arg: _Arg, value: Any, dtype: DType | None
    ) -> Tensor:
        """Convert a value inside the name scope of the node that will take it."""
        preferred = self._attrs[arg.type_attr].default_type if arg.type_attr else 0
        if isinstance(value, Symbolic):
            dtype, preferred = None, 0  # a mismatch is reported as it is for a tensor
        state = call.graph._state
        outer_prefix, state.prefix = state.prefix, call.name + "/"
        stacks.graphs.append(call.graph)
        try:
            return convert_to_tensor(
                value, dtype and dtype.base_dtype, name, preferred or None, as_ref=arg.is_ref
            )
        except TypeError as error:
            raise self._type_error(f"input {arg.name!r}: {error}") from None
        except ValueError as error:
            raise ValueError(self._message(f"input {arg.name!r}: {error}")) from None
        finally:
            stacks.graphs.pop()
            state.prefix = outer_prefix

    def _check(self, graph: Graph, arg: _Arg, tensor: Tensor, expected: DType | None) -> None:
        dtype = tensor._dtype._base
        if tensor._graph is not graph:
            raise ValueError(self._message(f"input {arg.name!r} is from another graph: {tensor!r}"))
        if arg.is_ref and tensor._dtype is dtype:
            raise self._type_error(f"input {arg.name!r} must be a variable, not {tensor!r}")
        if expected is None:
            self._check_allowed(
                self._attrs[arg.type_attr or arg.type_list_attr], arg.name, dtype._number
            )
        elif dtype is not expected:
            why = " to match the inputs before it" if arg.type_attr else ""
            raise self._type_error(
                f"input {arg.name!r} must be {expected.name}{why}, but is {tensor!r}"
            )

    def _check_allowed(self, attr: _Attr, parameter: str, number: int) -> None:
        if attr.allowed_types and not attr.allowed_types >> number & 1:
            allowed = [DType(n).name for n in dtypes._TABLE if attr.allowed_types >> n & 1]
            raise self._type_error(
                f"{parameter!r} is {DType(number).name}, but must be one of {', '.join(allowed)}"
            )

    def _add_attr(self, call: _Call, key: str, attr: _Attr, value: Any) -> None:
        if attr.name == "container" and not value:
            value = call.graph._state.container
        if value is None and attr.has_default:
            return
        try:
            value = attrs.from_python(attr.kind, attr.is_list, value)
        except TypeError as error:
            raise self._type_error(f"attribute {key!r}: {error}") from None
        except ValueError as error:
            raise ValueError(self._message(f"attribute {key!r}: {error}")) from None
        if attr.kind == attrs.TYPE:
            for number in value if attr.is_list else [value]:
                self._check_allowed(attr, key, number)
        call.attrs.append((attr.name, attr.kind, value))

    def _result(self, op: Operation) -> Any:
        if not op._outputs:
            return op
        if self._result_type is None:
            arg = self._outputs[0]
            return op.outputs if arg.number_attr or arg.type_list_attr else op._outputs[0]
        remaining = iter(op._outputs)
        fields: list[Any] = []
        for arg in self._outputs:
            if arg.number_attr:
                fields.append([next(remaining) for _ in range(op.get_attr(arg.number_attr))])
            elif arg.type_list_attr:
                fields.append([next(remaining) for _ in op.get_attr(arg.type_list_attr)])
            else:
                fields.append(next(remaining))
        return self._result_type(*fields)

    def _message(self, problem: str) -> str:
        return f"{self._type}: {problem} (at {user_line()})"

    def _type_error(self, problem: str) -> TypeError:
        return TypeError(self._message(problem))

    def __repr__(self) -> str:
        return f"<op {self._type}({', '.join(self.keywords)})>"
