"""Reading and changing the home folder's `.env`."""

import io
import re
from collections.abc import Mapping

from dotenv.parser import parse_stream

from config.errors import Problem
from config.home import Home
from config.i18n import _


def read(home: Home) -> dict[str, str]:
    """The values in `.env`, taken literally: a `$` in a password is a `$`."""
    values = {}
    for line in parse_stream(io.StringIO(home.read(".env"))):
        if line.error or (line.key and line.value is None):
            text = line.original.string
            blank_lines = text.removesuffix(text.lstrip()).count("\n")
            raise Problem(
                _("Line {number} of {path} is not of the form NAME=value.").format(
                    number=line.original.line + blank_lines, path=home.env_file
                )
            )
        if line.key and line.value is not None:
            values[line.key.upper()] = line.value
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
