"""Asking to forget. Nothing goes before the tap."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from sqlalchemy import func, select

from bot.agent import actions
from bot.agent.cards import board
from bot.agent.promises import ClaimKind
from bot.agent.tool import Call, Risk, tool
from bot.memory.forgetting import card, erasure, lineage, plan, scrub, since
from bot.memory.forgetting.catalogue import ids, kind_of, rows_of
from bot.memory.forgetting.erasure import PREVIOUS_PROFILE
from bot.memory.forgetting.words import Phrase
from bot.memory.forgetting.writes import Forget
from bot.memory.search import finding
from bot.system import fresh_reads
from config.core import AnyRow, Tx
from config.errors import UserError
from config.i18n import _
from config.tables import InboxRow, inbox
from guard.text import literal

LONGEST_QUERY = 500
MOST_ENTRIES = 25
MOST_MESSAGES = 200
_FEW_MESSAGES = 30


class NothingFound(UserError):
    pass


def search(tx: Tx, row: InboxRow, argument: str) -> Callable[[Tx, InboxRow], str | None]:
    """Do the reading for `/forget WORDS`, and return what answers it."""
    key, source = f"answer:{row.id}", f"inbox:{row.id}"
    try:
        write, outside = prepare(tx, argument, [source], key, row.channel)
    except NothingFound as nothing:
        return partial(_erase_request, str(nothing))

    def show_card(tx: Tx, row: InboxRow) -> None:
        approval = board.propose(tx, key, write, source=source, outside=outside)
        board.show(tx, key, approval, row.channel, recorded=True)

    return show_card


def _erase_request(answer: str, tx: Tx, row: InboxRow) -> str:
    """Erase the request, or checking that something is gone would bring its words back."""
    erasure.erase(tx, [f"inbox:{row.id}"])
    scrub.request(tx)
    return answer


def prepare(
    tx: Tx, query: str, request: Collection[str], key: str, channel: str | None
) -> tuple[Forget, bool]:
    """Return the card's write, and whether it quotes outside text.

    It reads all that is stored, so call it through `fresh_reads.in_thread`.
    """
    last_ids = since.last_ids(tx)
    query = query.strip()
    named = plan.entry_named(query)
    if len(query) > LONGEST_QUERY or not (named is not None or Phrase.of(query).words):
        text = _(
            "Tell me what to forget, in at most {limit} characters: `/forget my old address`, "
            "or `/forget #12` for an entry of /memory."
        )
        raise UserError(text.format(limit=LONGEST_QUERY))
    entries = plan.entries_about(tx, query)
    if named is not None and not entries:
        raise UserError(_("There is no entry #{id}. /memory lists them.").format(id=named))
    if len(entries) > MOST_ENTRIES:
        raise _too_broad(len(entries))
    phrases = plan.phrases_of(query, entries)
    asking = lineage.close(tx, request)
    found = plan.matches(tx, phrases)
    found = plan.Matches(found.exact - asking, found.possible - asking)
    if card.file_holds(tx.home, PREVIOUS_PROFILE, phrases):
        found.exact.add(PREVIOUS_PROFILE)
    if not (entries or found.exact or found.possible):
        raise NothingFound(_nothing(tx, query, phrases))
    if named is None:
        _check_breadth(tx, found.exact)
    made = plan.make(tx, query, entries, found, request)
    write = Forget(
        title=_("**Forget this for good?**"),
        verb=_("Forget"),
        query=query,
        channel=channel,
        card=key,
        phrases=_stored(made.phrases),
        last_ids=last_ids,
        remarks=card.remarks(tx, made.phrases, made.shared),
    )
    return card.with_items(tx, write, made.selection)


def itemized(tx: Tx, old: Forget) -> Forget:
    """Return a card from before there were items as one with them, for carrying it out.

    It takes only what that card had and a new one would tick.
    """
    shown = set(old.refs)
    entries = [row for row in plan.entries_about(tx, old.query) if f"memory:{row.id}" in shown]
    phrases = plan.phrases_of(old.query, entries)
    exact = plan.matches(tx, phrases).exact & shown
    if card.file_holds(tx.home, PREVIOUS_PROFILE, phrases):
        exact.add(PREVIOUS_PROFILE)
        shown.add(PREVIOUS_PROFILE)
    made = plan.make(tx, old.query, entries, plan.Matches(exact, set()), request=())
    # Ids only grow, so what is newer than the card's newest row of a kind came after it.
    last_ids = {kind: max(ids(shown, kind), default=0) for kind in since.last_ids(tx)}
    changes = {
        "items": made.selection.items,
        "refs": tuple(made.selection.refs & shown),
        "phrases": _stored(made.phrases),
        "last_ids": last_ids,
    }
    return old.model_copy(update=changes)


def _stored(phrases: Collection[Phrase]) -> tuple[tuple[str, ...], ...]:
    return tuple(sorted(phrase.words for phrase in phrases if phrase.words))


def _check_breadth(tx: Tx, held: Collection[str]) -> None:
    """Saying the same thing often does not make it a broad one."""
    count = len({row.text for kind in ("inbox", "passage") for row in rows_of(tx, held, kind)})
    own = sum(kind_of(ref) == "inbox" for ref in held)
    most_of_all = 2 * own > tx.value(select(func.count()).select_from(inbox))
    if count > MOST_MESSAGES or (count > _FEW_MESSAGES and most_of_all):
        raise _too_broad(count)
    if (answers := sum(kind_of(ref) == "outbox" for ref in held)) > 5 * MOST_MESSAGES:
        raise _too_broad(answers)


def _too_broad(count: int) -> UserError:
    text = _(
        "That is too broad: it matches {count} entries or messages. "
        "Add a word, or name one entry of /memory, as in `/forget #12`."
    )
    return UserError(text.format(count=count))


def _nothing(tx: Tx, query: str, phrases: Collection[Phrase]) -> str:
    hits = finding.by_words(tx, finding.Query(query, limit=3, apart=True))
    near: Sequence[AnyRow] = rows_of(tx, [hit.ref for hit in hits if not hit.outside], "memory")
    lines = [f"- `/forget #{row.id}` {literal(row.text)}" for row in near]
    blocks = (
        _("I hold nothing with all of those words, so there is nothing to forget."),
        "\n".join([_("Did you mean one of these?"), "", *lines]) if lines else "",
        card.in_own_files(tx.home, phrases, discreetly=True),
    )
    return "\n\n".join(filter(None, blocks))


@tool(risk=Risk.OUTWARD, topic="forgetting", proves=[ClaimKind.MEMORY])
async def forget(call: Call, query: str) -> None:
    """Erase something from memory and history, after the owner's tap. query: an entry as "#12",
    or the few words that all stand in it."""

    def search(tx: Tx) -> tuple[Forget, bool]:
        asking = {call.source, *lineage.prompting(tx, [call.source])}
        return prepare(tx, query, asking, call.key, call.channel)

    write, outside = await fresh_reads.in_thread(call.run.core, search)
    with call.run.write() as tx:
        actions.propose(tx, replace(call, tainted=call.tainted or outside), write)
