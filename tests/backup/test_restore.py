"""A restore says what it undoes before it does it, and undoes no more than it has to."""

import asyncio
import os
import pty
import pwd
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from bot.agent import runs
from bot.agent.cards import board
from bot.backup import archive, restoring
from bot.features.reminders import reminders
from bot.memory.forgetting.writes import Forget
from bot.scheduler.schedule import Once
from bot.startup import open_core
from config import tables
from config.clock import SystemClock
from config.home import Home
from guard import budget
from tests.backup.test_backup import add_todo, back_up, go_back, todos
from tests.features.routines.test_night import QUIET_ENDS, listed, through_the_night
from tests.support import economy
from tests.support.process import FROM_CHECKOUT, IvyProcess, environment
from tests.support.waiting import until

NOBODY = pwd.getpwnam("nobody")
AS_ROOT = pytest.mark.skipif(os.getuid() != 0, reason="needs root")


def at_a_terminal(home, *arguments, typed):
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, typed.encode())
        command, env = [*FROM_CHECKOUT, *arguments], environment(home.path)
        done = subprocess.run(command, env=env, stdin=terminal, capture_output=True, text=True)
    finally:
        os.close(keyboard)
        os.close(terminal)
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def file(home, tmp_path):
    """A backup, after which reminders, to-dos, files and settings have changed."""
    clock = SystemClock()

    def remind(tx, text):
        return reminders.create(tx, text, text, Once(tx.now + timedelta(days=3)), source="owner")

    economy.skip_migrations(home)
    home.write("context/old.md", "Old")
    with closing(open_core(home, clock)) as core:
        with core.write() as tx:
            remind(tx, "water the plants")
            cancelled = remind(tx, "call the bank")
            board.propose(tx, "open", Forget(title="Forget?"), source="owner", outside=False)
        file = back_up(home, clock, tmp_path / "backup.zip")
        with core.write() as tx:
            reminders.cancel(tx, cancelled, source="owner")
            remind(tx, "see the dentist")
            item = {"agent": "scout", "brief": "Find hotels", "outside": False, "state": "waiting"}
            tx.insert(tables.night.night_items, **item, listed_at=tx.now)
    add_todo(home, clock, "buy milk")
    (home.path / "context/old.md").rename(home.path / "context/new.md")
    home.write("USER.md", "Newer")
    home.write(".env", home.read(".env") + "IVY_HOURLY_LIMIT=9\n")
    return file


@pytest.mark.databases
async def test_without_a_terminal_a_restore_says_what_it_undoes_and_goes_on(
    process, home, clock, file
):
    status, said = await process.run("restore", file)

    preview, _, _report = said.partition("⏸")
    for expected in (
        "Reminders that vanish:\n  see the dentist – ",
        "Reminders that come back:\n  call the bank – ",
        "To-dos that vanish:\n  buy milk\n",
        "Other records that vanish:\n  Cards: 1\n  Items for the night: 1\n",
        "Files that change:\n  USER.md\n",
        "Files that come back:\n  context/old.md\n",
        "Files that are removed:\n  context/new.md\n",
        "Settings that change:\n  IVY_HOURLY_LIMIT\n",
    ):
        assert expected in preview
    assert "water the plants" not in said
    assert (status, todos(home, clock)) == (0, [])


async def test_a_dry_run_only_says_it(process, home, clock, file):
    status, said = await process.run("restore", "--dry-run", file)

    assert (status, "see the dentist" in said) == (0, True), said
    assert (todos(home, clock), home.read("USER.md")) == (["buy milk"], "Newer")
    assert not (home.path / "backups").exists()


@pytest.mark.parametrize(
    ("options", "typed", "status", "left"),
    [([], "\n", 1, ["buy milk"]), ([], "yes\n", 0, []), (["--yes"], "", 0, [])],
)
def test_at_a_terminal_a_restore_asks_first(home, clock, file, options, typed, status, left):
    ended, said = at_a_terminal(home, "restore", file, *options, typed=typed)

    assert ("see the dentist" in said, "Go back?" in said) == (True, not options), said
    assert (ended, todos(home, clock)) == (status, left)


