"""Where `ivy skills add` gets skills from: a folder or a git repository."""

import os
import re
import resource
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

from bot.features.skills import skill_format
from config.errors import UserError
from config.i18n import _

MOST_SKILLS = 200
_MOST_FOLDERS = 20_000
_REPOSITORY_MB = 200
_SECONDS = 120
_ADDRESS = re.compile(r"(?:https?|ssh|git|file)://\S+|\w[\w.-]*@\w[\w.-]*:\S+")
_GITHUB_PAGE = re.compile(r"(https://github\.com/[^/]+/[^/]+)/(?:tree|blob)/([^/?#]+)/?([^?#]*).*")
_QUIET = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "true",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_LFS_SKIP_SMUDGE": "1",
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
}


@contextmanager
def opened(source: str) -> Iterator[dict[str, Path]]:
    """Yield the folders of a source's skills, by what messages call them."""
    if _ADDRESS.fullmatch(source):
        with TemporaryDirectory() as scratch:
            yield _skills_in(_clone(source, Path(scratch)))
        return
    path = Path(os.path.realpath(os.path.expanduser(source)))  # noqa: PTH111 - it never raises
    if skill_format.is_manifest(path.name):
        path = path.parent
    if not (source and os.path.isdir(path)):  # noqa: PTH112
        text = _("{source} is neither a folder nor a git URL. Unpack an archive first.")
        raise UserError(text.format(source=source[:200]))
    yield _skills_in(path)


def _skills_in(top: Path) -> dict[str, Path]:
    found = {}
    for count, (folder, below, names) in enumerate(os.walk(top)):
        below[:] = sorted(set(below) - {".git", "node_modules", ".replaced"})
        if any(map(skill_format.is_manifest, names)):
            found[str(Path(folder).relative_to(top.parent))] = Path(folder)
            below.clear()
        if count > _MOST_FOLDERS or len(found) > MOST_SKILLS:
            text = _("That is too much at once. Name a folder with at most {count} skills.")
            raise UserError(text.format(count=MOST_SKILLS))
    if not found:
        raise UserError(_("{path} has no SKILL.md, so it is no skill.").format(path=top.name))
    return found


def _clone(address: str, scratch: Path) -> Path:
    branch, inner = [], Path()
    if page := _GITHUB_PAGE.fullmatch(address):
        address, branch, inner = page[1], [f"--branch={unquote(page[2])}"], Path(unquote(page[3]))
        inner = inner.parent if skill_format.is_manifest(inner.name) else inner
    name = re.split("[/:]", address.rstrip("/"))[-1].removesuffix(".git").strip(".")
    clone = scratch.resolve() / (name or "skill")
    shallow = ("--depth=1", "--no-checkout", "--no-recurse-submodules", "--template=", *branch)
    _git(scratch, "clone", "--quiet", *shallow, "--", address, str(clone))
    sizes = _git(clone, "ls-tree", "-r", "-l", "HEAD", "--", str(inner)).splitlines()
    if sum(int(line.split()[3].strip("-") or 0) for line in sizes) > _REPOSITORY_MB * 10**6:
        text = _("The repository holds more than {size} MB. Clone it, and add one folder of it.")
        raise UserError(text.format(size=_REPOSITORY_MB))
    # Git checks out nothing beyond a link, but the path itself may be one.
    _git(clone, "checkout", "--quiet", "HEAD", "--", str(inner))
    if (clone / inner).resolve() != clone / inner:
        raise UserError(_("That address leads to a link. Name the folder itself."))
    return clone / inner


def _git(folder: Path, *arguments: str) -> str:
    if not (git := shutil.which("git")):
        raise UserError(_("Install git, or download the skill and add its folder."))
    most = _REPOSITORY_MB * 10**6
    try:
        done = subprocess.run(
            [git, "-c", f"core.hooksPath={os.devnull}", *arguments],
            cwd=folder,
            env=os.environ | _QUIET,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
            check=False,
            start_new_session=True,  # Without a terminal, ssh cannot ask either.
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most)),
        )
    except subprocess.TimeoutExpired:
        cause = _("It ran out of time.")
    else:
        if not done.returncode:
            return done.stdout
        cause = "".join(filter(str.isprintable, " ".join(done.stderr.split())))[:300]
    text = _("I could not fetch that. Check the address, or clone it and add the folder. {cause}")
    raise UserError(text.format(cause=cause))
