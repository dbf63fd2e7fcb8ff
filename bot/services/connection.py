"""What IMAP and SMTP connections have in common."""

import ipaddress
from dataclasses import dataclass, field
from typing import Self

from pydantic import AnyUrl

from config.addresses import bare
from config.settings import Settings, secret

TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Server:
    host: str
    port: int | None
    implicit_tls: bool
    user: str
    password: str = field(repr=False)

    @classmethod
    def of(cls, settings: Settings, url: AnyUrl | None) -> Self:
        assert url
        assert url.host
        user = settings.mail_user or bare(settings.mail_address or "")
        password = secret(settings.mail_password)
        return cls(url.host.strip("[]"), url.port, url.scheme.endswith("s"), user, password)

    @property
    def is_loopback(self) -> bool:
        """The only place where a password may travel without TLS."""
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def has_ascii_login(self) -> bool:
        """Python's mail clients can send other passwords only through SASL PLAIN."""
        return f"{self.user}{self.password}".isascii()
