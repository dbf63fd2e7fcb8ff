"""Running the checks of `ivy doctor`."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import AsyncExitStack
from functools import partial

from redis import Redis

from bot.admin.doctor import folder, services, spelling
from bot.admin.doctor.installation import LocalInstallation, check_database
from bot.admin.doctor.models import Trials
from bot.agent.models import gateway
from bot.system.checks import (
    CheckResult,
    Finding,
    OfflineCheck,
    OnlineCheck,
    failed,
    from_error,
    ok,
    results,
    warning,
)
from config.i18n import _, moment
from config.providers import Tier
from config.settings import secret
from guard import pause

Run = Callable[[LocalInstallation], Iterable[Finding]]
SECONDS = 90  # A local model may have to load first.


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


def offline(installation: LocalInstallation) -> list[CheckResult]:
    """Run the checks that need only the home folder and the database, as every start does."""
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
    return [result for name, check in checks for result in run_check(installation, name, check)]


def run_check(installation: LocalInstallation, name: str, check: Run) -> list[CheckResult]:
    findings: list[Finding] = []
    try:
        findings.extend(check(installation))
    except Exception as error:  # One broken check must not hide what the others find.
        findings.append(from_error(error))
    return results(name, findings, installation.valid_settings)


async def online(installation: LocalInstallation) -> list[CheckResult]:
    """Run the checks that contact services and models, side by side and with a time limit."""
    in_thread = partial(_in_thread, installation)
    declared = (check for feature in installation.features for check in feature.checks)
    async with AsyncExitStack() as cleanup:
        cleanup.push_async_callback(gateway.close)
        trials = Trials(installation, cleanup)
        checks = {
            "database.integrity": in_thread(services.check_integrity),
            "backup": in_thread(services.check_backup),
            "redis": in_thread(services.check_redis),
            "workers": in_thread(services.check_workers),
            "messages": in_thread(services.check_messages),
            "web": services.check_web(installation),
            **{f"model.{tier}": trials.check_tier(tier) for tier in Tier},
            "model.fallback": trials.check_fallback(),
            "embeddings": trials.check_embeddings(),
            **{it.name: it.run(installation) for it in declared if isinstance(it, OnlineCheck)},
        }
        deadline = asyncio.get_running_loop().time() + SECONDS
        groups = await asyncio.gather(*(_until(deadline, check) for check in checks.values()))
    return [
        result
        for name, findings in zip(checks, groups, strict=True)
        for result in results(name, findings, installation.valid_settings)
    ]


async def _in_thread(installation: LocalInstallation, check: Run) -> AsyncIterator[Finding]:
    for finding in await asyncio.to_thread(lambda: list(check(installation))):
        yield finding


async def _until(deadline: float, check: AsyncIterator[Finding]) -> list[Finding]:
    try:
        async with asyncio.timeout_at(deadline):
            return [finding async for finding in check]
    except TimeoutError:
        fix = _("Check that its server runs and that this machine reaches it, then try again.")
        return [failed(_("No answer in time."), fix)]
    except Exception as error:  # One broken check must not hide what the others find.
        return [from_error(error)]
