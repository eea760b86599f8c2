"""tf.TensorArray."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from headrace import _array, dtypes, raw_ops
from headrace._framework import (
    Operation,
    Tensor,
    TensorLike,
    TensorShape,
    colocate_with,
    control_dependencies,
    convert_to_tensor,
    device,
    get_static_value,
    name_scope,
)
from headrace.math._casts import cast_dense

__all__ = ["TensorArray", "with_flow"]


@dataclass
class _Learned:
    """What the writes have told about an array, which all its versions share."""

    element_shape: TensorShape
    first_value: Tensor | None = None


class TensorArray:
    """Tensors by index, each written once, which last for one run.

    A method that writes returns the array to go on with: its `flow` follows the write.
    """

    def __init__(
        self,
        dtype: Any,
        size: TensorLike | None = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        handle: Tensor | None = None,
        flow: Tensor | None = None,
        infer_shape: bool = True,
        element_shape: Any = None,
        colocate_with_first_write_call: bool = True,
        name: str | None = None,
    ) -> None:
        self._dtype = dtypes.as_dtype(dtype).base_dtype
        self._dynamic_size = bool(dynamic_size)
        self._infer_shape = infer_shape
        self._colocates = colocate_with_first_write_call
        self._learned = _Learned(TensorShape(element_shape))
        if handle is not None:
            if not isinstance(handle, Tensor):
                raise TypeError(f"handle must be a Tensor, but is {handle!r}")
            for_new_arrays = (size, element_shape, dynamic_size, clear_after_read)
            if tensor_array_name or any(option is not None for option in for_new_arrays):
                raise ValueError("A handle cannot be given with the options of a new TensorArray")
            if flow is None:
                raise ValueError("A handle must be given with its flow")
            self._handle, self._flow = handle, flow
            return
        if size is None:
            raise ValueError("A TensorArray needs a size or a handle")
        with name_scope(name, "TensorArray", [size, flow]) as scope, ExitStack() as placement:
            if self._colocates:
                placement.enter_context(device(None))
                placement.enter_context(colocate_with(None, ignore_existing=True))
            self._handle, self._flow = raw_ops.TensorArrayV3(
                size=size,
                dtype=self._dtype,
                element_shape=self.element_shape,
                dynamic_size=self._dynamic_size,
                clear_after_read=clear_after_read is None or clear_after_read,
                identical_element_shapes=infer_shape,
                tensor_array_name=tensor_array_name or "",
                name=scope,
            )

    @property
    def flow(self) -> Tensor:
        """A scalar that follows the writes which led to this array."""
        return self._flow

    @property
    def handle(self) -> Tensor:
        """The resource that names the array."""
        return self._handle

    @property
    def dtype(self) -> dtypes.DType:
        """The dtype of the elements."""
        return self._dtype

    @property
    def element_shape(self) -> TensorShape:
        """What is known of the shape of every element."""
        return self._learned.element_shape

    @property
    def dynamic_size(self) -> bool:
        """Whether a write past the end makes the array grow."""
        return self._dynamic_size

    def _note_element(self, shape: TensorShape) -> None:
        if not shape.is_compatible_with(self.element_shape):
            raise ValueError(f"Inconsistent shapes: saw {shape} but expected {self.element_shape}")
        if self._infer_shape:
            self._learned.element_shape = self.element_shape.merge_with(shape)

    @contextmanager
    def _beside_first(self, value: Tensor) -> Iterator[None]:
        if not self._colocates:
            yield
            return
        if self._learned.first_value is None:
            self._learned.first_value = value
        with colocate_with(self._learned.first_value):
            yield

    def _converted(self, value: TensorLike) -> Tensor:
        return convert_to_tensor(value, preferred_dtype=self._dtype, name="value")

    def identity(self) -> TensorArray:
        """The same array, behind the control dependencies that are now in force."""
        return with_flow(self, raw_ops.Identity(input=self._flow))

    def grad(self, source: str, flow: Tensor | None = None, name: str | None = None) -> TensorArray:
        """The array that adds up the gradients of the elements. Each `source` has its own."""
        flow = self._flow if flow is None else flow
        with name_scope(name, "TensorArrayGrad", [self._handle]), colocate_with(self._handle):
            handle, _ = raw_ops.TensorArrayGradV3(
                handle=self._handle, flow_in=flow, source=source, name=name
            )
            with control_dependencies([handle]):
                gradients = with_flow(self, raw_ops.Identity(input=flow, name="gradient_flow"))
        gradients._handle, gradients._colocates, gradients._dynamic_size = handle, False, False
        return gradients

    def read(self, index: TensorLike, name: str | None = None) -> Tensor:
        """The element at `index`."""
        value: Tensor = raw_ops.TensorArrayReadV3(
            handle=self._handle, index=index, flow_in=self._flow, dtype=self._dtype, name=name
        )
        value.set_shape(self.element_shape)
        return value

    def write(self, index: TensorLike, value: TensorLike, name: str | None = None) -> TensorArray:
        """The array with `value` at `index`."""
        with name_scope(name, "TensorArrayWrite", [self._handle, index, value]):
            element = self._converted(value)
            self._note_element(element.shape)
            with self._beside_first(element):
                flow = raw_ops.TensorArrayWriteV3(
                    handle=self._handle, index=index, value=element, flow_in=self._flow, name=name
                )
        return with_flow(self, flow)

    def gather(self, indices: TensorLike, name: str | None = None) -> Tensor:
        """The elements at `indices`, stacked."""
        value: Tensor = raw_ops.TensorArrayGatherV3(
            handle=self._handle,
            indices=indices,
            flow_in=self._flow,
            dtype=self._dtype,
            element_shape=self.element_shape,
            name=name,
        )
        value.set_shape(TensorShape([None]).concatenate(self.element_shape))
        return value

    def stack(self, name: str | None = None) -> Tensor:
        """All the elements, stacked."""
        with colocate_with(self._handle), name_scope(name, "TensorArrayStack", [self._handle]):
            return self.gather(_array.range(0, self.size()), name=name)

    def concat(self, name: str | None = None) -> Tensor:
        """All the elements, joined along their first axis."""
        row = self.element_shape[1:]
        value: Tensor = raw_ops.TensorArrayConcatV3(
            handle=self._handle,
            flow_in=self._flow,
            dtype=self._dtype,
            element_shape_except0=row,
            name=name,
        ).value
        value.set_shape(TensorShape([None]).concatenate(row))
        return value

    def scatter(
        self, indices: TensorLike, value: TensorLike, name: str | None = None
    ) -> TensorArray:
        """The array with the rows of `value` at `indices`."""
        with name_scope(name, "TensorArrayScatter", [self._handle, value, indices]):
            rows = self._converted(value)
            self._note_element(rows.shape[1:])
            with self._beside_first(rows):
                flow = raw_ops.TensorArrayScatterV3(
                    handle=self._handle, indices=indices, value=rows, flow_in=self._flow, name=name
                )
        return with_flow(self, flow)

    def unstack(self, value: TensorLike, name: str | None = None) -> TensorArray:
        """The array with each row of `value` at its own index."""
        with name_scope(name, "TensorArrayUnstack", [self._handle, value]):
            return self.scatter(_array.range(0, _array.shape(value)[0]), value, name=name)

    def split(self, value: TensorLike, lengths: TensorLike, name: str | None = None) -> TensorArray:
        """The array whose elements are the parts of `value` that have `lengths` rows."""
        with name_scope(name, "TensorArraySplit", [self._handle, value, lengths]):
            whole = convert_to_tensor(value, dtype=self._dtype, name="value")
            with self._beside_first(whole):
                wide = cast_dense(lengths, dtypes.int64)
                known = get_static_value(wide)
                if known is not None and known.ndim == 1 and len(set(known)) == 1:
                    self._note_element(TensorShape([int(known[0])]).concatenate(whole.shape[1:]))
                flow = raw_ops.TensorArraySplitV3(
                    handle=self._handle, value=whole, lengths=wide, flow_in=self._flow, name=name
                )
        return with_flow(self, flow)

    def size(self, name: str | None = None) -> Tensor:
        """How many elements the array has room for."""
        size: Tensor = raw_ops.TensorArraySizeV3(handle=self._handle, flow_in=self._flow, name=name)
        return size

    def close(self, name: str | None = None) -> Operation:
        """An operation after which the array cannot be used."""
        operation: Operation = raw_ops.TensorArrayCloseV3(handle=self._handle, name=name)
        return operation


def with_flow(array: TensorArray, flow: Tensor) -> TensorArray:
    """`array` as it is once `flow` has been computed."""
    later = copy.copy(array)
    later._flow = flow
    return later
