"""What a reference such as `outbox:12` names, whether or not its row is still there."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from bot.admin.console import words
from bot.agent.cards import board
from bot.agent.record import Record
from bot.memory.forgetting import catalogue
from bot.memory.forgetting.writes import GONE
from config.core import AnyRow, Tx
from config.i18n import _, channel_name
from config.refs import parse_ref
from config.tables import ApprovalRow, OutboxRow
from guard.payloads import Message, label_of, message_of

_REF = re.compile(r"([a-z_]+):([0-9]{1,9})")
_PAGES = {"memory": "entry", "run": "run", "task": "task"}
_TIMES = ("at", "received_at", "created_at", "started_at", "due_at")


@dataclass(frozen=True)
class Thing:
    ref: str
    name: str
    text: str = ""
    is_markdown: bool = False
    at: datetime | None = None
    outside: bool = False
    gone: bool = False
    """Its text has been forgotten, or pruned for its age."""
    page: str = ""
    title: str = ""
    """Stands for a long text in a list."""


def known(tx: Tx) -> dict[str, Record]:
    """Return, by kind, the records whose rows the trail can show."""
    return {
        kind: it for kind, it in catalogue.by_kind(tx).items() if it.noun or it.text is not None
    }


def split(tx: Tx, ref: str) -> tuple[str, int]:
    """Return the kind and the id. There is no kind unless the reference is that of a row."""
    found = _REF.fullmatch(ref)
    return (found[1], int(found[2])) if found and found[1] in known(tx) else ("", 0)


def row_of(tx: Tx, ref: str) -> AnyRow | None:
    kind, row_id = split(tx, ref)
    return tx.find(catalogue.table_of(tx, kind), id=row_id) if kind else None


def card_shown_by(tx: Tx, message: OutboxRow) -> ApprovalRow | None:
    """Return the card that a row of the outbox puts to the owner, if it does."""
    subject = message.subject or ""
    return row_of(tx, subject) if catalogue.kind_of(subject) == "approval" else None


def describe(tx: Tx, ref: str) -> Thing:
    kind, row_id = split(tx, ref)
    if not kind:
        return Thing(ref, _without_row(tx, ref))
    record = known(tx)[kind]
    name = f"{record.noun() if record.noun else kind} #{row_id}"
    if not (row := row_of(tx, ref)):
        return Thing(ref, name, gone=True)
    values = row._mapping
    thing = Thing(
        ref,
        name,
        record.name_of(row),
        at=next((values[column] for column in _TIMES if column in values), None),
        outside=bool(record.outside(row)),
        page=f"{_PAGES[kind]}?id={row_id}" if kind in _PAGES else "",
    )
    thing = _in_particular(tx, thing, kind, row)
    return replace(thing, text="", gone=True) if thing.text == GONE else thing


def _in_particular(tx: Tx, thing: Thing, kind: str, row: AnyRow) -> Thing:
    match kind:
        case "inbox":
            name = _("You wrote on {channel}").format(channel=channel_name(row.channel))
            return replace(thing, name=name) if row.kind == "text" else thing
        case "run":
            return replace(thing, name=f"{thing.name}: {words.agent(tx, row.agent)}")
        case "job":
            return replace(thing, name=f"{thing.name}: {words.agent(tx, row.name)}")
        case "change":
            return replace(thing, is_markdown=True)
        case "approval":
            return replace(thing, text=board.title(row), is_markdown=True)
        case "outbox" if row.action == Message.action:
            message = message_of(row)
            name = _("Request for your approval") if card_shown_by(tx, row) else _("Message to you")
            thing = replace(thing, name=name, outside=message.outside)
            text = GONE if message.title == GONE else message.text
            return replace(thing, text=text, title=message.title, is_markdown=True)
        case "outbox" if row.payload.get("title") == GONE:
            return replace(thing, text=GONE)
        case "outbox" if mail := row.payload.get("email"):
            text = f"{', '.join(mail['to'])}: {mail['subject']}"
            return replace(thing, name=label_of(row.action), text=text)
        case "outbox" if title := row.payload.get("title"):
            return replace(thing, name=_("Action"), text=title, is_markdown=True)
        case "outbox":
            return replace(thing, name=label_of(row.action))
    return thing


def _without_row(tx: Tx, ref: str) -> str:
    kind, rest = parse_ref(ref)
    named = {
        "ivy": "Ivy",
        "setup": f"{_('Set-up')}: {rest}",
        "identity": rest,
        "mail": _("A mail in your mailbox"),
        "channel": channel_name(rest),
        "agent": words.agent(tx, rest),
        "settle": _("Two entries of memory"),
    }
    return named.get(kind, ref)
