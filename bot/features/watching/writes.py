"""Taking back a change to what the owner follows."""

from guard.payloads import Write


class RestoreWatch(Write):
    action, target, needs_approval, repeatable = "restore_watch", "watching", False, True

    id: int
    hours: int | None
    """None: it was not followed."""


class RestorePrediction(Write):
    action, target, needs_approval, repeatable = "restore_prediction", "watching", False, True

    id: int
    standing: bool
