"""`/watch`."""

import re

from bot.agent import answering
from bot.agent.handlers import Command
from bot.agent.sections import ReportPart
from bot.features.watching import predictions, watches
from config.core import Tx
from config.errors import UserError
from config.i18n import _, moment
from config.tables import InboxRow
from config.tables.watching import WatchRow
from guard.payloads import Message

_LIST = ("", "list", "liste")
_REMOVING = ("remove", "delete", "stop", "entfernen", "entferne", "löschen", "lösche")
_PREDICTING = ("predict", "prognose")
_NUMBER = re.compile(r"(p|#)?(\d{1,9})", re.I)
_PREDICTION = re.compile(r"#?(\d{1,9}) (?:(\d{1,9}) ?% )?(.+)")
_INTERVAL = re.compile(
    r" (?:(hourly|stündlich)|(daily|täglich)|(weekly|wöchentlich)"
    r"|(?:every|alle) (\d{1,6}) ?(?:(m|min|minutes?|minuten)|(h|hours?|stunden?)|d|days?|tage?))$",
    re.I,
)


def handle(tx: Tx, row: InboxRow, argument: str) -> str | None:
    source, said = f"inbox:{row.id}", " ".join(argument.split())
    verb, _space, rest = said.partition(" ")
    if said.lower() in _LIST:
        answer = listing(tx)
    elif verb.lower() in _REMOVING:
        answer = _remove(tx, rest, source)
    elif verb.lower() in _PREDICTING:
        answer = _predict(tx, rest, source)
    else:
        wanted = watches.checked(tx, *_with_interval(said), own_words=True)
        new = watches.follow(tx, wanted, source=source, outside=False)
        answer = ReportPart(watches.confirmation(tx, new), [f"watch:{new.id}"])
    answering.post(tx, row, Message(text=answer.text, outside=answer.outside), answer.sources)
    return None


def listing(tx: Tx) -> ReportPart:
    lines, sources, outside = [], [], False
    for row in watches.followed(tx):
        standing = predictions.of(tx, row.id)
        lines.append(f"- {watches.line(row)}; {_condition(tx, row)}")
        lines += [f"  - {predictions.line(tx, each)}" for each in standing]
        sources += [f"watch:{row.id}", *(f"prediction:{each.id}" for each in standing)]
        outside |= row.outside or any(each.outside for each in standing)
    blocks = ["\n".join(lines), *watches.caveats(tx)] if lines else [_("I follow nothing yet.")]
    return ReportPart("\n\n".join([*blocks, _usage()]), sources, outside)


def _usage() -> str:
    return _(
        "`/watch ADDRESS` or `/watch TOPIC every 12h` follows something. "
        "`/watch predict 3 60% STATEMENT` adds a prediction. "
        "`/watch remove 3` or `/watch remove P1` ends one."
    )


def _condition(tx: Tx, row: WatchRow) -> str:
    if row.failures:
        return _("⚠️ failed looks in a row: {count}").format(count=row.failures)
    if row.read_at:
        return _("last read {when}").format(when=moment(tx.local(row.read_at)))
    return _("not read yet")


def _with_interval(said: str) -> tuple[str, int | None]:
    if not (found := _INTERVAL.search(said)):
        return said, None
    hourly, daily, _weekly, count, minutes, hours = found.groups()
    what = said[: found.start()]
    if not count:
        return what, 1 if hourly else 24 if daily else 168
    return what, int(count) // 60 if minutes else int(count) * (1 if hours else 24)


def _remove(tx: Tx, rest: str, source: str) -> ReportPart:
    if not (named := _NUMBER.fullmatch(rest)):
        raise UserError(_usage())
    if named[1] in ("p", "P"):
        gone = predictions.by_id(tx, int(named[2]))
        predictions.remove(tx, gone, actor=source)
        return ReportPart(
            predictions.removal_notice(tx, gone), [f"prediction:{gone.id}"], gone.outside
        )
    row = watches.by_id(tx, int(named[2]))
    watches.remove(tx, row, actor=source)
    return ReportPart(watches.removal_notice(row), [f"watch:{row.id}"], row.outside)


def _predict(tx: Tx, rest: str, source: str) -> ReportPart:
    if not (asked := _PREDICTION.fullmatch(rest)):
        raise UserError(_usage())
    percent = int(asked[2] or predictions.EVEN_ODDS)
    row = predictions.add(tx, int(asked[1]), asked[3], percent, source=source, outside=False)
    return ReportPart(predictions.confirmation(tx, row), [f"prediction:{row.id}"])


COMMANDS = [Command("watch", handle, lambda: _("The feeds, pages and topics that I follow"))]
