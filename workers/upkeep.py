"""Nightly upkeep of memory."""

from workers.job import Job


async def make(job: Job) -> None:
    pass
