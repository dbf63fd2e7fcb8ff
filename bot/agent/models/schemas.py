"""Tool schemas, Ivy's own and those of MCP servers, in the form that a provider accepts."""

from typing import Any

from config.providers import provider_of

_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")


def for_model(tool: dict[str, Any], model: str) -> dict[str, Any]:
    parameters = _without_blanks(tool["function"]["parameters"])
    if provider_of(model) == "groq":
        parameters = _with_nullable_options(parameters)
    return {**tool, "function": {**tool["function"], "parameters": parameters}}


def _without_blanks(schema: Any) -> Any:
    """Drop empty and null members of enums, over which Gemini refuses the whole request.

    This is done for every provider, since Gemini may stand behind a router.
    """
    if isinstance(schema, list):
        return list(map(_without_blanks, schema))
    if not isinstance(schema, dict):
        return schema
    clean: dict[str, Any] = {}
    for key, value in schema.items():
        if key in _NAMED_SCHEMAS and isinstance(value, dict):
            clean[key] = {name: _without_blanks(each) for name, each in value.items()}
        elif key == "enum" and isinstance(value, list):
            if members := [each for each in value if each not in ("", None)]:
                clean[key] = members
        elif key != "const" or value not in ("", None):  # litellm makes an enum of a const.
            clean[key] = _without_blanks(value)
    return clean


def _with_nullable_options(schema: dict[str, Any]) -> dict[str, Any]:
    """Allow null in optional arguments: Groq's models write it, and Groq then refuses the call."""
    properties = dict(schema.get("properties", {}))
    for name, field in properties.items():
        is_plain = isinstance(field, dict) and isinstance(field.get("type"), str)
        if is_plain and name not in schema.get("required", ()) and field["type"] != "null":
            members = {"enum": [*field["enum"], None]} if "enum" in field else {}
            properties[name] = {**field, "type": [field["type"], "null"], **members}
    return {**schema, "properties": properties}
