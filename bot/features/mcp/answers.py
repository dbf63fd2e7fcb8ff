"""A tool's answer as text."""

import base64
import json
from contextlib import suppress

from mcp import types
from pydantic import ValidationError

from config.i18n import _
from config.text import decoded

_TEXT_TYPES = ("text/", "application/json", "application/xml")


def text_of(result: types.CallToolResult) -> str:
    """Return all its blocks, and its structured content unless they hold the same data."""
    texts = [_block(each) for each in result.content]
    data = result.structured_content
    if data is not None and not _is_repeated(data, texts):
        texts.append(json.dumps(data, ensure_ascii=False))
    return "\n".join(filter(None, texts))


def without_content(error: ValidationError) -> types.CallToolResult | None:
    """Return an answer that the SDK refused for having only structured content."""
    for fault in error.errors():
        if fault["type"] == "missing" and "structuredContent" in (answer := fault["input"]):
            return types.CallToolResult(
                content=[],
                structured_content=answer["structuredContent"],
                is_error=answer.get("isError") is True,
            )
    return None


def _is_repeated(data: object, texts: list[str]) -> bool:
    values = [_value(text) for text in texts]
    forms = [*values]
    if isinstance(data, dict) and len(data) == 1 and data not in forms:
        # Servers wrap a text, a number or a list as {"result": …}, and send a block for each item.
        [(key, data)] = data.items()
        forms = [*texts, *values, texts, values]
        if key != "result" and not isinstance(data, str | list | dict):
            return False  # The key says what the number is.
    return bool(texts) and data in forms


def _value(text: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


def _block(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text):
            return text
        case types.ResourceLink():
            about = f" ({block.description})" if block.description else ""
            return f"{block.title or block.name}: {block.uri}{about}"
        case types.EmbeddedResource(resource=resource):
            return f"{resource.uri}:\n{_contents(resource)}"
        case _:
            return _not_shown(block.mime_type)


def _contents(resource: types.TextResourceContents | types.BlobResourceContents) -> str:
    if isinstance(resource, types.TextResourceContents):
        return resource.text
    if (resource.mime_type or "").startswith(_TEXT_TYPES):
        with suppress(ValueError):
            return decoded(base64.b64decode(resource.blob))
    return _not_shown(resource.mime_type or "application/octet-stream")


def _not_shown(kind: str) -> str:
    return _("({kind}, not shown)").format(kind=kind)
