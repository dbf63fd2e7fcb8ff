"""Writes to the invoice folders in the workspace."""

from bot.agent.cards.changes import Offering
from config.i18n import _
from guard.payloads import Write


class FileInvoice(Offering):
    action, target, needs_approval, repeatable = "file_invoice", "invoices", False, True
    label = staticmethod(lambda: _("File an invoice"))
    reaches_out = False

    invoice_id: int


class UnfileInvoice(Write):
    action, target, needs_approval, repeatable = "unfile_invoice", "invoices", False, True
    label = staticmethod(lambda: _("Take back the filing of an invoice"))
    reaches_out = False

    invoice_id: int
