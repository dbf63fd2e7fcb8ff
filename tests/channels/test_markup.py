import re
from itertools import combinations

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from bot.channels.markup import render, to_html
from bot.channels.styled import Styled, StyleSpan, split, utf16_length
from guard.text import literal, verbatim
from tests.support.seeded import seeded

PIECES = [
    *"*_~`[]()<>!#&;\\|-+=:.@ \n\ta1é😀",
    *["**", "~~", "\n\n", "\n```\n", "\n> ", "\n- ", "1. ", "&amp;", "word", "\n|-|-|\n"],
    *["](https://example.com)", "<https://example.com>", "<a@b.co>"],
]
markdown = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
LINK = 'rel="noopener noreferrer" target="_blank"'


def styles(styled):
    return [(span.style, styled.text[span.start : span.end]) for span in styled.spans]


def texts(parts):
    return [part.text for part in parts]


def assert_valid_entities(styled):
    for span in styled.spans:
        assert 0 <= span.start < span.end <= len(styled.text)
    for outer, inner in combinations(styled.spans, 2):
        if inner.start < outer.end:
            assert outer.start <= inner.start < inner.end <= outer.end
            assert outer.style not in ("code", "pre", inner.style)
            assert inner.style not in ("code", "pre") or outer.style == "blockquote"


def test_offsets_count_code_points():
    assert render("😀**hi** [there](https://example.com)") == Styled(
        "😀hi there (https://example.com)",
        (StyleSpan("bold", 1, 3), StyleSpan("text_link", 11, 30, "https://example.com")),
    )


@pytest.mark.parametrize(
    "text",
    [
        "a_b <3 & **unclosed",
        "<b>raw</b>",
        "one\ntwo",
        "[note]: something",
        "[tap](javascript:alert(1))",
        "[file](/etc/hosts)",
    ],
)
def test_what_is_not_markup_is_shown_as_written(text):
    assert render(text) == Styled(text)


def test_headings_are_bold_and_lists_nest():
    styled = render("# Plan\n1. Pack\n   - socks\n     and shoes\n1. Go\n7. Rest\n\nDone")
    assert styled.text == "Plan\n\n1. Pack\n   • socks\n      and shoes\n2. Go\n7. Rest\n\nDone"
    assert styles(styled) == [("bold", "Plan")]


def test_code_interrupts_emphasis():
    assert styles(render("**run `ls` now** [`docs`](https://example.com)")) == [
        ("bold", "run "),
        ("code", "ls"),
        ("bold", " now"),
        ("code", "docs"),
        ("text_link", "https://example.com"),
    ]


def test_nested_quotes_become_one():
    assert styles(render("> a\n> > b\n\n> c\nd")) == [("blockquote", "a\n\nb"), ("blockquote", "c")]


def test_an_image_is_only_a_link():
    styled = render("![cat](https://example.com/c.png) ![](https://example.com/d.png)")
    assert styled.text == "cat (https://example.com/c.png) https://example.com/d.png"
    assert to_html("![cat](https://example.com/c.png)") == (
        f'<p>cat (<a href="https://example.com/c.png" {LINK}>https://example.com/c.png</a>)</p>\n'
    )


def test_a_narrow_table_is_aligned():
    assert styles(render("| Item | n |\n|-|-:|\n| 寿司 | 12 |\n| Tea | 3 |")) == [
        ("pre", "Item  n\n----  --\n寿司  12\nTea   3")
    ]


def test_a_wide_table_becomes_a_block_for_each_row():
    table = "|Train|Notes|\n|-|-|\n|09:10|Change at York, then platform four|\n|10:40|Direct|"
    assert render(table).text == (
        "Train: 09:10\nNotes: Change at York, then platform four\n\nTrain: 10:40\nNotes: Direct"
    )


def test_a_link_in_a_narrow_table_still_works():
    table = "|Site|\n|-|\n|[Ivy](https://example.com)|"
    assert styles(render(table))[-1] == ("text_link", "https://example.com")


@pytest.mark.parametrize(
    "text",
    [
        "|a|b|\n|-|-|\n|c|d|kept|",
        f"|a|kept|\n|-|-|\n|{'wide ' * 10}||",
        f"|{'long ' * 20}kept|\n|-|\n|a|",
        ">" * 50 + " kept",
        "- " * 50 + "a\n\nkept",
        "[" * 50 + "kept",
        '[a](https://example.com "kept")',
        "```python kept\ncode\n```",
        "```kept",
    ],
)
def test_no_word_is_lost(text):
    assert "kept" in render(text).text
    assert "kept" in to_html(text)


