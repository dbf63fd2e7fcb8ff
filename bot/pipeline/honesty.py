"""What follows when an answer seems to claim more than is stored.

That is a guess, so the model's words always stand. It gets one step to make the missing call,
and then code adds a line that is true whether or not the guess was right.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.agent import transcript
from bot.agent.feature import features
from bot.agent.loop import Answered, Ending
from bot.agent.promises import ClaimKind, UnmetRequest
from bot.agent.tool import NOTHING_TO_ADD
from bot.agent.transcript import Role
from bot.memory import owner
from bot.pipeline import claims
from bot.pipeline.evidence import Evidence
from config.core import Tx
from config.i18n import _
from config.tables import messages

_REPAIR = (
    "[The owner gets your last answer as it stands, so do not repeat it. But no call has stored "
    "what it may claim or was asked for: {kinds}. If you meant to, make the call now. "
    f"If it was a translation, a quotation or done earlier, answer {NOTHING_TO_ADD}]"
)
_ASKS_FOR_WORDING = re.compile(
    r"(?:\w+ ){0,2}(?:translate|rephrase|proofread|übersetze?|formuliere?|how do \w+ say)\b", re.I
)
_REQUEST = re.compile(r"\b(?:(?:can|could|would) you|please|kannst|könntest|würdest|bitte)\b", re.I)


class _Gap(NamedTuple):
    kinds: list[ClaimKind]
    evidence: Evidence
    request: UnmetRequest | None

    @property
    def has_card(self) -> bool:
        return any(map(self.evidence.has_card_for, self.kinds))


def ask_for_repair(tx: Tx, run_id: int, text: str) -> bool:
    """Give the model one chance to back its words. True if it now has that chance."""
    gap = _in_turn(tx, run_id, text)
    if not gap or gap.has_card or gap.kinds == [ClaimKind.BOOKING] or _sent_back(tx, run_id):
        return False
    note = _REPAIR.format(kinds=", ".join(gap.kinds))
    # An answer written after outside text must not steer a clean step by way of this note.
    outside = transcript.of_run(tx, run_id)[-1].outside
    transcript.add(tx, run_id, Role.NOTE, note, data={"repair": True}, outside=outside)
    return True


def unless_repairing(tx: Tx, run_id: int, ending: Ending) -> Ending:
    """Return the ending, or the turn's answer if it was only the repair that broke off."""
    return ending if isinstance(ending, Answered) else _sent_back(tx, run_id, last=True) or ending


def correction(tx: Tx, run_id: int, text: str) -> str:
    """Return the line to put under a turn's answer, if it needs one."""
    if not (gap := _in_turn(tx, run_id, text)):
        return ""
    line = _("ℹ️ Just now: {facts}.").format(facts=_facts(gap.kinds, gap.evidence))
    if gap.has_card:
        return f"{line} {_('A card still waits for your tap.')}"
    return f"{line} {gap.request.advice}" if gap.request else line


def missing_from(tx: Tx, run_ids: Sequence[int], text: str, *, passive: bool) -> str:
    """Say what the runs have not done although `text` claims it. Empty if there is nothing."""
    if not (found := claims.find(text, passive=passive)):
        return ""
    evidence = Evidence(tx, run_ids)
    return _facts([claim.kind for claim in found if not evidence.backs(claim)], evidence)


def _in_turn(tx: Tx, run_id: int, text: str) -> _Gap | None:
    said = owner.said_in(tx, [run_id])
    asked = "\n".join(each.text for each in said)
    # With outside text in view, "the meeting has been moved" is a report on it.
    passive = not tx.find(messages, run_id=run_id, outside=True)
    found = [] if _ASKS_FOR_WORDING.match(asked) else claims.find(text, passive=passive)
    request = None if "?" in text else _unmet_request(tx, said)
    if not (found or request):
        return None
    evidence = Evidence(tx, [run_id])
    question = asked if "?" in asked and not _REQUEST.search(asked) else ""
    kinds = [claim.kind for claim in found if not evidence.backs(claim, question)]
    if request and (evidence.did_some(request.kind) or evidence.has_card_for(request.kind)):
        request = None
    kinds += [request.kind] if request else []
    return _Gap(list(dict.fromkeys(kinds)), evidence, request) if kinds else None


def _facts(kinds: Sequence[ClaimKind], evidence: Evidence) -> str:
    no_reminder = _("no reminder or follow-up stored or changed")
    words = {
        ClaimKind.REMINDER: no_reminder,
        ClaimKind.FOLLOW_UP: no_reminder,
        ClaimKind.CALENDAR: _("nothing changed in your calendar"),
        ClaimKind.TODO: _("no to-do stored or changed"),
        ClaimKind.MEMORY: _("nothing changed in my memory"),
        ClaimKind.MAIL: _("no mail sent"),
        ClaimKind.BOOKING: _("nothing booked, bought or published"),
    }
    facts = "; ".join(dict.fromkeys(words[kind] for kind in kinds))
    if any(map(evidence.did_some, kinds)):
        return _("{facts}, apart from what I confirmed separately").format(facts=facts)
    return facts


def _sent_back(tx: Tx, run_id: int, *, last: bool = False) -> Answered | None:
    """Return the answer that got the repair step. With `last`, only if no input came after it."""
    answer = found = None
    for step in transcript.of_run(tx, run_id):
        head = step.head
        if head.role == Role.MODEL:
            answer = Answered(head.text, head.id, step.truncated, head.outside)
        elif head.data and head.data.get("repair"):
            found = answer
        elif last and head.role == Role.INPUT:
            found = None
    return found


def _unmet_request(tx: Tx, said: Sequence[owner.Said]) -> UnmetRequest | None:
    """Return a plain request that must end in a change or a question, whatever the model says."""
    plain = (each for each in said if "?" not in each.text)
    found = (it.unmet_request(tx, each.text, each.at) for each in plain for it in features(tx))
    return next(filter(None, found), None)
