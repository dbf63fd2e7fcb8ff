"""What a PDF's layout and annotations mean reaches the model."""

from pathlib import Path

import pytest

from bot.media import pdf as reader
from bot.media.contents import scanned_pages
from config.errors import Problem
from tests.support.pdfs import at, joined, pdf, rows, scan

INPUTS = Path(__file__).parent / "inputs/files"
HEAD = ("Date", "Details", "Paid out", "Paid in")
COLUMNS = (60, 150, 330, 450)
LEFT = ["The tenant keeps the rooms in good", "order and tells the landlord of any", "damage."]
RIGHT = ["The landlord repairs the roof and the", "heating within a week of being told", "of it."]
CLAUSE = at(60, 780, "Notice is three months for both.")
THREE_MONTHS = [104, 776, 170, 792]


def text(*pages, **options):
    return reader.read(pdf(*pages, **options)).text.removeprefix("[Page 1]\n")


async def test_the_model_gets_columns_typed_on_text_and_links(ivy, model):
    link = {"Subtype": "/Link", "Rect": THREE_MONTHS, "A": {"URI": "https://club.example.org/up"}}
    sent = {name: (INPUTS / name).read_bytes() for name in ("table-gap-a.pdf", "typed-on-a.pdf")}
    for name, content in (sent | {"link.pdf": pdf(CLAUSE, annotations=[link])}).items():
        await ivy.say(None, document={**ivy.telegram.upload(content), "file_name": name})

    prompt = model.prompt()
    assert "| Item | Paid out | Paid in |" in prompt
    assert "| City Energy |  | 88.00 |\n| J. Okafor | 150.00 |  |" in prompt
    assert "Pick-up date: | [typed on: 18 January]" in prompt
    assert "Amount agreed: | [typed on: 640 EUR]" in prompt
    assert "Notice is [three months](https://club.example.org/up) for both." in prompt


@pytest.mark.parametrize(
    ("matrix", "rotate"),
    [
        ("1 0 0 1 0 0", 90),
        ("0 1 -1 0 842 0", 90),
        ("-1 0 0 -1 595 842", 180),
        ("0 -1 1 0 -300 700", 270),
        ("0 1 -1 0 842 0", 0),
        ("0.9994 0.035 -0.035 0.9994 30 0", 0),
    ],
)
def test_a_table_reads_alike_however_it_is_turned(matrix, rotate):
    table = rows(COLUMNS, HEAD, ("3 May", "Gas", "", "88.00"), ("4 May", "Oil", "150.00"))
    assert text(f"{matrix} cm {table}", rotate=rotate) == text(table)


def test_amounts_set_right_stay_under_headings_set_left():
    body = rows((60, 150, 410, 530), ("3 May", "Gas", "", "8.00"), ("4", "Oil", "5.00"), top=760)
    assert text(rows(COLUMNS, HEAD) + body).endswith(
        "| 3 May | Gas |  | 8.00 |\n| 4 | Oil | 5.00 |  |"
    )


def test_a_table_keeps_its_columns_after_a_wide_line_and_on_the_next_page():
    wide = "Payments with the second card, which ends in 1234, are listed from here on"
    first = rows(COLUMNS, HEAD, ("3 May", "Oil", "1.00"), (wide,), ("4 May", "Gas", "", "2.00"))

    read = text(first, rows(COLUMNS, ("5 May", "Pay", "", "3.00")))

    assert "| 4 May | Gas |  | 2.00 |" in read
    assert read.endswith("Paid in |\n| --- | --- | --- | --- |\n| 5 May | Pay |  | 3.00 |")


@pytest.mark.parametrize(
    "body",
    [
        rows([60], *zip(LEFT)) + rows([310], *zip(RIGHT)),
        rows([310], *zip(RIGHT), top=775) + rows([60], *zip(LEFT)),
        rows([60, 310], *zip(LEFT, RIGHT, strict=True)),
    ],
    ids=["in order", "right first and lower", "line by line"],
)
def test_two_columns_of_prose_are_read_in_turn(body):
    title = "The lease of the house at Mill Lane, with its garden and its sheds"
    assert text(at(60, 800, title) + body).splitlines() == [title, *LEFT, *RIGHT]


