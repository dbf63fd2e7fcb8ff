"""Which addresses may be fetched: the public internet, and what the owner lists."""

import asyncio
import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from yarl import URL

from config.errors import UserError
from config.i18n import _

Address = IPv4Address | IPv6Address

LONGEST_URL = 2000

_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?")
_ENDS_IN_A_NUMBER = re.compile(r"(?:^|\.)(?:\d+|0x[0-9a-f]*)\.?$")
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_ISATAP = (b"\x00\x00\x5e\xfe", b"\x02\x00\x5e\xfe")
# `is_global` passes these in some versions of Python. The last is Azure's host agent.
_SPECIAL = ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16", "3fff::/20")
_NOT_PUBLIC = [ip_network(network) for network in (*_SPECIAL, "168.63.129.16/32")]


def parse(typed: str) -> URL:
    """Return the address as it would be requested, without looking anything up."""
    with suppress(ValueError):
        url = URL(typed.strip()).with_fragment(None)
        if url.raw_user is not None or url.raw_password is not None:
            raise UserError(_("I open no address that holds a login. Use one without."))
        fits = url.scheme in ("http", "https") and len(str(url)) <= LONGEST_URL
        if fits and url.explicit_port != 0 and _is_plain(url.raw_host or ""):
            return url
    raise UserError(_("That is no usable web address. Use one like https://example.com/page."))


def _is_plain(host: str) -> bool:
    """True for the usual spelling of a host. Programs disagree on 0x7f.1 or 2130706433."""
    if _literal(host):
        return "%" not in host
    return bool(_NAME.fullmatch(host)) and not _ENDS_IN_A_NUMBER.search(host)


def _literal(host: str) -> Address | None:
    with suppress(ValueError):
        return ip_address(host)
    return None


def is_loopback(host: str) -> bool:
    """True for this machine, the only place where a password may travel without TLS."""
    return address.is_loopback if (address := _literal(host)) else host == "localhost"


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:  # How a host with only IPv6 reaches every IPv4 site.
            return is_public(IPv4Address(address.packed[-4:]))
        if address not in _GLOBAL_UNICAST or address.packed[8:12] in _ISATAP:
            return False
    special = address.is_multicast or any(address in network for network in _NOT_PUBLIC)
    return address.is_global and not special


def is_on_private_network(address: Address) -> bool:
    return not (is_public(address) or address.is_loopback)


def is_listed(url: URL, address: Address, allowed: Sequence[str]) -> bool:
    """True if an entry covers the address. Each is a host, a host with port, or a network."""
    return any(_covers(entry, url, address) for entry in allowed)


def _covers(entry: str, url: URL, address: Address) -> bool:
    with suppress(ValueError):
        return address in ip_network(entry, strict=False)
    with suppress(ValueError):
        listed = URL(entry if "://" in entry else f"//{entry}")
        if not listed.raw_host or listed.path not in ("", "/"):
            return False
        same_name = listed.raw_host.rstrip(".") == (url.raw_host or "").rstrip(".")
        same_host = same_name or _literal(listed.raw_host) == address
        return same_host and listed.port in (None, url.port)
    return False


async def resolve(url: URL, allowed: Sequence[str]) -> list[Address]:
    """Return the host's addresses. Raises UserError if any of them is forbidden."""
    host = url.raw_host or ""
    found = [literal] if (literal := _literal(host)) else await _look_up(host, url.port)
    if not all(is_public(each) or is_listed(url, each, allowed) for each in found):
        raise UserError(
            _(
                "That leads to a private or reserved address, which I open only if "
                "IVY_ALLOWED_HOSTS lists it."
            )
        )
    return found


async def _look_up(host: str, port: int | None) -> list[Address]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except OSError:
        raise UserError(
            _("I cannot find that server. Check the address and the network.")
        ) from None
    return list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))
