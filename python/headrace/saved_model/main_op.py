"""Operations for a SavedModel to run once it is loaded."""

from __future__ import annotations

from typing import Any

import headrace as tf
from headrace import _lazy
from headrace._framework import Operation

__all__ = ["main_op", "main_op_with_restore"]
__dir__ = _lazy.directory(__all__)


def main_op() -> Operation:
    """Initializes the global and local variables, and the tables."""
    return tf.group(
        tf.global_variables_initializer(), tf.local_variables_initializer(), tf.tables_initializer()
    )


def main_op_with_restore(restore_op_name: Any) -> Operation:
    """Waits for `main_op` and for a restoring operation, which may be given by its name."""
    restore = tf.get_default_graph().as_graph_element(restore_op_name)
    with tf.control_dependencies([main_op()]):
        return tf.group(restore)
