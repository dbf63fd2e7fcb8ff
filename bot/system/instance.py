"""One running Ivy per home folder, and how subcommands find it."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from urllib.parse import urlencode

import psutil

from bot.system.children import is_alive
from config import reserve
from config.errors import UserError
from config.home import Home
from config.i18n import _

_ADDRESS = "run/address.json"


class AlreadyRunning(UserError):
    pass


@dataclass(frozen=True)
class Address:
    url: str
    token: str = field(repr=False)

    @property
    def link(self) -> str:
        return f"{self.url}?{urlencode({'token': self.token})}"


@contextmanager
def exclusive(home: Home) -> Iterator[None]:
    """Lock the home folder. The system releases the lock however the process ends."""
    with (home.run / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            text = _("Ivy is already running for {path}. Use that one, or stop it first.")
            found = address(home)
            lines = [text.format(path=home.path), *([found.link] if found else [])]
            raise AlreadyRunning("\n".join(lines)) from None
        try:
            yield
        finally:
            (home.path / _ADDRESS).unlink(missing_ok=True)


def publish(home: Home, where: Address) -> None:
    me = psutil.Process()
    record = json.dumps({**asdict(where), "pid": me.pid, "born": me.create_time()})
    reserve.draw_on(home, lambda: home.write(_ADDRESS, record))


def address(home: Home) -> Address | None:
    """Return where the running Ivy listens, if one does."""
    if not (text := home.read(_ADDRESS)):
        return None
    record = json.loads(text)
    if not is_alive(record["pid"], record["born"]):
        return None
    return Address(record["url"], record["token"])
