"""`ivy backup`, `ivy restore`, `ivy upgrade` and `ivy rollback`."""

import math
import os
import re
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

from bot.backup import contents, making, restoring, schema, upgrading
from bot.system import backup_folder, terminal, versions
from config.clock import SystemClock
from config.errors import UserError
from config.home import Home
from config.i18n import _, number


def main(options: Namespace) -> None:
    commands = {"backup": _backup, "restore": _restore, "upgrade": _upgrade, "rollback": _rollback}
    commands[options.command](options)


def _backup(options: Namespace) -> None:
    """Save a backup. It migrates nothing, so it works on data of any version."""
    home, now = Home.locate(), SystemClock().now()
    settings = contents.settings_of(home)
    if not home.data.is_dir():
        text = _("There is no Ivy in {path} yet. Check IVY_HOME.")
        raise UserError(text.format(path=home.path))
    schema.refuse_half_restored(home)
    file = backup_folder.new_file(home, settings, "manual", now)
    if options.file:
        named = Path(os.path.realpath(options.file))
        file = named / file.name if os.path.isdir(named) else named  # noqa: PTH112 (never raises)
    manifest = making.make(home, settings, file, now, secrets=options.secrets)
    size = number(math.ceil(file.stat().st_size / 1000))
    print(_("Saved and verified: {path} ({size} kB)").format(path=file, size=size))
    if options.secrets:
        print(_("It holds your keys and passwords, unencrypted. Keep it safe."))
    if manifest.withheld:
        text = _("Left out, since --secrets was not given: {names}")
        print(text.format(names=", ".join(manifest.withheld)))
    if manifest.skipped:
        text = _("Left out, as unreadable, no plain files or for their names: {names}")
        print(text.format(names=", ".join(manifest.skipped[:20])))


def _restore(options: Namespace) -> None:
    home, file, now = Home.locate(), Path(os.path.realpath(options.file)), SystemClock().now()
    if options.dry_run:
        print(restoring.dry_run(home, file, now))
        return
    # A rollback, or an attempt that was cut off, has asked already.
    decided = schema.restoring(home) == str(file)
    restored = restoring.restore(home, file, now, None if decided else partial(_ask, options))
    print(re.sub(r"\\(.)|\*\*", r"\1", restored.report), end="\n\n")
    print(_("The state from before is in {path}.").format(path=restored.state_before))
    print(_("Now start Ivy."))


def _ask(options: Namespace, preview: str) -> None:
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


def _upgrade(options: Namespace) -> None:
    backup = upgrading.upgrade(Home.locate(), options.source, SystemClock().now())
    text = _("Upgraded. `ivy rollback` goes back to the earlier code and to {path}.")
    print(text.format(path=backup))
    print(_("Now start Ivy."))


def _rollback(options: Namespace) -> None:
    """Switch to the earlier code, and have that restore its data."""
    home, now = Home.locate(), SystemClock().now()
    if options.dry_run:
        print(upgrading.preview_rollback(home, now))
        return
    backup = upgrading.switch_back(home, now, partial(_ask, options))
    print(_("The earlier code is back. Restoring {path}…").format(path=backup), flush=True)
    versions.switch(home, ["restore", str(backup)])
    _restore(Namespace(file=str(backup), yes=True, dry_run=False))
