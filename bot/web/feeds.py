from bot.agenda.sections import Section
from config.core import Core


async def for_briefing(core: Core, *, evening: bool) -> list[Section]:
    return []
