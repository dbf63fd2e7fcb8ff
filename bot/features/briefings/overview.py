"""The facts of a briefing, gathered by code and readable as they are."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import select

from bot.agent.cards import board
from bot.agent.cards.proposal import RunTool
from bot.agent.sections import Section
from bot.features.briefings.briefings import Slot
from bot.features.reminders import firing, reminders
from bot.features.team import commands as team
from bot.features.team import tasks
from bot.features.todos import todos
from config.core import Row, Tx
from config.i18n import _, dollars, number
from config.tables import approvals, changes, firings
from guard import approvals as pending
from guard import budget
from guard.approvals import Stage
from guard.payloads import payload_of
from guard.text import literal

_MOST_PER_SECTION = 25
_PROPOSED = 3
_LINGERING = timedelta(days=7)

Item = tuple[str, Row, str]
"""A reference, its row and its line."""


@dataclass
class Overview:
    sections: list[Section] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n\n".join(section.text for section in self.sections)

    def add(
        self, heading: str, items: Sequence[Item], *, numbered: bool = False, empty: str = ""
    ) -> None:
        shown, rest = items[:_MOST_PER_SECTION], items[_MOST_PER_SECTION:]
        section = Section(
            heading,
            [line for _reference, _row, line in shown],
            more=_("…and {count} more.").format(count=len(rest)) if rest else "",
            numbered=numbered,
            outside=any(row.outside for _reference, row, _line in shown),
            empty=empty,
        )
        if section.text:
            self.sections.append(section)
        self.sources += [reference for reference, _row, _line in shown]


def gather(
    tx: Tx,
    slot: Slot,
    calendar: Sequence[Section] = (),
    mail: Sequence[Section] = (),
    feeds: Sequence[Section] = (),
) -> Overview:
    overview, evening = Overview(), slot is Slot.EVENING
    overview.sections += calendar
    _add_due(tx, overview, evening)
    overview.sections += mail
    unanswered = firings.c.state == "open", firings.c.due_at >= tx.now - timedelta(days=1)
    overview.add(_("Not ticked off"), _occurrences(firing.fired(tx, *unanswered)))
    overview.add(_("Waiting for your tap"), _cards(pending.undecided(tx)))
    overview.add(_("With the team"), _tasks(tx))
    if evening:
        _add_review(tx, overview)
    else:
        overview.add(_("Priorities"), _todos(todos.priorities(tx)), numbered=True)
    overview.sections += feeds
    overview.add(_("Spending"), (), empty=_spending(tx, evening))
    return overview


def _add_due(tx: Tx, overview: Overview, evening: bool) -> None:
    _midnight, tomorrow = budget.bounds(tx, "daily")
    coming = reminders.upcoming(tx, until=tomorrow + timedelta(days=evening, seconds=-1))
    items = [(f"commitment:{row.id}", row, _timed(tx, row, tomorrow)) for row in coming]
    heading = _("Reminders for tonight and tomorrow") if evening else _("Today's reminders")
    nothing = _("No reminders for tonight or tomorrow.") if evening else _("No reminders today.")
    overview.add(heading, items, numbered=True, empty=nothing)


def _add_review(tx: Tx, overview: Overview) -> None:
    midnight, _tomorrow = budget.bounds(tx, "daily")
    ticked = firing.fired(tx, firings.c.state == "done", firings.c.settled_at >= midnight)
    approved = select(approvals).where(
        approvals.c.state == Stage.DONE,
        approvals.c.settled_at >= midnight,
        approvals.c.action != RunTool.action,
    )
    changed = select(changes).where(changes.c.state == "done", changes.c.at >= midnight)
    # Changes to the to-do list are no results; ticking one off is listed as such.
    results = [row for row in tx.rows(changed) if (row.undo or {}).get("action") != "restore_todos"]
    done = [
        *_todos(todos.done_since(tx, midnight)),
        *_occurrences(ticked),
        *_cards(tx.rows(approved)),
        *((f"change:{row.id}", row, row.text.partition("\n")[0]) for row in results),
    ]
    overview.add(_("Done today"), done)
    # What is left of the priorities, filled up with what has waited longest.
    still_open = todos.open_ones(tx)
    proposed, rest = still_open[:_PROPOSED], still_open[_PROPOSED:]
    lingering = [row for row in rest if tx.now - row.created_at > _LINGERING]
    overview.add(_("Still open"), _todos(row for row in rest if row not in lingering))
    overview.add(_("To take up or drop: open for over a week"), _todos(lingering))
    overview.add(_("Proposed priorities for tomorrow"), _todos(proposed), numbered=True)


def _timed(tx: Tx, reminder: Row, tomorrow: datetime) -> str:
    time = f"{tx.local(reminder.due_at):%H:%M}"
    if reminder.due_at >= tomorrow:
        time = _("tomorrow {time}").format(time=time)
    return f"{time} – {literal(reminder.text)}"


def _occurrences(rows: Iterable[Row]) -> list[Item]:
    latest = {row.commitment_id: row for row in rows}
    return [(f"commitment:{key}", row, literal(row.text)) for key, row in latest.items()]


def _cards(rows: Iterable[Row]) -> list[Item]:
    return [(f"approval:{row.id}", row, _card_line(row)) for row in rows]


def _card_line(approval: Row) -> str:
    """The title of a call that awaits its tap may be a bare question: "Remember this?"."""
    call = payload_of(approval)
    about = call.details.partition("\n")[0] if isinstance(call, RunTool) else ""
    if about.startswith("```"):  # A quoted block, which only the card itself shows.
        about = ""
    return f"{board.summary(approval)} {about}".strip()


def _tasks(tx: Tx) -> list[Item]:
    return [(f"task:{row.id}", row, team.line(tx, row)) for row in tasks.open_ones(tx)]


def _todos(rows: Iterable[Row]) -> list[Item]:
    return [(f"todo:{row.id}", row, todos.line(row)) for row in rows]


def _spending(tx: Tx, evening: bool) -> str:
    spend, _background = budget.spent(tx, budget.bounds(tx, "daily" if evening else "monthly")[0])
    amounts = [dollars(spend.dollars)] if spend.dollars else []
    if spend.unpriced_tokens:
        amounts.append(_("{count} tokens").format(count=number(spend.unpriced_tokens)))
    text = _("Spent today: {amount}.") if evening else _("Spent this month: {amount}.")
    return text.format(amount=" + ".join(amounts)) if amounts else ""
