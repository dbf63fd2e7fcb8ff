"""HTML as Markdown: what a reader sees keeps its meaning."""

import random
import re

import pytest

from bot.features.web import page_text
from bot.readers.html import markdown, parse, render
from bot.readers.markdown import markdown_table
from config.text import decoded


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<div>a</div><div>b</div><div><br></div><div>c<br></div><p>d", "a\nb\n\nc\n\nd"),
        ("<blockquote>a<blockquote>b</blockquote></blockquote>c", "> a\n>\n> > b\n\nc"),
        ("<del>a <b>b</b> </del>c<strike>d</strike>", "~~a b~~ c~~d~~"),
        ("<s><p>a<p>b</p></s>", "~~a~~\n\n~~b~~"),
        ('<u style="text-decoration-line: underline LINE-THROUGH">a</u>', "~~a~~"),
        ("<style>p .old { text-decoration: line-through }</style><p><i class=old>a", "~~a~~"),
        ('5<sup>2</sup> 7<span style="vertical-align:super">50</span>', "5^2^ 7^50^"),
        ("<ol start=4><li>a<li hidden><li>b<li value=9>c</ol>", "4. a\n5. b\n9. c"),
        ("<ol reversed><li>a<li>b</ol>", "2. a\n1. b"),
        ("<ol type=I start=14><li>a</li><ol type=a><li>b</ol></ol>", "- XIV. a\n  - a. b"),
        ('<a href="https://a.test/?b=1&amp;c_d=2">Go </a>on', "[Go](https://a.test/?b=1&c_d=2) on"),
        ('<a href="https://a.test/">https://b.test/</a>', "https://b.test/ <https://a.test/>"),
        ('<a href="tel:1">a</a><a href="tel:2">b</a>.', "[a](tel:1) [b](tel:2)."),
        ('<a href="https://a.test/"><img src="data:,x"></a>', "<https://a.test/>"),
        ('<a href="javascript:go()">Go</a>', "Go"),
        ("<p>a_b*c@x.test &lt;#1&gt; <b>DE89</b>37&shy;04", "a_b*c@x.test <#1> DE893704"),
        ("<pre>a   1\nbcd 2</pre>", "a   1\nbcd 2"),
        ("<pre><code>if a &lt; b:\n  go()</code></pre>", "```\nif a < b:\n  go()\n```"),
        ("<input type=checkbox checked>Tea <input type=checkbox>Milk", "[x] Tea [ ] Milk"),
        ("a<p hidden><s>b</s>", "a\n\n[Hidden in the original:]\n~~b~~"),
    ],
)
def test_markup_keeps_its_meaning(html, text):
    assert markdown(html) == text


@pytest.mark.parametrize(
    ("html", "rows"),
    [
        ("<tr><td><td>Mon<td>Tue<tr><td>Sam<td>&nbsp;<td>x", ["| | Mon | Tue |", "| Sam | | x |"]),
        ("<tr><td rowspan=2>a<td>b<tr><td>c", ["| a | b |", "| a | c |"]),
        ("<tr><th>a<th>b<th>c<tr><td colspan=2>d<td>e", ["| a | b | c |", "| d | d | e |"]),
        ("<tr><th>a<th>b<tr><td colspan=100>c", ["| a | b |", "| c | |"]),
        ("<tr><th>a<th>b<tr><td><p>c<p>d|e<td>", ["| a | b |", r"| c<br>d\|e | |"]),
        ("<tr><th>a<th hidden>x<th>b<tr><td>c<td>d", ["| a | b |", "| c | d |"]),
        ("<tfoot><tr><td>c<td>d<thead><tr><td>a<td>b", ["| a | b |", "| c | d |"]),
    ],
)
def test_a_cell_stays_under_its_heading(html, rows):
    head, _rule, *body = render(parse(f"<table>{html}</table>")).visible.split("\n")

    assert [head, *body] == rows


def test_rows_of_any_length_make_a_table():
    assert markdown_table([["a"], ["b", "c\nd"]]) == "| a |  |\n| --- | --- |\n| b | c<br>d |"


