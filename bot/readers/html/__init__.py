"""HTML as Markdown for a model: the one converter for mail, pages and documents.

Each element is first reduced to what it means to a reader, from the leaves up and without
recursion. turbohtml then writes the lists, quotes and headings that remain. Nothing is escaped and
emphasis is dropped, so that addresses, codes and account numbers stay as they were written.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import pairwise
from typing import NamedTuple

import turbohtml
from turbohtml import Document, Element, Markdown, Text

from bot.readers import numbering
from bot.readers.html.parsing import first_tags, parse
from bot.readers.html.styles import Look, Style, styled
from bot.readers.html.tables import Cell, data_grid
from bot.readers.markdown import markdown_table

__all__ = ["Rendered", "first_tags", "markdown", "parse", "render"]

# Marks in reduced HTML. Control characters are taken out of the text, so they cannot occur in it.
_LINE, _BREAK, _PARAGRAPH, _STRIKE, _UNSTRIKE, _SPACE, _LINK_END = "\1\2\3\4\5\6\7"
_GAPS = f" {_LINE}{_BREAK}{_PARAGRAPH}"
_GAP = re.compile(f"[{_GAPS}]+")
_STRUCK = re.compile(f"{_STRIKE}([^{_UNSTRIKE}]*){_UNSTRIKE}")
_FILLER = re.compile(r"[\0-\x08\x0e-\x1f\xad\u034f\u200b\u2060\ufeff]")
_IDLE_JOINERS = re.compile(r"[\u200c\u200d]{2,}|(?<!\S)[\u200c\u200d]")

_UNSHOWN = {"head", "title", "style", "script", "template", "iframe", "noembed", "noframes", "desc"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_LISTS = {"ul", "ol", "menu", "dir"}
_PARAGRAPHS = {"p", "pre", "hr", "dl", "figure", "section", "article", "header", "footer"}
_LINES = {"div", "center", "address", "main", "nav", "aside", "form", "fieldset", "legend", "li"}
_LINES |= {"dt", "dd", "details", "summary", "figcaption", "caption", "option", "blockquote"}
_LINES |= {"table", "tr", "td", "th", *_LISTS}
_BOXES = {"button", "label", "select", "textarea", "text"}
_DEEPEST = 8  # Lists and quotes in each other. turbohtml writes more of them as HTML.
_NUMBERINGS = {"a": "lower-alpha", "A": "upper-alpha", "i": "lower-roman", "I": "upper-roman"}
_OPTIONS = Markdown(escaping=Markdown.Escaping("none", asterisks=False, underscores=False))


class Rendered(NamedTuple):
    visible: str
    hidden: str
    """What the document's styles keep from its reader."""

    def labelled(self) -> str:
        """Return both, with the hidden text at the end and marked as such."""
        hidden = self.hidden and f"[Hidden in the original:]\n{self.hidden}"
        return "\n\n".join(filter(None, [self.visible, hidden]))


def markdown(html: str) -> str:
    """Return a document as Markdown. What it hides follows at the end, marked as hidden."""
    return render(parse(html)).labelled()


def render(document: Document) -> Rendered:
    """Return what a reader sees of a document as Markdown, and the rest apart."""
    boxes: dict[object, _Box] = {document: _Box(Element("html"), {}, Look())}
    for element, style in styled(document):
        if element.tag not in _UNSHOWN and (outer := boxes.get(element.parent)):
            depth = outer.depth + (element.tag in _LISTS or element.tag == "blockquote")
            look = outer.look.within(element, style)
            boxes[element] = _Box(element, style, look, depth, look.gone and not outer.look.gone)
    reduced: dict[object, _Box] = {}
    box = boxes.pop(document)
    while boxes:  # Backwards, so children come before their parent.
        key, box = boxes.popitem()
        children = (
            _text(child.data, box.look) if isinstance(child, Text) else reduced.pop(child, None)
            for child in box.element
        )
        box.fill([child for child in children if child])
        reduced[key] = box
    return Rendered(_written(box.html), _written(box.hidden))


