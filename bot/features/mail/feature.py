"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.agent.tool import tools_in
from bot.features.mail import draft_tools, tools
from bot.features.mail.connection import KINDS
from bot.features.mail.received_files import FILE_SOURCE
from bot.features.mail.records import RECORDS

FEATURE = Feature(
    tools=tools_in(tools, draft_tools),
    records=RECORDS,
    file_source=FILE_SOURCE,
    setup=[kind.setup for kind in KINDS],
    checks=[check for kind in KINDS for check in kind.checks],
)
