"""How one kind of background task differs from another. Features declare them."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field

from config.core import Core, Tx
from config.tables import InboxRow
from config.tables.team import TaskRow
from guard.payloads import Button, Message


@dataclass(frozen=True)
class Fault:
    """Something that code has found wrong with a task's work."""

    text: str
    """For the specialist and, if it remains, for the owner."""
    mistake: str
    """The same in general words, which become a lesson together with `advice`."""
    advice: str


@dataclass(frozen=True)
class TaskKind:
    """Its hooks take the task's row. They may run on a worker that has no home folder."""

    purpose: str
    """Its name, which is stored with each task."""
    awaited: bool = False
    """The owner is waiting for it, and is told if a model's outage holds it up."""
    keeps_result: bool = False
    """Its result is a deliverable, which /files lists and retention spares."""
    is_message: bool = False
    """Its result is forgotten like any other message, and not as a task's."""
    teaches: bool = True
    """Its failure becomes a lesson for its agent."""
    over_budget: Callable[[], str] | None = None
    """Returns the sentence that names its budget, if the agent's file does not set that."""
    check: Callable[[Core, TaskRow, str], Awaitable[Sequence[Fault]]] | None = None
    """Checks the work, before any review."""
    ask: Callable[[Tx, TaskRow, str, Message, Sequence[str]], None] | None = None
    """Posts its question, given a key, the usual message and its sources."""
    deliver: Callable[[Tx, TaskRow, Message], None] | None = None
    """Runs once as it ends, in place of posting the usual closing message."""
    suggest: Callable[[Tx, TaskRow], None] | None = None
    """Sees each task that Ivy delegates, and may offer one of this kind as well."""
    buttons: Callable[[TaskRow], tuple[Button, ...]] = lambda task: ()
    """Returns the buttons under `/tasks NUMBER`."""
    verbs: Mapping[str, Callable[[Tx, InboxRow, int], str]] = field(default_factory=dict)
    """Handlers of `/tasks VERB NUMBER`. Each takes the input's row and returns the answer."""
