"""Every setting, with its type and default."""

import os
import re
from collections.abc import Mapping
from datetime import time
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

import tzlocal
from pydantic import (
    AfterValidator,
    AnyUrl,
    BeforeValidator,
    Field,
    HttpUrl,
    PrivateAttr,
    SecretStr,
    UrlConstraints,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_settings import (
    BaseSettings,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from config.addresses import one_address
from config.errors import Problem
from config.i18n import Language, _
from config.mcp_file import McpFile
from config.phones import whatsapp_address
from config.providers import PRESETS, TRANSCRIBERS, Endpoint, Tier, key_variable, preset

LOCAL = "local/"
_USUAL_LOCAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Hours(NamedTuple):
    start: time
    end: time


def _time_or_off(text: str) -> time | None:
    if text.strip().lower() == "off":
        return None
    if match := re.fullmatch(r"\s*([01]?\d|2[0-3])[:.]([0-5]\d)\s*", text):
        return time(int(match[1]), int(match[2]))
    raise ValueError(_("use a 24-hour time such as 07:30, or off"))


def _off_is_none(value: object) -> object:
    return None if str(value).strip().lower() in ("off", "0") else value


def _span_or_off(text: str) -> Hours | None:
    match [_time_or_off(part) for part in re.split("[-–]", text)]:
        case [None]:
            return None
        case [time() as start, time() as end] if start != end:
            return Hours(start, end)
    raise ValueError(_("use two different times such as 22:00-07:00, or off"))


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        typed = name.strip().replace(" ", "_").lower()
        for known in available_timezones():
            if known.lower() == typed:
                return ZoneInfo(known)
    raise ValueError(_("use a zone name such as Europe/Berlin"))


def _host_zone() -> str:
    try:
        return tzlocal.get_localzone_name() or "UTC"
    except (LookupError, ValueError):
        return "UTC"


def _bot_token(token: SecretStr) -> SecretStr:
    if not re.fullmatch(r"\d+:[\w-]+", token.get_secret_value(), re.ASCII):
        raise ValueError(_("use the token from @BotFather, which looks like 123456:ABC-def"))
    return token


def _whatsapp_address(typed: str, info: ValidationInfo) -> str:
    return whatsapp_address(typed, str(info.data.get("timezone", "UTC")))


def _comma_separated(value: object) -> object:
    return [*filter(None, map(str.strip, value.split(",")))] if isinstance(value, str) else value


CommaList = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_comma_separated)]
SearchProvider = Literal["off", "duckduckgo", "searxng", "brave"]
LogLevel = Literal["debug", "info", "warning", "error"]
ChannelName = Literal["telegram", "whatsapp", "web"]
WhatsAppAddress = Annotated[str, AfterValidator(_whatsapp_address)]
TimeOrOff = Annotated[time | None, BeforeValidator(_time_or_off)]
Dollars = Annotated[float, Field(ge=0, le=1_000_000)]
ImapUrl = Annotated[AnyUrl, UrlConstraints(allowed_schemes=["imap", "imaps"], host_required=True)]
SmtpUrl = Annotated[AnyUrl, UrlConstraints(allowed_schemes=["smtp", "smtps"], host_required=True)]


