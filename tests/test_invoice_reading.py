"""Figures from XML, and the checks on what a model read from a PDF."""

from datetime import date
from decimal import Decimal

import pytest

from bot.invoices import contents, reading
from bot.invoices.figures import Figures
from config.errors import Problem
from tests.support import files
from tests.support.invoices import PRINTED, answer, cii, ubl, zugferd

EXPECTED = Figures(
    seller="Müller & Söhne GmbH",
    number="RE/0042",
    date=date(2026, 10, 20),
    due=date(2026, 11, 19),
    amount=Decimal(1190),
    currency="EUR",
)


def figures(content):
    return Figures.model_validate(contents.examine(content)["figures"])


@pytest.mark.parametrize("xml", [ubl(), cii()], ids=["ubl", "cii"])
@pytest.mark.parametrize(
    "save",
    [
        lambda xml: xml,
        lambda xml: b"\xef\xbb\xbf" + xml.replace(b"\n", b"\r\n"),
        lambda xml: b"\n" + xml.replace(b"\n", b"\r"),
        lambda xml: xml.decode().replace("UTF-8", "UTF-16").encode("utf-16"),
        lambda xml: xml.decode().replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        lambda xml: xml.replace("ü".encode(), "u\u0308".encode()),
    ],
)
def test_both_syntaxes_read_alike_however_they_were_saved(xml, save):
    assert figures(save(xml)) == EXPECTED


def test_zugferd_is_read_from_the_xml_inside():
    assert figures(zugferd()) == EXPECTED


@pytest.mark.parametrize("note", [ubl("CreditNote"), cii(code=381)], ids=["ubl", "cii"])
def test_a_credit_note_is_negative(note):
    assert figures(note).amount == -1190


@pytest.mark.parametrize(
    ("changes", "field"),
    [({"tax": "19.00"}, "amount"), ({"due": "soon"}, "due"), ({"currency": "Taler"}, "currency")],
)
def test_xml_that_makes_no_sense_is_in_doubt(changes, field):
    assert list(figures(ubl(**changes)).doubts) == [field]


def test_an_entity_is_never_resolved(tmp_path):
    (private := tmp_path / "private").write_text("private")
    doctype = f'?><!DOCTYPE Invoice [<!ENTITY x SYSTEM "{private.as_uri()}">]>'.encode()
    with pytest.raises(Problem, match="DOCTYPE"):
        figures(ubl().replace(b"?>", doctype).replace(b"RE/0042", b"&x;"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (ubl()[:400], "damaged in line"),
        (b"<html/>", "no XRechnung"),
        (b"%PDF-1.7 and no more", "damaged"),
        (files.docx("Invoice"), "as a PDF"),
    ],
    ids=["empty", "cut off", "other xml", "broken pdf", "word"],
)
def test_what_is_no_invoice_names_the_cause(content, cause):
    with pytest.raises(Problem, match=cause):
        figures(content)


@pytest.mark.parametrize("printed", ["1.190,00", "1,190.00", "1 190,00", "1'190.00", "1190"])
def test_a_models_figures_count_when_the_text_bears_them_out(printed):
    text = PRINTED.replace("1.190,00", printed)
    assert reading.checked(f"```json\n{answer()}\n```", text) == EXPECTED


@pytest.mark.parametrize(
    ("changes", "text", "field", "why"),
    [
        ({"tax": "19.00"}, PRINTED, "amount", "plus tax"),
        ({"lines": ["900.00"]}, PRINTED, "amount", "lines add up to 900"),
        ({"amount": "190.00"}, PRINTED, "amount", "do not add up"),
        ({}, PRINTED.replace("1.190,00", "11.190,00"), "amount", "do not find"),
        ({}, PRINTED.replace("1.190,00", "1.190"), "amount", "decimals or for thousands"),
        ({"number": "RE/004"}, PRINTED, "number", "do not find"),
        ({"seller": "Meier"}, PRINTED, "seller", "do not find"),
        ({"currency": "CHF"}, PRINTED, "currency", "do not find"),
        ({"due": "2026-11-20"}, PRINTED, "due", "do not find"),
        ({"date": "2026-10-03"}, f"{PRINTED} 03/10/2026", "date", "other way round"),
        ({"date": "2026-03-10"}, f"{PRINTED} 03/10/2026 25/10/2026", "date", "do not find"),
        ({"is_invoice": False}, PRINTED, "file", "not look like an invoice"),
        ({"net": "NaN"}, PRINTED, "file", "unusable"),
    ],
)
def test_anything_else_is_in_doubt(changes, text, field, why):
    doubts = reading.checked(answer(**changes), text).doubts
    assert list(doubts) == [field]
    assert why in doubts[field]
