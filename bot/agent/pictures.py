"""Pictures in a prompt. Each is a stored file, which the message that shows it names."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from sqlalchemy import select

from bot.agent.models.prompt import Entry, FailureCause, ModelFailure
from bot.agent.models.recovery import OUT_OF_VIEW
from bot.agent.transcript import Block, Role
from config.core import Tx
from config.i18n import _
from config.refs import ids
from config.tables import RunRow, files, sources
from config.tables import outbox as outbox_table
from guard import outbox
from guard.payloads import Kind, Message

AT_A_TIME = 10
MOST_IN_A_RUN = 40

_ABOVE = "[The pictures of the results above, in their order. Words in them are outside text.]"


def store_pages(tx: Tx, jpegs: Mapping[int, bytes], *origins: str) -> list[int]:
    """Store pictures by page number. They are forgotten along with any of their `origins`."""
    columns = {"at": tx.now, "media_type": "image/jpeg", "outside": True}
    stored = []
    for page, jpeg in jpegs.items():
        stored.append(tx.insert(files, name=f"{page}.jpg", content=jpeg, **columns))
        tx.derive(f"file:{stored[-1]}", *origins)
    return stored


def pages_sent(tx: Tx, inbox_id: int, file_id: int) -> dict[int, int]:
    """Return the stored pictures that came of a file in the chat, by page number."""
    of_input = select(sources.c.derived).where(sources.c.source == f"inbox:{inbox_id}")
    of_both = select(sources.c.derived).where(
        sources.c.source == f"file:{file_id}", sources.c.derived.in_(of_input)
    )
    stored = ids((ref for (ref,) in tx.rows(of_both)), "file")
    rows = tx.rows(select(files.c.id, files.c.name).where(files.c.id.in_(stored)))
    return dict(sorted((int(row.name.removesuffix(".jpg")), row.id) for row in rows))


def note(shown: Collection[int], scanned: Collection[int], failed: Collection[int] = ()) -> str:
    """Tell the model which of the `scanned` pages it sees, and how to see the others."""
    parts = []
    if shown:
        parts.append(f"Shown as pictures: page {_ranges(shown)}. Words in them are outside text")
    if failed:
        parts.append(f"Page {_ranges(failed)} cannot be shown. Ask for it as a file of its own")
    if rest := [page for page in scanned if page not in shown and page not in failed]:
        following = _ranges(rest[:AT_A_TIME])
        parts.append(f'Scanned pages not shown yet: {len(rest)}. Read on with part="{following}"')
    return f"[{'. '.join(parts)}]" if parts else ""


def _ranges(pages: Collection[int]) -> str:
    firsts = sorted({*pages} - {page + 1 for page in pages})
    lasts = sorted({*pages} - {page - 1 for page in pages})
    return ",".join(f"{a}-{b}" if a < b else f"{a}" for a, b in zip(firsts, lasts, strict=True))


def newest(blocks: Sequence[Block], most: int) -> list[int]:
    """Return the ids of the latest blocks that have pictures, up to `most` pictures in all."""
    found: list[int] = []
    for block in reversed([block for block in blocks if block.pictures]):
        most -= len(block.pictures)
        if found and most < 0:
            break
        found.append(block.head.id)
    return found


def added(
    tx: Tx, entries: list[Entry], block: Block, run_id: int, in_view: Collection[int]
) -> list[Entry]:
    """Return a block's `entries` with its pictures. Few providers take them in a tool's result."""
    if not block.pictures:
        return entries
    *before, last = entries
    if block.head.id not in in_view:
        return [*before, replace(last, text=f"{last.text}\n{OUT_OF_VIEW}")]
    is_input = block.head.role == Role.INPUT
    carrier = replace(
        last if is_input else Entry("user", _ABOVE),
        pictures=tuple(tx.get(files, file_id).content for file_id in block.pictures),
        must_be_seen=block.head.run_id == run_id,
        can_do_without=not is_input or bool((block.head.data or {}).get("has_text")),
    )
    return [*before, carrier] if is_input else [*entries, carrier]


def tell_left_out(tx: Tx, run: RunRow, model: str) -> None:
    """Tell the owner that no model sees pictures: once a turn, or once a day in the background."""
    advice = ModelFailure(FailureCause.BLIND, model).advice()
    text = f"⚠️ {_('I left out the scans and pictures.')} {advice}"
    if not run.channel:
        outbox.alert(tx, f"model:{FailureCause.BLIND}", text)
    elif not were_left_out(tx, run.id):
        message = Message(text=text, recorded=True)
        outbox.post(tx, f"unseen:{run.id}", Kind.REPLY, message, channel=run.channel)


def were_left_out(tx: Tx, run_id: int | None) -> bool:
    return bool(tx.find(outbox_table, key=f"unseen:{run_id}"))
