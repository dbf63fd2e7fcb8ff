"""Undo for what the owner asks the heartbeat to look out for."""

from guard.payloads import Write


class RemoveUrgencyRule(Write):
    action, target, needs_approval, repeatable = "remove_urgency_rule", "heartbeat", False, True

    rule_id: int


class CancelFollowup(Write):
    action, target, needs_approval, repeatable = "cancel_followup", "heartbeat", False, True

    followup_id: int
