"""Rich Text Format, as Word, WordPad, TextEdit and Outlook write it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from bot.readers.numbering import DEEPEST
from bot.readers.office import markup, symbols
from bot.readers.office.markup import Look, TextSpan
from bot.readers.office.rtf_story import Layout, Story
from bot.readers.office.rtf_tokens import Word, colour_table, tokens
from config.text import with_pairs_joined

_MARGINS = {kind + page for kind in ("header", "footer") for page in ("", "l", "r", "f")}
# Groups whose text is collected apart, and used when they close.
_APART = {"footnote", "annotation", "atnauthor", "fldinst", "listtext", "pntext", "revtbl", "ffl"}
_APART |= {"shptxt", "dptxbxtext", "nesttableprops", *_MARGINS}
_UNREAD = {"fonttbl", "colortbl", "stylesheet", "info", "listtable", "listoverridetable", "pict"}
_UNREAD |= {"sp", "shprslt", "nonshppict", "nonesttables", "xe", "tc", "pn", "ftnsep"}
_UNREAD |= {"NeXTGraphic"}
# Marked as optional, but with something to read inside.
_ENTERED = {"shpinst", "shppict", "formfield", "do", "moMath", *_APART}
_BEHIND_TEXT = re.compile(rb"\\(?:background|shpfblwtxt1|shptxt)\b")
_UNSET = 25  # A form field's result while it has its default.


def lines(content: bytes) -> Iterator[str]:
    return map(with_pairs_joined, _Reader(content).lines())


def wrapped_html(content: bytes) -> str:
    """Return the HTML that Outlook has wrapped in this RTF, or "" if it is true RTF."""
    if rb"\fromhtml" not in content[:200]:
        return ""
    pieces, muted, before = [], [False], Word("")
    for token in tokens(content):
        if isinstance(token, str):
            pieces.append("" if muted[-1] else token)
            continue
        if token.name == "{":
            muted.append(muted[-1])
        elif token.name == "}":
            muted.pop()
        elif token.name == "htmlrtf":
            muted[-1] = bool(token.number)
        elif before.name == "*" or token.name in _UNREAD:
            muted[-1] = token.name != "htmltag"
        elif token.name == "par" and not muted[-1]:
            pieces.append("\n")
        before = token
    return with_pairs_joined("".join(pieces))


@dataclass
class _Field:
    instruction: str = ""
    entries: list[str] = field(default_factory=list)
    result: int | None = None
    default: int = 0


@dataclass
class _Group:
    story: Story
    look: Look
    layout: Layout
    field: _Field
    kind: str = ""
    """What has to be done when it closes."""
    unread: bool = False

    @property
    def seen(self) -> Look:
        """Its look. What is behind the text of a cell or of a shaded paragraph is not followed."""
        is_unknown = self.look.colour and (self.layout.in_table or self.layout.shaded)
        return replace(self.look, background="") if is_unknown else self.look


class _Reader:
    def __init__(self, content: bytes) -> None:
        self._content, self._colours = content, colour_table(content)
        self._paper = "" if _BEHIND_TEXT.search(content) else markup.WHITE
        self._groups = [_Group(Story(), Look(background=self._paper), Layout(), _Field())]
        self._notes = markup.Notes()
        self._margins: dict[str, list[list[str]]] = {"header": [], "footer": []}
        self._authors: dict[int, str] = {}
        self._commenter = ""

    def lines(self) -> Iterator[str]:
        optional = False
        for token in tokens(self._content):
            group = self._groups[-1]
            if isinstance(token, str):
                if not group.unread:
                    group.story.spans.append(TextSpan(token, group.seen))
            elif token.name == "{":
                self._groups.append(replace(group, kind=""))
            elif token.name == "}":
                self._close(self._groups.pop(), self._groups[-1])
            elif optional and token.name not in _ENTERED:
                group.unread = True
            elif not group.unread:
                self._obey(token, group)
            optional = token == Word("*")
        yield from (*self._groups[0].story.lines(), "", *self._notes.lines)
        for kind, texts in self._margins.items():
            yield from markup.margins(kind.capitalize(), texts)

    def _obey(self, word: Word, group: _Group) -> None:
        match word.name:
            case name if name in _APART:
                group.kind, group.story, group.layout = name, Story(), Layout()
                group.look = Look(hidden=group.look.hidden and name == "shptxt", background="")
            case name if name in _UNREAD:
                group.unread = True
                if name in ("pict", "NeXTGraphic"):
                    group.story.spans.append(markup.aside(markup.PICTURE, group.look))
            case "rtf" | "field":
                group.kind, group.field = word.name, _Field()
            case "fldrslt" if link := markup.field_link(group.field.instruction):
                group.look = replace(group.look, link=link)
            case "formfield" | "ffres":
                group.field.result = word.number if word.name == "ffres" else _UNSET
            case "ffdefres":
                group.field.default = word.number
            case "par" | "sect":
                group.story.end_paragraph(group.layout)
            case "page" | "column" | "mden":  # The last is a fraction's denominator.
                group.story.spans.append(TextSpan("/" if word.name == "mden" else "\n", group.look))
            case _:
                group.story.table_word(*word, group.layout)
                group.layout = _layout(word, group.layout)
                group.look = self._look(word, group.look)

    def _look(self, word: Word, look: Look) -> Look:
        on = word.number != 0
        match word.name:
            case "plain":
                return Look(link=look.link, background=self._paper)
            case "fs":
                return replace(look, tiny=0 < word.number / 2 < markup.LEAST_POINTS)
            case "cf":
                return replace(look, colour=self._colours.get(word.number, ""))
            case "highlight" | "cb" | "chcbpat":
                return replace(look, background=self._colours.get(word.number, self._paper))
            case "strike" | "striked":
                return replace(look, struck=on)
            case "v":
                return replace(look, hidden=on)
            case "super" | "msup":
                return replace(look, shift="sup" if on else "")
            case "sub" | "msub":
                return replace(look, shift="sub" if on else "")
            case "up" | "dn" if word.number >= markup.LEAST_RAISE:
                return replace(look, shift="sup" if word.name == "up" else "sub")
            case "up" | "dn" if not on:
                return replace(look, shift="")
            case "nosupersub":
                return replace(look, shift="")
            case "deleted" | "mvf":
                return replace(look, deleted_by=(look.deleted_by or "") if on else None)
            case "revised" | "mvt":
                return replace(look, inserted_by=(look.inserted_by or "") if on else None)
            case "revauthdel" if look.deleted_by is not None:
                return replace(look, deleted_by=self._authors.get(word.number, ""))
            case "revauth" if look.inserted_by is not None:
                return replace(look, inserted_by=self._authors.get(word.number, ""))
        return look

    def _close(self, group: _Group, outer: _Group) -> None:
        story = group.story
        match group.kind:
            case "rtf":
                story.end_paragraph(group.layout)
            case "footnote":
                outer.story.spans.append(self._notes.add(story.lines(), outer.look))
            case "atnauthor":
                self._commenter = story.text()
            case "annotation":
                comment = markup.comment(self._commenter, story.lines())
                outer.story.spans.append(TextSpan(f" {comment}", Look()))
            case "revtbl":
                self._authors = dict(enumerate(story.text().split(";")))
            case "listtext" | "pntext":
                label = story.text().strip()
                is_bullet = re.fullmatch(r"\W|[o_\uf000-\uf0ff]", label)
                outer.story.label = markup.bullet(label) if is_bullet else label
            case "shptxt" | "dptxbxtext":
                outer.story.boxes += story.lines()
            case "nesttableprops":  # It ends a row of a table within a cell.
                outer.story.end_paragraph(outer.layout._replace(in_table=True))
            case "fldinst":
                group.field.instruction = story.text()
            case "ffl":
                group.field.entries.append(story.text())
            case "field":
                story.spans.append(TextSpan(_field_value(group.field), outer.look))
            case kind if kind in _MARGINS:
                self._margins[kind[:6]].append(story.lines())


def _layout(word: Word, layout: Layout) -> Layout:
    match word.name:
        case "pard":
            return Layout()
        case "intbl":
            return layout._replace(in_table=True)
        case "cbpat" | "shading" if word.number:
            return layout._replace(shaded=True)
        case "ls":
            return layout._replace(in_list=word.number > 0)
        case "ilvl":
            return layout._replace(depth=min(word.number, DEEPEST))
        case "outlinelevel":
            return layout._replace(heading=word.number + 1 if word.number < DEEPEST else 0)
    return layout


def _field_value(found: _Field) -> str:
    """Return what a field shows that has no text as its result."""
    result = found.default if found.result == _UNSET else found.result
    if "FORMCHECKBOX" in found.instruction:
        return "[check box, state not saved]" if result is None else markup.check_box(result == 1)
    if symbol := re.match(r'\s*SYMBOL (\d{1,3}) \\f "([^"]*)"', found.instruction):
        return symbols.shown(chr(int(symbol[1])), symbol[2])
    return "".join(found.entries[result or 0 :][:1])
