"""What a PDF's layout and annotations mean reaches the model."""

import pytest

from bot.readers import pdf as reader
from bot.readers.contents import scanned_pages
from config.errors import UserError
from tests.support.pdfs import at, joined, pdf, rows, scan
from tests.support.process import TESTS

INPUTS = TESTS / "inputs/files"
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


def grid(across, up, thin=False):
    """Lines at these places, stroked or as filled shapes."""
    (left, *_, right), (top, *_, bottom) = across, up
    lines = [(x, bottom, 0, top - bottom) for x in across] + [
        (left, y, right - left, 0) for y in up
    ]
    if thin:
        return "".join(f"{x} {y} {w or 0.5} {h or 0.5} re f " for x, y, w, h in lines)
    return "".join(f"{x} {y} m {x + w} {y + h} l S " for x, y, w, h in lines)


@pytest.mark.parametrize("thin", [False, True])
@pytest.mark.parametrize("turn", ["", "0 1 -1 0 842 0 cm "])
def test_a_ruled_table_keeps_wrapped_cells_whole(thin, turn):
    cells = [("Cover", "Basic", "Plus"), ("Theft", *LEFT[:1], RIGHT[0]), ("", LEFT[1], RIGHT[1])]
    body = rows((60, 120, 330), *cells, ("Fire", "", "All of it"))

    assert text(turn + body + grid((55, 115, 325, 560), (792, 776, 744, 728), thin)).endswith(
        f"| Theft | {LEFT[0]} {LEFT[1]} | {RIGHT[0]} {RIGHT[1]} |\n| Fire |  | All of it |"
    )


def test_a_rule_parts_cells_that_nearly_touch():
    body = rows((60, 106, 152), ("Out", "In", "Left"), ("1,188.00", "2,450.00", "4,450.00"))
    read = text(body + grid((59, 104.5, 150.5, 196), (792, 776, 760)))
    assert read.endswith("| 1,188.00 | 2,450.00 | 4,450.00 |")


@pytest.mark.parametrize("across", [(55, 145, 325, 445, 560), (55, 145, 560)])
def test_entries_stay_apart_where_rules_are_missing(across):
    body = rows(COLUMNS, HEAD, ("3 May", "Gas", "", "88.00"), ("", "Oil", "5.00"), ("", "Total"))
    read = text(body + grid(across, (792, 776, 744, 728)))
    assert "| 3 May | Gas |  | 88.00 |\n|  | Oil | 5.00 |  |" in read


def test_a_line_between_columns_of_prose_makes_no_table():
    body = rows([60], *zip(LEFT)) + rows([310], *zip(RIGHT))
    assert text(body + grid((55, 300, 560), (792, 740))).splitlines() == [*LEFT, *RIGHT]


def test_a_merged_cell_holds_for_each_of_its_columns():
    body = rows((60, 160, 260), ("Room", "Mon", "Tue"), ("A", "Yoga", "Judo"), ("B", "Closed"))
    lines = grid((55, 155, 355), (792, 776, 760, 744)) + "255 760 m 255 792 l S"
    assert text(body + lines).endswith("| B | Closed | Closed |")


def test_cells_that_are_centred_beside_a_wrapped_one_share_its_row():
    head = rows(COLUMNS, ("", "", "Paid", "Paid"), ("", "", "out", "in"))
    body = rows(COLUMNS, ("", "Gas for"), ("", "the flat"), top=740)
    beside = rows(COLUMNS, HEAD[:2], top=772) + rows(COLUMNS, ("3 May", "", "8.00"), top=732)

    assert text(head + body + beside) == (
        f"| {' | '.join(HEAD)} |\n| --- | --- | --- | --- |\n| 3 May | Gas for the flat | 8.00 |  |"
    )


def test_the_next_page_gets_all_lines_of_the_heading():
    first = rows(COLUMNS, ("Date", "Details", "Paid", "Paid"), ("", "", "out", "in"))
    first += rows(COLUMNS, ("3 May", "Oil", "1.00"), top=748)
    assert "[Page 2]\n| Date | Details | Paid out | Paid in |" in text(
        first, rows(COLUMNS, ("5 May", "Pay", "", "3.00"))
    )


def test_a_table_of_words_keeps_its_empty_columns_on_the_next_page():
    first = rows(COLUMNS, ("Room", "Mon", "Tue", "Wed"), ("A", "", "Yoga"))
    read = text(first, rows(COLUMNS, ("B", "", "", "Judo"), ("C", "Chess")))
    assert read.endswith("| B |  |  | Judo |\n| C | Chess |  |  |")


def test_letters_that_are_drawn_one_by_one_make_words():
    """As Chrome prints them."""
    widths = {"D": 7.9, "T": 6.7, " ": 3.1}
    line = "".join(f"({char}) Tj {widths.get(char, 6.1)} 0 Td " for char in "Due 18 Dean")
    page = "".join(f"BT /F1 11 Tf 60 {y} Td {line} ET " for y in range(780, 640, -11))
    assert set(text(page).splitlines()) == {"Due 18 Dean"}


def test_letters_with_a_shadow_are_read_once():
    page = "".join(at(x + off, 780 - off, "1", 20) for x in (60, 71.1) for off in (0, 1.5))
    assert text(page) == "11"


def test_a_picture_among_much_text_is_said_to_be_left_out():
    picture = "q 400 0 0 300 60 60 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q "
    assert "A picture here is not shown" in text(picture + rows([60], *zip(LEFT * 8)))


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
    with pytest.raises(UserError, match="more than 2 pages"):
        text("", "", "")
