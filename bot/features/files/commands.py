"""/files: finding and fetching stored files, and choosing which of the old ones stay."""

import re
from collections.abc import Sequence
from functools import partial

from bot.agent import answering
from bot.agent.cards import board
from bot.agent.handlers import Command, InputHandler, MenuGroup, defer
from bot.agent.record import StoredItem
from bot.features.files import stored
from bot.features.files.writes import DeleteOldFiles
from config.core import Tx
from config.errors import UserError
from config.i18n import _, shortened
from config.tables import InboxRow, files
from guard.approvals import UNDECIDED, Stage
from guard.payloads import Kind, Message
from guard.text import literal

_MOST_LISTED = 30
_HANDLE = re.compile(r"(task +)?#?(\d{1,9})\b")
_KEEP = re.compile(rf"(?:keep|behalten?)((?:[ ,]+{_HANDLE.pattern})+)")


def handle(tx: Tx, row: InboxRow, argument: str) -> str | None:
    """Handle `/files keep` at once, before a tap on the old card can come; defer the rest."""
    if keep := _KEEP.fullmatch(argument.casefold()):
        return _keep(tx, row, {_ref(each) for each in _HANDLE.finditer(keep[1])})
    defer(tx, row)
    return None


def look(tx: Tx, row: InboxRow, argument: str) -> InputHandler:
    """Do the reading for any other `/files`, and return what answers it."""
    argument = argument.casefold()
    if argument in ("old", "alt"):
        return partial(_offer_to_delete, stored.old(tx))
    items = stored.every(tx)
    if argument.isdecimal() and any(stored.handle(item) == argument for item in items):
        return partial(_send, int(argument))
    found = [
        item
        for item in reversed(items)
        if all(word in f"{stored.handle(item)} {item.name}".casefold() for word in argument.split())
    ]
    if not found:
        return lambda tx, row: _("I have no such file.") if items else _("I have no files yet.")
    return partial(_list, found)


def _offer_to_delete(old: Sequence[StoredItem], tx: Tx, row: InboxRow) -> str | None:
    if not old:
        return _("No file is old enough for me to offer deleting it.")
    stored.ask(tx, old, Kind.REPLY, row.channel)
    return None


def _send(file_id: int, tx: Tx, row: InboxRow) -> str | None:
    if not (file := tx.find(files, id=file_id)):
        return _("I have no such file.")
    message = Message(text=f"📎 {literal(file.name)}", file_id=file.id, outside=file.outside)
    answering.post(tx, row, message, [f"file:{file.id}"])
    return None


def _list(found: Sequence[StoredItem], tx: Tx, row: InboxRow) -> None:
    usage = _("`/files 3` sends a file, `/tasks 3` shows a result, `/files lease` looks by name.")
    text = "\n".join(
        [*shortened([stored.line(tx, item) for item in found], _MOST_LISTED), "", usage]
    )
    shown = found[:_MOST_LISTED]
    message = Message(text=text, outside=any(item.outside for item in shown))
    answering.post(tx, row, message, (item.ref for item in shown))


def _ref(handle: re.Match[str]) -> str:
    return f"{'task' if handle[1] else 'file'}:{int(handle[2])}"


def _keep(tx: Tx, row: InboxRow, spared: set[str]) -> str | None:
    if not (asking := stored.open_card(tx)):
        return _("I am not about to delete any file.")
    write = DeleteOldFiles.model_validate(asking.payload)
    if not spared <= set(write.refs):
        raise UserError(_("Not all of those are on the card, so I left it as it is."))
    if rest := stored.named(tx, {*write.refs} - spared):
        stored.show(tx, rest, Kind.REPLY, row.channel, more=write.more)
        return None
    board.move(tx, asking, UNDECIDED, Stage.DISCARDED, actor="owner")
    return _("They stay.")


COMMANDS = [
    Command(
        "files",
        handle,
        lambda: _("Find and fetch the files that I keep"),
        aliases=["dateien"],
        group=MenuGroup.EVERYDAY,
        prepare=look,
    )
]
