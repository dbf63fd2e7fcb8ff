"""Installing, removing and rolling back, in the database and the folder at once.

The folder changes inside the transaction, so the watcher never takes it for the owner's edit.
"""

from bot.features.skills import disk, packages, skill_format, store
from bot.features.skills.writes import SwitchSkill
from config.core import Row, Tx
from config.errors import UserError
from config.i18n import _
from config.tables.skills import skill_versions, skills
from guard.payloads import Kind


def install(tx: Tx, version: Row, actor: str, *, back: bool = False) -> None:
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


def undoing(tx: Tx, step: SwitchSkill) -> SwitchSkill | None:
    before = _known(tx, step.name).version_id
    return SwitchSkill(name=step.name, version_id=before) if before != step.version_id else None


def outcome(step: SwitchSkill) -> str:
    if step.back:
        return _("The skill `{name}` is back at its previous version.").format(name=step.name)
    return _("Removed the skill `{name}`. A rollback brings it back.").format(name=step.name)


def _known(tx: Tx, name: str) -> Row:
    if skill_format.NAME.fullmatch(name := name.lower()) and (skill := tx.find(skills, name=name)):
        return skill
    raise UserError(_("There is no such skill. `/skills` and `ivy skills` list them."))