@pytest.mark.parametrize(
    ("html", "is_hidden"),
    [
        ('<p style="color:#fefefe">', True),
        ('<div style="background:navy"><p style="color:rgb(0 0 128)">', True),
        ('<div style="background:#000"><p style="background:#fff;color:#fff">', True),
        ('<div style="font-size:0"><p style="font-size:2em">', True),
        ('<style>p{display:none!important}</style><p style="display:block">', True),
        ("<style>#a{display:none} p.b{display:block}</style><p id=a class=b>", True),
        ("<style>@media screen{p{opacity:0}}</style><p>", True),
        ("<style>@media print{p{display:none}}</style><p>", False),
        ("<style>p::odd, p:::{display:none}</style><p>", False),
        ('<div style="visibility:hidden"><p style="visibility:visible">', False),
        ('<body bgcolor="black" text="white"><p>', False),
        ('<div style="background:url(a.png) #fff"><p style="color:#fff">', False),
        ('<div style="background:var(--brand)"><p style="color:#fff">', False),
        ('<link rel=stylesheet href="a.css"><p style="color:#fff">', False),
        ('<div style="color:#fff"><a href="#top">', False),
        ('<p style="color:#ccc">', False),
    ],
)
def test_styles_decide_what_is_hidden(html, is_hidden):
    assert render(parse(f"{html}words")) == (("", "words") if is_hidden else ("words", ""))


@pytest.mark.parametrize(
    "start",
    ["<div>a ", "<font color=red><b>a ", "<table><tr><td>a ", "<blockquote>a ", "<ul><li>a "],
)
def test_thousands_of_open_tags_lose_nothing(start):
    text, hidden = render(parse(start * 2000 + "<s>old</s> new<p hidden>unseen"))

    assert (text.split().count("a"), hidden, "<" in text) == (2000, "unseen", False)
    assert text.endswith("~~old~~ new")


def test_text_after_a_large_inline_picture_is_read():
    assert markdown(f'a <img src="data:image/png;base64,{"A" * 10**7}"> b') == "a b"


def test_no_tangle_of_tags_loses_a_word_or_leaves_markup():
    chance = random.Random(1)
    tags = ["ul", "ol", "li", "blockquote", "p", "h2", "table", "tr", "td", "s", "pre", "br", "sup"]
    pieces = [*(f"<{tag}>" for tag in tags * 2), *(f"</{tag}>" for tag in tags), *["word "] * 15]
    for _try in range(300):
        html = "".join(chance.choices(pieces, k=40))
        text = markdown(html)

        assert text.count("word") == html.count("word"), html
        assert not re.search(r"<(?!br>)|[\0-\6]", text), html


def test_a_page_has_its_main_text_first_and_loses_nothing():
    menu = "".join(f'<a href="/{number}">Page {number}</a> | ' for number in range(42))
    html = (
        f"<title>Bakery</title><nav>{menu}</nav><aside>Rye is back</aside>"
        "<h1>Prices</h1><p>Loaf <s>4</s> 3<footer>Open 7 to 12</footer>"
    )

    text, links = page_text.of("https://a.test/", html).split("\n\nOther links:\n")

    assert text == (
        "Bakery\n\n# Prices\n\nLoaf ~~4~~ 3\n\nAround the main text:\nRye is back\n\nOpen 7 to 12"
    )
    assert links.endswith("[Page 39](https://a.test/39)\n[2 more links are left out.]")


def test_a_page_that_is_too_long_says_so(monkeypatch):
    monkeypatch.setattr(page_text, "_MOST_TAGS", 2)

    assert page_text.of("https://a.test/", "<p>a<p>b<p>c") == "a\n\nb\n[The rest is cut off.]"


def test_html_is_decoded_by_its_meta_unless_the_sender_names_a_charset():
    html = '<meta charset="koi8-r">Привет'

    assert decoded(html.encode("koi8-r"), is_html=True) == html
    assert decoded(html.encode(), "utf-8", is_html=True) == html


def test_an_article_comes_before_the_unnamed_menus_above_it():
    menu = "".join(f'<li><a href="/{number}">Section {number}</a>' for number in range(200))
    page = (
        "<title>The bridge opens - News</title>"
        "<noscript><style>div {display:none}</style></noscript>"
        f"<div><ul>{menu}</ul></div><div><p>Traffic</p><h1>The bridge opens</h1><p>On 3 May.</div>"
    )

    text = page_text.of("https://news.test/", page)

    assert "News\n\nTraffic\n\n# The bridge opens\n\nOn 3 May.\n\n[At the top of the page:]" in text
    assert "[Section 199](https://news.test/199)" in text
