from config.core import Core


async def watch(core: Core) -> None:
    async for _tick in core.watch():
        pass
