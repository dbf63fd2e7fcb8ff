"""A long file is searched and read in parts, wherever it came from."""

import re

import pytest

from bot.features.files.tools import read_attachment
from bot.features.files.workspace_tools import read_files
from bot.features.mail.tools import read_mail
from bot.features.team.specialist_tools import read_file
from bot.features.web.tools import read_page
from bot.readers import reading
from bot.readers.documents import views
from config.errors import UserError
from config.patterns import matches
from tests.agent.test_handles import read_with_attachment
from tests.support import files
from tests.support.site import Site, result_of
from tests.support.team import will_delegate

PAGES = "\n".join(f"[Page {n}]\nClause {n}. {'Filler. ' * 200}\n" for n in range(1, 301))
SHEETS = "[Sheet: May]\nItem\tCost\n\nRent\t900\n[Row 70]\nTea\t3\n"
SHEETS += "\n[Sheet: June]\nItem\tCost\nRent\t950"
LEDGER = "Day;Payee;Amount\n" + "".join(f"01.03.2026;Shop {n};1,10\n" for n in range(2, 2002))


def test_a_search_counts_and_names_the_pages():
    found = views.hits(
        PAGES.replace("Clause 212.", "Notice\nperiod. Notice period."), "notice period"
    )

    assert found.note == "Found 2 times in 300 pages, on 1 page"
    assert found.text.startswith("page 212: [Page 212] Notice period. Notice period. Filler.")


def test_many_hits_come_in_turns():
    assert "Shown are 30 of 300 passages; page=2 has more" in views.hits(PAGES, "clause").note
    assert views.hits(PAGES, "clause", page=2).text.startswith("page 31:")
    assert "Found 3 times" in views.hits(PAGES, "clause", "7-9").note


@pytest.mark.parametrize(
    ("written", "query"),
    [
        ("KUENDIGUNG", "kündigung"),
        ("Kün-\ndigung", "Kuendigung"),
        ("Cafe\u0301 Süß", "café suess"),
        ("Café", "cafe"),
        ("the owner’s (a+b)", "owner's (a+b)"),
        ("deposit", "Kaution | deposit"),
        ("a period of notice", "notice period"),
    ],
)
def test_words_are_found_however_they_are_written(written, query):
    assert views.hits(f"Intro\n\n{written}\nEnd", query).text.startswith("line 3: ")


def test_pages_that_are_pictures_are_said_not_to_be_searched():
    note = views.hits("[Page 1]\nText\n\n[Page 2]\n[Page 2 is a picture]", "rent").note
    assert ("Not found in 2 pages" in note, "pictures: pages 2." in note) == (True, True)


def test_a_range_of_pages_comes_at_once_and_a_cut_is_said():
    assert re.findall(r"Clause (\d+)", views.part(PAGES, "3, 298-").text) == [
        "3",
        "298",
        "299",
        "300",
    ]
    first, second = views.part(PAGES, "1-300"), views.part(PAGES, "1-300", page=2)
    assert "Pages 1 to 24, of 300 pages. Cut here; the same part with page=2" in first.note
    assert second.text.startswith("[Page 25]")
    for part, complaint in (("301", "has 300 pages"), ("the end", "Write part like")):
        with pytest.raises(UserError, match=complaint):
            views.part(PAGES, part)


def test_rows_come_with_their_sheet_header_and_number():
    assert views.part(SHEETS, "may!4-99").text == "[Sheet: May]\nrow 1: Item\tCost\nrow 70: Tea\t3"
    assert views.hits(SHEETS, "950").text == "[Sheet: June]\nrow 1: Item\tCost\nrow 2: Rent\t950"
    assert views.guide(SHEETS, "read").text == "Sheets: May (70 rows), June (2 rows)"


def test_searching_by_windows_finds_what_one_search_finds():
    pattern, text = re.compile(r"(?<!x)ab+"), ("." * 99_998 + "abbb xab a" + "b" * 130_000) * 2
    assert [it.span() for it in matches(pattern, text)] == [
        it.span() for it in pattern.finditer(text)
    ]


@pytest.mark.parametrize("tool", [read_page, read_mail, read_attachment, read_files, read_file])
def test_the_arguments_that_a_long_text_names_are_in_the_schema(tool):
    assert {"find", "part", "page"} <= set(tool.schema["function"]["parameters"]["properties"])


