"""What a layer asks of its inputs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from headrace._framework import TensorShape, as_dtype, dimension_value, nest


class InputSpec:
    """The dtype, shape or rank of one input. `axes` gives the sizes of single axes."""

    def __init__(
        self,
        dtype: Any = None,
        shape: Any = None,
        ndim: int | None = None,
        max_ndim: int | None = None,
        min_ndim: int | None = None,
        axes: Mapping[Any, Any] | None = None,
    ) -> None:
        self.dtype = None if dtype is None else as_dtype(dtype).name
        self.shape = shape
        self.ndim = ndim if shape is None else len(shape)
        self.max_ndim = max_ndim
        self.min_ndim = min_ndim
        self.axes = {int(axis): dimension_value(size) for axis, size in (axes or {}).items()}

    def __repr__(self) -> str:
        given = (f"{k}={v}" for k, v in vars(self).items() if v is not None and v != {})
        return f"InputSpec({', '.join(given)})"

    def get_config(self) -> dict[str, Any]:
        """The arguments from which `from_config` makes an equal specification."""
        return dict(vars(self))

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> InputSpec:
        """The specification that `get_config` describes."""
        return cls(**config)

    def _unmet_by(self, tensor: Any) -> str | None:
        if self.dtype is not None and tensor.dtype.base_dtype != self.dtype:
            return f"dtype={self.dtype}"
        rank = tensor.shape.ndims
        if rank is None:
            needs_rank = (self.ndim, self.min_ndim, self.max_ndim) != (None, None, None)
            return "a defined rank" if needs_rank else None
        if self.ndim not in (None, rank):
            return f"ndim={self.ndim}"
        if self.min_ndim is not None and rank < self.min_ndim:
            return f"min_ndim={self.min_ndim}"
        if self.max_ndim is not None and rank > self.max_ndim:
            return f"max_ndim={self.max_ndim}"
        for axis, size in self.axes.items():
            if not tensor.shape[axis].is_compatible_with(size):
                return f"axis {axis} of input shape to have value {size}"
        if not TensorShape(self.shape).is_compatible_with(tensor.shape):
            return f"shape={self.shape}"
        return None


def check_inputs(specs: Any, inputs: Any, layer_name: str) -> None:
    """Raises ValueError unless each of `inputs` meets its specification, if it has one."""
    if not specs:
        return
    specs, inputs = nest.flatten(specs), nest.flatten(inputs)
    if len(specs) != len(inputs):
        raise ValueError(f"Layer {layer_name} expects {len(specs)} inputs, but got {len(inputs)}")
    for i, (spec, tensor) in enumerate(zip(specs, inputs, strict=True)):
        if spec is not None and (expected := spec._unmet_by(tensor)):
            raise ValueError(
                f"Input {i} of layer {layer_name} is incompatible with the layer: expected "
                f"{expected}, but it is {tensor.dtype.name} of shape {tensor.shape}"
            )
