"""Turning sequences of symbols into vectors."""

from typing import Any

import headrace as tf
from headrace import _lazy
from headrace.contrib.framework._variables import model_variable
from headrace.contrib.layers._plain import dense_to_sparse

__all__ = ["bow_encoder", "embed_sequence", "embedding_lookup_unique"]
__dir__ = _lazy.directory(__all__)


def embedding_lookup_unique(
    params: Any, ids: Any, partition_strategy: str = "mod", name: str | None = None
) -> Any:
    """`tf.nn.embedding_lookup`, which reads each row only once."""
    with tf.name_scope(name, "EmbeddingLookupUnique", [params, ids]):
        ids = tf.convert_to_tensor(ids)
        shape = tf.shape(ids)
        distinct, places = tf.unique(tf.reshape(ids, tf.reduce_prod(shape, keepdims=True)))
        rows = tf.gather(tf.nn.embedding_lookup(params, distinct, partition_strategy), places)
        outputs = tf.reshape(rows, tf.concat([shape, tf.shape(rows)[1:]], 0))
        outputs.set_shape(ids.shape.concatenate(rows.shape[1:]))
        return outputs


def _embeddings(vocab_size: Any, embed_dim: Any, **options: Any) -> Any:
    if not ((vocab_size and embed_dim) or tf.get_variable_scope().reuse):
        raise ValueError("Must specify vocab size and embedding dimension when not reusing")
    return model_variable("embeddings", [vocab_size, embed_dim], **options)


def embed_sequence(
    ids: Any,
    vocab_size: int | None = None,
    embed_dim: int | None = None,
    unique: bool = False,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: Any = None,
) -> Any:
    """A learned vector for each of `ids`."""
    options = {"initializer": initializer, "regularizer": regularizer, "trainable": trainable}
    with tf.variable_scope(scope, "EmbedSequence", [ids], reuse=reuse):
        table = _embeddings(vocab_size, embed_dim, **options)
        return embedding_lookup_unique(table, ids) if unique else tf.nn.embedding_lookup(table, ids)


def bow_encoder(
    ids: Any,
    vocab_size: int,
    embed_dim: int,
    sparse_lookup: bool = True,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: Any = None,
) -> Any:
    """The mean of learned vectors for each row of `ids`. A sparse lookup takes 0 for padding."""
    options = {"initializer": initializer, "regularizer": regularizer, "trainable": trainable}
    with tf.variable_scope(scope, "bow_encoder", [ids], reuse=reuse):
        table = _embeddings(vocab_size, embed_dim, **options)
        is_sparse = isinstance(ids, tf.SparseTensor)
        if sparse_lookup:
            ids = ids if is_sparse else dense_to_sparse(ids)
            return tf.nn.safe_embedding_lookup_sparse([table], ids, combiner="mean", default_id=0)
        if is_sparse:
            raise TypeError("Without sparse_lookup, ids must be a dense tensor")
        return tf.reduce_mean(tf.nn.embedding_lookup(table, ids), 1)
