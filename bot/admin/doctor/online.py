"""The checks that contact services and models. They run side by side, each with a time limit."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial

from bot.admin.doctor import connections, machinery, offline
from bot.admin.doctor.findings import Finding, Result, broken_off, failed, results
from bot.admin.doctor.installation import Installation
from bot.admin.doctor.models import Trials
from config.i18n import _
from config.providers import Tier

SECONDS = 90  # A local model may have to load first.


async def examine(patient: Installation) -> list[Result]:
    in_thread = partial(_in_thread, patient)
    async with Trials.of(patient) as trials:
        checks = {
            "database.integrity": in_thread(machinery.check_integrity),
            "backup": in_thread(machinery.check_backup),
            "redis": in_thread(machinery.check_redis),
            "workers": in_thread(machinery.check_workers),
            "messages": in_thread(machinery.check_messages),
            "web": connections.check_web(patient),
            "telegram": connections.check_telegram(patient),
            "whatsapp": connections.check_whatsapp(patient),
            **{f"model.{tier}": trials.check_tier(tier) for tier in Tier},
            "model.fallback": trials.check_fallback(),
            "embeddings": trials.check_embeddings(),
            "mail.imap": connections.check_imap(patient),
            "mail.smtp": connections.check_smtp(patient),
            "calendar": connections.check_calendars(patient),
            "sandbox": connections.check_sandbox(patient),
        }
        deadline = asyncio.get_running_loop().time() + SECONDS
        groups = await asyncio.gather(*(_until(deadline, check) for check in checks.values()))
    return [
        result
        for name, findings in zip(checks, groups, strict=True)
        for result in results(name, findings, patient.valid_settings)
    ]


async def _in_thread(patient: Installation, check: offline.Check) -> AsyncIterator[Finding]:
    for finding in await asyncio.to_thread(lambda: list(check(patient))):
        yield finding


async def _until(deadline: float, check: AsyncIterator[Finding]) -> list[Finding]:
    try:
        async with asyncio.timeout_at(deadline):
            return [finding async for finding in check]
    except TimeoutError:
        fix = _("Check that its server runs and that this machine reaches it, then try again.")
        return [failed(_("No answer in time."), fix)]
    except Exception as error:  # One broken check must not hide what the others find.
        return [broken_off(error)]
