"""Changes to memory that go by way of a button."""

from config.i18n import _
from guard.payloads import Write

Standing = tuple[int, str, int | None]
"""An entry's id, its state, and the entry that replaced it."""


class RestoreMemories(Write):
    action, target, needs_approval, repeatable = "restore_memories", "memory", False, True
    label = staticmethod(lambda: _("Undo a change to memory"))
    reaches_out = False

    before: tuple[Standing, ...]
    after: tuple[Standing, ...]
