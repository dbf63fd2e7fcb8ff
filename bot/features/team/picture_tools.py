"""A specialist's tools for charts and pictures."""

import asyncio
from pathlib import PurePosixPath
from typing import Literal

from bot.agent.models import gateway
from bot.agent.models.prompt import FailureCause, ModelFailure
from bot.agent.tool import Agents, Call, CallOutcome, Risk, tool
from bot.features.team import folder, tasks
from bot.system import lazy
from config.errors import UserError
from config.text import storable
from guard.budget import CapReached

LONGEST_PROMPT = 4000
_SUFFIXES = {b"\x89PNG": ".png", b"\xff\xd8\xff": ".jpg", b"RIFF": ".webp"}


@tool(risk=Risk.LOCAL, agents=Agents.SPECIALIST)
async def make_chart(
    call: Call,
    path: str,
    kind: Literal["bar", "line", "pie", "scatter"],
    title: str,
    labels: list[str | int | float],
    series: list[list[float]],
    names: list[str] | None = None,
) -> None:
    """Draw a PNG. series: lists, a value per label (scatter: labels are x). names: of series."""
    path, names = folder.checked(path), [storable(name) for name in names or [] if name.strip()]
    if len(series) > 1 and not len(series) == len(names) == len(set(names)):
        raise UserError("Give each series a name of its own.")
    named = dict(zip(names or [""], series, strict=False))
    charts = await lazy.load("bot.features.team.charts")
    texts = [storable(str(label)) for label in labels]
    png, legible = await asyncio.to_thread(charts.draw, kind, storable(title), texts, named)
    _keep(call, path, png, "" if legible else " The font lacks some letters; they show as boxes.")


@tool(risk=Risk.LOCAL, needs=lambda settings: settings.image_model, agents=Agents.SPECIALIST)
async def make_image(call: Call, path: str, prompt: str) -> None:
    """Have a picture made from text alone; you cannot see it. Each one costs money."""
    path, endpoint = folder.checked(path), call.run.core.settings.painter()
    if not (endpoint and 0 < len(prompt := storable(prompt).strip()) <= LONGEST_PROMPT):
        raise UserError(f"Describe the picture in at most {LONGEST_PROMPT} characters.")
    call.tap_if_tainted(path, prompt)  # The provider reads the prompt. In a task there is no card.
    match await gateway.paint(call.run, endpoint, prompt):
        case CapReached():
            raise UserError("A picture could go over the budget. Do without, and say so.")
        case ModelFailure(FailureCause.DECLINED):
            raise UserError("The provider declined this picture.")
        case ModelFailure(trouble):
            raise UserError(f"The model in IVY_IMAGE_MODEL failed ({trouble}). Say so.")
        case bytes(content):
            _keep(call, path, content)


def _keep(call: Call, path: str, content: bytes, note: str = "") -> None:
    suffix = next((name for start, name in _SUFFIXES.items() if content.startswith(start)), None)
    if suffix is None:
        raise UserError("The model in IVY_IMAGE_MODEL sent no PNG, JPEG or WebP file. Say so.")
    path = PurePosixPath(path).with_suffix(suffix).as_posix()
    with call.run.write() as tx:
        folder.put(tx, tasks.of_run(tx, call.run.id), path, content)
        call.record(tx, CallOutcome.CHANGED, f"Saved as {path}.{note}")