@dataclass(slots=True)
class _Box:
    """An element on its way to reduced HTML."""

    element: Element
    style: Style
    look: Look
    depth: int = 0
    is_removed: bool = False
    """It is the outermost element of a part that is not displayed."""
    html: str = ""
    hidden: str = ""
    length: int = 0
    has_blocks: bool = False
    has_data: bool = False
    """It holds a table of data, which no cell of another can."""
    parts: Sequence["_Box"] = ()
    """Its rows or cells, until their table has used them."""

    def fill(self, children: Sequence["_Box"]) -> None:
        tag, display = self.element.tag, self.style.get("display", "")
        edge = _edge(tag, display)
        self.hidden = "".join(child.hidden for child in children)
        if self.hidden and (edge or not self.look.hides):
            self.hidden = f"{_LINE}{self.hidden}{_LINE}"
        self.length = sum(child.length for child in children)
        self.has_blocks = any(child.has_blocks for child in children)
        self.has_data = any(child.has_data for child in children)
        if tag in ("thead", "tbody", "tfoot", "tr"):
            self.parts = children
        for amount, cents in pairwise(children):
            if _are_cents(cents, amount):
                cents.html = f"^{cents.html}^"
        joint = " " if display.endswith(("flex", "grid")) else ""
        html = self._meaning(joint.join(child.html for child in children), children)
        if self.is_removed:
            self.hidden = f"{_PARAGRAPH}{html}{_PARAGRAPH}" * bool(self.length)
            self.length, self.has_blocks, self.has_data, self.parts = 0, False, False, ()
        else:
            self.html = f"{edge}{html}{edge}"

    def _meaning(self, html: str, children: Sequence["_Box"]) -> str:
        element, tag = self.element, self.element.tag
        if tag == "br":
            return _BREAK
        if tag in ("img", "input"):
            label = _text(_label(element), self.look._replace(colour=None, pixels=16))
            self.length = label.length
            return label.html
        if tag == "a" and (self.length or not (self.hidden or self.look.invisible)):
            html = _link(html, element.attr("href") or "")
            self.length = self.length or len(html.strip(_GAPS))
        if not self.length:
            return html
        if tag == "table":
            return self._table(children)
        if tag == "tr":
            return self._row(children)
        if tag in _LISTS and self.depth <= _DEEPEST:
            return _list(self, children)
        if tag == "blockquote" and self.depth <= _DEEPEST:
            self.has_blocks = True
            return f"<blockquote>{html}</blockquote>"
        if tag in _HEADINGS and _is_inline(text := _GAP.sub(" ", html)):
            self.has_blocks = True
            return f"<{tag}>{text}</{tag}>"
        if tag == "pre" and any(child.element.tag == "code" for child in children):
            return f"```{_LINE}{html}{_LINE}```"
        if tag == "q":
            return f'"{html}"'
        if mark := _script_mark(tag, self.style.get("vertical-align", ""), html):
            return _around(html, mark, mark)
        return html

    def _row(self, children: Sequence["_Box"]) -> str:
        """Return a row as it reads in a layout: short cells side by side, others below."""
        cells = [child.html.strip(_GAPS) for child in children if child.length]
        self.has_blocks |= len(cells) > 1
        if len(cells) > 1 and all(map(_is_inline, cells)):
            return (_SPACE * 2).join(cells)
        return (_PARAGRAPH if len(cells) > 1 else "").join(c.html for c in children if c.length)

    def _table(self, children: Sequence["_Box"]) -> str:
        order = {"caption": 0, "thead": 1, "tfoot": 3}
        children = sorted(children, key=lambda child: order.get(child.element.tag, 2))
        rows = [
            [
                Cell(cell.element, cell.html, cell.length, cell.has_blocks)
                for cell in row.parts
                if cell.element.tag in ("td", "th") and cell.style.get("display") != "none"
            ]
            for section in children
            for row in section.parts
            if row.parts
        ]
        if self.has_data or not (grid := data_grid(self.element, rows)):
            return "".join(child.html for child in children)
        texts = ([_written(cell.content) if cell else "" for cell in row] for row in grid)
        lines = escape(markdown_table(texts), quote=False).replace("\n", _LINE)
        caption = "".join(child.html for child in children if child.element.tag == "caption")
        self.has_data = True
        return f"{_PARAGRAPH}{caption}{_PARAGRAPH}{lines}{_PARAGRAPH}"


_TEXT = Element("span")


def _text(data: str, look: Look) -> _Box:
    data = _IDLE_JOINERS.sub("", _FILLER.sub("", data))
    text = re.sub(r"\s+", " ", data)
    if look.hides and not look.gone:
        return _Box(_TEXT, {}, look, html=" " * (text == " "), hidden=escape(text, quote=False))
    length = len(text.strip())
    if look.keeps_lines:
        text = re.sub(r"[^\S\n]", _SPACE, data.expandtabs(4)).replace("\n", _BREAK)
    html = escape(text, quote=False)
    if look.struck:
        html = _BREAK.join(f"{_STRIKE}{line}{_UNSTRIKE}" for line in html.split(_BREAK))
    return _Box(_TEXT, {}, look, html=html, length=length)


def _edge(tag: str, display: str) -> str:
    """Return what sets an element apart from its neighbours."""
    if display.startswith("inline-") or display == "table-cell" or tag in _BOXES:
        return _LINE if tag in _LINES else " "
    if tag in _PARAGRAPHS or tag in _HEADINGS:
        return _PARAGRAPH
    if display == "inline":
        return " " * (tag in _LINES)
    return _LINE * (tag in _LINES or display in ("block", "flex", "grid", "table", "table-row"))


