"""What an OpenDocument file's styles make of text and lists."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from xml.etree.ElementTree import Element

from bot.readers.numbering import Level
from bot.readers.office import markup, symbols
from bot.readers.office.markup import Look
from bot.readers.office.package import attribute, integer


class Styles:
    def __init__(self, sheets: Iterable[Element]) -> None:
        """A later sheet's style replaces an earlier one of the same name."""
        self._styles: dict[tuple[str, str], Element] = {}
        self._lists: dict[str, dict[int, Level]] = {}
        self.outline: dict[int, Level] = {}
        for style in (style for sheet in sheets for style in sheet):
            name = style.get("name", "")
            if style.tag == "style":
                self._styles[style.get("family", ""), name] = style
            elif style.tag == "list-style":
                self._lists[name] = _levels(style)
            elif style.tag == "outline-style":
                self._lists[name] = self.outline = _levels(style)
        self.settings = cache(self._settings)

    def levels(self, list_style: str) -> dict[int, Level]:
        return self._lists.get(list_style, {})

    def look(self, family: str, element: Element, around: Look) -> Look:
        settings = self.settings(family, element.get("style-name", ""))
        if line := settings.get("text-line-through-style"):
            around = replace(around, struck=line != "none")
        if position := settings.get("text-position"):
            height = position.partition(" ")[0].strip("0.%")
            lowered = height.startswith(("sub", "-"))
            around = replace(around, shift="sub" if lowered else "sup" if height else "")
        if size := re.fullmatch(r"(\d+(?:\.\d+)?)pt", settings.get("font-size", "")):
            around = replace(around, tiny=float(size[1]) < markup.LEAST_POINTS)
        if "color" in settings:
            is_automatic = settings.get("use-window-font-color") == "true"
            around = replace(around, colour="" if is_automatic else settings["color"][1:])
        if "background" in settings:
            around = replace(around, background=settings["background"])
        return replace(around, hidden=True) if settings.get("display") == "none" else around

    def _settings(self, family: str, name: str) -> dict[str, str]:
        """Return the attributes of a style and of its properties, with those it inherits."""
        settings: dict[str, str] = {}
        seen = set()
        while name not in seen and (style := self._styles.get((family, name))) is not None:
            seen.add(name)
            for element in (style, *style):
                settings = element.attrib | settings
            for element in reversed(style):  # That of the letters lies on that of the paragraph.
                if (colour := _background(element)) is not None:
                    settings.setdefault("background", colour)
            name = style.get("parent-style-name", "")
        return settings


def paper(*roots: Element) -> str:
    """Return the colour of the page, or "" if it is not white or a shape may lie behind text."""
    for each in (each for root in roots for each in root.iterfind("*/*/*")):
        is_page = each.tag in ("page-layout-properties", "drawing-page-properties")
        is_behind = each.get("run-through") == "background"
        if is_behind or (is_page and _background(each) not in (None, markup.WHITE)):
            return ""
    return markup.WHITE


def _background(properties: Element) -> str | None:
    """Return a plain colour, "" for any other filling, or None for none."""
    if (fill := properties.get("fill", "none")) != "none":
        return properties.get("fill-color", "")[1:] if fill == "solid" else ""
    if attribute(properties, "background-image", "href"):
        return ""
    colour = properties.get("background-color", "")
    return colour[1:] if colour.startswith("#") else None


def _levels(style: Element) -> dict[int, Level]:
    return {integer(level.get("level"), 1) - 1: _level(level) for level in style}


def _level(level: Element) -> Level:
    if level.tag.endswith(("bullet", "image")):
        font = attribute(level, "text-properties", "font-name")
        return Level(markup.bullet(symbols.shown(level.get("bullet-char", ""), font)))
    own, shown = integer(level.get("level"), 1), integer(level.get("display-levels"), 1)
    style = level.get("num-format", "").partition(",")[0]
    numbers = ".".join(f"%{each}" for each in range(1, 11) if style and own - shown < each <= own)
    pattern = f"{level.get('num-prefix', '')}{numbers}{level.get('num-suffix', '')}"
    return Level(
        re.sub(r"(%\d+)%", r"\1", level.get("num-list-format", pattern)),
        style,
        integer(level.get("start-value"), 1),
        arabic=level.get("is-legal") == "true",
    )
