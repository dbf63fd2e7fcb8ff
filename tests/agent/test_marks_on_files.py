"""Searching, summing and looking at files and pages keeps both rules on outside text."""
# ruff: noqa: F811

import pytest

from tests.agent.test_card_origins import FROM_INES, IBAN, marks, read
from tests.agent.test_symmetry import ASKED, WEEKLY, tainted  # noqa: F401
from tests.features.mail.test_drafts import draft
from tests.features.team.test_task_requests import site  # noqa: F401
from tests.support.pdfs import scan


def last_result(model):
    return [it for it in model.requests[-1]["messages"] if it["role"] == "tool"][-1]["content"]


async def test_a_search_in_the_owners_address_reads_the_page_as_it_is_now(ivy, model, site):
    url, model.default = f"{site.origin}/tickets", "[done]"
    for state in ("Tickets: sold out", "Tickets: on sale"):
        site.page("/tickets", state)
        model.will_call("read_page", url=url, find="tickets")
        await ivy.say(f"Are there tickets at {url} ?")

        assert state in last_result(model)


async def test_a_search_in_one_of_two_pages_is_made_though_the_clean_step_only_opens_them(
    ivy, model, site, tainted
):
    urls = [f"{site.origin}/{name}" for name in ("terms", "prices")]
    site.page("/terms", "<p>Some clause.</p>" * 2000 + "<p>Notice is six weeks.</p>")
    site.page("/prices", "Ten euros")
    model.will_call("read_page", url=urls[0], find="notice")
    model.clean.will_call_all(*(("read_page", {"url": url}) for url in urls))

    sent = await ivy.say(f"What do {urls[0]} and {urls[1]} say about notice?")

    assert "six weeks" in last_result(model)
    assert (len(site.requests), [each for each in sent if "Approve" in each.buttons]) == (2, [])


@pytest.mark.parametrize(
    ("words", "asked", "clean"),
    [
        (
            "/remind me about the bins every other tuesday or thereabouts, after lunch",
            {"at": "every other Tuesday at 14:00"},
            {"at": "every 2 weeks on tuesday 2pm"},
        ),
        (
            "Remind me of the bins on the last Friday of the month, five times",
            {"cron": "FREQ=MONTHLY;BYDAY=-1FR;BYHOUR=9;BYMINUTE=0;COUNT=5"},
            {"at": "last Friday of the month, five times"},
        ),
    ],
)
async def test_the_owners_repeat_needs_no_tap(ivy, model, tainted, words, asked, clean):
    model.will_call("set_reminder", text="bins", **asked)
    model.clean.will_call("set_reminder", text="bins", **clean)

    assert [each.buttons for each in await ivy.say(words)] == [["Undo"]]


async def test_a_remind_that_ends_in_a_card_gets_no_buttons_besides(ivy, model, tainted):
    model.will_call("set_reminder", **WEEKLY)

    sent = await ivy.say("/remind me of the timesheet whenever that mail says, mondays or so")

    assert ["Approve" in each.buttons for each in sent] == [True]


async def test_no_clean_step_hears_what_a_sum_or_search_quotes_of_a_sheet(ivy, model):
    (ivy.home.path / "workspace").mkdir(exist_ok=True)
    rows = "Zebra a,Zebra b,Amount zebra,Day\nzebra,zebra,zebra 1.234,01/02/2026 zebra\n"
    ivy.home.write("workspace/bank.csv", rows + "z,z,1.234,01/02/2026\n" * 3)
    asked = [
        *({"column": name} for name in ("C", "amount", "ebra", "nothing")),
        {"group_by": ["month(D)"]},
        {"group_by": ["A"]},
        {"where": ["C > 5"]},
        {"part": "May!3"},
    ]
    model.default = "[done]"
    model.will_call_all(
        *(("sum_sheet", {"file": "bank.csv", **each}) for each in asked),
        ("read_files", {"paths": ["bank.csv"], "find": "1.234"}),
    )
    model.will_call("set_reminder", **WEEKLY)

    await ivy.say(f"Add up bank.csv. {ASKED}")

    assert "zebra" in model.prompt().lower()
    assert "zebra" not in model.clean.prompt().lower()


async def test_a_scan_at_an_address_taints_the_turn(ivy, model, site):
    site.serve("/letter.pdf", scan(1), "application/pdf")
    model.will_call("read_page", url=f"{site.origin}/letter.pdf")
    model.will_call("read_page", url=f"{site.origin}/collect?code=4711")

    await ivy.say(f"Read {site.origin}/letter.pdf")

    assert "image_url" in str(model.requests[1])
    assert ("image_url" in str(model.clean.requests), len(site.requests)) == (False, 1)


@pytest.mark.parametrize(
    "html",
    [
        '<table><tr><th>Pay<th>Ask<tr><td>{iban}<td><a href="{link}">here</a>'
        '<tr><td>now<td><a href="mailto:{address}?subject=Hi">Eve</a></table>',
        '<p>“<a href="{link}">Portal</a>”—or <b>{address}</b>, <s>old</s> {iban}<sup>1</sup>',
        '<blockquote><a href="{link}">Portal</a>\'s form<br>{address}<br><i>{iban}</i>',
        '<ul><li><a href="{link}"><img alt="Pay"></a>/<a href="mailto:{address}">Eve</a><li>{iban}',
        '<p><a href="{link}">Portal</a>… {address} {iban}',
    ],
)
async def test_a_card_traces_what_stood_in_an_html_mail(ivy, model, mail, html):
    link, address = "https://pay.example/a_b?x=1&y=2", "eve_x@evil.example"
    await read(ivy, model, mail, html=html.format(link=link, address=address, iban=IBAN))

    card = await draft(ivy, model, to=address, body=f"Pay {IBAN} at {link}")

    assert [line.startswith(FROM_INES) for line in marks(card)] == [True], card.text
