"""Checks of Redis, the workers, messages, the database, its backups and the web server."""

import socket
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from datetime import datetime, timedelta

import aiohttp
import psutil
from redis import Redis
from redis.exceptions import AuthenticationError, RedisError, ResponseError
from rq import Queue, Worker
from rq.serializers import JSONSerializer
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from bot.backup import making
from bot.pipeline import queue
from bot.scheduler import jobs
from bot.scheduler.job_type import Lane
from bot.startup import attach_core
from bot.system import backup_folder
from bot.system.checks import Finding, Installation, Skip, failed, ok, warning
from bot.system.redis_server import redis_url
from config.i18n import _, moment
from config.settings import Settings
from config.tables import outbox
from guard.outcomes import Hold, OutboxState

_STUCK_AFTER = timedelta(minutes=10)
_BACKUP_IS_OLD = timedelta(days=2)
_MOST_NAMES = 20
_RECENT = timedelta(days=1)
_TICKS_FOR_A_WORKER_TO_START = 20


def _redis(installation: Installation) -> Redis:
    if not (installation.settings.redis_url or installation.address):
        raise Skip(_("Ivy is not running."))
    url = redis_url(installation.home, installation.settings)
    return Redis.from_url(url, socket_timeout=5, socket_connect_timeout=5, retry=None)


def check_redis(installation: Installation) -> Iterator[Finding]:
    try:
        with _redis(installation) as redis:
            redis.ping()
            yield from _durability(redis)
    except AuthenticationError:
        yield failed(_("Redis refuses my login."), _("Correct the password in IVY_REDIS_URL."))
    except (RedisError, ValueError):
        fix = _("Restart Ivy, and read data/redis/redis.log if that does not help.")
        if installation.settings.redis_url:
            fix = _("Start it, or correct IVY_REDIS_URL.")
        yield failed(_("Redis does not answer, so nothing is sent."), fix)


def _durability(redis: Redis) -> Iterator[Finding]:
    try:
        info = redis.info()  # Hosted servers forbid CONFIG, but seldom this.
    except ResponseError:
        info = {}
    if "aof_enabled" not in info:
        yield warning(
            _("Redis answers, but does not tell me how it keeps its data."),
            _("See that it has `appendonly yes` and `maxmemory-policy noeviction`."),
        )
        return
    configure = _("Set `{line}` in its configuration, and restart it.")
    wrong = []
    if not info["aof_enabled"]:
        found = _("Redis has no append-only file (AOF), so a crash empties it.")
        wrong.append(warning(found, configure.format(line="appendonly yes")))
    if info.get("maxmemory") and info.get("maxmemory_policy") != "noeviction":
        found = _("Redis drops keys when it is full, which can lose queued jobs and counters.")
        wrong.append(warning(found, configure.format(line="maxmemory-policy noeviction")))
    if "err" in (info.get("aof_last_write_status"), info.get("rdb_last_bgsave_status")):
        fix = _("Make room on its disk, and check its folder's permissions.")
        wrong.append(failed(_("Redis cannot write to its disk."), fix))
    if info.get("role") == "slave":
        wrong.append(
            failed(_("This Redis is a replica."), _("Point IVY_REDIS_URL at the primary."))
        )
    yield from wrong or [ok(_("It keeps an append-only file (AOF) and drops no keys."))]


def check_workers(installation: Installation) -> Iterator[Finding]:
    try:
        for _tick in range(_TICKS_FOR_A_WORKER_TO_START):
            alive, unserved = _workers_by_lane(installation)
            if not unserved:
                break
            time.sleep(installation.clock.tick)
    except (RedisError, ValueError):
        raise Skip(_("This needs Redis.")) from None
    fix = _("Restart Ivy, or for tasks run `ivy worker`. My log says why a worker ended.")
    for lane, waiting in unserved.items():
        found = _("No worker serves the lane {lane}. Jobs waiting: {count}")
        yield failed(found.format(lane=lane, count=waiting), fix)
    if not unserved:
        counts = ", ".join(f"{lane} {count}" for lane, count in alive.items())
        yield ok(_("Workers by lane: {counts}").format(counts=counts))


def _workers_by_lane(installation: Installation) -> tuple[dict[Lane, int], dict[Lane, int]]:
    """Return the live workers of each lane, and the waiting jobs of each lane that has none."""
    with installation.read() as tx:
        waiting = Counter(jobs.lane(tx, job) for job in jobs.wanted_now(tx))
    core = attach_core(installation.home, installation.clock)
    with _redis(installation) as redis:
        alive = {lane: _count_alive(jobs.queue(core, redis, lane)) for lane in Lane}
    core.close()
    return alive, {lane: waiting[lane] for lane in Lane if waiting[lane] and not alive[lane]}


