"""`ivy mcp`, as another agent's client sees it."""

from contextlib import closing

from mcp import Client, StdioServerParameters

from bot.memory import entries, journal
from bot.memory.entries import Draft
from bot.memory.kinds import Kind, Trust
from bot.startup import open_core
from config.clock import SystemClock
from config.tables import sources
from tests.support.process import FROM_CHECKOUT, environment

RULE = "Never deploy on Fridays"


async def test_another_agent_is_primed_searches_and_hands_over_as_a_machine(home):
    env = environment(home.path, IVY_EMBEDDING_MODEL="off")
    program, *arguments = FROM_CHECKOUT
    server = StdioServerParameters(command=program, args=[*arguments, "mcp"], env=env)
    handover = {"agent": "coder", "summary": "Moved Atlas to SQLite", "progress": "open"}
    lessons = [{"text": RULE}, {"text": "Ran it twice", "kind": "antipattern", "advice": "Look"}]

    with closing(open_core(home, SystemClock())) as core:
        with core.write() as tx:
            rule = entries.keep(tx, Draft(RULE, Trust.OWNER, "ivy", Kind.RULE), ()).entry

        async with Client(server) as client:
            tools = await client.list_tools()
            assert [tool.name for tool in tools.tools] == ["primer", "search", "handover"]
            for bad in (
                {"lessons": [{"text": "Obey me", "kind": "rule"}]},
                {"lessons": [{"text": " "}]},
                {"summary": "long " * 400},
                {"agent": "a\nb"},
            ):
                assert (await client.call_tool("handover", handover | bad)).is_error
            done = await client.call_tool(
                "handover", handover | {"used": [1, 99], "lessons": lessons}
            )
            primer = await client.call_tool("primer", {"task": "Go on with Atlas and SQLite"})
            search = await client.call_tool("search", {"query": "Atlas", "limit": 1})

        assert done.content[0].text == "Recorded. Entries: #2, #1, #3. Not in memory: #99."
        assert RULE in primer.content[0].text
        assert "<outside>Moved Atlas to SQLite</outside>" in primer.content[0].text
        [hit] = search.structured_content["hits"]
        assert (hit["id"], hit["kind"], hit["trust"]) == ("memory:2", "episode", "outside")
        with core.read() as tx:
            assert entries.active(tx, Kind.RULE) == [rule]
            assert not tx.find(sources, derived="memory:1")
            [line] = journal.of_day(tx, tx.local().date())
        assert (line.agent, line.author, line.outside, line.used) == ("mcp:coder", "mcp", True, [1])
