"""Sentry, if the owner asked for it. It gets what the log says of a real fault, and no more.

Events are built here and the SDK only carries them, so it collects nothing by itself.
"""

import logging
from typing import TYPE_CHECKING, Any

from redis.exceptions import RedisError

from bot.system import logs, versions
from config import faults
from config.errors import UserError
from config.i18n import _
from config.settings import Settings, secret

if TYPE_CHECKING:
    from sentry_sdk import Client

_SECONDS_TO_FLUSH = 2
_NO_FAULTS = (UserError, RedisError, ConnectionResetError)


def start(settings: Settings) -> None:
    """Report faults if IVY_SENTRY_DSN is set. Call it after `logs.configure`."""
    if not settings.sentry_dsn:
        return
    from sentry_sdk import Client
    from sentry_sdk.utils import BadDsn

    try:
        client = Client(
            dsn=secret(settings.sentry_dsn),
            release=f"ivy@{versions.number()}",
            server_name="ivy",
            default_integrations=False,
            auto_enabling_integrations=False,
            auto_session_tracking=False,
            attach_stacktrace=False,
            send_client_reports=False,
        )
    except (BadDsn, ValueError):
        text = _("IVY_SENTRY_DSN is not valid. Copy it from your Sentry project's Client Keys.")
        raise UserError(text) from None
    logging.getLogger().addHandler(_Reporter(client, settings.secrets))


def flush() -> None:
    """Send pending events, for a process that ends without `atexit`."""
    for handler in logging.getLogger().handlers:
        if isinstance(handler, _Reporter):
            handler.flush()


class _Reporter(logging.Handler):
    def __init__(self, client: "Client", secrets: frozenset[str]) -> None:
        super().__init__(logging.ERROR)
        self._client, self._secrets = client, secrets
        self.addFilter(_is_fault)
        self.addFilter(logs.NoRepeats())

    def emit(self, record: logging.LogRecord) -> None:
        told = logs.fields(record, self._secrets)
        del told["level"]
        event: Any = {"level": "error", "logger": told.pop("logger"), "message": told.pop("event")}
        if chain := told.pop("exception", None):
            event["exception"] = {"values": [_exception(fault) for fault in chain]}
        event["tags"] = {name: str(value) for name, value in told.items()}
        self._client.capture_event(event)

    def flush(self) -> None:
        self._client.flush(_SECONDS_TO_FLUSH)


def _is_fault(record: logging.LogRecord) -> bool:
    if not (error := logs.error_of(record)):
        return logs.is_own(record)
    bad_request = type(error).__module__ == "aiohttp.http_exceptions"
    return not (bad_request or isinstance(error, _NO_FAULTS) or faults.storage_trouble(error))


def _exception(fault: dict[str, Any]) -> dict[str, Any]:
    frames = [
        {"module": each["module"], "function": each["function"], "lineno": each["line"]}
        for each in fault["frames"]
    ]
    return {"type": fault["type"], "value": fault["code"], "stacktrace": {"frames": frames}}
