"""Changes to `.env`: what the settings would be, and saving them."""

import os
from collections.abc import Callable, Mapping

from pydantic import AnyUrl

from config import env_file
from config.core import Core
from config.errors import UserError
from config.i18n import _
from config.providers import Endpoint, Tier
from config.settings import LOCAL, Settings, secret

Changes = Mapping[str, str | None]
"""None removes a variable. One that is not named stays."""


def candidate(core: Core, changes: Changes) -> Settings:
    """The settings as they would be. Raises UserError if they are not valid."""
    return _with(core, _without_straying_secrets(core, changes))


def save(core: Core, changes: Changes) -> None:
    changes = _without_straying_secrets(core, changes)
    try:
        env_file.update(core.home, changes)
    except OSError as error:
        text = _("I cannot use {path} ({cause}).")
        raise UserError(text.format(path=core.home.env_file, cause=error.strerror)) from None
    core.reload_settings()


def overridden(changes: Changes) -> list[str]:
    """The variables for which the environment has another value, which wins."""
    return [name for name, value in changes.items() if os.environ.get(name, "") not in ("", value)]


def removing(*names: str) -> Changes:
    return dict.fromkeys(names)


def _with(core: Core, changes: Changes) -> Settings:
    values = {**env_file.read(core.home), **changes}
    return Settings.of({name: value for name, value in values.items() if value})


def _without_straying_secrets(core: Core, changes: Changes) -> Changes:
    """A secret that was not typed just now goes only where it has gone so far."""
    wanted, safe = _with(core, changes), dict(changes)
    for field, places in _SENT_TO.items():
        name, value = f"IVY_{field.upper()}", secret(getattr(wanted, field))
        if value in ("", changes.get(name)) or places(wanted) <= places(core.settings):
            continue
        if os.environ.get(name):
            text = _(
                "{name} is set in your environment, and I do not send it to a new address. "
                "Enter the same one here, or remove it there."
            )
            raise UserError(text.format(name=name))
        if field.endswith("password"):
            raise UserError(_("Enter the password again: the stored one goes to no new address."))
        safe[name] = None  # Many servers need no key.
    return safe


def _servers(*urls: AnyUrl | None) -> set[object]:
    return {(url.scheme, url.host, url.port) for url in urls if url}


def _provider(endpoint: Endpoint | None) -> set[object]:
    if not endpoint or endpoint.model.startswith(LOCAL):
        return set()
    return {(endpoint.model.partition("/")[0], endpoint.api_base)}


_SENT_TO: dict[str, Callable[[Settings], set[object]]] = {
    "model_api_key": lambda it: _provider(it.tiers().get(Tier.STANDARD)),
    "embedding_api_key": lambda it: _provider(it.embedder()),
    "mail_password": lambda it: _servers(
        it.mail_imap_url, it.mail_smtp_url if it.mail_send else None
    ),
    "caldav_password": lambda it: _servers(it.caldav_url),
    "search_key": lambda it: {it.search_url} if it.search_provider == "brave" else set(),
}
