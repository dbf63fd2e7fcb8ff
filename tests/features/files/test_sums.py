"""Sums over a sheet are exact, or say why there are none."""

import random
import re
from decimal import Decimal

import pytest
from openpyxl import Workbook

from bot.readers.documents import sums
from bot.readers.documents.columns import Condition, Term
from bot.readers.formats import parse
from config.errors import UserError
from tests.support.files import saved, xlsx

BANK = """Umsätze, Girokonto;DE02 1203 0000 0000 2020 51
Kontostand vom 28.02.2026:;1.000,00 EUR

Datum;Empfänger;Text;Betrag (€)
02.01.2026;Bäckerei Süß;Brot;-4,80
15.01.2026;Acme;"Lohn; Januar";2.500
01.02.2026;BAECKEREI SUESS;"Kuchen
und Brot";-12,10
03.02.2026;Total;Tanken;-60,00
04.02.2026;Amt;Gebühr;offen
;Summe;;2.423,10
"""


def ask(content, column="", where=(), group_by=(), **more):
    document = parse("", "", content.encode() if isinstance(content, str) else content)
    conditions, groups = [*map(Condition.of, where)], [*map(Term.of, group_by)]
    question = sums.Question(column, conditions, groups, **more)
    return sums.answer(document.exact or document.text, question)


def total(*arguments, **more):
    return re.match("All: sum (.*?), count", ask(*arguments, **more))[1]


def column(*cells):
    return "Item;Amount\n" + "".join(f"Thing;{cell}\n" for cell in cells)


def test_an_answer_accounts_for_every_row():
    assert ask(BANK, "Betrag").splitlines()[:5] == [
        "All: sum 2423.10, count 4, average 605.775, min -60.00 (row 9), max 2500 (row 6)",
        "",
        "4 of 6 rows below the header in row 4 counted.",
        "Left out as the sheet's own totals or balances (1): row 11: Summe | 2.423,10",
        "Not numbers, left out (1): row 10: offen",
    ]


@pytest.mark.parametrize(
    "saved_as",
    [
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(";", "\t").encode("utf-16"),
        lambda text: f"sep=|\n{text.replace(';', '|')}",
        lambda text: re.sub(r"-?\d[\d.]*,\d\d", r'"\g<0>"', text).replace(";", ","),
        lambda text: re.sub(r"-(\d+,\d\d)", r"\1-", text),
        lambda text: text.replace("0\n", "0;;\n"),
    ],
)
def test_an_export_sums_alike_however_it_was_saved(saved_as):
    assert total(saved_as(BANK), "Betrag") == "2423.10"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0.1", "0.2"], "0.3"),
        (["1.234", "0,50"], "1234.50"),
        (["1.234", "0.5"], "1.734"),
        (["1,234", "1,000,000"], "1001234"),
        (["1\u202f234,50 €", "EUR 2", "\u22121,- €"], "1235.50 EUR"),
        (["$1,200.00", "($200.00)", "-$1", "$-1"], "998.00 $"),
        (["CHF 1'200.50", "Fr. 3.-"], "1203.50 CHF"),
        (["10,00 S", "25,00 H", "1,00 DR"], "14.00"),
        (["1,00,000.00", "1.5E+03"], "101500.00"),
        (["$ 5.00", "$-   ", "'-2"], "3.00 $"),
        (["7:30", "37:45:00"], "45:15:00"),
        (['="012"', "\uff13"], "15"),
        (["5", "02.01.2026", "Room 4", "1-2", "NaN", "1.2.3", "030 1234"], "5"),
    ],
)
def test_numbers_are_read_as_they_are_written(cells, expected):
    assert total(column(*cells), "amount") == expected


def test_a_single_column_keeps_its_decimal_commas():
    assert total("Betrag\n4,80\n3,20\n12\n", "Betrag") == "20.00"


def test_what_the_column_does_not_settle_is_reported():
    with pytest.raises(UserError, match=r"1\.234 in row 2 .* two ways"):
        ask(column("1.234", "5"), "Amount")
    with pytest.raises(UserError, match="two ways"):
        ask(column("1.234", "1,5", "2.5"), "Amount")
    assert total(column("1.234", "5"), "Amount", decimal=",") == "1239"

    dated = "Date,Amount\n01/02/2024,1\n03/02/2024,2\n"
    with pytest.raises(UserError, match="01/02/2024 in row 2"):
        ask(dated, "Amount", group_by=["month(Date)"])
    assert total(dated, "Amount") == "3"
    assert total(dated, "Amount", ["Date = 2024-02"], order="dmy") == "3"
    assert total(f"{dated}01/13/2024,4\n", "Amount", ["Date = 2024-01"]) == "5"


