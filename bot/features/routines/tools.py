"""Tools that save and list routines, and a routine in plain sentences for its card."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

import yaml

from bot.agent import actions
from bot.agent.outside.rewriting import refuse_lost_secret, with_brackets
from bot.agent.promises import REPORTS_BACK
from bot.agent.runs import agent_title
from bot.agent.tool import Call, NeedsTap, Reading, Risk, tool
from bot.features.routines import files as routine_files
from bot.features.routines import orders, register
from bot.features.routines.files import Routine
from bot.features.routines.writes import PutRoutine
from bot.scheduler.schedule import Recurring
from config.core import Tx
from config.errors import UserError
from config.home import Home
from config.i18n import _, dollars
from config.tables.routines import routines
from config.text import storable
from guard.payloads import fingerprint
from guard.text import literal, verbatim

_LONGEST_NAME = 60


@tool(risk=Risk.OUTWARD, topic="routines", proves=REPORTS_BACK)
async def save_routine(
    call: Call,
    name: str,
    schedule: str = "",
    brief: str = "",
    agent: str = "",
    budget: float = 0,
    results: str = "",
    message: Literal["", "always", "optional"] = "",
    files: list[str] | None = None,
    calls: list[str] | None = None,
    clear: list[Literal["results", "files", "calls"]] | None = None,
) -> Reading | None:
    """Make or change recurring work; what you leave out stays. schedule: words ("weekdays 8:00") or
    RRULE, hourly at most. brief: complete, with any URLs and search topics, as it runs without this
    chat. agent: ivy or a specialist. budget: dollars a run. results: what counts as done. files,
    calls: what every run must write, and call. clear: settings to remove.
    On a routine ivy can only read, draft or tidy mail, add to-dos and single reminders, and attach
    files. She follows no links; scout does. For more (sending, changing events or files,
    remembering, delegating, MCP), save nothing and tell the owner."""
    # An empty value cannot mean "remove": small models fill in every argument.
    given = {
        "schedule": schedule,
        "agent": agent,
        "budget": budget,
        "results": with_brackets(results, None),
        "message": message,
        "files": [*filter(None, files or ())],
        "calls": [*filter(None, calls or ())],
    }
    with call.run.core.read() as tx:
        file = _existing(tx.home, name) or _new_file(tx, name)
        before = routine_files.read(tx.home, file)
        text = _merged(file, before, given, with_brackets(brief, before), clear or ())
        refuse_lost_secret(call, f"{results}{brief}", before)
        routine = routine_files.parse(file, text)
        timed = register.schedule_of(tx, file, text, routine.schedule)
        old = _parsed(file, before)
        if old == routine and not register.next_run(tx, timed.rule):
            raise UserError("That schedule has run out. To run it again, add the day it begins.")
        if old == routine:
            return Reading("It is so already. To remove a setting, name it in clear.", False)
        try:
            orders.check_tools(tx, file, routine)
        except UserError as problem:
            raise UserError(f"{problem} Tell the owner what a routine cannot do.") from None
        summary, details = _summary(tx, file, routine, timed), _details(routine)
    question = _("🔁 Change this routine?") if before else _("🔁 Set up this routine?")
    if routine.budget > tx.settings.cost_threshold and not call.approved:
        raise NeedsTap(question, f"{summary}\n\n{details}")
    # The name of a new routine is the model's wording, so any new one is the same.
    call.tap_if_tainted(
        question,
        f"{summary}\n\n{details}",
        same=lambda other: _existing(tx.home, other.name) == _existing(tx.home, name),
    )
    done = _("🔁 Routine changed: {routine}") if before else _("🔁 Routine set: {routine}")
    if not (call.approved or (old and _details(old) == details)):
        # Tools' names mean little to an owner who has not asked to change them.
        plain = routine if old else routine.model_copy(update={"calls": ()})
        summary += f"\n\n{_details(plain)}"
    await actions.perform(
        call,
        PutRoutine(file=file, text=text, replaces=fingerprint(before)),
        done=done.format(routine=summary),
        undo=PutRoutine(file=file, text=before, replaces=fingerprint(text)),
    )
    return None


@tool(risk=Risk.READ, topic="routines")
async def list_routines(call: Call, name: str = "") -> Reading:
    """List routines, or show one. The owner pauses, runs or removes them with /routines."""
    with call.run.core.read() as tx:
        if file := routine_files.find(tx.home, name):
            return Reading(routine_files.read(tx.home, file) or "", outside=False)
        lines = [
            f"{routine_files.name_of(row.file)}: "
            + (register.when(tx, row.rule, paused=row.paused) if row.rule else "has a mistake")
            for row in register.present(tx)
        ]
    return Reading("\n".join(lines) or "There are none.", outside=False)


def _stem(name: str) -> str:
    words = re.findall(r"\w+", re.sub("['’]", "", name.lower().removesuffix(".md")))
    return "-".join(words)[:_LONGEST_NAME]


def _existing(home: Home, name: str) -> str | None:
    return routine_files.find(home, name) or routine_files.find(home, _stem(name))


def _new_file(tx: Tx, name: str) -> str:
    if name.startswith((".", "/")) or not (stem := _stem(name)):
        raise UserError("Give a name in words, not a path.")
    if len(routine_files.stamps(tx.home)) >= register.MOST_ROUTINES:
        raise register.too_many()
    return f"{stem}.md"


def _parsed(file: str, text: str | None) -> routine_files.Routine | None:
    with suppress(UserError):
        return routine_files.parse(file, text or "")
    return None


def _merged(
    file: str, before: str | None, given: dict[str, Any], brief: str, clear: Sequence[str]
) -> str:
    fields: dict[str, Any] = {}
    earlier = ""
    with suppress(UserError):  # A file that cannot be read is written afresh.
        fields, earlier = routine_files.split(file, before or "")
    fields = {name: value for name, value in fields.items() if name not in clear}
    fields |= {name: value for name, value in given.items() if value}
    settings = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False)
    body = "\n".join((brief.strip() or earlier).splitlines())
    return storable(f"---\n{settings}---\n{body}\n")


def _summary(tx: Tx, file: str, routine: Routine, schedule: Recurring) -> str:
    """Return its name, schedule, next run, agent and budget."""
    row = tx.find(routines, file=file, gone=False)
    return _("{name} – {when}. By {agent}, for at most {budget} a run.").format(
        name=register.title(file),
        when=register.when(tx, schedule.rule, paused=bool(row and row.paused)),
        agent=agent_title(routine.agent),
        budget=dollars(routine.budget),
    )


def _details(routine: Routine) -> str:
    """Return all that `summary` leaves out."""
    sentences = [
        routine.results and _("Done when: {results}").format(results=literal(routine.results)),
        routine.files and _("Each run must write {files}.").format(files=_listed(routine.files)),
        routine.calls and _("Each run must use {tools}.").format(tools=_listed(routine.calls)),
        _("You get a message after each run.")
        if routine.message == "always"
        else _("You get a message only if there is something to report."),
        routine.is_reviewed and _("Each run is reviewed."),
        routine.tier and _("It uses the {tier} model.").format(tier=routine.tier),
    ]
    return "\n".join([verbatim(routine.brief), *(each for each in sentences if each)])


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(literal, names))
