"""The looks of the heartbeat that run as jobs."""

from typing import Literal, get_args

from sqlalchemy import or_

from bot.scheduler import jobs
from config.core import Tx
from config.tables import jobs as jobs_table

Name = Literal["inbox", "watch", "followups"]
IS_ONE = or_(*(jobs_table.c.key.like(f"{name}:____-__-__T%") for name in get_args(Name)))


def queue(tx: Tx, name: Name) -> None:
    if all(job.name != name for job in jobs.unfinished(tx)):
        jobs.add(tx, f"{name}:{tx.now:%Y-%m-%dT%H:%M:%S}", name)
