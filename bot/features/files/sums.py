"""Tools that work out figures over a sheet, so that no model has to add."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator

from bot.agent import file_handles, toolbox, workspace
from bot.agent.cards.traces import Origin
from bot.agent.fence import as_outside
from bot.agent.outside.paging import Words
from bot.agent.tool import Agents, Call, Reading, Risk, always, tool
from bot.readers import planted
from bot.readers.contents import Document
from bot.readers.documents import cache, sums
from bot.readers.documents.columns import Condition, Term
from bot.readers.documents.values import Mark, Order
from bot.readers.mail.message import LoadedFile
from config.errors import UserError
from guard import secrets

Several = Annotated[list[str], BeforeValidator(lambda it: [it] if isinstance(it, str) else it)]

_USAGE = """Exact sum, count, average, min and max of a column in a spreadsheet or CSV; never add
rows yourself. Without column it counts rows. Columns go by header or letter. All of where must
hold: ["Amount < 0", "Payee contains rewe|aldi", "Date >= 2026-03-01", "Date = 2026-03"]. group_by:
["Payee"], ["month(Date)"]. part: a sheet, "May!5-90" or "*" for all. Give decimal or dates only
as the owner says."""


def with_usage(function: Any) -> Any:
    function.__doc__ = f"{_USAGE} {function.__doc__}"
    return function


@tool(
    risk=Risk.READ,
    offered=toolbox.with_a_file,
    origin=Origin.PASSED_ON,
    agents=Agents.CHAT | Agents.ROUTINE,
    reads_file=always,
)
@with_usage
async def sum_sheet(
    call: Call,
    file: Words,
    column: Words = "",
    where: Several | None = None,
    group_by: Several | None = None,
    part: Words = "",
    decimal: Mark | None = None,
    dates: Order | None = None,
) -> Reading:
    """file: its number, attachment id or workspace path."""
    question = parse_question(column, where, group_by, part, decimal, dates)
    document = await cache.document(call.run.core, *await _owners_file(call, file.strip()))
    return Reading(await answer(call, document, question), outside=True)


async def _owners_file(call: Call, name: str) -> LoadedFile:
    if file_handles.is_handle(call.run.core, name.lower()):
        return (await file_handles.resolve(call, name)).file
    home = call.run.core.home
    found = await asyncio.to_thread(workspace.matching, home, name)
    if len(found) != 1:
        raise UserError(
            f"{len(found)} workspace files match. Give one path, file number or attachment id."
        )
    return LoadedFile(found[0], "", await asyncio.to_thread(workspace.content, home, found[0]))


def parse_question(
    column: str,
    where: Sequence[str] | None,
    group_by: Sequence[str] | None,
    part: str,
    decimal: Mark | None,
    dates: Order | None,
) -> sums.Question:
    conditions = [Condition.of(each) for each in where or () if each.strip()]
    groups = [Term.of(each) for each in group_by or () if each.strip()]
    if sum(len(each.choices) for each in conditions) + len(groups) > 50:
        raise UserError("Give at most 50 conditions, alternatives and groups.")
    return sums.Question(Term.of(column).name, conditions, groups, part, decimal, dates)


async def answer(call: Call, document: Document, question: sums.Question) -> str:
    def work() -> str:
        text = planted.visible(document.exact or document.text)
        return sums.answer(secrets.redact(text, call.run.core.settings), question)

    return as_outside(await asyncio.to_thread(work))
