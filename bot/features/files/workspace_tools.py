"""Tools for the files in the workspace. Anyone may have written those, a model included."""

import asyncio
import re
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from bot.agent import actions, workspace
from bot.agent.cards.traces import Origin
from bot.agent.fence import PAGE, as_outside
from bot.agent.handles import Handle
from bot.agent.outside import paging
from bot.agent.outside.paging import Wanted, Words, page_of, view_of
from bot.agent.outside.rewriting import refuse_lost_secret, with_brackets
from bot.agent.promises import ClaimKind
from bot.agent.tool import Agents, Call, Reading, Risk, always, tool
from bot.features.files.sums import sum_sheet
from bot.features.files.writes import PutFile
from bot.readers import plain, planted
from bot.readers.contents import scanned_pages
from bot.readers.documents import cache
from bot.readers.plain import as_saved, rewritten
from config.errors import UserError
from config.i18n import _
from config.text import storable
from guard.payloads import fingerprint
from guard.text import literal, verbatim

MOST_LISTED = 200
MOST_READ = 50
LONGEST_TEXT = 100_000


@tool(risk=Risk.READ, topic="files", reads_file=always)
async def list_files(call: Call, glob: str = "") -> Reading:
    """List workspace files."""
    names = await asyncio.to_thread(workspace.matching, call.run.core.home, glob)
    if not names:
        return Reading("No file in the workspace matches.", outside=False)
    more = len(names) - MOST_LISTED
    note = f"\n{more} more; narrow the glob." if more > 0 else ""
    return Reading(as_outside(storable("\n".join(names[:MOST_LISTED]))) + note, outside=True)


@tool(
    risk=Risk.READ,
    topic="files",
    agents=Agents.CHAT | Agents.ROUTINE,
    reads_file=always,
    origin=Origin.WORKSPACE,
)
async def read_files(
    call: Call, paths: list[str], page: int = 1, find: Words = "", part: Words = ""
) -> Reading:
    """Read workspace files; globs work. find searches them; part reads pages or rows: "20-30"."""
    home, turns, wanted = call.run.core.home, asyncio.Semaphore(2), Wanted(page, find, part)
    if not 1 <= len(paths) <= MOST_READ:
        raise UserError(f"Give 1 to {MOST_READ} paths or globs.")
    found = {path: await asyncio.to_thread(workspace.matching, home, path) for path in paths}
    names = list(dict.fromkeys(name for some in found.values() for name in some))
    if not 1 <= len(names) <= MOST_READ:
        raise UserError(f"{len(names)} files match, and I read 1 to {MOST_READ}. See list_files.")

    missing = [f"=== {path} ===\n[No such file.]" for path, some in found.items() if not some]
    if len(names) == 1 and not missing:
        text, content = await _load(call, names[0])
        reading = await view_of(
            call,
            text,
            wanted if content else Wanted(),
            title=storable(f"=== {names[0]} ===\n"),
            summing=sum_sheet.name,
            size=2 * PAGE,
        )
        return await paging.with_pictures(call, reading, content)

    async def section(name: str) -> tuple[str, bytes, str]:
        async with turns:
            text, content = await _load(call, name)
            if content:
                text = await _share(call, text, wanted, len(names))
            return storable(name), content if scanned_pages(text) else b"", storable(text)

    sections = await asyncio.gather(*map(section, names))
    texts = [*missing, *(f"=== {name} ===\n{text}" for name, _content, text in sections)]
    whole = storable("\n\n".join(texts))
    if wanted.is_selective:
        reading = page_of(call, whole, 1, len(whole))
    else:
        reading = await asyncio.to_thread(page_of, call, whole, page, 2 * PAGE)
    return await paging.with_pictures_of(call, reading, _in_view(reading, sections))


