"""Removes leaked reasoning, tool calls and special tokens from a model's answer."""

import re
from dataclasses import dataclass

_REASONING = "think|thinking|reasoning|thought"
_CALLS = "tool_calls?|tool_use|function_calls?|function(?==)|invoke(?= name=)"

# Code is matched too, so that one pass from the left can step over what it merely mentions.
_LANDMARK = re.compile(
    rf"""
      (?P<fence>^[ \t>*+-]*+(?:`{{3,}}+[^`\n]*+|~{{3,}}+[^\n]*+)\n | (?<!`)```[\w+-]++\n)
    | (?<![`\\])(?P<ticks>`{{1,3}}+)(?!`)(?P<code>[^\n]+?)(?<!`)(?P=ticks)(?!`)
    | (?P<reasoning_end></(?:{_REASONING})\s*+> | <\|channel\|>final<\|message\|>)
    | <(?P<element>{_REASONING}|{_CALLS})(?:[\s=][^<>]*+|/)?(?:>|\Z)
    | (?P<aside><\|channel\|>(?:analysis|commentary) | <\|python_tag\|>
        | <[|｜]tool[_▁]calls?(?:_section)?[_▁]begin[|｜]>)
    | (?P<call_marker>\[TOOL_CALLS\]\s*+(?:[\w.-]++(?:\[ARGS\]|(?=\{{)))?)
    | (?P<json>(?:\[\s*+)?\{{\s*+")
    | <\|(?:im_start|start|start_header_id)\|>(?:assistant|user|system)?
    | <[|｜][\w▁]{{1,40}}[|｜]> | <(?:end_of_turn|eos|bos)> | <start_of_turn>(?:model)?
    | \[/?INST\] | \A<s> | </s>\Z | </(?:{_CALLS})>
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_ASIDE_END = re.compile(
    r"<\|channel\|>final<\|message\|>|<[|｜]tool[_▁]calls(?:_section)?[_▁]end[|｜]>"
)
_FENCE_MARK = re.compile("`{3,}|~{3,}")
_FENCE_END = re.compile(r"^[ \t>]*+(`{3,}+|~{3,}+)[ \t\r]*+(?=$|<[/|｜])", re.MULTILINE)
_PARAGRAPH_END = re.compile(r"\n\n")
_BLANK_LINES = re.compile(r"(?:[ \t\r]*+\n)*+")


def presentable(text: str) -> str:
    """Return `text` without reasoning, tool calls, special tokens or a provider's error."""
    storable = text.replace("\0", "").encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    answer = _trimmed(_without_leaks(storable.rstrip()))
    shape = _shape_at(answer)
    return "" if shape.is_error and shape.end == len(answer) else answer


def _without_leaks(text: str) -> str:
    kept: list[str] = []
    position = 0
    while landmark := _LANDMARK.search(text, position):
        if before := text[position : landmark.start()]:
            kept.append(before)
        position, is_leak = _read(text, landmark)
        if landmark["reasoning_end"]:  # The opening tag was in the model's prompt template.
            kept.clear()
        elif not is_leak:
            kept.append(text[landmark.start() : position])
        elif kept and (gap := kept[-1][-1]) in " \n":
            while text.startswith(gap, position):  # One gap is enough where the leak was.
                position += 1
    return "".join(kept) + text[position:]


def _read(text: str, landmark: re.Match[str]) -> tuple[int, bool]:
    """Return where the thing that starts at `landmark` ends, and whether it must be removed."""
    after = landmark.end()
    if landmark["fence"]:
        body_end, end = _fence_end(text, landmark)
        return end, _is_call(text[after:body_end])
    if landmark["code"]:
        return after, landmark["ticks"] == "```" and _is_call(landmark["code"].removeprefix("json"))
    if landmark["element"] and not landmark[0].endswith("/>"):
        closing_tag = re.compile(rf"</{landmark['element']}\s*>", re.IGNORECASE)
        return _end_of(closing_tag, text, after), True
    if landmark["aside"]:
        return _end_of(_ASIDE_END, text, after), True
    if landmark["call_marker"] or landmark["json"]:
        shape = _shape_at(text, after if landmark["call_marker"] else landmark.start())
        is_call = bool(landmark["call_marker"]) or shape.is_tool_call
        if shape.closed:
            return shape.end, is_call
        if is_call:
            return _end_of(_PARAGRAPH_END, text, shape.end), True
        return max(shape.last_string, after), False  # A stray quote must not hide a tag.
    return after, True


def _fence_end(text: str, opening: re.Match[str]) -> tuple[int, int]:
    """Return where a fence's body ends, and where its closing line does."""
    mark = _FENCE_MARK.findall(opening[0])[0]
    for closing in _FENCE_END.finditer(text, opening.end()):
        if closing[1].startswith(mark):
            return closing.span()
    return len(text), len(text)


def _is_call(code: str) -> bool:
    return _shape_at(code.strip()).is_tool_call


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.search(text, start)
    return found.end() if found else len(text)


def _trimmed(text: str) -> str:
    text = _BLANK_LINES.sub("", text, count=1).rstrip()
    return text if text.startswith(("    ", "\t")) else text.lstrip()  # Indentation marks code.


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
class _Shape:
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


def _shape_at(text: str, start: int = 0) -> _Shape:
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
                return _Shape(fields, position, last_string, closed=True, cut_short=False)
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
    return _Shape(fields, position, last_string, closed=False, cut_short=cut_short)
