"""A run's clean steps in plain words, for /why and the control room."""

from bot.agent import symmetry, transcript
from bot.agent.tool import call_key
from bot.agent.transcript import Block
from config.core import Tx
from config.i18n import _
from config.tables import messages


def with_clean_steps(tx: Tx, run_id: int) -> list[Block]:
    rows = transcript.ROWS.where(messages.c.run_id == run_id).order_by(messages.c.id)
    return transcript.blocks(tx.rows(rows))


def title() -> str:
    return _("Checked against your words alone, with outside text hidden")


def lines(tx: Tx, run_id: int) -> list[str]:
    """Say what the clean steps asked for, and what came of it. Empty if there were none."""
    every = with_clean_steps(tx, run_id)
    if not (clean := [step for step in every if step.is_clean_step]):
        return []
    told = []
    for step in clean:
        for index, call in enumerate(step.calls):
            if symmetry.result_for(call_key(step.head.id, index), every):
                text = _("{tool}: your words asked for this too, so it counted as yours")
            else:
                text = _("{tool}: asked for in the check only")
            told.append(text.format(tool=call.name))
    return told or [_("Your words alone asked for no action")]
