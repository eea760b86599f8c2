"""Structures as the flat lists of tensors that a branch or a loop carries."""

from collections.abc import Sequence
from typing import Any

from headrace._control_flow.tensor_array import TensorArray, with_flow
from headrace._framework import Tensor, nest


def carried(structure: Any) -> list[Any]:
    """The leaves, with the parts of each sparse tensor and the flow of each TensorArray."""
    leaves = nest.flatten(structure, expand_composites=True)
    return [leaf.flow if isinstance(leaf, TensorArray) else leaf for leaf in leaves]


def rebuilt(structure: Any, tensors: Sequence[Tensor]) -> Any:
    """A structure like the given one, which carries `tensors`."""
    leaves = [
        with_flow(leaf, tensor) if isinstance(leaf, TensorArray) else tensor
        for leaf, tensor in zip(
            nest.flatten(structure, expand_composites=True), tensors, strict=True
        )
    ]
    return nest.pack_sequence_as(structure, leaves, expand_composites=True)
