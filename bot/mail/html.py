"""HTML mail as text, with what a reader would not see kept apart."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lxml.etree import _Element

_LONGEST = 2_000_000
_BLOCKS = re.compile(r"p|div|br|hr|tr|li|h\d|table|blockquote|pre|section|article|d[dt]")
_WHITE = r"(?:white|#fff(?:fff)?\b|rgb\(255,255,255\))"
_GONE = re.compile(
    r"display:none|visibility:hidden|;opacity:0(?:\.0+)?[;!]|(?:left|top|indent):-\d{4}"
    r"|;(?:max-)?height:0(?:px)?[;!].*overflow:hidden"
)


@dataclass(frozen=True)
class Rendered:
    visible: str
    hidden: str


@dataclass(frozen=True)
class _Look:
    """What an element inherits. A child can make tiny or white text readable again."""

    gone: bool = False
    tiny: bool = False
    white: bool = False
    backed: bool = False

    def within(self, style: str) -> "_Look":
        size = re.findall(r";font-size:([^;!]*)", style)
        colour = re.findall(r";color:([^;!]*)", style)
        tiny = size and re.fullmatch(r"0(\.0+)?[a-z%]*|[01](\.\d+)?p[xt]", size[-1])
        white = colour and re.fullmatch(f"{_WHITE}|transparent", colour[-1])
        return _Look(
            self.gone or bool(_GONE.search(style)),
            bool(tiny) if size else self.tiny,
            bool(white) if colour else self.white,
            self.backed or bool(re.search(rf"background[\w-]*:(?!{_WHITE}|;)", style)),
        )

    @property
    def hides(self) -> bool:
        return self.gone or self.tiny or (self.white and not self.backed)


def render(html: str) -> Rendered:
    from lxml import etree

    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(f"{html[:_LONGEST]}<p>".encode(), parser)
    if root is None:
        return Rendered("", "")
    rules = _rules("".join(style.text or "" for style in root.iter("style")))
    etree.strip_elements(root, "style", "script", "title", with_tail=False)
    visible: list[str] = []
    hidden: list[str] = []
    looks = [_Look()]
    for event, element in etree.iterwalk(root, events=("start", "end")):
        gap = "\n" if _BLOCKS.fullmatch(str(element.tag)) else " " * (element.tag in ("td", "th"))
        if event == "start":
            looks.append(looks[-1].within(_style(element, rules)))
            text = element.text
        else:
            link = element.get("href", "") if element.tag == "a" else ""
            if not looks.pop().hides and link.startswith("http") and link != element.text:
                visible.append(f" ( {link} )")
            text, gap = element.tail, "" if element.tag in ("br", "tr", "li") else gap
        (hidden if looks[-1].hides else visible).append(gap + re.sub(r"\s+", " ", text or ""))
    lines = "\n".join(line.strip() for line in "".join(visible).split("\n"))
    return Rendered(re.sub(r"\n{3,}", "\n\n", lines).strip(), " ".join("".join(hidden).split()))


def _rules(sheet: str) -> dict[str, str]:
    """Only plain selectors outside `@media`: enough for a hint."""
    rules: dict[str, str] = {}
    depth, selectors = 0, ""
    for text, brace in re.findall(r"([^{}]*)([{}]|$)", sheet):
        if brace == "{" and depth == 0:
            selectors = text
        elif brace == "}" and depth == 1:
            rules |= {selector.strip(): text[:2000] for selector in selectors.split(",")}
        depth = max(0, depth + (1 if brace == "{" else -1))
    return rules


def _style(element: "_Element", rules: dict[str, str]) -> str:
    classes = (f".{name}" for name in element.get("class", "").split())
    declarations = (
        *(rules.get(name, "") for name in (str(element.tag), *classes, f"#{element.get('id')}")),
        "display:none" if element.get("hidden") is not None else "",
        f"color:{element.get('color')}" if element.get("color") else "",
        f"background:{element.get('bgcolor') or element.get('background', '')}",
        element.get("style", "")[:2000],
    )
    return re.sub(r"\s+", "", f";{';'.join(declarations)};").lower()
