"""The Estimator, which builds a fresh graph for each thing that it is asked to do."""

from __future__ import annotations

import contextlib
import copy
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from headrace import _protos, data, logging, train
from headrace._checkpoints.warm_start import WarmStartSettings, warm_start
from headrace._file_system import Path
from headrace._framework import Graph, device
from headrace._monitoring.evaluation import StopAfterNEvalsHook
from headrace._monitoring.protocol import SessionRunHook, checked_hooks
from headrace._monitoring.steps import global_step_read
from headrace.estimator import _evaluation, _serving, _training
from headrace.estimator._calls import call_with_wanted, check_parameters, parameters
from headrace.estimator._config import RunConfig
from headrace.estimator._spec import EstimatorSpec, ModeKeys
from headrace.random import set_random_seed
from headrace.saved_model._layout import variables_prefix

_Function = Callable[..., Any]
_Hooks = Iterable[SessionRunHook] | None


class Estimator:
    """Runs the model of `model_fn`, and keeps its checkpoints and summaries in `model_dir`.

    `model_fn` takes `features`, and any of `labels`, `mode`, `params` and `config`, and returns an
    EstimatorSpec. An input function takes any of the last three, and returns features, a pair of
    features and labels, or a Dataset of either.
    """

    def __init__(
        self,
        model_fn: _Function,
        model_dir: Path | None = None,
        config: RunConfig | None = None,
        params: Any = None,
        warm_start_from: Any = None,
    ) -> None:
        _check_model_fn(model_fn, params)
        self._model_fn = model_fn
        self._config = _completed(config, model_dir)
        # Subclasses reach for these two.
        self._model_dir = self._config.model_dir
        self._session_config = self._config.session_config
        self._params = copy.deepcopy(params or {})
        self._warm_start_settings = _warm_start_settings(warm_start_from)
        logging.info("Using config: %s", vars(self._config))

    @property
    def model_dir(self) -> str:
        """The directory of the checkpoints and summaries."""
        return str(self._config.model_dir)

    @property
    def config(self) -> RunConfig:
        """A copy of the configuration."""
        return copy.deepcopy(self._config)

    @property
    def params(self) -> Any:
        """A copy of the hyperparameters."""
        return copy.deepcopy(self._params)

    @property
    def model_fn(self) -> Callable[[Any, Any, str, Any], EstimatorSpec]:
        """The model as a function of `features`, `labels`, `mode` and `config`."""
        return self._call_model_fn

    def latest_checkpoint(self) -> Any:
        """The prefix of the latest checkpoint in `model_dir`, or None."""
        return train.latest_checkpoint(self.model_dir)

    def get_variable_names(self) -> list[str]:
        """The names of the variables in the latest checkpoint."""
        return [name for name, _ in train.list_variables(self._trained_checkpoint())]

    def get_variable_value(self, name: str) -> Any:
        """The value of a variable in the latest checkpoint."""
        return train.load_variable(self._trained_checkpoint(), name)

    def eval_dir(self, name: str | None = None) -> str:
        """The directory for the summaries of the evaluations with this name."""
        return os.path.join(self.model_dir, f"eval_{name}" if name else "eval")

    def train(
        self,
        input_fn: _Function,
        hooks: _Hooks = None,
        steps: int | None = None,
        max_steps: int | None = None,
        saving_listeners: Iterable[Any] | None = None,
    ) -> Estimator:
        """Train for `steps` more steps, until step `max_steps`, or until the input ends."""
        if steps is not None and max_steps is not None:
            raise ValueError("Can not provide both steps and max_steps.")
        check_positive(steps=steps, max_steps=max_steps)
        if max_steps is not None and max_steps <= self._saved_step():
            logging.info("Skipping training since max_steps has already saved.")
            return self
        all_hooks = [*checked_hooks(hooks)]
        if steps or max_steps:
            all_hooks.append(train.StopAtStepHook(steps, max_steps))
        with self._new_graph(self._config.device_fn or _device_setter(self._config)):
            global_step_read()
            spec = self._build(input_fn, ModeKeys.TRAIN, all_hooks)
            if self._warm_start_settings is not None:
                warm_start(*self._warm_start_settings)
            loss = _training.run(spec, self._config, all_hooks, list(saving_listeners or ()))
        logging.info("Loss for final step: %s.", loss)
        return self

    def evaluate(
        self,
        input_fn: _Function,
        steps: int | None = None,
        hooks: _Hooks = None,
        checkpoint_path: Path | None = None,
        name: str | None = None,
    ) -> dict[str, Any]:
        """The metrics, the mean loss and the global step, after `steps` batches or all of them."""
        check_positive(steps=steps)
        all_hooks = [*checked_hooks(hooks)]
        if steps is not None:
            all_hooks.append(StopAfterNEvalsHook(steps))
        checkpoint = checkpoint_path or self._checkpoint_for("evaluate")
        with self._new_graph():
            spec = self._build(input_fn, ModeKeys.EVAL, all_hooks)
            self._warm_start_without(checkpoint)
            return _evaluation.run(spec, self._config, all_hooks, checkpoint, self.eval_dir(name))

    def predict(
        self,
        input_fn: _Function,
        predict_keys: Iterable[str] | None = None,
        hooks: _Hooks = None,
        checkpoint_path: Path | None = None,
        yield_single_examples: bool = True,
    ) -> Iterator[Any]:
        """Yield the predictions for each example, or each batch, until the input ends."""
        all_hooks = [*checked_hooks(hooks)]
        checkpoint = checkpoint_path or self._checkpoint_for("predict")
        # The caller runs between the results, and must not find this graph to be its default.
        with self._new_graph():
            spec = self._build(input_fn, ModeKeys.PREDICT, all_hooks)
            self._warm_start_without(checkpoint)
            predictions = _serving.selected(spec.predictions, predict_keys)
            creator = train.ChiefSessionCreator(
                spec.scaffold, self._config.master, self._config.session_config, None, checkpoint
            )
            session = train.MonitoredSession(creator, [*all_hooks, *spec.prediction_hooks])
        with session:
            while not session.should_stop():
                batch = session.run(predictions)
                yield from _serving.examples(batch) if yield_single_examples else [batch]

    def export_saved_model(
        self,
        export_dir_base: Path,
        serving_input_receiver_fn: _Function,
        assets_extra: Mapping[str, Path] | None = None,
        as_text: bool = False,
        checkpoint_path: Path | None = None,
        experimental_mode: str = ModeKeys.PREDICT,
    ) -> bytes:
        """Write a SavedModel to a new folder, named for the time, and return its path.

        `assets_extra` has files to copy, by their paths under the folder's assets.extra.
        """
        if experimental_mode != ModeKeys.PREDICT:
            raise NotImplementedError("Only the graph that predicts can be exported")
        return self.export_savedmodel(
            export_dir_base, serving_input_receiver_fn, assets_extra, as_text, checkpoint_path, True
        )

    def export_savedmodel(
        self,
        export_dir_base: Path,
        serving_input_receiver_fn: _Function,
        assets_extra: Mapping[str, Path] | None = None,
        as_text: bool = False,
        checkpoint_path: Path | None = None,
        strip_default_attrs: bool = False,
    ) -> bytes:
        """The older form of `export_saved_model`, which can keep the attributes' defaults."""
        if serving_input_receiver_fn is None:
            raise ValueError("A serving_input_receiver_fn must be defined")
        checkpoint = checkpoint_path or self.latest_checkpoint()
        if not checkpoint and self._warm_start_settings is not None:
            source = self._warm_start_settings.ckpt_to_initialize_from
            checkpoint = train.latest_checkpoint(source) if os.path.isdir(source) else source
        with self._new_graph():
            checkpoint = checkpoint or self._trained_checkpoint()
            receiver = serving_input_receiver_fn()
            spec = self._call_model_fn(receiver.features, None, ModeKeys.PREDICT, self.config)
            with _serving.publishing(export_dir_base, assets_extra) as (draft, final):
                builder = _serving.build(
                    draft, spec, receiver, checkpoint, self._config, strip_default_attrs
                )
                builder.save(as_text)
        return os.fsencode(final)

    @contextlib.contextmanager
    def _new_graph(self, device_fn: Any = None) -> Iterator[None]:
        with Graph().as_default(), device(device_fn):
            set_random_seed(self._config.tf_random_seed)
            train.create_global_step()
            yield

    def _build(self, input_fn: _Function, mode: str, hooks: list[SessionRunHook]) -> EstimatorSpec:
        """Add the input and the model to the graph, and what the input needs to `hooks`."""
        with device("/cpu:0"):
            batch = call_with_wanted(input_fn, mode=mode, params=self.params, config=self.config)
        if isinstance(batch, data.Dataset):
            iterator = data.make_initializable_iterator(batch)
            hooks.append(_InitializerHook(iterator.initializer))
            batch = iterator.get_next()
        if not isinstance(batch, list | tuple):
            batch = batch, None
        if len(batch) != 2:
            raise ValueError("input_fn should return (features, labels) as a len 2 tuple")
        labels = None if mode == ModeKeys.PREDICT else batch[1]
        return self._call_model_fn(batch[0], labels, mode, self.config)

    def _call_model_fn(self, features: Any, labels: Any, mode: str, config: Any) -> EstimatorSpec:
        if labels is not None and "labels" not in parameters(self._model_fn):
            raise ValueError("model_fn does not take labels, but input_fn returns labels")
        logging.info("Calling model_fn.")
        spec = call_with_wanted(
            self._model_fn,
            features=features,
            labels=labels,
            mode=mode,
            params=self.params,
            config=config,
        )
        logging.info("Done calling model_fn.")
        if not isinstance(spec, EstimatorSpec):
            raise ValueError(f"model_fn should return an EstimatorSpec, not {spec!r}")
        return spec

    def _saved_step(self) -> int:
        checkpoint = self.latest_checkpoint()
        return int(train.load_variable(checkpoint, "global_step")) if checkpoint else 0

    def _trained_checkpoint(self) -> Any:
        if checkpoint := self.latest_checkpoint():
            return checkpoint
        raise ValueError(f"Could not find trained model in model_dir: {self.model_dir}")

    def _checkpoint_for(self, purpose: str) -> Any:
        checkpoint = self.latest_checkpoint()
        if not checkpoint:
            logging.info("%s has no trained model: initializing to %s.", self.model_dir, purpose)
        return checkpoint

    def _warm_start_without(self, checkpoint: Any) -> None:
        if not checkpoint and self._warm_start_settings is not None:
            warm_start(*self._warm_start_settings)


