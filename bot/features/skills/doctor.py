"""What `ivy doctor` checks of the skills."""

from collections.abc import Iterator

from sqlalchemy import select

from bot.agent import quarantine
from bot.features.skills import disk, scan
from bot.system.checks import Finding, Installation, OfflineCheck, Skip, ok, warning
from config.errors import UserError
from config.i18n import _
from config.tables.skills import skill_versions, skills


def check_skills(installation: Installation) -> Iterator[Finding]:
    in_use = {}
    if installation.is_readable:
        with installation.read() as tx:
            used = select(skill_versions).join(skills, skills.c.version_id == skill_versions.c.id)
            in_use = {version.name: version for version in tx.rows(used)}
    folders = sorted(disk.stamps(installation.home))
    for name in folders:
        try:
            skill = disk.read(disk.root(installation.home) / name, f"skills/{name}", name)
        except UserError as error:
            yield warning(_("I cannot take over the skill {name}.").format(name=name), str(error))
            continue
        if (version := in_use.get(name)) and version.hash == skill.hash:
            yield ok(f"{name}: {_('score {score}').format(score=version.score)}")
        elif (report := scan.scan(skill)).score > scan.THRESHOLD:
            found = _("skills/{name} holds content that you have not accepted.").format(name=name)
            fix = _("Read it, then decide on its card (/approvals), or delete the folder.")
            yield warning(f"{found} {report.verdict}", fix)
        else:
            yield ok(
                _("{name} is not in use as it is now.").format(name=name) + f" {report.verdict}"
            )
    yield from quarantine.findings(installation, "skill")
    if not folders:
        raise Skip(_("There are none."))


CHECKS = [OfflineCheck("skills", check_skills)]
