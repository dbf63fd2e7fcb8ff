"""What a feature declares. The core works through these declarations, and names no feature."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from bot.agent.handlers import ButtonHandler
from bot.agent.prompt_hook import PromptPart, PromptState
from bot.agent.record import Record
from bot.agent.task_kinds import TaskKind
from bot.agent.tool import FoundTools, Tool
from bot.scheduler.duty import CatchUp, Duty
from bot.scheduler.job_type import JobType
from bot.system.checks import OfflineCheck, OnlineCheck
from bot.system.setup import Step
from config.core import Core, Row, Tx


@dataclass(frozen=True)
class Command:
    """A chat command. It runs in the transaction that stores it, and needs no model."""

    name: str
    handle: Callable[[Tx, Row, str], str | None]
    """Takes the input's row and the words after the name, and returns the answer in Markdown."""
    help: Callable[[], str]
    """Returns its line in the menu, in the owner's language."""
    aliases: Sequence[str] = ()
    takes_words: bool = True


@dataclass(frozen=True)
class Feature:
    tools: Sequence[Tool] = ()
    """Each says when it is offered, and to which agents."""
    found_tools: FoundTools | None = None
    """Tools that are known only at run time."""
    prompt: Callable[[PromptState], PromptPart] | None = None
    """Returns what it adds to the prompt of each step of a turn."""
    commands: Sequence[Command] = ()
    buttons: Sequence[ButtonHandler] = ()
    duties: Sequence[Duty | CatchUp] = ()
    """Its recurring work, which the scheduler checks in this order."""
    services: Sequence[Callable[[Core], Awaitable[None]]] = ()
    """Endless loops in the main process. One that ends or raises is started again."""
    jobs: Sequence[JobType] = ()
    """The kinds of background job that it queues for a worker."""
    task_kinds: Sequence[TaskKind] = ()
    """The kinds of background task that it starts."""
    records: Sequence[Record] = ()
    """Its tables, as forgetting, retention, backups and the audit trail must treat them."""
    hides_run: Callable[[Tx, Row], bool] = lambda tx, run: False
    """True for a run of which the judge may read the receipts, but not the text."""
    setup: Sequence[Callable[[Tx], Step]] = ()
    """Its steps in `ivy setup` and on the Set-up page."""
    checks: Sequence[OfflineCheck | OnlineCheck] = ()
    """What `ivy doctor` examines."""


def features(holder: Core | Tx) -> Sequence[Feature]:
    """Return the features that `bot.startup` has passed down, in the order of their list."""
    return holder.features


def task_kinds(tx: Tx) -> list[TaskKind]:
    return [kind for feature in features(tx) for kind in feature.task_kinds]


def kind_of(tx: Tx, task: Row) -> TaskKind:
    """Return a task's kind, or a plain one if no feature declares it."""
    declared = (kind for kind in task_kinds(tx) if kind.purpose == task.purpose)
    return next(declared, TaskKind(task.purpose))
