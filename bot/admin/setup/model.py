"""Connecting a model."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp

from bot.agent import runs
from bot.agent.models import gateway
from bot.agent.models.prompt import Completion, Entry, ModelFailure, ToolCall
from bot.agent.runs import Run
from bot.features.reminders.tools import set_reminder
from bot.system.setup import Changes, Connection, Dialog, Field, Step, removing
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _
from config.providers import PRESETS, Tier, key_variable, preset
from config.settings import Settings, secret
from guard import budget
from guard.budget import CapReached

_NAMES = {"openai": "OpenAI", "gemini": "Google Gemini", "deepseek": "DeepSeek", "xai": "xAI"}
_KEY = "IVY_MODEL_API_KEY"
_CLEAN_SLATE = removing("IVY_MODEL", "IVY_MODEL_FAST", "IVY_MODEL_DEEP", "IVY_MODEL_API_BASE")
_OLLAMA = "http://127.0.0.1:11434"


def step(tx: Tx) -> Step:
    settings = tx.settings
    places = {name: _NAMES.get(name, name.title()) for name in PRESETS} | {
        "ollama": "Ollama",
        "compatible": _("An OpenAI-compatible address"),
        "named": _("Another provider, by its litellm model name"),
    }
    place, tiers = _present_place(settings), settings.tiers()
    name = settings.model or ""
    own = {place: name.partition("/")[2]}
    address = {place: str(settings.model_api_base or "").rstrip("/")}
    has_key = place in PRESETS and tiers and tiers[Tier.STANDARD].api_key
    first = _("Leave it empty for the first one that the server offers.")
    fields = [
        Field("place", _("Where does the model run?"), place, options=places),
        *(
            Field(
                key_variable(each),
                _("API key"),
                has_key and each == place,
                "secret",
                only_for=[each],
                hint=_("You get one on the provider's website."),
            )
            for each in PRESETS
        ),
        Field("ollama", _("Address"), address.get("ollama", _OLLAMA), only_for=["ollama"]),
        Field(
            "IVY_MODEL_API_BASE",
            _("Address, usually ending in /v1"),
            address.get("compatible"),
            only_for=["compatible"],
        ),
        Field(
            "IVY_MODEL",
            _("Model name, such as openrouter/anthropic/claude-haiku-5.5"),
            name if place == "named" else None,
            only_for=["named"],
        ),
        Field(
            _KEY,
            _("API key, if it needs one"),
            settings.model_api_key,
            "secret",
            only_for=["compatible", "named"],
        ),
        Field(
            "name",
            _("Model name"),
            own.get("ollama") or own.get("compatible"),
            only_for=["ollama", "compatible"],
            hint=first,
        ),
    ]
    # Any provider's key that stayed would select that provider.
    removal = removing(*_CLEAN_SLATE, _KEY, "IVY_MODEL_FALLBACK", *map(key_variable, PRESETS))
    models = ", ".join(dict.fromkeys(each.model for each in tiers.values()))
    connections = [Connection(models, removal)] if tiers else []
    return Step(
        "model",
        _("Model"),
        _connect,
        fields,
        _("What Ivy thinks with"),
        connections,
        question=_("Connect a model?"),
    )


def _present_place(settings: Settings) -> str:
    if not (tiers := settings.tiers()):
        return next(iter(PRESETS))
    model = tiers[Tier.STANDARD].model
    provider = model.partition("/")[0]
    if settings.model_api_base:
        return "ollama" if provider.startswith("ollama") else "compatible"
    return provider if provider in PRESETS and model in preset(provider).values() else "named"


async def _connect(dialog: Dialog) -> None:
    place = dialog.ask("place")
    if place in PRESETS:
        chosen = _provider(dialog, place)
    elif place == "named":
        chosen = {**dialog.setting("IVY_MODEL"), **dialog.secret(_KEY)}
        if not chosen["IVY_MODEL"]:
            raise UserError(_("Enter the model's name."))
    else:
        chosen = await (_ollama(dialog) if place == "ollama" else _compatible(dialog))
    wanted = {**_CLEAN_SLATE, **chosen}
    dialog.progress(_("Trying it out…"))
    await _try_out(dialog, dialog.candidate({**wanted, "IVY_MODEL_FALLBACK": None}))
    dialog.save(wanted)


def _provider(dialog: Dialog, name: str) -> Changes:
    key, models = {_KEY: None, **dialog.secret(key_variable(name))}, preset(name)
    named = dict(
        zip(("IVY_MODEL_FAST", "IVY_MODEL", "IVY_MODEL_DEEP"), models.values(), strict=True)
    )
    if not dialog.candidate({**_CLEAN_SLATE, **named, **key}).tiers()[Tier.FAST].api_key:
        raise UserError(_("That needs a key, which you get from the provider's website."))
    unnamed = dialog.candidate({**_CLEAN_SLATE, **key}).tiers()
    # Another provider's key may be there too, and be preferred.
    return key if unnamed and unnamed[Tier.FAST].model == models[Tier.FAST] else key | named


async def _ollama(dialog: Dialog) -> Changes:
    address = _address(dialog.ask("ollama", _OLLAMA)).removesuffix("/v1")
    name = await _pick(dialog, f"{address}/v1", "")
    return {"IVY_MODEL": f"ollama_chat/{name}", "IVY_MODEL_API_BASE": address, _KEY: None}


async def _compatible(dialog: Dialog) -> Changes:
    address = _address(dialog.ask("IVY_MODEL_API_BASE"))
    wanted = {"IVY_MODEL_API_BASE": address, **dialog.secret(_KEY)}
    settings = dialog.candidate({**wanted, "IVY_MODEL": "openai/"})
    address = str(settings.model_api_base).rstrip("/")  # The environment's, if it has one.
    name = await _pick(dialog, address, secret(settings.model_api_key))
    return {**wanted, "IVY_MODEL": f"openai/{name}"}


def _address(typed: str) -> str:
    if not typed.startswith(("http://", "https://")):
        raise UserError(_("The address has to start with http:// or https://."))
    return typed.rstrip("/")


async def _pick(dialog: Dialog, address: str, key: str) -> str:
    if offered := await _offered(address, key):
        dialog.say(_("It offers: {models}").format(models=", ".join(offered[:20])))
    is_new = bool(offered) and dialog.fields["name"].text not in offered
    if not (name := dialog.ask("name", offered[0] if offered else "", afresh=is_new)):
        raise UserError(_("That server lists no models. Check address and key, or name the model."))
    return name


async def _offered(address: str, key: str) -> list[str]:
    """Return the models that a server lists, if it does."""
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        async with aiohttp.request(
            "GET", f"{address}/models", headers=headers, timeout=aiohttp.ClientTimeout(10)
        ) as response:
            return [str(model["id"]) for model in (await response.json())["data"]]
    except (aiohttp.ClientError, TimeoutError, KeyError, TypeError, ValueError):
        return []


@contextmanager
def trial_run(core: Core, tier: Tier) -> Iterator[Run]:
    """Open a run, so that trying a model out counts toward the budget like any other call."""
    with core.write() as tx:
        run = Run(core, runs.start(tx, "setup"))
        runs.raise_tier(tx, run.id, tier)
    try:
        yield run
    finally:
        with core.write() as tx:
            runs.end(tx, run.id, "tested")


async def ask_for_reminder(
    core: Core, settings: Settings, tier: Tier
) -> Completion | ModelFailure | CapReached:
    """Try a model out with a request that it should answer by calling a tool."""
    prompt = [Entry("user", "Use your tool to remind me in 5 minutes to stretch.")]
    with trial_run(core, tier) as run:
        return await gateway.complete(run, settings, tier, prompt, [set_reminder.schema])


def is_reminder(call: ToolCall) -> bool:
    try:
        return call.name == set_reminder.name and bool(json.loads(call.arguments)["text"])
    except (ValueError, TypeError, KeyError):
        return False


async def _try_out(dialog: Dialog, settings: Settings) -> None:
    core = dialog.core
    result = await ask_for_reminder(core, settings, Tier.FAST)
    if isinstance(result, CapReached):
        with core.read() as tx:
            raise UserError(budget.notice(tx, result))
    if isinstance(result, ModelFailure):
        raise UserError(result.advice())
    dialog.say(_("✓ {model} answers.").format(model=settings.tiers()[Tier.FAST].model))
    if not result.calls:
        dialog.say(
            _("It did not use the tool I offered, so reminders and drafts may be unreliable.")
        )
