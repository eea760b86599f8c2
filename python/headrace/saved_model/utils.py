"""TensorInfos, by which a signature names its tensors."""

from __future__ import annotations

from typing import Any

from headrace import SparseTensor, _lazy, _protos, dtypes
from headrace._framework import Graph, Tensor, get_default_graph
from headrace._framework.scoped_names import prepend_name_scope

__all__ = ["build_tensor_info", "get_tensor_from_tensor_info"]
__dir__ = _lazy.directory(__all__)

_SPARSE_PARTS = ("indices", "values", "dense_shape")


def build_tensor_info(tensor: Any) -> Any:
    """The TensorInfo of a tensor, a variable or a SparseTensor."""
    info = _protos.TensorInfo(
        dtype=dtypes.as_dtype(tensor.dtype).as_datatype_enum,
        tensor_shape=tensor.get_shape().as_proto(),
    )
    if isinstance(tensor, SparseTensor):
        for part in _SPARSE_PARTS:
            setattr(info.coo_sparse, f"{part}_tensor_name", getattr(tensor, part).name)
    else:
        info.name = tensor.name
    return info


def get_tensor_from_tensor_info(
    tensor_info: Any, graph: Graph | None = None, import_scope: str | None = None
) -> Tensor | SparseTensor:
    """The tensor that a TensorInfo names, in a graph that was loaded under `import_scope`."""

    def find(name: str) -> Tensor:
        scoped = prepend_name_scope(name, import_scope)
        return (graph or get_default_graph()).get_tensor_by_name(scoped)

    encoding = tensor_info.WhichOneof("encoding")
    if encoding == "name":
        return find(tensor_info.name)
    if encoding != "coo_sparse":
        raise ValueError(f"Invalid TensorInfo.encoding: {encoding}")
    names = [getattr(tensor_info.coo_sparse, f"{part}_tensor_name") for part in _SPARSE_PARTS]
    return SparseTensor(*map(find, names))
