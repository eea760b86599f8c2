"""Queues, which pass tensors from one run to another."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from headrace import _lazy, raw_ops
from headrace._array import gather, stack
from headrace._framework import (
    DType,
    Operation,
    Tensor,
    TensorLike,
    TensorShape,
    as_dtype,
    as_shape,
    constant_value,
    convert_to_tensor,
    name_scope,
)

__all__ = ["FIFOQueue", "QueueBase"]
__dir__ = _lazy.directory(__all__)


class QueueBase:
    """The ops of the queue behind `queue_ref`.

    An element is a tuple of tensors, its components. It is written as a list, as a bare tensor if
    there is only one component, or as a dict if the components have names.
    """

    def __init__(
        self,
        dtypes: Sequence[DType],
        shapes: Sequence[Any] | None,
        names: Sequence[str] | None,
        queue_ref: Tensor,
    ) -> None:
        for what, given in (("shapes", shapes), ("names", names)):
            if given is not None and len(given) != len(dtypes):
                raise ValueError(f"The queue has {len(dtypes)} dtypes but {len(given)} {what}")
        self._dtypes = list(dtypes)
        self._shapes = [as_shape(s) for s in ([None] * len(dtypes) if shapes is None else shapes)]
        self._names = None if names is None else list(names)
        self._queue_ref = queue_ref

    @staticmethod
    def from_list(index: TensorLike, queues: list[QueueBase]) -> QueueBase:
        """A queue that stands for `queues[index]`, where `index` is known only in a run."""
        if not (
            isinstance(queues, list) and queues and all(isinstance(q, QueueBase) for q in queues)
        ):
            raise TypeError("queues must be a list of one or more queues")
        first = queues[0]
        if any(q.dtypes != first.dtypes or q.names != first.names for q in queues):
            raise TypeError("The queues' components must have the same dtypes and names")
        shapes = first.shapes
        for queue in queues[1:]:
            pairs = zip(shapes, queue.shapes, strict=True)
            shapes = [a.most_specific_compatible_shape(b) for a, b in pairs]
        chosen = gather(stack([q.queue_ref for q in queues]), index)
        return QueueBase(first.dtypes, shapes, first.names, chosen)

    @property
    def queue_ref(self) -> Tensor:
        """The queue's handle."""
        return self._queue_ref

    @property
    def name(self) -> str:
        """The name of the op that gives the handle."""
        return self._queue_ref.op.name

    @property
    def dtypes(self) -> list[DType]:
        """The dtype of each component."""
        return self._dtypes

    @property
    def shapes(self) -> list[TensorShape]:
        """The shape of each component."""
        return self._shapes

    @property
    def names(self) -> list[str] | None:
        """The name of each component, if they have names."""
        return self._names

    def enqueue(self, vals: Any, name: str | None = None) -> Operation:
        """An op that adds one element, waiting for room. It is cancelled if the queue is closed."""
        return self._add(raw_ops.QueueEnqueueV2, vals, name, "enqueue", batch_axes=0)

    def enqueue_many(self, vals: Any, name: str | None = None) -> Operation:
        """An op that adds an element for each row of the components, waiting for room."""
        return self._add(raw_ops.QueueEnqueueManyV2, vals, name, "EnqueueMany", batch_axes=1)

    def dequeue(self, name: str | None = None) -> Any:
        """The next element, once there is one. A closed, empty queue raises OutOfRangeError."""
        values = self._remove(raw_ops.QueueDequeueV2, name, "Dequeue")
        return self._element(values, [])

    def dequeue_many(self, n: TensorLike, name: str | None = None) -> Any:
        """The next `n` elements, stacked. A closed queue with fewer raises OutOfRangeError."""
        values = self._remove(raw_ops.QueueDequeueManyV2, name, "DequeueMany", n=n)
        count = constant_value(values[0].op.inputs[1])
        return self._element(values, [None if count is None else int(count)])

    def dequeue_up_to(self, n: TensorLike, name: str | None = None) -> Any:
        """As `dequeue_many`, but a closed queue gives what it has left, if that is anything."""
        values = self._remove(raw_ops.QueueDequeueUpToV2, name, "DequeueUpTo", n=n)
        return self._element(values, [None])

    def close(self, cancel_pending_enqueues: bool = False, name: str | None = None) -> Operation:
        """An op that ends the queue's input, after the waiting enqueues or by cancelling them."""
        op: Operation = raw_ops.QueueCloseV2(
            handle=self._queue_ref,
            cancel_pending_enqueues=cancel_pending_enqueues,
            name=name or self._op_name("Close"),
        )
        return op

    def is_closed(self, name: str | None = None) -> Tensor:
        """Whether the queue has been closed."""
        name = name or self._op_name("Is_Closed")
        closed: Tensor = raw_ops.QueueIsClosedV2(handle=self._queue_ref, name=name)
        return closed

    def size(self, name: str | None = None) -> Tensor:
        """The number of elements in the queue."""
        name = name or self._op_name("Size")
        size: Tensor = raw_ops.QueueSizeV2(handle=self._queue_ref, name=name)
        return size

    def _op_name(self, verb: str) -> str:
        return f"{self.name.rpartition('/')[2]}_{verb}"

    def _add(
        self, op: Callable[..., Operation], vals: Any, name: str | None, verb: str, batch_axes: int
    ) -> Operation:
        values = self._components(vals)
        if len(values) != len(self._dtypes):
            raise ValueError(f"{self.name} has {len(self._dtypes)} components, not {len(values)}")
        with name_scope(name, self._op_name(verb), [self._queue_ref, *values]) as scope:
            tensors = []
            for i, (value, dtype) in enumerate(zip(values, self._dtypes, strict=True)):
                tensor = convert_to_tensor(value, dtype, name=f"component_{i}")
                tensor.shape[batch_axes:].assert_is_compatible_with(self._shapes[i])
                tensors.append(tensor)
            return op(handle=self._queue_ref, components=tensors, name=scope)

    def _remove(
        self, op: Callable[..., list[Tensor]], name: str | None, verb: str, **inputs: Any
    ) -> list[Tensor]:
        name = name or self._op_name(verb)
        return op(handle=self._queue_ref, component_types=self._dtypes, name=name, **inputs)

    def _components(self, element: Any) -> list[Any]:
        if not self._names:
            if isinstance(element, dict):
                raise ValueError("Only a queue whose components have names takes a dict")
            return _as_list(element)
        if not isinstance(element, dict) or set(element) != set(self._names):
            raise ValueError(f"An element of {self.name} is a dict with the keys {self._names}")
        return [element[name] for name in self._names]

    def _element(self, values: list[Tensor], batch: list[int | None]) -> Any:
        # The engine infers these shapes itself, unless the handle is computed, as in from_list.
        for value, shape in zip(values, self._shapes, strict=True):
            value.set_shape(TensorShape(batch).concatenate(shape))
        if self._names:
            return dict(zip(self._names, values, strict=True))
        return values[0] if len(values) == 1 else list(values)


