"""The buttons under a reminder, its confirmation, and the question which time was meant."""

from bot.agent.handlers import ButtonHandler, split_command, stale_button
from bot.features.reminders import firing, remind, reminders
from config.core import Tx
from config.i18n import _
from config.tables import commitments, inbox
from guard import outbox
from guard.text import literal


def _firing(tx: Tx, firing_id: int, choice: str) -> str | None:
    return None if firing.tap(tx, firing_id, choice) else stale_button(tx, f"firing:{firing_id}")


def _undo(tx: Tx, reminder_id: int, version: str) -> str | None:
    subject = f"undo:{reminder_id}:{version}"
    reminder = tx.find(commitments, id=reminder_id)
    restored = reminder and version.isdigit() and reminders.undo(tx, reminder, int(version))
    if not restored:
        return stale_button(tx, subject)
    outbox.revise(tx, subject, _("↩ Undone."), in_passing=True)
    if restored.state == reminders.ReminderState.SCHEDULED:
        firing.show_snooze(tx, restored)
        return _("Undone. Back to: {reminder}").format(reminder=reminders.line(tx, restored))
    if restored.state == reminders.ReminderState.CANCELLED and (
        ring := firing.snoozed_by(tx, restored)
    ):
        firing.reopen(tx, ring)
        return _("Undone. **{text}** is not snoozed.").format(text=literal(restored.text))
    return _("Undone. I will not remind you of **{text}**.").format(text=literal(restored.text))


def _when(tx: Tx, input_id: int, choice: str) -> str | None:
    row = tx.find(inbox, id=input_id, outside=False)
    if row and (asked := split_command(row.text)[1]) and remind.tap(tx, row, asked, choice):
        return None
    return stale_button(tx, f"when:{input_id}")


BUTTONS = [
    ButtonHandler("firing", _firing),
    ButtonHandler("undo", _undo),
    ButtonHandler("when", _when, noted=False),  # The model reads the confirmation.
]
