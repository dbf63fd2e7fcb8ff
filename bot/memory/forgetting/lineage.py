"""What has to go along with a row: its other copies, its parts, and what was made from it."""

from collections.abc import Callable, Collection, Iterator
from itertools import chain

from sqlalchemy import select

from bot.agent.transcript import Role
from bot.memory.forgetting import catalogue
from bot.memory.forgetting.catalogue import batches, having, ids, kind_of, refs_to, rows_of
from bot.memory.forgetting.writes import Forget
from bot.memory.kinds import Kind, Trust
from config.core import Tx
from config.refs import parse_ref
from config.tables import memory, messages, outbox, sources

Staying = Callable[[set[str], set[str]], Collection[str]]
"""Given the rows that were just reached and those that go already, it picks where to stop."""


def close(tx: Tx, start: Collection[str], staying: Staying = lambda new, found: ()) -> set[str]:
    """Return `start` and all that goes with it."""
    found: set[str] = set()
    new = {*start, *chain.from_iterable(answers(tx, start).items())}
    while new:
        found |= new
        new = {*parts_of(tx, new), *_copies(tx, new), *_later(tx, new), *_made(tx, new)} - found
        new.difference_update(staying(new, found))
    return found


def parts_of(tx: Tx, refs: Collection[str]) -> Iterator[str]:
    """Yield the rows that point to one of `refs` by a foreign key."""
    records = catalogue.forgettable(tx).values()
    kinds = {record.table: record.kind for record in reversed(records)}
    for table, kind in kinds.items():
        for key in table.foreign_keys:
            # A held message is not part of the digest that carries it.
            if key.column.table in kinds and key.parent is not outbox.c.carrier_id:
                rows = having(tx, key.parent, ids(refs, kinds[key.column.table]), "id")
                yield from refs_to(kind, (row.id for row in rows))


def origins(tx: Tx, refs: Collection[str]) -> set[str]:
    return {row.source for row in having(tx, sources.c.derived, refs)}


def derived(tx: Tx, refs: Collection[str]) -> set[str]:
    return {row.derived for row in having(tx, sources.c.source, refs)}


def steps(tx: Tx, run_ids: Collection[int], role: Role) -> set[str]:
    rows = having(tx, messages.c.run_id, run_ids, "id", "role")
    return refs_to("message", (row.id for row in rows if row.role == role))


def prompting(tx: Tx, refs: Collection[str]) -> set[str]:
    """Return the inputs of the runs in which these messages were written."""
    rows = rows_of(tx, refs, "message", "role", "run_id")
    return steps(tx, {row.run_id for row in rows if row.role == Role.MODEL}, Role.INPUT)


def condensed_from(tx: Tx, entries: Collection[str]) -> set[str]:
    found: set[str] = set()
    while entries:
        rows = rows_of(tx, derived(tx, entries), "memory", "id", "trust")
        entries = refs_to("memory", (row.id for row in rows if row.trust != Trust.OWNER)) - found
        found |= entries
    return found


def answers_given(tx: Tx, refs: Collection[str], *hows: str) -> set[str]:
    """Return what the model wrote in the runs that were supplied with any of `refs`."""
    rows = having(tx, memory.supplies.c.ref, refs)
    return steps(tx, {row.run_id for row in rows if row.how in hows}, Role.MODEL)


def answers(tx: Tx, refs: Collection[str]) -> dict[str, str]:
    """Return the turns' answers among `refs`: for the last step, the reply that was made of it."""
    keys = (parse_ref(row.key) for row in rows_of(tx, refs, "outbox", "key"))
    run_ids = {int(run) for name, run in keys if name == "reply" and run.isdecimal()}
    run_ids |= {row.run_id for row in rows_of(tx, refs, "message", "run_id") if row.run_id}
    sent = having(tx, outbox.c.key, (f"reply:{run_id}" for run_id in run_ids), "id")
    pairs = having(tx, sources.c.derived, refs_to("outbox", (row.id for row in sent)))
    return {
        row.source: row.derived
        for row in pairs
        if kind_of(row.source) == "message" and (row.source in refs or row.derived in refs)
    }


def results(tx: Tx, refs: Collection[str]) -> dict[str, str]:
    """Return the steps among `refs` that are a finished result, each with the row it is of."""
    found = (record.results(tx, refs) for record in catalogue.records(tx) if record.results)
    return {step: whole for each in found for step, whole in each.items()}


def requests(tx: Tx, refs: Collection[str]) -> set[str]:
    """Return what asked for the forgetting cards among `refs`."""
    asking = origins(tx, forget_cards(tx, refs))
    return asking | prompting(tx, asking)


def forget_cards(tx: Tx, refs: Collection[str]) -> set[str]:
    cards = rows_of(tx, refs, "approval", "id", "action")
    return refs_to("approval", (row.id for row in cards if row.action == Forget.action))


def _copies(tx: Tx, refs: Collection[str]) -> Iterator[str]:
    for row in rows_of(tx, refs, "message", "role", "inbox_id", "outbox_id"):
        yield from refs_to("inbox", [row.inbox_id])
        yield from refs_to("outbox", [row.outbox_id if row.role == Role.SENT else None])
    yield from refs_to("inbox", (row.edit_of for row in rows_of(tx, refs, "inbox", "edit_of")))
    yield from refs_to("inbox", (row.inbox_id for row in rows_of(tx, refs, "attachment")))
    yield from refs_to("memory", (row.memory_id for row in rows_of(tx, refs, "mention")))
    yield from requests(tx, refs)
    yield from answers(tx, refs)
    for record in catalogue.records(tx):
        yield from record.copies(tx, refs) if record.copies else ()
    yield from (ref for ref, needed in catalogue.needs(tx) if needed in refs)
    for some in batches(ids(refs, "file")):
        carrying = select(outbox.c.id).where(outbox.c.payload["file_id"].as_integer().in_(some))
        yield from refs_to("outbox", (row.id for row in tx.rows(carrying)))


def _later(tx: Tx, refs: Collection[str]) -> Iterator[str]:
    """Yield the later steps of the same runs, which were written with these in view."""
    first: dict[int, int] = {}
    for row in rows_of(tx, refs, "message", "id", "run_id"):
        if row.run_id:
            first[row.run_id] = min(row.id, first.get(row.run_id) or row.id)
    yield from refs_to("run", first)
    for row in having(tx, messages.c.run_id, first, "id", "run_id", "role"):
        if row.id > first[row.run_id] and row.role != Role.INPUT:
            yield f"message:{row.id}"


def _made(tx: Tx, refs: Collection[str]) -> Iterator[str]:
    yield from forget_cards(tx, derived(tx, refs))
    from_handovers, own = set(), catalogue.own_kinds(tx)
    for row in having(tx, sources.c.source, refs):
        if kind_of(row.derived) == "memory":
            if kind_of(row.source) == "journal":
                from_handovers.add(row.derived)
        elif kind_of(row.derived) not in own or kind_of(row.source) in (*own, "file"):
            yield row.derived
    entries = rows_of(tx, from_handovers, "memory", "id", "kind", "writer")
    # Upkeep's threads quote the handover. What a handover picked out is an entry in its own right.
    quoting = (row.id for row in entries if row.kind == Kind.EPISODE or row.writer == "upkeep")
    yield from refs_to("memory", quoting)
    yield from condensed_from(tx, [ref for ref in refs if kind_of(ref) == "memory"])
