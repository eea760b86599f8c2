"""The signature of a SavedModel or of an Estimator, as a Python function."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from headrace import Graph, Session, _lazy, saved_model, train
from headrace._file_system import Path
from headrace.estimator._spec import ModeKeys

__all__ = ["from_estimator", "from_saved_model"]
__dir__ = _lazy.directory(__all__)


class Predictor:
    """Maps a dictionary of input values to one of output values."""

    def __init__(self, session: Any, inputs: Mapping[str, str], outputs: Mapping[str, str]) -> None:
        self.session = session
        self.graph = session.graph
        self.feed_tensors = {k: self.graph.get_tensor_by_name(n) for k, n in inputs.items()}
        self.fetch_tensors = {k: self.graph.get_tensor_by_name(n) for k, n in outputs.items()}

    def __call__(self, input_dict: Mapping[str, Any]) -> Any:
        if unexpected := sorted(set(input_dict) - set(self.feed_tensors)):
            raise ValueError(f"Got unexpected keys {unexpected}, not {sorted(self.feed_tensors)}")
        feed = {self.feed_tensors[k]: value for k, value in input_dict.items() if value is not None}
        return self.session.run(self.fetch_tensors, feed)

    def __repr__(self) -> str:
        return f"Predictor with feed tensors {self.feed_tensors} and fetches {self.fetch_tensors}"


def from_saved_model(
    export_dir: Path,
    signature_def_key: str | None = None,
    signature_def: Any = None,
    input_names: Mapping[str, str] | None = None,
    output_names: Mapping[str, str] | None = None,
    tags: str | None = None,
    graph: Graph | None = None,
    config: Any = None,
) -> Predictor:
    """Load the graph with `tags`, which commas separate, in a session of its own.

    Its inputs and outputs are those of one of: the signature under a key, which by default is the
    serving one; a given signature; or the tensors in `input_names` and `output_names`.
    """
    if (input_names is None) != (output_names is None):
        raise ValueError("input_names and output_names must be given together")
    if sum(each is not None for each in (signature_def_key, signature_def, input_names)) > 1:
        raise ValueError("Give at most one of signature_def_key, signature_def and input_names")
    session = Session(graph=graph or Graph(), config=config)
    meta_graph = saved_model.load(session, (tags or saved_model.SERVING).split(","), export_dir)
    if input_names is not None and output_names is not None:
        return Predictor(session, input_names, output_names)
    if signature_def is None:
        key = signature_def_key or saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY
        if key not in meta_graph.signature_def:
            raise ValueError(f"There is no signature {key!r} in {sorted(meta_graph.signature_def)}")
        signature_def = meta_graph.signature_def[key]
    return _predictor(session, signature_def)


def from_estimator(
    estimator: Any,
    serving_input_receiver_fn: Callable[[], Any],
    output_key: str | None = None,
    graph: Graph | None = None,
    config: Any = None,
) -> Predictor:
    """Restore an estimator's latest checkpoint once, to give one of its `export_outputs`."""
    key = output_key or saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY
    with (graph or Graph()).as_default():
        receiver = serving_input_receiver_fn()
        spec = estimator.model_fn(receiver.features, None, ModeKeys.PREDICT, estimator.config)
        if key not in spec.export_outputs:
            raise KeyError(f"There is no output {key!r} in {sorted(spec.export_outputs)}")
        signature_def = spec.export_outputs[key].as_signature_def(receiver.receiver_tensors)
        creator = train.ChiefSessionCreator(spec.scaffold, "", config, estimator.model_dir)
        return _predictor(creator.create_session(), signature_def)


def _predictor(session: Any, signature_def: Any) -> Predictor:
    inputs, outputs = (
        {key: info.name for key, info in infos.items()}
        for infos in (signature_def.inputs, signature_def.outputs)
    )
    return Predictor(session, inputs, outputs)
