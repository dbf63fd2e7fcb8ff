"""The ids of all that was forgotten, in a file that no restore rolls back."""

import json
from collections.abc import Collection, Iterable

from pydantic import TypeAdapter, ValidationError

from config.errors import UserError
from config.home import Home
from config.i18n import _

_FILE = "data/forgotten.json"
_BY_INSTANCE = TypeAdapter(dict[str, list[list[str]]])


def read(home: Home, instance: str | None) -> list[list[str]] | None:
    """One list for each forgetting. Ids mean something only in the database that gave them out."""
    return _all(home).get(instance or "")


def note(home: Home, instance: str | None, forgettings: Iterable[Collection[str]]) -> None:
    ledger = _all(home)
    known = ledger.setdefault(instance or "", [])
    known += (refs for refs in map(sorted, forgettings) if refs not in known)
    home.write(_FILE, json.dumps(ledger))


def _all(home: Home) -> dict[str, list[list[str]]]:
    try:
        return _BY_INSTANCE.validate_json(home.read(_FILE) or "{}")
    except ValidationError as error:
        text = _("{path} is damaged. Put back a copy of it, or delete it.")
        raise UserError(text.format(path=home.path / _FILE)) from error
