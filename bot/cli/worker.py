"""`ivy worker`."""

import os
import sys
from argparse import Namespace


def main(options: Namespace) -> None:
    os.execv(sys.executable, [sys.executable, "-P", "-m", "workers.remote"])
