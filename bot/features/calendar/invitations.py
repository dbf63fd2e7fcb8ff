"""Invitations by mail, in the owner's language and ready to be frozen in a card."""

from typing import TYPE_CHECKING

from bot.features.calendar import display
from bot.features.calendar.writes import SendInvitation
from bot.features.mail.connection import sending_kind
from bot.features.mail.outgoing import Email
from bot.readers.calendar.events import Event
from config.addresses import bare
from config.i18n import _
from config.settings import Settings
from config.text import header_text
from guard.text import literal, verbatim

if TYPE_CHECKING:
    from bot.features.calendar.imip import Letter


def sender(settings: Settings) -> str:
    """The owner's bare address, or nothing if Ivy cannot send mail."""
    can_send = sending_kind(settings)
    return bare(settings.mail_address or "").lower() if can_send else ""


def mail(
    letter: "Letter", old: Event, new: Event, scope: str, settings: Settings
) -> SendInvitation:
    """`scope` says which occurrences are meant."""
    from bot.features.calendar.imip import Purpose  # Loaded by now.

    heading, event = {
        Purpose.INVITE: (_("Invitation: {title}"), new),
        Purpose.UPDATE: (_("Updated invitation: {title}"), new),
        Purpose.SHORTEN: (_("Series ends earlier: {title}"), old),
        Purpose.CANCEL: (_("Cancelled: {title}"), old),
        Purpose.DECLINE: (_("Declined: {title}"), old),
    }[letter.purpose]
    subject = heading.format(title=header_text(event.title[:200]) or _("(no title)"))
    when = display.when(event) + ("" if event.all_day else f" ({settings.timezone})")
    takes_place = letter.purpose in (Purpose.INVITE, Purpose.UPDATE)
    lines = [subject, when, scope, *((event.place, event.notes) if takes_place else ())]
    email = Email(
        message_id=f"<{letter.key}@{sender(settings).rpartition('@')[2]}>",
        sender=settings.mail_address,
        to=letter.to,
        subject=subject,
        body="\n".join(filter(None, lines)),
        calendar=letter.document,
    )
    title = _("Mail to {to}: “{subject}”").format(
        to=literal(", ".join(letter.to)), subject=literal(subject)
    )
    return SendInvitation(email=email, title=title, details=verbatim(email.body), verb=_("Send"))
