"""A switch that makes every new session log where its operations run."""

from typing import Any

from headrace import _protos

_enabled = False


def get_log_device_placement() -> bool:
    """Whether new sessions log the devices of their operations, whatever their config says."""
    return _enabled


def set_log_device_placement(enabled: bool) -> None:
    """Make the sessions that are opened from now on log the devices of their operations."""
    global _enabled
    _enabled = bool(enabled)


def serialize_config(config: Any) -> bytes:
    """A ConfigProto or None as the engine takes it, with the switch applied."""
    given: bytes = b"" if config is None else config.SerializeToString()
    if _enabled:  # messages merge when their bytes are joined
        given += _protos.ConfigProto(log_device_placement=True).SerializeToString()
    return given
