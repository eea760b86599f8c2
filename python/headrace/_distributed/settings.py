"""What the environment says about access, TLS and limits. docs/distributed.md lists it."""

from __future__ import annotations

import dataclasses
import math
import os
from pathlib import Path

import grpc

TOKEN = "HEADRACE_CLUSTER_TOKEN"
OPEN = "HEADRACE_CLUSTER_OPEN"


@dataclasses.dataclass(frozen=True)
class Settings:
    """A server or a client reads them once, when it is made."""

    token: str = dataclasses.field(repr=False)
    is_open: bool
    certificate: bytes | None
    key: bytes | None = dataclasses.field(repr=False)
    authority: bytes | None
    most_message_bytes: int
    wait_seconds: float
    idle_seconds: float

    @classmethod
    def from_environment(cls) -> Settings:
        token = os.environ.get(TOKEN, "")
        if not all("!" <= character <= "~" for character in token):
            raise ValueError(f"{TOKEN} must be printable ASCII, without spaces")
        if (opt_out := os.environ.get(OPEN) or "0") not in ("0", "1"):
            raise ValueError(f"{OPEN} must be 0 or 1, but is {opt_out!r}")
        certificate, key = _file("HEADRACE_TLS_CERT"), _file("HEADRACE_TLS_KEY")
        if (certificate is None) != (key is None):
            raise ValueError("HEADRACE_TLS_CERT and HEADRACE_TLS_KEY must be set together")
        return cls(
            token=token,
            is_open=opt_out == "1",
            certificate=certificate,
            key=key,
            authority=_file("HEADRACE_TLS_CA") or certificate,
            most_message_bytes=int(_number("HEADRACE_MAX_MESSAGE_MB", 2048, least=1) * 2**20),
            wait_seconds=_number("HEADRACE_CLUSTER_WAIT", 20, least=0),
            idle_seconds=_number("HEADRACE_SESSION_IDLE", 3600, least=0.1),
        )

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        """What each call carries."""
        return (("authorization", f"Bearer {self.token}"),) if self.token else ()

    def server_credentials(self) -> grpc.ServerCredentials | None:
        if self.key is None or self.certificate is None:
            if self.authority is not None:
                raise ValueError(
                    "With HEADRACE_TLS_CA, a server needs HEADRACE_TLS_CERT and HEADRACE_TLS_KEY"
                )
            return None
        return grpc.ssl_server_credentials([(self.key, self.certificate)])


def _file(name: str) -> bytes | None:
    if not (path := os.environ.get(name)):
        return None
    try:
        contents = Path(path).read_bytes()
    except OSError as error:
        raise ValueError(f"{name} names a file that cannot be read: {error}") from None
    if b"-----BEGIN" not in contents:
        raise ValueError(f"{name} must name a PEM file, which {path} is not")
    return contents


def _number(name: str, default: float, least: float) -> float:
    text = os.environ.get(name)
    try:
        number = float(text) if text else default
    except ValueError:
        number = math.nan
    if not least <= number <= 1e9:
        raise ValueError(f"{name} must be a number from {least} to 1e9, but is {text!r}")
    return number
