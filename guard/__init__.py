"""What limits Ivy: the outbox and its rules, approvals, the budget and the audit. Internal."""
