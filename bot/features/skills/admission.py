"""The one way in for new content: a scan and, unless that finds it harmless, a card."""

from uuid import uuid4

from bot.agent.cards import board
from bot.features.skills import store, unmet_needs
from bot.features.skills.scan import THRESHOLD, Report
from bot.features.skills.skill_format import Skill
from bot.features.skills.writes import InstallSkill
from config.core import Row, Tx
from config.i18n import _, number
from config.tables.skills import skills
from guard import audit
from guard.payloads import Kind
from guard.text import literal, verbatim


def admit(
    tx: Tx, skill: Skill, report: Report, actor: str, kind: Kind, task: Row | None = None
) -> Row | None:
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
        details=_details(tx, skill, report, replaces=bool(entry.version_id)),
        verb=_("Install"),
        name=skill.name,
        hash=skill.hash,
    )
    key, source = f"skill:{uuid4().hex}", f"task:{task.id}" if task else subject
    card = board.propose(tx, key, write, source=source, outside=not task or task.outside)
    board.show(tx, key, card, task.channel if task else None, kind=kind)
    tx.update(skills, entry.id, approval_id=card.id)
    return None


def _details(tx: Tx, skill: Skill, report: Report, *, replaces: bool) -> str:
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
