"""What a Saver saves: objects that give named tensors, and take them back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from headrace import raw_ops
from headrace._array import identity, reshape
from headrace._framework import DType, Tensor, colocate_with, device
from headrace._framework.device_spec import DeviceSpec
from headrace._variables.partitioned import PartitionedVariable
from headrace._variables.resource import ResourceVariable
from headrace._variables.variable import Variable

_VARIABLE_OPS = {"Variable", "VariableV2", "VarHandleOp", "ReadVariableOp"}


def host_of(device_name: str) -> str:
    """The first CPU of the task that has the device."""
    spec = DeviceSpec.from_string(device_name)
    return spec.replace(device_type="CPU", device_index=0).to_string()


class SaveSpec:
    """A tensor to save under `name`, or a function that makes one of `dtype`."""

    def __init__(
        self,
        tensor: Tensor | Callable[[], Tensor],
        slice_spec: str,
        name: str,
        dtype: DType | None = None,
    ) -> None:
        self._tensor = tensor
        self.slice_spec = slice_spec
        self.name = name
        self.dtype = (dtype or self.tensor.dtype).base_dtype

    @property
    def tensor(self) -> Tensor:
        """The value to save."""
        return self._tensor() if callable(self._tensor) else self._tensor


class SaveableObject:
    """Some state in a checkpoint. A subclass defines `restore`."""

    def __init__(self, op: Any, specs: Sequence[SaveSpec], name: str) -> None:
        self.op = op
        self.specs = specs
        self.name = name

    def restore(self, restored_tensors: Sequence[Tensor], restored_shapes: Any) -> Any:
        """An operation that sets the state from a tensor for each of `specs`."""
        raise NotImplementedError(f"{type(self).__name__} does not define restore")


class _RefSaveable(SaveableObject):
    def __init__(self, ref: Tensor, value: Tensor, slice_spec: str, name: str) -> None:
        super().__init__(ref, [SaveSpec(value, slice_spec, name)], name)

    def restore(self, restored_tensors: Sequence[Tensor], restored_shapes: Any) -> Any:
        (value,) = restored_tensors
        if restored_shapes is not None:
            value = reshape(value, restored_shapes[0])
        validate = restored_shapes is None and self.op.shape.is_fully_defined()
        with colocate_with(self.op):
            return raw_ops.Assign(ref=self.op, value=value, validate_shape=validate)


class _ResourceSaveable(SaveableObject):
    def __init__(self, variable: Tensor | ResourceVariable, slice_spec: str, name: str) -> None:
        """`variable` may also be the tensor that reads one."""
        if isinstance(variable, Tensor):
            self._handle = variable.op.inputs[0]
            spec = SaveSpec(variable, slice_spec, name)
        else:
            self._handle = variable.handle
            spec = SaveSpec(lambda: _read_to_host(variable), slice_spec, name, variable.dtype)
        super().__init__(variable, [spec], name)

    def restore(self, restored_tensors: Sequence[Tensor], restored_shapes: Any) -> Any:
        (value,) = restored_tensors
        if restored_shapes is not None:
            value = reshape(value, restored_shapes[0])
        with device(self._handle.device):
            return raw_ops.AssignVariableOp(resource=self._handle, value=identity(value))


def _read_to_host(variable: ResourceVariable) -> Tensor:
    with device(variable.device):
        value = variable.read_value()
        with device("/device:CPU:0"):
            copy: Tensor = identity(value)
            return copy


def variable_saveable(variable: Variable | Tensor, name: str) -> SaveableObject:
    """What saves a variable under `name`. A part of a larger one is saved as its slice."""
    part = getattr(variable, "_save_slice_info", None)
    slice_spec = part.spec if part else ""
    if isinstance(variable, ResourceVariable):
        return _ResourceSaveable(variable, slice_spec, name)
    if isinstance(variable, Variable):
        ref = variable._as_graph_element()
        return _RefSaveable(ref, variable.value() if part else ref, slice_spec, name)
    if variable.op.type == "ReadVariableOp":
        return _ResourceSaveable(variable, "", name)
    return _RefSaveable(variable, variable, "", name)


def _checked(item: Any) -> Any:
    """A variable, its tensor or a saveable object, for anything that stands for one."""
    item = getattr(item, "_saveable", item)
    if isinstance(item, Variable | SaveableObject):
        return item
    if isinstance(item, Tensor) and item.op.type in _VARIABLE_OPS and item.dtype.name != "resource":
        return item
    raise TypeError(f"Variable to save is not a Variable: {item!r}")


def op_list_to_dict(op_list: Iterable[Any]) -> dict[str, Any]:
    """Variables and saveable objects by the names that they have in a checkpoint."""
    if not isinstance(op_list, list | tuple | set):
        raise TypeError(f"Variables to save should be passed in a dict or a list: {op_list!r}")
    by_name: dict[str, Any] = {}
    for given in op_list:
        for item in given if isinstance(given, PartitionedVariable) else [_checked(given)]:
            part = getattr(item, "_save_slice_info", None)
            if part:
                name = part.full_name
            elif isinstance(item, SaveableObject):
                name = item.name
            else:
                name = (item.op.inputs[0] if item.op.type == "ReadVariableOp" else item).op.name
            if name in by_name and not (part and isinstance(by_name[name], list)):
                raise ValueError(f"At least two variables have the same name: {name}")
            by_name[name] = [*by_name.get(name, ()), item] if part else item
    return by_name


def _saveables_for(name: str, given: Any) -> Iterator[SaveableObject]:
    if not isinstance(name, str):
        raise TypeError(f"The names to save under must be strings, but one is {name!r}")
    if not isinstance(given, list | tuple | PartitionedVariable):
        item = _checked(given)
        if isinstance(item, Variable):  # By itself, even a part is saved as a whole tensor.
            item = item._as_graph_element()
        yield item if isinstance(item, SaveableObject) else variable_saveable(item, name)
        return
    parts = [getattr(item, "_save_slice_info", None) for item in given]
    if len({part and part.full_name for part in parts}) > 1 or not all(parts):
        raise ValueError(f"Slices must all be slices of the same variable: {given!r}")
    for item in given:
        yield variable_saveable(item, name)


def as_saveables(var_list: Any) -> list[SaveableObject]:
    """The saveable objects for a list of variables, or a dict of them, in the order of names."""
    by_name = var_list if isinstance(var_list, Mapping) else op_list_to_dict(var_list)
    saveables: dict[int, SaveableObject] = {}
    for name in sorted(by_name, key=str):
        for saveable in _saveables_for(name, by_name[name]):
            state = saveable if saveable.op is None else saveable.op
            if id(state) in saveables:
                raise ValueError(f"The same saveable will be restored with two names: {name}")
            saveables[id(state)] = saveable
    return list(saveables.values())
