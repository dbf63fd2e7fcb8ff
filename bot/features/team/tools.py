"""Ivy's tools for the team."""

import re
from collections.abc import Sequence

from bot.agent.feature import task_kinds
from bot.agent.promises import ClaimKind
from bot.agent.prompt_hook import PromptState
from bot.agent.runs import agent_title
from bot.agent.tool import Call, NeedsTap, Risk, tool
from bot.features.team import agents, costs, inputs, privacy, projects, sandbox, tasks
from bot.features.team.inputs import InputFile
from bot.features.team.tasks import LONGEST_BRIEF, Order
from config.core import Tx
from config.errors import UserError
from config.i18n import _, dollars
from config.text import storable
from guard.payloads import Message
from guard.text import literal, verbatim

_CLAUSE_END = re.compile(r"[.;!?]\s|\n|\b(?:deliver|done\b|liefer|ergebnis|fertig)", re.IGNORECASE)


def _a_task_asks(state: PromptState) -> bool:
    return any(task.question for task in state.once(tasks.open_ones))


@tool(risk=Risk.OUTWARD, proves=[ClaimKind.FOLLOW_UP])
async def delegate(
    call: Call, specialist: str, brief: str, files: list[str | int] | None = None, project: str = ""
) -> None:
    """Start a background task. They see only the brief: "Goal: … Deliverable: … Done when: …".
    files: numbers, attachment ids or workspace paths. project: a workspace folder."""
    home = call.run.core.home
    profile = agents.load(home, specialist)
    if profile.name == agents.REVIEWER:
        raise UserError("The reviewer takes no tasks; every task is reviewed anyway.")
    parts = [part for part in _CLAUSE_END.split(brief) if len(part.split()) > 1]
    if len(parts) < 3 or len(brief) > LONGEST_BRIEF:
        raise UserError(
            f"Write the brief as 'Goal: … Deliverable: … Done when: …', in at most {LONGEST_BRIEF} "
            "characters. Ask the owner for what you do not know."
        )
    given = await inputs.gather(call, files or [])
    continued = await projects.read(call.run.core, project) if project.strip() else None
    with call.run.write() as tx:
        estimate, budget = costs.estimate(tx, profile), tasks.most_cost(tx, profile)
        question = _("🛠 Give this to {agent}? About {estimate}, at most {budget}.").format(
            agent=profile.title, estimate=dollars(estimate), budget=dollars(budget)
        )
        details = _details(brief, given, project)
        if not call.approved:  # Without a tap, the threshold is the most that may be spent.
            if estimate > tx.settings.cost_threshold:
                raise NeedsTap(question, details)
            budget = min(budget, tx.settings.cost_threshold)
        if privacy.can_make_requests(profile.tools, tx.settings):
            wanted = _identity(specialist, files, project)
            call.tap_if_tainted(
                question,
                details,
                same=lambda it: _identity(it.specialist, it.files, it.project) == wanted,
            )
        name = continued.name if continued else None
        order = Order(profile, storable(brief), budget, call.tainted, call.channel, project=name)
        task = tasks.begin(tx, call.key, order, call.source)
        if given or continued:
            task = tasks.change(tx, task, outside=True)
        inputs.hand(tx, task, [*(continued.files if continued else ()), *given])
        text = _(
            "🛠 Task #{id} is with {agent}: {goal}\n"
            "About {estimate}, at most {budget}. `/stop {id}` ends it."
        )
        text = text.format(
            id=task.id,
            agent=profile.title,
            goal=literal(tasks.headline(task.brief)),
            estimate=dollars(estimate),
            budget=dollars(budget),
        )
        if "run_command" in profile.tools and (advice := sandbox.missing()):
            text += f"\n\n⚠️ {advice}"
        _announce(tx, call, text, task.id)
        call.shown(tx, f"{text}\nIts result goes to the owner by itself.")
        for kind in task_kinds(tx):
            if kind.suggest:
                kind.suggest(tx, task)


@tool(risk=Risk.LOCAL, offered=_a_task_asks)
async def answer_task(call: Call, id: int, answer: str) -> None:  # noqa: A002
    """Pass the owner's answer to a task that asked."""
    with call.run.write() as tx:
        task = tasks.by_id(tx, id)
        agent = agent_title(task.agent)
        if task.question and privacy.can_make_requests(task.specialist["tools"], tx.settings):
            title = _("🛠 Pass this on to {agent}, for task #{id}?").format(agent=agent, id=id)
            call.tap_if_tainted(title, verbatim(answer), same=lambda other: other.id == id)
        tasks.answer(tx, task, storable(answer), source=call.source, outside=call.tainted)
        text = _("🛠 Passed on to {agent}: {answer}")
        _announce(tx, call, text.format(agent=agent, answer=literal(answer)), id)
        call.shown(tx, f"Task #{id} goes on.")


def _identity(specialist: str, files: Sequence[str | int] | None, project: str) -> object:
    """Return what makes two delegations the same, however their briefs are worded."""
    named = {str(each).strip() for each in files or ()} - {""}
    return agents.normalised(specialist), named, project.strip()


def _details(brief: str, given: Sequence[InputFile], project: str) -> str:
    names = [each.path.removeprefix("input/") for each in given]
    names += [f"{project.strip()}/"] if project.strip() else []
    attached = _("With these files: {names}").format(names=", ".join(map(literal, names)))
    return f"{verbatim(brief)}\n{attached}" if names else verbatim(brief)


def _announce(tx: Tx, call: Call, text: str, task_id: int) -> None:
    call.tell(tx, Message(text=text, recorded=True, outside=call.tainted), f"task:{task_id}")
