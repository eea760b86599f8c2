"""What the open scopes of one graph ask of the operations that one thread adds."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from headrace._framework.device_spec import DeviceSpec

if TYPE_CHECKING:
    from types import FrameType

    from headrace._framework.operation import Operation

DeviceFunction = Callable[["Operation"], str | DeviceSpec | None]
DeviceRequest = str | DeviceSpec | DeviceFunction

_LIBRARY_PATHS = (os.path.dirname(os.path.dirname(__file__)) + os.sep, contextlib.__file__)


class NodeScope(NamedTuple):
    """The scopes as the engine takes them: an HR_NodeScope."""

    prefix: str
    device: str
    origin: str
    control_inputs: Sequence[int]
    colocated_with: tuple[str, ...]
    context: Any


class ControlBlock(NamedTuple):
    """One `control_dependencies` block. Operations are given by their indices."""

    inputs: list[int]
    members: set[int]  # the operations added inside it, which already wait for `inputs`


class ScopeState(threading.local):
    """The effect of all the open scopes. Each scope overrides some fields and restores them."""

    def __init__(self) -> None:
        self.prefix = ""
        self.container = ""
        # What the device scopes inside the innermost device function come to.
        self.device = ""
        # That function and the scopes around it, innermost first. They need the operation.
        self.device_functions: tuple[DeviceSpec | DeviceFunction, ...] = ()
        self.colocated_with: tuple[str, ...] = ()
        self.colocated_device = ""
        self.control_blocks: tuple[ControlBlock, ...] = ()
        self.gradient_names: dict[str, str] = {}  # by op type
        self.control_context: Any = None  # the engine's handle of the branch or loop

    @contextlib.contextmanager
    def override(self, **fields: Any) -> Iterator[None]:
        """Set some fields for the length of a `with` block."""
        values = vars(self)
        outer = {name: values[name] for name in fields}
        values.update(fields)
        try:
            yield
        finally:
            values.update(outer)

    def node_scope(self, data_inputs: Sequence[tuple[int, int]] = ()) -> NodeScope:
        """Return the scope of a node, without the control inputs that its data inputs imply."""
        control_inputs: list[int] = []
        if self.control_blocks:
            producers = {index for index, _ in data_inputs}
            for block in self.control_blocks:
                if producers.isdisjoint(block.members):
                    control_inputs += [index for index in block.inputs if index not in producers]
        return NodeScope(
            self.prefix,
            self.colocated_device or self.device,
            user_line(),
            control_inputs,
            self.colocated_with,
            self.control_context,
        )

    def apply_device_functions(self, op: Operation) -> None:
        """Let the device functions, and the scopes around them, choose a new operation's device."""
        if self.colocated_device:
            return
        for request in self.device_functions:
            if isinstance(request, DeviceSpec):
                op._set_device(request.make_merged_spec(DeviceSpec.from_string(op.device)))
            else:
                op._set_device(request(op))


def user_line() -> str:
    """Return "file:line" for the innermost call from outside this package."""
    frame: FrameType | None = sys._getframe(2)
    while frame is not None:
        filename = frame.f_code.co_filename
        if not filename.startswith(_LIBRARY_PATHS):
            return f"{filename}:{frame.f_lineno}"
        frame = frame.f_back
    return ""


def lines_of(origin: str) -> list[str]:
    """Return the line that made a node. A gradient's has its forward node's line in front."""
    return origin.split(", differentiated at ")
