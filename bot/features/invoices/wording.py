"""An invoice's figures as the owner sees them."""

from decimal import Decimal

from babel.numbers import format_decimal

from bot.features.invoices.figures import Figures
from config.i18n import _, day, language
from guard.text import literal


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
