"""Checking and cleaning what goes to a server, and what comes from one."""

import json
import re
from collections.abc import Iterator
from typing import Any

from bot.features.web.queries import refuse_private
from bot.readers.planted import visible
from config.errors import UserError
from config.settings import Settings
from config.text import storable
from guard import secrets

LONGEST_ARGUMENTS = 12_000
_LONGEST_SCHEMA = 6000
_LONGEST_SECRET = 10_000
_DEEPEST = 16
_PARAMETER_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
_MOST_NAMES = 50
_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_NAMED_SCHEMAS = ("properties", "$defs", "definitions")
_OF_NO_USE = ("title", "examples", "$schema", "$id", "$comment")


def bounded(text: str, settings: Settings, longest: int) -> str:
    """Return the text cleaned and cut. Secrets go first, as the cut could leave half of one."""
    clean = secrets.redact(visible(storable(text[: longest + _LONGEST_SECRET])), settings)
    is_cut = len(clean) > longest or len(text) > longest + _LONGEST_SECRET
    return f"{clean[:longest]} […]" if is_cut else clean


def line(text: str, settings: Settings, longest: int) -> str:
    return " ".join(bounded(text, settings, longest).split())


def outgoing(arguments: dict[str, Any], settings: Settings) -> str:
    """Return the arguments as JSON with every character visible. Raises if they are private."""
    try:
        text = json.dumps(arguments, ensure_ascii=False, indent=2, allow_nan=False)
    except ValueError:
        raise UserError("Numbers must be finite.") from None
    if len(text) > LONGEST_ARGUMENTS:
        raise UserError(f"Arguments have at most {LONGEST_ARGUMENTS} characters.")
    refuse_private("\n".join(_words(arguments)), settings)
    return "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)


def _words(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [part for pair in value.items() for part in pair]
    if isinstance(value, list):
        for each in value:
            yield from _words(each)
    else:
        yield str(value)


def for_model(schema: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """Return a server's schema, bounded and without what providers refuse."""
    for longest_description in (300, 0):
        lean = _lean(schema, settings, longest_description, _DEEPEST)
        fields = lean.get("properties", {})
        fields = {name: each for name, each in fields.items() if _PARAMETER_NAME.fullmatch(name)}
        offered = {"type": "object", "properties": fields}
        if required := [name for name in lean.get("required", ()) if name in fields]:
            offered["required"] = required
        offered |= {key: lean[key] for key in ("$defs", "definitions") if key in lean}
        text = json.dumps(offered, ensure_ascii=False)
        if len(text) <= _LONGEST_SCHEMA and not secrets.holds_secret(text, settings):
            return offered
    names = [name for name in fields if not secrets.holds_secret(name, settings)][:_MOST_NAMES]
    return {"type": "object", "properties": {name: {} for name in names}}


def without_prose(schema: object, depth: int = 4) -> dict[str, Any]:
    """Return only a schema's names, types and one-word choices, for a clean step."""
    if not (isinstance(schema, dict) and depth):
        return {}
    if isinstance(choices := schema.get("anyOf"), list) and choices:
        return without_prose(choices[0], depth - 1)
    bare: dict[str, Any] = {"type": schema["type"]} if schema.get("type") in _TYPES else {}
    if isinstance(values := schema.get("enum"), list) and all(map(_is_name, values)):
        bare["enum"] = values[:_MOST_NAMES]
    if bare.get("type") == "array":
        bare["items"] = without_prose(schema.get("items"), depth - 1)
    if isinstance(fields := schema.get("properties"), dict):
        names = [*filter(_is_name, fields)][:_MOST_NAMES]
        bare["properties"] = {name: without_prose(fields[name], depth - 1) for name in names}
        if isinstance(required := schema.get("required"), list):
            bare["required"] = [name for name in names if name in required]
    return bare


def _is_name(value: object) -> bool:
    return isinstance(value, str) and _PARAMETER_NAME.fullmatch(value) is not None


def _lean(schema: Any, settings: Settings, longest: int, depth: int) -> Any:
    if isinstance(schema, str):
        return bounded(schema, settings, _LONGEST_SCHEMA)
    if isinstance(schema, list):
        return [_lean(each, settings, longest, depth - 1) for each in schema] if depth else []
    if not isinstance(schema, dict):
        return schema
    lean: dict[str, Any] = {}
    for key, value in schema.items() if depth else ():
        if key in _NAMED_SCHEMAS and isinstance(value, dict):
            lean[key] = {n: _lean(each, settings, longest, depth - 1) for n, each in value.items()}
        elif key == "description":
            lean |= {key: line(str(value), settings, longest)} if longest else {}
        elif key not in _OF_NO_USE:
            lean[key] = _lean(value, settings, longest, depth - 1)
    return {"items": {}, **lean} if lean.get("type") == "array" else lean
