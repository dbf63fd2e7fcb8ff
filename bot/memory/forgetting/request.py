"""Asking to forget. Nothing goes before the tap."""

from collections.abc import Collection, Sequence

from sqlalchemy import func, select

from bot.cards import board
from bot.memory.forgetting import card, lineage, plan, removal, scrub
from bot.memory.forgetting.catalogue import kind_of, rows_of
from bot.memory.forgetting.erasure import PREVIOUS_PROFILE
from bot.memory.forgetting.words import Phrase
from bot.memory.search import finding
from config.core import Row, Tx
from config.errors import Problem
from config.i18n import _
from config.tables import inbox
from guard.text import literal
from guard.writes.forgetting import Forget

LONGEST_QUERY = 500
MOST_ENTRIES = 25
MOST_MESSAGES = 200
_FEW_MESSAGES = 30


class NothingFound(Problem):
    pass


def command(tx: Tx, row: Row, argument: str) -> str | None:
    key, source = f"answer:{row.id}", f"inbox:{row.id}"
    try:
        write, outside = prepare(tx, argument, [source], key, row.channel)
    except NothingFound as nothing:
        # Whoever checks that it is gone must not bring the words back by asking.
        removal.erase(tx, [source])
        scrub.request(tx)
        return str(nothing)
    approval = board.propose(tx, key, write, source=source, outside=outside)
    board.show(tx, key, approval, row.channel, recorded=True)
    return None


def prepare(
    tx: Tx, query: str, request: Collection[str], key: str, channel: str | None
) -> tuple[Forget, bool]:
    """The card's write, and whether it quotes outside text."""
    query = query.strip()
    named = plan.entry_named(query)
    if len(query) > LONGEST_QUERY or not (named is not None or Phrase.of(query).words):
        text = _(
            "Tell me what to forget, in at most {limit} characters: `/forget my old address`, "
            "or `/forget #12` for an entry of /memory."
        )
        raise Problem(text.format(limit=LONGEST_QUERY))
    entries = plan.entries_about(tx, query)
    if named is not None and not entries:
        raise Problem(_("There is no entry #{id}. /memory lists them.").format(id=named))
    if len(entries) > MOST_ENTRIES:
        raise _too_broad(len(entries))
    phrases = plan.phrases_of(query, entries)
    asking = lineage.close(tx, request)
    held = plan.holding(tx, phrases) - asking
    if not (entries or held or card.file_holds(tx.home, PREVIOUS_PROFILE, phrases)):
        raise NothingFound(_nothing(tx, query, phrases))
    if named is None:
        _check_breadth(tx, held)
    found = plan.make(tx, query, entries, held, asking)
    write = Forget(
        title=_("**Forget this for good?**"),
        details=card.details(tx, found, asking),
        verb=_("Forget"),
        query=query,
        refs=tuple(sorted(found.refs)),
        channel=channel,
        card=key,
    )
    return write, card.quotes_outside(tx, found.refs)


def _check_breadth(tx: Tx, held: Collection[str]) -> None:
    """Saying the same thing often does not make it a broad one."""
    count = len({row.text for kind in ("inbox", "passage") for row in rows_of(tx, held, kind)})
    own = sum(kind_of(ref) == "inbox" for ref in held)
    most_of_all = 2 * own > tx.value(select(func.count()).select_from(inbox))
    if count > MOST_MESSAGES or (count > _FEW_MESSAGES and most_of_all):
        raise _too_broad(count)
    if (answers := sum(kind_of(ref) == "outbox" for ref in held)) > 5 * MOST_MESSAGES:
        raise _too_broad(answers)


def _too_broad(count: int) -> Problem:
    text = _(
        "That is too broad: it matches {count} entries or messages. "
        "Add a word, or name one entry of /memory, as in `/forget #12`."
    )
    return Problem(text.format(count=count))


def _nothing(tx: Tx, query: str, phrases: Collection[Phrase]) -> str:
    hits = finding.by_words(tx, finding.Query(query, limit=3, apart=True))
    near: Sequence[Row] = rows_of(tx, [hit.ref for hit in hits if not hit.outside], "memory")
    lines = [f"- `/forget #{row.id}` {literal(row.text)}" for row in near]
    blocks = (
        _("I hold nothing with all of those words, so there is nothing to forget."),
        "\n".join([_("Did you mean one of these?"), "", *lines]) if lines else "",
        card.in_own_files(tx.home, phrases, discreetly=True),
    )
    return "\n\n".join(filter(None, blocks))
