"""SignatureDefs: the inputs and outputs that a graph offers, by name."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from headrace import _lazy, _protos, dtypes
from headrace._framework import DType, Tensor
from headrace.saved_model import signature_constants as names
from headrace.saved_model.utils import build_tensor_info

__all__ = [
    "build_signature_def",
    "classification_signature_def",
    "is_valid_signature",
    "predict_signature_def",
    "regression_signature_def",
]
__dir__ = _lazy.directory(__all__)

# The outputs that each method of serialized Examples may have. It needs at least one.
_OUTPUT_TYPES = {
    names.REGRESS_METHOD_NAME: {names.REGRESS_OUTPUTS: dtypes.float32},
    names.CLASSIFY_METHOD_NAME: {
        names.CLASSIFY_OUTPUT_CLASSES: dtypes.string,
        names.CLASSIFY_OUTPUT_SCORES: dtypes.float32,
    },
}


def build_signature_def(
    inputs: Mapping[str, Any] | None = None,
    outputs: Mapping[str, Any] | None = None,
    method_name: str | None = None,
) -> Any:
    """A SignatureDef of the TensorInfos in `inputs` and `outputs`."""
    return _protos.SignatureDef(
        inputs=dict(inputs or {}), outputs=dict(outputs or {}), method_name=method_name
    )


def predict_signature_def(inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> Any:
    """The signature of a graph that maps any tensors to any others."""
    for role, tensors in (("inputs", inputs), ("outputs", outputs)):
        if not tensors:
            raise ValueError(f"Prediction {role} cannot be None or empty.")
    return build_signature_def(_infos(inputs), _infos(outputs), names.PREDICT_METHOD_NAME)


def regression_signature_def(examples: Tensor, predictions: Tensor) -> Any:
    """The signature of a graph that maps serialized Examples to floats."""
    outputs = {names.REGRESS_OUTPUTS: predictions}
    return _example_signature(names.REGRESS_METHOD_NAME, examples, outputs)


def classification_signature_def(
    examples: Tensor, classes: Tensor | None, scores: Tensor | None
) -> Any:
    """The signature of a graph that maps serialized Examples to class names, scores or both."""
    outputs = {names.CLASSIFY_OUTPUT_CLASSES: classes, names.CLASSIFY_OUTPUT_SCORES: scores}
    return _example_signature(names.CLASSIFY_METHOD_NAME, examples, outputs)


def is_valid_signature(signature_def: Any) -> bool:
    """Whether TensorFlow Serving would take the signature."""
    if signature_def is None or not (signature_def.inputs and signature_def.outputs):
        return False
    if signature_def.method_name == names.PREDICT_METHOD_NAME:
        return True
    expected = _OUTPUT_TYPES.get(signature_def.method_name, {})
    return _fit(signature_def.inputs, {names.CLASSIFY_INPUTS: dtypes.string}) and _fit(
        signature_def.outputs, expected
    )


def _infos(tensors: Mapping[str, Any]) -> dict[str, Any]:
    return {key: build_tensor_info(tensor) for key, tensor in tensors.items()}


def _fit(infos: Mapping[str, Any], types: Mapping[str, DType]) -> bool:
    return all(key in types and infos[key].dtype == types[key].as_datatype_enum for key in infos)


def _example_signature(method: str, examples: Any, outputs: Mapping[str, Any]) -> Any:
    if not isinstance(examples, Tensor) or examples.dtype != dtypes.string:
        raise ValueError(f"The examples must be a string Tensor, not {examples!r}")
    given = {key: tensor for key, tensor in outputs.items() if tensor is not None}
    if not given:
        raise ValueError(f"The {' and '.join(outputs)} of a signature cannot be None")
    for key, tensor in given.items():
        if tensor.dtype != (expected := _OUTPUT_TYPES[method][key]):
            raise ValueError(f"The {key} must be a {expected.name} Tensor, not {tensor!r}")
    return build_signature_def(_infos({names.CLASSIFY_INPUTS: examples}), _infos(given), method)
