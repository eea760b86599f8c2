"""The list of devices, which late programs go through to set up each GPU.

The settings are for the local sessions that are opened afterwards without a ConfigProto.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from headrace import _lazy, _protos
from headrace._client.session import BaseSession
from headrace.test._devices import list_local_devices

__all__ = [
    "get_memory_growth",
    "get_visible_devices",
    "list_logical_devices",
    "list_physical_devices",
    "set_memory_growth",
    "set_visible_devices",
]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(__name__, others="settings outside a session's ConfigProto")


class PhysicalDevice(NamedTuple):
    """A device of this machine."""

    name: str
    device_type: str


class LogicalDevice(NamedTuple):
    """A device that operations can be placed on."""

    name: str
    device_type: str


_memory_growth: dict[PhysicalDevice, bool] = {}
_visible_gpus: list[PhysicalDevice] | None = None


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """Return the devices of a type, such as "GPU", or all of them, whether visible or not."""
    return [
        PhysicalDevice(each.name.replace("/device:", "/physical_device:"), each.device_type)
        for each in list_local_devices(_protos.ConfigProto())
        if device_type in (None, each.device_type)
    ]


def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    """Return the devices of a type that a new session has, or all of them."""
    return [
        LogicalDevice("/job:localhost/replica:0/task:0" + each.name, each.device_type)
        for each in list_local_devices()
        if device_type in (None, each.device_type)
    ]


def _check_known(device: PhysicalDevice) -> None:
    if device not in list_physical_devices():
        raise ValueError(f"{device!r} is not one of list_physical_devices()")


def get_visible_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """Return the physical devices of a type that a new session uses, or all of them."""
    gpus = list_physical_devices("GPU") if _visible_gpus is None else _visible_gpus
    devices = [*list_physical_devices("CPU"), *gpus]
    return [each for each in devices if device_type in (None, each.device_type)]


def set_visible_devices(
    devices: PhysicalDevice | Iterable[PhysicalDevice], device_type: str | None = None
) -> None:
    """Hide the other devices: those of `device_type`, if it is given. The CPU cannot be hidden."""
    global _visible_gpus
    chosen = [devices] if isinstance(devices, PhysicalDevice) else list(devices)
    for device in chosen:
        _check_known(device)
        if device_type not in (None, device.device_type):
            raise ValueError(f"{device!r} is not a {device_type}")
    if device_type in (None, "CPU") and all(each.device_type != "CPU" for each in chosen):
        raise ValueError("Sessions need the CPU. To choose among the GPUs, pass device_type='GPU'")
    if device_type not in (None, "GPU"):
        return
    _visible_gpus = [each for each in chosen if each.device_type == "GPU"]
    numbers = [each.name.rpartition(":")[2] for each in _visible_gpus]
    BaseSession._default_config = _protos.ConfigProto(
        device_count={"GPU": len(numbers)}, gpu_options={"visible_device_list": ",".join(numbers)}
    )


def get_memory_growth(device: PhysicalDevice) -> bool | None:
    """Return what `set_memory_growth` was last told for a GPU, or None."""
    _check_known(device)
    return _memory_growth.get(device)


def set_memory_growth(device: PhysicalDevice, enable: bool) -> None:
    """Note a hint. With no limit on its memory, a session takes only what it needs in any case."""
    _check_known(device)
    if device.device_type != "GPU":
        raise ValueError(f"Only a GPU's memory can grow, and {device.name} is not one")
    _memory_growth[device] = enable
