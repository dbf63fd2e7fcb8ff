"""A specialist's tool for running commands."""

from collections.abc import Mapping

from bot.agent.inputs import as_outside
from bot.agent.tool import Agents, Call, CallOutcome, Risk, tool
from bot.features.team import folder, sandbox, tasks
from bot.features.team.sandbox import FileData
from config.core import Row, Tx
from config.errors import UserError
from config.text import storable


@tool(risk=Risk.LOCAL, reruns=True, agents=Agents.SPECIALIST)
async def run_command(call: Call, command: str) -> None:
    """Run a shell command in your folder. No network; at most 2 minutes."""
    if not (command := storable(command).strip()):
        raise UserError("Give a command.")
    with call.run.core.read() as tx:
        task = tasks.of_run(tx, call.run.id)
        before = {
            row.path: FileData(row.content, row.executable) for row in folder.present(tx, task)
        }
    ran = await sandbox.run(["sh", "-c", command], before)
    output = as_outside(ran.output) if task.outside and ran.output else ran.output
    with call.run.write() as tx:
        _store(tx, task, before, ran.files)
        call.record(tx, CallOutcome.CHANGED, f"exit {ran.status}\n{output}", outside=task.outside)


def _store(
    tx: Tx, task: Row, before: Mapping[str, FileData], after: Mapping[str, FileData]
) -> None:
    changed = {path: file for path, file in after.items() if before.get(path) != file}
    # Room first, so that the folder is never over its limits on the way.
    for path in before.keys() - (after.keys() - changed.keys()):
        folder.put(tx, task, path, None)
    for path, file in changed.items():
        folder.put(tx, task, path, file.content, executable=file.executable)
