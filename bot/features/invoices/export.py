"""The filed invoices as CSV, for a spreadsheet in the owner's language."""

import csv
import io
import re
from collections.abc import Sequence

from bot.agent.workspace import without_formulas
from bot.features.invoices import records, wording
from config.core import Row
from config.i18n import _, language

_WOULD_BE_ALTERED = re.compile(
    r"""  0\d+ | [+-][\d.,]+ | \d{12,} | \d+[.,:]\d+ | \d+e[+-]?\d+
        | \d{1,4}[-/.](0?[1-9]|[12]\d|3[01])([-/.]\d{1,4})? | \d\d?[-/.]\d\d(\d\d)?  # Like a date.
    """,
    re.VERBOSE | re.IGNORECASE,
)


def as_csv(invoices: Sequence[Row]) -> bytes:
    separator, point = (";", ",") if language() == "de" else (",", ".")
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL)
    read = [(invoice, records.figures_of(invoice)) for invoice in invoices]
    has_income = any(figures.self_billed for _invoice, figures in read)
    more = [_("Paid to you (self-billed)"), _("Paid by")] if has_income else []
    writer.writerow([*wording.labels().values(), _("File"), *more])
    for invoice, figures in read:
        amount = figures.exact_amount.replace(".", point)
        # In a column of its own, so that the sum of the bills leaves it out.
        income = [amount, _as_text(figures.buyer or "")] if figures.self_billed else ["", ""]
        writer.writerow(
            [
                _as_text(figures.seller or ""),
                _as_text(figures.number or ""),
                figures.date,
                "" if figures.self_billed else amount,
                figures.currency,
                figures.due,
                invoice.path,
                *income[: len(more)],
            ]
        )
    return text.getvalue().encode("utf-8-sig")


def _as_text(cell: str) -> str:
    """CSV has no types, and spreadsheets ignore quotes. An apostrophe keeps a cell as it is."""
    return f"'{cell}" if _WOULD_BE_ALTERED.fullmatch(cell) else without_formulas(cell)
