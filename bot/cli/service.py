"""`ivy service`: have systemd or launchd keep Ivy running."""

import getpass
import hashlib
import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from argparse import Namespace
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bot.system import instance
from config import env_file, i18n
from config.errors import UserError
from config.home import Home
from config.i18n import _
from config.settings import Settings

Command = tuple[str, ...]

_SECONDS_TO_STOP = 30
_UNIT = """\
[Unit]
Description=Ivy, a personal assistant
{network}StartLimitIntervalSec=0

[Service]
{user}ExecStart={command}
Environment={environment}
Restart=on-failure
RestartSec=10
# Ivy ends her workers and Redis herself, in order.
KillMode=mixed
TimeoutStopSec={seconds}
# A job that runs out of memory must not take Ivy with it.
OOMPolicy=continue

[Install]
WantedBy={target}
"""


@dataclass(frozen=True)
class Service:
    file: Path
    text: str
    start: tuple[Command, ...]
    stop: Command
    log: Command
    linger: Command | None = None


def main(options: Namespace) -> None:
    home = Home.locate()
    with suppress(UserError):  # A mistake in .env must not keep anybody from uninstalling.
        i18n.use(Settings.of(env_file.read(home)).language)
    service = launchd(home) if sys.platform == "darwin" else systemd(home, system=os.getuid() == 0)
    if options.action == "install" and options.print:
        print(service.text, end="")
        return
    try:
        if options.action == "install":
            _install(home, service)
        else:
            _uninstall(home, service)
    except OSError as error:
        text = _("I cannot change {path} ({cause}). Make its folder one that you can write to.")
        raise UserError(text.format(path=service.file, cause=error.strerror)) from error


def systemd(home: Home, *, system: bool) -> Service:
    name, scope = _name(home), () if system else ("--user",)
    own = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user")
    program, *arguments = _command()
    text = _UNIT.format(
        network="Wants=network-online.target\nAfter=network-online.target\n" if system else "",
        user="User=root\n" if system else "",  # Or there is no $HOME.
        # The colon keeps systemd from reading a `$` as a variable.
        command=" ".join(map(_quoted, (f":{program}", *arguments))),
        environment=" ".join(_quoted("=".join(pair)) for pair in _environment(home).items()),
        seconds=_SECONDS_TO_STOP,
        target="multi-user.target" if system else "default.target",
    )
    control = ("systemctl", *scope)
    return Service(
        (Path("/etc/systemd/system") if system else own) / f"{name}.service",
        text,
        start=(
            (*control, "daemon-reload"),
            (*control, "enable", name),
            (*control, "restart", name),
        ),
        stop=(*control, "disable", "--now", name),
        log=("journalctl", *scope, "-u", name),
        linger=None if system else ("loginctl", "enable-linger", getpass.getuser()),
    )


def launchd(home: Home) -> Service:
    name, domain, log = _name(home), f"gui/{os.getuid()}", str(home.run / "ivy.log")
    file = Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"
    agent = {
        "Label": name,
        "ProgramArguments": _command(),
        "EnvironmentVariables": _environment(home),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ExitTimeOut": _SECONDS_TO_STOP,
        "StandardOutPath": log,
        "StandardErrorPath": log,
    }
    return Service(
        file,
        plistlib.dumps(agent).decode(),
        start=(("launchctl", "bootstrap", domain, str(file)),),
        stop=("launchctl", "bootout", f"{domain}/{name}"),
        log=("tail", log),
    )


def _install(home: Home, service: Service) -> None:
    if not shutil.which(manager := service.stop[0]):
        text = _("There is no {manager} here. Have your own supervisor run this: {command}")
        raise UserError(text.format(manager=manager, command=shlex.join(_command())))
    home.prepare()
    saved = env_file.read(home)
    Settings.of(saved)  # With a mistake there, the service would fail over and over.
    if service.file.exists():
        _run(service.stop)
    elif instance.address(home):
        raise UserError(_("Ivy is running already. Stop her, then install the service."))
    service.file.parent.mkdir(parents=True, exist_ok=True)
    service.file.write_text(service.text, encoding="utf-8")
    service.file.chmod(0o644)
    for command in service.start:
        if complaint := _run(command):
            _run(service.stop)
            service.file.unlink()
            text = _("The service is not installed, because this failed: {complaint}")
            raise UserError(text.format(complaint=complaint))
    text = _("Installed {path} and started Ivy. Her log has the link to the chat: {command}")
    print(text.format(path=service.file, command=shlex.join(service.log)))
    if service.linger and _run(service.linger):
        text = _("She runs only while you are logged in, until you run: sudo {command}")
        print(text.format(command=shlex.join(service.linger)))
    if names := _only_in_this_shell(saved):
        text = _("The service does not see {names} from this shell. Put what it needs in {path}.")
        print(text.format(names=", ".join(names), path=home.env_file))


def _uninstall(home: Home, service: Service) -> None:
    if not service.file.exists():
        print(_("No service is installed for {path}.").format(path=home.path))
        return
    # Stopping also fails for a service that is not loaded, which is no obstacle.
    if (complaint := _run(service.stop)) and instance.address(home):
        text = _("Ivy is still running, because this failed: {complaint}")
        raise UserError(text.format(complaint=complaint))
    service.file.unlink()
    print(_("The service is removed. Your data stays in {path}.").format(path=home.path))


def _run(command: Command) -> str:
    """Run a command, and return its error, or "" if it worked."""
    try:
        ran = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError as error:
        return f"{shlex.join(command)}: {error.strerror}"
    return f"{shlex.join(command)}: {ran.stderr.strip()}" if ran.returncode else ""


def _name(home: Home) -> str:
    """Return the name of the service. Each home folder has its own."""
    if home.path == (Path.home() / ".ivy").resolve():
        return "ivy"
    return f"ivy-{hashlib.sha256(bytes(home.path)).hexdigest()[:6]}"


def _command() -> list[str]:
    clone = Path(__file__).resolve().parents[2]
    if (clone / "run").is_file() and (clone / ".venv").resolve() == Path(sys.prefix).resolve():
        return ["/bin/sh", str(clone / "run")]  # It installs what a newer lock file asks for.
    return [sys.executable, "-P", "-m", "bot.cli"]


def _environment(home: Home) -> dict[str, str]:
    """Return the service's variables. With this PATH it finds the same Redis, git and servers."""
    return {"IVY_HOME": str(home.path), "PATH": os.environ.get("PATH", os.defpath)}


def _only_in_this_shell(saved: dict[str, str]) -> list[str]:
    return sorted(
        name
        for name, value in os.environ.items()
        if name.startswith("IVY_") or name.endswith(("_API_KEY", "_API_BASE"))
        if name != "IVY_HOME" and value not in ("", saved.get(name))
    )


def _quoted(word: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%"}
    return f'"{word.translate(str.maketrans(escapes))}"'
