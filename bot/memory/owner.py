"""What counts as the owner's word."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import bindparam, select

from bot.agent.transcript import Role
from config.core import Tx
from config.tables import attachments, inbox, messages

_APPROVED_CALL = "approved_call"
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\d\.)\s+|\n+")
_SHORTEST_QUOTE = 6
_KIND = select(inbox.c.kind).join(messages).where(messages.c.id == bindparam("message"))
_SAID = (
    select(messages.c.id, messages.c.at, inbox.c.text, attachments.c.spoken, attachments.c.text)
    .select_from(messages.join(inbox).outerjoin(attachments))
    .where(messages.c.run_id.in_(bindparam("runs", expanding=True)), messages.c.role == Role.INPUT)
    .where(inbox.c.outside.is_(False), inbox.c.kind != _APPROVED_CALL)
    .order_by(messages.c.id)
)


@dataclass(frozen=True)
class Said:
    """Words that the owner typed or spoke: no file, forward or quoted message."""

    message_id: int
    at: datetime
    text: str

    @property
    def ref(self) -> str:
        return f"message:{self.message_id}"

    @property
    def sentences(self) -> list[str]:
        return [*filter(None, map(str.strip, _SENTENCE_END.split(self.text)))]


def said_in(tx: Tx, run_ids: Sequence[int]) -> list[Said]:
    rows = tx.rows(_SAID, runs=list(run_ids))
    return [
        Said(message_id, at, "\n".join(filter(None, (typed, spoken and heard))))
        for message_id, at, typed, spoken, heard in rows
    ]


def is_tap(tx: Tx, message_id: int) -> bool:
    """True for the input that code writes when the owner approves a call."""
    return any(row.kind == _APPROVED_CALL for row in tx.rows(_KIND, message=message_id))


def find_quote(said: Sequence[Said], quote: str) -> Said | None:
    """Return the whole sentences in which `quote` stands, so that no "not" before it is lost."""
    if len(wanted := _bare(quote)) < _SHORTEST_QUOTE:
        return None
    for each in reversed(said):
        sentences = [sentence for sentence in each.sentences if _bare(sentence)]
        bare = [_bare(sentence) for sentence in sentences]
        if (start := f" {' '.join(bare)} ".find(f" {wanted} ")) < 0:
            continue
        covered, offset = [], 0
        for sentence, words in zip(sentences, bare, strict=True):
            if offset < start + len(wanted) and start < offset + len(words):
                covered.append(sentence)
            offset += len(words) + 1
        return Said(each.message_id, each.at, " ".join(covered))
    return None


def _bare(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
