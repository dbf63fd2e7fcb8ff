"""Documents, which say much else and so are not forgotten for a mention unless they are ticked."""

from collections.abc import Collection
from pathlib import PurePosixPath

from sqlalchemy import func, select

from bot.agent.transcript import Role
from bot.memory.forgetting import catalogue, kept, lineage, words
from bot.memory.forgetting.catalogue import batches, having, ids, kind_of, refs_to, rows_of
from bot.memory.forgetting.words import Phrase
from config.core import Tx
from config.tables import attachments, files, messages

EXCERPT = 100
"""Characters that a card shows of a text. A text file no longer than this is seen whole."""

_LONG_MESSAGE = 2000


def among(tx: Tx, refs: Collection[str], phrases: Collection[Phrase]) -> set[str]:
    """Return the files and attachments among `refs` that are documents, unless they are named."""
    file_ids = {*ids(refs, "file"), *(row.file_id for row in rows_of(tx, refs, "attachment"))}
    attached = having(tx, attachments.c.file_id, file_ids - {None})
    # Pictures and voice notes are part of their message.
    file_ids -= {None, *(row.file_id for row in attached if row.spoken)}
    about = select(files.c.id, files.c.name, files.c.media_type, func.length(files.c.content))
    # The rest of a tool's result is a working note, unless the owner was handed it.
    about = about.where((files.c.name != kept.TOOL_RESULT) | kept.is_owners_file(tx))
    found = {
        file_id
        for some in batches(file_ids)
        for file_id, name, media_type, size in tx.rows(about.where(files.c.id.in_(some)))
        if not media_type.startswith("image/")
        and (size > EXCERPT or not media_type.startswith("text/"))
        and not _is_named(name, phrases)
    }
    parts = (row.id for row in attached if row.file_id in found)
    return refs_to("file", found) | refs_to("attachment", parts)


def long_texts(tx: Tx, refs: Collection[str], phrases: Collection[Phrase]) -> set[str]:
    """Return the pasted or imported texts among `refs`, and long results and their files."""
    reports = long_results(tx, refs)
    deliveries = {ref for ref in lineage.derived(tx, reports) if kind_of(ref) == "outbox"}
    pasted = {
        f"{kind}:{row.id}"
        for kind in ("inbox", "passage")
        for row in rows_of(tx, refs, kind, "id", "text")
        if len(row.text) > _LONG_MESSAGE
    }
    long_files = {
        f"{kind}:{row_id}"
        for kind, record in catalogue.forgettable(tx).items()
        if record.file
        for row_id, name, content in rows_of(tx, refs, kind, "id", *record.file)
        if len(content or b"") > EXCERPT and not _is_named(name, phrases)
    }
    return {*pasted, *reports, *deliveries.intersection(refs), *long_files}


def long_results(tx: Tx, refs: Collection[str]) -> set[str]:
    rows = rows_of(tx, lineage.results(tx, refs), "message", "id", "text")
    return refs_to("message", (row.id for row in rows if len(row.text) > _LONG_MESSAGE))


def shown_in(tx: Tx, refs: Collection[str], documents: Collection[str]) -> set[str]:
    """Return the steps among `refs` in which the model was given one of `documents`."""
    inputs = {row.inbox_id for row in rows_of(tx, documents, "attachment", "inbox_id")}
    inputs.update(ids(documents, "inbox"))
    steps = rows_of(tx, refs, "message", "id", "inbox_id")
    sent = having(tx, messages.c.outbox_id, ids(documents, "outbox"), "id", "role")
    shown = refs_to("message", (row.id for row in steps if row.inbox_id in inputs))
    return shown | refs_to("message", (row.id for row in sent if row.role == Role.SENT))


def _is_named(path: str, phrases: Collection[Phrase]) -> bool:
    """True if a phrase is the file's whole name: "Bill" is not that of "water bill.pdf"."""
    stem, whole = Phrase.of(PurePosixPath(path).stem), words.fold(path)
    return any(it.is_in(whole) and stem.is_in(" ".join(it.words)) for it in phrases)
