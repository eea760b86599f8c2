"""Summaries of tensors, and the event files that carry them to TensorBoard."""

from headrace import _lazy
from headrace.summary._ops import (
    audio,
    get_summary_description,
    histogram,
    image,
    merge,
    merge_all,
    scalar,
    tensor_summary,
    text,
)
from headrace.summary._writer import FileWriter, FileWriterCache

_MESSAGES = ["Event", "SessionLog", "Summary", "SummaryDescription", "TaggedRunMetadata"]

__all__ = [
    "FileWriter",
    "FileWriterCache",
    "audio",
    "get_summary_description",
    "histogram",
    "image",
    "merge",
    "merge_all",
    "scalar",
    "tensor_summary",
    "text",
]
__all__.extend(_MESSAGES)
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(
    __name__,
    {"headrace._protos": _MESSAGES},
    unsupported={
        "TensorFlow 2's summaries": ["all_v2_summary_ops", "create_file_writer", "initialize"]
    },
)
