"""The owner's taps on a question about an invoice, or on the offer of a reminder."""

from bot.agent.handlers import stale_button
from bot.features.invoices import due, records, workflow
from bot.features.invoices.records import Stage
from bot.features.invoices.workflow import Occasion
from config.core import Row, Tx
from config.errors import UserError
from config.i18n import _
from config.tables import invoices
from config.tables import outbox as outbox_table
from guard import audit, outbox


def tap(tx: Tx, invoice_id: int, choice: str) -> str | None:
    """Returns what to tell the owner, if the changed message does not say it all."""
    invoice = tx.find(invoices, id=invoice_id)
    try:
        if invoice and _acted(tx, invoice, choice):
            return None
    except UserError as problem:
        return str(problem)
    return stale_button(tx)


def _acted(tx: Tx, invoice: Row, choice: str) -> bool:
    if choice == "remind":
        return due.remind(tx, invoice)
    if invoice.state != Stage.ASKED:
        return False
    subject = workflow.question_subject(invoice.id, invoice.version)
    figures = records.figures_of(invoice)
    if choice == f"discard:{invoice.version}":
        records.drop(tx, invoice)
        audit.record(tx, "owner", "invoice_discarded", f"invoice:{invoice.id}")
        outbox.revise(tx, subject, _("Discarded."))
        return True
    if choice == f"file:{invoice.version}" and figures.complete:
        workflow.confirm(tx, invoice, figures, Occasion(f"{subject}:tap", _channel(tx, subject)))
        return True
    return False


def _channel(tx: Tx, subject: str) -> str | None:
    """Where the button was shown."""
    shown = tx.find(outbox_table, subject=subject)
    return shown.target if shown else None