async def test_a_long_pdf_in_chat_says_how_to_go_on(ivy, telegram, model):
    pdf = files.pdf(*(f"Clause {n}.\n" + "Some more words.\n" * 20 for n in range(1, 61)))
    model.will_call_all(
        ("read_attachment", {"file": 1, "find": "clause 57"}),
        ("read_attachment", {"file": 1, "part": "50-55"}),
    )

    await ivy.say(None, document=telegram.upload(pdf))

    assert 'It has 60 pages. read_attachment searches all of it with find="words"' in model.prompt(
        0
    )
    for expected in ("page 57: ", "Clause 50.", "Clause 55."):
        assert [expected in model.prompt(step) for step in (0, 1)] == [False, True]


def offered(model):
    return {each["function"]["name"] for each in model.requests[-1]["tools"]}


async def test_a_workspace_sheet_is_parsed_once_and_only_then_are_sums_offered(
    ivy, model, home, monkeypatch
):
    (home.workspace / "a.xlsx").write_bytes(files.xlsx([["Item", "Cost"], ["Tea", 3], ["Jam", 4]]))
    (home.workspace / "b.csv").write_text(LEDGER)
    await result_of(ivy, model, "more_tools")
    assert "sum_sheet" not in offered(model)

    found = await result_of(ivy, model, "read_files", paths=["*"], find="jam|shop 1999")
    monkeypatch.delattr(reading, "read")

    assert ("row 3: Jam\t4" in found, "line 1999: 01.03" in found) == (True, True)
    assert "sum_sheet" in offered(model)
    assert "sum 7, count 2" in await result_of(
        ivy, model, "sum_sheet", file="a.xlsx", column="Cost"
    )
    assert "sum_sheet adds up" in await result_of(ivy, model, "read_files", paths=["b.csv"])


async def test_a_mails_attachment_is_searched_and_summed(ivy, model, mail):
    file = await read_with_attachment(ivy, model, mail, ("a.csv", "text/csv", LEDGER.encode()))

    assert "It has 2,001 lines. read_attachment" in await result_of(
        ivy, model, "read_mail", id=file
    )
    assert "line 777: " in await result_of(
        ivy, model, "read_attachment", file=file, find="shop 777"
    )
    assert "sum 2200.00" in await result_of(ivy, model, "sum_sheet", file=file, column="Amount")


async def test_a_specialist_searches_and_sums_its_input(ivy, model, home):
    (home.workspace / "a.csv").write_bytes(LEDGER.replace("Shop 7;", "Süß;").encode("utf-16"))
    pix = will_delegate(model, files=["a.csv"])
    pix.will_call("read_file", path="input/a.csv", find="suess")
    pix.will_call("sum_file", path="input/a.csv", column="Amount")
    pix.will_say("It comes to 2200.")

    await ivy.say("Have a.csv looked at")

    assert "line 1: Day;Payee;Amount\nline 7: 01.03.2026;Süß;1,10" in pix.prompt()
    assert "sum 2200.00, count 2000" in pix.prompt()


async def test_a_long_page_is_searched_in_the_copy_that_was_fetched(ivy, model):
    async with Site() as site:
        await ivy.configure(allowed_hosts="127.0.0.1")
        url = site.page(
            "/terms", "".join(f"<p>Rule {n} of the house applies.</p>" for n in range(900))
        )
        model.will_call("read_page", url=url)
        model.will_call("read_page", url=url, find="rule 888")

        await ivy.say(f"What does {url} say?")

    assert 'read_page searches all of it with find="words"' in model.prompt(1)
    assert ["Rule 888" in model.prompt(step) for step in (1, 2)] == [False, True]
    assert ivy.rows("approvals") == []


async def test_a_secret_can_be_neither_searched_for_nor_grouped_by(ivy, model, home):
    await ivy.configure(caldav_password="horse-battery")
    (home.workspace / "a.csv").write_text("Key,Uses\nhorse-battery,1\n")

    assert "Not found" in await result_of(ivy, model, "read_files", paths=["a.csv"], find="horse")
    assert "horse" not in await result_of(ivy, model, "sum_sheet", file="a.csv", group_by=["Key"])
