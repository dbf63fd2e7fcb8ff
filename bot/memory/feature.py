"""What this package adds to Ivy."""

from bot.agent.feature import Feature
from bot.agent.handlers import ButtonHandler
from bot.agent.tool import tools_in
from bot.memory import handovers, primer, ratings, tools
from bot.memory.commands import COMMANDS
from bot.memory.forgetting import request, retention, scrub
from bot.memory.records import RECORDS
from bot.memory.search import index
from bot.memory.upkeep import contradictions, handover, job, timing
from bot.scheduler.duty import Duty, for_each
from bot.scheduler.job_type import JobType
from config.i18n import _

FEATURE = Feature(
    commands=COMMANDS,
    tools=tools_in(tools, request),
    primer=primer.give_to_job,
    buttons=[
        ButtonHandler("rate", ratings.tap, noted=False),
        ButtonHandler("settle", contradictions.tap),
    ],
    jobs=[
        JobType("handover", handover.make, lambda: _("handovers")),
        JobType(timing.NAME, job.make, lambda: _("upkeep of memory")),
    ],
    duties=[
        Duty(
            handovers.background_runs_without,
            for_each(handovers.background_runs_without, handovers.from_receipt),
            while_paused=True,
        ),
        Duty(handovers.has_gone_quiet, handovers.close_conversation),
        Duty(timing.is_due, timing.request, when=timing.last_night),
        Duty(in_background=retention.prune_daily, when=retention.period),
    ],
    services=[index.keep_up, scrub.keep_scrubbing],
    records=RECORDS,
)
