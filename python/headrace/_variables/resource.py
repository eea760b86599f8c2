"""Resource variables, whose node yields a handle that reads and writes take."""

import contextlib
from collections.abc import Iterator
from typing import Any, NoReturn

from headrace import raw_ops
from headrace._framework import (
    DType,
    Operation,
    Tensor,
    TensorLike,
    TensorShape,
    as_shape,
    colocate_with,
    control_dependencies,
    convert_to_tensor,
    device,
    name_scope,
)
from headrace._variables.initial_values import built_for, guarded
from headrace._variables.variable import Variable


class ResourceVariable(Variable):
    """Each use adds a read, which sees the writes that are ordered before it and no others."""

    @property
    def handle(self) -> Tensor:
        """The tensor through which operations reach the variable."""
        return self._variable

    @property
    def dtype(self) -> DType:
        return self._initial_value.dtype.base_dtype

    @property
    def shape(self) -> TensorShape:
        return self._shape

    def value(self) -> Tensor:
        if self._cached is not None:
            return self._cached
        with self._on_own_device():
            return self._read()

    def read_value(self) -> Tensor:
        with self.graph.as_default():
            with name_scope("Read"), device(self.device):
                value = self._read()
            here: Tensor = raw_ops.Identity(input=value)
            return here

    def sparse_read(self, indices: TensorLike, name: str | None = None) -> Tensor:
        return self._gather("Gather", indices, name)

    def gather_nd(self, indices: TensorLike, name: str | None = None) -> Tensor:
        return self._gather("GatherNd", indices, name)

    def count_up_to(self, limit: int) -> Tensor:
        with self._writing():
            count: Tensor = raw_ops.ResourceCountUpTo(
                resource=self.handle, limit=limit, T=self.dtype
            )
            return count

    def _gather(self, op_type: str, indices: TensorLike, name: str | None) -> Tensor:
        with name_scope(name, op_type, [self]) as scope:
            gather = getattr(raw_ops, f"Resource{op_type}")
            found = gather(resource=self.handle, indices=indices, dtype=self.dtype, name=scope)
        here: Tensor = raw_ops.Identity(input=found)
        return here

    def _read(self) -> Tensor:
        value: Tensor = raw_ops.ReadVariableOp(resource=self.handle, dtype=self.dtype)
        if value.graph is not self.graph:  # a function knows nothing of a handle that it captures
            value.set_shape(self.shape)
        return value

    @contextlib.contextmanager
    def _on_own_device(self) -> Iterator[None]:
        with self.graph.colocate_with(None, ignore_existing=True), self.graph.device(self.device):
            yield

    def _convert_initial_value(self, value: TensorLike, dtype: Any, scope: str) -> Tensor:
        return built_for(scope, value if callable(value) else lambda: value, dtype)

    def _build(self, scope: str, shape: Any, validate_shape: bool, caching_device: Any) -> None:
        self._shape: TensorShape = self._initial_value.shape if shape is None else as_shape(shape)
        self._variable = raw_ops.VarHandleOp(
            dtype=self.dtype, shape=self._shape, shared_name=scope[:-1], name=scope
        )
        with name_scope("IsInitialized"):
            self._is_initialized()
        with name_scope("Assign") as name, self._on_own_device():
            value = guarded(self._initial_value, scope)
            self._initializer = raw_ops.AssignVariableOp(
                resource=self.handle, value=value, name=name
            )
        self._cached: Tensor | None = None
        with name_scope("Read"):
            with device(self.device):
                self._fetched = self._read()
            if caching_device is not None:
                with colocate_with(None, ignore_existing=True), device(caching_device):
                    self._cached = raw_ops.Identity(input=self._fetched)

    def _first_read(self) -> Tensor:
        return self._fetched if self._cached is None else self._cached

    def _adopt(self, first_read: Tensor) -> None:
        self._shape = as_shape(self.handle.op.get_attr("shape"))
        is_cached = first_read.op.type == "Identity"
        self._cached = first_read if is_cached else None
        self._fetched = first_read.op.inputs[0] if is_cached else first_read

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        """A scope for a write, which must not overtake the cached read."""
        cached = [] if self._cached is None else [self._cached]
        with self.graph.as_default(), control_dependencies(cached):
            yield

    def _write(
        self, op_type: str, value: TensorLike, use_locking: bool, name: str | None, read: bool
    ) -> Any:
        with self._writing():
            value = convert_to_tensor(value, self.dtype)
            write = getattr(raw_ops, f"{op_type}VariableOp")
            written = write(resource=self.handle, value=value, name=name)
            return _WrittenVariable(self, written) if read else written

    def _scatter(
        self, op_type: str, indices: TensorLike, updates: TensorLike, locks: bool, name: str | None
    ) -> Any:
        target = {"ref" if "Nd" in op_type else "resource": self.handle}
        with self._writing():
            updates = convert_to_tensor(updates, self.dtype)
            write = getattr(raw_ops, f"Resource{op_type}")
            return _WrittenVariable(
                self, write(**target, indices=indices, updates=updates, name=name)
            )

    def _write_slice(self, where: dict[str, Any], value: TensorLike, name: str) -> Any:
        with self._writing():
            value = convert_to_tensor(value, self.dtype)
            write = raw_ops.ResourceStridedSliceAssign
            return _WrittenVariable(self, write(ref=self.handle, value=value, **where, name=name))

    def _is_initialized(self) -> Tensor:
        initialized: Tensor = raw_ops.VarIsInitializedOp(resource=self.handle)
        return initialized

    def _as_graph_element(self) -> Tensor:
        return self._fetched

    def _as_tensor(self, as_ref: bool) -> Tensor:
        return self.value()

    def __bool__(self) -> bool:
        return bool(self._fetched)

    def _refuse_in_place(self, other: TensorLike) -> NoReturn:
        raise RuntimeError(
            "An in-place operator would not change the variable: use assign, assign_add or "
            "assign_sub, or write `x = variable + y` for a new tensor"
        )

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = _refuse_in_place


class _WrittenVariable(ResourceVariable):
    """The result of a write: the same variable, but every use of it comes after that write."""

    def __init__(self, variable: ResourceVariable, write: Operation) -> None:
        vars(self).update(vars(variable))
        self._after = write
        self._cached = None
        self._fetched = self._read()

    @property
    def name(self) -> str:
        return self._after.name

    @property
    def op(self) -> Operation:
        return self._after

    def _gather(self, op_type: str, indices: TensorLike, name: str | None) -> Tensor:
        with self.graph.as_default(), control_dependencies([self._after]):
            return super()._gather(op_type, indices, name)

    def _read(self) -> Tensor:
        with self.graph.as_default(), control_dependencies([self._after]):
            return super()._read()

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        with super()._writing(), control_dependencies([self._after]):
            yield
