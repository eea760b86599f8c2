"""The inputs and outputs of an exported model."""

from __future__ import annotations

import abc
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from headrace import _lazy, dtypes
from headrace._array import SparseTensor, placeholder
from headrace._framework import Tensor, TensorShape
from headrace._input.parsing import parse_example
from headrace._variables import Variable
from headrace.saved_model import signature_def_utils as signatures

__all__ = [
    "ClassificationOutput",
    "ExportOutput",
    "PredictOutput",
    "RegressionOutput",
    "ServingInputReceiver",
    "TensorServingInputReceiver",
    "build_parsing_serving_input_receiver_fn",
    "build_raw_serving_input_receiver_fn",
]
__dir__ = _lazy.directory(__all__)


def _by_name(tensors: Any, default_name: str) -> dict[str, Any]:
    """A dict of tensors by name, of such a dict or of one tensor."""
    named = tensors if isinstance(tensors, dict) else {default_name: tensors}
    for name, tensor in named.items():
        if not isinstance(name, str | tuple):
            raise ValueError(f"The name of each {default_name} must be a string, not {name!r}")
        if not isinstance(tensor, Tensor | SparseTensor | Variable):
            raise ValueError(f"{name!r} must be a Tensor or a SparseTensor, not {tensor!r}")
    return {"/".join(k) if isinstance(k, tuple) else k: tensor for k, tensor in named.items()}


class _Receiver(NamedTuple):
    features: Any
    receiver_tensors: Any
    receiver_tensors_alternatives: Any


def _received(tensors: Any, alternatives: Any) -> tuple[Any, Any]:
    if not isinstance(alternatives, dict | None):
        raise ValueError(f"receiver_tensors_alternatives must be a dict, not {alternatives!r}")
    return _by_name(tensors, "input"), alternatives and {
        name: _by_name(group, "input") for name, group in alternatives.items()
    }


class ServingInputReceiver(_Receiver):
    """The tensors that a server feeds, and the dict of features that is made of them."""

    __slots__ = ()

    def __new__(
        cls, features: Any, receiver_tensors: Any, receiver_tensors_alternatives: Any = None
    ) -> ServingInputReceiver:
        received = _received(receiver_tensors, receiver_tensors_alternatives)
        return super().__new__(cls, _by_name(features, "feature"), *received)


class TensorServingInputReceiver(_Receiver):
    """A ServingInputReceiver for a model whose features are one tensor."""

    __slots__ = ()

    def __new__(
        cls, features: Any, receiver_tensors: Any, receiver_tensors_alternatives: Any = None
    ) -> TensorServingInputReceiver:
        _by_name({"features": features}, "feature")
        received = _received(receiver_tensors, receiver_tensors_alternatives)
        return super().__new__(cls, features, *received)


def build_parsing_serving_input_receiver_fn(
    feature_spec: Mapping[str, Any], default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    """A function that receives a batch of serialized Examples, and parses them."""

    def receive() -> ServingInputReceiver:
        examples = placeholder(dtypes.string, [default_batch_size], "input_example_tensor")
        return ServingInputReceiver(parse_example(examples, feature_spec), {"examples": examples})

    return receive


def build_raw_serving_input_receiver_fn(
    features: Mapping[str, Tensor], default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    """A function that receives tensors like these, but for the size of their batch."""

    def like(tensor: Tensor) -> Tensor:
        shape = TensorShape([default_batch_size]).concatenate(tensor.shape[1:])
        return placeholder(tensor.dtype, shape, tensor.op.name)

    def receive() -> ServingInputReceiver:
        placeholders = {name: like(tensor) for name, tensor in features.items()}
        return ServingInputReceiver(placeholders, placeholders)

    return receive


class ExportOutput(abc.ABC):
    """Something that an exported model can be asked for."""

    @abc.abstractmethod
    def as_signature_def(self, receiver_tensors: Mapping[str, Any]) -> Any:
        """The SignatureDef from these inputs, or ValueError if they do not suit this output."""


class PredictOutput(ExportOutput):
    """Any tensors, by name."""

    def __init__(self, outputs: Any) -> None:
        self.outputs = _by_name(outputs, "output")

    def as_signature_def(self, receiver_tensors: Mapping[str, Any]) -> Any:
        return signatures.predict_signature_def(receiver_tensors, self.outputs)


class RegressionOutput(ExportOutput):
    """A number for each serialized Example."""

    def __init__(self, value: Tensor) -> None:
        if not (isinstance(value, Tensor) and value.dtype.is_floating):
            raise ValueError(f"The value of a regression must be a float Tensor, not {value!r}")
        self.value = value

    def as_signature_def(self, receiver_tensors: Mapping[str, Any]) -> Any:
        return signatures.regression_signature_def(_examples(receiver_tensors), self.value)


class ClassificationOutput(ExportOutput):
    """Scores, the names of classes, or both, for each serialized Example."""

    def __init__(self, scores: Tensor | None = None, classes: Tensor | None = None) -> None:
        if scores is None and classes is None:
            raise ValueError("At least one of scores and classes must be set")
        if not (scores is None or (isinstance(scores, Tensor) and scores.dtype.is_floating)):
            raise ValueError(f"scores must be a float Tensor, not {scores!r}")
        if not (classes is None or getattr(classes, "dtype", None) is dtypes.string):
            raise ValueError(f"classes must be a string Tensor, not {classes!r}")
        self.scores = scores
        self.classes = classes

    def as_signature_def(self, receiver_tensors: Mapping[str, Any]) -> Any:
        examples = _examples(receiver_tensors)
        return signatures.classification_signature_def(examples, self.classes, self.scores)


def _examples(receiver_tensors: Mapping[str, Any]) -> Any:
    if len(receiver_tensors) != 1:
        raise ValueError(f"The input must be a single string Tensor, not {receiver_tensors}")
    return next(iter(receiver_tensors.values()))
