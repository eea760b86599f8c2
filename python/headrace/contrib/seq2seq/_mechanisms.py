"""Attention mechanisms, which align a query with the steps of a memory."""

from typing import Any

from headrace import _array, debugging, dtypes, math, nn
from headrace._framework import (
    Tensor,
    TensorLike,
    control_dependencies,
    convert_to_tensor,
    name_scope,
    nest,
)
from headrace._rnn.batches import dimension, zero_batches
from headrace._variables import (
    constant_initializer,
    get_variable,
    ones_initializer,
    variable_scope,
    zeros_initializer,
)
from headrace.contrib.seq2seq._helpers import Function
from headrace.layers import Dense, Layer
from headrace.math._matmul import matmul


class AttentionMechanism:
    """Called with a query and its own state, gives alignments and its next state."""

    @property
    def alignments_size(self) -> Any:
        """The number of steps in the memory."""
        raise NotImplementedError(f"{type(self).__name__} must define alignments_size")

    @property
    def state_size(self) -> Any:
        """The size of its state."""
        raise NotImplementedError(f"{type(self).__name__} must define state_size")


def prepare_memory(
    memory: Any, memory_sequence_length: TensorLike = None, check_inner_dims_defined: bool = True
) -> Any:
    """`memory` as tensors, with zeros beyond each row's length."""
    memory = nest.map_structure(lambda part: convert_to_tensor(part, name="memory"), memory)
    parts = nest.flatten(memory)
    if check_inner_dims_defined and not all(part.shape[2:].is_fully_defined() for part in parts):
        raise ValueError(f"Expected the memory to have fully defined inner dims: {memory!r}")
    if memory_sequence_length is None:
        return memory
    lengths = convert_to_tensor(memory_sequence_length, name="memory_sequence_length")
    mask = _array.sequence_mask(lengths, _array.shape(parts[0])[1], parts[0].dtype)

    def masked(part: Tensor) -> Any:
        ones = _array.ones((part.shape.rank or _array.rank(part)) - 2, dtypes.int32)
        return part * _array.reshape(mask, _array.concat((_array.shape(mask), ones), 0))

    return nest.map_structure(masked, memory)


def _masked_scores(scores: Tensor, lengths: TensorLike, mask_value: TensorLike) -> Tensor:
    if lengths is None:
        return scores
    message = "All values in memory_sequence_length must be greater than zero."
    with control_dependencies([debugging.assert_positive(lengths, message=message)]):
        mask = _array.sequence_mask(lengths, _array.shape(scores)[1])
        return _array.where(mask, scores, mask_value * _array.ones_like(scores))


class BaseAttentionMechanism(AttentionMechanism):
    """Holds a memory as `values`, and its projection as `keys`."""

    def __init__(
        self,
        query_layer: Any,
        memory: Any,
        probability_fn: Function,
        memory_sequence_length: TensorLike = None,
        memory_layer: Any = None,
        check_inner_dims_defined: bool = True,
        score_mask_value: TensorLike = None,
        custom_key_value_fn: Function | None = None,
        name: str | None = None,
    ) -> None:
        for layer in (query_layer, memory_layer):
            if layer is not None and not isinstance(layer, Layer):
                raise TypeError(f"query_layer and memory_layer must be Layers, not {layer!r}")
        if not callable(probability_fn):
            raise TypeError(f"probability_fn must be callable, but is {probability_fn!r}")
        self._query_layer, self._memory_layer, self._name = query_layer, memory_layer, name
        mask_value = -float("inf") if score_mask_value is None else score_mask_value
        self._probability_fn: Function = lambda scores, previous: probability_fn(
            _masked_scores(scores, memory_sequence_length, mask_value), previous
        )
        with name_scope(name, "BaseAttentionMechanismInit", nest.flatten(memory)):
            self._values = prepare_memory(memory, memory_sequence_length, check_inner_dims_defined)
            self._keys = memory_layer(self._values) if memory_layer else self._values
            if custom_key_value_fn is not None:
                self._keys, self._values = custom_key_value_fn(self._keys, self._values)
            self._batch_size = dimension(self._keys, 0)
            self._alignments_size = dimension(self._keys, 1)
        self.dtype = self._keys.dtype.base_dtype.name

    @property
    def memory_layer(self) -> Any:
        """What makes the keys of the values."""
        return self._memory_layer

    @property
    def query_layer(self) -> Any:
        """What projects a query, if anything does."""
        return self._query_layer

    @property
    def values(self) -> Any:
        """The memory, with zeros beyond each row's length."""
        return self._values

    @property
    def keys(self) -> Any:
        """What a query is compared with."""
        return self._keys

    @property
    def batch_size(self) -> Any:
        """The number of rows in the memory."""
        return self._batch_size

    @property
    def alignments_size(self) -> Any:
        return self._alignments_size

    @property
    def state_size(self) -> Any:
        return self._alignments_size

    def initial_alignments(self, batch_size: TensorLike, dtype: Any) -> Any:
        """The alignments before the first step."""
        return zero_batches(self._alignments_size, batch_size, dtype)

    def initial_state(self, batch_size: TensorLike, dtype: Any) -> Any:
        """The state before the first step."""
        return self.initial_alignments(batch_size, dtype)


