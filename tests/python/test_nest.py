import collections

import pytest

import headrace as tf
from headrace import nest

Pair = collections.namedtuple("Pair", "left right")


def test_mappings_flatten_by_sorted_key_and_keep_their_order():
    structure = collections.OrderedDict(b=Pair(1, [2]), a=("xy", None))
    assert nest.flatten(structure) == ["xy", None, 1, 2]
    packed = nest.pack_sequence_as(structure, [5, 6, 7, 8])
    assert repr(packed) == repr(collections.OrderedDict(b=Pair(7, [8]), a=(5, 6)))


def test_map_structure_checks_types_unless_told_not_to():
    assert nest.map_structure(max, [1, 4], (3, 2), check_types=False) == [3, 4]
    with pytest.raises(TypeError):
        nest.map_structure(max, [1, 4], (3, 2))


@pytest.mark.parametrize(("a", "b"), [([1], [1, 2]), ([1], 1), ({"a": 1}, {"b": 1})])
def test_different_nesting_is_refused(a, b):
    with pytest.raises(ValueError):
        nest.assert_same_structure(a, b)


def test_packing_needs_as_many_leaves():
    with pytest.raises(ValueError, match="1 leaves"):
        nest.pack_sequence_as([0], [1, 2])


def test_composites_expand_on_request():
    with tf.Graph().as_default():
        slices = tf.IndexedSlices(tf.constant([1.0]), tf.constant([0]))
        copy = nest.map_structure(tf.identity, slices, expand_composites=True)
    assert nest.flatten(slices) == [slices]
    assert [copy.values.op.inputs, copy.indices.op.inputs] == [[slices.values], [slices.indices]]
