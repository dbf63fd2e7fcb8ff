"""What the writers to folders on this machine share."""

import asyncio
from collections.abc import Callable

from config.errors import UserError
from config.i18n import _
from guard.outcomes import Attempt, Failed


async def attempt(work: Callable[[], Attempt], *, refused: str) -> Attempt:
    """Runs `work` in a thread. A UserError fails it with the cause `refused`."""
    try:
        return await asyncio.to_thread(work)
    except UserError as problem:
        return Failed(refused, str(problem))
    except OSError as error:
        advice = _("I cannot write there ({cause}). Check the folder, its rights and the disk.")
        return Failed("not_writable", advice.format(cause=error.strerror))


def changed_meanwhile() -> Failed:
    return Failed("changed_meanwhile", _("The file has changed since, so I left it alone."))
