from workers.job import Job


async def make(job: Job) -> None:
    raise NotImplementedError
