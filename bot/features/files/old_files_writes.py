"""Deleting files and results that have outlasted retention."""

from config.i18n import _
from guard.payloads import Described


class DeleteOldFiles(Described):
    action, target, needs_approval, repeatable = "delete_old_files", "retention", True, True
    label = staticmethod(lambda: _("Delete old files"))
    reaches_out = False

    refs: tuple[str, ...]
    """Exactly those that the card lists, as `file:3` or `task:5`."""
    more: bool = False
    """Further ones did not fit on the card."""
