"""The library's exceptions. Each is also the built-in one that Chainer raises in its place."""


class InvalidType(Exception):
    """Inputs of a function that do not have the shapes or dtypes it expects."""

    def __init__(self, expect: str, actual: str, msg: str | None = None) -> None:
        super().__init__(msg if msg is not None else f"Expect: {expect}\nActual: {actual}")
        self.expect = expect
        self.actual = actual

    def __reduce__(self) -> tuple[type, tuple[str, ...]]:
        return type(self), (self.expect, self.actual, self.args[0])


class Error(Exception):
    """The base of what the library raises. A message starts with the function's name."""


class _Refusal(Error, InvalidType):
    def __init__(self, message: str) -> None:
        InvalidType.__init__(self, "", "", message)

    def __reduce__(self) -> tuple[type, tuple[str, ...]]:
        return type(self), self.args


class ShapeError(_Refusal, ValueError):
    """Shapes that do not fit together, or a shape past the limits."""


class DtypeError(_Refusal, TypeError):
    """A dtype or a type that the function does not take, or two dtypes that differ."""


class AxisError(_Refusal, ValueError, IndexError):
    """An axis that is out of range or repeated."""


class BoundsError(Error, IndexError, ValueError):
    """An index, id or label that is out of range."""


class ArgumentError(Error, ValueError):
    """Any other bad argument."""


class GraphError(Error, RuntimeError):
    """A backward pass that cannot be right."""


class RecordingError(Error, RuntimeError):
    """A step that `static_graph` cannot replay."""


class NanError(Error, RuntimeError):
    """Debug mode found a NaN."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation that the host or a GPU cannot serve."""


class DeviceError(Error, RuntimeError, TypeError):
    """A device that is missing or has failed, or two that differ."""


class DistributedError(Error, RuntimeError):
    """Ranks that are out of step or have ended, or MPI that is missing."""


class FileError(Error, OSError):
    """A file that cannot be read or written, or is damaged."""


class MissingMethodError(Error, NotImplementedError):
    """A distribution was asked for what it does not have."""


class UnavailableError(Error, RuntimeError):
    """A part of Chainer that Catena leaves out."""

    def __init__(self, part: str) -> None:
        super().__init__(part)

    def __str__(self) -> str:
        return f"{self.args[0]} is not available in Catena. See the migration guide."
