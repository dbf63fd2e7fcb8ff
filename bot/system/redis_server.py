"""Where Redis is: the owner's server, or a private one on a Unix socket."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from bot.system.children import Child
from config.errors import UserError
from config.home import Home
from config.i18n import _
from config.reserve import disk_is_full
from config.settings import Settings, secret

_LONGEST_SOCKET_PATH = 100  # The system's limit is 104 or 108 bytes.


def redis_url(home: Home, settings: Settings) -> str:
    return secret(settings.redis_url) or f"unix://{quote(str(_socket(home)))}"


def _socket(home: Home) -> Path:
    path = home.run / "redis.sock"
    if len(bytes(path)) <= _LONGEST_SOCKET_PATH:
        return path
    folder = Path(tempfile.gettempdir(), f"ivy-{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise UserError(
            _("{path} belongs to another user. Remove it, or use a shorter IVY_HOME.").format(
                path=folder
            )
        )
    return folder / path.name


async def private_redis(home: Home) -> Child:
    return _PrivateRedis(home, await _program())


class _PrivateRedis(Child):
    def __init__(self, home: Home, program: str) -> None:
        self._home, self._folder = home, home.data / "redis"
        self._log = self._folder / "redis.log"
        shutil.rmtree(self._folder, ignore_errors=True)
        options = {
            "port": "0",
            "unixsocket": _socket(home),
            "unixsocketperm": "600",
            "dir": self._folder,
            "save": "",
            "logfile": self._log,
        }
        arguments = [word for name, value in options.items() for word in (f"--{name}", str(value))]
        super().__init__(home, "redis", [program, *arguments])

    def _prepare(self, *, afresh: bool) -> Sequence[str]:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        if afresh:  # SQL is the authority, and a damaged AOF would keep Redis from starting.
            for path in set(self._folder.iterdir()) - {self._log}:
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()
        return [*self._command, "--appendonly", "no" if disk_is_full(self._home) else "yes"]


async def _program() -> str:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    prefix = cache / "ivy" / "valkey"
    own = prefix / "bin" / "valkey-server"
    if found := shutil.which("valkey-server") or shutil.which("redis-server"):
        return found
    if not (prefix / "installed").exists():
        print(
            _("No Redis here. Installing Valkey from conda-forge into {path}, once.").format(
                path=prefix
            ),
            flush=True,
        )
        await _install_valkey(prefix)
    return str(own)


async def _install_valkey(prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    try:
        records = await solve(
            ["conda-forge"], ["valkey-server"], virtual_packages=VirtualPackage.detect()
        )
        await install(records, prefix, show_progress=False)
    except Exception as error:  # rattler's errors share no base class.
        raise UserError(
            _(
                "I could not install Valkey ({cause}). Install valkey-server or redis-server "
                "with your package manager, or set IVY_REDIS_URL."
            ).format(cause=error)
        ) from error
    (prefix / "installed").touch()
