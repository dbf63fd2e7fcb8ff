"""Mail that needs an answer, picked by rules."""

from datetime import datetime, timedelta

from bot.agenda.sections import Section
from bot.mail import planted, query, wording
from bot.mail.account import HEADERS, INBOX, START, Account, Stored, Use
from bot.mail.connection import look
from config.addresses import bare
from config.core import Core
from config.i18n import _

RECENT = timedelta(days=4)  # On Monday that reaches back beyond Friday.
_MOST_LINES = 8
_MOST_LOOKED_AT = 500


async def for_briefing(core: Core, *, evening: bool) -> list[Section]:
    if not core.settings.mail_imap_url:
        return []
    owner, start = bare(core.settings.mail_address or "").lower(), core.clock.now() - RECENT
    lines = await look(core.settings, lambda account: _lines(account, owner, start))
    return [Section(_("Mail to answer"), lines or [_("No recent mail is waiting for an answer.")])]


def _lines(account: Account, owner: str, start: datetime) -> list[str]:
    answered = _answered(account, start)
    account.open(INBOX)
    uids = account.search(f"UNANSWERED {query.since(start)}", [("TO", owner)])
    waiting = [
        mail.uid
        for mail in account.fetch(uids[-_MOST_LOOKED_AT:], HEADERS)
        if mail.at >= start
        and owner in mail.letter.addresses("To") - mail.letter.addresses("From")
        and not mail.letter.is_bulk
        and mail.letter.message_id not in answered
    ]
    lines = [_line(mail) for mail in reversed(account.fetch(waiting[-_MOST_LINES:], START))]
    if more := len(waiting) - len(lines):
        lines.append(_("…and {count} more.").format(count=more))
    return lines


def _answered(account: Account, start: datetime) -> set[str]:
    """Not every program sets the answered flag."""
    if not (sent := account.folder(Use.SENT)):
        return set()
    account.open(sent)
    replies = account.fetch(account.search(query.since(start))[-_MOST_LOOKED_AT:], HEADERS)
    return {each for mail in replies for each in mail.letter.ids("In-Reply-To", "References")}


def _line(mail: Stored) -> str:
    warning = planted.warning(mail.letter)
    return wording.for_owner(mail) + (f" ⚠️ {warning}" if warning else "")
