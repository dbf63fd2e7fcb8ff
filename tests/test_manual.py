"""The README and the pages under docs/, held against each other and against the code."""

import re
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from config.setting_fields import Group
from config.settings import Settings
from scripts import settings_page
from tests.support.process import ROOT

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them."""
    titles = (
        "".join(part.content for part in tokens(page)[at + 1].children)
        for at, token in enumerate(tokens(page))
        if token.type == "heading_open"
    )
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """The file and the anchor of each link or picture within the project."""
    for part in (part for token in tokens(page) for part in token.children or ()):
        if (link := part.attrGet("href") or part.attrGet("src")) and not urlsplit(link).scheme:
            path, _hash, anchor = unquote(link).partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_and_anchor_resolves():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES) - {target for target, _anchor in links(README)} == {README}


def test_every_variable_in_the_manual_exists():
    known = {f"IVY_{name.upper()}" for name in (*Settings.model_fields, "home")}
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    mistyped_on_purpose = {"IVY_TIMZONE"}

    assert set(re.findall(r"\bIVY_[A-Z_]+", manual)) - known == mistyped_on_purpose


def test_the_settings_page_is_what_the_code_says():
    page = settings_page.PAGE.read_text(encoding="utf-8")

    assert page == settings_page.up_to_date(page), "Run `python -m scripts.settings_page`."
    assert [name for name in Settings.model_fields if f"| `IVY_{name.upper()}` |" not in page] == []


def test_a_setting_needs_a_description():
    with pytest.raises(ValueError, match=r"field: bare$"):
        settings_page.section(Undescribed)


class Undescribed(Group):
    bare: int = 1
    described: int = 2
    """Two"""
