"""A skill, server or agent in quarantine cannot be used. Only the owner applies or lifts one."""

from collections.abc import Iterator, Sequence

from sqlalchemy import select

from bot.system.checks import Finding, Installation, warning
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.refs import parse_ref
from config.tables.oversight import QuarantineRow, quarantines
from config.tables.team import TaskRow
from guard import audit
from guard.text import literal

_ALL = select(quarantines).order_by(quarantines.c.id)


def every(tx: Tx) -> Sequence[QuarantineRow]:
    return tx.rows(_ALL)


def names(tx: Tx, kind: str) -> set[str]:
    subjects = (parse_ref(row.subject) for row in every(tx))
    return {subject.name for subject in subjects if subject.kind == kind}


def refuse(tx: Tx, subject: str) -> None:
    if row := tx.find(quarantines, subject=subject):
        raise UserError(line(row))


def apply(tx: Tx, subject: str, task: TaskRow) -> None:
    tx.change(quarantines.delete().filter_by(subject=subject))
    tx.insert(quarantines, at=tx.now, subject=subject, task_id=task.id)
    audit.record(tx, "owner", "quarantined", subject)


def lift(tx: Tx, task_id: int) -> bool:
    if row := tx.find(quarantines, task_id=task_id):
        tx.change(quarantines.delete().filter_by(id=row.id))
        audit.record(tx, "owner", "quarantine_lifted", row.subject)
    return row is not None


def line(row: QuarantineRow) -> str:
    text = _("🔒 {subject} is in quarantine. `/tasks lift {id}` lifts it.")
    return text.format(subject=literal(in_words(row.subject)), id=row.task_id)


def in_words(subject: str) -> str:
    kind, name = parse_ref(subject)
    kinds = {"agent": _("Agent {name}"), "skill": _("Skill {name}"), "server": _("Server {name}")}
    return kinds[kind].format(name=name)


def findings(installation: Installation, kind: str) -> Iterator[Finding]:
    """Yield a warning for `ivy doctor` for each thing of this kind that is in quarantine."""
    if not installation.is_readable:
        return
    with installation.read() as tx:
        rows = every(tx)
    for row in rows:
        if parse_ref(row.subject).kind == kind:
            yield warning(
                _("{subject} is in quarantine.").format(subject=in_words(row.subject)),
                _("If you trust it again, send me `/tasks lift {id}`.").format(id=row.task_id),
            )
