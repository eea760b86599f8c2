"""The edges of a graph."""

from __future__ import annotations

from types import FunctionType
from typing import TYPE_CHECKING, Any, NoReturn

from headrace import dtypes, errors
from headrace._framework.operand import Operand, Symbolic
from headrace._framework.stacks import session_for
from headrace._framework.tensor_shape import TensorShape, as_shape

if TYPE_CHECKING:
    from headrace._framework.graph import Graph
    from headrace._framework.operation import Operation

__all__ = ["Tensor", "is_tensor"]


class OperatorNotAllowedInGraphError(TypeError):
    """Python asked a symbolic tensor for a value."""


class Tensor(Operand):
    """One output of an operation. It holds no data: a session computes its value."""

    OVERLOADABLE_OPERATORS = frozenset(
        {
            name
            for name, member in vars(Operand).items()
            if name[:2] == "__" and isinstance(member, FunctionType)
        }
        | {"__eq__", "__ne__"}
    )

    def __init__(self, op: Operation, value_index: int, dtype: Any) -> None:
        self._op = op
        self._graph: Graph = op._graph
        self._dtype = dtypes.as_dtype(dtype)
        # How the bindings name a tensor.
        self._output: tuple[int, int] = (op._index, value_index)

    @property
    def op(self) -> Operation:
        """The operation that computes this tensor."""
        return self._op

    @property
    def value_index(self) -> int:
        """Which of its operation's outputs this is."""
        return self._output[1]

    @property
    def graph(self) -> Graph:
        """The graph that this tensor is in."""
        return self._graph

    @property
    def name(self) -> str:
        """The name of its operation, a colon and `value_index`."""
        return f"{self._op.name}:{self._output[1]}"

    @property
    def device(self) -> str:
        """The device that was asked for its operation."""
        return self._op.device

    @property
    def dtype(self) -> dtypes.DType:
        """The type of the elements."""
        return self._dtype

    @property
    def shape(self) -> TensorShape:
        """What is known of the shape before the graph runs."""
        return TensorShape._of(self._graph._handle.shape(self._output))

    def get_shape(self) -> TensorShape:
        """Return `shape`."""
        return self.shape

    # TensorFlow keeps these four private, but research code calls them.

    @property
    def _shape(self) -> TensorShape:
        return self.shape

    def _shape_tuple(self) -> tuple[int | None, ...] | None:
        return self.shape._sizes

    def _shape_as_list(self) -> list[int | None] | None:
        shape = self.shape
        return shape.as_list() if shape else None

    def _rank(self) -> int | None:
        return self.shape.rank

    def set_shape(self, shape: Any) -> None:
        """Add to what is known of the shape. Raises ValueError if the two disagree."""
        try:
            self._graph._handle.refine_shape(self._output, as_shape(shape)._sizes)
        except errors.InvalidArgumentError as error:
            raise ValueError(f"Cannot set the shape of {self.name!r}: {error.message}") from None

    def consumers(self) -> list[Operation]:
        """Return the operations that take this tensor, once for each input that it is."""
        return self._graph._operations_at(self._graph._handle.consumers(self._output))

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        """Compute the value in `session`, or else in the default one."""
        return session_for(self._graph, session, self.name).run(self, feed_dict)

    def _refusal(self, use: str) -> TypeError:
        return OperatorNotAllowedInGraphError(
            f"The symbolic tensor {self.name!r} has no value until a session runs it, so {use}"
        )

    def __bool__(self) -> bool:
        raise self._refusal("it is neither true nor false. Use `is not None`, or `tf.cond`.")

    def __iter__(self) -> NoReturn:
        raise self._refusal("it cannot be iterated over. Use `tf.unstack`.")

    def __len__(self) -> NoReturn:
        raise TypeError(f"The symbolic tensor {self.name!r} has no len(). Use its shape.")

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        raise NotImplementedError(f"Cannot convert the symbolic tensor {self.name!r} to an array")

    def __copy__(self) -> Tensor:
        return self

    def __str__(self) -> str:
        shape = f", shape={self.shape}" if self.shape else ""
        device = f", device={self.device}" if self.device else ""
        return f'Tensor("{self.name}"{shape}, dtype={self._dtype.name}{device})'

    def __repr__(self) -> str:
        return f"<tf.Tensor '{self.name}' shape={self.shape} dtype={self._dtype.name}>"


def is_tensor(x: object) -> bool:
    """Whether `x` is a dense or sparse tensor, or a variable."""
    return isinstance(x, Symbolic)
