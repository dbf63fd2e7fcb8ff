"""The one exit: takes due rows from the outbox, has them judged, and carries them out.

Each channel and outside system has a lane of its own, so a slow one holds up no other.
"""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta

from redis.exceptions import RedisError
from sqlalchemy import bindparam, select
from sqlalchemy.exc import OperationalError

from config.core import Core, Row, Tx
from config.i18n import _
from config.tables import outbox
from guard import delivery, digest, ledger, rules
from guard.exits import Channel, Writer
from guard.gate import Gate
from guard.outbox import alert
from guard.outcomes import Delivered, Failed, Held, Hold, Outcome, Skipped, State, TryLater
from guard.payloads import Message, Revision, Write, payload_of

log = logging.getLogger(__name__)

GIVE_UP_AFTER = timedelta(days=3)
_LONGEST_BACKOFF_SECONDS = 60
_SHUTDOWN_SECONDS = 3
_DUE = select(outbox).where(outbox.c.due_at <= bindparam("now"))
_FAILING = select(outbox).where(outbox.c.settled_at.is_(None), outbox.c.reason == Hold.RETRY)


class Dispatcher:
    def __init__(
        self,
        core: Core,
        gate: Gate,
        channels: Callable[[], Sequence[Channel]],
        writers: Mapping[str, Writer],
        listener: ledger.Listener,
    ) -> None:
        """`channels` gives those connected right now, the preferred one first."""
        self._core = core
        self._gate = gate
        self._channels = channels
        self._writers = writers
        self._listener = listener
        self._lanes: dict[str, asyncio.Task[None]] = {}
        self._paused: dict[str, datetime] = {}
        self._under_way: set[int] = set()
        self._stopping = False

    async def run(self) -> None:
        self._stopping = False
        try:
            async for _change in self._core.watch(outbox):
                for lane in {self._lane(row) for row in self._due()}:
                    if lane not in self._lanes or self._lanes[lane].done():
                        self._lanes[lane] = asyncio.create_task(self._drain(lane))
        finally:
            await self._stop()

    async def _stop(self) -> None:
        """Let calls under way finish if they can: cutting one off makes it uncertain."""
        self._stopping = True
        if lanes := self._lanes.values():
            await asyncio.wait(lanes, timeout=_SHUTDOWN_SECONDS)
            for lane in lanes:
                lane.cancel()
            await asyncio.wait(lanes)

    def _due(self) -> Sequence[Row]:
        with self._core.read() as tx:
            rows = tx.rows(_DUE, now=tx.now)
            several_released = sum(digest.can_be_carried(tx, row) for row in rows) > 1
        if several_released:
            with self._core.write() as tx:
                digest.fold_released(tx)
                rows = tx.rows(_DUE, now=tx.now)
        return sorted(rows, key=lambda row: row.id)

    def _lane(self, row: Row) -> str:
        return row.target if row.target in self._writers else self._channel(row).name

    def _channel(self, row: Row) -> Channel:
        channels = self._channels()
        return next((channel for channel in channels if channel.name == row.target), channels[0])

    def _is_open(self, lane: str) -> bool:
        now = self._core.clock.now()
        ready = all(channel.ready for channel in self._channels() if channel.name == lane)
        return ready and not self._stopping and self._paused.get(lane, now) <= now

    async def _drain(self, lane: str) -> None:
        try:
            while self._is_open(lane) and (due := self._due_in(lane)):
                # What has failed longest goes first, and if it gets through, so do the rest:
                # after an outage messages arrive in order, yet a broken one blocks nothing.
                failing = self._failing_in(lane)
                if failing and isinstance(await self._handle(failing[0], lane), Delivered):
                    due = sorted({*failing, *due})
                for row_id in due:
                    if self._is_open(lane) and row_id not in failing[:1]:
                        await self._handle(row_id, lane)
        except RedisError as error:
            log.debug("Redis is away (%s); nothing is sent meanwhile", type(error).__name__)
        except Exception:
            log.exception("sending to %s broke off", lane)
            await asyncio.sleep(self._core.clock.tick)

    def _due_in(self, lane: str) -> list[int]:
        due = self._due()
        return [row.id for row in due if self._lane(row) == lane and row.id not in self._under_way]

    def _failing_in(self, lane: str) -> list[int]:
        with self._core.read() as tx:
            return sorted(row.id for row in tx.rows(_FAILING) if self._lane(row) == lane)

    async def _handle(self, row_id: int, lane: str) -> Outcome | None:
        with self._core.read() as tx:
            row = tx.get(outbox, row_id)
        if row.settled_at or row.carrier_id or row_id in self._under_way:
            return None
        self._under_way.add(row_id)
        try:
            result = await self._judge_and_send(row)
        except (RedisError, OperationalError):
            raise  # No fault of this row's.
        except Exception:
            log.exception("outbox row %s is set aside", row_id)
            result = Failed("internal", _("I set a message aside because of a fault of my own."))
        finally:
            self._under_way.remove(row_id)
        with self._core.write() as tx:
            row = tx.get(outbox, row_id)
            outcome = (
                self._back_off(tx, row, lane, result) if isinstance(result, TryLater) else result
            )
            ledger.settle(tx, row, outcome)
            if outcome.state is not State.HELD:
                self._listener(tx, row, outcome)
        return outcome

    async def _judge_and_send(self, row: Row) -> Outcome | TryLater:
        payload, channel = payload_of(row), self._channel(row)
        with self._core.read() as tx:
            if row.expires_at and row.expires_at <= tx.now and not delivery.has_begun(tx, row):
                return Skipped("stale")
            held = rules.hold(tx, row, payload, channel) if isinstance(payload, Message) else None
        if verdict := await self._gate.judge(row, held):
            return verdict
        if isinstance(payload, Write):
            writer = self._writers[payload.target]
            return await delivery.perform_write(self._core, row, payload, writer)
        if isinstance(payload, Revision):
            return await delivery.send_revision(self._core, payload, channel)
        return await delivery.send_message(self._core, row, channel)

    def _back_off(self, tx: Tx, row: Row, lane: str, attempt: TryLater) -> Held | Failed:
        since = row.failing_since or tx.now
        if tx.now - since >= GIVE_UP_AFTER:
            advice = _(
                "I could not reach {target} for three days, and gave up on what was waiting."
            )
            return Failed("unreachable", advice.format(target=lane))
        log.log(logging.DEBUG if row.attempts else logging.WARNING, "%s: %s", lane, attempt.why)
        if attempt.advice:
            alert(tx, f"{lane}:{attempt.why}", f"⚠️ {attempt.advice}")
        tx.update(outbox, row.id, attempts=row.attempts + 1, failing_since=since)
        seconds = attempt.pause or min(2 ** min(row.attempts, 10), _LONGEST_BACKOFF_SECONDS)
        until = tx.now + timedelta(seconds=seconds)
        if attempt.pause:
            self._paused[lane] = until
        return Held(Hold.RETRY, until)
