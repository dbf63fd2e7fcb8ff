"""What this feature adds to Ivy."""

from bot.agent.feature import Feature
from bot.agent.handlers import Command, MenuGroup
from bot.agent.sections import Place, StoredSections
from bot.agent.tool import tools_in
from bot.features.todos import briefing, prompt, todos, tools
from bot.features.todos.records import RECORDS
from config.i18n import _

FEATURE = Feature(
    tools=tools_in(tools),
    prompt=prompt.part,
    commands=[
        Command(
            "todos",
            handle=lambda tx, row, words: todos.listing(tx),
            help=lambda: _("Show priorities and to-dos"),
            aliases=["todo"],
            group=MenuGroup.EVERYDAY,
            takes_words=False,
            harmless=True,
        )
    ],
    records=RECORDS,
    briefing=[StoredSections(Place.PLANS, briefing.sections)],
)
