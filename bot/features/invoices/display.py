"""Invoices as the owner sees them: in a message, and as CSV in their language."""

import csv
import io
import re
from collections.abc import Sequence
from decimal import Decimal

from babel.numbers import format_decimal

from bot.agent.workspace import without_formulas
from bot.features.invoices import records
from bot.features.invoices.fields import Figures
from config.core import Row
from config.i18n import _, day, language
from guard.text import literal

_WOULD_BE_ALTERED = re.compile(
    r"""  0\d+ | [+-][\d.,]+ | \d{12,} | \d+[.,:]\d+ | \d+e[+-]?\d+
        | \d{1,4}[-/.](0?[1-9]|[12]\d|3[01])([-/.]\d{1,4})? | \d\d?[-/.]\d\d(\d\d)?  # Like a date.
    """,
    re.VERBOSE | re.IGNORECASE,
)


def labels() -> dict[str, str]:
    return {
        "seller": _("Seller"),
        "number": _("Number"),
        "date": _("Date"),
        "amount": _("Amount due"),
        "currency": _("Currency"),
        "due": _("Due date"),
    }


def summary(figures: Figures) -> str:
    shown = _shown(figures) | {"seller": literal(figures.issuer or "?")}
    text = _("**{seller}**, no. {number} of {date}: **{amount} {currency}**").format(**shown)
    if figures.due:
        text += f", {_('due {due}').format(**shown)}"
    return f"{text}. {direction(figures)}" if figures.self_billed else text


def direction(figures: Figures) -> str:
    """Say who pays whom."""
    if not figures.self_billed:
        return _("A bill to you.")
    if figures.amount and figures.amount < 0:
        return _("Self-billed: it lowers what you are paid.")
    return _("Self-billed: you are being paid.")


def question(name: str, file_id: int, figures: Figures) -> str:
    head = _("🧾 I have not filed **{name}** (file {file}) yet.")
    shown, doubts = _shown(figures), figures.doubts
    lines = [
        f"- {label}: {shown[field]}" + (f" ⚠️ {doubts[field]}" if field in doubts else "")
        for field, label in labels().items()
    ]
    if figures.self_billed or "self_billed" in doubts:
        warning = doubts.get("self_billed") or doubts.get("buyer")
        buyer = f"{literal(figures.buyer)}. " if figures.buyer and figures.self_billed else ""
        lines.append(f"- {buyer}{direction(figures)}" + (f" ⚠️ {warning}" if warning else ""))
    request = (
        _("Is this right? Tap to file it, or tell me what to correct.")
        if figures.complete
        else _("What belongs where I put a question mark? Tell me, and I will file it.")
    )
    lead = f"{head.format(name=literal(name), file=file_id)} {doubts.get('file', '')}"
    return "\n\n".join([lead.strip(), "\n".join(lines), request])


def _shown(figures: Figures) -> dict[str, str]:
    amount = format_decimal(
        Decimal(figures.exact_amount), "#,##0.00", locale=language(), decimal_quantization=False
    )
    return {
        "seller": literal(figures.seller or "?"),
        "number": literal(figures.number or "?"),
        "date": day(figures.date) if figures.date else "?",
        "amount": "?" if figures.amount is None else amount,
        "currency": figures.currency or "?",
        "due": day(figures.due) if figures.due else "–",
    }


def as_csv(invoices: Sequence[Row]) -> bytes:
    separator, point = (";", ",") if language() == "de" else (",", ".")
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL)
    read = [(invoice, records.figures_of(invoice)) for invoice in invoices]
    has_income = any(figures.self_billed for _invoice, figures in read)
    more = [_("Paid to you (self-billed)"), _("Paid by")] if has_income else []
    writer.writerow([*labels().values(), _("File"), *more])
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
