"""A run's steps as stored messages, and stored messages as a prompt."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import bindparam, select

from bot.agent.models.prompt import Completion, Entry, ToolCall
from config.core import AnyRow, Tx
from config.tables import messages, runs


class Role(StrEnum):
    INPUT = "input"
    """The owner's words or, for a background run, its material."""
    MODEL = "model"
    RESULT = "result"
    NOTE = "note"
    """From Ivy's code to the model."""
    SENT = "sent"
    """From Ivy's code to the owner."""


class StoredMessage(NamedTuple):
    """A row of `messages`. Every turn walks hundreds, and a tuple is several times quicker."""

    id: int
    at: datetime
    role: str
    text: str
    outside: bool
    data: dict[str, Any] | None
    run_id: int | None
    parent_id: int | None
    outbox_id: int | None
    inbox_id: int | None


ROWS = select(*(messages.columns[name] for name in StoredMessage._fields))
FRAMING = 32
"""What a message costs beyond its text, in characters."""

_FENCED = re.compile("<outside>.*?</outside>", re.DOTALL)
_OF_RUN = ROWS.where(messages.c.run_id == bindparam("run")).order_by(messages.c.id)


@dataclass(slots=True)
class Block:
    """A message with the results of its tool calls. History is only ever cut between blocks."""

    head: StoredMessage
    calls: tuple[ToolCall, ...]
    results: list[StoredMessage]

    @property
    def size(self) -> int:
        size = len(self.head.text) + FRAMING
        for call in self.calls:
            size += len(call.arguments) + FRAMING
        for result in self.results:
            size += len(result.text) + FRAMING
        return size

    @property
    def pictures(self) -> Sequence[int]:
        """The stored files that the message or its results show."""
        rows = (self.head, *self.results)
        return [each for row in rows if row.data for each in row.data.get("pictures", ())]

    @property
    def truncated(self) -> bool:
        """The model's answer ended at the output limit."""
        return bool(self.head.data and self.head.data.get("truncated"))

    @property
    def is_clean_step(self) -> bool:
        """It belongs to the symmetry test, and is no part of the conversation."""
        return bool(self.head.data and self.head.data.get("clean"))

    @property
    def is_answered(self) -> bool:
        return len(self.results) >= len(self.calls)

    @property
    def outside(self) -> bool:
        return self.head.outside or any(result.outside for result in self.results)

    def entries(self, run_id: int) -> list[Entry]:
        if self.head.role != Role.MODEL:
            return [Entry("user", self.head.text)]
        if not self.calls:
            return [Entry("assistant", self.head.text)] if self.head.text else []
        reasoning, earlier = (self.head.data or {}).get("reasoning"), self.head.run_id != run_id
        texts = [result.text for result in self.results]
        texts += ["Not carried out: the turn was stopped."] * (len(self.calls) - len(texts))
        return [
            Entry(
                "assistant", self.head.text, self.calls, reasoning=reasoning, of_earlier_run=earlier
            ),
            *(Entry("tool", t, answers=c.id) for c, t in zip(self.calls, texts, strict=True)),
        ]


def add(tx: Tx, run_id: int, role: Role, text: str, **columns: object) -> int:
    if "in_chat" not in columns:
        columns["in_chat"] = tx.get(runs, run_id).channel is not None
    columns.setdefault("at", tx.now)
    message_id: int = tx.insert(messages, run_id=run_id, role=role, text=text, **columns)
    return message_id


def add_completion(
    tx: Tx, run_id: int, completion: Completion, *, outside: bool, **marks: bool
) -> None:
    data = {
        "calls": [asdict(call) for call in completion.calls],
        "reasoning": completion.reasoning,
        "truncated": completion.truncated,
    }
    data = {name: value for name, value in (data | marks).items() if value}
    aside = {"in_chat": False} if marks.get("clean") else {}
    add(tx, run_id, Role.MODEL, completion.text, data=data or None, outside=outside, **aside)


def of_run(tx: Tx, run_id: int) -> list[Block]:
    return [block for block in blocks(tx.rows(_OF_RUN, run=run_id)) if not block.is_clean_step]


def clean_steps(tx: Tx, steps: Sequence[Block]) -> list[Block]:
    """Return the clean steps that have been taken on the latest input among `steps`."""
    latest = max(step.head for step in steps if step.head.role == Role.INPUT)
    every = blocks(tx.rows(_OF_RUN, run=latest.run_id))
    return [block for block in every if block.is_clean_step and block.head.id > latest.id]


def without_outside(given: StoredMessage, instead: str) -> str:
    """Return an input without its outside text. Only in the owner's is all of that fenced."""
    if not given.outside:
        return given.text
    return _FENCED.sub(instead, given.text) if given.inbox_id else instead


def blocks(rows: Iterable[AnyRow]) -> list[Block]:
    """Group rows, oldest first. A result whose call is not among them is left out."""
    found: dict[int, Block] = {}
    for row in map(StoredMessage._make, rows):
        if row.role != Role.RESULT:
            calls = [ToolCall(**call) for call in row.data.get("calls", ())] if row.data else ()
            found[row.id] = Block(row, tuple(calls), [])
        elif row.parent_id in found:
            found[row.parent_id].results.append(row)
    return list(found.values())


def newest(history: Sequence[Block], characters: int) -> Sequence[Block]:
    """Return the longest ending of `history` that fits."""
    start = len(history)
    while start and (characters := characters - history[start - 1].size) >= 0:
        start -= 1
    return history[start:]


def stamp(tx: Tx, at: datetime) -> str:
    """Return a time as a prompt shows it."""
    return f"{tx.local(at):%a %Y-%m-%d %H:%M}"
