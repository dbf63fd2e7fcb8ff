"""What memory gives a run at its start."""

from dataclasses import dataclass

from config.core import Core


@dataclass(frozen=True)
class Primer:
    text: str
    refs: tuple[str, ...]
    outside: bool


async def for_other_agent(core: Core, task: str) -> Primer:
    """Rules, the last handover, the gist, and what fits `task`."""
    return Primer("", (), False)
