"""Batches of examples that are alike, such as sequences of about one length."""

from collections.abc import Sequence
from typing import Any

import headrace as tf
from headrace._framework import TensorLike
from headrace._input.components import as_list
from headrace._input.producers import fullness_name, summarize_fullness


def _for_each(value: Any, count: int, name: str) -> list[Any]:
    if not isinstance(value, list | tuple):
        return [value] * count
    if len(value) != count:
        raise ValueError(f"{name} needs an element for each of {count} buckets, not {len(value)}")
    return list(value)


def _flat(tensors: Any) -> list[Any]:
    return [tensors[k] for k in sorted(tensors)] if isinstance(tensors, dict) else list(tensors)


def _arranged_like(tensors: Any, flat: list[Any]) -> Any:
    return dict(zip(sorted(tensors), flat, strict=True)) if isinstance(tensors, dict) else flat


def _enqueue_if(is_wanted: Any, queue: Any, example: list[Any]) -> Any:
    return tf.cond(is_wanted, lambda: queue.enqueue(example), tf.no_op)


def bucket(
    tensors: Any,
    which_bucket: TensorLike,
    batch_size: Any,
    num_buckets: int,
    num_threads: int = 1,
    capacity: int = 32,
    bucket_capacities: Any = None,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    keep_input: TensorLike = True,
    shared_name: str | None = None,
    name: str | None = None,
) -> tuple[Any, Any]:
    """The number of a bucket, and a batch of the examples that `which_bucket` sent there.

    Each bucket is a queue, from which a thread moves batches to one more queue of `capacity`.
    """
    sizes = _for_each(batch_size, num_buckets, "batch_size")
    rooms = _for_each(bucket_capacities or capacity, num_buckets, "bucket_capacities")
    with tf.name_scope(name, "bucket", _flat(tensors)):
        example = [tf.convert_to_tensor(x) for x in _flat(tensors)]
        dtypes = [x.dtype.base_dtype for x in example]
        given = [None] * len(example) if shapes is None else shapes
        shapes = [x.shape.merge_with(shape) for x, shape in zip(example, given, strict=True)]
        if not (dynamic_pad or all(shape.is_fully_defined() for shape in shapes)):
            raise ValueError(f"All shapes must be fully defined, or else dynamic_pad set: {shapes}")
        known = [tf.get_static_value(tf.convert_to_tensor(n, name="batch_size")) for n in sizes]
        is_fixed = all(n == known[0] for n in known) and not allow_smaller_final_batch
        rows = tf.TensorShape([known[0] if is_fixed else None])

        def queue(label: str, room: int, dtypes: list[Any], shapes: list[Any]) -> Any:
            is_known = all(shape.is_fully_defined() for shape in shapes)
            kind = tf.FIFOQueue if is_known else tf.PaddingFIFOQueue
            shared = shared_name and f"{shared_name}_{label}"
            return kind(room, dtypes, shapes, shared_name=shared, name=label)

        buckets = [queue(f"bucket_queue_{i}", n, dtypes, shapes) for i, n in enumerate(rooms)]
        batch_shapes = [tf.TensorShape([]), *map(rows.concatenate, shapes)]
        ready = queue("top_queue", capacity, [tf.int32, *dtypes], batch_shapes)

        keep = tf.convert_to_tensor(keep_input, tf.bool)
        number = which_bucket if tf.get_static_value(keep) else tf.where(keep, which_bucket, -1)
        enqueues = [_enqueue_if(tf.equal(number, i), q, example) for i, q in enumerate(buckets)]
        sort = tf.group(enqueues, name="group_enqueues")
        takers = [q.dequeue_up_to if allow_smaller_final_batch else q.dequeue_many for q in buckets]
        moves = [ready.enqueue([i, *as_list(take(sizes[i]))]) for i, take in enumerate(takers)]
        tf.train.add_queue_runner(tf.train.QueueRunner(ready, moves))
        close, cancel = (tf.group([q.close(now) for q in buckets]) for now in (False, True))
        tf.train.add_queue_runner(
            tf.train.QueueRunner(buckets[0], [sort] * num_threads, close, cancel)
        )
        for each in buckets:
            tf.summary.scalar(f"{each.name}/size", tf.cast(each.size(), tf.float32))
        summarize_fullness(fullness_name(capacity), ready.size(), capacity)
        number, *batch = ready.dequeue(name="dequeue_top")
    is_single = len(batch) == 1 and not isinstance(tensors, dict)
    return number, batch[0] if is_single else _arranged_like(tensors, batch)


def bucket_by_sequence_length(
    input_length: TensorLike,
    tensors: Any,
    batch_size: Any,
    bucket_boundaries: Sequence[int],
    num_threads: int = 1,
    capacity: int = 32,
    bucket_capacities: Any = None,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    keep_input: TensorLike = True,
    shared_name: str | None = None,
    name: str | None = None,
) -> tuple[Any, Any]:
    """The lengths and the tensors of a batch whose lengths lie between two boundaries."""
    edges = [tf.int32.min, *bucket_boundaries, tf.int32.max]
    if len(edges) == 2 or edges != sorted(set(edges)):
        raise ValueError(f"bucket_boundaries must be increasing and not empty: {bucket_boundaries}")
    with tf.name_scope(name, "bucket_by_sequence_length", [input_length, *_flat(tensors)]):
        length = tf.convert_to_tensor(input_length, tf.int32, name="input_length")
        fits = tf.less_equal(edges[:-1], length) & (length < edges[1:])
        _, (lengths, *batch) = bucket(
            [length, *_flat(tensors)],
            tf.cast(tf.reduce_min(tf.where(fits)), tf.int32),
            batch_size,
            len(edges) - 1,
            num_threads,
            capacity,
            bucket_capacities,
            None if shapes is None else [[], *shapes],
            dynamic_pad,
            allow_smaller_final_batch,
            keep_input,
            shared_name,
        )
    return lengths, _arranged_like(tensors, batch)
