"""Validating arguments against a server's schema. Slow to import, so loaded on demand."""

import re
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, validators  # type: ignore[import-untyped]
from referencing import Registry
from referencing.exceptions import Unresolvable

_MOST_FAULTS = 5


def is_sound(schema: dict[str, Any]) -> bool:
    """True if the schema is valid. A provider refuses the whole prompt over a broken one."""
    try:
        _dialect(schema).check_schema(schema, format_checker=None)
    except (SchemaError, RecursionError):
        return False
    return True


def checked(schema: dict[str, Any], given: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Return the arguments without the blanks that models put for unused ones, and errors."""
    # Patterns are left to the server: they are JavaScript's, and one could stall all of Ivy.
    dialect = validators.extend(_dialect(schema), {"pattern": lambda *_: ()})
    validator = dialect(schema, registry=Registry())  # An empty registry fetches nothing.
    try:
        refused = {error.path[0] for error in validator.iter_errors(given) if error.path}
        unused = refused.difference(schema.get("required", ()))
        kept = {n: v for n, v in given.items() if n not in unused or v not in ("", 0, None)}
        errors = list(islice(validator.iter_errors(kept), _MOST_FAULTS))
    except re.error:  # Of `patternProperties`, which other keywords read too.
        return given, []
    except (Unresolvable, RecursionError):
        return given, ["The tool's schema is broken, so it cannot be called."]
    return kept, [f"{error.json_path}: {error.message}" for error in errors]


def _dialect(schema: dict[str, Any]) -> Any:
    named = isinstance(schema.get("$schema"), str)
    return validators.validator_for(schema if named else {}, Draft202012Validator)
