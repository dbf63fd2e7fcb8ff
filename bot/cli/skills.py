"""`ivy skills`."""

from argparse import Namespace

from bot.features.skills import commands, disk, scan, sources, switching, unmet_needs
from bot.features.skills.skill_format import Skill
from bot.startup import open_core
from config.clock import SystemClock
from config.core import Core
from config.errors import UserError
from config.home import Home
from config.i18n import _
from guard.payloads import Kind


def main(options: Namespace) -> None:
    core = open_core(Home.locate(), SystemClock())
    if options.action == "add":
        _add_all(core, options.source)
    elif options.action in ("remove", "rollback"):
        plan = switching.removal if options.action == "remove" else switching.rollback
        with core.write() as tx:
            switching.perform(tx, step := plan(tx, options.name))
        print(switching.outcome(step))
    else:
        with core.read() as tx:
            listed = commands.listing(tx)
        lines = ("\n  ".join([line, *lacking]) for line, lacking in listed)
        print("\n".join(lines) or commands.none_yet())


def _add_all(core: Core, source: str) -> None:
    faults, names = [], set()
    with sources.opened(source) as folders:
        for where, folder in folders.items():
            try:
                if (skill := disk.read(folder, where)).name in names:
                    text = _("I left out {path}, as another skill there has the same name.")
                    raise UserError(text.format(path=where))
                names.add(skill.name)
                _add(core, skill)
            except UserError as error:
                faults.append(str(error))
    if faults:
        raise UserError("\n".join(faults))


def _add(core: Core, skill: Skill) -> None:
    report = scan.scan(skill)
    print(f"{skill.name}: {report.verdict}")
    for finding in report.findings or [_("No findings.")]:
        print(f"  {finding}")
    with core.write() as tx:
        if version := switching.admit(tx, skill, report, "owner", Kind.REPLY):
            switching.install(tx, version, "owner")
    waits = _("Not installed: it needs your tap. Ivy sends you its card as soon as she runs.")
    lacking = unmet_needs.of(core.home, skill)
    done = _("Installed, but mind what it needs:") if lacking else _("Installed.")
    for line in (done if version else waits, *lacking):
        print(f"  {line}")
