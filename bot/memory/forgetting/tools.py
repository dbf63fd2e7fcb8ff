"""The tool that asks to forget."""

from dataclasses import replace

from bot.agent import actions
from bot.agent.promises import ClaimKind
from bot.agent.tool import Call, Risk, tool
from bot.memory.forgetting import lineage, reading, request
from bot.memory.forgetting.writes import Forget
from config.core import Tx


@tool(risk=Risk.OUTWARD, topic="forgetting", proves=[ClaimKind.MEMORY])
async def forget(call: Call, query: str) -> None:
    """Erase something from memory and history, after the owner's tap. query: an entry as "#12",
    or the few words that all stand in it."""

    def search(tx: Tx) -> tuple[Forget, bool]:
        asking = {call.source, *lineage.prompting(tx, [call.source])}
        return request.prepare(tx, query, asking, call.key, call.channel)

    write, outside = await reading.in_thread(call.run.core, search)
    with call.run.write() as tx:
        actions.propose(tx, replace(call, tainted=call.tainted or outside), write)
