"""Memory entries, where each came from, and correcting them."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select

from bot.admin.console import params, routes
from bot.admin.console.routes import Form, Query
from bot.admin.console.trail import links, things
from bot.memory import display, entries, journal, ratings, views
from bot.memory.forgetting import catalogue
from bot.memory.kinds import EntryState, Kind
from bot.memory.search import finding
from config.core import Tx
from config.refs import parse_ref
from config.tables import runs
from config.tables.memory import JournalRow, MemoryRow, memories, supplies
from config.tables.memory import journal as journal_table

_MOST_HITS = 100
_FEW = 5


def _memory(tx: Tx, query: Query) -> dict[str, Any]:
    text, kind = params.search_in(query), query.get("kind", "")
    wanted = [memories.c.kind == kind] if kind in list(Kind) else []
    if not query.get("all"):
        wanted.append(memories.c.state == EntryState.ACTIVE)
    listed = select(memories).where(*wanted)
    hits = finding.by_words(tx, finding.Query(text, _MOST_HITS, apart=True)) if text else []
    if text:
        places = {hit.ref: place for place, hit in enumerate(hits)}
        found = tx.rows(listed.where(memories.c.id.in_(catalogue.ids(places, "memory"))))
        rows: Sequence[MemoryRow] = sorted(found, key=lambda row: places[f"memory:{row.id}"])
        before = None
    else:
        rows, before = params.newest(tx, listed, query)
    counts = views.per_kind(tx)
    return {
        "entries": rows,
        "said": [hit for hit in hits if parse_ref(hit.ref).kind != "memory"][: 2 * _FEW],
        "before": before,
        "kinds": [(each.value, display.heading(each), counts.get(each, 0)) for each in Kind],
        "label": display.label,
        "longest": params.LONGEST_SEARCH,
        "judge": ratings.agreement(tx),
        "standing": ratings.judge_standing(tx),
        "handovers": [
            (line, ratings.by_owner(tx, f"journal:{line.id}"), ratings.buttons(line.id))
            for line in _latest_handovers(tx)
        ],
    }


def _latest_handovers(tx: Tx) -> list[JournalRow]:
    """Return the latest handovers that a model wrote, which the judge rates too."""
    written = select(journal_table).filter_by(kind=journal.Line.HANDOVER, author=journal.MODEL)
    return list(tx.rows(written.order_by(journal_table.c.id.desc()).limit(3)))


def _entry(tx: Tx, query: Query) -> dict[str, Any]:
    entry = entries.by_id(tx, params.number_in(query))
    ref = f"memory:{entry.id}"
    causes = (each for each in links.causes(tx, ref) if not each.startswith(("run:", "job:")))
    given = select(runs).join_from(supplies, runs).where(supplies.c.ref == ref)
    latest = tx.rows(given.order_by(supplies.c.id.desc()).limit(_FEW))
    return {
        "entry": entry,
        "label": display.label,
        "particulars": [(name, value) for name, value in views.particulars(tx, entry) if value],
        "origins": [things.describe(tx, each) for each in causes][: 2 * _FEW],
        "newer": list(entries.successors(tx, entry))[::-1],
        "older": entries.history(tx, entry),
        "linked": views.linked(tx, entry),
        "given_to": [things.describe(tx, f"run:{n}") for n in dict.fromkeys(r.id for r in latest)],
        "longest": entries.LONGEST,
    }


async def _correct(form: Form) -> None:
    entry_id = params.number_in(form)
    before = _successor(form, entry_id)
    await form.say(f"/memory correct {entry_id} {form['text']}")
    after, is_repeat = _successor(form, entry_id), not form.notice.answers
    if after and (after != before or is_repeat):
        form.back = f"entry?id={after}"
    else:
        form.notice.is_problem, form.notice.typed = True, form.fields


def _successor(form: Form, entry_id: int) -> int | None:
    with form.core.read() as tx:
        entry = tx.find(memories, id=entry_id)
    return entry.replaced_by if entry else None


ROUTES = [
    routes.page("memory", _memory),
    routes.page("entry", _entry, section="memory"),
    routes.action("entry", _correct),
]
