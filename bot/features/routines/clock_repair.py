"""Putting routines right after the clock was wrong."""

from dataclasses import replace
from datetime import timedelta

from bot.features.routines import register
from bot.scheduler import stamps
from bot.scheduler.clock_repair import ClockRepair
from config.core import Tx
from config.tables.routines import occurrences, routines
from guard.timekeeping import StepBack


def _reschedule(tx: Tx) -> None:
    for routine in register.present(tx):
        has_ended = not (routine.paused or routine.due_at)
        if routine.rule and (has_ended or (routine.due_at and routine.due_at > tx.now)):
            tx.update(routines, routine.id, due_at=register.next_run(tx, routine.rule))


def _undo_reschedule(tx: Tx, step: StepBack) -> None:
    left = replace(tx, now=step.left_at)
    for routine in register.active(tx, routines.c.due_at < step.left_at):
        tx.update(routines, routine.id, due_at=register.next_run(left, routine.rule))


def _undo_leap(tx: Tx, ahead: stamps.Span, length: timedelta) -> None:
    too_early = stamps.within(occurrences.c.due_at, ahead)
    tx.change(occurrences.delete().where(too_early, occurrences.c.task_id.is_(None)))
    stamps.shift(tx, occurrences.c.due_at, -length, too_early)


CLOCK_REPAIR = ClockRepair(
    keyed_by_time=[occurrences.c.due_at],
    reschedule=_reschedule,
    undo_leap=_undo_leap,
    undo_reschedule=_undo_reschedule,
)
