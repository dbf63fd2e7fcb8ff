"""`/skills`."""

from sqlalchemy import select

from bot.agent import answering
from bot.agent.cards import changes
from bot.agent.handlers import Command, InputHandler, defer
from bot.features.skills import store, switching, unmet_needs
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.tables import InboxRow
from config.tables.skills import skill_versions, skills
from guard.payloads import Message
from guard.text import literal


def handle(tx: Tx, row: InboxRow, argument: str) -> None:
    key, source = f"answer:{row.id}", f"inbox:{row.id}"
    match argument.lower().split():
        case [] | ["list"]:
            defer(tx, row)
            return
        case ["packages" | "pakete", name]:
            switching.offer_packages(tx, name, row.channel)
            return
        case ["remove" | "entfernen", name]:
            step = switching.removal(tx, name)
        case ["rollback" | "zurück", name]:
            step = switching.rollback(tx, name)
        case _:
            raise UserError(_usage())
    done, undo = f"🧩 {switching.outcome(step)}", switching.undo_of(tx, step)
    changes.begin(
        tx, key, step, done=done, undo=undo, channel=row.channel, source=source, outside=False
    )


def look(tx: Tx, row: InboxRow, argument: str) -> InputHandler:
    """Do the reading for the list, which goes through every skill's scripts."""
    lines = ["\n  - ".join([f"- {literal(line)}", *lacking]) for line, lacking in listing(tx)]
    text = "\n".join([*lines, "", _usage()]) if lines else none_yet()
    return lambda tx, row: answering.post(tx, row, Message(text=text, outside=bool(lines)))


def listing(tx: Tx) -> list[tuple[str, list[str]]]:
    """Return a line of plain text for each skill, and what it lacks."""
    lines = []
    for skill in tx.rows(select(skills).order_by(skills.c.name)):
        version = skill.version_id and tx.get(skill_versions, skill.version_id)
        notes = [_("score {score}").format(score=version.score)] if version else []
        if store.open_card(tx, skill):
            notes.append(_("a card waits for your tap"))
        elif skill.seen and skill.seen != (version and version.hash):
            notes.append(_("its folder holds content that is not accepted"))
        elif skill.earlier and not version:
            notes.append(_("removed"))
        if notes:
            about = f": {version.description[:100]}" if version else ""
            lacking = unmet_needs.of(tx.home, store.load(tx, version)) if version else []
            lines.append((f"{skill.name} ({', '.join(notes)}){about}", lacking))
    return lines


def _usage() -> str:
    return _("To change one: `/skills remove NAME` or `/skills rollback NAME`.")


def none_yet() -> str:
    return _("There are no skills yet. `ivy skills add FOLDER_OR_GIT_URL` adds one.")


COMMANDS = [Command("skills", handle, lambda: _("List, remove or roll back skills"), prepare=look)]
