"""Logs go to standard error. They name rows by id and never hold anyone's text.

Ivy's own messages are written to that rule. Those of libraries and exceptions are not, so only
their origin is shown.
"""

import logging
import sys
import threading
import time
import warnings
from dataclasses import asdict
from typing import Any

from structlog.contextvars import get_contextvars
from structlog.processors import JSONRenderer, LogfmtRenderer, TimeStamper
from structlog.typing import EventDict

from config import faults
from config.settings import Settings

log = logging.getLogger(__name__)

_OWN = ("bot", "config", "guard", "workers")
# These write to standard error by themselves, and quote prompts and replies.
_MUTED = ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy")
_REPEAT_AFTER_SECONDS = 600
_SHORTEST_SECRET = 6
_CANNOT_STORE = "the disk is full or the database is away; work waits until it can be stored"


def configure(settings: Settings | None = None) -> None:
    """Set up logging. It may be called again once the settings are known."""
    level = settings.log_level.upper() if settings else "INFO"
    as_json = settings is not None and settings.log_format == "json"
    secrets = settings.secrets if settings else frozenset()
    handler = logging.StreamHandler()
    handler.addFilter(NoRepeats())
    handler.setFormatter(_Lines(secrets, as_json=as_json))
    libraries = logging.WARNING if level == "DEBUG" else logging.ERROR
    logging.basicConfig(level=libraries, handlers=[handler], force=True)
    for name in _OWN:
        logging.getLogger(name).setLevel(level)
    for name in _MUTED:
        logging.getLogger(name).disabled = True
    logging.captureWarnings(True)
    warnings.filterwarnings("ignore", module="pydantic")  # About litellm's types, with their text.
    sys.excepthook = lambda kind, error, trace: log.critical("crashed", exc_info=error)
    threading.excepthook = lambda crash: log.error("a thread crashed", exc_info=crash.exc_value)
    sys.unraisablehook = lambda lost: log.warning("a clean-up failed", exc_info=lost.exc_value)


def is_own(record: logging.LogRecord) -> bool:
    return record.name.partition(".")[0] in _OWN


def error_of(record: logging.LogRecord) -> BaseException | None:
    return record.exc_info[1] if record.exc_info else None


def fields(record: logging.LogRecord, secrets: frozenset[str] = frozenset()) -> dict[str, Any]:
    """Return what may be logged of a record. `extra={"facts": {...}}` adds ids and codes."""
    error = error_of(record)
    if code := faults.storage_trouble(error):
        return {"level": "warning", "logger": __name__, "event": _CANNOT_STORE, "code": code}
    event = f"trouble in {record.name} ({record.filename}:{record.lineno})"
    if is_own(record):
        event = record.getMessage()
        for secret in sorted(secrets, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                event = event.replace(secret, "[secret removed]")
    facts = get_contextvars() | getattr(record, "facts", {})
    if error:
        facts["exception"] = [asdict(fault) for fault in faults.describe(error)]
    known = {name: value for name, value in facts.items() if value is not None}
    return {"level": record.levelname.lower(), "logger": record.name, "event": event, **known}


class NoRepeats(logging.Filter):
    """Lets the same warning or error through only once in ten minutes."""

    def __init__(self) -> None:
        super().__init__()
        self._told: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        now, line = time.monotonic(), str(fields(record))
        recent = now - _REPEAT_AFTER_SECONDS
        self._told = {each: at for each, at in list(self._told.items()) if at > recent}
        return self._told.setdefault(line, now) is now


class _Lines(logging.Formatter):
    def __init__(self, secrets: frozenset[str], *, as_json: bool) -> None:
        super().__init__()
        self._secrets = secrets
        self._stamp = TimeStamper("iso" if as_json else "%F %T", utc=as_json, key="time")
        self._render = JSONRenderer() if as_json else _as_text

    def format(self, record: logging.LogRecord) -> str:
        event = self._stamp(None, "", fields(record, self._secrets))
        return str(self._render(None, "", event))


def _as_text(logger: object, name: str, event: EventDict) -> str:
    del event["logger"]
    head = f"{event.pop('time')} {event.pop('level'):7} {event.pop('event')}"
    below = []
    for fault in event.pop("exception", ()):
        below.append(f"  {fault['type']} {fault['code']}".rstrip())
        below += ("    {module}:{line} in {function}".format(**each) for each in fault["frames"])
    return "\n".join([f"{head}  {LogfmtRenderer()(logger, name, event)}".rstrip(), *below])
