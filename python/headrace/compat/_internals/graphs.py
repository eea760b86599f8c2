"""Small functions of `framework.ops` and `control_flow_ops`."""

from __future__ import annotations

import itertools
from typing import Any

from headrace import _lazy, raw_ops
from headrace._framework import TensorLike, convert_to_tensor, get_default_graph, name_scope

__all__ = ["get_name_scope", "switch", "uid"]
__dir__ = _lazy.directory(__all__)

uid = itertools.count(1).__next__


def get_name_scope() -> str:
    """Return the default graph's current name scope."""
    return get_default_graph().get_name_scope()


def switch(data: TensorLike, pred: TensorLike, dtype: Any = None, name: str | None = None) -> Any:
    """Two tensors, of which `data` reaches the first if `pred` is false, and else the second."""
    with name_scope(name, "Switch", [data, pred]) as scope:
        data = convert_to_tensor(data, dtype, "data")
        return raw_ops.Switch(data=data, pred=convert_to_tensor(pred, name="pred"), name=scope)
