"""Charts, diagrams and formulas, which Word and PowerPoint store alike."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from xml.etree.ElementTree import Element

from bot.readers.office import markup
from bot.readers.office.package import Part, attribute, integer

_FORMULAS = {
    "f": "({num})/({den})",
    "sSup": "{e}^({sup})",
    "sSub": "{e}_({sub})",
    "sSubSup": "{e}_({sub})^({sup})",
    "rad": "{deg}√({e})",
    "nary": "{sign}_({sub})^({sup}) {e}",
}


def lines(graphic: Element, part: Part) -> list[str]:
    """Return the lines of a chart or a SmartArt diagram, and none for any other graphic."""
    if (chart := part.follow(attribute(graphic, "chart", "r:id"))).exists:
        return list(_chart(chart.xml))
    if (diagram := part.follow(attribute(graphic, "relIds", "r:dm"))).exists:
        return list(_diagram(diagram.xml))
    return []


def formula(element: Element) -> str:
    """Return an equation on one line."""
    if element.tag == "t":
        return element.text or ""
    pieces = [(child.tag, formula(child)) for child in element if not child.tag.endswith("Pr")]
    if element.tag in _FORMULAS:
        slots = dict.fromkeys(("num", "den", "e", "sub", "sup", "deg"), "") | dict(pieces)
        sign = attribute(element, "naryPr/chr") or "∫"
        return _FORMULAS[element.tag].format_map(slots | {"sign": sign})
    texts = (text for _tag, text in pieces)
    if element.tag == "d":
        opening, closing = (attribute(element, f"dPr/{end}Chr") for end in ("beg", "end"))
        return f"{opening or '('}{', '.join(texts)}{closing or ')'}"
    return {"m": "; ", "eqArr": "; ", "mr": ", "}.get(element.tag, "").join(texts)


def _chart(chart: Element) -> Iterator[str]:
    titles = filter(None, map(_words, chart.iter("title")))
    yield markup.chart(titles)
    # Series with the same categories share a table.
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
    for name, categories, values in _series(chart):
        tables.setdefault(tuple(categories.items()), []).append((name, values))
    for shared, columns in tables.items():
        labels = dict(shared)
        rows = [
            [
                labels.get(index, "" if labels else str(index + 1)),
                *(each.get(index, "") for _name, each in columns),
            ]
            for index in sorted(set(labels).union(*(each for _name, each in columns)))
        ]
        yield from markup.table([["", *(name for name, _values in columns)], *rows])


def _series(chart: Element) -> Iterator[tuple[str, dict[int, str], dict[int, str]]]:
    for number, series in enumerate(chart.iter("ser"), 1):
        name = _words(series.find("tx")) or f"Series {number}"
        categories = _points(series.find("cat")) or _points(series.find("xVal"))
        yield name, categories, _points(series.find("val")) or _points(series.find("yVal"))
        if sizes := _points(series.find("bubbleSize")):
            yield f"{name} (size)", categories, sizes
    # Waterfalls and the other newer kinds keep their data apart.
    names = {attribute(each, "dataId"): _words(each.find("tx")) for each in chart.iter("series")}
    for data in chart.iter("data"):
        name = names.get(data.get("id", "")) or "Series"
        yield name, _points(data.find("strDim")), _points(data.find("numDim"))


def _points(data: Element | None) -> dict[int, str]:
    """Return the values by position: empty cells are not stored."""
    if data is None:
        return {}
    number_format = data.findtext(".//formatCode", "")
    points, *groups = (
        {
            integer(point.get("idx"), 0): _value("".join(point.itertext()).strip(), number_format)
            for point in level.iter("pt")
        }
        for level in data.findall(".//lvl") or [data]
    )
    for group in groups:  # Such as the year, which is stored with its first quarter only.
        label = ""
        for index in sorted(points):
            label = group.get(index, label)
            points[index] = f"{label} {points[index]}".strip()
    return points


def _value(text: str, number_format: str) -> str:
    codes = re.sub(r'"[^"]*"|\[[^\]]*\]|\\.', "", number_format[:200]).lower()
    with suppress(ValueError, OverflowError):
        if re.search("yy|mmm|d[d./-]|/d", codes):
            return str(date(1899, 12, 30) + timedelta(float(text)))
        if codes:
            return f"{float(text) * 100:.12g}%" if "%" in codes else f"{float(text):.15g}"
    return text


def _diagram(data: Element) -> Iterator[str]:
    """Yield the boxes as a nested list, so that an organisation chart keeps who is under whom."""
    texts = {point.get("modelId"): _words(point.find("t")) for point in data.iter("pt")}
    links = [link for link in data.iter("cxn") if link.get("type", "parOf") == "parOf"]
    below: dict[str | None, list[str | None]] = {}
    for link in sorted(links, key=lambda link: integer(link.get("srcOrd"), 0)):
        below.setdefault(link.get("srcId"), []).append(link.get("destId"))

    def branch(point: str | None, depth: int) -> Iterator[str]:
        if point in texts:
            if text := texts.pop(point):
                yield f"{'  ' * depth}- {text}"
            for child in below.get(point, ()):
                yield from branch(child, depth + bool(text))

    for point in list(texts):
        yield from branch(point, 0)


def _words(element: Element | None) -> str:
    pieces = () if element is None else element.iter()
    texts = (
        each.text or "" if each.tag in ("t", "v") else " " * (each.tag in ("p", "br", "pt"))
        for each in pieces
    )
    return " ".join("".join(texts).split())