class _InitializerHook(SessionRunHook):
    def __init__(self, initializer: Any) -> None:
        self._initializer = initializer

    def after_create_session(self, session: Any, coord: Any) -> None:
        session.run(self._initializer)


def add_metrics(estimator: Estimator, metric_fn: _Function) -> Estimator:
    """An estimator that also evaluates the metrics in the dict that `metric_fn` returns.

    That takes any of `features`, `labels`, `predictions` and `config`.
    """
    check_parameters(metric_fn, "metric_fn", {"features", "labels", "predictions", "config"})

    def model_fn(features: Any, labels: Any, mode: str, config: Any) -> EstimatorSpec:
        spec = estimator.model_fn(features, labels, mode, config)
        if mode != ModeKeys.EVAL:
            return spec
        more = call_with_wanted(
            metric_fn, features=features, labels=labels, predictions=spec.predictions, config=config
        )
        return spec._replace(eval_metric_ops=spec.eval_metric_ops | more)

    return Estimator(
        model_fn, config=estimator.config, warm_start_from=estimator._warm_start_settings
    )


def check_positive(**counts: int | None) -> None:
    """Raise ValueError for a count that is neither None nor positive."""
    for name, count in counts.items():
        if count is not None and count <= 0:
            raise ValueError(f"Must specify {name} > 0, given: {count}")


