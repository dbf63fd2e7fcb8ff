"""How the elements of an HTML document look on a light, wide screen, as far as it changes meaning.

turbohtml's own cascade knows neither `background`, `text-decoration` nor attributes like `bgcolor`.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import tinycss2
from tinycss2.color4 import Color, parse_color
from turbohtml import Doctype, Document, Element
from turbohtml.convert import css_specificity
from turbohtml.cssom import StyleDeclaration

Style = dict[str, str]
Rgb = tuple[float, ...]

_MOST_SELECTORS = 2000  # Each is tried on every element.
_PROPERTY = re.compile(
    r"color|display|visibility|opacity|white-space|vertical-align|position|left|top|text-indent"
    r"|(max-)?(height|width)|overflow(-[xy])?|font(-size)?|text-decoration(-line)?"
    r"|background(-color|-image)?|list-style(-type)?|margin-(left|top)|transform"
)
_SHORTHANDS = {"font-size": "font", "text-decoration-line": "text-decoration"}
_SHORTHANDS |= {"list-style-type": "list-style", "background-color": "background"}
_SHORTHANDS |= {"overflow-x": "overflow", "overflow-y": "overflow"}
_ATTRIBUTES = {"bgcolor": "background", "background": "background-image"}
_SCREEN_WIDTH = 1280
_WIDTH_LIMIT = re.compile(r"\( ?(min|max)-(?:device-)?width ?: ?(\d+(?:\.\d+)?)(px|r?em|) ?\)")
_LENGTH = re.compile(r"(?<!\S)(-?(?:\d+(?:\.\d+)?|\.\d+))(px|pt|r?em|%|)(?![^\s/])")
_PIXELS = {"pt": 4 / 3, "em": 16, "rem": 16}
_SAME_COLOUR = 0.08  # Distance in sRGB: #f4f4f4 on white.


class Look(NamedTuple):
    """What an element passes on. A child can make all but `gone` text readable again."""

    gone: bool = False
    invisible: bool = False
    pixels: float = 16
    colour: Rgb | None = (0, 0, 0, 1)
    """None, here and for `background`, if it cannot be worked out. The text then counts as seen."""
    background: Rgb | None = (1, 1, 1)
    struck: bool = False
    keeps_lines: bool = False

    @property
    def hides(self) -> bool:
        if self.gone or self.invisible or self.pixels < 3:
            return True
        if not (self.colour and self.background):
            return False
        return math.dist(self.colour[:3], self.background) * self.colour[3] < _SAME_COLOUR

    def within(self, element: Element, style: Style) -> "Look":
        """Return the look of a child element that has this `style`."""
        tag, colour = element.tag, style.get("color", "inherit")
        if not style and tag not in ("s", "del", "strike", "pre"):
            return self
        spacing = style.get("white-space", "pre" if tag == "pre" or self.keeps_lines else "")
        visibility = style.get("visibility", "hidden" if self.invisible else "")
        is_struck = tag in ("s", "del", "strike") or "through" in style.get("text-decoration", "")
        return Look(
            gone=self.gone or _is_gone(style),
            invisible=visibility in ("hidden", "collapse"),
            pixels=self._font_size(style.get("font", "100%")),
            colour=self.colour if colour in ("inherit", "currentcolor") else _colour(colour),
            background=self._background(style),
            struck=self.struck or is_struck,
            keeps_lines=spacing.startswith(("pre", "break-spaces")),
        )

    def _font_size(self, font: str) -> float:
        for number, unit in _LENGTH.findall(font):
            if unit or not float(number):  # Any other bare number is a weight.
                scale = _PIXELS | {"em": self.pixels, "%": self.pixels / 100}
                return float(number) * scale.get(unit, 1)
        return self.pixels if font == "inherit" else 16

    def _background(self, style: Style) -> Rgb | None:
        value = style.get("background", "none")
        if style.get("background-image", "none") != "none":
            return None
        if value in ("none", "inherit", "initial", "unset"):
            return self.background
        if not (colour := _colour(value)):
            return None
        return {0.0: self.background, 1.0: colour[:3]}.get(colour[3])


def styled(document: Document) -> Iterator[tuple[Element, Style]]:
    """Yield each element in document order, with the declarations that win for it."""
    matched: defaultdict[Element, list[str]] = defaultdict(list)
    for selector, declarations in _rules(document):
        with suppress(ValueError, RecursionError):
            for element in document.select(selector):
                matched[element].append(declarations)
    parsed = lru_cache(maxsize=None)(_declarations)
    link_colour = next((body.attr("link") for body in document.iter_elements("body")), None)
    has_unread_sheet = bool(document.select_one("link[rel~=stylesheet]"))
    is_quirky = not any(isinstance(child, Doctype) for child in document)
    for element in document.iter_elements():
        style = _presentation(element, link_colour or "blue")
        important: Style = {}
        for text in filter(None, [*matched.pop(element, ()), element.attr("style")]):
            style |= parsed(text)[0]
            important |= parsed(text)[1]
        style |= important
        if has_unread_sheet and ("color" in style or element.tag == "html"):
            style["color"] = "unknown"  # That sheet may give it any background.
        if is_quirky and element.tag == "table":  # There a table inherits no font size.
            style.setdefault("font", "medium")
        yield element, style


def _presentation(element: Element, link_colour: str) -> Style:
    """Return what attributes other than `style` say of an element."""
    style = {css: value for name, css in _ATTRIBUTES.items() if (value := element.attr(name))}
    if element.tag == "a" and element.attr("href"):
        style["color"] = link_colour
    elif element.tag in ("font", "body") and (
        colour := element.attr("color") or element.attr("text")
    ):
        style["color"] = colour
    if element.tag == "font" and element.attr("size"):
        style["font"] = "medium"
    if element.tag == "small":
        style["font"] = "80%"
    if "hidden" in element.attrs or element.tag == "datalist":
        style["display"] = "none"
    return style


def _rules(document: Document) -> list[tuple[str, str]]:
    """Return selectors and their declarations, the weakest first."""
    found: dict[tuple[str, str], tuple[int, int, int]] = {}
    sheets = (s.text for s in document.iter_elements("style") if _applies(s.attr("media") or ""))
    for sheet in dict.fromkeys(sheets):
        with suppress(RecursionError):
            for selectors, declarations in _sheet(sheet):
                for selector in selectors if any(_declarations(declarations)) else ():
                    with suppress(ValueError):
                        found[selector, declarations] = css_specificity(selector)[0]
    return sorted(list(found)[:_MOST_SELECTORS], key=found.__getitem__)


def _sheet(text: str) -> Iterator[tuple[list[str], str]]:
    for rule in tinycss2.parse_stylesheet(text):
        if rule.type == "qualified-rule":
            selectors = re.findall(r"(?:\([^()]*\)|[^,])+", tinycss2.serialize(rule.prelude))
            yield selectors, tinycss2.serialize(rule.content)
        elif (
            rule.type == "at-rule"
            and rule.lower_at_keyword == "media"
            and _applies(tinycss2.serialize(rule.prelude))
        ):
            yield from _sheet(tinycss2.serialize(rule.content or []))


def _applies(media: str) -> bool:
    queries = " ".join(media.lower().split()).split(",")
    return any(all(_holds(each.strip()) for each in query.split("and")) for query in queries)


def _holds(condition: str) -> bool:
    if limit := _WIDTH_LIMIT.fullmatch(condition):
        pixels = float(limit[2]) * (16 if "em" in limit[3] else 1)
        return pixels <= _SCREEN_WIDTH if limit[1] == "min" else pixels >= _SCREEN_WIDTH
    return condition.removeprefix("only ") in ("", "all", "screen")


def _declarations(text: str) -> tuple[Style, Style]:
    """Return the ordinary and the `!important` declarations that matter here."""
    block = StyleDeclaration.parse(text)
    found: tuple[Style, Style] = {}, {}
    for name in filter(_PROPERTY.fullmatch, block):
        found[block.important(name)][_SHORTHANDS.get(name, name)] = block[name][:200].lower()
    if re.search(r"url\(|gradient\(", block.get("background") or ""):
        found[0]["background-image"] = "some"  # A later `background-color` lies beneath it.
    return found


def _is_gone(style: Style) -> bool:
    def at_most(limit: float, *names: str) -> bool:
        lengths = (_LENGTH.match(style[name]) for name in names if name in style)
        return any(each and float(each[1]) * _PIXELS.get(each[2], 1) <= limit for each in lengths)

    return (
        style.get("display") == "none"
        or at_most(0.05, "opacity")
        or style.get("transform") == "scale(0)"
        or at_most(-999, "text-indent", "margin-left", "margin-top")
        or ("position" in style and at_most(-999, "left", "top"))
        or (
            style.get("overflow") in ("hidden", "clip")
            and at_most(1, "height", "max-height", "width", "max-width")
        )
    )


@lru_cache(maxsize=256)
def _colour(value: str) -> Rgb | None:
    """Return red, green, blue and opacity from 0 to 1, or None for anything but a plain colour."""
    with suppress(NotImplementedError, ValueError, OverflowError, RecursionError):
        if isinstance(colour := parse_color(value) or parse_color(f"#{value}"), Color):
            return (*(each or 0 for each in colour.to("srgb").coordinates), colour.alpha)
    return None
