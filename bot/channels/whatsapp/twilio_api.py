"""Twilio through its SDK. It is slow to import, so `channel.connected` loads it."""

import asyncio
import json
import secrets
from collections.abc import Awaitable, Mapping, Sequence
from datetime import UTC, datetime, time
from typing import Any

import aiohttp
from twilio.base.exceptions import TwilioException, TwilioRestException, TwilioServiceException
from twilio.http.async_http_client import AsyncTwilioHttpClient
from twilio.rest import Client
from twilio.rest.api.v2010.account import message as _preloaded  # noqa: F401

from bot.channels.whatsapp.errors import refusal
from bot.channels.whatsapp.inputs import Listed, NotListed
from config.settings import Settings, secret
from guard.outcomes import Accepted, Attempt, Failed, TryLater, Uncertain, WindowClosed

_SECONDS = 45
_SECONDS_TO_LIST = 20
_PAGE_SIZE = 200
_ERRORS = (aiohttp.ClientError, TimeoutError, TwilioException, ValueError)
_JSON = {"Content-Type": "application/json"}


class TwilioApi:
    def __init__(self, settings: Settings) -> None:
        self._sender = settings.whatsapp_from
        self._sid = settings.twilio_account_sid
        # No `max_retries`, which would repeat a POST. The SDK ignores its own `timeout`.
        self._http = AsyncTwilioHttpClient(pool_connections=False)
        self._http.session = _Session()
        self._client = Client(self._sid, secret(settings.twilio_auth_token), http_client=self._http)
        if settings.twilio_api_url:
            for domain in (self._client.api, self._client.content, self._client.messaging):
                domain.base_url = str(settings.twilio_api_url).rstrip("/")

    async def close(self) -> None:
        await self._http.close()

    async def account_type(self) -> str | Attempt:
        """Return "Trial" or "Full", or what went wrong."""
        try:
            account = await self._client.api.v2010.accounts(self._sid).fetch_async()
        except _ERRORS as error:
            return _setback(error)
        return str(account.type)

    async def received_since(self, since: datetime) -> list[Listed]:
        """Return what Ivy's number got from that day on, oldest first. Raises NotListed."""
        # Only whole days, in GMT, are documented.
        midnight = datetime.combine(since.astimezone(UTC), time(), UTC)
        found = await _listed(
            self._client.messages.list_async(
                to=self._sender, date_sent_after=midnight, page_size=_PAGE_SIZE
            )
        )
        listed = {
            each.sid: Listed(
                each.sid,
                each.from_,
                each.body or "",
                each.date_created,
                has_media=int(each.num_media or 0) > 0,
                failed=bool(each.error_code),
            )
            for each in reversed(found)
            if each.direction == "inbound"
        }
        return sorted(listed.values(), key=lambda each: each.written_at)

    async def media_of(self, message_sid: str) -> list[tuple[str, str]]:
        """Return the address and type of each of a message's files. Raises NotListed."""
        found = await _listed(self._client.messages(message_sid).media.list_async())
        address = self._client.api.absolute_url
        return [(address(each.uri.removesuffix(".json")), each.content_type) for each in found]

    async def send(self, to: str, callback: str, **content: Any) -> Attempt:
        messages = self._client.messages
        return await _attempt(
            messages.create_async(to=to, from_=self._sender, status_callback=callback, **content)
        )

    async def show_typing(self, message_sid: str) -> None:
        indicator = self._client.messaging.v2.typing_indicator
        await _attempt(indicator.create_async(channel="whatsapp", message_id=message_sid))

    async def create_buttons(self, labels: Sequence[str], language: str) -> Attempt:
        """Create a template whose body is variable 1, and whose button ids are the next ones."""
        actions = [{"title": label, "id": f"{{{{{n}}}}}"} for n, label in enumerate(labels, 2)]
        samples = {str(number): "sample" for number in range(1, len(labels) + 2)}
        types = {"twilio/quick-reply": {"body": "{{1}}", "actions": actions}}
        return await self._create("ivy_buttons", language, types, samples)

    async def submit_template(self, text: str, language: str) -> Attempt:
        """Create a template and submit it for Meta's approval."""
        made = await self._create(
            "ivy_reply_request", language, {"twilio/text": {"body": text}}, {}
        )
        if not isinstance(made, Accepted):
            return made
        request = {"name": f"ivy_reply_request_{secrets.token_hex(4)}", "category": "UTILITY"}
        asked = await self._post(f"/Content/{made.external_id}/ApprovalRequests/whatsapp", request)
        return made if isinstance(asked, Accepted) else asked

    async def _create(
        self, name: str, language: str, types: Mapping[str, Any], variables: Mapping[str, str]
    ) -> Attempt:
        definition = {"friendly_name": name, "language": language, "variables": variables}
        return await self._post("/Content", {**definition, "types": types})

    async def _post(self, path: str, body: Mapping[str, Any]) -> Attempt:
        # The SDK's typed calls form-encode this JSON when the client is asynchronous.
        content = self._client.content.v1
        return await _attempt(
            content.create_async("POST", path, data=json.dumps(body), headers=_JSON)
        )


class _Session:
    """The SDK's connection pool, with the time limits that it fails to pass on."""

    def __init__(self) -> None:
        self._session = aiohttp.ClientSession()

    async def request(self, **request: Any) -> aiohttp.ClientResponse:
        # With a limit of its own, a connection that never opens is known not to have sent anything.
        limits = aiohttp.ClientTimeout(total=_SECONDS, connect=10)
        return await self._session.request(**{**request, "timeout": limits})

    async def close(self) -> None:
        await self._session.close()


async def _attempt(call: Awaitable[Any]) -> Attempt:
    try:
        made = await call
    except _ERRORS as error:
        return _setback(error)
    return Accepted(made.get("sid") if isinstance(made, dict) else getattr(made, "sid", None))


async def _listed(call: Awaitable[list[Any]]) -> list[Any]:
    try:
        async with asyncio.timeout(_SECONDS_TO_LIST):
            return await call
    except _ERRORS as error:
        raise NotListed(_setback(error).why) from error


def _setback(error: Exception) -> TryLater | WindowClosed | Failed | Uncertain:
    if isinstance(error, TwilioRestException | TwilioServiceException):
        if error.status == 504:
            return Uncertain("gateway_timeout")
        if error.status == 429 or error.status >= 500:
            return TryLater(f"http_{error.status}")
        return refusal(str(20003 if error.status == 401 else error.code))
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
        return TryLater("unreachable")
    return Uncertain("connection_lost")
