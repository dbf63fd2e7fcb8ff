"""The checks that need only the home folder and the database. Every start runs them."""

from collections.abc import Callable, Iterable, Iterator

from redis import Redis

from bot.admin.doctor import folder, spelling, team
from bot.admin.doctor.findings import Finding, Result, broken_off, failed, ok, results, warning
from bot.admin.doctor.installation import Installation, check_database
from config.i18n import _, moment
from config.settings import secret
from guard import pause

Check = Callable[[Installation], Iterable[Finding]]


def _check_settings(patient: Installation) -> Iterator[Finding]:
    mistakes = patient.mistake.splitlines()
    if patient.valid_settings and (url := secret(patient.settings.redis_url)):
        try:
            Redis.from_url(url).close()  # This does not connect.
        except ValueError:
            mistakes.append(_("IVY_REDIS_URL must be an address such as redis://host:6379."))
    fix = _("Correct it in {path} or in the environment; see docs/settings.md.")
    for mistake in mistakes:
        yield failed(mistake, fix.format(path=patient.home.env_file))
    if not mistakes:
        yield ok(_("All values are valid."))


def _check_pause(patient: Installation) -> Iterator[Finding]:
    with patient.read() as tx:
        if since := pause.since(tx):
            found = _("Paused since {time}: background work and outward actions wait.")
            yield warning(found.format(time=moment(tx.local(since))), _("Send me /resume."))
        else:
            yield ok(_("Not paused."))


CHECKS: dict[str, Check] = {
    "settings": _check_settings,
    "settings.names": spelling.check,
    "permissions": folder.check_permissions,
    "disk": folder.check_disk,
    "database": check_database,
    "agents": team.check_agents,
    "skills": team.check_skills,
    "mcp": team.check_mcp,
    "pause": _check_pause,
}


def examine(patient: Installation) -> list[Result]:
    return [result for name in CHECKS for result in run(patient, name)]


def run(patient: Installation, name: str) -> list[Result]:
    findings: list[Finding] = []
    try:
        findings.extend(CHECKS[name](patient))
    except Exception as error:  # One broken check must not hide what the others find.
        findings.append(broken_off(error))
    return results(name, findings, patient.valid_settings)
