"""Input pipelines that run inside the engine."""

from headrace import _lazy
from headrace.data._dataset import Dataset, DatasetSpec
from headrace.data._files import FixedLengthRecordDataset, TextLineDataset, TFRecordDataset
from headrace.data._iterator import Iterator, make_initializable_iterator, make_one_shot_iterator
from headrace.data._options import Options
from headrace.data._structure import get_output_classes, get_output_shapes, get_output_types

__all__ = [
    "Dataset",
    "DatasetSpec",
    "FixedLengthRecordDataset",
    "Iterator",
    "Options",
    "TFRecordDataset",
    "TextLineDataset",
    "get_output_classes",
    "get_output_shapes",
    "get_output_types",
    "make_initializable_iterator",
    "make_one_shot_iterator",
]
__getattr__ = _lazy.attributes(__name__, submodules=["experimental"])
__dir__ = _lazy.directory(__all__, ["experimental"])
