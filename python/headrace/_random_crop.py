"""tf.random_crop."""

from headrace import random, raw_ops
from headrace._array import shape as shape_of
from headrace._array import slice as slice_of
from headrace._control_flow import Assert, with_dependencies
from headrace._framework import Tensor, TensorLike, convert_to_tensor, name_scope
from headrace.dtypes import int32
from headrace.math import reduce_all


def random_crop(
    value: TensorLike, size: TensorLike, seed: int | None = None, name: str | None = None
) -> Tensor:
    """A block of shape `size`, from a place in `value` that is chosen at random."""
    with name_scope(name, "random_crop", [value, size]) as scope:
        value = convert_to_tensor(value, name="value")
        size = convert_to_tensor(size, int32, name="size")
        shape = shape_of(value)
        fits = Assert(
            reduce_all(raw_ops.GreaterEqual(x=shape, y=size)),
            ["Need value.shape >= size, got ", shape, size],
            summarize=1000,
        )
        shape = with_dependencies([fits], shape)
        places = shape - size + 1
        draws = random.uniform(shape_of(shape), maxval=int32.max, dtype=int32, seed=seed)
        return slice_of(value, draws % places, size, name=scope)
