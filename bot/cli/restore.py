"""`ivy restore`."""

import os
import re
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

from bot.backup import restoring, schema
from bot.system import terminal
from config.clock import SystemClock
from config.errors import UserError
from config.home import Home
from config.i18n import _


def main(options: Namespace) -> None:
    home, file, now = Home.locate(), Path(os.path.realpath(options.file)), SystemClock().now()
    if options.dry_run:
        print(restoring.dry_run(home, file, now))
        return
    # A rollback, or an attempt that was cut off, has asked already.
    decided = schema.restoring(home) == str(file)
    restored = restoring.restore(home, file, now, None if decided else partial(ask, options))
    print(re.sub(r"\\(.)|\*\*", r"\1", restored.report), end="\n\n")
    print(_("The state from before is in {path}.").format(path=restored.state_before))
    print(_("Now start Ivy."))


def ask(options: Namespace, preview: str) -> None:
    """Show what would be undone. Raises UserError unless the owner agrees or nobody is there."""
    print(preview, end="\n\n", flush=True)
    if options.yes or not (sys.stdin and sys.stdin.isatty()):
        return
    try:
        agreed = terminal.confirm(_("Go back? I save the present state first."), default=False)
    except EOFError:
        agreed = False
    if not agreed:
        raise UserError(_("Nothing was changed."))
