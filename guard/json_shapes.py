"""Recognises tool calls and providers' errors in JSON that may be cut short or malformed."""

import re
from dataclasses import dataclass

_TOKEN = re.compile(
    r"""\s*+(?:
        "(?P<string>(?:[^"\\]|\\.?)*+)"?(?P<colon>\s*+:)?
      | (?P<open>[{\[]) | (?P<close>[}\]])
      | , | true | false | null | -?[0-9][0-9.eE+-]*+
    )""",
    re.VERBOSE | re.DOTALL,
)
_TOOL_NAME = re.compile(r"[\w.:/-]+")
_WRAPPER_KEYS = {"function", "function_call"}
_ARGUMENT_KEYS = {"arguments", "parameters"}
_CALL_KEYS = {"name", "id", "call_id", "type", "index"} | _ARGUMENT_KEYS | _WRAPPER_KEYS
_ERROR_KEYS = {"error", "type", "code", "status", "message", "request_id", "user_id"}


@dataclass(frozen=True)
class Shape:
    """The outline of a JSON object, or of a list, which is judged by its first object."""

    fields: dict[str, str]  # Each key, with its value if that is a string.
    end: int  # Where the value ends or stops being JSON.
    last_string: int  # Where the last string read starts.
    closed: bool
    cut_short: bool  # The text ends inside the first object.

    @property
    def is_tool_call(self) -> bool:
        if "tool_calls" in self.fields:
            return True
        # Any other key, such as a schema's "description", makes it data that was asked for.
        return (
            self.fields.keys() <= _CALL_KEYS
            and bool(_TOOL_NAME.fullmatch(self.fields.get("name", "")))
            and (self.cut_short or not _ARGUMENT_KEYS.isdisjoint(self.fields))
        )

    @property
    def is_error(self) -> bool:
        return "error" in self.fields and self.fields.keys() <= _ERROR_KEYS


def shape_at(text: str, start: int = 0) -> Shape:
    """Read the object or list at `start` as far as it is JSON; anything else has no fields."""
    fields: dict[str, str] = {}
    outermost: list[bool] = []  # For each open bracket: are the keys inside it fields?
    key: str | None = None
    in_first_object = True
    position = last_string = start
    while token := _TOKEN.match(text, position):
        if not outermost and not token["open"]:
            break
        position = token.end()
        collecting = in_first_object and (not outermost or outermost[-1])
        if token["open"]:
            outermost.append(collecting and (not fields or key in _WRAPPER_KEYS))
        elif token["close"]:
            if outermost.pop() and fields:
                in_first_object = False
            if not outermost:
                return Shape(fields, position, last_string, closed=True, cut_short=False)
        elif token["string"] is not None:
            last_string = token.start("string")
            if collecting and token["colon"]:
                key = token["string"]
                fields[key] = ""
                continue
            if collecting and key is not None:
                fields[key] = token["string"]
        key = None
    cut_short = in_first_object and position == len(text)
    return Shape(fields, position, last_string, closed=False, cut_short=cut_short)