@seeded(200)
@given(markdown)
def test_any_markdown_gives_valid_entities_and_keeps_its_words(text):
    styled = render(text)
    assert_valid_entities(styled)
    shown = styled.text + "".join(span.detail for span in styled.spans)
    assert shown.count("word") >= text.count("word")


def test_html_escapes_tags_and_names_a_fences_language():
    assert to_html("<script>\nhi\n```py\n1 < 2\n```") == (
        '<p>&lt;script&gt;<br>\nhi</p>\n<pre><code class="language-py">1 &lt; 2\n</code></pre>\n'
    )


def test_html_tables_have_no_inline_styles():
    assert re.findall("<t[hd][ >]", to_html("|a|\n|-:|\n|1|")) == ["<th>", "<td>"]


def test_html_links_bare_urls_without_the_punctuation_around_them():
    url = "https://example.com/Ivy_(plant)"
    assert to_html(f"(See {url}).") == f'<p>(See <a href="{url}" {LINK}>{url}</a>).</p>\n'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("aa\n\nbb\ncc dd", ["aa", "bb\ncc dd"]),
        ("aa\nbb cc dd", ["aa", "bb cc dd"]),
        ("aaa bbbb cc", ["aaa bbbb", "cc"]),
        ("aaaaaaaaaa", ["aaaaaaaa", "aa"]),
        ("aaaaaaae\u0301", ["aaaaaaa", "e\u0301"]),
        ("aaaa👩\u200d💻", ["aaaa", "👩\u200d💻"]),
        ("aaaaa👍🏽", ["aaaaa", "👍🏽"]),
        ("a🇬🇧🇫🇷", ["a🇬🇧", "🇫🇷"]),
        (" \n ", []),
    ],
)
def test_text_is_cut_at_the_gentlest_place(text, expected):
    assert texts(split(Styled(text), 8)) == expected


def test_code_continues_across_a_cut_with_its_indentation():
    assert split(render("```py\nif ready:\n    go()\n```"), 12) == [
        Styled("if ready:", (StyleSpan("pre", 0, 9, "py"),)),
        Styled("    go()", (StyleSpan("pre", 0, 8, "py"),)),
    ]


def test_too_many_spans_start_another_part():
    parts = split(render("**a** **b** **c**"), 100, max_spans=2)
    assert [styles(part) for part in parts] == [[("bold", "a"), ("bold", "b")], [("bold", "c")]]


@seeded(200)
@given(markdown, st.integers(2, 30), st.integers(5, 8))
def test_parts_fit_and_keep_every_character_in_its_style(text, limit, max_spans):
    def characters(styled):
        return [
            (char, [(s.style, s.detail) for s in styled.spans if s.start <= at < s.end])
            for at, char in enumerate(styled.text)
            if not char.isspace()
        ]

    whole = render(text)
    parts = split(whole, limit, max_spans)
    assert [char for part in parts for char in characters(part)] == characters(whole)
    for part in parts:
        assert part.text.strip()
        assert utf16_length(part.text) <= limit
        assert len(part.spans) <= max_spans
        assert_valid_entities(part)


@pytest.mark.parametrize(
    "text",
    ["ines_b@example.com", "Tom & Jerry", "Call mum (5 pm)!", "2 * 3 <3", "#1 at -5.5", r"C:\tmp"],
)
def test_ordinary_text_needs_no_escapes(text):
    assert literal(text) == text


@seeded(200)
@given(markdown | st.text(st.characters(exclude_characters="\0")))
def test_literal_text_stays_text(text):
    assume(not re.search(r"://[^/\s]*[@é😀]", text))  # A disguised host is named after it.
    line = " ".join(text.split())
    assert render(literal(text)) == Styled(line)
    if line:
        assert render(f"- {literal(text)}") == Styled(f"• {line}")
        assert render(f"**{literal(text)}**") == Styled(line, (StyleSpan("bold", 0, len(line)),))


def test_verbatim_text_cannot_close_its_fence():
    text = "\n  Dear **Ines**,\n```\n\t````\n"
    assert render(verbatim(text)) == Styled(text, (StyleSpan("pre", 0, len(text), "text"),))
