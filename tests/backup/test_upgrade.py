"""Code and data switch together, with real processes and no package index."""

import shutil
import zipfile
from contextlib import closing

import pytest

from benchmarks import history
from bot.backup import archive, contents, upgrading
from bot.startup import open_core
from bot.system import versions
from config import database, tables
from config.errors import UserError
from tests.backup.test_backup import all_rows, todos
from tests.backup.test_restore import at_a_terminal
from tests.support.process import ROOT, IvyProcess

pytestmark = pytest.mark.slow

OFFLINE = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0", "IVY_WEB_PORT": "0"}
# A restore closes what was open or has fallen due since.
SET_ASIDE = {"approvals", "commitments", "marks", "outbox", "runs", "tasks"}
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


def everything(home, clock):
    names = list(tables.metadata.tables)
    return dict(zip(names, all_rows(home, clock, *names), strict=True))


def stored_todos(home):
    with database.connected(home, contents.settings_of(home)) as engine, engine.connect() as rows:
        return rows.exec_driver_sql("SELECT text FROM todos ORDER BY id").scalars().all()


@pytest.mark.databases
async def test_backup_upgrade_and_rollback_end_with_the_same_data(
    redis_installed, home, clock, tmp_path
):
    with closing(open_core(home, clock)) as core:
        history.fill(core, days=2)
    before, about_the_owner = everything(home, clock), home.read("USER.md")
    to_do = todos(home, clock)
    assert sum(map(bool, before.values())) > 15
    source = next_version(tmp_path / "next")
    doctor = source / "bot/cli/doctor.py"
    sound = doctor.read_text()

    async with IvyProcess(home.path, **OFFLINE) as ivy:
        doctor.write_text("raise SystemExit('The new code is unwell.')")
        status, said = await ivy.run("upgrade", "next")
        assert (status, "The new code is unwell." in said) == (1, True), said
        assert todos(home, clock) == to_do
        assert not [*(home.path / "versions").iterdir()]

        doctor.write_text(sound)
        status, said = await ivy.run("upgrade", "next")
        assert (status, stored_todos(home)) == (0, [text.upper() for text in to_do]), said
        await ivy.start()  # The same command, and the installed code would refuse this data.
        status, said = await ivy.run("rollback")
        assert (status, "Ivy is running. Stop it" in said) == (1, True), said
        assert await ivy.interrupt() == 0
        home.write("USER.md", "Written after the upgrade")

        preview = "Files that change:\n  USER.md"
        status, said = await ivy.run("rollback", "--dry-run")
        assert (status, preview in said) == (0, True), said
        status, said = at_a_terminal(home, "rollback", typed="no\n")
        assert (status, preview in said, len(versions.read(home).steps)) == (1, True, 1), said

        status, said = await ivy.run("rollback")

    assert (status, "paused" in said, said.count(preview)) == (0, True, 1), said
    assert home.read("USER.md") == about_the_owner
    after = everything(home, clock)
    changed = {name for name in before if any(row not in after[name] for row in before[name])}
    assert changed <= SET_ASIDE
    assert all(len(after[name]) >= len(before[name]) for name in SET_ASIDE)
    [saved] = (home.path / "backups").glob("before-restore-*")
    assert archive.verify(saved).revision == "9000"
    assert zipfile.ZipFile(saved).read("home/USER.md") == b"Written after the upgrade"


def test_a_source_is_never_looked_up_by_name(home, clock):
    with pytest.raises(UserError, match="is not a folder with Ivy's source"):
        upgrading.upgrade(home, "ivy-assistant", clock.now())
