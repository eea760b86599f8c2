"""The RunConfig of `contrib.learn`, which programs also hand to tf.estimator."""

from __future__ import annotations

from typing import Any

from headrace import _protos
from headrace._file_system import Path
from headrace._monitoring.training import UNSET
from headrace.estimator._config import RunConfig as _RunConfig


class RunConfig(_RunConfig):
    """`tf.estimator.RunConfig`, with the masters as arguments, and a ConfigProto as `tf_config`."""

    def __init__(
        self,
        master: str | None = None,
        num_cores: int = 0,
        log_device_placement: bool = False,
        gpu_memory_fraction: float = 1,
        tf_random_seed: int | None = None,
        save_summary_steps: int | None = 100,
        save_checkpoints_secs: float | None = 0,
        save_checkpoints_steps: int | None = None,
        keep_checkpoint_max: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000,
        log_step_count_steps: int | None = 100,
        protocol: str | None = None,
        evaluation_master: str = "",
        model_dir: Path | None = None,
        session_config: Any = None,
        session_creation_timeout_secs: float = 7200,
    ) -> None:
        super().__init__(
            model_dir,
            tf_random_seed,
            save_summary_steps,
            UNSET if save_checkpoints_steps is None else save_checkpoints_steps,
            UNSET if save_checkpoints_secs == 0 else save_checkpoints_secs,
            session_config,
            keep_checkpoint_max,
            keep_checkpoint_every_n_hours,
            log_step_count_steps,
            protocol=protocol,
            session_creation_timeout_secs=session_creation_timeout_secs,
        )
        if not self.cluster_spec:
            self._task_type, self._num_worker_replicas = None, 0
        self._master = self.master if master is None else master
        self._evaluation_master = evaluation_master
        self.environment = "local"
        self.tf_config = _protos.ConfigProto(
            log_device_placement=log_device_placement,
            inter_op_parallelism_threads=num_cores,
            intra_op_parallelism_threads=num_cores,
            gpu_options={"per_process_gpu_memory_fraction": gpu_memory_fraction},
        )
