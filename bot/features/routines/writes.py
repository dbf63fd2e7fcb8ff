"""Writes to the folder of routines."""

from config.i18n import _
from guard.payloads import Write


class PutRoutine(Write):
    action, target, needs_approval, repeatable = "put_routine", "routines", False, True
    label = staticmethod(lambda: _("Change a routine"))
    reaches_out = False

    file: str
    text: str | None
    """None removes the file."""
    replaces: str
    """The fingerprint of the text, or of None, that must still be there."""
