"""Code and data switch together, with real processes and no package index."""

import shutil
import zipfile

import pytest

from bot.backup import upgrading
from config import database
from config.backup import archive, contents
from config.errors import Problem
from tests.support.process import ROOT, IvyProcess
from tests.test_backup import add_todo, all_rows, todos

OFFLINE = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0", "IVY_WEB_PORT": "0"}
MIGRATION = """
from alembic import op

revision = "9000"
down_revision = "{previous}"


def upgrade():
    op.execute("UPDATE todos SET text = upper(text)")
"""


def next_version(folder):
    """This Ivy with a further migration."""
    for package in ("bot", "config", "guard", "workers"):
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__py*"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    (folder / "requirements.lock").touch()
    migration = MIGRATION.format(previous=database.revisions()[-1])
    (folder / "config/migrations/versions/9000_louder.py").write_text(migration)
    return folder


def stored_todos(home):
    with database.connected(home, contents.settings_of(home)) as engine, engine.connect() as rows:
        return rows.exec_driver_sql("SELECT text FROM todos").scalars().all()


async def test_backup_upgrade_and_rollback_end_with_the_same_data(
    redis_installed, home, clock, tmp_path
):
    add_todo(home, clock, "water the plants")
    before = all_rows(home, clock, "todos"), home.read("USER.md")
    source = next_version(tmp_path / "next")
    doctor = source / "bot/cli/doctor.py"
    sound = doctor.read_text()

    async with IvyProcess(home.path, **OFFLINE) as ivy:
        doctor.write_text("raise SystemExit('The new code is unwell.')")
        status, said = await ivy.run("upgrade", "next")
        assert (status, "The new code is unwell." in said) == (1, True), said
        assert todos(home, clock) == ["water the plants"]
        assert not [*(home.path / "versions").iterdir()]

        doctor.write_text(sound)
        status, said = await ivy.run("upgrade", "next")
        assert (status, stored_todos(home)) == (0, ["WATER THE PLANTS"]), said
        await ivy.start()  # The same command, and the installed code would refuse this data.
        status, said = await ivy.run("rollback")
        assert (status, "Ivy is running. Stop it" in said) == (1, True), said
        assert await ivy.interrupt() == 0
        home.write("USER.md", "Written after the upgrade")

        status, said = await ivy.run("rollback")

    assert (status, "paused" in said) == (0, True), said
    assert (all_rows(home, clock, "todos"), home.read("USER.md")) == before
    [saved] = (home.path / "backups").glob("before-restore-*")
    assert archive.verify(saved).revision == "9000"
    assert zipfile.ZipFile(saved).read("home/USER.md") == b"Written after the upgrade"


def test_a_source_is_never_looked_up_by_name(home, clock):
    with pytest.raises(Problem, match="is not a folder with Ivy's source"):
        upgrading.upgrade(home, "ivy-assistant", clock.now())
