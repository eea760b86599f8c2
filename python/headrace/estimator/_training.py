"""An estimator's training loop."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from headrace import logging, summary, train
from headrace._framework import GraphKeys, add_to_collection, get_collection
from headrace.estimator._config import RunConfig
from headrace.estimator._spec import EstimatorSpec


def run(spec: EstimatorSpec, config: RunConfig, hooks: Sequence[Any], listeners: list[Any]) -> Any:
    """Train the default graph until a hook or the input stops it. Returns the last loss."""
    if all(tensor.op.name != "loss" for tensor in get_collection(GraphKeys.SUMMARIES)):
        summary.scalar("loss", spec.loss)
    add_to_collection(GraphKeys.LOSSES, spec.loss)
    if not (spec.scaffold.saver or get_collection(GraphKeys.SAVERS)):
        saver = train.Saver(
            sharded=True,
            max_to_keep=config.keep_checkpoint_max,
            keep_checkpoint_every_n_hours=config.keep_checkpoint_every_n_hours,
            defer_build=True,
            save_relative_paths=True,
        )
        add_to_collection(GraphKeys.SAVERS, saver)

    watchers = [train.NanTensorHook(spec.loss)]
    if config.log_step_count_steps:
        logged = {"loss": spec.loss, "step": train.get_global_step()}
        watchers.append(train.LoggingTensorHook(logged, config.log_step_count_steps))
    hooks = [*hooks, *watchers, *spec.training_hooks]
    chief_hooks = [*spec.training_chief_hooks]
    saving = next(
        (h for h in chief_hooks + hooks if isinstance(h, train.CheckpointSaverHook)), None
    )
    period = config.save_checkpoints_secs, config.save_checkpoints_steps
    if saving is None and any(period):
        saving = train.CheckpointSaverHook(config.model_dir, *period, scaffold=spec.scaffold)
        chief_hooks.insert(0, saving)
    if listeners:
        if saving is None:
            raise ValueError("saving_listeners need checkpoints, which the RunConfig turns off")
        saving._listeners += [item for item in listeners if item not in saving._listeners]

    loss = None
    with train.MonitoredTrainingSession(
        config.master,
        config.is_chief,
        config.model_dir,
        spec.scaffold,
        hooks,
        chief_hooks,
        save_checkpoint_secs=None,
        save_summaries_steps=config.save_summary_steps,
        config=config.session_config,
        log_step_count_steps=config.log_step_count_steps,
        max_wait_secs=config.session_creation_timeout_secs,
    ) as session:
        while not session.should_stop():
            _, loss = session.run([spec.train_op, spec.loss])
    if loss is None:
        logging.warning("Training with estimator made no steps. Perhaps the input is empty.")
    return loss
