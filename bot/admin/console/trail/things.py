"""What a reference such as `outbox:12` names, whether or not its row is still there."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Table

from bot.admin.console import words
from bot.agent.cards import board
from bot.memory.forgetting.catalogue import BY_KIND
from bot.memory.forgetting.writes import GONE
from bot.memory.kinds import Trust
from config import tables
from config.core import Row, Tx
from config.i18n import _, channel_name
from config.tables import memory, routines, skills
from guard.payloads import Message, label_of, message_of

TABLES: dict[str, Table] = {
    **{kind: holder.table for kind, holder in BY_KIND.items()},
    "run": tables.runs,
    "job": tables.jobs,
    "routine": routines.routines,
    "skill": skills.skills,
    "skill_version": skills.skill_versions,
    "forgetting": memory.forgettings,
}
TEXTS = {
    **dict.fromkeys(("memory", "commitment", "todo", "change", "gap"), ("text",)),
    **dict.fromkeys(("inbox", "message", "journal", "passage"), ("text",)),
    **dict.fromkeys(("task", "night_item"), ("brief",)),
    **dict.fromkeys(("file", "skill", "skill_version"), ("name",)),
    "routine": ("file",),
    "invoice": ("identity", "path"),
    "watch": ("target",),
    "prediction": ("statement",),
    "urgency_rule": ("sender", "words", "about"),
    "followup": ("who", "subject"),
}
"""The columns by which the owner knows a row."""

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


def split(ref: str) -> tuple[str, int]:
    """The kind and the id. No kind unless the reference is that of a row."""
    found = _REF.fullmatch(ref)
    return (found[1], int(found[2])) if found and found[1] in TABLES else ("", 0)


def row_of(tx: Tx, ref: str) -> Row | None:
    kind, row_id = split(ref)
    return tx.find(TABLES[kind], id=row_id) if kind else None


def card_shown_by(tx: Tx, message: Row) -> Row | None:
    """The card that a row of the outbox puts to the owner, if it does."""
    return row_of(tx, message.subject) if split(message.subject or "")[0] == "approval" else None


def describe(tx: Tx, ref: str) -> Thing:
    kind, row_id = split(ref)
    if not kind:
        return Thing(ref, _without_row(ref))
    name = f"{_noun(kind)} #{row_id}"
    if not (row := row_of(tx, ref)):
        return Thing(ref, name, gone=True)
    values = row._mapping
    thing = Thing(
        ref,
        name,
        " · ".join(filter(None, (values[column] for column in TEXTS.get(kind, ())))),
        at=next((values[column] for column in _TIMES if column in values), None),
        outside=bool(values.get("outside")) or values.get("trust") == Trust.OUTSIDE,
        page=f"{_PAGES[kind]}?id={row_id}" if kind in _PAGES else "",
    )
    thing = _in_particular(tx, thing, kind, row)
    return replace(thing, text="", gone=True) if thing.text == GONE else thing


def _in_particular(tx: Tx, thing: Thing, kind: str, row: Row) -> Thing:
    match kind:
        case "inbox":
            name = _("You wrote on {channel}").format(channel=channel_name(row.channel))
            return replace(thing, name=name) if row.kind == "text" else thing
        case "run":
            return replace(thing, name=f"{thing.name}: {words.agent(row.agent)}")
        case "job":
            return replace(thing, name=f"{thing.name}: {words.agent(row.name)}")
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


def _without_row(ref: str) -> str:
    kind, _colon, rest = ref.partition(":")
    named = {
        "ivy": "Ivy",
        "setup": f"{_('Set-up')}: {rest}",
        "identity": rest,
        "mail": _("A mail in your mailbox"),
        "channel": channel_name(rest),
        "agent": words.agent(rest),
        "settle": _("Two entries of memory"),
    }
    return named.get(kind, ref)


def _noun(kind: str) -> str:
    return {
        "inbox": _("Input"),
        "message": _("Message"),
        "passage": _("Imported message"),
        "outbox": _("Message or action"),
        "approval": _("Card"),
        "change": _("Change made"),
        "run": _("Run"),
        "job": _("Background job"),
        "task": _("Task"),
        "night_item": _("Night work"),
        "routine": _("Routine"),
        "commitment": _("Reminder"),
        "firing": _("Reminder due"),
        "todo": _("To-do"),
        "memory": _("Entry"),
        "journal": _("Line of the log"),
        "forgetting": _("Forgetting"),
        "file": _("File"),
        "invoice": _("Invoice"),
        "skill": _("Skill"),
        "skill_version": _("Version of a skill"),
        "gap": _("Missing ability"),
        "watch": _("Watch"),
        "prediction": _("Prediction"),
        "urgency_rule": _("Rule on what is urgent"),
        "followup": _("Follow-up"),
    }.get(kind, kind)
