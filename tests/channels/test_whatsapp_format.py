import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.channels.styled import utf16_length
from bot.channels.whatsapp.formatting import pieces
from tests.channels.test_markup import markdown as any_markdown
from tests.support.seeded import seeded


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("**a** *b* ~~c~~ `d`", "*a* _b_ ~c~ `d`"),
        ("# Plan\n\n- one\n- **two**", "*Plan*\n\n• one\n• *two*"),
        ("**a *b***", "*a _b_*"),
        ("**one\ntwo**", "*one*\n*two*"),
        ("**run `ls` now**", "*run* `ls` *now*"),
        ("un**believ**able", "unbelievable"),
        ("> one\n> **two**\n\nthree", "> one\n> *two*\n\nthree"),
        ("**[Map](https://a.example/x_y)** or *not*", "*Map (https://a.example/x_y)* or _not_"),
        ("<https://a.example> <ines@example.com>", "https://a.example <ines@example.com>"),
        ("[a](https://a.example/?u=https://b/_c_/)", "a (https://a.example/?u=https://b/_c_/)"),
        ("*see https://a.example/x*", "see https://a.example/x"),
        ("```py\n  a = *b* + _c_\n\nd\n```", "```\n  a = *b* + _c_\n\nd\n```"),
        ("````\n```\n````", "```\n``\u200b`\n```"),
        ("`*a*` **b**", "`*a*` *b*"),
        ("[a]( https://a.example/_b_/c )", "a (https://a.example/_b_/c)"),
        (r"\*a\* \~b\~", "∗a∗ ∼b∼"),
        (r"\*.txt is **big**", "*.txt is big"),
    ],
)
def test_markdown_becomes_whatsapp_markers(markdown, shown):
    assert pieces(markdown, 1600) == [shown]


@pytest.mark.parametrize(
    "text",
    [
        "2 * 3 * 4 and 2*3",
        "snake_case_name",
        "~5 or ~6 minutes",
        "https://a.example/__init__/_a_/~b~/*c*/d",
        "first_last_@example.com",
    ],
)
def test_harmless_markers_and_addresses_are_left_alone(text):
    assert pieces(text, 1600) == [text]


def test_blank_text_has_no_pieces():
    assert pieces(" \n", 1600) == []


@pytest.mark.parametrize("limit", [40, 161, 1600])
def test_pieces_fit_with_their_markers_and_lose_nothing(limit):
    words = [f"w{n}😀" for n in range(900)]
    markdown = "\n\n".join(
        [
            f"**{' '.join(words[:300])}**",
            "\n".join(f"> ~~{word}~~" for word in words[300:600]),
            "\n".join(["```", *words[600:], "```"]),
        ]
    )

    parts = pieces(markdown, limit)

    assert all(utf16_length(part) <= limit for part in parts)
    assert re.findall(r"w\d+😀", "\n".join(parts)) == words
    for part in parts:
        assert part.count("```") in (0, 2)
        for line in re.sub(r"(?s)```.*```", "", part).splitlines():
            assert re.fullmatch(r"|\*w.*😀\*|> ~w\d+😀~", line)


@seeded(200)
@given(any_markdown, st.integers(40, 80))
def test_any_markdown_fits_and_keeps_its_letters_wherever_it_is_cut(text, limit):
    def letters(parts):
        return re.sub("[^a-z]", "", "".join(parts))

    whole, parts = pieces(text, 10_000), pieces(text, limit)

    assert all(part.strip() and utf16_length(part) <= limit for part in parts)
    assert letters(parts) == letters(whole)


@seeded(200)
@given(any_markdown, st.sampled_from(["{}", "<{}>", "[a]({})", "[a]( {} )", "**[{}](tel:1)**"]))
def test_an_address_arrives_as_written_whatever_precedes_it(text, form):
    url = "https://a.example/__init__/_a_/~b~/*c*/d"

    assert url in "".join(pieces(f"{text} {form.format(url)}", 1600))


def test_an_address_counts_towards_the_limit_and_stays_whole():
    url = "https://a.example/" + "x" * 30

    assert pieces(f"Look at [this]({url})", 55) == ["Look at this", f"({url})"]
