"""The outside sources of a briefing, asked side by side. One that fails is named."""

import asyncio
import logging
from collections.abc import Awaitable
from dataclasses import dataclass, field

from bot.agent.sections import Section
from bot.features.calendar import briefing as calendar
from bot.features.mail import briefing as mail
from bot.features.web import feeds
from config.core import Core
from config.errors import UserError
from config.i18n import _

log = logging.getLogger(__name__)

_SECONDS = 90


@dataclass
class Gathered:
    calendar: list[Section] = field(default_factory=list)
    mail: list[Section] = field(default_factory=list)
    feeds: list[Section] = field(default_factory=list)


async def gather(core: Core, *, evening: bool) -> Gathered:
    named = {_("Calendar"): calendar, _("Mail"): mail, _("Feeds"): feeds}
    asking = (
        _ask(name, source.for_briefing(core, evening=evening)) for name, source in named.items()
    )
    return Gathered(*await asyncio.gather(*asking))


async def _ask(name: str, sections: Awaitable[list[Section]]) -> list[Section]:
    try:
        async with asyncio.timeout(_SECONDS):
            return await sections
    except UserError as problem:
        cause = str(problem)
    except TimeoutError:
        cause = _("The server did not answer in time.")
    except Exception:
        log.exception("a source of the briefing broke")
        cause = _("Reading this went wrong on my side. The details are in my log.")
    return [Section(name, [_("⚠️ I could not check this. {cause}").format(cause=cause)])]
