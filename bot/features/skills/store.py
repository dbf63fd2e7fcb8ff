"""The versions of each skill, and which one is in use. Models and scripts see only this copy."""

from collections.abc import Sequence

from sqlalchemy import select

from bot.agent import quarantine
from bot.agent.cards import board
from bot.features.skills import packages, skill_format
from bot.features.skills.skill_format import Skill
from bot.features.team.sandbox import FileData
from config.core import AnyRow, Tx
from config.tables import ApprovalRow, approvals
from config.tables.skills import SkillRow, SkillVersionRow, skill_files, skills
from config.tables.skills import skill_versions as versions
from guard import audit
from guard.approvals import UNDECIDED, Stage

KEPT_VERSIONS = 10

_IN_USE = (
    select(versions.c.name, versions.c.description, versions.c.score)
    .join(skills, skills.c.version_id == versions.c.id)
    .order_by(versions.c.id.desc())
)


def in_use(tx: Tx) -> Sequence[AnyRow]:
    """Return name, description and score of each skill in use, the newest first."""
    rows = tx.rows(_IN_USE)
    held = quarantine.names(tx, "skill") if rows else ()
    return [row for row in rows if row.name not in held]


def named(tx: Tx, name: str) -> Skill | None:
    if name in quarantine.names(tx, "skill"):
        return None
    entry = tx.find(skills, name=name) if skill_format.NAME.fullmatch(name) else None
    return load(tx, tx.get(versions, entry.version_id)) if entry and entry.version_id else None


def load(tx: Tx, version: SkillVersionRow) -> Skill:
    rows = tx.rows(select(skill_files).filter_by(version_id=version.id))
    files = {row.path: FileData(bytes(row.content), row.executable) for row in rows}
    return skill_format.parse(files, version.name, version.name)


def entry(tx: Tx, name: str) -> SkillRow:
    return tx.find(skills, name=name) or tx.get(skills, tx.insert(skills, name=name, earlier=[]))


def keep(tx: Tx, skill: Skill, score: int) -> SkillVersionRow:
    if version := tx.find(versions, name=skill.name, hash=skill.hash):
        tx.update(versions, version.id, score=score)  # An earlier Ivy may have scored it otherwise.
        return tx.get(versions, version.id)
    columns = {"name": skill.name, "hash": skill.hash, "description": skill.description}
    version_id = tx.insert(versions, at=tx.now, score=score, **columns)
    for path, file in skill.files.items():
        values = {"path": path, "content": file.content, "executable": file.executable}
        tx.insert(skill_files, version_id=version_id, **values)
    return tx.get(versions, version_id)


def switch(
    tx: Tx, name: str, version: SkillVersionRow | None, actor: str, *, back: bool = False
) -> None:
    """Put a version to use, or none. The caller sees to it that the folder holds the same."""
    before = entry(tx, name)
    withdraw_card(tx, before, actor)
    tx.update(skills, before.id, seen=version and version.hash)
    if (version_id := version and version.id) == before.version_id:
        return
    history = before.earlier if back else [*before.earlier, before.version_id]
    earlier = [each for each in history if each not in (None, version_id)][-KEPT_VERSIONS:]
    tx.update(skills, before.id, version_id=version_id, earlier=earlier)
    packages.withdraw_cards(tx, name)
    if version:
        tx.update(versions, version.id, accepted=True)
    else:
        packages.remove(tx.home, name)
    event = "skill_rolled_back" if back else "skill_installed" if version else "skill_removed"
    audit.record(tx, actor, event, f"skill_version:{version_id or before.version_id}")
    prune(tx, name, before.version_id)


def open_card(tx: Tx, skill: SkillRow) -> ApprovalRow | None:
    card = tx.find(approvals, id=skill.approval_id) if skill.approval_id else None
    return card if card and card.state in UNDECIDED else None


def withdraw_card(tx: Tx, skill: SkillRow, actor: str) -> None:
    if card := open_card(tx, skill):
        board.move(tx, card, UNDECIDED, Stage.REPLACED, actor=actor)


def prune(tx: Tx, name: str, spared_id: int | None) -> None:
    skill = entry(tx, name)
    needed = [each for each in (*skill.earlier, skill.version_id, spared_id) if each]
    surplus = select(versions.c.id).where(versions.c.name == name, versions.c.id.not_in(needed))
    tx.change(skill_files.delete().where(skill_files.c.version_id.in_(surplus)))
    tx.change(versions.delete().where(versions.c.id.in_(surplus)))