async def _load(call: Call, name: str) -> tuple[str, bytes]:
    """Return a file's text and content, or why it has no text and no content."""
    try:
        content = await asyncio.to_thread(workspace.content, call.run.core.home, name)
        if not content.strip():
            return "[Empty.]", b""
        if name.lower().endswith(workspace.TEXT_TYPES):  # Needs no parser, so no process either.
            return (await asyncio.to_thread(plain.read, content)).text, content
        return (await cache.document(call.run.core, name, "", content)).text, content
    except UserError as problem:
        return f"[Not read: {problem}]", b""


async def _share(call: Call, text: str, wanted: Wanted, files: int) -> str:
    """Return what is shown of one file among several. A long one would bury those after it."""
    if not wanted.is_selective and len(text) <= LONGEST_TEXT:
        return text
    own = wanted if wanted.is_selective else Wanted()
    try:
        view = await view_of(call, text, own, summing=sum_sheet.name, shared_by=files, as_is=True)
    except UserError as problem:
        return f"[{problem}]"
    return planted.visible(view.text) + "\n[Read this file alone for the rest.]" * (
        not own.is_selective
    )


def _in_view(
    reading: Reading, sections: list[tuple[str, bytes, str]]
) -> list[tuple[str, bytes, str]]:
    """Return the files with scanned pages, each with as much of its text as `reading` has."""
    lead, *rest = re.split(r"(?m)^=== (.*) ===$", reading.text)
    shown = dict(zip(rest[::2], rest[1::2], strict=True))
    # A page may begin in the middle of a file.
    earlier = list(takewhile(lambda section: section[0] not in shown, sections))
    ending = lead.partition("<outside>\n")[2].removesuffix("\n</outside>").strip()
    shown |= {name: ending for name, _content, text in earlier if ending in text}
    return [
        (name, content, shown[name]) for name, content, _ in sections if content and name in shown
    ]


@tool(risk=Risk.LOCAL, topic="files", proves=[ClaimKind.TODO])
async def write_file(call: Call, path: str, text: str) -> Reading | None:
    """Save a workspace text file, whole."""
    target = workspace.writable(call.run.core.home, path)
    if not text.strip() or len(text) > LONGEST_TEXT:
        raise UserError(f"Give the file's whole text, 1 to {LONGEST_TEXT} characters.")
    before, encoding = await asyncio.to_thread(workspace.present_text, target)
    refuse_lost_secret(call, text, before)
    text = with_brackets(storable(text), before)
    if target.suffix.lower() == ".csv":
        text = workspace.without_formulas(text)
    saved, new_encoding = text, encoding
    if before is not None:
        saved, new_encoding = as_saved(rewritten(text, before.encode(encoding))) or (text, "utf-8")
    if before == saved:
        return Reading("The file holds exactly this text already.", outside=False)
    name = literal(path)
    if before is None:
        done = _("📄 Saved {name} in the workspace.")
    else:
        old, new = (set(each.removeprefix("\ufeff").splitlines()) for each in (before, text))
        if not old <= new:  # Adding lines loses nothing.
            _guard_rewriting(call, path, text)
        done = _("📄 Replaced {name} in the workspace.")
    await actions.perform(
        replace(call, tainted=True) if call.stands_for else call,  # It may have kept the name.
        PutFile(path=path, text=saved, encoding=new_encoding, replaces=fingerprint(before)),
        done=done.format(name=name),
        undo=PutFile(path=path, text=before, encoding=encoding, replaces=fingerprint(saved)),
    )
    return None


def _guard_rewriting(call: Call, path: str, text: str) -> None:
    """Ask for a tap if the call is tainted. The name is trusted if the owner used a word of it."""
    with call.run.core.read() as tx:
        is_named = bool(Handle("", str(Path(path).with_suffix(""))).line(call.owners_words(tx)))
    home = call.run.core.home
    kept = ["text", "path"] if is_named else ["text"]
    call.tap_if_tainted(
        _("📄 Replace {name} with this?").format(name=literal(path)),
        verbatim(text),
        same=lambda other: (
            other.path == path or (is_named and not workspace.matching(home, other.path))
        ),
        keep=kept,
        may_quote=kept,
    )
