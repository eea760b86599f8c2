"""Which devices this process has. Programs choose their data format and their towers by these."""

from __future__ import annotations

import os
import re
from typing import Any

from headrace import _protos
from headrace._client import Session
from headrace._framework import DeviceSpec, Graph


def list_local_devices(session_config: Any = None) -> list[Any]:
    """Return a DeviceAttributes message for each device, with a name such as "/device:CPU:0"."""
    with Session(graph=Graph(), config=session_config) as session:
        return [
            _protos.DeviceAttributes(
                name=DeviceSpec.from_string(name)
                .replace(job=None, replica=None, task=None)
                .to_string(),
                device_type=device_type,
                memory_limit=memory_limit,
                physical_device_desc=hardware,
            )
            for name, device_type, memory_limit, hardware in session._devices()
        ]


def gpu_device_name() -> str:
    """Return the name of the first GPU, or "" if there is none."""
    return next((each.name for each in list_local_devices() if each.device_type == "GPU"), "")


def is_gpu_available(
    cuda_only: bool = False, min_cuda_compute_capability: tuple[int, int] | None = None
) -> bool:
    """Return whether there is a GPU: with `cuda_only` one that CUDA drives.

    Only those have a compute capability, so no other is held to the minimum.
    """
    for device in list_local_devices():
        found = re.search(r"compute capability: (\d+)\.(\d+)$", device.physical_device_desc)
        if found is None:
            if device.device_type == "GPU" and not cuda_only:
                return True
        elif (int(found[1]), int(found[2])) >= tuple(min_cuda_compute_capability or ()):
            return True
    return False


def is_built_with_gpu_support() -> bool:
    """Return whether HEADRACE_GPU has turned on the support that every build has."""
    return os.environ.get("HEADRACE_GPU", "") not in ("", "off")


def is_built_with_cuda() -> bool:
    """Return whether HEADRACE_GPU asks for CUDA. Programs choose their data format by this."""
    return os.environ.get("HEADRACE_GPU") == "cuda"


def is_built_with_rocm() -> bool:
    """Return False: AMD's GPUs are driven through OpenCL."""
    return False
