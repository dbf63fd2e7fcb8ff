"""What is searched, and keeping it up to date."""

from collections.abc import Collection

from config.core import Core, Row, Tx


def add_entry(tx: Tx, entry: Row) -> None:
    """Index a row of `memories`, in place of what was indexed for it."""


def remove(tx: Tx, refs: Collection[str]) -> None:
    """Take out everything held for these references, vectors included."""


def purge(tx: Tx) -> None:
    """Rewrite the full-text index without the words of removed rows."""


async def keep_up(core: Core) -> None:
    """Index new messages, and embed whatever has no vector of the present model."""
    async for _change in core.watch():
        pass
