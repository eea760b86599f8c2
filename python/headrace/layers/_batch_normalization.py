"""Batch normalization (Ioffe and Szegedy, 2015) and renormalization (Ioffe, 2017)."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import headrace as tf
from headrace._control_flow.smart import smart_cond, smart_constant_value
from headrace._framework import TensorShape
from headrace.layers import _by_name
from headrace.layers._input_spec import InputSpec
from headrace.layers._stock import ONES, ZEROS, StockLayer, training_flag
from headrace.train._moving_averages import assign_moving_average

_FUSED_FORMATS = {(1,): "NCHW", (3,): "NHWC"}

# A factor and an offset, either of which may be None.
Affine = tuple[Any, Any]


def move(average: Any, value: Any, momentum: Any) -> Any:
    """Moves a statistic towards its value in this batch."""
    return assign_moving_average(average, value, momentum, zero_debias=False)


def parameter_dtype(dtype: Any) -> Any:
    """The dtype of the variables for such inputs. Half precision cannot hold slow averages."""
    dtype = tf.as_dtype(dtype).base_dtype
    return tf.float32 if dtype in (tf.float16, tf.bfloat16) else dtype


def fused_normalization(
    images: Any, affine: Affine, moving: Any, epsilon: float, data_format: str, training: Any
) -> Any:
    """The normalized images, a mean and a variance: of the batch in training, or else `moving`."""
    normalize = functools.partial(
        tf.nn.fused_batch_norm, images, *affine, epsilon=epsilon, data_format=data_format
    )
    return smart_cond(training, normalize, lambda: normalize(*moving, is_training=False))


class BatchNormalization(StockLayer):
    """Gives each index of `axis` a mean of `beta` and a deviation of `gamma`.

    Training uses the statistics of the batch, and adds to UPDATE_OPS what moves the averages that
    inference uses. `virtual_batch_size` normalizes parts of the batch separately. `adjustment`
    maps the shape of the inputs to a further factor and offset, for training alone.
    """

    def __init__(
        self,
        axis: Any = -1,
        momentum: Any = 0.99,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = ZEROS,
        gamma_initializer: Any = ONES,
        moving_mean_initializer: Any = ZEROS,
        moving_variance_initializer: Any = ONES,
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        renorm: bool = False,
        renorm_clipping: Mapping[str, Any] | None = None,
        renorm_momentum: Any = 0.99,
        fused: bool | None = None,
        trainable: bool = True,
        virtual_batch_size: int | None = None,
        adjustment: Callable[[Any], Affine] | None = None,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(trainable, name, **kwargs)
        if not isinstance(axis, int | list | tuple):
            raise TypeError(f"axis must be an int or a list of them, not {axis!r}")
        if renorm and (unknown := set(renorm_clipping or ()) - {"rmin", "rmax", "dmax"}):
            raise ValueError(f"renorm_clipping takes rmin, rmax and dmax, not {sorted(unknown)}")
        if virtual_batch_size is not None and virtual_batch_size <= 0:
            raise ValueError(f"virtual_batch_size must be positive, not {virtual_batch_size}")
        self.axis: Any = axis
        self.momentum, self.epsilon = momentum, epsilon
        self.center, self.scale = center, scale
        self._plan_weight("beta", beta_initializer, beta_regularizer, beta_constraint)
        self._plan_weight("gamma", gamma_initializer, gamma_regularizer, gamma_constraint)
        self.moving_mean_initializer = _by_name.initializer(moving_mean_initializer)
        self.moving_variance_initializer = _by_name.initializer(moving_variance_initializer)
        self.renorm, self.renorm_momentum = renorm, renorm_momentum
        self.renorm_clipping = renorm_clipping or {}
        self.fused = fused is None or fused
        self.virtual_batch_size = virtual_batch_size
        self.adjustment = adjustment

    def build(self, input_shape: Any) -> None:
        shape = self._parameter_shape(TensorShape(input_shape))
        dtype = parameter_dtype(self.dtype or tf.float32)
        is_plain = not (self.renorm or self.virtual_batch_size or self.adjustment)
        is_fusable = len(input_shape) == 4 and tuple(self.axis) in _FUSED_FORMATS
        self.fused = self.fused and is_plain and is_fusable and dtype == tf.float32

        def parameter(role: str, is_wanted: bool, neutral: float) -> tuple[Any, Any]:
            """The variable, and what the fused operation takes for it."""
            if is_wanted:
                return (self._planned_weight(role, shape, dtype=dtype),) * 2
            return None, tf.constant(neutral, dtype, shape) if self.fused else None

        self.gamma, self._factor = parameter("gamma", self.scale, 1.0)
        self.beta, self._offset = parameter("beta", self.center, 0.0)
        self._add_statistics(shape, dtype)
        self.built = True

    def _parameter_shape(self, shape: TensorShape) -> list[Any]:
        rank = shape.ndims
        if not rank:
            raise ValueError(f"Input has undefined rank, or no axes: {shape}")
        axes = [self.axis] if isinstance(self.axis, int) else self.axis
        if not all(-rank <= a < rank for a in axes) or len({a % rank for a in axes}) != len(axes):
            raise ValueError(f"Invalid axis {self.axis} for inputs of shape {shape}")
        self.axis = [axis % rank for axis in axes]
        sizes = {axis: shape[axis].value for axis in self.axis}
        if None in sizes.values():
            raise ValueError(f"Input has undefined `axis` dimension. Input shape: {shape}")
        self.input_spec = InputSpec(ndim=rank, axes=sizes)
        if not self.virtual_batch_size:
            whole = [sizes.get(axis, 1) for axis in range(rank)]
            return whole if len(sizes) > 1 else list(sizes.values())
        if 0 in sizes or self.adjustment:
            raise ValueError("virtual_batch_size goes with neither an adjustment nor axis 0")
        return [1, *(sizes.get(axis, 1) for axis in range(rank))]

    def _add_statistics(self, shape: Any, dtype: Any) -> None:
        def statistic(name: str, initializer: Any) -> Any:
            return self.add_weight(
                name,
                shape,
                dtype,
                initializer,
                synchronization=tf.VariableSynchronization.ON_READ,
                aggregation=tf.VariableAggregation.MEAN,
            )

        def deviation(*args: Any, **kwargs: Any) -> Any:
            return tf.sqrt(self.moving_variance_initializer(*args, **kwargs))

        self._set_scope()
        partitioner, self._scope.partitioner = self._scope.partitioner, None
        try:
            self.moving_mean = statistic("moving_mean", self.moving_mean_initializer)
            self.moving_variance = statistic("moving_variance", self.moving_variance_initializer)
            if self.renorm:
                self.moving_stddev = statistic("moving_stddev", deviation)
                self.renorm_mean = statistic("renorm_mean", self.moving_mean_initializer)
                self.renorm_stddev = statistic("renorm_stddev", deviation)
        finally:
            self._scope.partitioner = partitioner

    def call(self, inputs: Any, training: Any = False) -> Any:
        training = training_flag(training)
        if self.fused:
            return self._call_fused(inputs, training)
        if not self.virtual_batch_size:
            return self._call_unfused(inputs, self.axis, training)
        example = inputs.shape.as_list()[1:]
        parts = tf.reshape(inputs, [self.virtual_batch_size, -1, *example])
        parts = self._call_unfused(parts, [1, *(axis + 1 for axis in self.axis)], training)
        return tf.reshape(parts, [-1, *example])

    def _call_fused(self, inputs: Any, training: Any) -> Any:
        moving = self.moving_mean, self.moving_variance
        affine, data_format = (self._factor, self._offset), _FUSED_FORMATS[tuple(self.axis)]
        outputs, *measured = fused_normalization(
            inputs, affine, moving, self.epsilon, data_format, training
        )
        known = smart_constant_value(training)
        if known is None:
            momentum = tf.cond(training, lambda: self.momentum, lambda: 1.0)
        else:
            momentum = tf.convert_to_tensor(self.momentum)
        if known is not False:
            for average, value in zip(moving, measured, strict=True):
                self.add_update(move(average, value, momentum), inputs)
        return outputs

    def _call_unfused(self, inputs: Any, kept_axes: list[int], training: Any) -> Any:
        sizes = inputs.shape.as_list()
        reduced = [axis for axis in range(len(sizes)) if axis not in kept_axes]

        def aligned(value: Any) -> Any:
            if value is None or value.shape.ndims == len(sizes) or kept_axes == [len(sizes) - 1]:
                return value
            return tf.reshape(value, [1 if i in reduced else n for i, n in enumerate(sizes)])

        affine = aligned(self.gamma), aligned(self.beta)
        mean, variance = self.moving_mean, self.moving_variance
        if smart_constant_value(training) is not False:
            if self.adjustment:
                affine = _composed(
                    _in_training(training, self.adjustment(tf.shape(inputs))), affine
                )
            mean, variance = self._statistics(inputs, reduced, len(kept_axes) > 1, training)
            measured: Any = mean, variance
            if self.virtual_batch_size:
                measured = [tf.reduce_mean(value, 1, keepdims=True) for value in measured]
            if self.renorm:
                (r, d), measured = self._renormalization(measured, training)
                r = aligned(tf.stop_gradient(r, "renorm_r"))
                affine = _composed((r, aligned(tf.stop_gradient(d, "renorm_d"))), affine)
            self._add_updates(measured, training, inputs)
        mean, variance, offset, factor = (
            None if value is None else tf.cast(value, inputs.dtype.base_dtype)
            for value in (mean, variance, *reversed(affine))
        )
        outputs = tf.nn.batch_normalization(
            inputs, aligned(mean), aligned(variance), offset, factor, self.epsilon
        )
        outputs.set_shape(inputs.shape)
        return outputs

    def _statistics(self, inputs: Any, axes: list[int], keeps_axes: bool, training: Any) -> Any:
        inputs = tf.cast(inputs, self.moving_mean.dtype.base_dtype)
        mean, variance = tf.nn.moments(inputs, axes, keep_dims=keeps_axes)
        return (
            smart_cond(training, lambda: mean, lambda: tf.convert_to_tensor(self.moving_mean)),
            smart_cond(
                training, lambda: variance, lambda: tf.convert_to_tensor(self.moving_variance)
            ),
        )

    def _add_updates(self, measured: Any, training: Any, inputs: Any) -> None:
        mean, variance = measured

        def move_mean() -> Any:
            return move(self.moving_mean, mean, self.momentum)

        def move_variance() -> Any:
            if not self.renorm:
                return move(self.moving_variance, variance, self.momentum)
            deviation = move(self.moving_stddev, tf.sqrt(variance + self.epsilon), self.momentum)
            squared = tf.nn.relu(deviation * deviation - self.epsilon)
            return tf.assign(self.moving_variance, squared, name="AssignNewValue")

        self.add_update(smart_cond(training, move_mean, lambda: self.moving_mean), inputs)
        self.add_update(smart_cond(training, move_variance, lambda: self.moving_variance), inputs)

    def _renormalization(self, measured: Any, training: Any) -> tuple[Affine, Any]:
        """The correction towards the averages, and the statistics again once those have moved."""
        mean, variance = measured
        deviation = tf.sqrt(variance + self.epsilon)
        usual = tf.maximum(self.renorm_stddev, tf.sqrt(self.epsilon))
        r, d = deviation / usual, (mean - self.renorm_mean) / usual
        with tf.control_dependencies([r, d]):  # they read the averages before those move
            mean, deviation = tf.identity(mean), tf.identity(deviation)
        rmin, rmax, dmax = map(self.renorm_clipping.get, ("rmin", "rmax", "dmax"))
        r = r if rmin is None else tf.maximum(r, rmin)
        r = r if rmax is None else tf.minimum(r, rmax)
        d = d if dmax is None else tf.minimum(tf.maximum(d, -dmax), dmax)
        correction = _in_training(training, (r, d))

        def moved(average: Any, value: Any) -> Any:
            value = tf.identity(value)
            return smart_cond(
                training,
                lambda: move(average, value, self.renorm_momentum),
                lambda: tf.identity(average),
            )

        updates = [moved(self.renorm_mean, mean), moved(self.renorm_stddev, deviation)]
        with tf.control_dependencies(updates):
            return correction, (tf.identity(mean), tf.identity(variance))

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return TensorShape(input_shape)


def _in_training(training: Any, affine: Affine) -> Affine:
    """`affine` in training, and otherwise what changes nothing."""
    factor, offset = affine
    return (
        smart_cond(training, lambda: factor, lambda: tf.ones_like(factor)),
        smart_cond(training, lambda: offset, lambda: tf.zeros_like(offset)),
    )


def _composed(first: Affine, second: Affine) -> Affine:
    (factor, offset), (then_factor, then_offset) = first, second
    if then_factor is not None:
        factor, offset = factor * then_factor, offset * then_factor
    return factor, offset if then_offset is None else offset + then_offset


def batch_normalization(
    inputs: Any,
    axis: Any = -1,
    momentum: Any = 0.99,
    epsilon: float = 1e-3,
    center: bool = True,
    scale: bool = True,
    beta_initializer: Any = ZEROS,
    gamma_initializer: Any = ONES,
    moving_mean_initializer: Any = ZEROS,
    moving_variance_initializer: Any = ONES,
    beta_regularizer: Any = None,
    gamma_regularizer: Any = None,
    beta_constraint: Any = None,
    gamma_constraint: Any = None,
    training: Any = False,
    trainable: bool = True,
    name: Any = None,
    reuse: Any = None,
    renorm: bool = False,
    renorm_clipping: Mapping[str, Any] | None = None,
    renorm_momentum: Any = 0.99,
    fused: bool | None = None,
    virtual_batch_size: int | None = None,
    adjustment: Callable[[Any], Affine] | None = None,
) -> Any:
    """Applies a new `BatchNormalization` to `inputs`. `training` is a bool or a tensor.

    The averages move only when the operations in UPDATE_OPS are run.
    """
    settings = {k: v for k, v in locals().items() if k not in ("inputs", "training", "reuse")}
    return BatchNormalization(**settings, _scope=name, _reuse=reuse)(inputs, training=training)
