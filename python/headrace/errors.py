"""The errors that running a graph raises, one class for each status code of the C API."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from headrace import _lazy

if TYPE_CHECKING:
    from headrace._framework import Operation

__all__ = [
    "ABORTED",
    "ALREADY_EXISTS",
    "CANCELLED",
    "DATA_LOSS",
    "DEADLINE_EXCEEDED",
    "FAILED_PRECONDITION",
    "INTERNAL",
    "INVALID_ARGUMENT",
    "NOT_FOUND",
    "OK",
    "OUT_OF_RANGE",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "UNAUTHENTICATED",
    "UNAVAILABLE",
    "UNIMPLEMENTED",
    "UNKNOWN",
    "AbortedError",
    "AlreadyExistsError",
    "CancelledError",
    "DataLossError",
    "DeadlineExceededError",
    "FailedPreconditionError",
    "InternalError",
    "InvalidArgumentError",
    "NotFoundError",
    "OpError",
    "OutOfRangeError",
    "PermissionDeniedError",
    "ResourceExhaustedError",
    "UnauthenticatedError",
    "UnavailableError",
    "UnimplementedError",
    "UnknownError",
    "error_code_from_exception_type",
    "exception_type_from_error_code",
]
__dir__ = _lazy.directory(__all__)

OK = 0
CANCELLED = 1
UNKNOWN = 2
INVALID_ARGUMENT = 3
DEADLINE_EXCEEDED = 4
NOT_FOUND = 5
ALREADY_EXISTS = 6
PERMISSION_DENIED = 7
RESOURCE_EXHAUSTED = 8
FAILED_PRECONDITION = 9
ABORTED = 10
OUT_OF_RANGE = 11
UNIMPLEMENTED = 12
INTERNAL = 13
UNAVAILABLE = 14
DATA_LOSS = 15
UNAUTHENTICATED = 16


class OpError(Exception):
    """A failure in the engine, with the operation at fault if there is one."""

    def __init__(self, node_def: Any, op: Operation | None, message: str, error_code: int) -> None:
        super().__init__(message)
        self._node_def = node_def
        self._op = op
        self._message = message
        self._error_code = error_code

    @property
    def node_def(self) -> Any:
        """The NodeDef of the operation that failed, or None."""
        if self._node_def is None and self._op is not None:
            return self._op.node_def
        return self._node_def

    @property
    def op(self) -> Operation | None:
        """The operation that failed, or None."""
        return self._op

    @property
    def message(self) -> str:
        """What went wrong."""
        return self._message

    @property
    def error_code(self) -> int:
        """The status code."""
        return self._error_code

    def __reduce__(self) -> tuple[Any, ...]:
        # An operation cannot leave its process, so a pickled error keeps only the text and code.
        return type(self), (None, None, self._message, self._error_code)


class _CodedError(OpError):
    """An error whose class fixes its code."""

    _code: ClassVar[int]

    def __init__(
        self, node_def: Any, op: Operation | None, message: str, error_code: int | None = None
    ) -> None:
        super().__init__(node_def, op, message, self._code if error_code is None else error_code)


class CancelledError(_CodedError):
    """The run was cancelled, or its session or queue was closed."""

    _code = CANCELLED


class UnknownError(_CodedError):
    """An error that no other class describes."""

    _code = UNKNOWN


class InvalidArgumentError(_CodedError):
    """An operation was given a value or a shape that it does not accept."""

    _code = INVALID_ARGUMENT


class DeadlineExceededError(_CodedError):
    """A timeout passed before the run finished."""

    _code = DEADLINE_EXCEEDED


class NotFoundError(_CodedError):
    """A file, an op or some other thing does not exist."""

    _code = NOT_FOUND


class AlreadyExistsError(_CodedError):
    """The thing to be created exists already."""

    _code = ALREADY_EXISTS


class PermissionDeniedError(_CodedError):
    """The caller is not allowed to do this."""

    _code = PERMISSION_DENIED


class ResourceExhaustedError(_CodedError):
    """Memory or another resource ran out."""

    _code = RESOURCE_EXHAUSTED


class FailedPreconditionError(_CodedError):
    """The state does not allow this, as when a variable is read before it is initialized."""

    _code = FAILED_PRECONDITION


class AbortedError(_CodedError):
    """A concurrent action ended the operation."""

    _code = ABORTED


class OutOfRangeError(_CodedError):
    """The input is used up, as when a closed queue is empty."""

    _code = OUT_OF_RANGE


class UnimplementedError(_CodedError):
    """The operation does not exist for these arguments."""

    _code = UNIMPLEMENTED


class InternalError(_CodedError):
    """One of the engine's own invariants is broken."""

    _code = INTERNAL


class UnavailableError(_CodedError):
    """A service cannot be reached for now."""

    _code = UNAVAILABLE


class DataLossError(_CodedError):
    """Data is truncated or corrupt."""

    _code = DATA_LOSS


class UnauthenticatedError(_CodedError):
    """The caller has no valid credentials."""

    _code = UNAUTHENTICATED


_CLASSES = {cls._code: cls for cls in _CodedError.__subclasses__()}


def exception_type_from_error_code(error_code: int) -> type[_CodedError]:
    """Return the class of the errors that have this status code."""
    return _CLASSES[error_code]


def error_code_from_exception_type(cls: type) -> int:
    """Return the status code of a class of errors, or UNKNOWN if it has none."""
    return cls._code if issubclass(cls, _CodedError) else UNKNOWN
