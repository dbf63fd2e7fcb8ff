"""The one place where a model's tool call is checked and carried out."""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace

from pydantic import ValidationError
from sqlalchemy import func, select

from bot.agent import actions, runs, tap_cards
from bot.agent.models.prompt import ToolCall
from bot.agent.runs import RunOver
from bot.agent.tool import Call, CallOutcome, NeedsTap, Risk, Tool, Unconfirmed
from bot.readers import planted
from config import mark_names
from config.errors import UserError
from config.faults import database_is_away
from config.providers import Tier
from config.tables import tool_calls
from guard import audit, credentials, outbox, secrets

log = logging.getLogger(__name__)

CHANGES_PER_RUN = 40
_ENOUGH = (
    f"At most {CHANGES_PER_RUN} changes and cards in a turn. Say what is left; the owner can say "
    '"go on".'
)


async def dispatch(call: Call, request: ToolCall, tools: Sequence[Tool]) -> None:
    """Store the call's result, whatever the model wrote, or raise Unconfirmed."""
    settings = call.run.core.settings
    tools = [tool for tool in tools if tool.needs(settings)]
    tool = next((tool for tool in tools if tool.name == request.name), None)
    if tool is None:
        with call.run.write() as tx:
            audit.record(tx, "guard", "call_without_right", call.source)
        names = ", ".join(tool.name for tool in tools) or "none"
        return _fail(call, CallOutcome.INVALID, f"There is no such tool. Your tools: {names}.")
    try:
        arguments = tool.parse(request)
    except ValidationError as error:
        faults = (f"{' '.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        return _fail(call, CallOutcome.INVALID, f"Bad arguments. {'; '.join(faults)}")
    if call.channel and tool.risk is not Risk.READ and _changes(call) >= CHANGES_PER_RUN:
        return _fail(call, CallOutcome.REFUSED, _ENOUGH)
    given = json.dumps(arguments.model_dump(mode="json", exclude_unset=True), ensure_ascii=False)
    if tool.risk is Risk.FORBIDDEN or secrets.holds_secret(f"{given}{arguments}", settings):
        with call.run.write() as tx:
            audit.record(tx, "guard", "call_forbidden", call.source, tool.name)
        return _fail(call, CallOutcome.REFUSED, "Forbidden: no secrets, payments or contracts.")
    try:
        if tool.risk is not Risk.READ and await actions.resume(call):
            return None
        reading = await tool.function(replace(call, risk=tool.risk), **dict(arguments))
    except UserError as problem:
        if isinstance(problem, credentials.CredentialRefused):
            _tell_owner(call, problem)
        return _fail(call, CallOutcome.REFUSED, str(problem))
    except Exception as error:
        if isinstance(error, NeedsTap) and tool.risk is Risk.OUTWARD:
            return ask(call, error, request)
        if isinstance(error, RunOver | Unconfirmed) or database_is_away(error):
            raise
        log.exception("the tool %s crashed", tool.name)
        return _fail(call, CallOutcome.CRASHED, "The tool broke. Tell the owner.")
    if reading:
        with call.run.write() as tx:
            call.record(
                tx,
                CallOutcome.READ,
                reading.text + call.note,
                outside=reading.outside,
                handles=reading.handles,
                pictures=reading.pictures,
                scan_for_orders=tool.scan_for_orders,
            )
    return None


def refuse_cut_off(call: Call) -> None:
    """Fail a call from a cut-off answer. It may look whole and yet lack the rest of its text."""
    why = "Your answer was cut off at the output limit. Call again, with long text in parts."
    _fail(call, CallOutcome.INVALID, why)


def _tell_owner(call: Call, refused: credentials.CredentialRefused) -> None:
    """A model may not pass the fix on. Background work tells of it too, unless this was first."""
    cause, failing = f"{refused.service}:login", mark_names.FAILING + refused.service
    with call.run.write() as tx:
        if credentials.is_known(tx, cause) or tx.mark(failing) != "told":
            outbox.alert(tx, cause, f"⚠️ {refused}")
            tx.set_mark(failing, "told")


def ask(call: Call, needed: NeedsTap, request: ToolCall) -> None:
    """Have the call wait for the owner's tap, where there can be one."""
    if call.channel is None or call.in_clean_step:  # Only Ivy puts cards to the owner.
        with call.run.write() as tx:
            audit.record(tx, "guard", "call_needs_tap", call.source, call.tool)
        why = "That needs the owner's tap, as the brief does not ask for it. Go on without it."
        return _fail(call, CallOutcome.REFUSED, why)
    if max(_changes(call), call.index) >= CHANGES_PER_RUN:
        return _fail(call, CallOutcome.REFUSED, _ENOUGH)
    # What is tapped counts as the owner's, so it may hold nothing that only a model can read.
    arguments = planted.visible(json.dumps(request.values, ensure_ascii=False))
    needed = NeedsTap(planted.visible(needed.title), planted.visible(needed.details))
    with call.run.write() as tx:
        tap_cards.put_aside(tx, call, needed, arguments)
    return None


def _fail(call: Call, outcome: CallOutcome, why: str) -> None:
    with call.run.write() as tx:
        call.record(tx, outcome, f"Error, nothing was done. {why}")
        if outcome is CallOutcome.INVALID:
            runs.raise_tier(tx, call.run.id, Tier.STANDARD)


def _changes(call: Call) -> int:
    changed = select(func.count()).where(
        tool_calls.c.run_id == call.run.id, tool_calls.c.outcome == CallOutcome.CHANGED
    )
    with call.run.core.read() as tx:
        return int(tx.value(changed))
