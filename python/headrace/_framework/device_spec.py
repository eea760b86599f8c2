"""Names of devices."""

from __future__ import annotations

from typing import Any

__all__ = ["DeviceSpec"]

_FIELDS = ("job", "replica", "task", "device_type", "device_index")
_SHORT_TYPES = ("CPU", "GPU")


def _parse(spec: str) -> dict[str, str | None]:
    fields: dict[str, str | None] = {}
    for part in filter(None, spec.split("/")):
        key, *values = part.split(":")
        if key in ("job", "replica", "task") and len(values) == 1:
            fields[key] = values[0]
            continue
        if key == "device" and len(values) == 2:
            key = values.pop(0)
        elif key.upper() not in _SHORT_TYPES or len(values) > 1:
            raise ValueError(f"Unknown part {part!r} in the device name {spec!r}")
        if "device_type" in fields:
            raise ValueError(f"The device name {spec!r} has two device types")
        fields["device_type"] = key
        fields["device_index"] = None if values in ([], ["*"]) else values[0]
    return fields


class DeviceSpec:
    """The parts of "/job:worker/replica:0/task:1/device:CPU:0". Any of them may be None."""

    def __init__(
        self,
        job: str | None = None,
        replica: int | str | None = None,
        task: int | str | None = None,
        device_type: str | None = None,
        device_index: int | str | None = None,
    ) -> None:
        self.job = None if job is None else str(job)
        self.replica = None if replica is None else int(replica)
        self.task = None if task is None else int(task)
        self.device_type = device_type.upper() if device_type in ("cpu", "gpu") else device_type
        self.device_index = None if device_index is None else int(device_index)

    @classmethod
    def from_string(cls, spec: str) -> DeviceSpec:
        """Parse a name, which may use a short form such as "/gpu:0"."""
        return cls(**_parse(spec))

    def parse_from_string(self, spec: str) -> DeviceSpec:
        """Replace every part with those of a name, and return this object."""
        vars(self).update(vars(self.from_string(spec)))
        return self

    def to_string(self) -> str:
        """Return the name in its full form, without the parts that are None."""
        parts = {"job": self.job, "replica": self.replica, "task": self.task}
        if self.device_type is not None:
            index = "*" if self.device_index is None else self.device_index
            parts["device"] = f"{self.device_type}:{index}"
        return "".join(f"/{key}:{value}" for key, value in parts.items() if value is not None)

    def merge_from(self, dev: DeviceSpec) -> None:
        """Take every part that `dev` gives."""
        vars(self).update(dev._given())

    def make_merged_spec(self, dev: DeviceSpec) -> DeviceSpec:
        """Return a copy that has taken every part that `dev` gives."""
        return self.replace(**dev._given())

    def replace(self, **kwargs: Any) -> DeviceSpec:
        """Return a copy with some parts changed."""
        return type(self)(**{**self._given(), **kwargs})

    def _given(self) -> dict[str, Any]:
        return {name: value for name in _FIELDS if (value := getattr(self, name)) is not None}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DeviceSpec) and self.to_string() == other.to_string()

    def __hash__(self) -> int:
        return hash(self.to_string())

    def __repr__(self) -> str:
        return f"DeviceSpec.from_string({self.to_string()!r})"
