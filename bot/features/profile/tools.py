"""The tool that offers a new USER.md."""

from bot.agent import actions
from bot.agent.outside.rewriting import checked_text, refuse_lost_secret
from bot.agent.tool import Call, Risk, tool
from bot.features.profile.writes import SaveProfile
from guard import approvals
from guard.payloads import fingerprint


@tool(risk=Risk.OUTWARD, topic="USER.md")
async def propose_profile(call: Call, text: str) -> None:
    """Offer a new USER.md (lasting facts the owner told you about themselves). Give the whole
    file, keeping what still holds; their tap saves it."""
    with call.run.write() as tx:
        refuse_lost_secret(call, text, before := tx.home.read("USER.md"))
        write = SaveProfile(text=checked_text(text), replaces=fingerprint(before))
        earlier = [row for row in approvals.undecided(tx) if row.action == write.action]
        actions.propose(tx, call, write, earlier)