@pytest.mark.parametrize(
    "day",
    [
        "2026-03-04 09:30",
        "4.3.26",
        "Mi, 04.03.2026",
        "20260304",
        "46085",
        "4 Mar 2026",
        "March 4, 2026",
        "4. März 2026",
    ],
)
def test_dates_are_read_as_they_are_written(day):
    assert "\n2026-03-04: sum 1," in ask(f"On;Amount\n{day};1\n", "Amount", group_by=["day(On)"])


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (["Betrag < 0"], "-76.90"),
        (["Empfänger contains bäckerei"], "-16.90"),
        (["Empfänger = 'acme'|total"], "2440.00"),
        (["Text not contains brot", "Datum >= 2026-02-01"], "-60.00"),
        (["month(Datum) != 2026-02"], "2495.20"),
        (["Datum <= 2026-01"], "2495.20"),
        (["D = -4.8"], "-4.80"),
    ],
)
def test_rows_are_filtered(where, expected):
    assert total(BANK, "Betrag", where) == expected


def test_rows_are_grouped_and_counted():
    months = ask(BANK, "Betrag", group_by=["month(Datum)"])
    assert re.findall(r"\n(2026-\d\d): sum (\S+),", months) == [
        ("2026-01", "2495.20"),
        ("2026-02", "-72.10"),
    ]
    assert ask(BANK).startswith("All: count 5\n")


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("a;1\nb;2\nTotal;3", "3"),
        ("a;1\nb;2\n;3", "3"),
        ("Total;3\na;1\nb;2", "3"),
        ("a;1\nb;2\nSubtotal;3\nc;4\nSubtotal;4\nGrand total;7", "7"),
        ("a;1\nb;2\nGesamt;9", "3"),
        ("Anfangssaldo;100\na;1\nb;2\nEndsaldo;103", "3"),
        ("a;1\nItem;Amount\nb;2", "3"),
        ("a;1\nb;3\nTotal;4\nAverage;2", "4"),
        ("a;1\nb;2\nSumme A;3\nc;4\nd;5\nSumme B;9\nAlle Ausgaben;12", "12"),
        ("a;5\nb;5\nc;10\nd;1", "21"),
        ("a;5\nTotal Recall;9\nc;1", "15"),
    ],
)
def test_a_sheets_own_totals_are_not_counted_twice(rows, expected):
    assert total(f"Item;Amount\n{rows}", "Amount") == expected


def test_a_booking_is_not_taken_for_a_total():
    rows = (
        "1.3.26;Tea;5\n2.3.26;Tea;5\n3.3.26;;10\n4.3.26;Übertrag;7\n5.3.26;Total;60\n6.3.26;Tea;1"
    )
    assert total(f"Day;Text;Amount\n{rows}", "Amount") == "88"


def test_a_column_without_a_name_spoils_no_row():
    assert total("Item;Amount;\na;1;paid\nb;2;\n", "Amount") == "3"


def test_a_row_that_may_be_a_total_is_pointed_out():
    assert "whether it is a total (1): row 4" in ask("Item;Amount\na;1\nb;2\nYhteensä;3", "Amount")


def test_currencies_are_not_mixed():
    answer = ask(column("1,00 €", "2,00 USD", "3,00 EUR"), "Amount")
    assert re.findall(r"sum (\S+ \w+)", answer) == ["4.00 EUR", "2.00 USD"]


def test_a_currency_column_applies_to_its_own_amount_only():
    paypal = "Währung,Brutto,Netto\nEUR,1,1\nUSD,2,2\nEUR,4,3"
    assert re.findall(r"sum (\S+ \w+)", ask(paypal, "Netto")) == ["4 EUR", "2 USD"]

    n26 = "Amount (EUR),Original Amount,Original Currency\n-1,1,EUR\n-9,10,USD"
    assert total(n26, "Amount (EUR)") == "-10"
    assert "urrenc" not in ask(n26, "Amount (EUR)")
    assert "All in USD: sum 10 USD" in ask(n26, "Original Amount")
    assert "has several currencies" in ask(n26.replace(" (EUR)", ""), "Amount")


def test_a_debit_mark_gives_its_own_amount_a_sign():
    volksbank = """"Tag";"Text";"Umsatz";" "
"05.02.2026";"Lastschrift
REWE";"12,30";"S"
"04.02.2026";"Lohn";"2.500,00";"H"
"05.02.2026";"Endsaldo";"2.487,70";"H"
"""
    assert total(volksbank, "Umsatz") == "2487.70"
    assert total(volksbank, "Umsatz", ["Umsatz < 0"]) == "-12.30"
    assert "Debits are negative, going by column D" in ask(volksbank, "Umsatz")
    assert total("Af Bij;Bedrag\nAf;10\nBij;25", "Bedrag") == "15"
    assert total("Amount,Side,Balance\n1,DR,9\n2,CR,11", "Balance") == "20"


