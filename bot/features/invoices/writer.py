"""The invoice folders as an outside writer. Nothing is overwritten, and no only copy deleted."""

import asyncio
import os
from contextlib import suppress
from itertools import count
from pathlib import Path

from bot.features.invoices import due, records
from bot.features.invoices.records import INBOX, RETURNED, FileInvoice, UnfileInvoice, safe
from config import disk
from config.core import Core
from config.i18n import _
from config.tables import FileRow, InvoiceRow, files, invoices
from guard import outbox
from guard.outcomes import Accepted, Attempt, Failed
from guard.payloads import Kind, Message, Write


class InvoiceWriter:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._workspace = core.home.workspace

    async def perform(self, write: Write) -> Attempt:
        assert isinstance(write, FileInvoice | UnfileInvoice)
        with self._core.read() as tx:
            if not (invoice := tx.find(invoices, id=write.invoice_id)):
                return Accepted()  # Undone just before a crash.
            file = tx.get(files, invoice.file_id)
        assert invoice.path
        copy = self._workspace / invoice.path
        try:
            if isinstance(write, FileInvoice):
                return await asyncio.to_thread(self._file, invoice, copy, file.content)
            self._forget(invoice, await asyncio.to_thread(self._unfile, invoice, copy, file))
        except OSError as error:
            advice = _("I cannot write in `workspace/invoices` ({cause}). Fix that and try again.")
            return Failed("cannot_write", advice.format(cause=error.strerror))
        return Accepted()

    def _file(self, invoice: InvoiceRow, copy: Path, content: bytes) -> Attempt:
        if not _place(copy, content):
            return Failed("name_taken", _("Another file has just taken that name. Try again."))
        if invoice.from_inbox:
            for path in (self._workspace / INBOX).glob("*"):
                with suppress(OSError):  # It is filed all the same.
                    if _holds(path, content):
                        path.unlink()
        return Accepted()

    def _unfile(self, invoice: InvoiceRow, copy: Path, file: FileRow) -> list[Path]:
        """Remove the filed copy. Returns where an inbox original or edited copy was put."""
        kept = []
        if invoice.from_inbox:
            kept.append(self._put_aside(Path(file.name).stem, copy.suffix, file.content))
        if copy.is_file() and not _holds(copy, file.content):
            kept.append(self._put_aside(copy.stem, copy.suffix, copy.read_bytes()))
        copy.unlink(missing_ok=True)
        return kept

    def _put_aside(self, stem: str, suffix: str, content: bytes) -> Path:
        """Save a file in `RETURNED`. From the inbox it would be filed again."""
        names = (Path(RETURNED, f"{safe(stem)}{f'_{n}' * (n > 1)}{suffix}") for n in count(1))
        return next(name for name in names if _place(self._workspace / name, content))

    def _forget(self, invoice: InvoiceRow, kept: list[Path]) -> None:
        with self._core.write() as tx:
            told = [_("I cancelled its reminder.")] if due.cancel_reminder(tx, invoice) else []
            records.drop(tx, invoice)
            if kept:
                paths = ", ".join(f"`{path}`" for path in kept)
                told.append(_("I kept the file as {paths}.").format(paths=paths))
            if told:
                message = Message(text=" ".join(told), outside=bool(kept))
                key, sources = f"invoice:{invoice.id}:kept", [f"file:{invoice.file_id}"]
                outbox.post(tx, key, Kind.REPLY, message, sources=sources)


def _place(path: Path, content: bytes) -> bool:
    """Write the whole file or none of it. False if the name belongs to another file."""
    if os.path.lexists(path):
        return _holds(path, content)
    path.parent.mkdir(parents=True, exist_ok=True)
    with disk.drafted(path.with_name(f".{path.name}.part"), content) as draft:
        if os.path.lexists(path):
            return False
        draft.rename(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        with suppress(OSError):  # Network drives may refuse this.
            os.fsync(folder)  # The new name must be on the disk before the old one goes.
    finally:
        os.close(folder)
    return True


def _holds(path: Path, content: bytes) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    return path.stat().st_size == len(content) and path.read_bytes() == content


WRITERS = {"invoices": InvoiceWriter}
