"""The memory step of `ivy setup`."""

import asyncio

from bot.agent import gateway
from bot.cli.dialogue import Changes, ask, ask_secret, candidate, choose, save
from bot.memory.search import embedding
from config.core import Core
from config.errors import Problem
from config.i18n import _
from config.providers import Endpoint
from config.settings import LOCAL, secret


def connect(core: Core) -> None:
    print(_("With an embedding model I find memories by meaning, not only by their words."))
    options = [
        _("On this machine (recommended: private, free, a download of about 220 MB)"),
        _("At a provider, which then receives everything I remember"),
        _("Keywords only"),
    ]
    changes: Changes = {"IVY_EMBEDDING_API_BASE": None, "IVY_EMBEDDING_API_KEY": None}
    present = core.settings.embedder()
    is_local = bool(present and present.model.startswith(LOCAL))
    match choose(_("Where does it run?"), options, int(bool(present) and not is_local)):
        case 0:
            name = core.settings.embedding_model if is_local else "local"
            changes = {**changes, "IVY_EMBEDDING_MODEL": name}
        case 1:
            changes = _hosted(core, present.model if present and not is_local else "")
        case _:
            changes = {**changes, "IVY_EMBEDDING_MODEL": "off"}
    if endpoint := candidate(core, changes).embedder():
        print(_("Trying {model} …").format(model=endpoint.model))
        asyncio.run(_try(core, endpoint))
        print(_("✓ Search by meaning works."))
    save(core, changes)


def _hosted(core: Core, present: str) -> Changes:
    name = ask(_("Its litellm name, such as openai/text-embedding-3-small"), present)
    if not name:
        raise Problem(_("An embedding model needs a name."))
    same = name == present  # One provider's key must never reach another.
    old_base = str(core.settings.embedding_api_base or "") if same else ""
    base = ask(_("Address, if it is not the provider's usual one"), old_base)
    key = ask_secret(_("Key, or Enter if I have it already"))
    if same and base == old_base:
        key = key or secret(core.settings.embedding_api_key)
    return {
        "IVY_EMBEDDING_MODEL": name,
        "IVY_EMBEDDING_API_BASE": base or None,
        "IVY_EMBEDDING_API_KEY": key or None,
    }


async def _try(core: Core, endpoint: Endpoint) -> None:
    try:
        await embedding.embed(core, endpoint, ["Hello"], is_query=False)
    finally:
        await gateway.close()
