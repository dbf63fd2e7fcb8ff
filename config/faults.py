"""Describing an exception without its message, which may quote anybody's text or a secret."""

import errno
import traceback
from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy.exc import OperationalError

_MOST_CAUSES = 8
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
# A mistake in a query, and a value beyond PostgreSQL's limits, raise the same class as an outage.
_OF_THE_QUERY = ("SQLITE_ERROR", "54")


@dataclass(frozen=True)
class Frame:
    module: str
    function: str
    line: int


@dataclass(frozen=True)
class Fault:
    type: str
    code: str
    """Such as ENOSPC, SQLITE_BUSY or an HTTP status, if it has one."""
    frames: tuple[Frame, ...]


def describe(error: BaseException) -> list[Fault]:
    """Return the error and its causes, the root cause first, as in a traceback."""
    return [Fault(type(each).__name__, _code(each), _frames(each)) for each in causes(error)][::-1]


def causes(error: BaseException | None) -> Iterator[BaseException]:
    for _depth in range(_MOST_CAUSES):
        if error is None:
            return
        yield error
        if isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        else:
            error = error.__cause__ or error.__context__


def storage_trouble(error: BaseException | None) -> str | None:
    """Return a code if the disk is full or the database unreachable, else None."""
    for cause in causes(error):
        if isinstance(cause, OSError) and cause.errno in _NO_ROOM:
            return _code(cause)
        if isinstance(cause, OperationalError) and not _code(cause.orig).startswith(_OF_THE_QUERY):
            return _code(cause.orig) or "unreachable"
    return None


def lacks_room(error: BaseException) -> bool:
    """True if a write failed for lack of room, which SQLite may report as an I/O error."""
    code = storage_trouble(error) or ""
    return code.startswith(("ENOSPC", "EDQUOT", "SQLITE_FULL", "SQLITE_IOERR", "53100"))


def database_is_away(error: BaseException) -> bool:
    """True if the database is unreachable or full, so that the statement will work later."""
    return isinstance(error, OperationalError) and storage_trouble(error) is not None


def _code(error: BaseException | None) -> str:
    if isinstance(error, OSError) and error.errno and error.errno in errno.errorcode:
        return errno.errorcode[error.errno]
    if name := getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None):
        return str(name)
    status = getattr(error, "status", None) or getattr(error, "status_code", None)
    return str(status) if isinstance(status, int) else ""


def _frames(error: BaseException) -> tuple[Frame, ...]:
    return tuple(
        Frame(frame.f_globals.get("__name__", ""), frame.f_code.co_name, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
    )