def test_a_table_that_is_written_column_by_column_is_read_across():
    names, prices = rows([60], ["Item"], ["Gas"], ["Oil"]), rows([300], ["Price"], [""], ["5.00"])
    assert text(names + prices).endswith("| Gas |  |\n| Oil | 5.00 |")


def test_justified_lines_lists_and_leaders_are_no_tables():
    stretched = "BT /F1 11 Tf 14 Tw 60 780 Td (keep all rooms clean) Tj 0 -14 Td (and dry) Tj ET "
    listed = rows((60, 85), ("1.", "Rent"), ("2.", f"Pets {'.' * 40} 7"), top=740)
    assert text(listed + stretched) == "keep all rooms clean\nand dry\n1. Rent\n2. Pets … 7"


def test_raised_cents_stay_apart():
    assert text(at(60, 780, "$49") + at(78.5, 784, "99", size=7)) == "$49^99"


@pytest.mark.parametrize(
    ("line", "is_struck"),
    [("106 783 m 170 783", True), ("106 778 m 170 778", False), ("20 783 m 500 783", False)],
    ids=["strike", "underline", "rule"],
)
def test_a_line_through_words_strikes_them(line, is_struck):
    assert ("is ~~three months~~ for" in text(f"{CLAUSE} 0.5 w {line} l S")) is is_struck


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        ({"Subtype": "/StrikeOut"}, "Notice is ~~three months~~ for both."),
        (
            {"Subtype": "/Highlight", "T": "Ines", "Contents": "Too long"},
            '[Highlight by Ines at "three months": Too long]',
        ),
        (
            {"Subtype": "/Text", "RC": "<p>Ask Bo &amp; Jo</p>"},
            '[Comment at "Notice is three months for both.": Ask Bo & Jo]',
        ),
        ({"Subtype": "/Stamp", "Name": "/Approved"}, "[Stamp: Approved]"),
        ({"Subtype": "/Text", "Rect": ["x", "y"]}, "both.\n[A comment, link or form entry is dam"),
        ({"Subtype": "/Ink"}, "[Page 1 is a picture]"),
        (
            {"Subtype": "/Link", "Rect": [0, 0, 9, 9], "A": {"URI": "https://a.example"}},
            "a.example",
        ),
        ({"Subtype": "/Widget", "Parent": {"T": "Name", "FT": "/Tx", "V": "Sam"}}, "[Name: Sam]"),
        ({"Subtype": "/Widget", "T": "c1", "TU": "Pets", "FT": "/Btn", "V": "/Yes"}, "[Pets: ☑]"),
        ({"Subtype": "/Widget", "T": "Pets", "FT": "/Btn"}, "[Pets: ☐]"),
        (
            {"Subtype": "/Widget", "AP": {"N": {"Cash": {}}}}
            | {"Parent": {"T": "Pay", "FT": "/Btn", "Ff": 1 << 15, "V": "/Card"}},
            "[Pay Cash: ☐]",
        ),
        ({"Subtype": "/Widget", "T": "Size", "V": "2", "Opt": [["2", "Large"]]}, "[Size: Large]"),
    ],
)
def test_what_was_added_to_a_page_is_read(annotation, expected):
    assert expected in text(CLAUSE, annotations=[{"Rect": THREE_MONTHS} | annotation])


def test_a_hidden_annotation_is_not_read():
    hidden = {"Subtype": "/FreeText", "Rect": THREE_MONTHS, "Contents": "Old", "F": 2}
    assert text(CLAUSE, annotations=[hidden]) == text(CLAUSE)


def test_scanned_pages_are_told_from_text_and_blank_pages():
    read = reader.read(joined(pdf(CLAUSE, ""), scan(1), scan(1, "Scanned with ScanApp"))).text

    assert scanned_pages(read) == [3, 4]
    assert "Scanned with ScanApp" in read


def test_too_many_pages_are_refused(monkeypatch):
    monkeypatch.setattr(reader, "MOST_PAGES", 2)
    with pytest.raises(Problem, match="more than 2 pages"):
        text("", "", "")
