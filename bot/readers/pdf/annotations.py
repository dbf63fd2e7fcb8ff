"""What was added on top of a PDF's page: typed text, form entries, comments, marks and links."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from html import unescape
from typing import Any

from pypdf import PageObject
from pypdf.generic import DictionaryObject, StreamObject

from bot.readers.pdf.phrases import Box, Letter, Lettering, plain
from config.text import decoded

_HIDDEN = 0b100010
_PUSH_BUTTON, _RADIO_BUTTON = 1 << 16, 1 << 15
_LONGEST_QUOTE = 200
_MOST_PARENTS = 20
_ON_TEXT = {
    "/Highlight": "Highlight",
    "/Underline": "Underline",
    "/Squiggly": "Underline",
    "/Redact": "Marked for redaction",
}


@dataclass
class Additions:
    placed: list[tuple[Box, str]] = field(default_factory=list)
    """Text that belongs where it stands on the page."""
    notes: list[str] = field(default_factory=list)
    """Lines for the end of the page."""
    has_drawing: bool = False
    """Something can only be seen, such as handwriting."""

    @contextmanager
    def despite_damage(self) -> Iterator[None]:
        """Let a broken annotation spoil only itself."""
        try:
            yield
        except MemoryError:
            raise
        except Exception:  # Parsers meet a broken file with any exception at all.
            self.notes.append("[A comment, link or form entry is damaged, and not read]")


def read(page: PageObject, lettering: Lettering, found: Additions) -> None:
    """Add to `found`, and mark the letters that are struck out or linked."""
    for each in page.annotations or ():
        with found.despite_damage():
            it = each.get_object()
            if isinstance(it, DictionaryObject) and not _get(it, "/F", 0) & _HIDDEN:
                _add(found, page, it, lettering)


def _add(found: Additions, page: PageObject, it: DictionaryObject, lettering: Lettering) -> None:
    kind, words = _get(it, "/Subtype"), _words(it)
    box = _box(_get(it, "/Rect", ()))
    match kind:
        case "/Popup":
            pass
        case "/Link":
            if address := _text(_get(_get(it, "/A"), "/URI")):
                if not (letters := _marked(it, box, lettering)):
                    found.notes.append(f"[Link: {address}]")
                for letter in letters:
                    letter.link = address
        case "/Widget":
            if entry := _form_entry(it):
                found.placed.append((box, entry))
        case "/FreeText":
            if words := words or _appearance(page, it):
                found.placed.append((box, f"[typed on: {words}]"))
        case "/Stamp":
            shown = _appearance(page, it)
            found.has_drawing |= not shown and "/AP" in it
            name = shown or _text(_get(it, "/Name")).removeprefix("/")
            said = words if name in words else f"{name} {words}".strip()
            found.notes.append(_note("Stamp", it, [], said))
        case "/StrikeOut":
            for letter in (letters := _marked(it, box, lettering)):
                letter.struck = True
            if words or not letters:
                found.notes.append(_note("Struck out", it, letters, words))
        case _ if kind in _ON_TEXT:
            found.notes.append(_note(_ON_TEXT[kind], it, _marked(it, box, lettering), words))
        case "/FileAttachment":
            name = _text(_get(_get(it, "/FS"), "/F"))
            found.notes.append(_note("Attached file, not read", it, [], f"{name} {words}".strip()))
        case _:
            found.has_drawing |= kind in ("/Ink", "/Line", "/Circle", "/Square", "/Polygon")
            if words:
                name = "Insert" if kind == "/Caret" else "Reply" if "/IRT" in it else "Comment"
                found.notes.append(_note(name, it, lettering.beside(box), words))


def _note(kind: str, it: DictionaryObject, letters: list[Letter], words: str) -> str:
    quote = plain(letters)
    if len(quote) > _LONGEST_QUOTE:
        quote = f"{quote[: _LONGEST_QUOTE // 2]} … {quote[-_LONGEST_QUOTE // 2 :]}"
    author = _text(_get(it, "/T"))
    details = (author and f" by {author}", quote and f' at "{quote}"', words and f": {words}")
    return f"[{kind}{''.join(details)}]"


def _marked(it: DictionaryObject, box: Box, lettering: Lettering) -> list[Letter]:
    """Return the letters under a mark, which has four corners for each line that it covers."""
    corners = _get(it, "/QuadPoints", ())
    boxes = [_box(corners[at : at + 8]) for at in range(0, len(corners) - 7, 8)]
    return [letter for each in boxes or [box] for letter in lettering.under(each)]


def _form_entry(widget: DictionaryObject) -> str:
    kind, value, flags = (_inherited(widget, key) for key in ("/FT", "/V", "/Ff"))
    name = _text(_inherited(widget, "/TU") or _inherited(widget, "/T"))
    if kind == "/Sig":
        return f"[{name}: {'signed' if value else 'not signed'}]"
    if kind == "/Btn":
        if (flags or 0) & _PUSH_BUTTON:
            return ""
        states = [each for each in _get(_get(widget, "/AP"), "/N", ()) if each != "/Off"]
        state = _get(widget, "/AS", value)
        is_chosen = "/AS" in widget or state in states or not states
        is_on = is_chosen and state not in (None, "", "/Off")
        option = f" {states[0][1:]}" if states and (flags or 0) & _RADIO_BUTTON else ""
        return f"[{name}{option}: {'☑' if is_on else '☐'}]"
    # A list may store a code, and show a label for it.
    options = (each.get_object() for each in _inherited(widget, "/Opt") or ())
    labels = {_text(each[0]): _text(each[-1]) for each in options if isinstance(each, list)}
    chosen = map(_text, value if isinstance(value, list) else [value])
    entry = ", ".join(labels.get(each, each) for each in chosen)
    return entry and f"[{name}: {entry}]"


def _inherited(widget: DictionaryObject, key: str) -> Any:
    for _generation in range(_MOST_PARENTS):
        if key in widget:
            return _get(widget, key)
        if not isinstance(widget := _get(widget, "/Parent"), DictionaryObject):
            break
    return None


def _words(it: DictionaryObject) -> str:
    """Return an annotation's text. Some programs store it as rich text alone."""
    rich = re.sub(r"<[^<>]*>", " ", _text(_get(it, "/RC")))
    return _text(_get(it, "/Contents")) or _text(unescape(rich))


def _appearance(page: PageObject, it: DictionaryObject) -> str:
    """Return the text that a viewer draws for the annotation."""
    if not isinstance(drawing := _get(_get(it, "/AP"), "/N"), StreamObject):
        return ""
    return _text(page.extract_xform_text(drawing))  # type: ignore[arg-type]


def _get(entries: object, key: str, default: Any = None) -> Any:
    """Return an entry with its reference resolved. A null counts as absent."""
    value = entries[key] if isinstance(entries, DictionaryObject) and key in entries else None
    return value if isinstance(value, str | bytes | int | float | list | dict) else default


def _text(value: object) -> str:
    if isinstance(value, StreamObject):
        value = value.get_data()
    if isinstance(value, bytes):
        value = decoded(value)
    return " ".join(str(value).split()) if isinstance(value, str | int | float) else ""


def _box(corners: Any) -> Box:
    numbers = [float(each.get_object()) for each in corners]
    across, up = numbers[::2] or [0], numbers[1::2] or [0]
    return Box(min(across), min(up), max(across), max(up))
