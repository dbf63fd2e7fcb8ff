"""The checks that contact services and models. They run side by side, each with a time limit."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial

from bot.admin.doctor import offline, services
from bot.admin.doctor.installation import LocalInstallation
from bot.admin.doctor.models import Trials
from bot.system.checks import CheckResult, Finding, OnlineCheck, failed, from_error, results
from config.i18n import _
from config.providers import Tier

SECONDS = 90  # A local model may have to load first.


async def examine(installation: LocalInstallation) -> list[CheckResult]:
    in_thread = partial(_in_thread, installation)
    declared = (check for feature in installation.features for check in feature.checks)
    async with Trials.of(installation) as trials:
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


async def _in_thread(installation: LocalInstallation, check: offline.Run) -> AsyncIterator[Finding]:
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
