"""Reading and rendering for the web server, off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from config.core import Core, Tx

T = TypeVar("T")

# Not asyncio's own threads: a turn needs those, and slow pages could occupy them all.
_THREADS = ThreadPoolExecutor(4, "rendering")


async def in_thread(core: Core, render: Callable[[Tx], T]) -> T:
    """Return what `render` makes of a read transaction, without holding up messages."""

    def read() -> T:
        with core.read() as tx:
            return render(tx)

    return await asyncio.get_running_loop().run_in_executor(_THREADS, read)
