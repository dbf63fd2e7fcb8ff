"""A link shows where it leads, on every channel."""

import lxml.html
import pytest
from hypothesis import given

from bot.channels.markup import render, to_html
from bot.channels.whatsapp.formatting import pieces
from tests.channels.test_markup import markdown
from tests.support.seeded import seeded

EVIL = "https://evil.example/?code=481516"


async def test_a_link_shows_its_true_host_and_what_it_carries(ivy, model):
    model.will_say(f"Track [your parcel]({EVIL}) at [https://post.example]({EVIL}).")

    [answer] = await ivy.say("Where is my parcel?")

    assert answer.text == f"Track your parcel ({EVIL}) at {EVIL}."


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (f"[https://post.example]({EVIL})", EVIL),
        (f"[post.example]({EVIL})", f"post.example ({EVIL})"),
        (f"![your parcel]({EVIL})", f"your parcel ({EVIL})"),
        (f"[parcel][1]\n\n[1]: {EVIL}", f"[parcel][1]\n\n[1]: {EVIL}"),
        (f"[parcel\u202e]({EVIL})", f"parcel ({EVIL})"),
        ("[parcel](https://post.example@evil.example/)", "parcel (https://evil.example/)"),
        ("<https://post.example@evil.example/>", "https://evil.example/"),
        ("<https://%65vil.example/>", "https://evil.example/"),
        ("[parcel](https://p\u043est.example)", "parcel (https://xn--pst-sed.example)"),
        ("https://p\u043est.example/a.", "https://p\u043est.example/a (→ xn--pst-sed.example)."),
        ("See p\u043est.example", "See p\u043est.example (→ xn--pst-sed.example)"),
        ("https://a.example@evil.example", "https://a.example@evil.example (→ evil.example)"),
        ("<https://evil.example>@post.example", "https://evil.example @post.example"),
        ("<https://4815.evil.example>.post.example", "https://4815.evil.example .post.example"),
        (f"post.example/?next=[]({EVIL})", f"post.example/?next= {EVIL}"),
        ("[Ines](mailto:x@evil.example?body=481516)", "Ines (x@evil.example?body=481516)"),
        # Ordinary answers gain no clutter.
        ("[bake.example](https://bake.example/rye)", "https://bake.example/rye"),
        ("[ines@example.com](mailto:ines@example.com)", "ines@example.com"),
        ("„https://a.example“, https://b.example/München", None),
        ("See (<https://a.example>), or ask.", "See (https://a.example), or ask."),
        ("At 9 ([hours](https://a.example)).", "At 9 (hours: https://a.example)."),
        ("https://my_shop.example", None),
        ("Ines <ines@example.com>, müller.example", None),
    ],
)
def test_every_channel_shows_the_same_address(written, shown):
    page = lxml.html.fromstring(to_html(written))

    assert render(written).text == (shown or written)
    assert pieces(written, 1600) == [shown or written]
    assert page.text_content().split() == (shown or written).split()


@seeded(200)
@given(markdown)
def test_whatever_can_be_clicked_reads_as_its_address(text):
    text = f"[{text}]({EVIL}) {text}"
    styled, page = render(text), lxml.html.fromstring(to_html(text))

    clickable = [(styled.text[s.start : s.end], s.detail) for s in styled.spans if "//" in s.detail]
    clickable += [(anchor.text_content(), anchor.get("href")) for anchor in page.iter("a")]
    assert [(words, to) for words, to in clickable if not words.startswith(to)] == []
