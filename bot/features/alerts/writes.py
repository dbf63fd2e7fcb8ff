"""Undo for what the owner asks the heartbeat to look out for."""

from config.i18n import _
from guard.payloads import Write


class RemoveUrgencyRule(Write):
    action, target, needs_approval, repeatable = "remove_urgency_rule", "heartbeat", False, True
    label = staticmethod(lambda: _("Remove a rule on what is urgent"))
    reaches_out = False

    rule_id: int


class CancelFollowup(Write):
    action, target, needs_approval, repeatable = "cancel_followup", "heartbeat", False, True
    label = staticmethod(lambda: _("Cancel a follow-up"))
    reaches_out = False

    followup_id: int
