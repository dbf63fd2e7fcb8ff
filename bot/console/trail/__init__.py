"""The audit trail for people: what its references name, and how one thing led to another."""
