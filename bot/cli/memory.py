"""`ivy memory import|search|export`."""

import asyncio
import json
import os
import sys
import time
from argparse import Namespace
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from bot.agent.models import gateway
from bot.memory import export, search_results
from bot.memory.importing import files
from bot.memory.search import finding, index
from bot.startup import open_core
from config.clock import SystemClock
from config.core import Core
from config.errors import UserError
from config.home import Home
from config.i18n import _, number
from config.text import storable

_SECONDS_BETWEEN_REPORTS = 2


def main(options: Namespace) -> None:
    with closing(open_core(Home.locate(), SystemClock())) as core:
        if options.action == "import":
            _import(core, Path(options.file).expanduser())
        elif options.action == "search":
            _search(core, options)
        else:
            # Under the write lock, so that nothing forgotten meanwhile is written out again.
            with core.write() as tx:
                print(export.write(tx))


def _import(core: Core, path: Path) -> None:
    try:
        count = files.take_in(core, path, _progress(_("Stored {done} of {total}")))
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    asyncio.run(_answer(core, (), 0, as_json=False))
    text = _("Imported: {new} new, {known} known already.")
    known = count.found - count.new - count.forgotten
    print(text.format(new=number(count.new), known=number(known)))
    if count.forgotten:
        text = _("Left out, since you had me forget it: {count}")
        print(text.format(count=number(count.forgotten)))


def _search(core: Core, options: Namespace) -> None:
    if not 1 <= options.limit <= finding.MOST_HITS:
        raise UserError(_("--limit has to be from 1 to {most}.").format(most=finding.MOST_HITS))
    queries = sys.stdin if options.query == ["-"] else [" ".join(options.query)]
    try:
        # Not `asyncio.run`, which would hold back Ctrl-C while a line of input is awaited.
        with closing(asyncio.new_event_loop()) as loop:
            loop.run_until_complete(_answer(core, queries, options.limit, as_json=options.json))
    except UnicodeDecodeError as error:
        raise UserError(_("The queries are not UTF-8 text. Save them as UTF-8.")) from error
    except BrokenPipeError:  # `| head` has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


async def _answer(core: Core, queries: Iterable[str], limit: int, *, as_json: bool) -> None:
    """Bring the index up to date, say what it lacks, and search for each query."""
    try:
        try:
            await index.embed_missing(core, _progress(_("Embedded {done} of {total}")))
        except UserError as error:  # Keywords still work.
            print(error, file=sys.stderr)
        with core.read() as tx:
            if shortfall := finding.shortfall(tx):
                print(shortfall, file=sys.stderr)
        for query in queries:
            hits = await search_results.search(core, storable(query).strip(), limit)
            print(json.dumps(hits) if as_json else _listing(hits), flush=True)
    finally:
        await gateway.close()


def _listing(hits: list[search_results.Result]) -> str:
    lines = []
    for hit in hits:
        notes = [hit[name] for name in ("kind", "state", "trust") if name in hit]
        who = ", ".join(map(str, notes)) or hit["speaker"]
        line = " ".join(f"{hit['id']} {str(hit['at'])[:10]} ({who}) {hit['text']}".split())
        lines.append("".join(filter(str.isprintable, line)))  # No escape codes for the terminal.
    return "\n".join(lines) or _("Nothing found.")


def _progress(template: str) -> files.Report:
    last = -float("inf")

    def report(done: int, total: int) -> None:
        nonlocal last
        if total and (done >= total or time.monotonic() - last > _SECONDS_BETWEEN_REPORTS):
            last = time.monotonic()
            print(template.format(done=number(done), total=number(total)), file=sys.stderr)

    return report