class Settings(BaseSettings):
    """Each field is the variable `IVY_<NAME>`; the manual describes them."""

    model_config = SettingsConfigDict(
        env_prefix="IVY_", env_ignore_empty=True, extra="ignore", frozen=True
    )

    timezone: Annotated[ZoneInfo, BeforeValidator(_zone)] = Field(default_factory=_host_zone)  # type: ignore[assignment]
    language: Annotated[Language, BeforeValidator(lambda tag: re.split("[-_]", tag.lower())[0])] = (
        "en"
    )
    web_host: str = "127.0.0.1"
    web_port: int = Field(8765, ge=0, le=65535)
    web_names: CommaList = ()
    web_token: SecretStr | None = None
    public_url: HttpUrl | None = None
    redis_url: SecretStr | None = None
    database_url: SecretStr | None = None

    log_level: Annotated[LogLevel, BeforeValidator(str.lower)] = "info"
    log_format: Annotated[Literal["text", "json"], BeforeValidator(str.lower)] = "text"
    sentry_dsn: SecretStr | None = None
    backup_time: TimeOrOff = Field("03:30")
    backup_keep: int = Field(7, ge=1, le=1000)
    backup_folder: str = "backups"

    model: str | None = None
    model_fast: str | None = None
    model_deep: str | None = None
    model_fallback: str | None = None
    model_api_base: HttpUrl | None = None
    model_api_key: SecretStr | None = None
    transcription_model: str | None = None
    image_model: str | None = None
    model_timeout: float = Field(180, gt=0, le=3600)

    embedding_model: str | None = None
    embedding_api_base: HttpUrl | None = None
    embedding_api_key: SecretStr | None = None
    learning: bool = True
    retention_days: int = Field(365, ge=1, le=36_500)

    budget_daily: Dollars = 2
    budget_monthly: Dollars = 30
    budget_daily_tokens: int = Field(2_000_000, ge=0)
    budget_monthly_tokens: int = Field(30_000_000, ge=0)
    cost_threshold: Dollars = 1
    task_workers: int = Field(2, ge=0, le=16)
    hourly_limit: int = Field(4, ge=1)
    quiet_hours: Annotated[Hours | None, NoDecode, BeforeValidator(_span_or_off)] = Field(
        "22:00-07:00"
    )
    heartbeat: Annotated[int | None, Field(ge=4, le=1440), BeforeValidator(_off_is_none)] = 30
    heartbeat_budget: Dollars = 0.25
    own_work: bool = False
    own_work_budget: Dollars = 0.5
    night_hours: Annotated[Hours | None, NoDecode, BeforeValidator(_span_or_off)] = Field(
        "23:00-06:00"
    )
    night_budget: Dollars = 1
    briefing_morning: TimeOrOff = Field("07:30")
    briefing_evening: TimeOrOff = Field("19:00")

    telegram_token: Annotated[SecretStr, AfterValidator(_bot_token)] | None = None
    telegram_owner: int | None = Field(None, gt=0)
    telegram_api_url: HttpUrl = HttpUrl("https://api.telegram.org")

    twilio_account_sid: str | None = None
    twilio_auth_token: SecretStr | None = None
    twilio_api_url: HttpUrl | None = None
    whatsapp_from: WhatsAppAddress | None = None
    whatsapp_owner: WhatsAppAddress | None = None
    whatsapp_template: str | None = None
    whatsapp_message_fee: Dollars = 0.01
    whatsapp_template_fee: Dollars = 0.05
    preferred_channel: Annotated[ChannelName, BeforeValidator(str.lower)] = "telegram"

    mail_address: Annotated[str, AfterValidator(one_address)] | None = None
    mail_user: str | None = None
    mail_password: SecretStr | None = None
    mail_imap_url: ImapUrl | None = None
    mail_smtp_url: SmtpUrl | None = None
    mail_send: bool = True
    sensitive_allowed: CommaList = ()

    caldav_url: HttpUrl | None = None
    caldav_user: str | None = None
    caldav_password: SecretStr | None = None
    google_client_id: str | None = None
    google_client_secret: SecretStr | None = None
    google_refresh_token: SecretStr | None = None
    google_calendar: str = "primary"
    google_api_url: HttpUrl | None = None
    ics_urls: CommaList = Field((), repr=False)
    working_hours: Annotated[Hours | None, NoDecode, BeforeValidator(_span_or_off)] = Field(
        "09:00-18:00"
    )

    search_provider: Annotated[SearchProvider, BeforeValidator(str.lower)] = "off"
    search_url: HttpUrl | None = None
    search_key: SecretStr | None = None
    allowed_hosts: CommaList = ()
    feeds: CommaList = ()

    # Providers' own variables, such as ANTHROPIC_API_KEY.
    _variables: Mapping[str, str] = PrivateAttr(default_factory=dict)
    _mcp: McpFile = PrivateAttr(default_factory=McpFile)

    @classmethod
    def settings_customise_sources(
        cls, settings_cls: type[BaseSettings], *args: Any, **sources: PydanticBaseSettingsSource
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return sources["env_settings"], sources["init_settings"]

    @model_validator(mode="after")
    def _mail_has_a_sender(self) -> Self:
        if (self.mail_imap_url or self.mail_smtp_url) and not self.mail_address:
            raise ValueError(_("a mail server is set, so IVY_MAIL_ADDRESS is needed too"))
        return self

    @model_validator(mode="after")
    def _whatsapp_is_complete(self) -> Self:
        needed = ("twilio_account_sid", "twilio_auth_token", "public_url")
        missing = [f"IVY_{name.upper()}" for name in needed if not getattr(self, name)]
        if self.whatsapp_from and missing:
            raise ValueError(_("WhatsApp also needs {names}").format(names=", ".join(missing)))
        return self

    @classmethod
    def of(cls, values: Mapping[str, str]) -> Self:
        """Settings from `.env`-style values. The environment wins, as everywhere."""
        given = {name: value for name, value in values.items() if value}
        fields: dict[str, Any] = {
            name.removeprefix("IVY_").lower(): value
            for name, value in given.items()
            if name.startswith("IVY_") and not name.startswith("IVY__")
        }
        try:
            settings = cls(**fields)
        except ValidationError as error:
            raise Problem("\n".join(map(_complaint, error.errors()))) from None
        settings._variables = {
            name: value
            for name, value in (*given.items(), *os.environ.items())
            if value and name.endswith(("_API_KEY", "_API_BASE"))
        }
        return settings

    def with_mcp(self, mcp: McpFile) -> Self:
        """For settings that were just made: `secrets` is worked out only once."""
        self._mcp = mcp
        return self

    @property
    def mcp(self) -> McpFile:
        return self._mcp

    @cached_property
    def secrets(self) -> frozenset[str]:
        """Every configured value that must not leave this machine except to its own service."""
        values = {secret(value) for _name, value in self if isinstance(value, SecretStr)}
        values |= {value for name, value in self._variables.items() if name.endswith("_KEY")}
        # Local servers take any word as a key, such as "ollama". That is no secret.
        keys = map(secret, (self.model_api_key, self.embedding_api_key))
        values -= {key for key in keys if len(key) < 16}
        values |= {url for url in self.ics_urls if "://" in url}
        values |= {urlsplit(url).password or "" for url in values if "://" in url}
        return self.mcp.secrets | values

    def tiers(self) -> dict[Tier, Endpoint]:
        """The model for each tier; empty while none is connected."""
        keyed = [name for name in PRESETS if key_variable(name) in self._variables]
        if self.model:
            names = dict.fromkeys(Tier, self.model)
        elif keyed:
            names = preset(keyed[0])
        elif only := self.model_fast or self.model_deep:
            names = dict.fromkeys(Tier, only)
        else:
            return {}
        names[Tier.FAST] = self.model_fast or names[Tier.FAST]
        names[Tier.DEEP] = self.model_deep or names[Tier.DEEP]
        main = _provider(names[Tier.STANDARD])
        return {tier: self._endpoint(name, main) for tier, name in names.items()}

    def fallback(self) -> Endpoint | None:
        if self.model_fallback and (tiers := self.tiers()):
            return self._endpoint(self.model_fallback, _provider(tiers[Tier.STANDARD].model))
        return None

    def transcriber(self) -> Endpoint | None:
        """The hosted speech model: the one named, or that of a provider whose key is there."""
        tiers = self.tiers()
        main = _provider(tiers[Tier.STANDARD].model) if tiers else ""
        if self.transcription_model:
            return self._endpoint(self.transcription_model, main)
        keyed = (name for name in TRANSCRIBERS if key_variable(name) in self._variables)
        return next((self._endpoint(f"{name}/{TRANSCRIBERS[name]}", "") for name in keyed), None)

    def painter(self) -> Endpoint | None:
        """The image model."""
        tiers = self.tiers()
        main = _provider(tiers[Tier.STANDARD].model) if tiers else ""
        return self._endpoint(self.image_model, main) if self.image_model else None

    def embedder(self) -> Endpoint | None:
        """The embedding model. The name of one on this machine begins with `LOCAL`."""
        name = (self.embedding_model or "off").strip()
        if name.lower() in ("off", ""):
            return None
        if name.lower() == "local":
            name = LOCAL + _USUAL_LOCAL_EMBEDDER
        if name.startswith(LOCAL):
            return Endpoint(name, None, None)
        key = secret(self.embedding_api_key)
        if self.embedding_api_base:
            return Endpoint(name, key or "none", str(self.embedding_api_base).rstrip("/"))
        tiers = self.tiers()
        # With a key of its own it is not at the chat model's address.
        main = _provider(tiers[Tier.STANDARD].model) if tiers and not key else ""
        usual = self._endpoint(name, main)
        return Endpoint(name, key or usual.api_key, usual.api_base)

    def public(self, path: str) -> str:
        """A path of Ivy's as the world sees it."""
        return f"{str(self.public_url).partition('#')[0].rstrip('/')}{path}"

    def _endpoint(self, model: str, main_provider: str) -> Endpoint:
        provider = _provider(model)
        key = self._variables.get(key_variable(provider))
        base = self._variables.get(f"{provider.upper()}_API_BASE")
        # One provider's key must never travel to another.
        if provider == main_provider:
            if self.model_api_base:
                base, key = str(self.model_api_base).rstrip("/"), "none"
            key = secret(self.model_api_key) or key
        return Endpoint(model, key, base)


def _provider(model: str) -> str:
    """The prefix of a litellm name. OpenAI's and Anthropic's models may go without one."""
    if "/" in model:
        return model.partition("/")[0]
    return "anthropic" if model.startswith("claude") else "openai"


def _complaint(error: Any) -> str:
    reason = error["msg"].removeprefix("Value error, ")
    if not error["loc"]:
        return _("The settings do not fit together: {reason}.").format(reason=reason)
    return _("{name} is not valid: {reason}.").format(
        name=f"IVY_{error['loc'][0]}".upper(), reason=reason
    )


def secret(value: SecretStr | None) -> str:
    return value.get_secret_value() if value else ""
