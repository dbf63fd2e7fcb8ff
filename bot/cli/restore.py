"""`ivy restore`."""

import os
import re
from argparse import Namespace
from pathlib import Path

from bot.backup import restoring
from config.clock import SystemClock
from config.home import Home
from config.i18n import _


def main(options: Namespace) -> None:
    file = Path(os.path.realpath(options.file))
    restored = restoring.restore(Home.locate(), file, SystemClock().now())
    print(re.sub(r"\\(.)|\*\*", r"\1", restored.report), end="\n\n")
    print(_("The state from before is in {path}.").format(path=restored.state_before))
    print(_("Now start Ivy."))
