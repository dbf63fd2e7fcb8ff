"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.agent.handlers import ButtonHandler
from bot.agent.tool import tools_in
from bot.features.invoices import due, folder, tools, workflow
from bot.features.invoices.records import RECORDS
from bot.scheduler.job_type import JobType
from config.i18n import _

FEATURE = Feature(
    tools=tools_in(tools),
    buttons=[ButtonHandler("invoice", workflow.tap)],
    jobs=[JobType("invoice", workflow.read_invoice, lambda: _("invoices"), awaited=True)],
    services=[folder.watch, due.follow_filings],
    records=RECORDS,
)
