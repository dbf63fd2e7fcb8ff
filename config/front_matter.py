"""Markdown files that begin with YAML between two lines of `---`."""

import re
from collections import Counter
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from config.errors import Problem
from config.i18n import _
from config.text import storable

Model = TypeVar("Model", bound=BaseModel)

_PARTS = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)


def split(text: str, path: str) -> tuple[dict[str, Any], str]:
    """The fields that have a value, with names in lower case, and the text below them."""
    if not (parts := _PARTS.fullmatch(re.sub(r"\r\n?", "\n", storable(text)))):
        advice = _("{path} must begin with its settings between two lines of ---.")
        raise Problem(advice.format(path=path))
    try:
        tree = yaml.compose(parts[1], yaml.BaseLoader)
        fields = yaml.load(parts[1], yaml.BaseLoader) or {}  # Text only: `no` and 08:00 stay so.
    except RecursionError:
        fields = None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        advice = _(
            "I cannot read line {line} of {path}. Write `name: value`, indent with spaces, "
            "and put a value that holds a colon in quotation marks."
        )
        raise Problem(advice.format(path=path, line=mark.line + 2 if mark else 2)) from None
    if not isinstance(fields, dict):
        raise Problem(_("The settings in {path} must be lines of `name: value`.").format(path=path))
    names = Counter(name.value.lower() for name, _value in tree.value) if tree and fields else {}
    if twice := [name for name, count in names.items() if count > 1]:
        advice = _("{path} sets “{name}” twice. Keep one of the lines.")
        raise Problem(advice.format(path=path, name=twice[0][:40]))
    return {name.lower(): value for name, value in fields.items() if value}, parts[2].strip()


def validated(model: type[Model], fields: dict[str, Any], path: str, **given: str) -> Model:
    """What is `given` comes from elsewhere than the settings. A file's own `name` yields to it."""
    known = model.model_fields.keys() - given.keys()
    if unknown := sorted(fields.keys() - known - {"name"}.intersection(given)):
        advice = _("{path} has an unknown setting, “{name}”. These exist: {names}.")
        names = ", ".join(sorted(known))
        raise Problem(advice.format(path=path, name=unknown[0][:40], names=names))
    try:
        return model.model_validate(fields | given)
    except ValidationError as error:
        faults = (
            f"`{each['loc'][0]}`: {each['msg'].removeprefix('Value error, ')}"
            for each in error.errors()
        )
        text = _("{path} has a mistake. {faults}.")
        raise Problem(text.format(path=path, faults="; ".join(faults))) from None
