"""The Supervisor's daily look at the receipts. Only something new queues a job."""

from bot.features.oversight import base_agents, patterns
from bot.features.oversight.observations import SUPERVISOR
from bot.scheduler import jobs
from config.core import Tx


def has_work(tx: Tx) -> bool:
    if not base_agents.is_on(tx, SUPERVISOR) or any(
        job.name == SUPERVISOR for job in jobs.unfinished(tx)
    ):
        return False
    return any(patterns.new(tx))


def carry_out(tx: Tx) -> None:
    """The job takes along what it needs of the home folder, which a worker may not have."""
    if not (agent := base_agents.load(tx, SUPERVISOR)):
        return
    private = base_agents.private_agents(tx)
    key = f"{SUPERVISOR}:{tx.now.isoformat()}"
    jobs.add(tx, key, SUPERVISOR, stance=agent.text, cap=agent.daily_budget, private=private)
