"""Markdown notes as drafts of entries."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node
from pydantic import ValidationError

from bot.memory import entries
from bot.memory.entries import Draft
from bot.memory.export import NOTE, Stamp
from bot.memory.kinds import Kind, Progress, Trust
from config.errors import UserError
from config.i18n import _, number

_WRITER = "import"
_LONGEST_PIECE = 800
_LONGEST_CONTEXT = 200
_FRONT_MATTER = re.compile(
    r"\A\s*(---|\+\+\+) *\n(?=[\w-]+ *[:=])(.*?\n)(?:\1|\.{3}) *$", re.S | re.M
)
_TITLE = re.compile(r"""^title *[:=] *["']?(.*?)["']?$""", re.M)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\d\.) +")
_CHECKBOX = re.compile(r"\[([ xX])\] +")
_TYPED_BULLET = re.compile(r"^([ \t]*)[•◦▪–][ \t]+", re.M)
_LISTS = ("bullet_list", "ordered_list")

Context = tuple[str, ...]


def read(text: str) -> list[Draft]:
    title: Context = ()
    if front := _FRONT_MATTER.match(text):
        title = tuple(_TITLE.findall(front[2])[:1])
        text = "\n" * front[0].count("\n") + text[front.end() :]  # Line numbers stay true.
    parser = MarkdownIt("js-default", {"html": True})
    drafts: list[Draft] = []
    for headings, nodes in _sections(Node(parser.parse(_TYPED_BULLET.sub(r"\1- ", text)))):
        for draft in _blocks(nodes, (*title, *headings)):
            drafts.append(draft if draft.at else replace(draft, about=headings[-1:]))
    return drafts


def _sections(root: Node) -> Iterator[tuple[Context, list[Node]]]:
    headings: dict[str, str] = {}
    nodes: list[Node] = []
    for node in root.children:
        if node.type == "heading":
            yield tuple(headings.values()), nodes
            above = {tag: text for tag, text in headings.items() if tag < node.tag}
            headings, nodes = {**above, node.tag: _text(node)}, []
        else:
            nodes.append(node)
    yield tuple(headings.values()), nodes


def _blocks(nodes: Sequence[Node], context: Context) -> Iterator[Draft]:
    lead: Context = ()
    for node, following in zip_longest(nodes, nodes[1:]):
        within, lead = (*context, *lead), ()
        if node.type in _LISTS:
            for item in node.children:
                yield from _item(item, within)
        elif node.type == "blockquote":
            yield from _blocks(node.children, within)
        elif node.type == "table":
            header, *rows = ([*map(_text, row.children)] for row in node.walk() if row.type == "tr")
            for row in rows:
                cells = (f"{name}: {cell}" for name, cell in zip(header, row, strict=True) if cell)
                yield from _drafts("; ".join(cells), within)
        elif _introduces(node, following):
            lead = (_text(node),)
        else:
            yield from _drafts(_text(node), within)


def _introduces(node: Node, following: Node | None) -> bool:
    """True for a short line like "Allergies:", which belongs to each item of its list."""
    text = _text(node)
    leads_on = following is not None and following.type in (*_LISTS, "fence", "table", "blockquote")
    return leads_on and text.endswith(":") and len(text) < _LONGEST_CONTEXT / 2


def _item(item: Node, context: Context) -> Iterator[Draft]:
    if not item.children or (first := item.children[0]).type != "paragraph":
        yield from _blocks(item.children, context)
    elif stamp := _note(first):
        yield from _exported(item, stamp)
    else:
        if not _introduces(first, first.next_sibling):
            yield from _drafts(_text(first), context)
        yield from _blocks(item.children[1:], (*context, _text(first)))


def _drafts(text: str, context: Context) -> Iterator[Draft]:
    """Make drafts without a topic, so that no note supersedes another."""
    draft = Draft("", Trust.OWNER, _WRITER)
    if box := _CHECKBOX.match(text):
        text, draft = text[box.end() :], replace(draft, kind=Kind.THREAD)
        if box[1] != " ":
            draft = replace(draft, kind=Kind.EPISODE, progress=Progress.DONE)
    steps = dict.fromkeys(filter(None, (step.rstrip(": ") for step in context)))
    path = " › ".join(step[: _LONGEST_CONTEXT // 2] for step in steps)[-_LONGEST_CONTEXT:]
    for piece in _pieces(text):
        yield replace(draft, text=f"{path}: {piece}" if path else piece)


def _exported(item: Node, stamp: str) -> Iterator[Draft]:
    """Read an item of Ivy's own export, which keeps its trust and loses its decorations."""
    line = (item.map or (0,))[0] + 1
    try:
        fields: dict[str, Any] = dict(Stamp.model_validate_json(stamp))
    except ValidationError as error:
        words = _("Line {line}: the comment after this entry is damaged. Export it again.")
        raise UserError(words.format(line=line)) from error
    if fields["kind"] is Kind.RULE:
        fields["kind"] = Kind.FACT
    text = _text(item.children[0])
    details: dict[str, Any] = {
        column: _text(node).partition(": ")[2]
        for node in item.walk()
        if node.type == "paragraph"
        and (column := _note(node)) in ("reason", "alternatives", "advice")
    }
    fits = len(text) + sum(map(len, details.values())) <= entries.LONGEST
    if details and not fits:
        words = _("Line {line}: this entry has more than {limit} characters. Shorten it.")
        raise UserError(words.format(line=line, limit=number(entries.LONGEST)))
    for piece in [text] if text and fits else _pieces(text):
        yield Draft(piece, writer=_WRITER, **(fields | details))


def _note(paragraph: Node) -> str:
    comments = (node.content for node in paragraph.walk() if node.type == "html_inline")
    return next((found[1] for found in map(NOTE.fullmatch, comments) if found), "")


def _text(node: Node) -> str:
    return _words(node).strip()


def _words(node: Node) -> str:
    match node.type:
        case "softbreak" | "hardbreak":
            return " "
        case "s":  # Struck out, so no longer true.
            return ""
        case "html_block":
            return " ".join(re.sub(r"(?s)<!--.*?(?:-->|\Z)|<[^<>]*>", " ", node.content).split())
        case "html_inline" if node.content.startswith(("<!--", "<br")):
            return " "
        case "link" if node.markup != "autolink":
            return f"{''.join(map(_words, node.children))} ({node.attrs['href']})"
    return (
        "".join(map(_words, node.children)) if node.children else getattr(node.token, "content", "")
    )


def _pieces(text: str) -> Iterator[str]:
    """Cut between sentences where that is possible."""
    if not re.search(r"\w", text):
        return
    piece = ""
    for sentence in _SENTENCE_END.split(text):
        too_long = len(sentence) > _LONGEST_PIECE
        for part in textwrap.wrap(sentence, _LONGEST_PIECE) if too_long else [sentence]:
            if piece and len(piece) + len(part) >= _LONGEST_PIECE:
                yield piece
                piece = ""
            piece = f"{piece} {part}" if piece else part
    yield piece
