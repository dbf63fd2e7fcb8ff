from config.core import Core


async def keep_backing_up(core: Core) -> None:
    async for _tick in core.watch():
        pass
