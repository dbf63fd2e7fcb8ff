"""Cards for tool calls that need the owner's tap. A step's calls of one tool share a card."""

from dataclasses import replace

from bot.agent import actions, transcript
from bot.agent.cards.proposal import RunTool
from bot.agent.runs import Run
from bot.agent.tool import Call, NeedsTap
from bot.agent.transcript import Block, Role
from config.core import Tx
from config.i18n import _
from config.tables import runs


def put_aside(tx: Tx, call: Call, needed: NeedsTap, arguments: str) -> None:
    """Hold the call's place among the results until its step is over."""
    card = {"title": needed.title, "details": needed.details, "arguments": arguments}
    data = {"card": card, "stands_for": call.stands_for}
    columns = {"parent_id": call.message_id, "outside": call.tainted, "data": data}
    transcript.add(tx, call.run.id, Role.RESULT, "Not carried out.", **columns)


def waiting_in(step: Block) -> list[int]:
    return [index for index, each in enumerate(step.results) if "card" in (each.data or {})]


def show(run: Run, step: Block) -> None:
    """Show the cards for the calls that this step has put aside."""
    by_tool: dict[str, list[int]] = {}
    for index in waiting_in(step):
        by_tool.setdefault(step.calls[index].name, []).append(index)
    with run.write() as tx:
        for indexes in by_tool.values():
            _show_one(tx, run, step, indexes)


def _show_one(tx: Tx, run: Run, step: Block, indexes: list[int]) -> None:
    channel, tool = tx.get(runs, run.id).channel, step.calls[indexes[0]].name
    results = [step.results[index] for index in indexes]
    stored = [result.data or {} for result in results]
    tainted = any(result.outside for result in results)
    step_call = Call(run, channel, tool, step.head.id, 0, tainted)
    first, *others = (
        replace(step_call, index=index, result_id=result.id, stands_for=data["stands_for"])
        for index, result, data in zip(indexes, results, stored, strict=True)
    )
    cards = [data["card"] for data in stored]
    title, details = _wording(cards)
    write = RunTool(
        title=title,
        details=details,
        key=first.key,
        channel=channel,
        tool=tool,
        arguments=cards[0]["arguments"],
        more=tuple(card["arguments"] for card in cards[1:]),
        asked_at=first.asked_at(tx),
    )
    actions.propose(tx, first, write)
    for call in others:
        call.shown(tx, "It waits for the tap on the same card.")


def _wording(cards: list[dict[str, str]]) -> tuple[str, str]:
    if len(cards) == 1:
        return cards[0]["title"], cards[0]["details"]
    parts = (f"{card['title']}\n{card['details']}".strip() for card in cards)
    return _("One tap decides on all {count}:").format(count=len(cards)), "\n\n".join(parts)
