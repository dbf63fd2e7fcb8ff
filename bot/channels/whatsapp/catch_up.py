"""Reading from Twilio's message list what its webhook did not deliver."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from sqlalchemy import func, select

from bot.channels.whatsapp import owner
from bot.channels.whatsapp.inputs import (
    INBOUND_FEE,
    NAME,
    Listed,
    NotListed,
    is_for_sandbox,
    recover,
)
from bot.pipeline import intake
from config import mark_names
from config.core import Core, Tx
from config.i18n import _, moment
from config.tables import audit, inbox
from guard import outbox, windows
from guard.payloads import Message, fingerprint

if TYPE_CHECKING:
    from bot.channels.whatsapp.twilio_api import TwilioApi

log = logging.getLogger(__name__)

_CHECKED = mark_names.LISTENING + NAME
_BEGAN = f"catching_up:{NAME}"
_EVERY = timedelta(minutes=2)
_WEBHOOK_TAKES = timedelta(seconds=20)  # Twilio tries for 15 seconds.
_OVERLAP = timedelta(days=1)
_OLDEST = timedelta(days=30)  # The inbox keeps the ids of pruned input for longer than this.
_SECONDS_A_WEBHOOK_WAITS = 4
_FAILURES_BEFORE_TELLING = 3


@dataclass(frozen=True)
class _Period:
    checked: datetime
    """Whatever was written before this has been dealt with."""
    earliest: datetime
    """What is older may have been answered or forgotten without a trace, and is never taken in."""


class CatchUp:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._wanted = asyncio.Event()
        self._arriving: list[str] = []
        self._waiting: list[asyncio.Event] = []
        self._failures = 0
        self._was_offline = True
        self.has_tried = False

    async def before(self, sid: str) -> None:
        """Wait, briefly, until what was written before this webhook's message is stored."""
        with self._core.read() as tx:
            if not tx.settings.whatsapp_owner or _is_stored(tx, sid):
                return
        self._arriving.append(sid)
        self._waiting.append(checked := asyncio.Event())
        self._wanted.set()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS_A_WEBHOOK_WAITS):
                    await checked.wait()
        finally:
            self._arriving.remove(sid)

    async def run(self, api: "TwilioApi") -> None:
        """Check the list now, for each webhook, and every few minutes."""
        clock = self._core.clock
        while True:
            waiting, self._waiting, started = self._waiting, [], clock.now()
            pause = _WEBHOOK_TAKES
            try:
                pause = await self._check(api)
            except Exception:  # Starting the channel afresh would cut off its sends.
                log.exception("catching up on WhatsApp broke off")
            self.has_tried = True
            for checked in waiting:
                checked.set()
            while not self._waiting:
                self._wanted.clear()
                await clock.next_tick(self._wanted)
                if abs(clock.now() - started) >= pause:
                    break

    def disconnected(self) -> None:
        """Stop catching up: what is written while WhatsApp is not set up is not for Ivy."""
        with self._core.read() as tx:
            if not tx.mark(_BEGAN):
                return
        with self._core.write() as tx:
            tx.set_mark(_BEGAN, None)

    async def _check(self, api: "TwilioApi") -> timedelta:
        """Store what is missing, and return the time until the next check."""
        if not self._core.settings.whatsapp_owner:
            return timedelta()  # Pairing may come at any moment.
        now, period = self._core.clock.now(), self._period()
        try:
            missing = self._missing(await api.received_since(min(period.checked, now) - _OVERLAP))
            wanted = [each for each in missing if each.written_at >= period.earliest]
            due = self._given_up(wanted, now)
            media = [await api.media_of(each.sid) if each.has_media else [] for each in due]
        except NotListed as error:
            self._note_failure(period, error)
            return min(_WEBHOOK_TAKES * self._failures, _EVERY)
        for message, files in zip(due, media, strict=True):
            for incoming in recover(message, files):
                intake.receive(self._core, incoming, fee=INBOUND_FEE)
        with self._core.write() as tx:
            _tell_of_skipped(tx, period, missing)
            tx.set_mark(_CHECKED, now.isoformat())
        self._failures, self._was_offline = 0, False
        return _EVERY if due == wanted else _WEBHOOK_TAKES

    def _period(self) -> _Period:
        with self._core.read() as tx:
            if period := _stored_period(tx):
                return period
        with self._core.write() as tx:
            # A version that did not catch up last heard the owner then.
            upgraded = not tx.mark(_CHECKED) and windows.last_heard(tx, NAME)
            tx.set_mark(_CHECKED, (upgraded or tx.now).isoformat())
            tx.set_mark(_BEGAN, f"{_conversation(tx)} {tx.now.isoformat()}")
            self._was_offline = bool(upgraded)
            period = _stored_period(tx)
        assert period
        return period

    def _missing(self, listed: Sequence[Listed]) -> list[Listed]:
        with self._core.read() as tx:
            own = (each for each in listed if owner.is_owners_number(tx, each.sender))
            for_ivy = (each for each in own if not is_for_sandbox(tx.settings, each))
            return [each for each in for_ivy if not _is_stored(tx, each.sid)]

    def _given_up(self, missing: Sequence[Listed], now: datetime) -> list[Listed]:
        """Return those before the first whose webhook may still come, as that says more."""
        given_up = []
        for each in missing:
            young = abs(now - each.written_at) < _WEBHOOK_TAKES
            if each.sid in self._arriving or (young and not each.failed):
                break
            given_up.append(each)
        return given_up

    def _note_failure(self, period: _Period, error: NotListed) -> None:
        log.warning("Twilio's message list cannot be read", extra={"facts": {"why": error.why}})
        self._failures += 1
        if error.why == "unreachable":  # A notice could only arrive once it is out of date.
            self._was_offline = True
        elif self._was_offline and self._failures >= _FAILURES_BEFORE_TELLING:
            text = _(
                "I was offline and cannot read Twilio's list of messages, so what you wrote on "
                "WhatsApp after {when} may not have reached me. I keep trying."
            )
            with self._core.write() as tx:
                message = Message(text=text.format(when=moment(tx.local(period.checked))))
                outbox.notify(tx, f"not_listed:{NAME}:{period.checked.isoformat()}", message)


