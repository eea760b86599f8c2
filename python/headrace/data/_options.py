"""Options of a pipeline. Most tune TensorFlow's own runtime, and are hints here."""

from __future__ import annotations

import copy
from typing import Any, ClassVar, Self


class _Settings:
    """Fixed attributes. Each is None until it is set, or is a group of further settings."""

    _NAMES: ClassVar[str] = ""
    _GROUPS: ClassVar[dict[str, type[_Settings]]] = {}

    def __init__(self) -> None:
        vars(self).update(dict.fromkeys(self._NAMES.split()))
        vars(self).update({name: group() for name, group in self._GROUPS.items()})

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"{type(self).__name__} has no option {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        getattr(self, name)
        vars(self)[name] = value

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    __hash__ = None  # type: ignore[assignment]

    def _merged(self, other: Self) -> Self:
        merged = copy.deepcopy(self)
        for name, value in vars(other).items():
            mine = getattr(self, name)
            if isinstance(mine, _Settings):
                setattr(merged, name, mine._merged(value))
            elif mine is None:
                setattr(merged, name, value)
            elif value is not None and value != mine:
                raise ValueError(f"Cannot merge incompatible values of {name}: {mine} and {value}")
        return merged


class MapVectorizationOptions(_Settings):
    """Hints."""

    _NAMES = "enabled use_choose_fastest"


class OptimizationOptions(_Settings):
    """Hints, but for whether a shuffle is fused with its repeat, which decides a seeded order."""

    _NAMES = """apply_default_optimizations autotune autotune_algorithm autotune_buffers
        autotune_cpu_budget filter_fusion filter_with_random_uniform_fusion hoist_random_uniform
        map_and_batch_fusion map_and_filter_fusion map_fusion map_parallelization noop_elimination
        parallel_batch shuffle_and_repeat_fusion"""
    _GROUPS: ClassVar = {"map_vectorization": MapVectorizationOptions}

    def _rewrites(self) -> list[str]:
        """The names of TensorFlow's usual rewrites that are on."""
        by_default = self.apply_default_optimizations is not False
        usual = ("map_and_batch_fusion", "noop_elimination", "shuffle_and_repeat_fusion")
        return [x for x in usual if (by_default if getattr(self, x) is None else getattr(self, x))]


class ThreadingOptions(_Settings):
    """Hints."""

    _NAMES = "max_intra_op_parallelism private_threadpool_size"


class DistributeOptions(_Settings):
    """Hints."""

    _NAMES = "auto_shard num_devices"


class Options(_Settings):
    """What `Dataset.with_options` takes. Elements keep their order whatever these allow."""

    _NAMES = "experimental_deterministic experimental_slack experimental_stateful_whitelist"
    _GROUPS: ClassVar = {
        "experimental_distribute": DistributeOptions,
        "experimental_optimization": OptimizationOptions,
        "experimental_threading": ThreadingOptions,
    }

    def merge(self, options: Options) -> Options:
        """The settings of both. Raises ValueError if they disagree."""
        if not isinstance(options, Options):
            raise TypeError(f"Expected Options, got {options!r}")
        return self._merged(options)
