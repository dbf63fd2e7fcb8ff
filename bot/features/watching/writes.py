"""Taking back a change to what the owner follows."""

from config.i18n import _
from guard.payloads import Write


class RestoreWatch(Write):
    action, target, needs_approval, repeatable = "restore_watch", "watching", False, True
    label = staticmethod(lambda: _("Undo a change to a watch"))
    reaches_out = False

    id: int
    hours: int | None
    """None: it was not followed."""


class RestorePrediction(Write):
    action, target, needs_approval, repeatable = "restore_prediction", "watching", False, True
    label = staticmethod(lambda: _("Undo a change to a prediction"))
    reaches_out = False

    id: int
    standing: bool