def _check_model_fn(model_fn: _Function, params: Any) -> None:
    if model_fn is None:
        raise ValueError("model_fn must be provided to Estimator")
    names = parameters(model_fn)
    if "features" not in names:
        raise ValueError(f"model_fn ({model_fn}) must include features argument")
    if params is not None and "params" not in names:
        raise ValueError("params were given, but model_fn does not include params argument")
    check_parameters(model_fn, "model_fn", {"features", "labels", "mode", "params", "config"})


def _completed(config: RunConfig | None, model_dir: Path | None) -> RunConfig:
    """The configuration with a directory and a session's configuration."""
    if not isinstance(config, RunConfig | None):
        raise ValueError(f"config must be an instance of RunConfig, not {config!r}")
    config = config or RunConfig()
    folder = os.fsdecode(model_dir) if model_dir else config.model_dir
    if config.model_dir not in (None, folder):
        raise ValueError(f"model_dir is {folder!r}, but that of config is {config.model_dir!r}")
    if folder is None:
        folder = tempfile.mkdtemp()
        logging.warning("Using temporary folder as model directory: %s", folder)
    session_config = config.session_config or _protos.ConfigProto(allow_soft_placement=True)
    return config.replace(model_dir=folder, session_config=session_config)


def _device_setter(config: RunConfig) -> Any:
    """On a cluster, puts the variables on its parameter servers."""
    worker = f"/job:{config.task_type}/task:{config.task_id}"
    return train.replica_device_setter(config.num_ps_replicas, worker_device=worker)


def _warm_start_settings(source: Any) -> WarmStartSettings | None:
    if isinstance(source, WarmStartSettings | None):
        return source
    if not isinstance(source, str | bytes | os.PathLike):
        raise ValueError(f"warm_start_from must be a path or WarmStartSettings, not {source!r}")
    exported = variables_prefix(os.fsdecode(source))
    return WarmStartSettings(exported if train.checkpoint_exists(exported) else source)
