"""Workbooks read alike in every format. LibreOffice saved those in `inputs/sheets`."""

import struct
from io import BytesIO
from zipfile import ZipFile

import pytest
from openpyxl import Workbook

from bot.readers.documents import sums
from bot.readers.documents.columns import Term
from bot.readers.formats import parse
from tests.support.files import saved, xlsx
from tests.support.process import TESTS

INPUTS = TESTS / "inputs"
CELLS = [
    *("0.8", "7.5%", "19 %", "1234.57 €", "-5.00 $", "01067", "TRUE", "2026-02-01"),
    *("2026-02-01 09:30", "09:30", "37:30:00", "two lines", "1.6", "#DIV/0!", "a  b"),
]


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_workbook_reads_as_a_person_sees_it(kind):
    document = parse("", "", (INPUTS / f"sheets/cells.{kind}").read_bytes())

    rows = "".join(f"\t{cell}\n" for cell in CELLS)
    hidden = "[Sheet: H (hidden)]" + "\n1\t1\t1\t\t\tx" * 2
    assert document.text == f"[Sheet: May]\n\n\n{rows}\n{hidden}"
    assert "\t=1234.565 €\n" in document.exact


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_merged_label_holds_for_its_rows_and_a_hidden_row_is_marked(kind):
    document = parse("", "", (INPUTS / f"sheets/layout.{kind}").read_bytes())

    assert "Food\tTea\t1\t5\nFood\tJam\t2\n[hidden] Home\tOld\t50\nHome" in document.text
    answer = sums.answer(document.exact, sums.Question("Cost", group_by=[Term("Kind")]))
    for figure in ("All: sum 57,", "1 hidden row among them: sum 7,", "\nHome: sum 54,"):
        assert figure in answer


def test_an_export_that_is_only_called_xls_is_read():
    xml = """<?xml version="1.0"?><?mso-application progid="Excel.Sheet"?>
    <Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"
      xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet ss:Name="May"><Table>
    <Row><Cell ss:MergeAcross="1"><Data ss:Type="String">Item</Data></Cell>
      <Cell><Data ss:Type="String">Cost</Data></Cell></Row>
    <Row ss:Index="3"><Cell ss:Index="3"><Data ss:Type="Number">1234.5</Data></Cell></Row>
    </Table></Worksheet></Workbook>"""
    html = "<table><tr><td>Item<td>Cost<tr><td>Tea<td>1.230,00<tr><td>Jam<td>4,50</table>"

    for export in (xml, html, "Item\tCost\nTea\t1234,5\n"):
        document = parse("export.xls", "", export.encode("utf-16"))
        answer = sums.answer(document.exact or document.text, sums.Question("Cost"))
        assert answer.startswith("All: sum 1234.5")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'patternType="gray125"', b'patternType="grey"'),
        (b"schemas.openxmlformats.org/spreadsheetml/2006", b"purl.oclc.org/ooxml/spreadsheetml"),
    ],
    ids=["faulty style", "strict"],
)
def test_a_workbook_that_excel_opens_is_not_called_damaged(old, new):
    with ZipFile(BytesIO(xlsx([["Rent", 900]]))) as good, ZipFile(file := BytesIO(), "w") as odd:
        for name in good.namelist():
            odd.writestr(name, good.read(name).replace(old, new))
    assert parse("", "", file.getvalue()).text == "[Sheet: Sheet]\nRent\t900"


def records(*pairs):
    """BIFF12: a record's type, in one or two bytes, its length and its body."""
    return b"".join(
        bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + bytes([len(body)]) + body
        for kind, body in pairs
    )


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def test_a_binary_workbook_is_read():
    sheet = records(
        *((129, b""), (148, struct.pack("<4I", 1, 1, 0, 1)), (145, b"")),
        (0, struct.pack("<I", 1) + bytes(13)),
        (6, struct.pack("<2I", 0, 0) + wide("Rent")),
        (5, struct.pack("<2Id", 1, 0, 900.5)),
        *((146, b""), (130, b"")),
    )
    book = records((156, bytes(8) + wide("r1") + wide("May")), (144, b""), (132, b""))
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    links = '<Relationships><Relationship Id="r1" Type="{}/{}" Target="{}"/></Relationships>'
    with ZipFile(file := BytesIO(), "w") as archive:
        archive.writestr("_rels/.rels", links.format(kind, "officeDocument", "xl/workbook.bin"))
        archive.writestr("xl/workbook.bin", book)
        archive.writestr(
            "xl/_rels/workbook.bin.rels", links.format(kind, "worksheet", "worksheets/1.bin")
        )
        archive.writestr("xl/worksheets/1.bin", sheet)

    assert parse("", "", file.getvalue()).text == "[Sheet: May]\n\nRent\t900.5"


def test_a_row_far_down_keeps_its_number():
    workbook = Workbook()
    workbook.active["A1"], workbook.active["A9000"] = "Top", "Bottom"
    assert parse("", "", saved(workbook.save)).text == "[Sheet: Sheet]\nTop\n[Row 9000]\nBottom"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
async def test_a_banks_export_is_read_and_summed_in_chat(ivy, telegram, model, encoding):
    export = (INPUTS / "files/bank-export-a.csv").read_bytes().decode("cp1252").encode(encoding)
    model.will_call("sum_sheet", file=1, column="Betrag", group_by="Empfänger")

    await ivy.say(None, document={**telegram.upload(export), "file_name": "export.csv"})

    assert "Bäckerei Süß;-4,80 €" in model.prompt(0)
    assert "Bäckerei Süß: sum -4.80 EUR, count 1" in model.prompt(1)
