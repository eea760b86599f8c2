"""Files, and the encodings of what they hold."""

from headrace import _gfile_v2 as gfile
from headrace import _lazy
from headrace._files import matching_files, read_file, write_file
from headrace._graphs.files import write_graph
from headrace._input.parsing import (
    FixedLenFeature,
    FixedLenSequenceFeature,
    SparseFeature,
    VarLenFeature,
    decode_compressed,
    decode_csv,
    decode_json_example,
    parse_example,
    parse_sequence_example,
    parse_single_example,
    parse_single_sequence_example,
)
from headrace._input.producers import match_filenames_once
from headrace._input.records import (
    TFRecordCompressionType,
    TFRecordOptions,
    TFRecordWriter,
    tf_record_iterator,
)
from headrace._tensor_bytes import parse_tensor, serialize_tensor
from headrace.image._codecs import (
    decode_and_crop_jpeg,
    decode_bmp,
    decode_gif,
    decode_image,
    decode_jpeg,
    decode_png,
    encode_jpeg,
    extract_jpeg_shape,
    is_jpeg,
)
from headrace.queue import PaddingFIFOQueue, PriorityQueue, QueueBase, RandomShuffleQueue
from headrace.sparse._conversions import (
    deserialize_many_sparse,
    serialize_many_sparse,
    serialize_sparse,
)
from headrace.strings._conversions import decode_base64, decode_raw, encode_base64

__all__ = [
    "FixedLenFeature",
    "FixedLenSequenceFeature",
    "PaddingFIFOQueue",
    "PriorityQueue",
    "QueueBase",
    "RandomShuffleQueue",
    "SparseFeature",
    "TFRecordCompressionType",
    "TFRecordOptions",
    "TFRecordWriter",
    "VarLenFeature",
    "decode_and_crop_jpeg",
    "decode_base64",
    "decode_bmp",
    "decode_compressed",
    "decode_csv",
    "decode_gif",
    "decode_image",
    "decode_jpeg",
    "decode_json_example",
    "decode_png",
    "decode_raw",
    "deserialize_many_sparse",
    "encode_base64",
    "encode_jpeg",
    "extract_jpeg_shape",
    "gfile",
    "is_jpeg",
    "match_filenames_once",
    "matching_files",
    "parse_example",
    "parse_sequence_example",
    "parse_single_example",
    "parse_single_sequence_example",
    "parse_tensor",
    "read_file",
    "serialize_many_sparse",
    "serialize_sparse",
    "serialize_tensor",
    "tf_record_iterator",
    "write_file",
    "write_graph",
]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(
    __name__, unsupported={"ops on arbitrary protocol buffers": ["decode_proto", "encode_proto"]}
)