def test_a_restore_removes_no_newer_file_from_the_workspace(home, clock, tmp_path):
    economy.skip_migrations(home)
    home.write("workspace/plans", "A file then")
    (home.workspace / "notes").mkdir()
    home.write("workspace/notes/a.md", "In a folder then")
    file = back_up(home, clock, tmp_path / "backup.zip")
    (home.workspace / "plans").unlink()
    (home.workspace / "plans").mkdir()
    shutil.rmtree(home.workspace / "notes")
    newer = ("workspace/report.md", "workspace/plans/b.md", "workspace/notes")
    for name in newer:
        home.write(name, "Newer")

    report = restoring.restore(home, file, clock.now()).report

    assert [home.read(name) for name in newer] == ["Newer"] * 3
    assert "as they are: workspace/notes, workspace/plans" in report


@pytest.mark.databases
def test_what_was_spent_since_the_backup_still_counts(home, clock, tmp_path):
    def reserve(agent):
        with closing(open_core(home, clock)) as core, core.write() as tx:
            run = tx.get(tables.runs, runs.start(tx, agent))
            return budget.reserve(tx, run, "model", budget.Usage(1, 1, 0.5))

    unsettled = reserve(runs.MAIN_AGENT)
    file = back_up(home, clock, tmp_path / "backup.zip")
    with closing(open_core(home, clock)) as core, core.write() as tx:
        budget.settle(tx, unsettled, budget.Usage(1, 1, 0.25))
    reserve(runs.MAIN_AGENT)
    clock.advance(days=1)
    reserve(runs.MAIN_AGENT)
    reserve("staffing")

    for _again in range(2):
        restoring.restore(home, file, clock.now())

        with closing(open_core(home, clock)) as core, core.read() as tx:
            starts = [budget.bounds(tx, period)[0] for period in ("daily", "monthly")]
            assert [budget.spent(tx, start)[0].dollars for start in starts] == [1, 1.75]
            assert budget.spent_today(tx, "staffing").dollars == 0.5


async def test_a_restore_does_not_repeat_a_nights_report(ivy, model, clock, tmp_path):
    (await listed(ivy, model, "tea")).will_fail(400)
    await through_the_night(ivy)
    file = await asyncio.to_thread(back_up, ivy.home, clock, tmp_path / "backup.zip")
    [report] = await ivy.at(QUIET_ENDS)
    assert "Night shift" in report.text

    sent = [*await go_back(ivy, file, hours=1), *await ivy.say("/resume")]
    sent += await ivy.later(days=1)

    assert [each.text for each in sent if "Night shift" in each.text] == []


@pytest.fixture
def users_folder():
    """Of `nobody` if the tests run as root, who alone may enter pytest's own folders."""
    with tempfile.TemporaryDirectory() as folder:
        if os.getuid() == 0:
            os.chown(folder, NOBODY.pw_uid, NOBODY.pw_gid)
        yield Path(folder)


def of_root(folder):
    return [path for path in folder.rglob("*") if path.lstat().st_uid == 0]


@AS_ROOT
async def test_commands_run_as_root_leave_no_file_of_roots(redis_installed, users_folder, file):
    home = users_folder / "new" / "ivy"
    home.parent.mkdir()
    os.chown(home.parent, NOBODY.pw_uid, NOBODY.pw_gid)

    async with IvyProcess(home, None, IVY_WEB_PORT="0") as ivy:
        for command in (("restore", file), ("memory", "export"), ("backup", users_folder)):
            status, said = await ivy.run(*command)
            assert (status, of_root(users_folder)) == (0, []), said

        (home / "workspace/link").symlink_to(file.parent)
        await ivy.start()
        await ivy.kill()
        await until(lambda: not of_root(home / "run"))
    assert file.stat().st_uid == file.parent.stat().st_uid == 0


@pytest.mark.parametrize("killed", [False, True])
def test_a_read_only_home_is_backed_up_elsewhere(users_folder, clock, tmp_path, killed):
    (source := Home(tmp_path / "source")).prepare()
    economy.skip_migrations(source)
    home = users_folder / "home"
    with closing(sqlite3.connect(source.data / "ivy.db")) as reader:
        if killed:  # The last rows are then only in the log.
            reader.execute("SELECT * FROM todos").fetchall()
        add_todo(source, clock, "first")
        shutil.copytree(source.path, home)
    for path in (home, *home.rglob("*")):
        path.chmod(0o555 if path.is_dir() else 0o444)
    user = {"user": NOBODY.pw_uid} if os.getuid() == 0 else {}

    command = [*FROM_CHECKOUT, "backup", saved := users_folder / "saved.zip"]
    done = subprocess.run(command, env=environment(home), capture_output=True, text=True, **user)

    assert done.returncode == 0, done.stderr
    assert archive.verify(saved).rows["todos"] == 1
