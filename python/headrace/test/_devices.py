"""Which devices this process has. Programs choose their data format and their towers by these."""

from __future__ import annotations

from typing import Any

from headrace import _protos
from headrace._client import Session
from headrace._framework import DeviceSpec, Graph


def list_local_devices(session_config: Any = None) -> list[Any]:
    """Return a DeviceAttributes message for each device, with a name such as "/device:CPU:0"."""
    with Session(graph=Graph(), config=session_config) as session:
        return [
            _protos.DeviceAttributes(
                name=DeviceSpec.from_string(device.name)
                .replace(job=None, replica=None, task=None)
                .to_string(),
                device_type=device.device_type,
                memory_limit=device.memory_limit_bytes,
            )
            for device in session.list_devices()
        ]


def gpu_device_name() -> str:
    """Return the name of the first GPU, or "" if there is none."""
    return next((each.name for each in list_local_devices() if each.device_type == "GPU"), "")


def is_gpu_available(
    cuda_only: bool = False, min_cuda_compute_capability: tuple[int, int] | None = None
) -> bool:
    """Return whether there is a GPU. The engine drives none, so the conditions change nothing."""
    return bool(gpu_device_name())


def is_built_with_gpu_support() -> bool:
    """Return False: the engine has kernels for the CPU alone."""
    return False


is_built_with_cuda = is_built_with_rocm = is_built_with_gpu_support
