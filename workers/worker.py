"""The RQ worker. Each job runs in a fork, which takes its memory with it when it ends."""

import time
from collections.abc import Sequence

from redis import Redis
from redis.exceptions import RedisError
from rq import Worker
from rq.serializers import JSONSerializer

from bot.scheduler import jobs
from bot.scheduler.job_type import Lane
from bot.system.redis_server import redis_url
from config.core import Core
from workers.jobs import CORE


def serve(core: Core, lanes: Sequence[Lane]) -> None:
    redis = Redis.from_url(redis_url(core.home, core.settings))
    _wait_for(redis)
    queues = [jobs.queue(core, redis, lane) for lane in lanes]
    core.close()  # A database connection must not cross a fork.
    CORE.set(core)
    worker = Worker(
        queues,
        connection=redis,
        serializer=JSONSerializer,
        job_monitoring_interval=jobs.HEARTBEAT_SECONDS,
    )
    worker.work(logging_level="WARNING")


def _wait_for(redis: Redis) -> None:
    while True:
        try:
            redis.ping()
        except RedisError:
            time.sleep(0.2)
        else:
            return
