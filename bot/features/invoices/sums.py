"""Whether the sums that a model copied add up, and are the ones on the page."""

import re
from decimal import Decimal
from itertools import combinations

from pydantic import BaseModel

from bot.features.invoices.fields import Amount
from bot.features.invoices.text_search import Printed, amounts
from config.i18n import _

_NEARBY = 6
_MOST_SURCHARGES = 3
_CREDIT = r"credit ?(?:note|memo)|gutschrift|stornorechnung|rechnungskorrektur"
_KIND = re.compile(rf"\b(?:(?P<credit>{_CREDIT})|invoice|rechnung|receipt|quittung)\b", re.I)
_CREDIT_HEADING = re.compile(rf"^\W*(?:{_CREDIT})(?: (?:no|nr)\b.*| #?\w[\w/-]*)? *$", re.I | re.M)
_SELF_BILLED = re.compile(
    r"self.?bill|recipient.created|buyer.created|auto.?fa[ct]tura|gutschrifts?verfahren"
    r"|abrechnungsgutschrift|factuur uitgereikt door afnemer",
    re.I,
)


class Sums(BaseModel):
    lines: list[Amount] | None = None
    net: Amount | None = None
    tax: list[Amount] | Amount | None = None
    gross: Amount | None = None
    prepaid: list[Amount] | Amount | None = None

    @property
    def taxes(self) -> list[Decimal]:
        return self.tax if isinstance(self.tax, list) else [self.tax or Decimal()]

    @property
    def deposits(self) -> list[Decimal]:
        given = self.prepaid if isinstance(self.prepaid, list) else [self.prepaid]
        return [abs(each) for each in given if each]

    def total(self, amount: Decimal) -> Decimal:
        """Return the total with tax. Some invoices go from the tax straight to what is left."""
        if self.gross is not None:
            return self.gross
        return amount + sum(self.deposits, Decimal()).copy_sign(self.net or amount)


def fault(sums: Sums, amount: Decimal, text: str, *, self_billed: bool) -> str | None:
    page = list(amounts(text))
    return (
        imbalance(sums, amount)
        or _not_printed(sums, page)
        or _larger_total(sums, abs(sums.total(amount)), page)
        or _wrong_sign(sums, amount, page, text, self_billed)
    )


def doubt_about_direction(text: str, *, self_billed: bool) -> str | None:
    """Return why `self_billed` may be wrong. A German "Gutschrift" can be that or a credit note."""
    if self_billed and not (_SELF_BILLED.search(text) or "gutschrift" in text.casefold()):
        return _("I see no sign that this is self-billed.")
    if not self_billed and _SELF_BILLED.search(text):
        return _("This looks self-billed, so that you would be paid.")
    return None


def imbalance(sums: Sums, amount: Decimal) -> str | None:
    gross = sums.total(amount)
    tax = sum(sums.taxes)
    net = gross - tax if sums.net is None else sums.net  # Receipts only say "includes tax".
    if net + tax != gross:
        text = _("Net {net} plus tax {tax} is not the total of {gross}.")
        return text.format(net=net, tax=tax, gross=gross)
    if sums.lines and (lines := sum(sums.lines)) not in (net, gross):
        return _("The lines add up to {lines}, not to {net}.").format(lines=lines, net=net)
    if gross - sum(sums.deposits, Decimal()).copy_sign(gross) != amount:
        return _("The totals do not add up.")
    if not sums.lines and not (sums.net and tax):
        return _("I found no line items to check this against.")
    return None


def _not_printed(sums: Sums, page: list[Printed]) -> str | None:
    printed = {reading for each in page for reading in each.readings}
    for value in (sums.gross, sums.net, *sums.taxes, *sums.deposits, *(sums.lines or ())):
        if value and abs(value) not in printed:
            text = _("It rests on {figure}, which I do not find in the PDF's text.")
            return text.format(figure=value)
    return None


def _larger_total(sums: Sums, gross: Decimal, page: list[Printed]) -> str | None:
    """Return a doubt if the page sums up further. A subtotal balances as well as the total."""
    if sums.net and any(sums.taxes):
        return None
    lines = sums.lines or ()
    before_discounts = {abs(sum(line for line in lines if line * sign > 0)) for sign in (1, -1)}
    for has_cents in (True, False):  # Quantities and rates seldom look like the money does.
        alike = [each for each in page if each.has_cents == has_cents]
        for place in (at for at, each in enumerate(alike) if gross in each.readings):
            around = alike[max(place - _NEARBY, 0) : place + _NEARBY + 1]
            near = sorted(reading for each in around for reading in each.readings)
            smaller = [value for value in near if 0 < value < gross]
            totals = {
                gross + sum(added)
                for count in range(1, _MOST_SURCHARGES + 1)
                for added in combinations(smaller, count)
            }
            if larger := totals.intersection(near) - before_discounts:
                text = _("This may be a subtotal: the PDF adds up to {total}.")
                return text.format(total=max(larger))
    return None


def _wrong_sign(
    sums: Sums, amount: Decimal, page: list[Printed], text: str, self_billed: bool
) -> str | None:
    places = [each for each in page if abs(amount) in each.readings]
    kind = _KIND.search(text)
    # Everywhere, since a settled invoice shows its total once more, as a payment with a minus.
    minus = places and all(each.negative or each.bracketed for each in places)
    is_called_one = (kind and kind["credit"]) or _CREDIT_HEADING.search(text)
    credit = minus or (is_called_one and not self_billed)
    if amount > 0 and credit:
        return _("This looks like a credit, which would be negative.")
    is_overpaid = (sums.gross or sums.net or 0) > 0 and bool(sums.deposits)
    if amount < 0 and not (credit or is_overpaid):
        return _("I see no sign that this is a credit.")
    return None