def _label(element: Element) -> str:
    """Return the words that stand for a picture or a form field."""
    if element.tag == "img":
        is_speck = {element.attr("width"), element.attr("height")} & {"0", "1"}
        alt = (element.attr("alt") or "").strip()
        return f" [image: {alt}] " if alt and not is_speck else ""
    kind = (element.attr("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return " [x] " if "checked" in element.attrs else " [ ] "
    return "" if kind in ("hidden", "password") else f" {element.attr('value') or ''} "


def _link(html: str, href: str) -> str:
    href = re.sub(r"[\0-\x1f]", "", href.strip()).replace(" ", "%20")
    if not re.match(r"(?!javascript:|data:|cid:)[a-z][a-z\d+.-]*:|//|www\.", href, re.IGNORECASE):
        return html
    address, label = escape(href, quote=False), html.strip(_GAPS)
    if label in (address, re.sub(r"^\w+:/*", "", address).removesuffix("/")):
        return html
    if label and _is_inline(label) and not re.search(r"[\w:]/", label):  # Or two addresses merge.
        return _around(html, "[", f"]({address}){_LINK_END}")
    return f"{html} &lt;{address}&gt; "


def _are_cents(box: _Box, before: _Box) -> bool:
    """True for two digits that only their size or height sets apart from the number before."""
    if not (re.fullmatch(r"\d\d", box.html) and before.html[-1:].isdigit()):
        return False
    is_raised = box.style.get("vertical-align", "baseline") != "baseline" or "top" in box.style
    return is_raised or box.look.pixels < 0.85 * before.look.pixels


def _script_mark(tag: str, alignment: str, html: str) -> str:
    """Return the mark for raised or lowered text."""
    if tag in _LINES or not _is_inline(html) or "^" in html:
        return ""
    if tag == "sup" or alignment == "super":
        return "^"
    return "~" if tag == "sub" or alignment == "sub" else ""


def _list(box: _Box, children: Sequence[_Box]) -> str:
    """Return a list whose items bear the numbers or letters that a browser gives them."""
    element, tag = box.element, "ol" if box.element.tag == "ol" else "ul"
    style = box.style.get("list-style") or _NUMBERINGS.get(element.attr("type") or "", "")
    is_item = [child.element.tag == "li" and not child.is_removed for child in children]
    step = -1 if "reversed" in element.attrs else 1
    number = _number(element.attr("start"), sum(is_item) if step < 0 else 1)
    is_lettered = bool(re.search("alpha|latin|roman", style))
    parts: list[str] = []
    for child, counts in zip(children, is_item, strict=True):
        if counts:
            number = _number(child.element.attr("value"), number)
            label = f"{_letters(number, style)}. " if is_lettered else ""
            if child.length:
                parts.append(f'<li value="{number}">{label}{child.html.strip(_GAPS)}')
            number += step
        else:  # Editors put a sublist beside its item, and here it falls into it.
            parts.append(child.html)
    tag = "ul" if is_lettered else tag
    return f"<{tag}>{''.join(parts)}</{tag}>"


def _number(value: str | None, default: int) -> int:
    return int(value) if value and re.fullmatch(r"\s*\d{1,9}\s*", value) else default


def _letters(number: int, style: str) -> str:
    first = "i" if "roman" in style else "a" if number <= 26 else "1"
    return numbering.written(number, first.upper() if "upper" in style else first)


def _is_inline(html: str) -> bool:
    return not any(mark in html for mark in (_LINE, _BREAK, _PARAGRAPH, "<"))


def _around(html: str, start: str, end: str) -> str:
    """Return `html` between two marks, with the space at its ends outside of them."""
    text = html.strip(_GAPS + _SPACE)
    return html.replace(text, f"{start}{text}{end}", 1) if text else html


def _written(html: str) -> str:
    """Return reduced HTML as Markdown."""
    html = html.replace(_UNSTRIKE + _STRIKE, "")
    html = _STRUCK.sub(lambda struck: _around(struck[1], "~~", "~~"), html)
    html = re.sub(f"{_LINK_END}(?=[.,;:!?)]*[\\w[(])", " ", html).replace(_LINK_END, "")
    html = "".join(
        piece if piece.startswith("<") else _GAP.sub(_separator, piece.strip(_GAPS))
        for piece in re.split("(<[^>]*>)", html)
    )
    text = turbohtml.parse(html).to_markdown(_OPTIONS).replace(_SPACE, " ")
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")


def _separator(gap: re.Match[str]) -> str:
    marks = gap[0].replace(" ", "")
    # A break ends its line, so one that follows any other mark stands on an empty line.
    return "<p>" if _PARAGRAPH in marks or _BREAK in marks[1:] else "<br>" if marks else " "
