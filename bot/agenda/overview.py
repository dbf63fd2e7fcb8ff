"""The facts of a briefing, gathered by code and readable as they are."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import select

from bot.agenda import firing, reminders
from bot.agenda.briefings import Slot
from bot.cards import board
from config.core import Row, Tx
from config.i18n import _, dollars, number
from config.tables import approvals, firings
from guard import approvals as pending
from guard import budget
from guard.approvals import Stage
from guard.text import literal

_MOST_PER_SECTION = 25


@dataclass
class Overview:
    sections: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    times: list[str] = field(default_factory=list)
    outside: bool = False

    @property
    def text(self) -> str:
        return "\n\n".join(self.sections)

    def add(self, heading: str, items: Sequence[tuple[str, Row, str]], *, numbered: bool) -> None:
        """Each item is a reference, its row and its line."""
        shown = items[:_MOST_PER_SECTION]
        lines = [f"{f'{n}.' if numbered else '-'} {item[2]}" for n, item in enumerate(shown, 1)]
        if len(items) > len(shown):
            lines.append("\n" + _("…and {count} more.").format(count=len(items) - len(shown)))
        if lines:
            self.sections.append("\n".join([f"**{heading}**", *lines]))
        self.sources += [reference for reference, _row, _line in shown]
        self.outside |= any(row.outside for _reference, row, _line in shown)


def gather(tx: Tx, slot: Slot) -> Overview:
    overview = Overview()
    midnight, tomorrow = budget.bounds(tx, "daily")
    evening = slot is Slot.EVENING
    coming = reminders.upcoming(tx, until=tomorrow + timedelta(days=evening, seconds=-1))
    overview.add(
        _("Tonight and tomorrow") if evening else _("Today"),
        [(f"commitment:{row.id}", row, _timed(tx, row, tomorrow)) for row in coming],
        numbered=True,
    )
    overview.times = [f"{tx.local(row.due_at):%H:%M}" for row in coming[:_MOST_PER_SECTION]]
    if not coming:
        nothing = (
            _("No reminders for tonight or tomorrow.") if evening else _("No reminders today.")
        )
        overview.sections.append(nothing)
    unanswered = firing.fired(
        tx, firings.c.state == "open", firings.c.due_at >= tx.now - timedelta(days=1)
    )
    overview.add(_("Not ticked off"), _occurrences(unanswered), numbered=False)
    overview.add(_("Waiting for your tap"), _cards(pending.undecided(tx)), numbered=False)
    if evening:
        ticked = firing.fired(tx, firings.c.state == "done", firings.c.settled_at >= midnight)
        done = select(approvals).where(
            approvals.c.state == Stage.DONE, approvals.c.settled_at >= midnight
        )
        overview.add(_("Done today"), _occurrences(ticked) + _cards(tx.rows(done)), numbered=False)
    overview.sections += _spending(tx, evening)
    return overview


def _timed(tx: Tx, reminder: Row, tomorrow: datetime) -> str:
    time = f"{tx.local(reminder.due_at):%H:%M}"
    if reminder.due_at >= tomorrow:
        time = _("tomorrow {time}").format(time=time)
    return f"{time} – {literal(reminder.text)}"


def _occurrences(rows: Iterable[Row]) -> list[tuple[str, Row, str]]:
    latest = {row.commitment_id: row for row in rows}
    return [(f"commitment:{key}", row, literal(row.text)) for key, row in latest.items()]


def _cards(rows: Iterable[Row]) -> list[tuple[str, Row, str]]:
    return [(f"approval:{row.id}", row, board.title(row)) for row in rows]


def _spending(tx: Tx, evening: bool) -> list[str]:
    spend, _background = budget.spent(tx, budget.bounds(tx, "daily" if evening else "monthly")[0])
    amounts = [dollars(spend.dollars)] if spend.dollars else []
    if spend.unpriced_tokens:
        amounts.append(_("{count} tokens").format(count=number(spend.unpriced_tokens)))
    text = _("Spent today: {amount}.") if evening else _("Spent this month: {amount}.")
    return [text.format(amount=" + ".join(amounts))] if amounts else []
