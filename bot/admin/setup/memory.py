"""Connecting an embedding model."""

from bot.memory.search import embedding
from bot.system.setup import Changes, Connection, Dialog, Field, Step, removing
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.settings import LOCAL

_MODEL, _ADDRESS, _KEY = "IVY_EMBEDDING_MODEL", "IVY_EMBEDDING_API_BASE", "IVY_EMBEDDING_API_KEY"


def step(tx: Tx) -> Step:
    settings = tx.settings
    places = {
        "local": _("On this machine (recommended: private, free, a download of about 220 MB)"),
        "hosted": _("At a provider, which then receives everything I remember"),
        "off": _("Keywords only"),
    }
    present = settings.embedder()
    hosted = present.model if present and not present.model.startswith(LOCAL) else None
    name = _("Its litellm name, such as openai/text-embedding-3-small")
    address = _("Address, if it is not the provider's usual one")
    key = _("Key, unless I have it already")
    fields = [
        Field(
            "place",
            _("Where does it run?"),
            "hosted" if hosted else "local",
            options=places,
            hint=_("A download can take minutes. Keep this page open meanwhile."),
        ),
        Field(_MODEL, name, hosted, only_for=["hosted"]),
        Field(_ADDRESS, address, settings.embedding_api_base, only_for=["hosted"]),
        Field(_KEY, key, settings.embedding_api_key, "secret", only_for=["hosted"]),
    ]
    return Step(
        "memory",
        _("Memory by meaning"),
        _connect,
        fields,
        _("Find memories that use other words"),
        [Connection(present.model, removing(_MODEL, _ADDRESS, _KEY))] if present else [],
        _("With an embedding model I find memories by meaning, not only by their words."),
        question=_("Search memory by meaning?"),
    )


async def _connect(dialog: Dialog) -> None:
    place, present = dialog.ask("place"), dialog.core.settings.embedder()
    wanted: Changes = {_MODEL: place, **removing(_ADDRESS, _KEY)}
    if place == "hosted":
        wanted = _hosted(dialog)
    elif place == "local" and present and present.model.startswith(LOCAL):
        wanted = {**wanted, _MODEL: dialog.core.settings.embedding_model}
    if endpoint := dialog.candidate(wanted).embedder():
        dialog.progress(_("Trying {model} …").format(model=endpoint.model))
        await embedding.embed(dialog.core, endpoint, ["Hello"], is_query=False)
        dialog.say(_("✓ Search by meaning works."))
    dialog.save(wanted)


def _hosted(dialog: Dialog) -> Changes:
    if not (name := dialog.ask(_MODEL)):
        raise UserError(_("An embedding model needs a name."))
    address = dialog.setting(_ADDRESS, afresh=name != dialog.fields[_MODEL].text)
    return {_MODEL: name, **address, **dialog.secret(_KEY)}
