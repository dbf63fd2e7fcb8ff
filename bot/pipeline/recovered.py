"""Input that was read from a platform's history, because its delivery failed.

The history keeps the words, but not which button was tapped or whether they were forwarded. So a
recovered message is outside text, never a tap, and runs only commands that can do no harm.
"""

from sqlalchemy import select

from bot.agent.handlers import InputHandler, split_command
from bot.pipeline import codes, commands
from config.core import Tx
from config.i18n import _, moment
from config.tables import InboxRow, outbox
from guard.payloads import message_of
from guard.text import verbatim

_RECENT_WITH_BUTTONS = 100


def handler(tx: Tx, row: InboxRow) -> InputHandler | None:
    """Return what handles the input at once, or None if it waits for a turn."""
    if not row.text.strip():
        return _ask_for_content
    if codes.is_code(tx, row) or _is_label(tx, row):
        return _ask_for_tap
    if command := commands.by_name(tx).get(split_command(row.text)[0]):
        return commands.handle if command.harmless else _ask_for_command
    return None


def _is_label(tx: Tx, row: InboxRow) -> bool:
    shown = select(outbox).where(outbox.c.target == row.channel, outbox.c.subject.is_not(None))
    recent = tx.rows(shown.order_by(outbox.c.id.desc()).limit(_RECENT_WITH_BUTTONS))
    return any(button.label == row.text for each in recent for button in message_of(each).buttons)


def _ask_for_content(tx: Tx, row: InboxRow) -> str:
    text = _(
        "Your message of {when} reached me late and without its content. Please send it again."
    )
    return text.format(when=moment(tx.local(row.sent_at)))


def _ask_for_tap(tx: Tx, row: InboxRow) -> str:
    text = _(
        "Your tap of {when} reached me late and incomplete, so I did nothing. "
        "Please tap again; /approvals shows the open cards."
    )
    return text.format(when=moment(tx.local(row.sent_at)))


def _ask_for_command(tx: Tx, row: InboxRow) -> str:
    text = _(
        "This command of {when} reached me late, and I have not run it. "
        "Send it again if you still want it:"
    )
    return f"{text.format(when=moment(tx.local(row.sent_at)))}\n{verbatim(row.text)}"