class FIFOQueue(QueueBase):
    """A first-in, first-out queue of at most `capacity` elements, or of any number if negative.

    Without `shapes`, elements may differ in shape but can only be dequeued one at a time.
    """

    def __init__(
        self,
        capacity: int | None,
        dtypes: Any,
        shapes: Any = None,
        names: str | Sequence[str] | None = None,
        shared_name: str | None = None,
        name: str = "fifo_queue",
    ) -> None:
        dtypes = [as_dtype(dtype) for dtype in _as_list(dtypes)]
        shapes = None if shapes is None else _as_shapes(shapes)
        handle = raw_ops.FIFOQueueV2(
            component_types=dtypes,
            shapes=shapes,
            capacity=capacity,
            shared_name=shared_name,
            name=name,
        )
        super().__init__(dtypes, shapes, None if names is None else _as_list(names), handle)


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _as_shapes(shapes: Any) -> list[TensorShape]:
    """A list of shapes, from that or from a single shape."""
    if not isinstance(shapes, list | tuple | TensorShape):
        raise TypeError(f"shapes must be a shape or a list of shapes, not {shapes!r}")
    if isinstance(shapes, TensorShape) or all(s is None or isinstance(s, int) for s in shapes):
        shapes = [shapes]
    return [as_shape(shape) for shape in shapes]
