"""What a handover is written from, with each line marked as outside text or not."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import select

from bot.agent import transcript
from bot.agent.runs import MAIN_AGENT
from bot.agent.tool import NOTHING_TO_ADD, SHOWN, CallOutcome
from bot.agent.transcript import Role, Stored
from bot.memory import entries, handovers, lines, owner, supplies
from config.core import Row, Tx
from config.tables import tool_calls
from config.tables.memory import memories

_ROOM = 40_000
_LONGEST_MESSAGE = 1500
_LONGEST_CHANGE = 200
_MOST_KNOWN = 40
_DONE = "Done: "


class Line(NamedTuple):
    ref: str
    speaker: str
    text: str
    outside: bool = False

    @property
    def is_hidden_answer(self) -> bool:
        """True for an answer or a forward that only the second reading is shown."""
        return self.outside and self.speaker != _DONE


def gather(tx: Tx, turns: Sequence[Row]) -> tuple[list[Row], list[Line], list[Line]]:
    """Return the turns that fit, the entries that they touched on, and what was said in them."""
    taken: list[Row] = []
    said: list[Line] = []
    for turn in turns:
        if sum(len(line.text) for line in said) > _ROOM:
            break
        taken.append(turn)
        said += _said_in(tx, turn) if turn.agent == MAIN_AGENT else ()
        if (work := handovers.work_done(tx, [turn])) or turn.outcome != "answered":
            said.append(Line(f"run:{turn.id}", "", f"[{turn.outcome}. {work}]"))
    # Not what every turn is given: forgetting one rule would take every handover along.
    ids = supplies.entry_ids(tx, [turn.id for turn in taken], found_only=True)
    ids |= entries.made_from(tx, [line.ref for line in said])
    rows = filter(None, (tx.find(memories, id=each) for each in sorted(ids)[-_MOST_KNOWN:]))
    known = [
        Line(f"memory:{r.id}", "", lines.entry(tx, r)) for r in rows if not lines.is_outside(r)
    ]
    return taken, known, said


def _said_in(tx: Tx, turn: Row) -> Iterator[Line]:
    def line(speaker: str, row: Stored, longest: int) -> Line:
        text = lines.marked(row.text.removesuffix(SHOWN), row.outside, longest)
        return Line(f"message:{row.id}", speaker, text, row.outside)

    owners = {each.message_id: each for each in owner.said_in(tx, [turn.id])}
    changes = select(tool_calls.c.result_id).filter_by(run_id=turn.id, outcome=CallOutcome.CHANGED)
    changed = {result_id for (result_id,) in tx.rows(changes)}
    for block in transcript.of_run(tx, turn.id):
        head = block.head
        if head.role == Role.INPUT and head.outside:
            yield line("Owner passed on or replied to: ", head, _LONGEST_MESSAGE)
        if each := owners.get(head.id):
            speaker = f"Owner ({tx.local(each.at):%a %Y-%m-%d}): "
            yield Line(each.ref, speaker, lines.marked(each.text, False, _ROOM // 4))
        if head.role == Role.MODEL and head.text not in ("", NOTHING_TO_ADD):
            yield line("Ivy: ", head, _LONGEST_MESSAGE)
        yield from (line(_DONE, r, _LONGEST_CHANGE) for r in block.results if r.id in changed)
