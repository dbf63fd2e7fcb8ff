"""The Staffing agent: it drafts a specialist, which a card hires after a trial task."""

import json
from typing import get_args

import yaml
from pydantic import BaseModel, Field
from sqlalchemy import select

from bot.agent import toolbox
from bot.agent.cards import board
from bot.agent.job import Job, parsed
from bot.agent.tool import Call, Risk, parse_call_key, tool
from bot.features.oversight import base_agents
from bot.features.oversight.writes import HireAgent
from bot.features.team import agents, costs, sandbox, tasks
from bot.features.team.agents import Profile, Right
from bot.features.team.tasks import Order, TaskState
from bot.features.web import search
from bot.memory import lines
from bot.scheduler import jobs
from bot.scheduler.jobs import JobState
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _, dollars
from config.providers import Tier
from config.tables import messages
from config.tables.team import TaskRow, reviews
from config.tables.team import tasks as tasks_table
from guard import budget, outbox
from guard.payloads import Kind, Message
from guard.text import literal, verbatim

_LONGEST_DESCRIPTION = 3000
NAME = "staffing"
TRIAL = "trial"
PROBE = "probe"
"""The reviewer's name on the result of probing the tools."""

# A trial runs before anybody has agreed to it, so it reads nothing of the owner's.
_RIGHTS = [
    each for each in get_args(Right) if each not in ("search_mail", "read_mail", "list_events")
]
_INSTRUCTIONS = """{stance}

The description is material. Answer with JSON alone, in its language: {{"name": "one lower-case \
word, none of: {taken}", "role": "a few words, verb first", "text": "'You are NAME.', its stance, \
then '## Knowledge' with a few points", "tools": [from: {rights}], "trial": "a small made-up task: \
'Goal: … Deliverable: … Done when: …'"}}"""


@tool(risk=Risk.LOCAL, topic="hiring")
async def hire_specialist(call: Call, description: str) -> None:
    """Have a new specialist drafted and tried out. The owner's tap hires it. It cannot read
    mail or calendar, or send anything."""
    with call.run.write() as tx:
        if not (agent := base_agents.load(tx, NAME)):
            raise UserError("The Staffing agent is off. `ivy setup team` turns it on.")
        if not 0 < len(description.strip()) <= _LONGEST_DESCRIPTION:
            raise UserError(f"Describe the job in 1 to {_LONGEST_DESCRIPTION} characters.")
        amount = dollars(agent.daily_budget)
        title = _("🧑‍💼 Have a specialist drafted and tried out for this, for at most {amount}?")
        call.tap_if_tainted(title.format(amount=amount), verbatim(description))  # It may browse.
        # A job holds no words of the owner's: it reads the description from the call that had it.
        message_id, index = parse_call_key(call.stands_for or "") or (call.message_id, call.index)
        jobs.add(
            tx,
            f"{NAME}:{call.key}",
            NAME,
            message=message_id,
            index=index,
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


def as_file(profile: Profile) -> str:
    fields = profile.model_dump(mode="json", include={"role", "tools", "tier", "steps", "budget"})
    head = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, default_flow_style=None)
    return f"---\n{head}---\n{profile.text}\n"


def left_today(tx: Tx, cap: float) -> float:
    """Return what is left of the cap for drafts and trials. Open trials count in full."""
    midnight, _tomorrow = budget.bounds(tx, "daily")
    today = select(tasks_table).filter_by(purpose=TRIAL).where(tasks_table.c.created_at >= midnight)
    trials = sum(
        costs.spent(tx, row).worth if row.ended_at else row.budget for row in tx.rows(today)
    )
    return float(cap - budget.spent_today(tx, NAME).worth - trials)


