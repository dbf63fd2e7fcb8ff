"""What the reviewer is shown, and how its verdict is read."""

from typing import Annotated, Self

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from bot.agent.fence import as_outside
from bot.agent.transcript import Role
from bot.features.team import folder, reports, tasks
from config.core import Tx
from config.tables.team import TaskRow
from config.text import decoded, is_binary

_ROOM_FOR_FILES = 24_000
_MOST_RECEIPTS = 40


def _as_lines(value: object) -> list[str]:
    """Return findings as a list of texts. Models also give one string, null, or objects."""
    items = value if isinstance(value, list) else [value]
    texts = (
        " ".join(map(str, it.values())) if isinstance(it, dict) else str(it or "") for it in items
    )
    return [text.strip()[:2000] for text in texts if text.strip()][:20]


class Verdict(BaseModel):
    passed: bool = Field(validation_alias=AliasChoices("passed", "pass"))
    findings: Annotated[list[str], BeforeValidator(_as_lines)] = []
    lesson: str | None = None

    @model_validator(mode="after")
    def _a_rejection_has_reasons(self) -> Self:
        if not (self.passed or self.findings):
            raise ValueError("no findings")
        return self


def material(tx: Tx, task: TaskRow, report: str) -> str:
    steps = tasks.steps_of(tx, task)
    told = [step.head.text for step in steps if step.head.role == Role.INPUT]
    receipts = [
        f"{call.name}({call.arguments[:200]}) -> {_ends(result.text)}"
        for step in steps
        for call, result in zip(step.calls, step.results, strict=False)
    ]
    blocks = [
        *told,
        f"# The answer under review\n{as_outside(reports.split_report(report)[0])}",
        "# Receipts\n" + as_outside("\n".join(receipts[-_MOST_RECEIPTS:]) or "No tool was called."),
    ]
    room = _ROOM_FOR_FILES
    for row in folder.made(tx, task)[:_MOST_RECEIPTS]:
        full = None if is_binary(row.content) else decoded(row.content)
        text = (full or "")[:room]
        room, whole = room - len(text), text == full
        label = f"# A file of {len(row.content)} bytes{'' if whole else ', not shown in full'}"
        blocks.append(f"{label}\n{as_outside(f'{row.path}:{chr(10)}{text}')}")
    return "\n\n".join(blocks)


def _ends(text: str) -> str:
    return text if len(text) <= 700 else f"{text[:450]} … {text[-250:]}"
