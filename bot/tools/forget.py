"""The tool that asks to forget."""

from dataclasses import replace

from bot.agent import actions
from bot.agent.tool import Call, Risk, tool
from bot.memory.forgetting import lineage, request


@tool(risk=Risk.LOCAL)
async def forget(call: Call, query: str) -> None:
    """Erase something from memory and history, after the owner's tap. query: an entry as "#12",
    or the few words that all stand in it."""
    with call.run.write() as tx:
        asking = {call.source, *lineage.prompting(tx, [call.source])}
        write, outside = request.prepare(tx, query, asking, call.key, call.channel)
        actions.propose(tx, replace(call, tainted=call.tainted or outside), write)
