"""Ivy's tools. Each description is paid for on every call, so most come on demand."""

from collections.abc import Sequence

from bot.agent import effort
from bot.agent.loop import Offer
from bot.agent.tool import Tool
from bot.agent.transcript import Block
from bot.features.alerts import tools as attention
from bot.features.calendar import tools as calendar
from bot.features.files import sums, workspace_tools
from bot.features.files import tools as files
from bot.features.invoices import tools as invoices
from bot.features.mail import draft_tools
from bot.features.mail import tools as mail
from bot.features.mcp import tools as mcp
from bot.features.oversight import tools as staffing
from bot.features.reminders import tools as reminders
from bot.features.routines import tools as routines
from bot.features.routines.night import tools as night
from bot.features.skills import tools as skills
from bot.features.team import agents
from bot.features.team import tools as team
from bot.features.todos import tools as todos
from bot.features.watching import tools as watch
from bot.features.web import tools as web
from bot.memory import tools as memory
from bot.memory.forgetting import tools as forget
from config import tables
from config.core import Row, Tx

TOOLS = (
    reminders.set_reminder,
    draft_tools.draft_email,
    effort.think_harder,
    team.delegate,
    todos.add_todo,
    todos.set_priorities,
    *memory.TOOLS,
    *mail.TOOLS,
    *calendar.TOOLS,
    *web.TOOLS,
)
# Of no use before the owner has made a first reminder or to-do.
_FOR_ROWS = {
    tables.commitments: (
        reminders.change_reminder,
        reminders.cancel_reminder,
        reminders.list_reminders,
    ),
    tables.todos: (todos.close_todo, todos.list_todos),
}
RARE_TOOLS = (
    draft_tools.propose_profile,
    forget.forget,
    files.read_attachment,
    files.give_file,
    *workspace_tools.TOOLS,
    *invoices.TOOLS,
    *skills.RARE_TOOLS,
    *staffing.RARE_TOOLS,
    *night.RARE_TOOLS,
    *routines.RARE_TOOLS,
    *watch.RARE_TOOLS,
    *attention.RARE_TOOLS,
)

_DELEGATING = (
    "- Use the cheapest that will do: tool, skill, specialist. Keep for yourself people, "
    "priorities and decisions across fields. Specialists: {roster}."
)


def on_demand(tx: Tx) -> Sequence[Tool]:
    for_rows = (tool for tools in _FOR_ROWS.values() for tool in tools)
    own = (*for_rows, effort.more_tools, *RARE_TOOLS, sums.sum_sheet, team.answer_task)
    return (*own, *skills.every_tool(tx), *mcp.every_tool(tx))


def offer(tx: Tx, in_view: Sequence[Block], open_tasks: Sequence[Row]) -> Offer:
    roster = agents.roster(tx.home)
    wants_more = any(_calls_for_more(block) for block in in_view if block.head.data)
    for_files = [sums.sum_sheet, *([] if wants_more else [files.read_attachment])]
    offers = (
        *(Offer(tools) for table, tools in _FOR_ROWS.items() if tx.find(table)),
        Offer(RARE_TOOLS if wants_more else [effort.more_tools]),
        Offer(for_files if any(map(_has_file, in_view)) else ()),
        Offer(
            [team.answer_task] if any(task.question for task in open_tasks) else (),
            roster and _DELEGATING.format(roster=roster),
        ),
        skills.offer(tx, in_view),
        mcp.offer(tx, in_view),
    )
    notes = "".join(f"\n{each.note}" for each in offers if each.note)
    return Offer([tool for each in offers for tool in each.tools], notes)


def for_clean_step(tx: Tx, offered: Offer, own: Sequence[Block]) -> list[Tool]:
    """Return the offered tools that hold no outside text, and those of MCP servers that read."""
    return [*(tool for tool in offered.tools if not tool.outside), *mcp.for_clean_step(tx, own)]


def _has_file(block: Block) -> bool:
    """True if a file came with it, or it lists or reads one."""
    readers = (
        files.read_attachment,
        workspace_tools.list_files,
        workspace_tools.read_files,
        sums.sum_sheet,
    )
    return bool(block.head.data and block.head.data.get("attached")) or any(
        call.name in (tool.name for tool in readers)
        or (call.name == mail.read_mail.name and mail.names_attachment(call.values))
        for call in block.calls
    )


def _calls_for_more(block: Block) -> bool:
    """It holds for as long as the block is in view, so the cached prefix seldom changes."""
    attached = block.head.data and block.head.data.get("attached")
    return bool(attached or any(call.name == effort.more_tools.name for call in block.calls))
