"""Ivy's tool for the night shift."""

from bot.agent.tool import Call, Risk, tool
from bot.features.routines.night import commands, items
from bot.features.team import agents, privacy
from config.i18n import _
from guard.payloads import Message
from guard.text import verbatim


@tool(risk=Risk.LOCAL, topic="night work")
async def add_to_night(call: Call, specialist: str, brief: str) -> None:
    """List a task for the night shift, once, without files. They see only the brief: "Goal: …
    Deliverable: … Done when: …". A question stops the shift, so settle doubts now."""
    profile = agents.load(call.run.core.home, specialist)
    with call.run.write() as tx:
        items.check(tx, profile, brief)
        title = _("🌙 Give this to {agent} for the night?").format(agent=profile.title)
        if privacy.can_make_requests(profile.tools, tx.settings):
            call.tap_if_tainted(
                title,
                verbatim(brief),
                same=lambda other: agents.normalised(other.specialist) == profile.name,
            )
        item = items.add(tx, profile, brief, source=call.source, outside=call.tainted)
        text = commands.confirmation(tx, item)
        message = Message(text=text, recorded=True, outside=call.tainted)
        call.tell(tx, message, f"night_item:{item.id}")
        call.shown(tx, text)
