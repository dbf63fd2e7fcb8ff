"""The tool that asks the Staffing agent for a new specialist."""

from bot.agenda import jobs
from bot.agent.tool import Call, Risk, Tool, tool
from bot.oversight import base, staffing
from bot.team import agents
from config.errors import Problem
from config.i18n import _, dollars
from guard.payloads import Message

_LONGEST = 3000


@tool(risk=Risk.LOCAL)
async def hire_specialist(call: Call, description: str) -> None:
    """Have a new specialist drafted and tried out. The owner's tap hires it."""
    with call.run.write() as tx:
        if not (agent := base.load(tx, staffing.NAME)):
            raise Problem("The Staffing agent is off. `ivy setup team` turns it on.")
        if not 0 < len(description.strip()) <= _LONGEST:
            raise Problem(f"Describe the job in 1 to {_LONGEST} characters.")
        # A job holds no words of the owner's: it reads the description from this call.
        jobs.add(
            tx,
            f"{staffing.NAME}:{call.key}",
            staffing.NAME,
            message=call.message_id,
            index=call.index,
            channel=call.channel,
            stance=agent.text,
            cap=agent.daily_budget,
            taken=list(agents.files(tx.home)),
        )
        text = _("🧑‍💼 I am having a specialist drafted and tried out, for at most {amount}.")
        message = Message(text=text.format(amount=dollars(agent.daily_budget)), recorded=True)
        call.tell(tx, message)
        call.shown(tx, "The draft and its trial reach the owner as a card.")


RARE_TOOLS: tuple[Tool, ...] = (hire_specialist,)
