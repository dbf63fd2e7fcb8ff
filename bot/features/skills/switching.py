"""Admitting, installing, removing and rolling back, in the database and the folder at once.

All new content is scanned and, unless the scan finds it harmless, needs a card. The folder changes
inside the transaction, so the watcher never takes that for the owner's edit.
"""

from uuid import uuid4

from bot.agent.cards import board
from bot.features.skills import disk, packages, skill_format, store, unmet_needs
from bot.features.skills.scan import THRESHOLD, Report
from bot.features.skills.skill_format import Skill
from bot.features.skills.writes import InstallSkill, SwitchSkill
from config.core import Tx
from config.errors import UserError
from config.i18n import _, number
from config.tables.skills import SkillRow, SkillVersionRow, skill_versions, skills
from config.tables.team import TaskRow
from guard import audit
from guard.payloads import Kind
from guard.text import literal, verbatim


def admit(
    tx: Tx, skill: Skill, report: Report, actor: str, kind: Kind, task: TaskRow | None = None
) -> SkillVersionRow | None:
    """Store a version, and return it if it may be used at once. Otherwise post its card.

    What a `task` has made always needs the tap.
    """
    version = store.keep(tx, skill, report.score)
    subject = f"skill_version:{version.id}"
    audit.record(tx, actor, "skill_scanned", subject, f"score_{report.score}")
    if not task and (version.accepted or report.score <= THRESHOLD):
        return version
    entry = store.entry(tx, skill.name)
    store.withdraw_card(tx, entry, actor)
    store.prune(tx, skill.name, version.id)
    write = InstallSkill(
        title=_("🧩 Install the skill {name}?").format(name=literal(skill.name)),
        details=_card_details(tx, skill, report, replaces=bool(entry.version_id)),
        verb=_("Install"),
        name=skill.name,
        hash=skill.hash,
    )
    key, source = f"skill:{uuid4().hex}", f"task:{task.id}" if task else subject
    card = board.propose(tx, key, write, source=source, outside=not task or task.outside)
    board.show(tx, key, card, task.channel if task else None, kind=kind)
    tx.update(skills, entry.id, approval_id=card.id)
    return None


def _card_details(tx: Tx, skill: Skill, report: Report, *, replaces: bool) -> str:
    size = _("{path} ({size} bytes)")
    files = (size.format(path=p, size=number(len(f.content))) for p, f in skill.files.items())
    blocks = (
        literal(skill.description),
        _("It replaces the version in use, which serves until you tap.") if replaces else "",
        report.verdict,
        verbatim("\n".join(map(str, report.findings))) if report.findings else _("No findings."),
        *unmet_needs.of(tx.home, skill),
        verbatim("\n".join(files)),
        f"SHA-256: `{skill.hash}`",
    )
    return "\n\n".join(filter(None, blocks))


def install(tx: Tx, version: SkillVersionRow, actor: str, *, back: bool = False) -> None:
    store.switch(tx, version.name, version, actor, back=back)
    disk.put(tx.home, version.name, skill := store.load(tx, version))
    packages.offer(tx, skill, Kind.REPLY)


def perform(tx: Tx, step: SwitchSkill) -> None:
    if step.version_id is None:
        store.switch(tx, step.name, None, "owner")
        disk.put(tx.home, step.name, None)
    elif version := tx.find(skill_versions, id=step.version_id, name=step.name, accepted=True):
        install(tx, version, "owner", back=step.back)
    else:
        raise gone()


def gone() -> UserError:
    return UserError(_("I no longer have that version of the skill. Add it again."))


def removal(tx: Tx, name: str) -> SwitchSkill:
    skill = _known(tx, name)
    if not (skill.version_id or skill.seen or store.open_card(tx, skill)):
        raise UserError(_("That skill is not installed."))
    return SwitchSkill(name=skill.name)


def rollback(tx: Tx, name: str) -> SwitchSkill:
    if not (skill := _known(tx, name)).earlier:
        raise UserError(_("That skill has no earlier version. You can remove it."))
    return SwitchSkill(name=skill.name, version_id=skill.earlier[-1], back=True)


def offer_packages(tx: Tx, name: str, channel: str | None) -> None:
    if not (skill := store.named(tx, _known(tx, name).name)):
        raise UserError(_("That skill is not installed."))
    if not packages.offer(tx, skill, Kind.REPLY, channel):
        raise UserError(_("I have no packages to install for it. `/skills` says what it lacks."))


def undo_of(tx: Tx, step: SwitchSkill) -> SwitchSkill | None:
    before = _known(tx, step.name).version_id
    return SwitchSkill(name=step.name, version_id=before) if before != step.version_id else None


def outcome(step: SwitchSkill) -> str:
    if step.back:
        return _("The skill `{name}` is back at its previous version.").format(name=step.name)
    return _("Removed the skill `{name}`. A rollback brings it back.").format(name=step.name)


def _known(tx: Tx, name: str) -> SkillRow:
    if skill_format.NAME.fullmatch(name := name.lower()) and (skill := tx.find(skills, name=name)):
        return skill
    raise UserError(_("There is no such skill. `/skills` and `ivy skills` list them."))
