"""The sandbox's configuration: what a command can see, and who it runs as."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Any

FOLDER = "/task"
PACKAGES_MB = 600

_NOBODY = 65534
_PATH = "/usr/local/bin:/usr/bin:/bin"
_OWN_PYTHON = "/opt/python"
_PACKAGES = "/opt/packages"
# Not all of /usr: people keep applications and their settings in /usr/src and /usr/local/etc.
_SYSTEM = (
    *("/bin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"),
    *(f"/usr/{name}" for name in ("bin", "include", "lib", "lib32", "lib64", "libexec", "share")),
    *(f"/usr/local/{name}" for name in ("bin", "include", "lib", "lib64")),
)
_ENVIRONMENT = {
    "PATH": f"{_PATH}:{_OWN_PYTHON}/bin",
    "HOME": "/tmp",
    "USER": "sandbox",
    "LANG": "C.UTF-8",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
}


def command_line(disk_bytes: int, *, packages: bool = False) -> list[str]:
    """Return the command that starts the sandbox. No folder of the host is writable in it."""
    line = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--unshare-user", "--disable-userns"]
    line += ["--die-with-parent", "--new-session", "--as-pid-1", "--hostname", "sandbox"]
    for path in _SYSTEM:
        line += ["--ro-bind-try", path, path]
    if not shutil.which("python3", path=_PATH):
        line += _own_python()
    line += ["--proc", "/proc", "--dev", "/dev"]
    for path in (FOLDER, "/tmp", "/dev/shm"):
        line += ["--size", str(disk_bytes), "--tmpfs", path]
    if packages:  # A tenth more, as small files take up whole pages.
        line += ["--size", str(PACKAGES_MB * 11 * 10**5), "--tmpfs", _PACKAGES]
        line += ["--setenv", "PYTHONUSERBASE", _PACKAGES]
    line += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", FOLDER]
    for name, value in _ENVIRONMENT.items():
        line += ["--setenv", name, value]
    init = Path(__file__).with_name("sandbox_init.py").read_text()
    return [*line, "python3", "-I", "-S", "-c", init]


def has(program: str) -> bool:
    """True if a command in the sandbox would find the program."""
    found = shutil.which(program, path=_PATH)
    inside = found and any(map(Path(found).resolve().is_relative_to, _SYSTEM))
    return bool(inside) or program == "python3"


def process_options() -> dict[str, Any]:
    """Return the options for starting it. Root, whom no process limit binds, becomes nobody."""
    nobody = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
    return {"env": {}, "cwd": "/", "start_new_session": True, **nobody}


def _own_python() -> list[str]:
    """Return the options that mount Ivy's interpreter, without any installed package."""
    library = Path(sysconfig.get_path("stdlib"))
    inside = f"{_OWN_PYTHON}/{library.parent.name}"
    line = ["--ro-bind", str(Path(sys.executable).resolve()), f"{_OWN_PYTHON}/bin/python3"]
    line += ["--ro-bind", str(library.parent), inside, "--setenv", "LD_LIBRARY_PATH", inside]
    if (library / "site-packages").is_dir():
        packages = f"{inside}/{library.name}/site-packages"
        line += ["--tmpfs", packages, "--remount-ro", packages]
    return line
