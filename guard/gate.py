"""The atomic decision in Redis: is this a duplicate, and is there room in this hour?

Redis holds ids, hashes and times. It also counts its own decisions; when that count is not the
one expected, Redis has lost something, and everything is rebuilt from SQL before going on.
"""

import asyncio
import secrets
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from redis.asyncio import Redis
from sqlalchemy import or_, select

from config.core import Core, Tx
from config.tables import OutboxRow, outbox
from guard.outcomes import Held, Hold, OutboxState, Skipped
from guard.payloads import Kind, fingerprint
from guard.rules import hourly_limit

T = TypeVar("T")

_MEMORY = timedelta(days=2)

# Times are whole milliseconds. Expiry only collects garbage.
_DECIDE = """
local count, key, content, hour = unpack(KEYS)
local expected, row, now, created, limit, by_content, held, ttl = unpack(ARGV)
if redis.call('GET', count) ~= expected then return {'stale', 0} end
redis.call('INCR', count)

local holder = redis.call('GET', key)
if holder and holder ~= row then return {'duplicate_key', 0} end
redis.call('SET', key, row, 'EX', ttl)

if by_content == '1' then
  local other, at = unpack(redis.call('HMGET', content, 'row', 'at'))
  if other and other ~= row and math.abs(created - at) < 86400000 then
    return {'duplicate_content', 0}
  end
  redis.call('HSET', content, 'row', row, 'at', created)
  redis.call('EXPIRE', content, ttl)
end
if held == '1' then return {'held', 0} end

redis.call('ZREMRANGEBYSCORE', hour, '-inf', now - 3600000)
if not redis.call('ZSCORE', hour, row) and redis.call('ZCARD', hour) >= tonumber(limit) then
  return {'full', redis.call('ZRANGE', hour, 0, 0, 'WITHSCORES')[2] + 3600000}
end
redis.call('ZADD', hour, now, row)
redis.call('EXPIRE', hour, ttl)
return {'go', 0}
"""


class Gate:
    def __init__(self, core: Core, redis: Redis) -> None:
        self._core = core
        self._redis = redis
        self._decide = redis.register_script(_DECIDE)
        self._prefix = f"{core.instance}:guard"
        self._count = -1
        self._distrusted = False
        self._one_at_a_time = asyncio.Lock()

    def distrust_redis(self) -> None:
        """Have the next decision start from SQL."""
        self._distrusted = True

    async def admit(
        self, row: OutboxRow, held: Held | None, begin: Callable[[Tx], T]
    ) -> Held | Skipped | T:
        """Admit the row and return `begin(tx)` of that transaction, or return why not.

        One `held` is only deduplicated. Raises RedisError while Redis is away: then nothing is
        admitted.
        """
        async with self._one_at_a_time:
            if self._distrusted:
                self._distrusted, self._count = False, -1
            while (answer := await self._ask(row, held))[0] == "stale":
                await self._rebuild()
            self._count += 1
            verdict, until = answer
            if verdict == "go":
                with self._core.write() as tx:  # Under the lock, so that no rebuild misses it.
                    tx.update(outbox, row.id, admitted_at=tx.now)
                    return begin(tx)
        if verdict == "full":
            return Held(Hold.LIMIT, datetime.fromtimestamp(until / 1000, UTC))
        return held if held and verdict == "held" else Skipped(verdict)

    async def _ask(self, row: OutboxRow, held: Held | None) -> tuple[str, int]:
        verdict, until = await self._decide(
            keys=[f"{self._prefix}:count", *self._keys(row)],
            args=[
                self._count,
                row.id,
                _millis(self._core.clock.now()),
                _millis(row.created_at),
                hourly_limit(Kind(row.kind), self._core.settings),
                int(row.content_hash is not None),
                int(held is not None),
                int(_MEMORY.total_seconds()),
            ],
        )
        return verdict.decode(), until

    def _keys(self, row: OutboxRow) -> tuple[str, str, str]:
        return (
            f"{self._prefix}:key:{fingerprint(row.key)[:32]}",
            f"{self._prefix}:content:{row.content_hash}",
            f"{self._prefix}:hour:{row.kind}",
        )

    async def _rebuild(self) -> None:
        with self._core.read() as tx:
            since = tx.now - _MEMORY
            judged = or_(outbox.c.admitted_at.is_not(None), outbox.c.state != OutboxState.PENDING)
            rows = tx.rows(
                select(outbox).where(outbox.c.changed_at > since, judged).order_by(outbox.c.id)
            )
        stale = [key async for key in self._redis.scan_iter(f"{self._prefix}:*", count=1000)]
        count = secrets.randbits(48)
        async with self._redis.pipeline() as batch:
            if stale:
                batch.delete(*stale)
            for row in rows:
                key, content, hour = self._keys(row)
                batch.set(key, row.id, ex=_MEMORY)
                if row.content_hash and row.state != OutboxState.SKIPPED:
                    batch.hset(content, mapping={"row": row.id, "at": _millis(row.created_at)})
                    batch.expire(content, _MEMORY)
                if row.admitted_at and row.admitted_at <= tx.now:
                    batch.zadd(hour, {str(row.id): _millis(row.admitted_at)})
            batch.set(f"{self._prefix}:count", count)
            await batch.execute()
        self._count = count


def _millis(instant: datetime) -> int:
    return int(instant.timestamp() * 1000)