def test_an_odd_mark_or_currency_spoils_only_its_row():
    answer = ask("Amount,Side,Currency\n1,S,eur\n4,h.,€\n8,?,EUR\n2,H,BTC", "Amount")
    assert re.findall(r"sum (\S+ \w+)", answer) == ["11 EUR", "2 BTC"]
    assert "another mark or none are positive" in answer


def test_a_payment_for_a_balance_counts():
    rows = "1.3.26;Shop;Bread;5\n2.3.26;Builder;Balance;700\n3.3.26;Shop;Tea;1"
    assert total(f"Day;Payee;Reference;Amount\n{rows}", "Amount") == "706"


def test_a_small_invoice_is_not_added_to_its_own_totals():
    rows = "1;a;1;40\n2;b;1;60\n;Netto;;100\n;MwSt;;19\n;Brutto;;119"
    assert total(f"Pos;Text;Menge;Preis\n{rows}", "Preis") == "119"


def test_months_and_short_column_names_can_be_compared():
    rows = "Product ID,Month,Amount\n1,2026-01,5\n2,2026-02,1"
    assert total(rows, "Amount", ["Month >= 2026-02"]) == total(rows, "Amount", ["ID = 2"]) == "1"


def test_a_damaged_row_does_not_change_a_sum_silently():
    assert "more cells than the header has (1)" in ask("Item,Amount\na,1\nb,2,50\nc,3", "Amount")
    with pytest.raises(UserError, match="row 2 is not closed"):
        ask('Item,Amount\n"a,1\nb,2\nc,3', "Amount")


def test_a_workbook_is_summed_unrounded_and_its_numbers_are_never_ambiguous():
    workbook = Workbook()
    workbook.active.append(["Hours"])
    for row in (2, 3, 40):
        workbook.active.cell(row, 1, 1.254 + row // 40).number_format = "0"
    assert ask(saved(workbook.save), "Hours").startswith("All: sum 4.762, count 3")
    assert "(row 40)" in ask(saved(workbook.save), "Hours")
    uncalculated = ask(xlsx([["Hours"], [1], ["=2*A2"]]), "Hours")
    assert "row 3: =2*A2\nThe file has no results for these formulas" in uncalculated


def test_a_sheet_is_never_picked_silently():
    workbook = Workbook()
    for name, rent in (("May", 900), ("June", 950)):
        sheet = workbook.create_sheet(name)
        sheet.append(["Item", "Amount"])
        sheet.append(["Rent", rent])
    content = saved(workbook.save)

    assert ask(content, "Amount").startswith("Several sheets fit")
    assert total(content, "Amount", part="june") == "950"
    assert "Not counted: May" in ask(content, "Amount", part="June")
    assert total(content, "Amount", part="*") == "1850"
    assert "May row 1: A: Item, B: Amount" in ask(content, "Price")


def test_a_second_table_and_a_table_without_header_can_be_summed():
    two = "Item;Cost\na;1\nb;2\n\nName;Hours\nAnn;7\nBo;9\n"
    assert "another table starts here" in ask(two, "Cost")
    assert total(two, "Cost", part="2-3") == "3"
    assert total(two, "Hours", part="6-") == "16"
    assert total("a;1,5\nb;2\nc;7\n", "B") == "10.5"


def test_rows_on_scanned_pages_are_said_to_be_missing():
    statement = "[Page 1]\n| Item | Amount |\n|---|---|\n| a | 1 |\n\n[Page 2]\n"
    assert "scanned" not in ask(statement, "Amount")
    assert "any rows on scanned pages" in ask(f"{statement}[Page 2 is a picture]", "Amount")


def test_a_markdown_table_can_be_summed():
    assert (
        total("Costs\n\n| Item | Amount |\n|---|--:|\n| a\\|b | 1,50 |\n| c | 2 |", "Amount")
        == "3.50"
    )


@pytest.mark.parametrize("marks", [",.", ".,", " ,", "'."])
def test_random_amounts_add_up_to_the_cent(marks):
    chance = random.Random(marks)
    amounts = [Decimal(chance.randrange(-(10**9), 10**9)) / 100 for _ in range(300)]
    cells = (f"{each:,.2f}".translate(str.maketrans(",.", marks)) for each in amounts)
    assert Decimal(total(column(*cells), "Amount")) == sum(amounts)
