"""`/memory`, `/why` and `/forget`."""

import re

from bot.agent.handlers import Command, MenuGroup, defer
from bot.memory import corrections, entries, views
from bot.memory.display import MemoryReply
from bot.memory.forgetting import choosing, request
from bot.memory.kinds import Kind
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.tables import InboxRow
from config.tables.memory import MemoryRow, memories

_KINDS = {
    word: kind
    for kind, words in {
        Kind.FACT: "facts fakten",
        Kind.RULE: "rules regeln",
        Kind.DECISION: "decisions entscheidungen",
        Kind.STYLE: "style stil arbeitsstil",
        Kind.THREAD: "threads offenes",
        Kind.EPISODE: "episodes episoden",
        Kind.PATTERN: "patterns muster",
        Kind.ANTIPATTERN: "mistakes errors warnings antipatterns anti-patterns fehler warnungen",
    }.items()
    for word in words.split()
}
_CHANGES = {
    word: change
    for change, words in {
        "correct": "correct korrigiere korrigieren",
        "drop": "drop close streiche streichen schließe schließen",
        "restore": "restore wiederherstellen",
        "good": "good gut",
        "bad": "bad schlecht",
    }.items()
    for word in words.split()
}
_NUMBER = re.compile(r"#?([0-9]{1,18})")
_CHANGE = re.compile(rf"(\w+)\s+{_NUMBER.pattern}(?:[:,.]?\s+(.+)|\.)?", re.DOTALL)
_SEARCH = re.compile(r"\A(?:search|suche|suchen)\s+", re.IGNORECASE)


def memory(tx: Tx, row: InboxRow, argument: str) -> str | None:
    if (asked := _CHANGE.fullmatch(argument)) and (change := _CHANGES.get(asked[1].lower())):
        return _change(tx, row, change, entries.by_id(tx, int(asked[2])), asked[3] or "")
    answer, word = MemoryReply(tx), argument.lower()
    if not argument:
        views.overview(answer)
        answer.add(_usage())
    elif word in _CHANGES or word in ("help", "hilfe"):
        return _usage()
    elif word in _KINDS:
        views.of_kind(answer, _KINDS[word])
    elif word in ("log", "protokoll"):
        views.log(answer)
    elif entry := _entry_named(tx, argument):
        views.one_entry(answer, entry)
    else:
        views.search(answer, _SEARCH.sub("", argument))
    answer.post(row)
    return None


def why(tx: Tx, row: InboxRow, argument: str) -> str | None:
    answer = MemoryReply(tx)
    views.of_last_turn(answer)
    answer.post(row)
    return None


def forget(tx: Tx, row: InboxRow, argument: str) -> None:
    if choosing.is_choice(argument):  # At once, so that no tap on the old card can come between.
        choosing.handle(tx, row, argument)
    else:
        defer(tx, row)


def _entry_named(tx: Tx, argument: str) -> MemoryRow | None:
    """Return the numbered entry. A bare number that names none may be a year to search for."""
    if not (found := _NUMBER.fullmatch(argument)):
        return None
    if argument.startswith("#"):
        return entries.by_id(tx, int(found[1]))
    return tx.find(memories, id=int(found[1]))


def _change(tx: Tx, row: InboxRow, change: str, entry: MemoryRow, text: str) -> str | None:
    if bool(text) != (change == "correct"):
        raise UserError(f"{_('I changed nothing.')} {_usage()}")
    match change:
        case "correct":
            corrections.correct(tx, row, entry, text)
        case "drop":
            corrections.drop(tx, row, entry)
        case "restore":
            corrections.restore(tx, row, entry)
        case _:
            corrections.rate(tx, row, entry, good=change == "good")
    return None


def _usage() -> str:
    return _(
        "`/memory WORDS` searches and `/memory 12` shows an entry. For a list, follow /memory "
        "with `rules`, `facts`, `decisions`, `style`, `threads`, `episodes`, `patterns`, "
        "`mistakes` or `log`. To change an entry: `/memory correct 12 NEW TEXT`, "
        "`/memory drop 12`, `/memory restore 12`, `/memory good 12`, `/memory bad 12`. "
        "/forget erases for good."
    )


COMMANDS = [
    Command(
        "memory",
        memory,
        lambda: _("Show, search or correct what I remember"),
        group=MenuGroup.MEMORY,
    ),
    Command(
        "why",
        why,
        lambda: _("What my last answer rested on"),
        group=MenuGroup.MEMORY,
        harmless=True,
    ),
    Command(
        "forget",
        forget,
        lambda: _("Erase something for good: /forget my old address"),
        aliases=["vergiss"],
        group=MenuGroup.MEMORY,
        harmless=True,
        prepare=request.search,
    ),
]
