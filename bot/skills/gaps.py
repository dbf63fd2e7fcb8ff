"""Missing abilities and recurring jobs."""

from config.core import Row, Tx


def note_job(tx: Tx, task: Row) -> None:
    """Called in the transaction in which Ivy delegates a task."""
