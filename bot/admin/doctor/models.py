"""Real calls to the models, under the budget like any other."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import SecretStr

from bot.admin.doctor.installation import LocalInstallation
from bot.admin.setup.model import ask_for_reminder, is_reminder, trial_run
from bot.agent.models.prompt import Completion, FailureCause, ModelFailure
from bot.memory.search import embedding
from bot.startup import attach_core, open_core
from bot.system.checks import Finding, Skip, failed, not_connected, ok, warning
from config.core import Core
from config.home import Home
from config.i18n import _
from config.providers import Endpoint, Tier
from config.settings import Settings
from guard import budget
from guard.budget import CapReached


class Trials:
    """One call for each distinct model, however many tiers it serves."""

    def __init__(self, installation: LocalInstallation, cleanup: AsyncExitStack) -> None:
        self._installation, self._cleanup = installation, cleanup
        self._calls: dict[Endpoint, asyncio.Task[Finding]] = {}

    async def check_tier(self, tier: Tier) -> AsyncIterator[Finding]:
        if endpoint := self._installation.settings.tiers().get(tier):
            yield await self._once(endpoint, tier)
        else:
            yield failed(_("Not connected."), ModelFailure(FailureCause.NO_MODEL).advice())

    async def check_fallback(self) -> AsyncIterator[Finding]:
        if not (endpoint := self._installation.settings.fallback()):
            raise Skip(_("Not connected."))
        yield await self._once(endpoint, Tier.STANDARD)

    async def check_embeddings(self) -> AsyncIterator[Finding]:
        if not (endpoint := self._installation.settings.embedder()):
            yield not_connected("memory")
            return
        with trial_run(self._core, Tier.FAST) as run:
            [vector] = await embedding.embed(run.core, endpoint, ["Hello"], is_query=False, run=run)
        text = _("{model} answers with {count} dimensions.")
        yield ok(text.format(model=endpoint.model, count=len(vector)))

    async def _once(self, endpoint: Endpoint, tier: Tier) -> Finding:
        if endpoint not in self._calls:
            self._calls[endpoint] = asyncio.create_task(self._call(endpoint, tier))
        return await self._calls[endpoint]

    async def _call(self, endpoint: Endpoint, tier: Tier) -> Finding:
        settings, model = _with_only(endpoint, self._installation.settings), endpoint.model
        match result := await ask_for_reminder(self._core, settings, tier):
            case CapReached():
                found = _("The budget leaves no room to try {model}.").format(model=model)
                with self._core.read() as tx:
                    return warning(found, budget.notice(tx, result))
            case ModelFailure():
                return failed(_("{model} does not answer.").format(model=model), result.advice())
            case Completion() if any(map(is_reminder, result.calls)):
                return ok(_("{model} called the tool I offered.").format(model=model))
        return failed(
            _("{model} answers, but made no valid tool call.").format(model=model),
            _("Choose a model that can call tools, with `ivy setup model`."),
        )

    @cached_property
    def _core(self) -> Core:
        installation = self._installation
        if installation.is_readable:
            core = attach_core(installation.home, installation.clock)
        elif installation.revision is None and not installation.settings.database_url:
            # Nothing is spent before the first start, so an empty ledger holds the same caps.
            scratch = self._cleanup.enter_context(TemporaryDirectory())
            core = open_core(Home(Path(scratch)), installation.clock)
            core.settings = installation.settings
        else:
            raise Skip(_("This needs a database that is up to date."))
        self._cleanup.callback(core.close)
        return core


def _with_only(endpoint: Endpoint, settings: Settings) -> Settings:
    """Return settings with only this model, so that no fallback hides a broken one."""
    only = {
        **dict.fromkeys(("model_fast", "model_deep", "model_fallback")),
        "model": endpoint.model,
        "model_api_base": endpoint.api_base,
        "model_api_key": SecretStr(endpoint.api_key or ""),
    }
    return settings.model_copy(update=only)
