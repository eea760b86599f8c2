"""K-means clustering, as a graph."""

from __future__ import annotations

from math import log
from typing import Any

from headrace import _array, _lazy, dtypes, math, random
from headrace._control_flow import cond, group, no_op, while_loop
from headrace._framework import (
    Tensor,
    TensorLike,
    TensorShape,
    constant_value,
    control_dependencies,
    convert_to_tensor,
)
from headrace._variables import Variable, assign, assign_add
from headrace.math._casts import cast_dense
from headrace.math._matmul import matmul

__all__ = [
    "COSINE_DISTANCE",
    "KMEANS_PLUS_PLUS_INIT",
    "RANDOM_INIT",
    "SQUARED_EUCLIDEAN_DISTANCE",
    "KMeans",
]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(
    __name__,
    unsupported={"canned estimators": ["GMM", "KMeansClustering", "WALSMatrixFactorization"]},
)

SQUARED_EUCLIDEAN_DISTANCE = "squared_euclidean"
COSINE_DISTANCE = "cosine"
RANDOM_INIT = "random"
KMEANS_PLUS_PLUS_INIT = "kmeans_plus_plus"
_STARTS = RANDOM_INIT, KMEANS_PLUS_PLUS_INIT, "kmc2"


def _squared_distances(points: Tensor, centers: TensorLike) -> Any:
    own = math.reduce_sum(math.square(points), 1, keepdims=True)
    theirs = math.reduce_sum(math.square(centers), 1)
    return own - 2 * matmul(points, centers, transpose_b=True) + theirs


def _spread_out(points: Tensor, count: Tensor, tries: int, seed: int | None) -> Tensor:
    """Greedy k-means++: each next point is the best of a few, drawn by their squared distances."""

    def add_one(chosen: Tensor, gaps: Tensor) -> tuple[Tensor, Tensor]:
        drawn = random.multinomial(math.log(gaps + 1e-30)[None], tries, seed)[0]
        distances = math.maximum(_squared_distances(points, _array.gather(points, drawn)), 0)
        left = math.minimum(gaps[:, None], distances)
        best = math.argmin(math.reduce_sum(left, 0), output_type=dtypes.int32)
        return _array.concat([chosen, [drawn[best]]], 0), left[:, best]

    first = random.uniform(
        [1], 0, _array.shape(points, out_type=dtypes.int64)[0], dtypes.int64, seed
    )
    gaps = math.maximum(_squared_distances(points, _array.gather(points, first))[:, 0], 0)
    shapes = [TensorShape([None])] * 2
    chosen, _ = while_loop(
        lambda chosen, _: _array.size(chosen) < count, add_one, [first, gaps], shapes
    )
    return _array.gather(points, chosen)


def _unshaped(name: str) -> Variable:
    """An empty variable, which takes its shape from what is assigned to it."""
    return Variable(_array.placeholder_with_default([], None), name=name, validate_shape=False)


