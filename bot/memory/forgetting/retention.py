"""Old messages and transcripts go."""

from config.core import Core


async def keep_pruning(core: Core) -> None:
    async for _tick in core.watch():
        pass
