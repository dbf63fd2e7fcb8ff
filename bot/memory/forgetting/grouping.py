"""Rows as the things that the owner knows: a message with its copies, a task with its files."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from bot.agent.incoming import InputKind
from bot.agent.transcript import Role
from bot.features.team.tasks import Purpose
from bot.memory.forgetting import lineage
from bot.memory.forgetting.catalogue import having, ids, is_own, kind_of, rows_of
from config.core import Tx
from config.tables import attachments, runs, sources
from config.tables.team import tasks
from guard.payloads import Message

NOTES = "notes"
"""Steps of transcripts, summaries and the like, which make one item together."""
TASK_NOTES = "task_notes"
"""The steps of a task that is under way, and cannot go on without them."""
RESULT = "result"
"""What a task has delivered, with the message that brought it."""
REQUEST = "request"

_PARTS = {
    "part": ("outbox", "outbox_id"),
    "mention": ("memory", "memory_id"),
    "firing": ("commitment", "commitment_id"),
    "earlier_wording": ("commitment", "id"),
    "review": ("task", "task_id"),
    "task_file": ("task", "task_id"),
}
_NEVER_ALONE = ("message", "run", "summary", "part", "mention", "firing", "review", "job")
_NO_WORDS = (InputKind.TAP, InputKind.LABEL, InputKind.APPROVED_CALL, InputKind.ACCEPTED_FINDING)


def group(tx: Tx, refs: Collection[str], request: Collection[str] = ()) -> dict[str, set[str]]:
    """Return `refs` under the reference of the thing that each is part of."""
    parents = dict.fromkeys(_requests(tx, refs, request), REQUEST)
    for ref, parent in _candidates(tx, refs):
        if parent in refs or kind_of(parent) in (NOTES, TASK_NOTES, RESULT):
            parents.setdefault(ref, parent)
    groups = defaultdict(set)
    for ref in refs:
        chain = [ref]
        while chain[-1] in parents and parents[chain[-1]] not in chain:
            chain.append(parents[chain[-1]])
        groups[NOTES if kind_of(chain[-1]) in _NEVER_ALONE else chain[-1]].add(ref)
    return groups


def _requests(tx: Tx, refs: Collection[str], request: Collection[str]) -> set[str]:
    """This one, and earlier ones whose cards quote the same things."""
    cards, asking = lineage.forget_cards(tx, refs), {*request, *lineage.requests(tx, refs)}
    inputs = {f"inbox:{row.inbox_id}" for row in rows_of(tx, asking, "message", "inbox_id")}
    return cards | asking | inputs | lineage.derived(tx, cards)


def _candidates(tx: Tx, refs: Collection[str]) -> Iterator[tuple[str, str]]:
    """Rows with what they may be part of, the closest first."""
    for kind, (whole, column) in _PARTS.items():
        for row in rows_of(tx, refs, kind, *{"id", column}):
            yield f"{kind}:{row.id}", f"{whole}:{getattr(row, column)}"
    yield from _of_steps(tx, refs)
    yield from _of_results(tx, refs)
    yield from _of_attachments(tx, refs)
    yield from _of_pages(tx, refs)
    yield from _of_output(tx, refs)
    for row in rows_of(tx, refs, "inbox", "id", "kind"):
        if row.kind in _NO_WORDS:
            yield f"inbox:{row.id}", NOTES


def _of_steps(tx: Tx, refs: Collection[str]) -> Iterator[tuple[str, str]]:
    yield from lineage.answers(tx, refs).items()
    steps = rows_of(tx, refs, "message", "id", "role", "run_id", "inbox_id", "outbox_id")
    its_runs = having(tx, runs.c.id, {row.run_id for row in steps if row.run_id}, "id", "task_id")
    task_of = {run.id: run.task_id for run in its_runs if run.task_id}
    its_tasks = having(tx, tasks.c.id, set(task_of.values()), "id", "ended_at")
    under_way = {task.id for task in its_tasks if not task.ended_at}
    for row in steps:
        ref = f"message:{row.id}"
        yield ref, f"outbox:{row.outbox_id}" if row.role == Role.SENT else f"inbox:{row.inbox_id}"
        if task_id := task_of.get(row.run_id):
            yield ref, f"task:{task_id}"
            if task_id in under_way:
                yield ref, f"{TASK_NOTES}:{task_id}"


def _of_results(tx: Tx, refs: Collection[str]) -> Iterator[tuple[str, str]]:
    """A routine's result is shown as the message that it became."""
    results = lineage.results(tx, refs)
    sent = {row.key: row.id for row in rows_of(tx, refs, "outbox", "id", "key")}
    for report, task in results.items():
        if task.purpose != Purpose.ROUTINE:
            yield report, f"{RESULT}:{task.id}"
            if closing := sent.get(f"task:{task.id}:closed"):
                yield f"outbox:{closing}", report


def _of_attachments(tx: Tx, refs: Collection[str]) -> Iterator[tuple[str, str]]:
    for row in having(tx, attachments.c.file_id, ids(refs, "file")):
        yield f"file:{row.picture_id}", f"file:{row.file_id}"
        if row.spoken:
            yield f"file:{row.file_id}", f"inbox:{row.inbox_id}"
    for row in rows_of(tx, refs, "attachment", "id", "file_id", "inbox_id"):
        yield f"attachment:{row.id}", f"file:{row.file_id}"
        yield f"attachment:{row.id}", f"inbox:{row.inbox_id}"
        yield f"attachment:{row.id}", NOTES


def _of_pages(tx: Tx, refs: Collection[str]) -> Iterator[tuple[str, str]]:
    """The picture of a page is part of its file, or else of the result that showed it."""
    rows = rows_of(tx, refs, "file", "id", "media_type")
    jpegs = {f"file:{row.id}" for row in rows if row.media_type == "image/jpeg"}
    origins = having(tx, sources.c.derived, jpegs)
    yield from ((row.derived, row.source) for row in origins if kind_of(row.source) == "file")
    steps = rows_of(tx, {row.source for row in origins}, "message", "id", "data")
    for step in steps:
        for picture in (step.data or {}).get("pictures", ()):
            yield f"file:{picture}", f"message:{step.id}"


def _of_output(tx: Tx, refs: Collection[str]) -> Iterator[tuple[str, str]]:
    """A card, a confirmation or a write is part of the thing that it is about."""
    rows = rows_of(tx, refs, "outbox", "id", "action", "subject", "payload")
    writes = {f"outbox:{row.id}" for row in rows if row.action != Message.action}
    asides = {f"outbox:{row.id}" for row in rows if row.payload.get("aside")}
    about_one = {f"outbox:{row.id}" for row in rows if row.subject}
    changes = {ref for ref in refs if kind_of(ref) == "change"}
    for row in having(tx, sources.c.derived, writes | asides | about_one | changes):
        if is_own(row.source) or row.derived in asides:
            yield row.derived, row.source
    for row in having(tx, sources.c.derived, {ref for ref in refs if kind_of(ref) == "file"}):
        if kind_of(row.source) == "approval":
            yield row.derived, row.source
    yield from ((ref, NOTES) for ref in writes | asides)
