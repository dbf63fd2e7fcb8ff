"""A card as the model is told of it: what the owner sees, less the model's own long texts."""

import json
from contextlib import suppress

from bot.agent.cards import board, traces
from bot.agent.cards.proposal import Choice
from bot.agent.fence import as_outside
from bot.agent.tool import Call, call_key
from config.core import Tx
from config.tables import ApprovalRow, approvals, messages
from guard.text import literal

_WORTH_LEAVING_OUT = 60
_LONGEST = 3000


def card(tx: Tx, call: Call, approval: ApprovalRow) -> str:
    text = board.text(tx, approval)
    for written in sorted(_long_arguments(tx, call), key=len, reverse=True):
        for form in (written, literal(written), json.dumps(written, ensure_ascii=False)[1:-1]):
            text = text.replace(form, "[the text from your call; the owner sees it in full]", 1)
    if len(text) > _LONGEST:  # The warnings come last.
        text = f"{text[: _LONGEST // 2]}\n[…]\n{text[-_LONGEST // 2 :]}"
    text = as_outside(text) if approval.outside else text
    choices = board.choices(tx, approval)
    if Choice.APPROVE in choices and _follows_a_card(tx, call):
        return f"Card {approval.id} waits too:\n{text}"
    lacking = "" if Choice.APPROVE in choices else " None of them sends it."
    return (
        f"Card {approval.id} waits for the owner's tap. Nothing has happened yet. It reads:\n"
        f"{text}\nButtons: {', '.join(choices.values())}.{lacking}"
    )


def _follows_a_card(tx: Tx, call: Call) -> bool:
    return bool(call.index and tx.find(approvals, key=call_key(call.message_id, call.index - 1)))


def _long_arguments(tx: Tx, call: Call) -> list[str]:
    """Return the long texts in the step's calls of this tool, which may share a card."""
    texts: list[str] = []
    for each in (tx.get(messages, call.message_id).data or {}).get("calls", ()):
        if each["name"] == call.tool:
            with suppress(ValueError, RecursionError):
                texts += traces.strings_in(json.loads(each["arguments"]))
    tidied = dict.fromkeys("\n".join(text.strip().splitlines()) for text in texts)
    return [text for text in tidied if len(text) >= _WORTH_LEAVING_OUT and len(text.split()) > 1]
