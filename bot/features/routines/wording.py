"""A routine in plain sentences, for its card and its confirmation."""

from collections.abc import Sequence

from bot.features.routines import register
from bot.features.routines.files import Routine
from bot.features.team import agents
from bot.scheduler.schedule import Recurring
from config.core import Tx
from config.i18n import _, dollars
from config.tables.routines import routines
from guard.text import literal, verbatim


def summary(tx: Tx, file: str, routine: Routine, schedule: Recurring) -> str:
    """Return its name, schedule, next run, agent and budget."""
    row = tx.find(routines, file=file, gone=False)
    return _("{name} – {when}. By {agent}, for at most {budget} a run.").format(
        name=register.title(file),
        when=register.when(tx, schedule.rule, paused=bool(row and row.paused)),
        agent=agents.title(routine.agent),
        budget=dollars(routine.budget),
    )


def details(routine: Routine) -> str:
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
