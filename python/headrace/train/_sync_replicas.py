"""Synchronous training: each step applies the mean of several workers' gradients."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from headrace import dtypes
from headrace._array import fill
from headrace._control_flow import group, no_op
from headrace._framework import (
    GraphKeys,
    IndexedSlices,
    Operation,
    Tensor,
    TensorLike,
    colocate_with,
    control_dependencies,
    device,
    name_scope,
)
from headrace._input.accumulators import ConditionalAccumulator, SparseConditionalAccumulator
from headrace._input.queue_runner import QueueRunner
from headrace._monitoring.protocol import SessionRunHook
from headrace._variables import (
    Variable,
    assign,
    global_variables,
    report_uninitialized_variables,
)
from headrace.queue import FIFOQueue
from headrace.train._optimizer import Optimizer


class SyncReplicasOptimizer(Optimizer):
    """Has `opt` apply the mean of `replicas_to_aggregate` gradients, and drops stale ones.

    A worker's step leaves its gradients in an accumulator beside each variable, and waits for a
    token. The chief's queue runner takes the means, applies them, and hands out the tokens.
    """

    def __init__(
        self,
        opt: Optimizer,
        replicas_to_aggregate: int,
        total_num_replicas: int | None = None,
        variable_averages: Any = None,
        variables_to_average: Any = None,
        use_locking: bool = False,
        name: str = "sync_replicas",
    ) -> None:
        super().__init__(use_locking, name)
        self._opt = opt
        self._replicas_to_aggregate = replicas_to_aggregate
        self._total_num_replicas = (
            replicas_to_aggregate if total_num_replicas is None else total_num_replicas
        )
        self._tokens_per_step = max(self._total_num_replicas, replicas_to_aggregate)
        self._variable_averages = variable_averages
        self._variables_to_average = variables_to_average
        self._chief_queue_runner: QueueRunner | None = None

    def compute_gradients(self, *args: Any, **kwargs: Any) -> Any:
        """As that of `opt`."""
        return self._opt.compute_gradients(*args, **kwargs)

    def apply_gradients(
        self,
        grads_and_vars: Iterable[tuple[TensorLike, Variable]],
        global_step: Variable | None = None,
        name: str | None = None,
    ) -> Any:
        """A worker's step, whose value is the global step after it.

        It also sets `chief_init_op`, `local_step_init_op` and `ready_for_local_init_op`.
        """
        pairs = list(grads_and_vars)
        if not pairs:
            raise ValueError("No variables provided.")
        if global_step is None:
            raise ValueError("A global_step is needed, to tell which gradients are stale")
        self._global_step = global_step
        dtype = global_step.dtype.base_dtype
        with colocate_with(no_op()):  # so that a device setter leaves it on the worker
            self._local_step = Variable(
                0,
                trainable=False,
                collections=[GraphKeys.LOCAL_VARIABLES],
                dtype=dtype,
                name="sync_rep_local_step",
            )
        self.local_step_init_op = assign(self._local_step, global_step)
        self.ready_for_local_init_op = report_uninitialized_variables(global_variables())

        with name_scope(name, self._name):
            accumulators, deposits, means = [], [], []
            for gradient, variable in pairs:
                mean = None
                if gradient is not None:
                    with device(variable.device):
                        accumulator, deposit, mean = self._accumulate(gradient, variable)
                    accumulators.append((accumulator, variable.device))
                    deposits.append(deposit)
                means.append((mean, variable))
            with device(global_step.device), name_scope(""):
                update = self._opt.apply_gradients(means, global_step)
                self._sync_token_queue = _shared_queue("sync_token_q", -1, dtype)
                # The runner closes its queue when it stops, and the tokens must outlast a chief.
                closable = _shared_queue("dummy_queue", 1, dtypes.int32)
                with control_dependencies(deposits):
                    token = self._sync_token_queue.dequeue()
                step = assign(self._local_step, token)
                self._chief_queue_runner = QueueRunner(closable, [self._release(update)])
            starts = [self.local_step_init_op]
            for accumulator, place in accumulators:
                with device(place):
                    starts.append(accumulator.set_global_step(global_step, name="SetGlobalStep"))
            self.chief_init_op = group(*starts)
        return step

    def get_chief_queue_runner(self) -> QueueRunner:
        """The runner that applies the gradients, which the chief must start."""
        if self._chief_queue_runner is None:
            raise ValueError("apply_gradients or minimize must be called first")
        return self._chief_queue_runner

    def get_init_tokens_op(self, num_tokens: int = -1) -> Operation:
        """An op that gives the workers their first tokens, by default `replicas_to_aggregate`."""
        self.get_chief_queue_runner()
        needed = self._replicas_to_aggregate - self._total_num_replicas
        if num_tokens == -1:
            num_tokens = self._replicas_to_aggregate
        elif num_tokens < needed:
            raise ValueError(f"The first step needs {needed} tokens, and {num_tokens} are too few")
        if num_tokens <= 0:
            return no_op(name="no_init_tokens")
        with device(self._global_step.device), name_scope(""):
            return self._tokens(num_tokens)

    def get_slot(self, *args: Any, **kwargs: Any) -> Variable | None:
        """As that of `opt`."""
        return self._opt.get_slot(*args, **kwargs)

    def get_slot_names(self, *args: Any, **kwargs: Any) -> list[str]:
        """As that of `opt`."""
        return self._opt.get_slot_names(*args, **kwargs)

    def variables(self) -> list[Variable]:
        """As that of `opt`."""
        return self._opt.variables()

    def make_session_run_hook(self, is_chief: bool, num_tokens: int = -1) -> SessionRunHook:
        """A hook that sets a worker up, and on the chief starts the queue runner."""
        return _SyncReplicasHook(self, is_chief, num_tokens)

    def _accumulate(self, gradient: Any, variable: Variable) -> tuple[Any, Operation, Any]:
        """The variable's accumulator, an op that adds the gradient to it, and the mean."""
        if not isinstance(gradient, Tensor | IndexedSlices):
            raise ValueError(f"A gradient must be a Tensor or an IndexedSlices, not {gradient!r}")
        settings = gradient.dtype, variable.shape, f"{variable.name}/grad_accum"
        if isinstance(gradient, Tensor):
            dense = ConditionalAccumulator(*settings)
            deposit = dense.apply_grad(gradient, self._local_step)
            return dense, deposit, dense.take_grad(self._replicas_to_aggregate)
        sparse = SparseConditionalAccumulator(*settings)
        deposit = sparse.apply_indexed_slices_grad(gradient, self._local_step)
        return sparse, deposit, sparse.take_indexed_slices_grad(self._replicas_to_aggregate)

    def _tokens(self, count: int) -> Operation:
        return self._sync_token_queue.enqueue_many((fill([count], self._global_step),))

    def _release(self, update: Operation) -> Operation:
        """An op that lets the workers go on after `update`."""
        with control_dependencies([update]):
            released = self._tokens(self._tokens_per_step)
        if self._variable_averages is None:
            return released
        with control_dependencies([released]), name_scope(""):
            averaged: Operation = self._variable_averages.apply(self._variables_to_average)
        return averaged


def _shared_queue(name: str, capacity: int, dtype: Any) -> FIFOQueue:
    return FIFOQueue(capacity, dtype, shapes=(), shared_name=name, name=name)


class _SyncReplicasHook(SessionRunHook):
    def __init__(self, optimizer: SyncReplicasOptimizer, is_chief: bool, num_tokens: int) -> None:
        self._optimizer = optimizer
        self._is_chief = is_chief
        self._num_tokens = num_tokens

    def begin(self) -> None:
        optimizer = self._optimizer
        self._runner = optimizer.get_chief_queue_runner()
        self._starts = [optimizer.local_step_init_op]
        if self._is_chief:
            self._starts = [optimizer.chief_init_op, optimizer.get_init_tokens_op(self._num_tokens)]

    def after_create_session(self, session: Any, coord: Any) -> None:
        missing = session.run(self._optimizer.ready_for_local_init_op)
        if missing.size:
            names = b", ".join(missing).decode()
            raise RuntimeError(f"SyncReplicasOptimizer cannot start without the variables {names}")
        for start in self._starts:
            session.run(start)
        if self._is_chief:
            self._runner.create_threads(session, coord=coord, daemon=True, start=True)
