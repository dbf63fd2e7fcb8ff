"""Reading an invoice that came through the watched folder."""

from collections.abc import Sequence

from bot.agent.job import Job
from bot.features.invoices import workflow
from bot.features.invoices.workflow import Occasion
from bot.scheduler import jobs
from bot.scheduler.jobs import JobState
from config.tables import files


async def make(job: Job) -> None:
    with job.core.read() as tx:
        file = tx.get(files, job.row.arguments["file_id"])

    async def ask(instructions: str, material: str, pictures: Sequence[bytes]) -> str | None:
        sources = [f"file:{file.id}"]
        answer = await job.ask(
            instructions, material, sources=sources, outside=True, can_wait=True, pictures=pictures
        )
        return answer.text if answer else None

    await workflow.take(job.write, file, ask, Occasion(job.row.key, channel=None))
    with job.write() as tx:
        jobs.end(tx, job.row, JobState.DONE)
