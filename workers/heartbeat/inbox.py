"""The inbox job."""

from workers.job import Job


async def make(job: Job) -> None:
    pass
