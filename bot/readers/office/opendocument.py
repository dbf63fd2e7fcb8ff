"""OpenDocument text and slides, zipped or as one XML file."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from bot.readers.numbering import DEEPEST, Count
from bot.readers.office import markup, reading_order, symbols
from bot.readers.office.markup import Look, TextSpan
from bot.readers.office.opendocument_styles import Styles, paper
from bot.readers.office.package import Part, attribute, integer, nearest, tree
from bot.readers.office.reading_order import Box, Shape

_SHAPES = {"frame", "g", "custom-shape", "rect", "ellipse", "circle", "line", "connector"}
_SHAPES |= {"polygon", "path", "caption"}
# Read by reference, or not shown at all.
_APART = {"tracked-changes", "forms", "notes", "number", "desc", "ruby-text", "script"}
_APART |= {"page-number"}
_CENTIMETRES = {"cm": 1.0, "mm": 0.1, "in": 2.54, "pt": 2.54 / 72}
_MOST_REPEATS = 100
_ON_ANYTHING = Look(background="")


def lines(content: bytes) -> Iterator[str]:
    if not content.startswith(b"PK"):
        flat = tree(content)
        return _lines(flat, flat, None)
    top = Part.top(content)
    styles = top.at("styles.xml")
    shared = styles.xml if styles.exists else Element("")
    return _lines(top.at("content.xml").xml, shared, top)


def _lines(content: Element, shared: Element, top: Part | None) -> Iterator[str]:
    def reader(root: Element) -> _Text:
        return _Text(
            root, Styles([*shared.findall("styles"), *root.findall("automatic-styles")]), top
        )

    body = reader(content)
    for number, page in enumerate(content.iterfind("body/*/page"), 1):
        yield from body.slide(number, page)
    for text in content.iterfind("body/text"):
        yield from body.blocks(text, Look(background=paper(content, shared)))
        yield from ("", *body.notes.lines)
        margin = reader(shared)
        for kind in ("header", "footer"):
            found = shared.iterfind("master-styles/master-page/*")
            shown = (e for e in found if e.tag.startswith(kind) and e.get("display") != "false")
            yield from markup.margins(
                kind.capitalize(), (margin.blocks(e, _ON_ANYTHING) for e in shown)
            )


@dataclass
class _Item:
    """A list item, whose first paragraph gets the number."""

    count: Count
    style: str
    depth: int
    restart: int | None
    numbered: bool


class _Text:
    def __init__(self, root: Element, styles: Styles, top: Part | None) -> None:
        self._styles, self._top = styles, top
        self.notes = markup.Notes()
        self._changes = {
            each.get("id"): each[0] for each in root.iter("changed-region") if len(each)
        }
        self._controls = {e.get("id"): e for form in root.iter("form") for e in form}
        self._open_changes: dict[str | None, Element] = {}
        self._counts_by_id: dict[str | None, Count] = {}
        self._counts_by_style: dict[str, Count] = defaultdict(Count)
        self._headings = Count()

    def slide(self, number: int, page: Element) -> Iterator[str]:
        style = self._styles.settings("drawing-page", page.get("style-name", ""))
        boxes = page.iterfind("notes/frame/text-box")
        notes = (line for box in boxes for line in self.blocks(box, Look()))
        body = self._shapes(page, _ON_ANYTHING)
        return markup.slide(number, body, notes, hidden=style.get("visibility") == "hidden")

    def blocks(self, parent: Element, look: Look, item: _Item | None = None) -> Iterator[str]:
        for block in parent:
            yield from self._block(block, look, item)

    def _block(self, block: Element, look: Look, item: _Item | None = None) -> Iterator[str]:
        if block.tag in _SHAPES or block.tag == "section":
            look = replace(look, background="")
        match block.tag:
            case "p" | "h":
                yield from self._paragraph(block, look, item)
            case "list":
                yield from self._list(block, look, item)
            case "table":
                yield from markup.table(self._rows(block, look))
            case "section" if block.get("display") == "none" or block.get("is-hidden") == "true":
                yield from self.blocks(block, replace(look, hidden=True))
            case "frame":
                yield from self._frame(block, look)
            case "g":
                yield from self._shapes(block, look)
            case "annotation":
                yield self._comment(block)
            case "change" | "change-start" | "change-end":
                yield from filter(None, [markup.paragraph(self._change(block, look))])
            case tag if tag not in _APART and not tag.endswith("-source"):
                yield from self.blocks(block, look)

    def _shapes(self, parent: Element, look: Look) -> list[str]:
        return reading_order.lines(
            Shape(list(self._block(shape, look)), _box(shape), shape.get("class") == "title")
            for shape in parent
            if shape.get("class") != "page-number"
        )

    def _frame(self, frame: Element, look: Look) -> Iterator[str]:
        """Yield its first child, which is the content. A picture after that is only a preview."""
        for content in frame[:1]:
            lines = [] if content.tag == "object" else list(self._block(content, look))
            if content.tag.startswith("object"):
                yield from self._object(content, look)
            elif content.tag == "image" and not lines:
                yield markup.picture(frame.findtext("desc") or frame.findtext("title") or "")
            else:
                yield from (
                    f"# {line}" if frame.get("class") == "title" else line for line in lines
                )

    def _object(self, root: Element, look: Look) -> Iterator[str]:
        """Yield the data of a chart or a sheet, or a formula."""
        if self._top and (part := self._top.at(f"./{root.get('href')}/content.xml")).exists:
            root = part.xml
        if formula := root.findtext(".//semantics/annotation"):
            yield formula
        elif tables := list(nearest(root, "table")):
            if titles := root.findall(".//chart"):
                yield markup.chart("".join(p.itertext()) for p in titles[0].iterfind(".//title/p"))
            for table in tables:
                yield from self._block(table, look)
        else:
            yield markup.OBJECT

    def _rows(self, table: Element, look: Look) -> Iterator[list[str]]:
        look = self._styles.look("table", table, look)
        for row in nearest(table, "table-row"):
            in_row = self._styles.look("table-row", row, look)
            cells: list[str] = []
            spanned = 0  # The columns up to here belong to a cell of this row.
            for cell in row:
                text = None
                if cell.tag == "table-cell":
                    spanned = len(cells) + _repeats(cell, "number-columns-spanned")
                    is_gap = cell.get("value") == "NaN"  # In a chart.
                    lines = self.blocks(cell, self._styles.look("table-cell", cell, in_row))
                    text = "" if is_gap else "\n".join(lines).strip()
                for _each in range(_repeats(cell, "number-columns-repeated")):
                    covered = markup.AS_LEFT if len(cells) < spanned else markup.AS_ABOVE
                    cells.append(covered if text is None else text)
            yield from [cells] * (_repeats(row, "number-rows-repeated") if any(cells) else 1)

    def _list(self, element: Element, look: Look, outer: _Item | None) -> Iterator[str]:
        style = element.get("style-name", outer.style if outer else "")
        if outer:
            count = outer.count
        elif element.get("continue-list") in self._counts_by_id:
            count = self._counts_by_id[element.attrib["continue-list"]]
        else:
            goes_on = element.get("continue-numbering") == "true"
            count = self._counts_by_style[style] if goes_on else Count()
        self._counts_by_id[element.get("id", "")] = self._counts_by_style[style] = count
        depth = min(outer.depth + 1, DEEPEST) if outer else 0
        for entry in element:
            restart = integer(start, 1) if (start := entry.get("start-value")) else None
            own_style = entry.get("style-override", style)
            item = _Item(count, own_style, depth, restart, numbered=entry.tag == "list-item")
            yield from self.blocks(entry, look, item)

    def _paragraph(self, paragraph: Element, look: Look, item: _Item | None) -> Iterator[str]:
        heading = integer(paragraph.get("outline-level"), 1) if paragraph.tag == "h" else 0
        label = self._label(paragraph, heading, item)
        look = self._styles.look("paragraph", paragraph, look)
        if attribute(paragraph, ".//hidden-paragraph", "is-hidden") == "true":
            look = replace(look, hidden=True)
        boxes: list[str] = []
        spans = self._spans(paragraph, look, boxes)
        depth = item.depth if item else 0
        if line := markup.paragraph(spans, label=label, depth=depth, heading=heading):
            yield line
        yield from boxes

    def _label(self, paragraph: Element, heading: int, item: _Item | None) -> str:
        style = self._styles.settings("paragraph", paragraph.get("style-name", ""))
        if item and item.numbered:
            item.numbered = False
            levels = self._styles.levels(item.style or style.get("list-style-name", ""))
            return item.count.label(levels, item.depth, item.restart)
        unnumbered = paragraph.get("is-list-header") == "true" or style.get("list-style-name") == ""
        if item or unnumbered or heading - 1 not in self._styles.outline:
            return ""
        restart = integer(start, 1) if (start := paragraph.get("start-value")) else None
        return self._headings.label(self._styles.outline, heading - 1, restart)

    def _spans(self, parent: Element, look: Look, boxes: list[str]) -> Iterator[TextSpan]:
        """Yield the text, and add to `boxes` the lines of what floats beside it."""
        style = self._styles.settings("text", parent.get("style-name", ""))

        def text(source: str | None) -> TextSpan:
            spaced = re.sub(r"[ \t\r\n]+", " ", source or "")
            return TextSpan(symbols.shown(spaced, style.get("font-name", "")), self._tracked(look))

        yield text(parent.text)
        for piece in parent:
            yield from self._piece(piece, look, boxes)
            yield text(piece.tail)

    def _piece(self, piece: Element, look: Look, boxes: list[str]) -> Iterator[TextSpan]:
        match piece.tag:
            case "s" | "tab" | "line-break":
                space = {"s": " ", "tab": "\t", "line-break": "\n"}[piece.tag]
                yield TextSpan(space * _repeats(piece, "c"), self._tracked(look))
            case "span":
                yield from self._spans(piece, self._styles.look("text", piece, look), boxes)
            case "a" if not piece.get("href", "#").startswith("#"):
                yield from self._spans(piece, replace(look, link=piece.attrib["href"]), boxes)
            case "hidden-text" if piece.get("is-hidden") == "true":
                yield TextSpan(piece.get("string-value", ""), replace(look, hidden=True))
            case "note":
                yield self.notes.add(self.blocks(piece, _ON_ANYTHING), self._tracked(look))
            case "annotation":
                yield TextSpan(f" {self._comment(piece)}", Look())
            case "change" | "change-start" | "change-end":
                yield from self._change(piece, look)
            case "fieldmark" | "control":
                yield TextSpan(
                    _form_field(self._controls.get(piece.get("control", ""), piece)), look
                )
            case tag if tag in _SHAPES:
                lines = list(self._block(piece, Look(hidden=look.hidden)))
                if piece.get("anchor-type") == "as-char" and len(lines) == 1:
                    yield markup.aside(lines[0], self._tracked(look))
                else:
                    boxes += lines
            case tag if tag not in _APART:
                yield from self._spans(piece, look, boxes)

    def _comment(self, comment: Element) -> str:
        return markup.comment(comment.findtext("creator", ""), self.blocks(comment, Look()))

    def _change(self, mark: Element, look: Look) -> Iterator[TextSpan]:
        """Note where a tracked change starts or ends, or yield the text that was deleted here."""
        name = mark.get("change-id")
        if mark.tag == "change-end":
            self._open_changes.pop(name, None)
        elif (change := self._changes.pop(name, None)) is None:
            return
        elif mark.tag == "change-start":
            self._open_changes[name] = change
        else:
            deleted = Look(hidden=look.hidden, deleted_by=change.findtext("*/creator", ""))
            for number, paragraph in enumerate(nearest(change, "p", "h")):
                yield TextSpan("\n" * bool(number), Look())
                yield from self._spans(paragraph, deleted, [])

    def _tracked(self, look: Look) -> Look:
        for name in reversed(self._open_changes):
            change = self._open_changes[name]
            author = change.findtext("*/creator", "")
            if change.tag == "deletion":
                return replace(look, deleted_by=author)
            if change.tag == "insertion" and look.deleted_by is None:
                return replace(look, inserted_by=author)
        return look


def _form_field(field: Element) -> str:
    """Return the state of a form's control, or of a field that came from Word."""
    values = [(each.get("name"), each.get("value", "")) for each in field.iterfind("param")]
    if field.tag in ("checkbox", "radio") or field.get("type", "").endswith("CHECKBOX"):
        states = (field.get("current-state"), field.get("current-selected"))
        checked = {"checked", "true"} & {*states, dict(values).get("Checkbox_Checked")}
        return f"{markup.check_box(bool(checked))} {field.get('label', '')}".rstrip()
    entries = [value for name, value in values if name == "Dropdown_ListEntry"]
    chosen = entries[integer(dict(values).get("Dropdown_Selected"), 0) :][:1]
    selected = attribute(field, "option[@current-selected='true']", "label")
    return "".join(chosen) or selected or field.get("current-value") or field.get("label", "")


def _repeats(element: Element, name: str) -> int:
    return min(integer(element.get(name), 1), _MOST_REPEATS)


def _box(shape: Element) -> Box | None:
    lengths = []
    for name in ("x", "y", "width", "height"):
        if not (found := re.fullmatch(r"(-?\d+(?:\.\d+)?)(cm|mm|in|pt)", shape.get(name, ""))):
            return None
        lengths.append(float(found[1]) * _CENTIMETRES[found[2]])
    return Box(*lengths)