class KMeans:
    """Clusters the rows of `inputs`, which is a matrix or a list of them.

    `initial_clusters` is a matrix, a function of the inputs and the number still wanted, "random",
    or "kmeans_plus_plus". "kmc2" approximates that last, so here it is the same. With
    `use_mini_batch` each center is a running mean, published after so many steps of an iteration.
    """

    def __init__(
        self,
        inputs: TensorLike,
        num_clusters: TensorLike,
        initial_clusters: Any = RANDOM_INIT,
        distance_metric: str = SQUARED_EUCLIDEAN_DISTANCE,
        use_mini_batch: bool = False,
        mini_batch_steps_per_iteration: int = 1,
        random_seed: int | None = 0,
        kmeans_plus_plus_num_retries: int = 2,
        kmc2_chain_length: int = 200,
    ) -> None:
        if isinstance(initial_clusters, str) and initial_clusters not in _STARTS:
            raise ValueError(f"Unsupported initialization algorithm {initial_clusters!r}")
        if distance_metric not in (SQUARED_EUCLIDEAN_DISTANCE, COSINE_DISTANCE):
            raise ValueError(f"Unsupported distance metric {distance_metric!r}")
        self._inputs = inputs if isinstance(inputs, list) else [inputs]
        self._num_clusters = num_clusters
        self._start = initial_clusters
        self._by_angle = distance_metric == COSINE_DISTANCE
        self._use_mini_batch = use_mini_batch
        self._steps = int(mini_batch_steps_per_iteration)
        self._seed = random_seed
        self._retries = kmeans_plus_plus_num_retries

    def training_graph(self) -> tuple[Any, ...]:
        """(all_scores, cluster_idx, scores, initialized, init_op, training_op).

        The first three have an entry for each input: its distances to all centers, the nearest, and
        the distance to that. Run `init_op` until `initialized`, and then `training_op`.
        """
        shards = [convert_to_tensor(x, dtypes.float32) for x in self._inputs]
        centers = _unshaped("clusters")
        initialized = Variable(False, name="initialized")
        is_delayed = self._use_mini_batch and self._steps > 1
        running = _unshaped("clusters_updated") if is_delayed else centers
        init_op = cond(
            initialized, no_op, lambda: self._add_centers(shards, centers, running, initialized)
        )

        shards = [self._normalized(shard) for shard in shards]
        distances = tuple(self._distances(shard, centers) for shard in shards)
        nearest = tuple(math.argmin(d, 1) for d in distances)
        scores = tuple(math.maximum(math.reduce_min(d, 1), 0) for d in distances)
        points, owners = _array.concat(shards, 0), _array.concat(nearest, 0)
        sums = _array.unsorted_segment_sum(points, owners, self._num_clusters)
        sizes = _array.unsorted_segment_sum(_array.ones_like(owners), owners, self._num_clusters)
        if not self._use_mini_batch:
            means = sums / (cast_dense(sizes, sums.dtype)[:, None] + 1e-6)
            training_op = assign(centers, self._normalized(means))
        elif is_delayed:
            training_op = self._delayed_step(centers, running, sums, sizes)
        else:
            seen = Variable(_array.ones([self._num_clusters], dtypes.int64))
            training_op = self._absorb(centers, seen, sums, sizes)
        return distances, nearest, scores, initialized, init_op, training_op

    def _normalized(self, points: TensorLike) -> Any:
        return math.l2_normalize(points, 1) if self._by_angle else points

    def _distances(self, points: Tensor, centers: Variable) -> Any:
        known = self._normalized(_array.ensure_shape(centers, [None, None]))
        if self._by_angle:
            return 1 - matmul(points, known, transpose_b=True)
        return _squared_distances(points, known)

    def _pick(self, shards: list[Tensor], count: Tensor) -> Any:
        if not isinstance(self._start, str):
            given = self._start(shards, count) if callable(self._start) else self._start
            return convert_to_tensor(given, dtypes.float32)
        points = _array.concat(shards, 0)
        size = _array.shape(points)[0]

        def draw() -> Tensor:
            if self._start == RANDOM_INIT:
                limit = cast_dense(size, dtypes.int64)
                return _array.gather(
                    points, random.uniform([count], 0, limit, limit.dtype, self._seed)
                )
            retries = self._retries
            if retries < 0:
                retries = 2 + int(log(constant_value(convert_to_tensor(self._num_clusters)) or 1))
            return _spread_out(self._normalized(points), count, 1 + retries, self._seed)

        return cond(size <= count, lambda: points, draw)

    def _add_centers(
        self, shards: list[Tensor], centers: Variable, running: Variable, initialized: Variable
    ) -> Any:
        wanted = cast_dense(self._num_clusters, dtypes.int32)
        new = self._normalized(self._pick(shards, wanted - _array.shape(centers)[0]))
        joined = _array.concat([_array.reshape(centers, [-1, _array.shape(new)[1]]), new], 0)
        writes = [
            assign(var, joined, validate_shape=False) for var in dict.fromkeys([centers, running])
        ]
        return group(*writes, assign(initialized, _array.shape(joined)[0] >= wanted))

    def _absorb(self, means: Variable, seen: Variable, sums: Tensor, sizes: Tensor) -> Any:
        """Takes a batch into running means."""
        added, total = (cast_dense(n, sums.dtype)[:, None] for n in (sizes, seen + sizes))
        moved = assign_add(means, math.divide_no_nan(sums - added * means, total))
        with control_dependencies([moved]):
            return group(assign_add(seen, sizes))

    def _delayed_step(
        self, centers: Variable, running: Variable, sums: Tensor, sizes: Tensor
    ) -> Any:
        steps_left = Variable(self._steps, dtype=dtypes.int64, name="update_in_steps")
        seen = Variable(_array.zeros([self._num_clusters], dtypes.int64))

        def publish() -> Any:
            return group(
                assign(steps_left, self._steps - 1),
                assign(centers, self._normalized(running)),
                assign(seen, _array.zeros_like(sizes)),
            )

        with control_dependencies([sums]):
            published = cond(steps_left <= 0, publish, lambda: group(assign_add(steps_left, -1)))
        with control_dependencies([published]):
            return self._absorb(running, seen, sums, sizes)
