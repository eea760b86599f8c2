"""Making items, such as an image and a label, out of the features of an Example."""

import abc
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import headrace as tf
from headrace import _lazy
from headrace.contrib.slim.data_decoder import DataDecoder

__all__ = [
    "BackupHandler",
    "BoundingBox",
    "Image",
    "ItemHandler",
    "ItemHandlerCallback",
    "LookupTensor",
    "SparseTensor",
    "TFExampleDecoder",
    "Tensor",
]
__dir__ = _lazy.directory(__all__)

_Features = Mapping[str, Any]


def _listed(keys: str | Iterable[str]) -> list[str]:
    return [keys] if isinstance(keys, str) else list(keys)


def _dense(feature: Any, default_value: Any = None) -> Any:
    """A feature as a dense tensor. A default of 0 serves for strings too."""
    if not isinstance(feature, tf.SparseTensor):
        return feature
    if not default_value:
        default_value = tf.zeros([], feature.dtype)
    return tf.sparse_tensor_to_dense(feature, default_value)


class ItemHandler(abc.ABC):
    """Makes one item out of the features that `keys` names."""

    def __init__(self, keys: str | Iterable[str]) -> None:
        self._keys = _listed(keys)

    @property
    def keys(self) -> list[str]:
        """The features that it needs."""
        return self._keys

    @abc.abstractmethod
    def tensors_to_item(self, keys_to_tensors: _Features) -> Any:
        """The item."""


class ItemHandlerCallback(ItemHandler):
    """What a function makes of a dict of features."""

    def __init__(self, keys: str | Iterable[str], func: Callable[[_Features], Any]) -> None:
        super().__init__(keys)
        self._func = func

    def tensors_to_item(self, keys_to_tensors: _Features) -> Any:
        return self._func(keys_to_tensors)


class BoundingBox(ItemHandler):
    """A row of [ymin, xmin, ymax, xmax] for each box."""

    def __init__(self, keys: Sequence[str] | None = None, prefix: str = "") -> None:
        sides = ["ymin", "xmin", "ymax", "xmax"] if keys is None else keys
        if len(sides) != 4:
            raise ValueError(f"BoundingBox expects 4 keys but got {len(sides)}")
        super().__init__(prefix + side for side in sides)

    def tensors_to_item(self, keys_to_tensors: _Features) -> Any:
        return tf.stack([_dense(keys_to_tensors[key]) for key in self.keys], 1)


class Tensor(ItemHandler):
    """A feature as a dense tensor, in `shape` or in the shape that other features give."""

    def __init__(
        self, tensor_key: str, shape_keys: Any = None, shape: Any = None, default_value: Any = 0
    ) -> None:
        if shape_keys and shape is not None:
            raise ValueError("Cannot specify both shape_keys and shape parameters.")
        self._tensor_key, self._shape_keys = tensor_key, _listed(shape_keys or [])
        self._shape, self._default_value = shape, default_value
        super().__init__([tensor_key, *self._shape_keys])

    def tensors_to_item(self, keys_to_tensors: _Features) -> Any:
        feature, shape = keys_to_tensors[self._tensor_key], self._shape
        if self._shape_keys:
            sizes = [_dense(keys_to_tensors[key]) for key in self._shape_keys]
            shape = tf.reshape(tf.stack(sizes), [-1])
        values = _dense(feature, self._default_value)
        return values if shape is None else tf.reshape(values, shape)


class LookupTensor(Tensor):
    """What a table has for each value of a feature."""

    def __init__(
        self,
        tensor_key: str,
        table: Any,
        shape_keys: Any = None,
        shape: Any = None,
        default_value: Any = "",
    ) -> None:
        super().__init__(tensor_key, shape_keys, shape, default_value)
        self._table = table

    def tensors_to_item(self, keys_to_tensors: _Features) -> Any:
        return self._table.lookup(super().tensors_to_item(keys_to_tensors))


