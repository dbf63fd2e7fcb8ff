"""Reading and changing the home folder's `.env`."""

import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from dotenv.parser import parse_stream

from config.errors import UserError
from config.home import Home
from config.i18n import _


@dataclass(frozen=True)
class Line:
    number: int
    name: str
    value: str | None = field(repr=False)
    """None if the line is not of the form NAME=value. `name` is then its first word."""


def lines(home: Home) -> Iterator[Line]:
    """Yield all but comments and blank lines."""
    for line in parse_stream(io.StringIO(home.read(".env"))):
        text = line.original.string
        number = line.original.line + text.removesuffix(text.lstrip()).count("\n")
        if line.key and line.value is not None:
            yield Line(number, line.key.upper(), line.value)
        elif line.error or line.key:
            word = re.search(r"(?:(?:export|set) +)?([\w-]+)", text)
            yield Line(number, word[1].upper() if word else "", None)


def read(home: Home) -> dict[str, str]:
    """Return the values in `.env`, taken literally: a `$` in a password is a `$`."""
    values = {}
    for line in lines(home):
        if line.value is None:
            text = _("Line {number} of {path} is not of the form NAME=value.")
            raise UserError(text.format(number=line.number, path=home.env_file))
        values[line.name] = line.value
    return values


def update(home: Home, changes: Mapping[str, str | None]) -> None:
    """Set or, with None, remove variables in `.env` in one step, keeping all other lines."""
    kept = "".join(
        line.original.string
        for line in parse_stream(io.StringIO(home.read(".env")))
        if (line.key or "").upper() not in changes
    ).rstrip("\n")
    added = [f"{name}={_quoted(value)}" for name, value in changes.items() if value is not None]
    home.write(".env", "".join(f"{line}\n" for line in (kept, *added) if line))


def _quoted(value: str) -> str:
    if re.fullmatch(r"[\w@%+=:,./-]+", value):
        return value
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
