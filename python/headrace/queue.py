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
    constant_value,
    convert_to_tensor,
    name_scope,
)
from headrace._input.components import Components, describe
from headrace.dtypes import int64
from headrace.random import get_seed

__all__ = ["FIFOQueue", "PaddingFIFOQueue", "PriorityQueue", "QueueBase", "RandomShuffleQueue"]
__dir__ = _lazy.directory(__all__)


class QueueBase(Components):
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
        super().__init__(dtypes, shapes, names)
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

    def enqueue(self, vals: Any, name: str | None = None) -> Operation:
        """An op that adds one element, waiting for room. It is cancelled if the queue is closed."""
        return self._add(raw_ops.QueueEnqueueV2, vals, name, "enqueue", batch_axes=0)

    def enqueue_many(self, vals: Any, name: str | None = None) -> Operation:
        """An op that adds an element for each row of the components, waiting for room."""
        return self._add(raw_ops.QueueEnqueueManyV2, vals, name, "EnqueueMany", batch_axes=1)

    def dequeue(self, name: str | None = None) -> Any:
        """The next element, once there is one. A closed, empty queue raises OutOfRangeError."""
        values = self._remove(raw_ops.QueueDequeueV2, name, "Dequeue")
        return self._element(values)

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

    def _element(self, values: list[Tensor], batch: Sequence[int | None] = ()) -> Any:
        element = super()._element(values, batch)
        return values[0] if len(values) == 1 and not self._names else element

    def _create(
        self, op: Callable[..., Tensor], dtypes: Any, shapes: Any, names: Any, **attrs: Any
    ) -> None:
        dtypes, shapes, names = describe(dtypes, shapes, names)
        handle = op(component_types=dtypes, shapes=shapes, **attrs)
        QueueBase.__init__(self, dtypes, shapes, names, handle)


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
        name: str | None = "fifo_queue",
    ) -> None:
        attrs = {"capacity": capacity, "shared_name": shared_name, "name": name}
        self._create(raw_ops.FIFOQueueV2, dtypes, shapes, names, **attrs)


class PaddingFIFOQueue(QueueBase):
    """A FIFO queue whose shapes may have unknown sizes.

    A batch pads those to the largest among its elements, with zeros or empty strings.
    """

    def __init__(
        self,
        capacity: int | None,
        dtypes: Any,
        shapes: Any,
        names: str | Sequence[str] | None = None,
        shared_name: str | None = None,
        name: str = "padding_fifo_queue",
    ) -> None:
        if not isinstance(shapes, list | tuple) or any(
            shape is None or isinstance(shape, int) for shape in shapes
        ):
            raise ValueError(f"A padding queue needs a list of shapes, not {shapes!r}")
        attrs = {"capacity": capacity, "shared_name": shared_name, "name": name}
        self._create(raw_ops.PaddingFIFOQueueV2, dtypes, shapes, names, **attrs)


class RandomShuffleQueue(QueueBase):
    """A queue that gives its elements in a random order.

    Until it is closed, a dequeue waits rather than leave fewer than `min_after_dequeue` behind.
    """

    def __init__(
        self,
        capacity: int | None,
        min_after_dequeue: int,
        dtypes: Any,
        shapes: Any = None,
        names: str | Sequence[str] | None = None,
        seed: int | None = None,
        shared_name: str | None = None,
        name: str = "random_shuffle_queue",
    ) -> None:
        first, second = get_seed(seed)
        if first is not None and seed is None and shared_name is not None:
            # Every graph that shares the queue must agree, wherever the op lies in each.
            import hashlib

            digest = hashlib.md5(f"{first}{shared_name}".encode(), usedforsecurity=False).digest()
            second = int.from_bytes(digest[:4], "big") % 2**31
        self._create(
            raw_ops.RandomShuffleQueueV2,
            dtypes,
            shapes,
            names,
            capacity=capacity,
            min_after_dequeue=min_after_dequeue,
            seed=first,
            seed2=second,
            shared_name=shared_name,
            name=name,
        )


class PriorityQueue(QueueBase):
    """A queue that gives the element with the least priority first.

    The priority is an int64 scalar, which comes before the components that `types` describes.
    """

    def __init__(
        self,
        capacity: int | None,
        types: Any,
        shapes: Any = None,
        names: str | Sequence[str] | None = None,
        shared_name: str | None = None,
        name: str = "priority_queue",
    ) -> None:
        types, shapes, names = describe(types, shapes, names)
        handle = raw_ops.PriorityQueueV2(
            component_types=types,
            shapes=shapes or [],
            capacity=capacity,
            shared_name=shared_name,
            name=name,
        )
        super().__init__([int64, *types], shapes and [(), *shapes], names, handle)
