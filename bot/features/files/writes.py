"""Writes to the workspace folder."""

from config.i18n import _
from guard.payloads import Write


class PutFile(Write):
    action, target, needs_approval, repeatable = "put_workspace_file", "workspace", False, True
    label = staticmethod(lambda: _("Change a file in the workspace"))
    reaches_out = False

    path: str
    text: str | None
    """None removes the file, which only Undo does."""
    replaces: str
    """The fingerprint of the text, or of None, that must still be there."""
    encoding: str = "utf-8"
