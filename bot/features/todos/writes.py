"""Taking back a change to the to-do list."""

from config.i18n import _
from guard.payloads import Write

Standing = tuple[int, str, int | None]
"""A to-do's id, state and rank."""


class RestoreTodos(Write):
    action, target, needs_approval, repeatable = "restore_todos", "todos", False, True
    label = staticmethod(lambda: _("Undo a change to the to-dos"))
    reaches_out = False

    before: tuple[Standing, ...]
    after: tuple[Standing, ...]