class BackupHandler(ItemHandler):
    """The item of `handler`, or that of `backup` where the first is empty."""

    def __init__(self, handler: ItemHandler, backup: ItemHandler) -> None:
        if not all(isinstance(each, ItemHandler) for each in (handler, backup)):
            raise ValueError(f"Expected two ItemHandlers, not {handler!r} and {backup!r}")
        super().__init__([*handler.keys, *backup.keys])
        self._handler, self._backup = handler, backup

    def tensors_to_item(self, keys_to_tensors: _Features) -> Any:
        item = self._handler.tensors_to_item(keys_to_tensors)
        return tf.cond(
            tf.size(item) > 0, lambda: item, lambda: self._backup.tensors_to_item(keys_to_tensors)
        )


class SparseTensor(ItemHandler):
    """A sparse vector, from one feature with its indices and another with its values."""

    def __init__(
        self,
        indices_key: str | None = None,
        values_key: str | None = None,
        shape_key: str | None = None,
        shape: Any = None,
        densify: bool = False,
        default_value: Any = 0,
    ) -> None:
        self._parts = [indices_key or "indices", values_key or "values"]
        super().__init__(self._parts + ([shape_key] if shape_key else []))
        self._shape_key, self._shape = shape_key, shape
        self._densify, self._default_value = densify, default_value

    def tensors_to_item(self, keys_to_tensors: _Features) -> Any:
        indices, values = (keys_to_tensors[key] for key in self._parts)
        if self._shape_key:
            shape = _dense(keys_to_tensors[self._shape_key])
        else:
            shape = self._shape or indices.dense_shape
        places = tf.cast(indices.values, tf.int64)[:, None]
        item = tf.SparseTensor(places, values.values, shape)
        return _dense(item, self._default_value) if self._densify else item


class Image(ItemHandler):
    """A decoded image, or with `repeated` a stack of them. The format "raw" is bare values."""

    def __init__(
        self,
        image_key: str | None = None,
        format_key: str | None = None,
        shape: Any = None,
        channels: int = 3,
        dtype: Any = tf.uint8,
        repeated: bool = False,
        dct_method: str = "",
    ) -> None:
        super().__init__([image_key or "image/encoded", format_key or "image/format"])
        self._shape, self._channels, self._dtype = shape, channels, dtype
        self._repeated, self._dct_method = repeated, dct_method

    def tensors_to_item(self, keys_to_tensors: _Features) -> Any:
        data, kind = (keys_to_tensors[key] for key in self.keys)
        is_raw = tf.equal(kind, "raw") | tf.equal(kind, "RAW")
        if self._repeated:
            return tf.map_fn(lambda each: self._image(each, is_raw), _dense(data), self._dtype)
        return self._image(data, is_raw)

    def _image(self, data: Any, is_raw: Any) -> Any:
        image = tf.cond(
            is_raw,
            lambda: tf.decode_raw(data, self._dtype),
            lambda: tf.cast(self._decompressed(data), self._dtype),
        )
        if self._shape is not None:
            return tf.reshape(image, self._shape)
        image.set_shape([None, None, self._channels])
        return image

    def _decompressed(self, data: Any) -> Any:
        return tf.cond(
            tf.image.is_jpeg(data),
            lambda: tf.image.decode_jpeg(data, self._channels, dct_method=self._dct_method),
            lambda: tf.image.decode_image(data, self._channels),
        )


class TFExampleDecoder(DataDecoder):
    """Parses an Example into features, and gives each item's handler those that it needs."""

    def __init__(
        self, keys_to_features: _Features, items_to_handlers: Mapping[str, ItemHandler]
    ) -> None:
        self._keys_to_features = keys_to_features
        self._items_to_handlers = items_to_handlers

    def list_items(self) -> list[str]:
        return list(self._items_to_handlers)

    def decode(self, serialized_example: Any, items: Sequence[str] | None = None) -> list[Any]:
        parsed = tf.parse_single_example(serialized_example, self._keys_to_features)
        for key, feature in self._keys_to_features.items():
            if isinstance(feature, tf.FixedLenFeature):
                parsed[key] = tf.reshape(parsed[key], feature.shape)
        handlers = [self._items_to_handlers[item] for item in items or self.list_items()]
        return [each.tensors_to_item({key: parsed[key] for key in each.keys}) for each in handlers]
