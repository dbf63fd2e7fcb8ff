"""PowerPoint slides."""

import re
from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element

from bot.readers.numbering import DEEPEST, Count, Level
from bot.readers.office import graphics, markup, reading_order, symbols
from bot.readers.office.markup import Look, TextSpan
from bot.readers.office.package import Part, attribute, integer, nearest
from bot.readers.office.powerpoint_colours import Colours
from bot.readers.office.reading_order import Box, Shape

_TITLES = ("title", "ctrTitle")
_NUMBER_STYLES = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_NUMBER_PATTERNS = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}
_colours = lru_cache(maxsize=2)(Colours)


def lines(content: bytes) -> Iterator[str]:
    deck = Part.top(content).related("officeDocument")[0]
    people = deck.related_xml("commentAuthors", "authors")
    authors = {person.get("id"): person.get("name", "") for person in people}
    for number, entry in enumerate(deck.xml.iterfind("sldIdLst/sldId"), 1):
        slide = deck.follow(entry.get("r:id"))
        body = _shapes(slide.xml, slide, Look())
        for remarks in slide.related("comments"):
            for each in remarks.xml.iter():
                if each.tag in ("cm", "reply"):
                    text = [each.findtext("text", ""), *_text(each, remarks, Look())]
                    body.append(markup.comment(authors.get(each.get("authorId"), ""), text))
        notes = (
            line
            for page in slide.related("notesSlide")
            for shape in nearest(page.xml, "sp")
            if _role(shape) in ("body", "")
            for line in _text(shape, page, Look(background=""))
        )
        yield from markup.slide(number, body, notes, hidden=slide.xml.get("show") in ("0", "false"))


def _shapes(parent: Element, slide: Part, look: Look) -> list[str]:
    shapes = nearest(parent, "sp", "grpSp", "graphicFrame", "pic")
    return reading_order.lines(
        Shape(list(_shape(shape, slide, look)), _box(shape), _role(shape) in _TITLES)
        for shape in shapes
        if _role(shape) != "sldNum"
    )


def _shape(shape: Element, slide: Part, look: Look) -> Iterator[str]:
    if attribute(shape, "*/cNvPr", "hidden") in ("1", "true"):
        look = Look(hidden=True)
    link = _link(shape.find("*/cNvPr/hlinkClick"), slide)
    if shape.tag == "grpSp":
        yield from _shapes(shape, slide, look)
    elif shape.tag == "pic":
        text = markup.picture(attribute(shape, "*/cNvPr", "descr"))
        yield markup.paragraph([TextSpan(text, Look(hidden=look.hidden, link=link))])
    elif (graphic := shape.find("graphic/graphicData")) is None:
        behind = _colours(slide).behind(shape)
        yield from _text(shape, slide, Look(hidden=look.hidden, link=link, background=behind))
    elif rows := graphic.findall("tbl/tr"):
        look = Look(hidden=look.hidden, background="")
        yield from markup.table([_cell(e, slide, look) for e in row.iterfind("tc")] for row in rows)
    else:
        yield from graphics.lines(graphic, slide) or [markup.OBJECT]


def _cell(cell: Element, slide: Part, look: Look) -> str:
    for name, mark in (("hMerge", markup.AS_LEFT), ("vMerge", markup.AS_ABOVE)):
        if cell.get(name) in ("1", "true"):
            return mark
    return "\n".join(_text(cell, slide, look))


def _text(shape: Element, slide: Part, look: Look) -> Iterator[str]:
    """Yield the paragraphs of a shape, a table's cell or a comment."""
    count, levels = Count(), dict[int, Level]()
    styles = _list_styles(shape, slide)
    for paragraph in shape.iterfind("txBody/p"):
        spans = list(_spans(paragraph, slide, look))
        if not any(span.text.strip() for span in spans):
            continue
        depth = min(integer(attribute(paragraph, "pPr", "lvl"), 0), DEEPEST)
        settings = [paragraph.find("pPr"), *(each.find(f"lvl{depth + 1}pPr") for each in styles)]
        level = _level(settings, depth)
        restart = None if levels.get(depth) == level else level.start
        levels[depth] = level
        label = count.label(levels, depth, restart)
        yield markup.paragraph(spans, label=label, depth=depth, heading=_role(shape) in _TITLES)


def _spans(paragraph: Element, slide: Part, look: Look) -> Iterator[TextSpan]:
    for run in nearest(paragraph, "r", "fld", "br", "oMath"):
        text = "\n" if run.tag == "br" else graphics.formula(run)
        height = attribute(run, "rPr", "baseline").strip("0.%")
        yield TextSpan(
            symbols.shown(text, attribute(run, "rPr/latin", "typeface") or _symbol_font(run, text)),
            Look(
                hidden=look.hidden,
                link=_link(run.find("rPr/hlinkClick"), slide) or look.link,
                struck=attribute(run, "rPr", "strike") in ("sngStrike", "dblStrike"),
                shift="sub" if height.startswith("-") else "sup" if height else "",
                tiny=integer(attribute(run, "rPr", "sz"), 1800) / 100 < markup.LEAST_POINTS,
                colour=_colours(slide).of(run.find("rPr/solidFill")),
                background="" if run.find("rPr/highlight") is not None else look.background,
            ),
        )


def _symbol_font(run: Element, text: str) -> str:
    return attribute(run, "rPr/sym", "typeface") if re.fullmatch("[\uf020-\uf0ff ]+", text) else ""


def _list_styles(shape: Element, slide: Part) -> list[Element]:
    """Return where the shape's bullets may be set: in it, in its layout, and in the master."""
    styles = shape.findall("txBody/lstStyle")
    if _role(shape) in ("body", "obj"):
        place = attribute(shape, "*/nvPr/ph", "idx")
        for layout in slide.related("slideLayout"):
            for model in layout.xml.iter("sp"):
                if attribute(model, "*/nvPr/ph", "idx") == place:
                    styles += model.findall("txBody/lstStyle")
            styles += layout.related_xml("slideMaster").findall("txStyles/bodyStyle")
    return styles


def _level(settings: list[Element | None], depth: int) -> Level:
    for setting in (each for level in settings if level is not None for each in level):
        if setting.tag == "buNone":
            break
        if setting.tag in ("buChar", "buBlip"):
            return Level()
        if setting.tag == "buAutoNum":
            kind = setting.get("type", "")
            pattern = next((form for end, form in _NUMBER_PATTERNS.items() if end in kind), "{}.")
            style, start = _NUMBER_STYLES.get(kind[:7], "1"), integer(setting.get("startAt"), 1)
            return Level(pattern.format(f"%{depth + 1}"), style, start)
    return Level("")


def _link(click: Element | None, slide: Part) -> str:
    """Return the address that a click opens, unless it leads to another slide or plays a film."""
    is_jump = click is None or re.search("sldjump|media", click.get("action", ""))
    return "" if is_jump else slide.address(attribute(click, ".", "r:id"))


def _role(shape: Element) -> str:
    """Return the kind of placeholder that the shape fills, or ""."""
    placeholder = shape.find("*/nvPr/ph")
    return "" if placeholder is None else placeholder.get("type", "obj")


def _box(shape: Element) -> Box | None:
    if not (frames := shape.findall("xfrm") + shape.findall("*/xfrm")):
        return None
    places = (("off", "x"), ("off", "y"), ("ext", "cx"), ("ext", "cy"))
    return Box(*(integer(attribute(frames[0], *place), 0) for place in places))
