"""Copies of templates, through the real `ivy` command."""

import shutil

import pytest

from bot.features.team import agents
from config.home import STANCES, Origin, template
from tests.support.terminal import Terminal

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def from_an_older_release(home, path, new, old):
    assert new in template(path)
    text = template(path).replace(new, old)
    home.write(path, text)
    home.note_origin(path, Origin(path, text))
    return text


@needs_git
async def test_an_edited_template_survives_an_update(home, process):
    pix = from_an_older_release(home, "agents/pix.md", "steps: 10", "steps: 9") + "- Say “brew”.\n"
    home.write("agents/pix.md", pix)
    cody = from_an_older_release(home, "agents/cody.md", "steps: 20", "steps: 19")
    home.write("agents/cody.md", cody := cody.replace("steps: 19", "steps: 5"))
    ada = from_an_older_release(home, "agents/ada.md", "steps: 5", "steps: 4")
    (home.agents / "ada.md").write_text(ada, encoding="utf-8-sig", newline="\r\n")
    home.write("agents/cto.md", cto := "---\nrole: my own\n---\nYou are mine.\n")
    home.write("USER.md", "The owner is called Sam.")

    _status, listing = await process.run("agents")
    copies = (line.split(maxsplit=2) for line in listing.partition("Copies")[2].splitlines())
    shown = {words[0]: words[-1] for words in copies}
    assert shown["pix"] == shown["cody"] == "edited, has an update"
    assert shown["ada"] == "unchanged, has an update"
    assert shown["cto"] == "edited, of unknown origin, has an update"
    assert (shown["supervisor"], shown["soul"], shown["user"]) == ("unchanged",) * 2 + ("edited",)
    _status, difference = await process.run("agents", "diff", "Pix")
    assert "+- Say “brew”." in difference
    assert "-steps: 9\n+steps: 10" in difference

    status, output = await process.run("agents", "update", typed="no\nyes\nyes\nyes\n")
    assert status == 0, output
    assert home.read("agents/ada.md") == ada
    assert home.read("agents/pix.md") == template("agents/pix.md") + "- Say “brew”.\n"
    assert (home.read("agents/cody.md"), home.read("agents/cto.md")) == (cody, cto)
    [beside] = home.agents.glob("cody.md.*.new")
    assert beside.read_text() == template("agents/cody.md")
    assert list(agents.files(home)) == ["ada", "cody", "cto", "pix", "scout"]

    await process.run("agents", "undo", "pix")
    assert home.read("agents/pix.md") == pix
    status, output = await process.run("agents", "update", "pix")
    assert (status, home.read("agents/pix.md")) == (1, pix)
    assert "needs your yes" in output


@needs_git
async def test_setup_chooses_a_stance_and_agents_and_loses_no_edit(home):
    home.write("SOUL.md", template("SOUL.md") + "- Call me Sam.\n")
    home.write("agents/pix.md", pix := template("agents/pix.md") + "- Say “brew”.\n")
    async with Terminal(home.path, "setup", "team") as terminal:
        await terminal.answer("Ivy's stance", "3")
        await terminal.answer("keeping your edits", "yes")
        await terminal.answer("Names to switch", "CFO, nobody")
        await terminal.answer("Try again", "")
        await terminal.answer("Ivy's stance", "")
        await terminal.answer("Names to switch", "CFO, pix supervisor")
        assert await terminal.status() == 0

    assert home.read("SOUL.md") == template(STANCES["blunt"]) + "- Call me Sam.\n"
    assert list(agents.files(home)) == ["ada", "cfo", "cody", "scout"]
    assert not (home.agents / "base/supervisor.md").exists()
    assert home.read("agents/pix.md.off") == pix
    assert max(len(template(path)) for path in STANCES.values()) == len(template("SOUL.md"))
