"""The checks that need only the home folder and the database. Every start runs them."""

from collections.abc import Callable, Iterable, Iterator

from redis import Redis

from bot.admin.doctor import folder, spelling
from bot.admin.doctor.installation import LocalInstallation, check_database
from bot.system.checks import (
    CheckResult,
    Finding,
    OfflineCheck,
    failed,
    from_error,
    ok,
    results,
    warning,
)
from config.i18n import _, moment
from config.settings import secret
from guard import pause

Run = Callable[[LocalInstallation], Iterable[Finding]]


def _check_settings(installation: LocalInstallation) -> Iterator[Finding]:
    mistakes = installation.mistake.splitlines()
    if installation.valid_settings and (url := secret(installation.settings.redis_url)):
        try:
            Redis.from_url(url).close()  # This does not connect.
        except ValueError:
            mistakes.append(_("IVY_REDIS_URL must be an address such as redis://host:6379."))
    fix = _("Correct it in {path} or in the environment; see docs/settings.md.")
    for mistake in mistakes:
        yield failed(mistake, fix.format(path=installation.home.env_file))
    if not mistakes:
        yield ok(_("All values are valid."))


def _check_pause(installation: LocalInstallation) -> Iterator[Finding]:
    with installation.read() as tx:
        if since := pause.since(tx):
            found = _("Paused since {time}: background work and outward actions wait.")
            yield warning(found.format(time=moment(tx.local(since))), _("Send me /resume."))
        else:
            yield ok(_("Not paused."))


def examine(installation: LocalInstallation) -> list[CheckResult]:
    declared = (check for feature in installation.features for check in feature.checks)
    checks: list[tuple[str, Run]] = [
        ("settings", _check_settings),
        ("settings.names", spelling.check),
        ("permissions", folder.check_permissions),
        ("disk", folder.check_disk),
        ("database", check_database),
        *((check.name, check.run) for check in declared if isinstance(check, OfflineCheck)),
        ("pause", _check_pause),
    ]
    return [result for name, check in checks for result in run(installation, name, check)]


def run(installation: LocalInstallation, name: str, check: Run) -> list[CheckResult]:
    findings: list[Finding] = []
    try:
        findings.extend(check(installation))
    except Exception as error:  # One broken check must not hide what the others find.
        findings.append(from_error(error))
    return results(name, findings, installation.valid_settings)
