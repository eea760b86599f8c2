"""Tells TensorBoard's projector which variables are embeddings, and how to label their rows."""

from __future__ import annotations

import os
from typing import Any

from headrace import _lazy
from headrace._file_system import GFile
from headrace.summary import FileWriter

_MESSAGES = ["EmbeddingInfo", "ProjectorConfig", "SpriteMetadata"]

__all__ = ["visualize_embeddings"]
__all__.extend(_MESSAGES)
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(__name__, {"headrace._protos": _MESSAGES})


def visualize_embeddings(summary_writer: FileWriter, config: Any) -> None:
    """Write a ProjectorConfig beside the writer's events."""
    from google.protobuf import text_format

    with GFile(os.path.join(summary_writer.get_logdir(), "projector_config.pbtxt"), "w") as file:
        file.write(text_format.MessageToString(config))
