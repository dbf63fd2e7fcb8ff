"""Following the skills folder."""

from config.core import Core


async def keep_up(core: Core) -> None:
    async for _tick in core.watch():
        pass