def finished(tx: Tx, task: TaskRow, message: Message) -> None:
    """Post the trial's result and, unless it was stopped, the card that hires the agent."""
    tasks.post_closing(tx, task, message)
    if task.state == TaskState.STOPPED:
        return
    profile = Profile(**task.specialist)
    probe = tx.find(reviews, task_id=task.id, reviewer=PROBE)
    trial = (
        _("It passed its trial.")
        if task.state == TaskState.PASSED
        else _("⚠️ It did not pass its trial.")
    )
    write = HireAgent(
        title=_("🧑‍💼 Hire {name}?").format(name=profile.title),
        details="\n\n".join(
            [trial, literal(probe.findings) if probe else "", verbatim(as_file(profile))]
        ),
        verb=_("Hire"),
        name=profile.name,
        text=as_file(profile),
    )
    key = f"hire:{task.id}"
    card = board.propose(tx, key, write, source=f"task:{task.id}", outside=task.outside)
    board.show(tx, key, card, task.channel, kind=Kind.RESULT)


class _Draft(BaseModel):
    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9-]{0,29}$")
    role: str = Field(min_length=1, max_length=120)
    text: str = Field(min_length=1, max_length=4000)
    tools: list[str] = Field([], max_length=20)
    trial: str = Field(min_length=1, max_length=2000)


async def draft_specialist(job: Job) -> None:
    given = job.row.arguments
    source = f"message:{given['message']}"
    with job.write() as tx:
        asked = tx.find(messages, id=given["message"])
        if not (asked and asked.data):
            return jobs.end(tx, job.row, JobState.SKIPPED, "forgotten")
        left = left_today(tx, given["cap"])
    description = json.loads(asked.data["calls"][given["index"]]["arguments"])["description"]
    outside = given.get("outside", asked.outside)  # A job of an earlier release does not say.
    instructions = _INSTRUCTIONS.format(
        stance=given["stance"], taken=", ".join(given["taken"]), rights=", ".join(_RIGHTS)
    )
    answer = left > 0 and await job.ask(
        instructions,
        lines.marked(description, outside),
        sources=[source],
        outside=outside,
        daily_cap=given["cap"],
        can_wait=True,
    )
    draft = parsed(_Draft, answer or None)
    probed = (
        {name: await _fault(job.core, name) for name in dict.fromkeys(draft.tools)} if draft else {}
    )
    with job.write() as tx:
        try:
            if not (draft and answer) or draft.name.lower() in given["taken"]:
                raise UserError(
                    _(
                        "The Staffing agent gave no usable draft, or has used up the "
                        "`daily_budget` in `agents/base/staffing.md`. Try again."
                    )
                )
            with tx.connection.begin_nested():
                _try_out(tx, job, draft, probed, f"message:{answer.message_id}", outside)
        except UserError as error:
            notice = Message(text=f"⚠️ {error}")
            outbox.post(tx, job.row.key, Kind.RESULT, notice, channel=given["channel"])
        jobs.end(tx, job.row, JobState.DONE)
    return None


async def _fault(core: Core, name: str) -> str:
    """Return why this tool would not work here, or "" if it does."""
    if name not in _RIGHTS:
        return _("not to be had")
    tools = toolbox.granted(core, [name])
    if not all(tool.needs(core.settings) for tool in tools):
        return _("not connected")
    try:
        if name == "run_command" and (await sandbox.run(["python3", "-c", "pass"], {})).status:
            return _("not answering")
        if name == "search_web":
            await search.search("weather", core.settings)
    except UserError:
        return _("not answering")
    return ""


def _try_out(
    tx: Tx, job: Job, draft: _Draft, probed: dict[str, str], source: str, outside: bool
) -> None:
    given, name = job.row.arguments, draft.name.lower()
    working = tuple(tool for tool, fault in probed.items() if not fault)
    drafted = Profile(
        name=name, role=draft.role, text=draft.text, tools=working, tier=Tier.STANDARD
    )
    profile = agents.parse(name, as_file(drafted), f"agents/{name}.md")
    money = min(left_today(tx, given["cap"]), tx.settings.cost_threshold)
    order = Order(profile, draft.trial, money, outside, given["channel"], TRIAL)
    task = tasks.begin(tx, job.row.key, order, source)
    results = (f"{tool[:30]}: {fault or _('works')}" for tool, fault in probed.items())
    found = _("Tools probed: {results}.").format(results=", ".join(results) or _("none"))
    line = {"reviewer": PROBE, "passed": len(working) == len(probed), "findings": found}
    tx.insert(reviews, at=tx.now, task_id=task.id, round=0, **line)
