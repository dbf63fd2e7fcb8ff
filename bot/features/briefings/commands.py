"""`/brief`."""

from bot.agent.handlers import Command
from bot.features.briefings import overview, timetable
from bot.features.briefings.timetable import Slot
from bot.features.calendar import sources as calendars
from bot.features.mail.connection import has_mailbox
from config.core import Tx
from config.i18n import _
from config.tables import InboxRow
from guard import pause

_NIGHT_ENDS = 5
_SLOTS = {
    **dict.fromkeys(("morning", "morgen", "morgens"), Slot.MORNING),
    **dict.fromkeys(("evening", "abend", "abends"), Slot.EVENING),
}


def _brief(tx: Tx, row: InboxRow, argument: str) -> str:
    if argument and argument.lower() not in _SLOTS:
        return _("Use /brief, `/brief morning` or `/brief evening`.")
    slot = _SLOTS[argument.lower()] if argument else timetable.current_slot(tx)
    too_early = not argument and tx.local().hour < _NIGHT_ENDS  # It would use up the morning's.
    if too_early or pause.since(tx):
        return _stored_overview(tx, slot)
    coming, words = timetable.request_now(tx, slot, row.channel)
    if coming:
        return words
    return f"{words} {_('This is how things stand now:')}\n\n{_stored_overview(tx, slot)}"


def _stored_overview(tx: Tx, slot: Slot) -> str:
    """Return what is stored, and say what is missing: a command cannot wait for a server."""
    text = "\n\n".join(section.text for section in overview.gather(tx, slot is Slot.EVENING))
    if has_mailbox(tx.settings) or calendars.has_any(tx.settings):
        text += f"\n\n{_('This leaves out calendar and mail. Ask me, and I will look.')}"
    return text


COMMANDS = [
    Command(
        "brief", _brief, lambda: _("Get today's briefing now"), aliases=["briefing"], harmless=True
    )
]
