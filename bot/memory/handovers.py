"""No run is left without a handover. Where no model writes one, code does, from the receipts."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import select

from bot.agent import runs as run_store
from bot.agent.runs import MAIN_AGENT
from bot.memory import entries, journal, learning, lines, owner, retrievals
from bot.memory.entries import Draft, Kept
from bot.memory.kinds import EntryState, Kind, Lifetime, Progress, Trust
from bot.memory.owner import Said
from bot.memory.search import embedding
from bot.scheduler import jobs
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.tables import RunRow, approvals, messages, runs, tool_calls
from config.tables import jobs as jobs_table
from config.tables.memory import MemoryRow
from guard import outbox, payloads
from guard.text import literal

QUIET_AFTER = timedelta(minutes=30)
_WORTH_A_MODEL = 25
"""Characters from the owner. Less is a greeting or a thank-you."""
_MOST_RUNS = 200
_LONGEST_TYPED = 600
_INTRODUCES = re.compile(r":\s*[\n\"“„]")

_WITHOUT = select(runs).where(runs.c.handover_id.is_(None)).order_by(runs.c.id)
_ENDED = _WITHOUT.where(runs.c.ended_at.is_not(None)).limit(_MOST_RUNS)
_CONVERSATION = _ENDED.where(runs.c.background.is_(False))
_LATEST = (
    _WITHOUT.where(runs.c.agent == MAIN_AGENT).order_by(None).order_by(runs.c.id.desc()).limit(1)
)
_BACKGROUND = (
    _ENDED.outerjoin(jobs_table)
    .where(runs.c.background.is_(True))
    .where(jobs_table.c.state.not_in(jobs.UNFINISHED) | runs.c.job_id.is_(None))
)


def background_runs_without(tx: Tx) -> Sequence[RunRow]:
    """Return ended background runs that lack a handover. A job has until its end."""
    return tx.rows(_BACKGROUND)


def from_receipt(tx: Tx, run: RunRow) -> None:
    if run.agent == embedding.AGENT:  # Only a receipt for indexing: no agent has worked.
        tx.update(runs, run.id, handover_id=0)
        return
    journal.hand_over(
        tx,
        run.agent,
        f"{run.agent}: {run.outcome}. {work_done(tx, [run])}".strip(),
        Progress.DONE if run.outcome in ("answered", "done") else Progress.STUCK,
        author=journal.ENGINE,
        run_ids=[run.id],
        used=retrievals.entry_ids(tx, [run.id]),
        sources=[f"run:{run.id}"],
        outside=False,
        at=run.ended_at,
    )


def conversation(tx: Tx) -> Sequence[RunRow]:
    """Return the turns since the last handover, with the runs that served them."""
    return tx.rows(_CONVERSATION)


def has_gone_quiet(tx: Tx) -> bool:
    last = tx.first(_LATEST)
    if not (last and last.ended_at and tx.now - last.ended_at >= QUIET_AFTER):
        return False
    return all(job.name not in ("handover", "summary") for job in jobs.unfinished(tx))


def close_conversation(tx: Tx) -> None:
    turns = conversation(tx)
    key = f"handover:{turns[0].id}"
    if is_worth_a_model(tx, turns) and not tx.find(jobs_table, key=key):  # One try each.
        jobs.add(tx, key, "handover")
    else:
        of_conversation(tx, turns)


def is_worth_a_model(tx: Tx, turns: Sequence[RunRow]) -> bool:
    said = owner.said_in(tx, [turn.id for turn in turns])
    enough = sum(len(each.text) for each in said) >= _WORTH_A_MODEL
    return bool(enough and tx.settings.learning and tx.settings.tiers())


def of_conversation(tx: Tx, turns: Sequence[RunRow]) -> None:
    run_ids = [turn.id for turn in turns]
    said = owner.said_in(tx, run_ids)
    ends = list(dict.fromkeys([*said[:1], *said[-1:]]))
    quotes = " … ".join(f"“{lines.marked(each.text, False, 120)}”" for each in ends if each.text)
    answered = [turn.outcome == "answered" for turn in turns if turn.agent == MAIN_AGENT]
    journal.hand_over(
        tx,
        MAIN_AGENT,
        f"The owner wrote {quotes or 'no words of their own'}. {work_done(tx, turns)}".strip(),
        Progress.DONE if all(answered[-1:]) else Progress.OPEN,
        author=journal.ENGINE,
        run_ids=run_ids,
        used=retrievals.entry_ids(tx, run_ids, found_only=True),
        sources=[each.ref for each in ends],
        outside=False,
        at=turns[-1].ended_at,
    )
    tell_owner(tx, keep_plain_rules(tx, said))


def keep_plain_rules(tx: Tx, said: Iterable[Said]) -> list[Kept]:
    """Store what plainly is a rule or vital, whether or not a model notices it."""
    kept = []
    for each in said:
        for sentence in () if _is_paste(each) or had_a_card(tx, each) else each.sentences:
            if not (learning.is_rule(sentence) or learning.is_vital(sentence)):
                continue
            quoted = replace(each, text=sentence)
            draft = learning.as_owners_word(Draft(sentence, Trust.OWNER, journal.ENGINE), quoted)
            if not any(map(_settles_plain_rule, learning.kept_from(tx, each, quoted))):
                with suppress(UserError), tx.connection.begin_nested():  # No room for more rules.
                    kept.append(entries.keep(tx, draft, [each.ref]))
    return kept


def _settles_plain_rule(entry: MemoryRow) -> bool:
    """True if it is in every prompt, or has been given up."""
    return bool(entry.lifetime == Lifetime.PERMANENT or entry.state != EntryState.ACTIVE)


def _is_paste(said: Said) -> bool:
    return len(said.text) > _LONGEST_TYPED or _INTRODUCES.search(said.text) is not None


def had_a_card(tx: Tx, said: Said) -> bool:
    """True if `remember` made a card in that turn: then the owner decides, or has."""
    cards = select(approvals.c.id).join(tool_calls, tool_calls.c.key == approvals.c.key)
    run_id = tx.get(messages, said.message_id).run_id
    return bool(
        tx.value(cards.where(tool_calls.c.run_id == run_id, tool_calls.c.tool == "remember"))
    )


def tell_owner(tx: Tx, kept: Iterable[Kept]) -> None:
    """Have a new rule or a replaced entry named in the next briefing."""
    for each in kept:
        entry = each.entry
        if each.replaced or (each.is_new and entry.kind == Kind.RULE):
            text = _("🧠 From our conversation I keep #{id}: {text}")
            if entry.kind == Kind.RULE:
                text = _("🧠 From our conversation I keep the standing rule #{id}: {text}")
            words = [text.format(id=entry.id, text=literal(entry.text))]
            words += [_("In place of: {text}").format(text=literal(r.text)) for r in each.replaced]
            words.append(_("If that is wrong: `/memory drop {id}`").format(id=entry.id))
            rows = (entry, *each.replaced)
            outbox.post(
                tx,
                f"learned:{entry.id}:{entry.times}",
                payloads.Kind.UNPROMPTED,
                payloads.Message(text="\n".join(words), outside=any(map(lines.is_outside, rows))),
                sources=[f"memory:{row.id}" for row in rows],
            )


def work_done(tx: Tx, rows: Iterable[RunRow]) -> str:
    calls = Counter(call for row in rows for call in run_store.receipt(tx, row.id).tools)
    listed = (f"{tool} ({outcome}{f', {n}×' * (n > 1)})" for (tool, outcome), n in calls.items())
    return f"Tools: {', '.join(listed)}." if calls else ""
