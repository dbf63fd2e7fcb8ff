"""The Python packages of each skill: which it has, and the card for those it lacks.

They are kept as wheels in `data/packages/NAME/`, and only ever unpacked inside the sandbox.
"""

import json
import shutil
import sys
import zipfile
from collections.abc import Collection
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from uuid import uuid4

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from sqlalchemy import select

from bot.agent.cards import board
from bot.features.skills import needs
from bot.features.skills.needs import Needs
from bot.features.skills.skill_format import Skill
from bot.features.skills.writes import InstallPackages
from bot.features.team import sandbox
from bot.system import scratch
from config.core import Tx
from config.home import Home
from config.i18n import _
from config.tables import approvals
from config.tables.skills import skills
from guard.approvals import UNDECIDED, Stage
from guard.payloads import Kind
from guard.text import literal, verbatim

MOST = 40
_RECORD = "approved.json"


def wheels(home: Home, name: str) -> list[Path]:
    return sorted((_root(home) / name).glob("*.whl")) if _approved(home, name) else []


def declared(wanted: Needs) -> list[str]:
    """Return the requirements that apply to the sandbox's Python, each as `name[extra]>=1`."""
    found = set()
    if wanted.packages and not sandbox.missing():
        version = sandbox.python().version
        facts = {"python_version": version.rpartition(".")[0], "python_full_version": version}
        for each in wanted.packages:
            with suppress(ValueError, KeyError):  # A marker that makes no sense.
                if not each.marker or each.marker.evaluate(facts):
                    found.add(str(each).partition(";")[0])
    return sorted(found, key=str.lower)


def missing(home: Home, name: str, wanted: Needs) -> list[str]:
    """Return all the declared requirements, unless each is installed already."""
    every = declared(wanted)
    is_approved = set(every) <= set(_approved(home, name))
    return [] if is_approved or all(map(_is_in_the_system, every)) else every


def unimportable(home: Home, name: str, modules: Collection[str]) -> set[str]:
    lacking = {*modules} - sys.stdlib_module_names
    if lacking and not sandbox.missing():
        lacking -= sandbox.python().modules
    for wheel in wheels(home, name) if lacking else ():
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(wheel) as archive:
            inside = (
                path.rpartition("lib/")[2] if ".data/" in path else path
                for path in archive.namelist()
            )
            lacking -= {path.partition("/")[0].partition(".")[0] for path in inside}
    return lacking


def offer(tx: Tx, skill: Skill, kind: Kind, channel: str | None = None) -> bool:
    """Show a card for what the skill lacks, in place of any earlier one. False if there is none."""
    withdraw_cards(tx, skill.name)
    wanted = missing(tx.home, skill.name, needs.of(skill))
    if not (skill.scripts and 0 < len(wanted) <= MOST):  # Only its scripts could import them.
        return False
    about = _(
        "I download these and what they depend on from the package index, as wheels. "
        "Only this skill gets them, and their code runs only in the sandbox."
    )
    write = InstallPackages(
        title=_("📦 Install Python packages for {name}?").format(name=literal(skill.name)),
        details="\n\n".join([verbatim("\n".join(wanted)), about]),
        verb=_("Install"),
        key=(key := f"packages:{uuid4().hex}"),
        channel=channel,
        name=skill.name,
        requirements=tuple(wanted),
    )
    version_id = tx.value(select(skills.c.version_id).filter_by(name=skill.name))
    card = board.propose(tx, key, write, source=f"skill_version:{version_id}", outside=True)
    board.show(tx, key, card, channel, kind=kind)
    return True


def withdraw_cards(tx: Tx, name: str) -> None:
    cards = select(approvals).filter_by(action=InstallPackages.action)
    for card in tx.rows(cards.where(approvals.c.state.in_(UNDECIDED))):
        if card.payload["name"] == name:
            board.move(tx, card, UNDECIDED, Stage.REPLACED, actor="guard")


def download_folder(home: Home) -> AbstractContextManager[Path]:
    """Return a scratch folder. Not in `data` itself, where it would hold up forgetting."""
    _root(home).mkdir(mode=0o700, exist_ok=True)
    return scratch.folder(_root(home))


def put(home: Home, write: InstallPackages, downloaded: Path) -> None:
    """Make a folder of wheels the skill's own. A crash leaves the old ones, none or the new."""
    record = {"python": _python(), "requirements": write.requirements}
    (downloaded / _RECORD).write_text(json.dumps(record))
    remove(home, write.name)
    downloaded.rename(_root(home) / write.name)


def remove(home: Home, name: str) -> None:
    (_root(home) / name / _RECORD).unlink(missing_ok=True)  # First, so that no half set counts.
    shutil.rmtree(_root(home) / name, ignore_errors=True)


def remove_orphans(tx: Tx) -> None:
    """Delete downloads that a crash left, and the packages of skills that are gone."""
    scratch.sweep(_root(tx.home))
    for folder in _root(tx.home).glob("[!.]*/"):
        if not tx.value(select(skills.c.version_id).filter_by(name=folder.name)):
            remove(tx.home, folder.name)


def _root(home: Home) -> Path:
    return home.data / "packages"


def _python() -> str:
    return sandbox.python().version.rpartition(".")[0]


def _approved(home: Home, name: str) -> list[str]:
    """Return the installed requirements. Those for another version of Python do not count."""
    with suppress(OSError, ValueError):
        record = json.loads((_root(home) / name / _RECORD).read_bytes())
        if not sandbox.missing() and record["python"] == _python():
            return list(record["requirements"])
    return []


def _is_in_the_system(requirement: str) -> bool:
    wanted = Requirement(requirement)
    present = {canonicalize_name(name): its for name, its in sandbox.python().packages.items()}
    with suppress(KeyError, ValueError):
        return not wanted.extras and present[canonicalize_name(wanted.name)] in wanted.specifier
    return False