def _is_stored(tx: Tx, sid: str) -> bool:
    return tx.find(inbox, platform_id=sid, channel=NAME) is not None


def _conversation(tx: Tx) -> str:
    settings = tx.settings
    parties = [settings.twilio_account_sid, settings.whatsapp_from, settings.whatsapp_owner]
    return fingerprint(parties)[:16]


def _stored_period(tx: Tx) -> _Period | None:
    conversation, _space, began = (tx.mark(_BEGAN) or "").partition(" ")
    if conversation != _conversation(tx) or not (checked := tx.mark(_CHECKED)):
        return None
    restores = select(func.max(audit.c.at)).filter_by(subject="ivy", event="restored")
    limits = datetime.fromisoformat(began), tx.value(restores), tx.now - _OLDEST
    earliest = max(filter(None, limits)).replace(microsecond=0)  # As Twilio's times are.
    return _Period(datetime.fromisoformat(checked), earliest)


def _tell_of_skipped(tx: Tx, period: _Period, missing: Sequence[Listed]) -> None:
    skipped = [each for each in missing if period.checked < each.written_at < period.earliest]
    if not skipped:
        return
    text = _(
        "What you wrote on WhatsApp between {start} and {end} may not have reached me. "
        "Please send again whatever I have not answered."
    )
    start, end = (moment(tx.local(at)) for at in (skipped[0].written_at, period.earliest))
    message = Message(text=text.format(start=start, end=end))
    outbox.notify(tx, f"missed:{NAME}:{skipped[0].sid}", message)
