"""tf.Variable: what the two kinds of variable share."""

import enum
import inspect
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NoReturn

from headrace import _protos, dtypes
from headrace._control_flow import cond
from headrace._framework import (
    DType,
    Graph,
    GraphKeys,
    Operand,
    Operation,
    Tensor,
    TensorLike,
    TensorShape,
    add_to_collections,
    get_default_graph,
    get_default_session,
    init_scope,
    name_scope,
    outside_functions,
    register_tensor_conversion_function,
)
from headrace._framework.scoped_names import is_in_scope, prepend_name_scope, strip_name_scope
from headrace._variables.scatters import Scatters


class VariableSynchronization(enum.Enum):
    """When the replicas of a distributed variable are brought together."""

    AUTO = 0
    NONE = 1
    ON_WRITE = 2
    ON_READ = 3


class VariableAggregation(enum.Enum):
    """How the replicas of a distributed variable are brought together."""

    NONE = 0
    SUM = 1
    MEAN = 2
    ONLY_FIRST_REPLICA = 3


class _VariableType(type):
    """Makes `Variable(...)` give a variable of either kind, or whatever a creator returns."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is not Variable:
            return super().__call__(*args, **kwargs)
        from headrace._variables.creation import create_variable

        if args:
            kwargs = _SIGNATURE.bind(None, *args, **kwargs).arguments
            del kwargs["self"]
        return create_variable(**(_DEFAULTS | kwargs))


class SaveSliceInfo:
    """Where in a larger variable, which a checkpoint holds as `full_name`, a part belongs."""

    def __init__(
        self,
        full_name: str | None = None,
        full_shape: Sequence[int] = (),
        var_offset: Sequence[int] = (),
        var_shape: Sequence[int] = (),
        save_slice_info_def: Any = None,
        import_scope: str | None = None,
    ) -> None:
        if (proto := save_slice_info_def) is not None:
            full_name = prepend_name_scope(proto.full_name, import_scope)
            full_shape, var_offset, var_shape = map(
                list, (proto.full_shape, proto.var_offset, proto.var_shape)
            )
        self.full_name = full_name
        self.full_shape = full_shape
        self.var_offset = var_offset
        self.var_shape = var_shape

    @property
    def spec(self) -> str:
        """The full shape, and then the offset and length on each axis: "5 3 0,2:0,3"."""
        spans = zip(self.var_offset, self.var_shape, strict=True)
        return " ".join([*map(str, self.full_shape), ":".join(f"{a},{n}" for a, n in spans)])

    def to_proto(self, export_scope: str | None = None) -> Any:
        """A SaveSliceInfoDef, or None if the variable lies outside `export_scope`."""
        name = self.full_name or ""
        if not is_in_scope(name, export_scope):
            return None
        return _protos.SaveSliceInfoDef(
            full_name=strip_name_scope(name, export_scope),
            full_shape=map(int, self.full_shape),
            var_offset=map(int, self.var_offset),
            var_shape=map(int, self.var_shape),
        )


class Variable(Operand, Scatters, metaclass=_VariableType):
    """A tensor that a session keeps from one run to the next.

    `initial_value` is a value, or a function that makes one, which `initializer` assigns. The
    variable joins `collections`, by default the global variables. An optimizer passes each new
    value through `constraint`. `expected_shape` has no effect, as in TensorFlow 1.15.

    A ref variable, the default, is read when its consumer runs. With `use_resource=True` each use
    adds a read of its own, which control dependencies can order.
    """

    # The variable's own node has this one output: a ref or a handle.
    _variable: Tensor
    _initializer: Operation
    _save_slice_info: SaveSliceInfo | None = None

    def __init__(
        self,
        initial_value: TensorLike = None,
        trainable: bool | None = None,
        collections: Collection[str] | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: Any = None,
        dtype: Any = None,
        expected_shape: Any = None,
        import_scope: str | None = None,
        constraint: Callable[[Any], TensorLike] | None = None,
        use_resource: bool | None = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        shape: Any = None,
    ) -> None:
        if variable_def is not None:
            if initial_value is not None:
                raise ValueError("variable_def and initial_value are mutually exclusive.")
            self._read_proto(variable_def, import_scope)
            return
        if initial_value is None:
            raise ValueError("initial_value must be specified.")
        if not isinstance(collections, list | tuple | set | None):
            raise ValueError(f"collections must be a list, tuple or set, not {collections!r}")
        if constraint is not None and not callable(constraint):
            raise ValueError(f"The `constraint` argument must be callable, but is {constraint!r}")
        self._constraint = constraint
        self._synchronization = VariableSynchronization(synchronization or 0)
        self._aggregation = VariableAggregation(aggregation or 0)
        read_on_sync = self._synchronization is VariableSynchronization.ON_READ
        self._trainable = not read_on_sync if trainable is None else trainable
        keys = [GraphKeys.GLOBAL_VARIABLES] if collections is None else list(collections)
        if self._trainable:
            keys.append(GraphKeys.TRAINABLE_VARIABLES)

        inputs = [] if callable(initial_value) else [initial_value]
        with outside_functions(), name_scope(name, "Variable", inputs) as scope, init_scope():
            self._initial_value = self._convert_initial_value(initial_value, dtype, scope)
            if self._initial_value.op._is_in_control_flow():
                raise ValueError(
                    f"The initial value of the variable {scope.rstrip('/')} comes from inside a "
                    "conditional. Pass a function that makes it instead."
                )
            self._build(scope, shape, validate_shape, caching_device)
            add_to_collections(keys, self)

    @property
    def name(self) -> str:
        """The name of the variable's tensor, such as "weights:0"."""
        return self._variable.name

    @property
    def op(self) -> Operation:
        """The operation that stands for the variable."""
        return self._variable.op

    @property
    def graph(self) -> Graph:
        """The graph that the variable belongs to."""
        return self._variable.graph

    @property
    def device(self) -> str:
        """The device that was asked for."""
        return self._variable.device

    @property
    def dtype(self) -> DType:
        """The type of the elements: for a ref variable, a ref type."""
        raise NotImplementedError

    @property
    def shape(self) -> TensorShape:
        """What is known of the shape."""
        raise NotImplementedError

    @property
    def initial_value(self) -> Tensor:
        """The tensor that `initializer` assigns."""
        return self._initial_value

    @property
    def initializer(self) -> Operation:
        """The operation that gives the variable its first value."""
        return self._initializer

    @property
    def trainable(self) -> bool:
        """Whether optimizers update it by default."""
        return self._trainable

    @property
    def constraint(self) -> Callable[[Any], TensorLike] | None:
        """The function that an optimizer applies after each update."""
        return self._constraint

    @property
    def synchronization(self) -> VariableSynchronization:
        """As given. It matters only to replicated variables."""
        return self._synchronization

    @property
    def aggregation(self) -> VariableAggregation:
        """As given. It matters only to replicated variables."""
        return self._aggregation

    def get_shape(self) -> TensorShape:
        """The same as `shape`."""
        return self.shape

    def set_shape(self, shape: Any) -> None:
        """Adds to what is known of a ref variable's shape."""
        raise NotImplementedError("The shape of a resource variable cannot be refined")

    def value(self) -> Tensor:
        """The tensor that operations use in place of the variable."""
        raise NotImplementedError

    def read_value(self) -> Tensor:
        """A new read, on the current device and after the current control dependencies."""
        raise NotImplementedError

    def sparse_read(self, indices: TensorLike, name: str | None = None) -> Tensor:
        """Some rows of a resource variable, without reading the rest."""
        raise AttributeError("Only a resource variable has sparse_read: use gather")

    def gather_nd(self, indices: TensorLike, name: str | None = None) -> Tensor:
        """Some slices of a resource variable, without reading the rest."""
        raise AttributeError("Only a resource variable has this method: use tf.gather_nd")

    def initialized_value(self) -> Tensor:
        """The current value or, before there is one, the initial value."""
        with self.graph.as_default(), init_scope():
            value: Tensor = cond(
                self._is_initialized(), self.read_value, lambda: self._initial_value
            )
            return value

    def eval(self, session: Any = None) -> Any:
        """The value in `session`, or else in the default session."""
        return self._as_graph_element().eval(session=session)

    def load(self, value: Any, session: Any = None) -> None:
        """Sets the value in `session`, or else in the default session, adding no operation."""
        session = session or get_default_session()
        if session is None:
            raise ValueError("Variable.load needs a session, and there is no default one")
        session.run(self.initializer, {self.initializer.inputs[1]: value})

    def assign(
        self,
        value: TensorLike,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """Sets the value. Yields the new one or, without `read_value`, is just an operation."""
        return self._write("Assign", value, use_locking, name, read_value)

    def assign_add(
        self,
        delta: TensorLike,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """Adds `delta` to the value. Otherwise like `assign`."""
        return self._write("AssignAdd", delta, use_locking, name, read_value)

    def assign_sub(
        self,
        delta: TensorLike,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """Subtracts `delta` from the value. Otherwise like `assign`."""
        return self._write("AssignSub", delta, use_locking, name, read_value)

    def count_up_to(self, limit: int) -> Tensor:
        """Yields an integer scalar and then adds one, or raises OutOfRangeError at `limit`."""
        raise NotImplementedError

    def to_proto(self, export_scope: str | None = None) -> Any:
        """A VariableDef, or None if the variable lies outside `export_scope`."""
        if not is_in_scope(self._variable.name, export_scope):
            return None

        def name_of(element: Tensor | Operation | None) -> str:
            return "" if element is None else strip_name_scope(element.name, export_scope)

        part = self._save_slice_info
        return _protos.VariableDef(
            variable_name=name_of(self._variable),
            initializer_name=name_of(self._initializer),
            snapshot_name=name_of(self._first_read()),
            initial_value_name=name_of(self._initial_value),
            save_slice_info_def=part and part.to_proto(export_scope),
            is_resource=self._variable.dtype == dtypes.resource,
            trainable=bool(self._trainable),
            synchronization=self._synchronization.value,
            aggregation=self._aggregation.value,
        )

    @staticmethod
    def from_proto(variable_def: Any, import_scope: str | None = None) -> "Variable":
        """The variable whose nodes a VariableDef names in the default graph. It adds none."""
        from headrace._variables.creation import _create_plain

        return _create_plain(variable_def=variable_def, import_scope=import_scope)

    def _read_proto(self, proto: Any, import_scope: str | None) -> None:
        def find(name: str) -> Any:
            return get_default_graph().as_graph_element(prepend_name_scope(name, import_scope))

        self._variable = find(proto.variable_name)
        self._initializer = find(proto.initializer_name)
        # Files from before TensorFlow 1.4 do not name the initial value.
        self._initial_value = (
            find(proto.initial_value_name)
            if proto.initial_value_name
            else self._initializer.inputs[1]
        )
        self._constraint = None
        self._trainable = proto.trainable
        self._synchronization = VariableSynchronization(proto.synchronization)
        self._aggregation = VariableAggregation(proto.aggregation)
        if proto.HasField("save_slice_info_def"):
            self._save_slice_info = SaveSliceInfo(
                save_slice_info_def=proto.save_slice_info_def, import_scope=import_scope
            )
        self._adopt(find(proto.snapshot_name))

    def __iter__(self) -> Iterator[NoReturn]:
        # Python would otherwise iterate through __getitem__, without end.
        raise TypeError("'Variable' object is not iterable.")

    def __repr__(self) -> str:
        return f"<tf.Variable '{self.name}' shape={self.shape} dtype={self.dtype.name}>"

    @property
    def _shared_name(self) -> str:
        """The name without ":0", which hand-written optimizers use to name their own variables."""
        return self._variable.op.name

    def _set_save_slice_info(self, save_slice_info: SaveSliceInfo) -> None:
        self._save_slice_info = save_slice_info

    SaveSliceInfo = SaveSliceInfo

    # What each kind defines.

    def _convert_initial_value(self, value: TensorLike, dtype: Any, scope: str) -> Tensor:
        raise NotImplementedError

    def _build(self, scope: str, shape: Any, validate_shape: bool, caching_device: Any) -> None:
        """Adds the variable's node, its initializer and its first read."""
        raise NotImplementedError

    def _first_read(self) -> Tensor:
        """The read that `_build` added, which a VariableDef names."""
        raise NotImplementedError

    def _adopt(self, first_read: Tensor) -> None:
        """In place of `_build`, for a variable whose nodes exist."""
        raise NotImplementedError

    def _write(
        self, op_type: str, value: TensorLike, use_locking: bool, name: str | None, read: bool
    ) -> Any:
        raise NotImplementedError

    def _write_slice(self, where: dict[str, Any], value: TensorLike, name: str) -> Any:
        raise NotImplementedError

    def _is_initialized(self) -> Tensor:
        raise NotImplementedError

    def _as_graph_element(self) -> Tensor:
        """What a session fetches or feeds for the variable."""
        raise NotImplementedError

    def _as_tensor(self, as_ref: bool) -> Tensor:
        raise NotImplementedError


_SIGNATURE = inspect.signature(Variable.__init__)
_DEFAULTS = {name: each.default for name, each in _SIGNATURE.parameters.items() if name != "self"}


def _variable_to_tensor(
    variable: Variable, dtype: DType | None = None, name: str | None = None, as_ref: bool = False
) -> Tensor:
    if dtype is not None and not dtype.is_compatible_with(variable.dtype):
        raise ValueError(
            f"Cannot convert the variable {variable.name}, of type {variable.dtype.name}, "
            f"to {dtype.name}"
        )
    return variable._as_tensor(as_ref)


register_tensor_conversion_function(Variable, _variable_to_tensor)
