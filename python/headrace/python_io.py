"""TFRecord files, under their older path."""

from headrace import _lazy
from headrace._input.records import (
    TFRecordCompressionType,
    TFRecordOptions,
    TFRecordWriter,
    tf_record_iterator,
)

__all__ = ["TFRecordCompressionType", "TFRecordOptions", "TFRecordWriter", "tf_record_iterator"]
__dir__ = _lazy.directory(__all__)
