"""Keeping an answer that is too long to show as a file, so that it can be read on."""

from bot.features.mcp import sanitising
from bot.memory.forgetting.kept import TOOL_RESULT
from config.core import Tx
from config.tables import files

KEPT = 1_000_000
"""In characters."""


def keep(tx: Tx, text: str, source: str) -> int:
    """Return the id of a file with the text, which is forgotten together with its `source`."""
    content = sanitising.bounded(text, tx.settings, KEPT).encode()
    columns = {"name": TOOL_RESULT, "media_type": "text/plain", "outside": True}
    file_id: int = tx.insert(files, at=tx.now, content=content, **columns)
    tx.derive(f"file:{file_id}", source)
    return file_id
