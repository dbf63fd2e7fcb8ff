"""`ivy backup`. It migrates nothing, so it works on data of any version."""

import math
import os
from argparse import Namespace
from pathlib import Path

from bot.backup import contents, making, schema
from bot.system import backup_folder
from config.clock import SystemClock
from config.errors import UserError
from config.home import Home
from config.i18n import _, number


def main(options: Namespace) -> None:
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
