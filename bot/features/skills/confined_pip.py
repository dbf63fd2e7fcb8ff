"""pip as a process of its own that follows no address and builds nothing.

Its arguments are the version of the sandbox's Python, and then pip's. It ends with its input.
"""

import os
import platform
import runpy
import sys
import threading

from pip._vendor.packaging.requirements import Requirement
from pip._vendor.packaging.specifiers import SpecifierSet

_STARTS_A_PROCESS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn")


def _drop_addresses() -> None:
    """Keep pip from fetching `name @ URL`, for which it has no option."""
    parse = Requirement.__init__

    def parse_without_address(self: Requirement, text: str) -> None:
        parse(self, text)
        if self.url:  # No release has this version, and pip's complaint names it.
            self.url, self.specifier = None, SpecifierSet("===by-address")

    Requirement.__init__ = parse_without_address  # type: ignore[assignment,method-assign]


def _read_markers_as(version: str) -> None:
    """Evaluate markers for this version. `--python-version` only picks the wheels."""
    major, minor, micro = version.split(".")
    platform.python_version = lambda: version
    platform.python_version_tuple = lambda: (major, minor, micro)


def _refuse_processes(event: str, arguments: object) -> None:
    """Forbid new processes, and so any build, whatever a later pip makes of its options."""
    if event in _STARTS_A_PROCESS:
        raise PermissionError("no process may be started")


def _end_with_ivy() -> None:
    os.read(0, 1)
    os._exit(1)


def main() -> None:
    threading.Thread(target=_end_with_ivy, daemon=True).start()
    _read_markers_as(sys.argv.pop(1))
    _drop_addresses()
    sys.addaudithook(_refuse_processes)
    runpy.run_module("pip", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
