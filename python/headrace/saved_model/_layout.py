"""Where things are in a SavedModel's directory."""

from __future__ import annotations

import os

from headrace.saved_model import constants


def variables_prefix(directory: str) -> str:
    """The prefix of the checkpoint."""
    return os.path.join(directory, constants.VARIABLES_DIRECTORY, constants.VARIABLES_FILENAME)


def model_path(directory: str, as_text: bool) -> str:
    """The file that holds the graphs."""
    name = constants.SAVED_MODEL_FILENAME_PBTXT if as_text else constants.SAVED_MODEL_FILENAME_PB
    return os.path.join(directory, name)


def asset_path(directory: str, filename: str) -> str:
    """The path of an asset. A name that leads out of the assets' directory raises ValueError."""
    if os.path.isabs(filename) or os.pardir in filename.split(os.sep):
        raise ValueError(f"The asset {filename!r} lies outside the SavedModel in {directory}")
    return os.path.join(directory, constants.ASSETS_DIRECTORY, filename)
