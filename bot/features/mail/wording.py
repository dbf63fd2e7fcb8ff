"""Mails and people in a few words."""

from collections import Counter
from collections.abc import Sequence

from bot.agent.fence import as_outside
from bot.agent.handles import Handle
from bot.agent.tool import Reading
from bot.features.mail.mailbox import Mail
from bot.features.mail.search import Contact
from bot.readers import planted
from config.i18n import _, shortened
from guard.text import literal

_MOST_CONTACTS = 8
_MOST_SUBJECTS = 3
_MOST_BULK_SENDERS = 15


def for_owner(mail: Mail) -> str:
    """One line of Markdown."""
    return f"{literal(mail.message.sender[:150])}: {_subject(mail, 150)}"


def one_by_one(mails: Sequence[Mail]) -> str:
    return "\n".join(f"- {for_owner(mail)}" for mail in mails)


def by_sender(mails: Sequence[Mail]) -> str:
    """Return one line of Markdown. People come first, so that bulk mail cannot hide one."""
    personal = [mail for mail in mails if not mail.message.is_bulk]
    people = _senders(personal)
    if len(personal) <= _MOST_SUBJECTS:
        people = [f"{_name(mail)} ({_subject(mail, 60)})" for mail in personal]
    bulk = _senders([mail for mail in mails if mail.message.is_bulk])
    return ", ".join([*people, *shortened(bulk, _MOST_BULK_SENDERS)])


def candidates(contacts: Sequence[Contact]) -> Reading:
    if not contacts:
        return Reading("Nobody of that name is in past mail. Ask the owner for the address.", False)
    shown = [
        (str(each.person)[:200], f"written to {each.written_to}x, heard from {each.heard_from}x")
        for each in contacts[:_MOST_CONTACTS]
    ]
    lines = "\n".join(f"{person} ({counts})" for person, counts in shown)
    lead = f"{len(contacts)} people match. Do not choose: ask the owner which."
    lead = lead if len(contacts) > 1 else "One person matches."
    handles = [Handle(f"a person, {counts}", person) for person, counts in shown]
    return Reading(f"{lead}\n{as_outside(planted.visible(lines))}", outside=True, handles=handles)


def _senders(mails: Sequence[Mail]) -> list[str]:
    """Return each sender with the number of their mails, the most frequent first."""
    ranked = Counter(map(_name, mails)).most_common()
    return [f"{name} ({count})" if count > 1 else name for name, count in ranked]


def _name(mail: Mail) -> str:
    names = (person.name or person.address for person in mail.message.people("From"))
    return literal(next(names, mail.message.sender)[:40]) or "?"


def _subject(mail: Mail, longest: int) -> str:
    return f"“{literal(mail.message.subject[:longest] or _('(no subject)'))}”"
