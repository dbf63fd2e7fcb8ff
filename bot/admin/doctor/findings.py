"""What a check finds, and how it is shown."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from config.errors import UserError
from config.i18n import _
from config.settings import Settings
from guard import secrets


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    SKIPPED = "skipped"


_SYMBOLS = {Status.OK: "✓", Status.WARNING: "!", Status.FAILED: "✗", Status.SKIPPED: "-"}


@dataclass(frozen=True)
class Finding:
    status: Status
    found: str
    fix: str = ""


class Skip(Exception):
    """The check cannot be made. The text says why."""


@dataclass(frozen=True)
class Result:
    """Its fields are the keys that `ivy doctor --json` prints."""

    name: str
    status: Status
    found: str
    fix: str

    @property
    def is_wrong(self) -> bool:
        return self.status in (Status.WARNING, Status.FAILED)

    def __str__(self) -> str:
        text = f"{_SYMBOLS[self.status]} {self.name:<19}{self.found}"
        return f"{text}\n{'':<19}→ {self.fix}" if self.fix else text


def ok(found: str) -> Finding:
    return Finding(Status.OK, found)


def warning(found: str, fix: str) -> Finding:
    return Finding(Status.WARNING, found, fix)


def failed(found: str, fix: str | UserError) -> Finding:
    return Finding(Status.FAILED, found, str(fix))


def run_it(command: str) -> str:
    return _("Run `{command}`.").format(command=command)


def not_connected(step: str) -> Finding:
    fix = _("If you want it, run `ivy setup {step}`.").format(step=step)
    return Finding(Status.SKIPPED, _("Not connected."), fix)


def broken_off(error: Exception) -> Finding:
    if isinstance(error, Skip):
        return Finding(Status.SKIPPED, str(error))
    if isinstance(error, UserError):
        return failed(_("It does not work."), error)
    # Only the kind of error: a library's own words may quote an address with its password.
    cause = getattr(error, "strerror", None) or type(error).__name__
    return failed(
        _("The check broke off ({cause}).").format(cause=cause),
        _("Put the other findings right first. If it stays, report it as a bug."),
    )


def results(name: str, findings: Iterable[Finding], settings: Settings | None) -> list[Result]:
    def shown(text: str) -> str:
        text = secrets.redact(text, settings or Settings.model_construct())
        return "".join(each if each.isprintable() else " " for each in text)

    return [Result(name, each.status, shown(each.found), shown(each.fix)) for each in findings]
