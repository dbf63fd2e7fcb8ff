"""Markdown files that begin with YAML between two lines of `---`."""

import re
import textwrap
from collections import Counter
from contextlib import suppress
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from config.errors import UserError
from config.i18n import _
from config.text import storable

Model = TypeVar("Model", bound=BaseModel)

_PARTS = re.compile(r"[\s\ufeff]*---+[ \t]*\n(.*?)^---+[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(r"^([\w-]+) *:(?!//)", re.MULTILINE)
_DESCRIPTION = re.compile(r"^description: *\w.*", re.MULTILINE)
_DEEPEST = 4


def split(text: str, path: str) -> tuple[dict[str, Any], str]:
    """Return the fields that have a value, with names in lower case, and the text below them."""
    head, body = _parts(text, path)
    try:
        tree = yaml.compose(head, yaml.BaseLoader)
        fields = yaml.load(head, yaml.BaseLoader) or {}  # Text only: `no` and 08:00 stay so.
    except RecursionError:
        fields = None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        advice = _(
            "I cannot read line {line} of {path}. Write `name: value`, indent with spaces, "
            "and put a value that holds a colon in quotation marks."
        )
        raise UserError(advice.format(path=path, line=mark.line + 2 if mark else 2)) from None
    if not isinstance(fields, dict):
        raise UserError(
            _("The settings in {path} must be lines of `name: value`.").format(path=path)
        )
    names = Counter(name.value.lower() for name, _value in tree.value) if tree and fields else {}
    if twice := [name for name, count in names.items() if count > 1]:
        advice = _("{path} sets “{name}” twice. Keep one of the lines.")
        raise UserError(advice.format(path=path, name=twice[0][:40]))
    return {name.lower(): value for name, value in fields.items() if value}, body


def split_leniently(text: str, path: str) -> tuple[dict[str, Any], str]:
    """Like `split`, for files made for other programs: a value that is not YAML is plain text."""
    head, body = _parts(text, path)
    # YAML would end the description at "issue #12". A no-break space begins no comment.
    head = _DESCRIPTION.sub(lambda line: re.sub(r" #(?=\w)", "\xa0#", line[0]), head)
    fields = _mapping(textwrap.dedent(head.expandtabs(2)), _DEEPEST)
    return {name.lower(): value for name, value in fields.items() if value}, body


def _parts(text: str, path: str) -> tuple[str, str]:
    if not (parts := _PARTS.fullmatch(re.sub(r"\r\n?", "\n", storable(text)))):
        advice = _("{path} must begin with its settings between two lines of ---.")
        raise UserError(advice.format(path=path))
    return parts[1], parts[2].strip()


def _mapping(text: str, depth: int) -> dict[str, Any]:
    """Read it as YAML or, failing that, entry by entry."""
    if (fields := _yaml(text)) is not None:
        return fields
    fields = {}
    _before, *entries = _ENTRY.split(text)
    for name, value in zip(entries[::2], entries[1::2], strict=True):
        first, _newline, rest = value.partition("\n")
        if entry := _yaml(f"{name}: {value}"):
            fields |= entry
        elif depth and not first.strip() and _ENTRY.match(inner := textwrap.dedent(rest)):
            fields[name] = _mapping(inner, depth - 1)
        else:
            plain = " ".join((rest if re.fullmatch(r" *[|>][+-]? *", first) else value).split())
            fields[name] = re.sub(r"""^(["'])(.*)\1$""", r"\2", plain)
    return fields


def _yaml(text: str) -> dict[str, Any] | None:
    with suppress(yaml.YAMLError, RecursionError):
        fields = yaml.load(text, yaml.BaseLoader)
        # A name with a space is rather a description that goes on without indentation.
        if isinstance(fields, dict) and not any(" " in name for name in fields):
            return fields
    return None


def validated(model: type[Model], fields: dict[str, Any], path: str, **given: str) -> Model:
    """Return the fields and `given` as a model. A file's own `name` yields to a given one."""
    known = model.model_fields.keys() - given.keys()
    if unknown := sorted(fields.keys() - known - {"name"}.intersection(given)):
        advice = _("{path} has an unknown setting, “{name}”. These exist: {names}.")
        names = ", ".join(sorted(known))
        raise UserError(advice.format(path=path, name=unknown[0][:40], names=names))
    try:
        return model.model_validate(fields | given)
    except ValidationError as error:
        faults = (
            f"`{each['loc'][0]}`: {each['msg'].removeprefix('Value error, ')}"
            for each in error.errors()
        )
        text = _("{path} has a mistake. {faults}.")
        raise UserError(text.format(path=path, faults="; ".join(faults))) from None
