"""Checkpoints: savers, readers and the state of a folder. The engine reads and writes the data."""

from headrace import _lazy

_SOURCES = {
    "headrace._checkpoints.initializing": ["init_from_checkpoint"],
    "headrace._checkpoints.manager": ["CheckpointManager"],
    "headrace._checkpoints.objects": ["Checkpoint"],
    "headrace._checkpoints.reader": [
        "NewCheckpointReader",
        "list_variables",
        "load_checkpoint",
        "load_variable",
    ],
    "headrace._checkpoints.saver": ["Saver", "import_meta_graph"],
    "headrace._checkpoints.state": [
        "checkpoint_exists",
        "checkpoints_iterator",
        "generate_checkpoint_state_proto",
        "get_checkpoint_mtimes",
        "get_checkpoint_state",
        "latest_checkpoint",
        "remove_checkpoint",
        "update_checkpoint_state",
    ],
}

__getattr__ = _lazy.attributes(__name__, _SOURCES)
