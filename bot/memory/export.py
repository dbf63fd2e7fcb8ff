"""Memory as Markdown files."""

from pathlib import Path

from config.core import Tx


def write(tx: Tx) -> Path:
    """Write the export afresh, and return its folder."""
    return tx.home.path / "memory"


def refresh(tx: Tx) -> None:
    """If there is an export, write it afresh, leaving no file of what memory no longer holds."""
