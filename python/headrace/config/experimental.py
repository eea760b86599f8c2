"""The list of devices, which late programs go through to set up each GPU."""

from __future__ import annotations

from typing import NamedTuple

from headrace import _lazy
from headrace.test._devices import list_local_devices

__all__ = ["list_physical_devices"]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(__name__, others="settings outside a session's ConfigProto")


class PhysicalDevice(NamedTuple):
    """A device of this machine."""

    name: str
    device_type: str


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """Return the devices of a type, such as "GPU", or all of them."""
    return [
        PhysicalDevice(each.name.replace("/device:", "/physical_device:"), each.device_type)
        for each in list_local_devices()
        if device_type in (None, each.device_type)
    ]
