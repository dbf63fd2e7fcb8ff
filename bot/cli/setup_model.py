"""The model step of `ivy setup`."""

import asyncio

import aiohttp

from bot.agent import gateway, runs
from bot.agent.prompt import Entry, ModelFailure
from bot.agent.runs import Run
from bot.cli.dialogue import Changes, ask, ask_secret, candidate, choose, save
from bot.tools.reminders import set_reminder
from config.core import Core
from config.errors import Problem
from config.i18n import _
from config.providers import PRESETS, Tier, key_variable, preset
from config.settings import Settings
from guard import budget
from guard.budget import CapReached

_NAMES = {"openai": "OpenAI", "gemini": "Google Gemini", "deepseek": "DeepSeek", "xai": "xAI"}
_CLEAN_SLATE: Changes = dict.fromkeys(
    ("IVY_MODEL", "IVY_MODEL_FAST", "IVY_MODEL_DEEP", "IVY_MODEL_API_BASE", "IVY_MODEL_API_KEY")
)


def connect(core: Core) -> None:
    providers = list(PRESETS)
    others = {
        "Ollama": _ollama,
        _("An OpenAI-compatible address"): _compatible,
        _("Another provider, by its litellm model name"): _by_name,
    }
    options = [*(_NAMES.get(name, name.title()) for name in providers), *others]
    index = choose(_("Where does the model run?"), options)
    chosen = (
        _provider(core, providers[index]) if index < len(providers) else others[options[index]]()
    )
    changes = {**_CLEAN_SLATE, **chosen}
    print(_("Trying it out…"))
    asyncio.run(_try_out(core, candidate(core, {**changes, "IVY_MODEL_FALLBACK": None})))
    save(core, changes)


def _provider(core: Core, name: str) -> Changes:
    changes = {key_variable(name): ask_secret(_("API key"))}
    if not changes[key_variable(name)]:
        raise Problem(_("That needs a key, which you get from the provider's website."))
    models = preset(name)
    if candidate(core, {**_CLEAN_SLATE, **changes}).tiers()[Tier.FAST].model != models[Tier.FAST]:
        # Another provider's key is there too, and would be preferred.
        changes["IVY_MODEL_FAST"], changes["IVY_MODEL"], changes["IVY_MODEL_DEEP"] = models.values()
    return changes


def _ollama() -> Changes:
    address = ask(_("Address"), "http://127.0.0.1:11434").rstrip("/").removesuffix("/v1")
    name = _pick(f"{address}/v1", "")
    return {"IVY_MODEL": f"ollama_chat/{name}", "IVY_MODEL_API_BASE": address}


def _compatible() -> Changes:
    address = ask(_("Address, usually ending in /v1")).rstrip("/")
    key = ask_secret(_("API key, if it needs one"))
    name = _pick(address, key)
    return {
        "IVY_MODEL": f"openai/{name}",
        "IVY_MODEL_API_BASE": address,
        "IVY_MODEL_API_KEY": key or None,
    }


def _by_name() -> Changes:
    name = ask(_("Model name, such as openrouter/anthropic/claude-haiku-5.5"))
    return {"IVY_MODEL": name, "IVY_MODEL_API_KEY": ask_secret(_("API key")) or None}


def _pick(address: str, key: str) -> str:
    if not address.startswith(("http://", "https://")):
        raise Problem(_("The address has to start with http:// or https://."))
    offered = asyncio.run(_offered(address, key))
    if offered:
        print(_("It offers: {models}").format(models=", ".join(offered[:20])))
    return ask(_("Model name"), offered[0] if offered else "")


async def _offered(address: str, key: str) -> list[str]:
    """Only a help with typing: not every server lists its models."""
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        async with aiohttp.request(
            "GET", f"{address}/models", headers=headers, timeout=aiohttp.ClientTimeout(10)
        ) as response:
            return [str(model["id"]) for model in (await response.json())["data"]]
    except (aiohttp.ClientError, TimeoutError, KeyError, TypeError, ValueError):
        return []


async def _try_out(core: Core, settings: Settings) -> None:
    with core.write() as tx:
        run = Run(core, runs.start(tx, "setup"))
    prompt = [Entry("user", "Remind me in 5 minutes to stretch.")]
    result = await gateway.complete(run, settings, Tier.FAST, prompt, [set_reminder.schema])
    await gateway.close()
    with core.write() as tx:
        runs.end(tx, run.id, "tested")
        if isinstance(result, CapReached):
            problem = budget.notice(tx, result)
        else:
            problem = result.advice() if isinstance(result, ModelFailure) else ""
    if problem:
        raise Problem(problem)
    print(_("✓ {model} answers.").format(model=settings.tiers()[Tier.FAST].model))
    if not getattr(result, "calls", ()):
        print(_("It did not use the tool I offered, so reminders and drafts may be unreliable."))
