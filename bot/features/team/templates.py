"""The owner's copies of templates: how they differ, and updates that keep every edit."""

import difflib
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bot.features.team import agents
from config import home as homes
from config.errors import UserError
from config.home import Home, Origin
from config.i18n import _


@dataclass(frozen=True)
class Copy:
    name: str
    path: str
    text: str
    origin: Origin | None
    latest: Origin

    @property
    def edited(self) -> bool:
        known = (self.origin.text if self.origin else None, self.latest.text)
        return self.text not in known

    @property
    def has_update(self) -> bool:
        if self.name == "user" and self.edited:  # Once filled in, nothing of the template is left.
            return False
        return self.origin != self.latest


@dataclass(frozen=True)
class Update:
    copy: Copy
    to: Origin
    merged: str | None
    """None where it cannot be joined with the owner's edits."""

    @property
    def beside(self) -> str:
        """Return the path for an update that cannot be merged. Only *.md is loaded."""
        return f"{self.copy.path}.{self.to.version}.new"


def for_agents() -> dict[str, str]:
    """Return the path of each agent's template, which is also where its copy goes."""
    base = {name: f"agents/base/{name}.md" for name in homes.BASE_AGENTS}
    return {name: f"agents/{name}.md" for name in homes.agent_templates()} | base


def present(home: Home) -> dict[str, str]:
    """Return the paths of the copies that the owner has."""
    own = agents.files(home)
    paths = {
        name: path if name in homes.BASE_AGENTS else own.get(name, path)
        for name, path in for_agents().items()
    }
    paths |= {Path(path).stem.lower(): path for path in homes.IDENTITY_FILES}
    return {name: path for name, path in paths.items() if (home.path / path).is_file()}


def copy_of(home: Home, name: str) -> Copy:
    paths, name = present(home), Path(name).stem.lower()
    if name not in paths:
        text = _("{name} is no copy of a template. These are: {names}.")
        raise UserError(text.format(name=name, names=", ".join(paths)))
    path, origin = paths[name], home.origin(paths[name])
    shipped = origin and origin.template in (*homes.STANCES.values(), path)
    latest = Origin.of(origin.template if origin and shipped else for_agents().get(name, path))
    text = home.read(path).rstrip() + "\n"
    if text == latest.text and origin != latest:
        home.note_origin(path, origin := latest)
    return Copy(name, path, text, origin, latest)


def waiting_beside(home: Home, copy: Copy) -> list[Path]:
    return sorted(home.path.glob(f"{copy.path}.*.new"))


def difference(before: str, after: str, names: tuple[str, str]) -> str:
    return "\n".join(
        difflib.unified_diff(before.splitlines(), after.splitlines(), *names, lineterm="")
    )


def plan(copy: Copy, to: Origin) -> Update:
    if not copy.edited:
        return Update(copy, to, to.text)
    return Update(copy, to, _merge(copy.text, copy.origin.text, to.text) if copy.origin else None)


def apply(home: Home, update: Update) -> None:
    copy = update.copy
    if copy_of(home, copy.name).text != copy.text:
        raise UserError(
            _("{path} has changed meanwhile, so I left it alone.").format(path=copy.path)
        )
    if update.merged is None:
        if not (home.path / update.beside).exists():
            home.write(update.beside, update.to.text)
    else:
        home.note_origin(copy.path, copy.origin or copy.latest, "before")
        home.write(home.record(copy.path, "before.txt"), copy.text)
        home.write(home.record(copy.path, "after.txt"), update.merged)
        home.write(copy.path, update.merged)
    home.note_origin(copy.path, update.to)


def undo(home: Home, copy: Copy) -> None:
    before, after = (home.record(copy.path, f"{when}.txt") for when in ("before", "after"))
    if not ((origin := home.origin(copy.path, "before")) and (text := home.read(before))):
        raise UserError(_("{path} has no update to undo.").format(path=copy.path))
    if home.read(after).rstrip() != copy.text.rstrip():
        advice = _("You have edited {path} since, so I left it alone. Its earlier text is {kept}.")
        raise UserError(advice.format(path=copy.path, kept=home.path / before))
    home.write(copy.path, text)
    home.note_origin(copy.path, origin)
    for kept in (before, after):
        (home.path / kept).unlink()


def add(home: Home, name: str) -> Path:
    """Install an agent's template. One that was set aside comes back with its edits."""
    path = home.path / for_agents()[name]
    if (aside := path.with_suffix(".md.off")).exists():
        return aside.rename(path)
    home.install(for_agents()[name])
    return path


def set_aside(home: Home, name: str) -> Path:
    path = home.path / present(home)[name]
    if (aside := path.with_name(f"{name}.md.off")).exists():
        raise UserError(_("{path} is in the way. Move or delete it first.").format(path=aside))
    return path.rename(aside)


def _merge(own: str, base: str, new: str) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (("own", own), ("base", base), ("new", new)):
            Path(folder, name).write_text(text, encoding="utf-8")
        command = ["git", "merge-file", "--stdout", "own", "base", "new"]
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
        except FileNotFoundError:
            return None
    return None if done.returncode else done.stdout
