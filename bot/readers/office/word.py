"""Word documents."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from bot.readers.office import graphics, markup, symbols
from bot.readers.office.markup import Look, TextSpan
from bot.readers.office.package import Part, attribute, children, integer, nearest
from bot.readers.office.word_styles import Lists, Styles, is_on, shaded

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def lines(content: bytes, text_of: Callable[[bytes], str]) -> Iterator[str]:
    """Yield the text. `text_of` reads an included file, as documents made from HTML have."""
    main = Part.top(content).related("officeDocument")[0]
    return _File(main, text_of).lines()


class _File:
    """What the body, the notes and the margins share."""

    def __init__(self, main: Part, text_of: Callable[[bytes], str]) -> None:
        self.main, self.text_of = main, text_of
        self.styles = Styles(main)
        self.lists = Lists(main, self.styles)
        self.notes = markup.Notes()
        self.plain = Look(background=_paper(main))
        self.asides = {
            (f"{each.tag}Reference", each.get("id")): (part, each)
            for part in main.related("footnotes", "endnotes", "comments")
            for each in part.xml
        }

    def lines(self) -> Iterator[str]:
        yield from _Text(self, self.main).blocks(self.main.xml, self.plain)
        for part, left in list(self.asides.values()):
            if left.tag == "comment":  # Without a place in the text.
                yield markup.comment(left.get("author", ""), _Text(self, part).blocks(left, Look()))
        yield from ("", *self.notes.lines)
        for kind in ("header", "footer"):
            texts = (
                _Text(self, part).blocks(part.xml, self.plain) for part in self.main.related(kind)
            )
            yield from markup.margins(kind.capitalize(), texts)


@dataclass
class _Field:
    instruction: str = ""
    link: str = ""


class _Text:
    """Reads one part. A field may run over several of its paragraphs."""

    def __init__(self, file: _File, part: Part) -> None:
        self._file, self._part = file, part
        self._fields: list[_Field] = []

    def blocks(self, parent: Element, look: Look) -> Iterator[str]:
        initial = ""  # A drop cap is a paragraph of its own.
        for block in children(parent):
            match block.tag:
                case "p" if attribute(block, "pPr/framePr", "dropCap") in ("drop", "margin"):
                    initial = "".join(self._paragraph(block, look))
                case "p" if initial:
                    yield initial + "\n".join(self._paragraph(block, look))
                    initial = ""
                case "p":
                    yield from self._paragraph(block, look)
                case "tbl":
                    yield from markup.table(self._rows(block, look))
                case "altChunk":
                    yield self._file.text_of(self._part.follow(block.get("r:id")).content)
                case _:
                    yield from self.blocks(block, _within(block, look))
        yield from filter(None, [initial])

    def _rows(self, table: Element, look: Look) -> Iterator[list[str]]:
        look = replace(look, background=self._file.styles.behind_table(table, look.background))
        rows = {row: _places(row) for row in nearest(table, "tr")}
        # Edges that miss each other by a hair make a column of their own, which nobody sees.
        widths = [integer(each.get("w"), 0) for each in table.iterfind("tblGrid/gridCol")]
        hair = sum(widths) / 100
        slivers = {column for column, width in enumerate(widths) if width < hair}
        slivers -= {place[0] for row in rows.values() for place in row.values() if len(place) == 1}
        for row, places in rows.items():
            changed = look
            for change in row.iterfind("trPr/*"):
                changed = _within(change, changed)
            cells = [""] * len(set(range(_columns(row, "trPr/gridBefore", 0))) - slivers)
            for cell, place in places.items():
                cells.append(self._cell(cell, changed))
                cells += [markup.AS_LEFT] * (len(set(place) - slivers) - 1)
            yield cells

    def _cell(self, cell: Element, look: Look) -> str:
        if cell.find("tcPr/vMerge") is not None and attribute(cell, "tcPr/vMerge") != "restart":
            return markup.AS_ABOVE
        look = replace(look, background=shaded(cell.find("tcPr/shd"), look.background))
        return "\n".join(self.blocks(cell, look)).strip()

    def _paragraph(self, paragraph: Element, look: Look) -> Iterator[str]:
        # Word numbers the list as it will be once the changes are accepted.
        gone = any(each.tag in ("del", "moveFrom") for each in paragraph.iterfind("pPr/rPr/*"))
        label, depth = ("", 0) if gone else self._file.lists.label(paragraph)
        if (shading := self._file.styles.of_paragraph(paragraph, "pPr/shd")) is not None:
            look = replace(look, background=shaded(shading, look.background))
        boxes: list[str] = []
        spans = self._spans(paragraph, attribute(paragraph, "pPr/pStyle"), look, boxes)
        heading = self._file.styles.heading(paragraph)
        if line := markup.paragraph(spans, label=label, depth=depth, heading=heading):
            yield line
        yield from boxes

    def _spans(
        self, parent: Element, style: str, look: Look, boxes: list[str]
    ) -> Iterator[TextSpan]:
        """Yield the text, and add to `boxes` the lines of what floats beside it."""
        for piece in children(parent):
            inner = look
            match piece.tag:
                case "pPr" | "rPr" | "sdtPr" | "rt":
                    continue
                case "r":
                    inner = self._file.styles.look(piece, style, look)
                    if self._fields and self._fields[-1].link:
                        inner = replace(inner, link=self._fields[-1].link)
                case "hyperlink" if address := self._part.address(piece.get("r:id")):
                    anchor = piece.get("anchor")
                    inner = replace(look, link=f"{address}#{anchor}" if anchor else address)
                case "fldSimple":
                    link = markup.field_link(piece.get("instr", ""))
                    inner = replace(look, link=link or look.link)
                case "txbxContent":
                    boxed = replace(look, background="")
                    boxes += _Text(self._file, self._part).blocks(piece, boxed)
                    continue
                case "graphicData" if data := graphics.lines(piece, self._part):
                    boxes += data
                    continue
                case "ins" | "del" | "moveTo" | "moveFrom" | "sdt":
                    inner = _within(piece, look)
                case _ if span := self._leaf(piece, parent, look):
                    yield span
                    continue
            yield from self._spans(piece, style, inner, boxes)

    def _leaf(self, piece: Element, parent: Element, look: Look) -> TextSpan | None:
        """Return what an element shows, or None if that is up to its children."""
        match piece.tag:
            case "t" | "delText":
                font = attribute(parent, "rPr/rFonts", "ascii")
                return TextSpan(symbols.shown(piece.text or "", font), look)
            case "sym" | "symEx":
                letter = chr(int(piece.get("char", "20"), 16))
                return TextSpan(symbols.shown(letter, piece.get("font", "")), look)
            case "fldChar" | "instrText" | "delInstrText":
                return TextSpan(self._field(piece), look)
            case "oMath":
                return TextSpan(graphics.formula(piece), look)
            case "inline" | "anchor" if piece.find("graphic/graphicData/pic") is not None:
                return markup.aside(markup.picture(attribute(piece, "docPr", "descr")), look)
            case "pic" | "imagedata":
                return markup.aside(markup.PICTURE, look)
            case "object":
                return markup.aside(markup.OBJECT, look)
            case "textpath":  # WordArt, and watermarks such as "Draft".
                return TextSpan(piece.get("string", ""), look)
            case "footnoteReference" | "endnoteReference" | "commentReference":
                return self._aside(piece, look)
        return TextSpan(_CHARACTERS[piece.tag], look) if piece.tag in _CHARACTERS else None

    def _aside(self, reference: Element, look: Look) -> TextSpan | None:
        if not (found := self._file.asides.pop((reference.tag, reference.get("id")), None)):
            return None
        part, aside = found
        text = _Text(self._file, part).blocks(aside, self._file.plain)
        if aside.tag == "comment":
            return TextSpan(f" {markup.comment(aside.get('author', ''), text)}", Look())
        return self._file.notes.add(text, look)

    def _field(self, piece: Element) -> str:
        """Follow a field from its beginning to its end, and return a form field's state."""
        match piece.get("fldCharType"):
            case "begin":
                self._fields.append(_Field(link=self._fields[-1].link if self._fields else ""))
                return _form_field(piece)
            case "separate" if self._fields:
                field = self._fields[-1]
                field.link = markup.field_link(field.instruction) or field.link
            case "end" if self._fields:
                self._fields.pop()
            case None if self._fields:
                self._fields[-1].instruction += piece.text or ""
        return ""


