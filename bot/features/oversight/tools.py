"""The tool that asks the Staffing agent for a new specialist."""

from bot.agent.tool import Call, Risk, tool
from bot.features.oversight import base_agents, staffing
from bot.features.team import agents
from bot.scheduler import jobs
from config.errors import UserError
from config.i18n import _, dollars
from guard.payloads import Message
from guard.text import verbatim

_LONGEST = 3000


@tool(risk=Risk.LOCAL, topic="hiring")
async def hire_specialist(call: Call, description: str) -> None:
    """Have a new specialist drafted and tried out. The owner's tap hires it. It cannot read
    mail or calendar, or send anything."""
    with call.run.write() as tx:
        if not (agent := base_agents.load(tx, staffing.NAME)):
            raise UserError("The Staffing agent is off. `ivy setup team` turns it on.")
        if not 0 < len(description.strip()) <= _LONGEST:
            raise UserError(f"Describe the job in 1 to {_LONGEST} characters.")
        amount = dollars(agent.daily_budget)
        title = _("🧑‍💼 Have a specialist drafted and tried out for this, for at most {amount}?")
        call.tap_if_tainted(title.format(amount=amount), verbatim(description))  # It may browse.
        # A job holds no words of the owner's: it reads the description from the call that had it.
        _call, message_id, index = (call.stands_for or call.key).split(":")
        jobs.add(
            tx,
            f"{staffing.NAME}:{call.key}",
            staffing.NAME,
            message=int(message_id),
            index=int(index),
            outside=False,
            channel=call.channel,
            stance=agent.text,
            cap=agent.daily_budget,
            taken=list(agents.files(tx.home)),
        )
        text = _("🧑‍💼 I am having a specialist drafted and tried out, for at most {amount}.")
        message = Message(text=text.format(amount=amount), recorded=True)
        call.tell(tx, message)
        call.shown(tx, f"{message.text} The result reaches the owner as a card.")
