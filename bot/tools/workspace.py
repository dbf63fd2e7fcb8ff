"""Tools for the files in the workspace. Anyone may have written those, a model included."""

import asyncio
from dataclasses import replace
from pathlib import Path

from bot import workspace
from bot.agent import actions
from bot.agent.handles import Handle
from bot.agent.tool import Call, Reading, Risk, Tool, tool
from bot.media import plain, reading
from bot.pipeline.wording import PAGE, as_outside
from bot.tools.paging import page_of
from bot.tools.rewriting import refuse_lost_secret, with_brackets
from config.errors import Problem
from config.home import Home
from config.i18n import _
from config.text import storable
from guard.payloads import fingerprint
from guard.text import literal, verbatim
from guard.writes.workspace import PutFile

MOST_LISTED = 200
MOST_READ = 50
MOST_MB = 20
LONGEST_TEXT = 100_000


@tool(risk=Risk.READ)
async def list_files(call: Call, glob: str = "") -> Reading:
    """List workspace files."""
    names = await asyncio.to_thread(workspace.matching, call.run.core.home, glob)
    if not names:
        return Reading("No file in the workspace matches.", outside=False)
    more = len(names) - MOST_LISTED
    note = f"\n{more} more; narrow the glob." if more > 0 else ""
    return Reading(as_outside(storable("\n".join(names[:MOST_LISTED]))) + note, outside=True)


@tool(risk=Risk.READ)
async def read_files(call: Call, paths: list[str], page: int = 1) -> Reading:
    """Read workspace files; globs work."""
    home, turns = call.run.core.home, asyncio.Semaphore(2)
    if not 1 <= len(paths) <= MOST_READ:
        raise Problem(f"Give 1 to {MOST_READ} paths or globs.")
    found = {path: await asyncio.to_thread(workspace.matching, home, path) for path in paths}
    names = list(dict.fromkeys(name for some in found.values() for name in some))
    if not 1 <= len(names) <= MOST_READ:
        raise Problem(f"{len(names)} files match, and I read 1 to {MOST_READ}. See list_files.")

    async def part(name: str) -> str:
        async with turns:
            return f"=== {name} ===\n{await _text_or_cause(home, name)}"

    missing = [f"=== {path} ===\n[No such file.]" for path, some in found.items() if not some]
    parts = await asyncio.gather(*map(part, names))
    return page_of(call, storable("\n\n".join([*missing, *parts])), page, 2 * PAGE)


async def _text_or_cause(home: Home, name: str) -> str:
    try:
        path = workspace.locate(home, name)
        if not (content := await asyncio.to_thread(_content, path)).strip():
            return "[Empty.]"
        if path.suffix.lower() in workspace.TEXT_TYPES:  # Needs no parser, so no process either.
            return (await asyncio.to_thread(plain.read, content)).text
        document = await reading.read(path.name, "", content)
    except Problem as problem:
        return f"[Not read: {problem}]"
    except OSError as error:
        return f"[Not read: {error.strerror}]"
    return document.text if isinstance(document, reading.Document) else "[A picture or recording.]"


def _content(path: Path) -> bytes:
    if path.stat().st_size > MOST_MB * 10**6:
        raise Problem(f"It is larger than {MOST_MB} MB.")
    return path.read_bytes()


@tool(risk=Risk.LOCAL)
async def write_file(call: Call, path: str, text: str) -> Reading | None:
    """Save a workspace text file, whole."""
    target = workspace.writable(call.run.core.home, path)
    if not text.strip() or len(text) > LONGEST_TEXT:
        raise Problem(f"Give the file's whole text, 1 to {LONGEST_TEXT} characters.")
    before = await asyncio.to_thread(workspace.present_text, target)
    refuse_lost_secret(call, text, before)
    text = with_brackets(storable(text), before)
    if target.suffix.lower() == ".csv":
        text = workspace.without_formulas(text)
    if before == text:
        return Reading("The file holds exactly this text already.", outside=False)
    name = literal(path)
    if before is None:
        done = _("📄 Saved {name} in the workspace.")
    else:
        if not set(before.splitlines()) <= set(text.splitlines()):  # Adding lines loses nothing.
            _guard_rewriting(call, path, text)
        done = _("📄 Replaced {name} in the workspace.")
    await actions.perform(
        replace(call, tainted=True) if call.stands_for else call,  # It may have kept the name.
        PutFile(path=path, text=text, replaces=fingerprint(before)),
        done=done.format(name=name),
        undo=PutFile(path=path, text=before, replaces=fingerprint(text)),
    )
    return None


def _guard_rewriting(call: Call, path: str, text: str) -> None:
    """Only the tainted call has read the file. Its name counts if the owner used a word of it."""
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


TOOLS: tuple[Tool, ...] = (list_files, read_files, write_file)
