"""What a check finds, and how it is shown."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from config.errors import UserError
from config.i18n import _
from config.settings import Settings
from guard import secrets


class Severity(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    SKIPPED = "skipped"


_SYMBOLS = {Severity.OK: "✓", Severity.WARNING: "!", Severity.FAILED: "✗", Severity.SKIPPED: "-"}


@dataclass(frozen=True)
class Finding:
    status: Severity
    found: str
    fix: str = ""


class Skip(Exception):
    """The check cannot be made. The text says why."""


@dataclass(frozen=True)
class CheckResult:
    """Its fields are the keys that `ivy doctor --json` prints."""

    name: str
    status: Severity
    found: str
    fix: str

    @property
    def is_wrong(self) -> bool:
        return self.status in (Severity.WARNING, Severity.FAILED)

    def __str__(self) -> str:
        text = f"{_SYMBOLS[self.status]} {self.name:<19}{self.found}"
        return f"{text}\n{'':<19}→ {self.fix}" if self.fix else text


def ok(found: str) -> Finding:
    return Finding(Severity.OK, found)


def warning(found: str, fix: str) -> Finding:
    return Finding(Severity.WARNING, found, fix)


def failed(found: str, fix: str | UserError) -> Finding:
    return Finding(Severity.FAILED, found, str(fix))


def advise_running(command: str) -> str:
    return _("Run `{command}`.").format(command=command)


def not_connected(step: str) -> Finding:
    fix = _("If you want it, run `ivy setup {step}`.").format(step=step)
    return Finding(Severity.SKIPPED, _("Not connected."), fix)


def from_error(error: Exception) -> Finding:
    if isinstance(error, Skip):
        return Finding(Severity.SKIPPED, str(error))
    if isinstance(error, UserError):
        return failed(_("It does not work."), error)
    # Only the kind of error: a library's own words may quote an address with its password.
    cause = getattr(error, "strerror", None) or type(error).__name__
    return failed(
        _("The check broke off ({cause}).").format(cause=cause),
        _("Put the other findings right first. If it stays, report it as a bug."),
    )


def results(name: str, findings: Iterable[Finding], settings: Settings | None) -> list[CheckResult]:
    def shown(text: str) -> str:
        text = secrets.redact(text, settings or Settings.model_construct())
        return "".join(each if each.isprintable() else " " for each in text)

    return [CheckResult(name, each.status, shown(each.found), shown(each.fix)) for each in findings]
