"""What a Word file's styles and lists make of a paragraph or a run."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import cache
from xml.etree.ElementTree import Element

from bot.readers.numbering import DEEPEST, Count, Level
from bot.readers.office import markup, symbols
from bot.readers.office.markup import Look
from bot.readers.office.package import Part, attribute, integer

_NUMBER_STYLES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_NUMBER_STYLES |= {"decimalZero": "01", "ordinal": "1st", "ordinalText": "1st", "none": ""}


def is_on(switch: Element | None) -> bool:
    return switch is not None and switch.get("val") not in ("0", "false", "off")


def shaded(shading: Element | None, beneath: str) -> str:
    """Return the colour that a run, a paragraph or a cell has behind its text, or "" if mixed."""
    if shading is None or shading.get("val") == "nil":
        return beneath
    if shading.get("val", "clear") != "clear":
        return ""
    return beneath if (fill := shading.get("fill", "auto")) == "auto" else fill


class Styles:
    def __init__(self, main: Part) -> None:
        styles = main.related_xml("styles").findall("style[@styleId]")
        self._styles = {style.attrib["styleId"]: style for style in styles}
        self.setting = cache(self._setting)

    def of_paragraph(self, paragraph: Element, path: str) -> Element | None:
        """Return the setting at `path`: the paragraph's own, or else its style's."""
        own = paragraph.find(path)
        return self.setting(attribute(paragraph, "pPr/pStyle"), path) if own is None else own

    def heading(self, paragraph: Element) -> int:
        """Return its level from 1, or 0 for body text."""
        name = attribute(self.setting(attribute(paragraph, "pPr/pStyle"), "name"), ".")
        if named := re.fullmatch(r"heading ([1-9])|title", name.lower()):
            return int(named[1] or 1)
        outline = integer(attribute(self.of_paragraph(paragraph, "pPr/outlineLvl"), "."), DEEPEST)
        return outline + 1 if outline < DEEPEST else 0

    def look(self, run: Element, paragraph_style: str, around: Look) -> Look:
        own = {setting.tag: setting for setting in run.iterfind("rPr/*")}
        run_style = attribute(own.get("rStyle"), ".")

        def inherited(name: str) -> list[Element | None]:
            return [self.setting(style, f"rPr/{name}") for style in (run_style, paragraph_style)]

        def switched(name: str) -> bool:
            # Set by both styles, it is off again.
            return is_on(own[name]) if name in own else sum(map(is_on, inherited(name))) == 1

        def setting(name: str) -> Element | None:
            return next((e for e in (own.get(name), *inherited(name)) if e is not None), None)

        align, size = attribute(setting("vertAlign"), "."), attribute(setting("sz"), ".")
        if integer(attribute(setting("position"), "."), 0) >= markup.LEAST_RAISE:
            align = "superscript"
        background = shaded(setting("shd"), around.background)
        if (marker := attribute(own.get("highlight"), ".")) not in ("", "none"):
            background = {"white": markup.WHITE, "black": "000000"}.get(marker, "")
        has_effect = "textOutline" in own or "textFill" in own
        return replace(
            around,
            hidden=around.hidden or switched("vanish"),
            struck=switched("strike") or switched("dstrike"),
            shift="sup" if align == "superscript" else "sub" if align == "subscript" else "",
            tiny=integer(size, 20) / 2 < markup.LEAST_POINTS,
            colour="" if has_effect else attribute(setting("color"), "."),
            background=background,
        )

    def behind_table(self, table: Element, beneath: str) -> str:
        """Return a table's background, or "" if its style shades rows, which is not worked out."""
        if self.setting(attribute(table, "tblPr/tblStyle"), ".//shd") is not None:
            return ""
        return shaded(table.find("tblPr/shd"), beneath)

    def ancestry(self, style: str) -> list[str]:
        """Return the style and those that it is based on, the nearest first."""
        found: list[str] = []
        while style in self._styles and style not in found:
            found.append(style)
            style = attribute(self._styles[style], "basedOn")
        return found

    def _setting(self, style: str, path: str) -> Element | None:
        settings = (self._styles[name].find(path) for name in self.ancestry(style))
        return next((setting for setting in settings if setting is not None), None)


class Lists:
    """Counts as Word does: lists with the same definition go on from one another."""

    def __init__(self, main: Part, styles: Styles) -> None:
        numbering = main.related_xml("numbering")
        self._styles = styles
        self._lists = {each.get("numId"): each for each in numbering.iterfind("num")}
        self._definitions = {e.get("abstractNumId"): e for e in numbering.iterfind("abstractNum")}
        self._counts: dict[Element, Count] = defaultdict(Count)
        self._begun: set[tuple[str, int]] = set()
        self._levels = cache(self._read_levels)

    def label(self, paragraph: Element) -> tuple[str, int]:
        """Count the paragraph, and return its number or bullet and its depth."""
        name = attribute(self._styles.of_paragraph(paragraph, "pPr/numPr/numId"), ".")
        if (definition := self._definition(name)) is None:
            return "", 0
        depth = self._depth(paragraph, definition)
        restart = None
        if (name, depth) not in self._begun:
            self._begun.add((name, depth))
            start = attribute(self._lists[name], f"lvlOverride[@ilvl='{depth}']/startOverride")
            restart = integer(start, 1) if start else None
        return self._counts[definition].label(self._levels(name, definition), depth, restart), depth

    def _definition(self, name: str) -> Element | None:
        definition = self._definitions.get(attribute(self._lists.get(name), "abstractNumId"))
        if style := attribute(definition, "numStyleLink"):
            name = attribute(self._styles.setting(style, "pPr/numPr/numId"), ".")
            return self._definitions.get(attribute(self._lists.get(name), "abstractNumId"))
        return definition

    def _depth(self, paragraph: Element, definition: Element) -> int:
        depth = attribute(paragraph, "pPr/numPr/ilvl")
        if not depth:
            tied = {attribute(each, "pStyle"): each for each in definition.iterfind("lvl")}
            styles = self._styles.ancestry(attribute(paragraph, "pPr/pStyle"))
            depth = next((tied[style].get("ilvl", "") for style in styles if style in tied), "")
        depth = depth or attribute(self._styles.of_paragraph(paragraph, "pPr/numPr/ilvl"), ".")
        return max(0, min(integer(depth, 0), DEEPEST))

    def _read_levels(self, name: str, definition: Element) -> dict[int, Level]:
        levels = {integer(each.get("ilvl"), 0): _level(each) for each in definition.iterfind("lvl")}
        for override in self._lists[name].iterfind("lvlOverride"):
            depth = integer(override.get("ilvl"), 0)
            if (own := override.find("lvl")) is not None:
                levels[depth] = _level(own)
            if depth in levels:
                start = integer(attribute(override, "startOverride"), levels[depth].start)
                levels[depth] = replace(levels[depth], start=start)
        return levels


def _level(level: Element) -> Level:
    style = attribute(level, ".//numFmt")
    pattern = attribute(level, "lvlText")
    if style == "bullet":
        pattern = markup.bullet(symbols.shown(pattern, attribute(level, "rPr/rFonts", "ascii")))
    return Level(
        pattern=pattern,
        style=_NUMBER_STYLES.get(style, "1"),
        start=integer(attribute(level, "start"), 0),
        restarts_within=integer(attribute(level, "lvlRestart"), DEEPEST),
        arabic=is_on(level.find("isLgl")),
    )
