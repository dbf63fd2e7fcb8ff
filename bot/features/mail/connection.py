"""The kinds of mailbox, and reaching the one that the owner has set up."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from bot.features.mail.imap.kind import IMAP
from bot.features.mail.mailbox import Mailbox, MailboxError, MailboxKind
from config.errors import UserError
from config.i18n import _
from config.settings import Settings

KINDS = (IMAP,)

T = TypeVar("T")


def reading_kind(settings: Settings) -> MailboxKind | None:
    return next((kind for kind in KINDS if kind.can_read(settings)), None)


def sending_kind(settings: Settings) -> MailboxKind | None:
    """Return the kind that sends mail, if there is one and the owner allows sending."""
    return next((kind for kind in KINDS if settings.mail_send and kind.can_send(settings)), None)


def has_mailbox(settings: Settings) -> bool:
    return reading_kind(settings) is not None


async def look(settings: Settings, work: Callable[[Mailbox], T]) -> T:
    """Run `work` on the mailbox, in a thread. Raises UserError with cause and fix."""
    if not (kind := reading_kind(settings)):
        raise UserError(_("No mailbox is connected. Run `ivy setup mail`."))

    def run() -> T:
        with kind.connect(settings) as mailbox:
            return work(mailbox)

    try:
        return await asyncio.to_thread(run)
    except MailboxError as error:
        raise error.for_owner() from error