def _count_alive(lane: Queue) -> int:
    """Count a queue's workers. RQ lists a killed one for minutes, so local ones are looked up."""
    return sum(
        each.hostname != socket.gethostname() or psutil.pid_exists(each.pid or 0)
        for each in Worker.all(queue=lane, serializer=JSONSerializer)
    )


def check_messages(installation: Installation) -> Iterator[Finding]:
    with installation.read() as tx:
        long_ago = tx.now - _STUCK_AFTER
        rows = select(outbox.c.created_at)
        failing = (outbox.c.reason == Hold.RETRY) & (outbox.c.failing_since < long_ago)
        late = failing | (outbox.c.due_at < long_ago)
        unsent = tx.rows(rows.where(outbox.c.settled_at.is_(None), late))
        went_wrong = outbox.c.state.in_((OutboxState.FAILED, OutboxState.UNCERTAIN))
        lost = tx.rows(rows.where(went_wrong, outbox.c.settled_at > tx.now - _RECENT))
        unanswered = [row.received_at for row in queue.waiting(tx) if row.received_at < long_ago]

    def counted(what: str, times: list[datetime]) -> str:
        text = _("{what}: {count}, the oldest from {time}.")
        return text.format(what=what, count=len(times), time=moment(tx.local(min(times))))

    stuck = failed if installation.address else warning
    see_outbox = _("The control room's outbox gives the reason for each.")
    if unsent:
        found = counted(_("Stuck on the way out"), [row.created_at for row in unsent])
        yield stuck(found, see_outbox if installation.address else _advise_starting())
    if unanswered:
        fix = _("Send me /stop. If that does not help, restart Ivy; nothing is lost.")
        found = counted(_("Messages of yours without an answer"), unanswered)
        yield stuck(found, fix if installation.address else _advise_starting())
    if lost:
        found = counted(_("Failed or uncertain within a day"), [row.created_at for row in lost])
        yield warning(found, see_outbox)
    if not (unsent or unanswered or lost):
        yield ok(_("Nothing is stuck."))


def check_integrity(installation: Installation) -> Iterator[Finding]:
    with installation.read() as tx:
        if tx.connection.dialect.name != "sqlite":
            raise Skip(_("PostgreSQL sees to that itself."))
        try:
            is_sound = tx.connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok"
        except DBAPIError:
            is_sound = False
    if is_sound:
        yield ok(_("The file is sound."))
    else:
        yield failed(_("The file is damaged."), _("Stop Ivy, and run `ivy restore FILE`."))


def check_backup(installation: Installation) -> Iterator[Finding]:
    home, settings = installation.home, installation.settings
    fix = _("Run `ivy backup`. The nightly one needs IVY_BACKUP_TIME, and Ivy running.")
    instance = None
    if installation.is_readable:
        with installation.read() as tx:
            instance = making.instance_of(tx.connection)
    if not (backups := making.existing(home, settings, instance)):
        found = _("There is no backup in {path}.")
        yield warning(found.format(path=backup_folder.path(home, settings)), fix)
        return
    _file, newest = backups[0]
    last = newest.made_at.astimezone(settings.timezone)
    found = _("The last backup is from {time}.").format(time=moment(last))
    if newest.skipped:  # Nobody reads what the nightly one leaves out.
        text = _("Left out, as unreadable, no plain files or for their names: {names}")
        found += f" {text.format(names=', '.join(newest.skipped[:_MOST_NAMES]))}"
    yield ok(found) if installation.clock.now() - last < _BACKUP_IS_OLD else warning(found, fix)


async def check_web(installation: Installation) -> AsyncIterator[Finding]:
    if not (address := installation.address):
        yield _why_not_running(installation.settings)
        return
    fix = _("The other findings or my log say why. If not, restart Ivy.")
    try:
        async with aiohttp.request("GET", f"{address.url}healthz") as response:
            health = f"{response.status} {await response.text()}"[:300]
    except aiohttp.ClientError:
        yield failed(_("Ivy runs, but does not answer at {url}.").format(url=address.url), fix)
        return
    if response.ok:
        yield ok(_("Ivy runs at {url}.").format(url=address.url))
    else:
        yield failed(_("Ivy runs, but /healthz says: {health}").format(health=health), fix)


def _why_not_running(settings: Settings) -> Finding:
    host, port = settings.web_host, settings.web_port
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        text = _("I cannot listen on {host}:{port} ({cause}). Set another IVY_WEB_PORT.")
        fix = text.format(host=host, port=port, cause=error.strerror)
        return failed(_("Ivy is not running."), fix)
    return warning(_("Ivy is not running."), _advise_starting())


def _advise_starting() -> str:
    return _("Start her with `ivy`, or for good with `ivy service install`.")
