"""Installs and removes skills, and starts builds."""

from bot.features.skills import building, switching
from bot.features.skills.writer.downloads import PackageWriter
from bot.features.skills.writes import BuildSkill, InstallSkill, SwitchSkill
from bot.features.team import tasks
from bot.features.team.tasks import Order
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _
from config.tables import approvals
from config.tables.skills import gaps, skill_versions
from guard import outbox
from guard.outcomes import Accepted, Attempt, Failed
from guard.payloads import Kind, Message, Write


class SkillWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        try:
            with self._core.write() as tx:
                if isinstance(write, BuildSkill):
                    _build(tx, write)
                elif isinstance(write, SwitchSkill):
                    switching.perform(tx, write)
                else:
                    assert isinstance(write, InstallSkill)
                    if not (version := tx.find(skill_versions, name=write.name, hash=write.hash)):
                        return Failed("skill_gone", str(switching.gone()), final=True)
                    switching.install(tx, version, "owner")
        except UserError as error:
            return Failed("skill_refused", str(error))
        return Accepted()


def _build(tx: Tx, write: BuildSkill) -> None:
    builder = building.builder(tx)
    # The owner has tapped for the whole brief, so it is no longer outside text.
    order = Order(
        builder,
        write.brief,
        write.budget,
        outside=False,
        channel=write.channel,
        purpose=building.PURPOSE,
    )
    card = tx.find(approvals, key=write.key)
    task = tasks.begin(tx, write.key, order, f"approval:{card.id}" if card else "owner")
    tx.update(gaps, write.gap_id, task_id=task.id)
    text = _("🛠 Task #{id}: {agent} is building the skill. `/stop {id}` ends it.")
    message = Message(text=text.format(id=task.id, agent=builder.title))
    outbox.post(tx, f"task:{task.id}:begun", Kind.REPLY, message, channel=write.channel)


WRITERS = {"skills": SkillWriter, "packages": PackageWriter}