class Scoring(BaseAttentionMechanism):
    """A mechanism whose state is its last alignments, which come from `_scores`."""

    _SCOPE: str

    def _scores(self, query: Tensor) -> Tensor:
        raise NotImplementedError

    def _from_scores(self, probability_fn: Function | None) -> Function:
        """The function that makes alignments of scores and the previous alignments."""
        return lambda scores, _: (probability_fn or nn.softmax)(scores)

    def __call__(self, query: Tensor, state: Any) -> tuple[Tensor, Tensor]:
        with variable_scope(None, self._SCOPE, [query]):
            scores = self._scores(query)
        alignments = self._probability_fn(scores, state)
        return alignments, alignments


def _projection(num_units: int, name: str, dtype: Any) -> Dense:
    return Dense(num_units, name=name, use_bias=False, dtype=dtype or dtypes.float32)


def luong_score(query: Tensor, keys: Tensor, scale: Any) -> Any:
    """The product of each row's query with each of its keys, times `scale` if there is one."""
    if not query.shape[-1].is_compatible_with(keys.shape[-1]):
        raise ValueError(f"The query {query!r} must have as many columns as the keys {keys!r}")
    scores = _array.squeeze(matmul(_array.expand_dims(query, 1), keys, transpose_b=True), [1])
    return scores if scale is None else scale * scores


class LuongAttention(Scoring):
    """Multiplicative attention (Luong et al., 2015). A query must have `num_units` columns."""

    _SCOPE = "luong_attention"

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: TensorLike = None,
        scale: bool = False,
        probability_fn: Function | None = None,
        score_mask_value: TensorLike = None,
        dtype: Any = None,
        custom_key_value_fn: Function | None = None,
        name: str = "LuongAttention",
    ) -> None:
        super().__init__(
            None,
            memory,
            self._from_scores(probability_fn),
            memory_sequence_length,
            _projection(num_units, "memory_layer", dtype),
            score_mask_value=score_mask_value,
            custom_key_value_fn=custom_key_value_fn,
            name=name,
        )
        self._num_units = num_units
        self._scale = scale

    def _scores(self, query: Tensor) -> Any:
        gain = (
            get_variable("attention_g", (), query.dtype, ones_initializer) if self._scale else None
        )
        return luong_score(query, self._keys, gain)


def bahdanau_score(
    processed_query: Tensor,
    keys: Tensor,
    attention_v: Any,
    attention_g: Any = None,
    attention_b: Any = None,
) -> Tensor:
    """`v . tanh(key + query)` for each key. With a gain and a bias, `v` is normalized."""
    query = _array.expand_dims(processed_query, 1)
    if attention_g is None or attention_b is None:
        return math.reduce_sum(attention_v * math.tanh(keys + query), [2])
    v = attention_g * attention_v * math.rsqrt(math.reduce_sum(math.square(attention_v)))
    return math.reduce_sum(v * math.tanh(keys + query + attention_b), [2])


class BahdanauAttention(Scoring):
    """Additive attention (Bahdanau et al., 2015), with weight normalization if `normalize`."""

    _SCOPE = "bahdanau_attention"

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: TensorLike = None,
        normalize: bool = False,
        probability_fn: Function | None = None,
        score_mask_value: TensorLike = None,
        dtype: Any = None,
        custom_key_value_fn: Function | None = None,
        name: str = "BahdanauAttention",
    ) -> None:
        super().__init__(
            _projection(num_units, "query_layer", dtype),
            memory,
            self._from_scores(probability_fn),
            memory_sequence_length,
            _projection(num_units, "memory_layer", dtype),
            score_mask_value=score_mask_value,
            custom_key_value_fn=custom_key_value_fn,
            name=name,
        )
        self._num_units = num_units
        self._normalize = normalize

    def _scores(self, query: Tensor) -> Tensor:
        units, dtype = self._num_units, query.dtype
        projected = self._query_layer(query)
        weights = [get_variable("attention_v", [units], dtype)]
        if self._normalize:
            weights += [
                get_variable("attention_g", (), dtype, constant_initializer(units**-0.5)),
                get_variable("attention_b", [units], dtype, zeros_initializer()),
            ]
        return bahdanau_score(projected, self._keys, *weights)


def hardmax(logits: TensorLike, name: str | None = None) -> Tensor:
    """Ones at the largest logit of each row, and zeros elsewhere."""
    with name_scope(name, "Hardmax", [logits]):
        logits = convert_to_tensor(logits, name="logits")
        depth = dimension(logits, -1)
        return _array.one_hot(math.argmax(logits, -1), depth, dtype=logits.dtype)
