"""The first process in the sandbox: it lays out the folder, runs the command, and reports.

It runs on whichever Python 3 is there, so it needs nothing of Ivy's. The order comes on standard
input and the folder goes back on standard output; all that the command prints is standard error.
"""

import base64
import json
import os
import re
import resource
import signal
import site
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any


def run(command: "list[str]", limits: "dict[str, int]") -> int:
    def restrict() -> None:
        for name, most in limits.items():
            with suppress(ValueError):  # The host's own limit is lower still.
                resource.setrlimit(getattr(resource, name), (most, most))
        os.nice(10)
        with suppress(OSError):  # Should the machine run out of memory, this goes first.
            Path("/proc/self/oom_score_adj").write_text("1000")

    try:
        status = subprocess.call(command, stdin=subprocess.DEVNULL, stdout=2, preexec_fn=restrict)
    except OSError as error:
        print(error, file=sys.stderr)
        return 127
    with suppress(ProcessLookupError):
        os.kill(-1, signal.SIGKILL)  # What it left running must not change files any more.
    return status if status >= 0 else 128 - status


def collect(order: "dict[str, Any]") -> "dict[str, tuple[str, bool]] | None":
    """Return the plain files, or None if they are too many or too large."""
    found: dict[str, tuple[str, bool]] = {}
    folders, room = [Path()], order["most_bytes"]
    while folders:
        (folder := folders.pop()).chmod(0o700)
        for path in folder.iterdir():
            if path.is_symlink() or path.name.lower() in order["ignored"]:
                continue
            if path.is_dir():
                folders.append(path)
            elif path.is_file():
                room -= (status := path.stat()).st_size
                if room < 0 or len(found) >= order["most_files"]:
                    return None
                path.chmod(0o600)
                content = base64.b64encode(path.read_bytes()).decode()
                found[str(path)] = content, bool(status.st_mode & 0o100)
    return found


def unpack(descriptor: int) -> None:
    """Install a wheel for the user. It is the host's file, so it is closed afterwards."""
    with os.fdopen(descriptor, "rb") as file, zipfile.ZipFile(file) as wheel:
        for member in wheel.infolist():
            member.filename = re.sub(r"^[^/]+\.data/(?:pure|plat)lib/", "./", member.filename)
            path = Path(wheel.extract(member, site.getusersitepackages()))
            if member.external_attr >> 16 & 0o100:
                path.chmod(0o755)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Without a handler, no signal reaches process 1.
    order = json.load(sys.stdin)
    for name, (content, executable) in order.pop("files").items():
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(base64.b64decode(content))
        path.chmod(0o755 if executable else 0o644)
    for descriptor in order["wheels"]:
        unpack(descriptor)
    status = run(order["command"], order["limits"])
    json.dump(collect(order), sys.stdout)
    sys.exit(status)


if __name__ == "__main__" and os.getpid() == 1:  # Anywhere else it would kill far too much.
    main()
