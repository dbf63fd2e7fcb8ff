"""The recipients, links and IBANs on a card, and the lines that say where they came from."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from config.addresses import bare
from config.i18n import _
from config.settings import Settings
from guard import sensitive
from guard.payloads import Trace, Write
from guard.text import literal

_ADDRESS = re.compile(r"(?<![\w.%+-])\w[\w.%+'-]{0,63}@[\w-]+(?:\.[\w-]+)+")
_LINK = re.compile(
    r"https?://[^\s<>‹\"`]+"
    r"|(?<![\w@./-])(?:[\w-]{1,63}\.){1,8}[a-z]{2,24}(?![\w@-])(?:[/?][^\s<>‹\"`]*)?",
    re.IGNORECASE,
)
_MOST_NAMED = 10
_LONGEST_NAMED = 100


class ItemKind(StrEnum):
    IBAN = "iban"
    ADDRESS = "address"
    LINK = "link"


class Origin(StrEnum):
    OWNER = "owner"
    APPROVED = "approved"
    OWN_ATTACHMENT = "own_attachment"
    UNTRACED = "untraced"
    ATTACHMENT = "attachment"
    REPLY_TO = "reply_to"
    MAIL = "mail"
    WEB = "web"
    CALENDAR = "calendar"
    PASSED_ON = "passed_on"
    WORKSPACE = "workspace"
    NOTICE = "notice"
    OUTSIDE = "outside"
    MADE_UP = "made_up"


_HARMLESS = (Origin.OWNER, Origin.APPROVED, Origin.OWN_ATTACHMENT, Origin.UNTRACED)


class Mention(NamedTuple):
    """An address, link or IBAN, spelled so that equal ones compare equal."""

    kind: str
    value: str

    def traced_to(self, origin: Origin, source: str = "") -> Trace:
        return Trace(kind=self.kind, value=self.value, origin=origin, source=source)


def address(text: str) -> Mention:
    local, _at, domain = bare(text).lower().rpartition("@")
    with suppress(UnicodeError):
        domain = domain.encode("idna").decode()
    return Mention(ItemKind.ADDRESS, f"{local}@{domain}")


def in_text(text: str) -> list[Mention]:
    """Return all that `text` mentions, bare hosts such as `example.com` among the links."""
    return [*ibans(text), *_addresses(text), *map(_link, _LINK.findall(text))]


def in_values(value: object) -> list[Mention]:
    """Return what the strings in a JSON value mention."""
    text = "\n".join(strings_in(value))
    return [*ibans(text), *_addresses(text), *links(text)]


def of(write: Write) -> dict[Mention, Trace]:
    return {Mention(each.kind, each.value): each for each in write.traces}


def lines(write: Write, mentioned: Iterable[Mention], settings: Settings) -> str:
    """Return one line of Markdown for each origin, the warnings first."""
    known = of(write)
    groups: dict[tuple[str, str], list[Mention]] = {}
    for item in dict.fromkeys(mentioned):
        is_marked = item.kind == ItemKind.IBAN
        if is_marked and sensitive.is_exempt(item.value, settings):
            continue
        if trace := known.get(item) or (is_marked and item.traced_to(Origin.UNTRACED)):
            groups.setdefault((trace.origin, trace.source), []).append(item)
    return "\n".join(
        f"{'🏦' if origin in _HARMLESS else '⚠️'} {_lead(origin, source)} {_listed(items)}"
        for (origin, source), items in sorted(groups.items(), key=lambda g: g[0][0] in _HARMLESS)
    )


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings_in(each)
    elif isinstance(value, str):
        yield value


def ibans(text: str) -> list[Mention]:
    return [Mention(ItemKind.IBAN, each) for each in sensitive.ibans(text)]


def _addresses(text: str) -> list[Mention]:
    return list(map(address, _ADDRESS.findall(text)))


def links(text: str) -> list[Mention]:
    """A bare host is left out, as `report.pdf` looks like one."""
    found = _LINK.findall(text)
    return [_link(each) for each in found if "/" in each or each.lower().startswith("www.")]


def _link(text: str) -> Mention:
    short = re.sub(r"(?i)^(https?://)?(www\.)?", "", text).rstrip(".,;:!?)]'*~^/“”")
    host, slash, path = short.partition("/")
    return Mention(ItemKind.LINK, f"{host.lower()}{slash}{path}")


def _lead(origin: str, source: str) -> str:
    leads: dict[str, str] = {
        Origin.OWNER: _("From your own words or notes:"),
        Origin.APPROVED: _("As on a card that you approved before:"),
        Origin.OWN_ATTACHMENT: _("From your file {source}:"),
        Origin.UNTRACED: _("This holds:"),
        Origin.ATTACHMENT: _("From the attachment {source}, not from you:"),
        Origin.REPLY_TO: _("The mail is from {source}, but asks for answers to another address:"),
        Origin.MAIL: _("From a mail by {source}, not from you:")
        if source
        else _("From mail that I read, not from you:"),
        Origin.WEB: _("From a page of {source}, not from you:")
        if source
        else _("From the web, not from you:"),
        Origin.CALENDAR: _("From an event in your calendar, which others may have written:"),
        Origin.PASSED_ON: _("From a message or file that you passed on:"),
        Origin.WORKSPACE: _("From a file in the workspace, which others may have written:"),
        Origin.NOTICE: _("From a briefing or notice in which I quoted others:"),
        Origin.MADE_UP: _("Neither in your words nor in any text that I read, so perhaps made up:"),
    }
    lead = leads.get(origin) or _("From outside text, not from you:")
    return lead.format(source=literal(source))


def _listed(items: list[Mention]) -> str:
    named = ", ".join(map(_named, items[:_MOST_NAMED]))
    if (rest := len(items) - _MOST_NAMED) > 0:
        return f"{named} {_('…and {count} more.').format(count=rest)}"
    return named


def _named(item: Mention) -> str:
    if item.kind == ItemKind.IBAN:
        return f"IBAN {' '.join(re.findall('.{1,4}', item.value))}"
    if item.kind == ItemKind.ADDRESS:
        return literal(item.value)
    host, slash, path = item.value.partition("/")  # Only the end of a host tells whose it is.
    return f"`{host}{slash}{path[:_LONGEST_NAMED]}{'…' * (len(path) > _LONGEST_NAMED)}`"
