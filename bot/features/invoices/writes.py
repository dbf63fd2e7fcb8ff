"""Writes to the invoice folders in the workspace."""

from bot.agent.cards.offering import Offering
from guard.payloads import Write


class FileInvoice(Offering):
    action, target, needs_approval, repeatable = "file_invoice", "invoices", False, True

    invoice_id: int


class UnfileInvoice(Write):
    action, target, needs_approval, repeatable = "unfile_invoice", "invoices", False, True

    invoice_id: int
