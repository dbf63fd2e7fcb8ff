"""An owner who asks for calendar tools in chat."""

import re


class Owner:
    def __init__(self, ivy, model):
        self._ivy, self._model = ivy, model

    async def asks(self, tool, **arguments):
        """The last message that the call brings about."""
        self._model.will_call(tool, **arguments)
        self._model.will_say("[done]")
        return (await self._ivy.say("About my calendar") or [None])[-1]

    async def moves(self, day, **times):
        """Move the first event of that day, as the owner's words ask."""
        move = {"id": await self.id_on(day), **times}
        self._model.clean.will_call("change_event", **move)
        return await self.asks("change_event", **move)

    async def result(self, tool, **arguments):
        await self.asks(tool, **arguments)
        return self._model.requests[-1]["messages"][-1]["content"]

    async def agenda(self, start="2026-10-23", end="2026-11-30"):
        listed = await self.result("list_events", start=start, end=end)
        return re.findall(r"^\[\S+\] (.*?)(?: \|.*)?$", listed, re.MULTILINE)

    async def id_on(self, day):
        return re.search(r"\[(\d{8}-\w+)\]", await self.result("list_events", start=day))[1]
