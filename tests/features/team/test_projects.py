"""A task continues a folder of the workspace, with the real git."""

import os
import shutil
import subprocess

import pytest

from bot.features.team import projects, sandbox
from bot.features.team.writer import ProjectWriter
from config.errors import UserError
from guard.outcomes import Accepted
from guard.payloads import payload_of
from tests.support.team import reject, will_delegate

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


class Folder:
    def __init__(self, home):
        self.path = home.workspace / "site"

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)

    def git(self, *words):
        command = ["git", "-c", "user.name=Sam", "-c", "user.email=sam@example.com", *words]
        env = {"PATH": os.environ["PATH"]}
        return subprocess.check_output(command, cwd=self.path, env=env, text=True).splitlines()

    def log(self):
        return self.git("log", "--format=%s")


@pytest.fixture
def site(home):
    return Folder(home)


async def work_on_site(ivy, model, files, command=None):
    """Returns the message about the project, if there is one."""
    cody = will_delegate(model, "cody", project="site")
    cody.will_call_all(
        *(("write_file", {"path": path, "text": text}) for path, text in files.items()),
        *([("run_command", {"command": command})] if command else []),
    )
    cody.will_say("That is all.")
    return next((each for each in await ivy.say("Go on with it") if "📁" in each.text), None)


async def test_new_files_are_committed_at_once_only_once_and_can_be_undone(ivy, model, site):
    site.write({"old.txt": "old", ".gitignore": "out/\n", "out/big": "x", ".env": "A=1"})
    site.write({"keys.txt": model.key, "__pycache__/a.pyc": "x"})
    (site.path / "link").symlink_to(ivy.home.path / "USER.md")

    told = await work_on_site(ivy, model, {"docs/new.md": "new", "out/big": "y", ".env": "B=2"})

    given = {row.path for row in ivy.rows("task_files") if row.given_hash}
    assert given == {"old.txt", ".gitignore"}
    assert told.text.startswith("📁 Task #1 is committed to site.\nNew: docs/new.md")
    assert [(site.path / name).read_text() for name in ("out/big", ".env")] == ["x", "A=1"]
    assert site.git("ls-files") == [".gitignore", "docs/new.md", "old.txt"]
    assert site.git("status", "--short", "-uno") == []

    # As after a crash just before the last step.
    site.git("rm", "--cached", "docs/new.md")
    [row] = ivy.rows("outbox", action="add_to_project")
    assert await ProjectWriter(ivy.core).perform(payload_of(row)) == Accepted()
    assert site.log() == ["#1: a note on tea", "The folder as it was"]
    assert site.git("status", "--short", "-uno") == []

    await ivy.tap(told, "Undo")
    assert not (site.path / "docs").exists()
    assert site.log()[0] == "Undo #1: a note on tea"
    site.git("fsck", "--strict")


async def test_changes_wait_for_a_tap_and_leave_the_owners_work_alone(ivy, model, site, tmp_path):
    if advice := sandbox.missing():
        pytest.skip(advice)
    site.write({"a.txt": "one\ntwo\n", "b": "b", "mine": "1", ".gitattributes": "* filter=mine"})
    site.git("init", "-q")
    site.git("add", ".")
    site.git("commit", "-m", "Start")
    site.write({"mine": "2", "a.txt": "one\ntwo\nthree\n"})
    site.git("add", "mine")

    files = {"a.txt": "one\n2\nthree\n"}
    card = await work_on_site(ivy, model, files, "test ! -e .git && rm b && mkdir b && touch b/c")
    assert all(part in card.text for part in ("Deleted: b", "Changed: a.txt", "-two\n+2\n"))
    [again] = await ivy.tap(card, "Commit")
    assert "uncommitted changes in a.txt" in again.text
    assert (site.log(), (site.path / "b").read_text()) == (["Start"], "b")

    site.git("commit", "-m", "Three", "a.txt")
    hooks, witness = tmp_path / "hooks", tmp_path / "ran"
    hooks.mkdir()
    for name in ("pre-commit", "post-index-change", "reference-transaction", "other"):
        (hooks / name).write_text(f"#!/bin/sh\ntouch {witness}\n")
        (hooks / name).chmod(0o755)
    plain = (site.path / ".git/config").read_text()
    site.git("config", "core.hooksPath", str(hooks))
    site.git("config", "commit.gpgSign", "true")
    for name in ("core.fsmonitor", "filter.mine.clean", "gpg.program"):
        site.git("config", name, str(hooks / "other"))
    await projects.read(ivy.core, "site")
    await ivy.tap(again, "Commit")
    assert not witness.exists()
    site.write({".git/config": plain})
    assert site.git("show", "--format=", "--name-status") == ["M\ta.txt", "D\tb", "A\tb/c"]
    assert site.git("status", "--short") == ["M  mine"]

    card = await work_on_site(ivy, model, {"a.txt": "long\n" * 2000, "new": "new"})
    assert "only the start" in card.text
    site.write({"a.txt": "edited meanwhile"})
    [refusal] = await ivy.tap(card, "Commit")
    assert "a.txt changed since" in refusal.text
    assert (site.path / "a.txt").read_text() == "edited meanwhile"
    assert not (site.path / "new").exists()


async def test_rejected_work_stays_out_and_unreviewed_work_needs_a_tap(ivy, model, site):
    for _round in range(3):
        model.agent("Ada").will_say(reject("Wrong."))
    assert await work_on_site(ivy, model, {"a.md": "a"}) is None

    (ivy.home.agents / "ada.md").unlink()
    card = await work_on_site(ivy, model, {"a.md": "a"})
    assert "Nobody has reviewed" in card.text
    assert not site.path.exists()
    await ivy.tap(card, "Commit")
    assert site.log() == ["#2: a note on tea"]


async def test_a_folder_that_cannot_be_a_project_is_refused_with_the_reason(ivy, site, monkeypatch):
    site.write({"inner/a": "a", "big": ""})
    site.git("init", "-q")
    os.truncate(site.path / "big", 16 * 10**6)
    (ivy.home.workspace / "link").symlink_to(ivy.home.agents)
    reasons = {
        "../agents": "inside the workspace",
        ".": "Name a folder",
        "site/big": "Name a folder",
        "Invoices/2026": "read-only",
        "link": "symbolic link",
        "site/inner": "top folder",
        "site": "15 MB",
    }
    for name, reason in reasons.items():
        with pytest.raises(UserError, match=reason):
            await projects.read(ivy.core, name)

    monkeypatch.setenv("PATH", "")
    with pytest.raises(UserError, match="apt install git"):
        await projects.read(ivy.core, "new")
