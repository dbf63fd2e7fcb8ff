"""The watched folder. A file that has stopped growing is stored, and a job reads it from SQL."""

import asyncio
import json
import mimetypes
import os
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from bot.agent.incoming import LARGEST_FILE
from bot.features.invoices.records import INBOX
from bot.scheduler import jobs
from bot.system import folders
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _
from config.tables import files
from config.text import header_text, storable
from guard import outbox
from guard.payloads import Kind, Message, fingerprint
from guard.text import literal

STILL_FOR = timedelta(seconds=3)

_TAKEN = "invoice_inbox"
"""Stamps of the files that lie in the inbox and have been dealt with, so that none is twice."""
_NOT_DOCUMENTS = (".part", ".partial", ".crdownload", ".download", ".tmp", ".ini", ".db", "~")


def store(tx: Tx, name: str, content: bytes) -> int:
    name = header_text(storable(name))[-150:] or "invoice"
    media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    columns = {"name": name, "media_type": media_type, "content": content, "outside": True}
    file_id: int = tx.insert(files, at=tx.now, **columns)
    return file_id


async def watch(core: Core) -> None:
    inbox = core.home.workspace / INBOX
    with suppress(OSError):
        inbox.mkdir(parents=True, exist_ok=True)
    with core.read() as tx:
        taken = set(json.loads(tx.mark(_TAKEN) or "[]"))
    since: dict[str, datetime] = {}
    async for alarm in folders.watch(core, inbox):
        try:
            present = await asyncio.to_thread(_look, inbox)
        except OSError as error:
            text = _("⚠️ I cannot look into `{path}` ({cause}). Check its permissions.")
            with core.write() as tx:
                outbox.alert(tx, _TAKEN, text.format(path=INBOX, cause=error.strerror))
            continue
        now = core.clock.now()
        since = {stamp: min(since.get(stamp, now), now) for stamp in present}
        for stamp, path in present.items():
            if stamp in taken:
                continue
            if now - since[stamp] < STILL_FOR:
                alarm.set(since[stamp] + STILL_FOR)
            else:
                taken = (taken & present.keys()) | {stamp}
                await _take(core, path, stamp, taken)


def _look(inbox: Path) -> dict[str, Path]:
    """Return the files by a stamp that changes whenever they do. Links are never followed."""
    found = {}
    with suppress(FileNotFoundError), os.scandir(inbox) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            name = entry.name.lower()
            if name.startswith((".", "~$")) or name.endswith(_NOT_DOCUMENTS):
                continue
            with suppress(FileNotFoundError):
                if entry.is_file(follow_symlinks=False):
                    status = entry.stat()
                    stamp = [entry.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
                    found[fingerprint(stamp)[:16]] = Path(entry.path)
    return found


async def _take(core: Core, path: Path, stamp: str, taken: set[str]) -> None:
    try:
        content = await asyncio.to_thread(_content, path)
    except FileNotFoundError:
        return
    except UserError as problem:
        notice = Message(text=f"🧾 **{literal(storable(path.name))}**: {problem}", outside=True)
        with core.write() as tx:
            tx.set_mark(_TAKEN, json.dumps(sorted(taken)))
            outbox.post(tx, f"{_TAKEN}:{stamp}", Kind.RESULT, notice)
        return
    with core.write() as tx:
        tx.set_mark(_TAKEN, json.dumps(sorted(taken)))
        file_id = store(tx, path.name, content)
        jobs.add(tx, f"invoice:file:{file_id}", "invoice", file_id=file_id)


def _content(path: Path) -> bytes:
    try:
        if path.stat().st_size > LARGEST_FILE:
            text = _("This file is over {limit} MB, so it stays in the inbox. Save a smaller copy.")
            raise UserError(text.format(limit=LARGEST_FILE // 10**6))
        return path.read_bytes()
    except PermissionError as error:
        raise UserError(_("I may not read this file. Check its permissions.")) from error