def _paper(main: Part) -> str:
    """Return the colour of the page, or "" if a picture or a shape may lie behind its text."""
    for part in (main, *main.related("header", "footer")):
        for each in part.xml.iter():
            if each.get("behindDoc") in ("1", "true") or "z-index:-" in each.get("style", ""):
                return ""
    if main.xml.find("background/*") is not None:
        return ""
    return attribute(main.xml, "background", "color") or markup.WHITE


def _form_field(start: Element) -> str:
    if (box := start.find("ffData/checkBox")) is not None:
        state = box.find("checked")
        return markup.check_box(is_on(box.find("default") if state is None else state))
    entries = [entry.get("val", "") for entry in start.iterfind("ffData/ddList/listEntry")]
    chosen = attribute(start, "ffData/ddList/result") or attribute(start, "ffData/ddList/default")
    return "".join(entries[integer(chosen, 0) :][:1])


def _within(element: Element, look: Look) -> Look:
    """Return the look inside a tracked change, or a form's field that still shows its sample."""
    if element.tag == "sdt" and is_on(element.find("sdtPr/showingPlcHdr")):
        return replace(look, unfilled=True)
    if element.tag in ("ins", "moveTo"):
        return replace(look, inserted_by=element.get("author", ""))
    if element.tag in ("del", "moveFrom"):
        return replace(look, deleted_by=element.get("author", ""), inserted_by=None)
    return look


def _places(row: Element) -> dict[Element, range]:
    """Return the columns that each cell of the row covers."""
    places, column = {}, _columns(row, "trPr/gridBefore", 0)
    for cell in nearest(row, "tc"):
        places[cell] = range(column, column + _columns(cell, "tcPr/gridSpan", 1))
        column = places[cell].stop
    return places


def _columns(parent: Element, path: str, default: int) -> int:
    return min(integer(attribute(parent, path), default), markup.MOST_COLUMNS)
