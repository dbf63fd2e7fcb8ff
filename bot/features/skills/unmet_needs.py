"""What a skill needs and the sandbox lacks, each with the way to get it."""

from collections.abc import Iterable, Iterator

from bot.features.skills import needs, packages
from bot.features.skills.needs import Needs
from bot.features.skills.skill_format import Skill
from bot.features.team import bubblewrap, sandbox
from config.home import Home
from config.i18n import _

_MOST_NAMED = 8
_DEBIAN = {
    "node": "nodejs",
    "rg": "ripgrep",
    "soffice": "libreoffice",
    "tesseract": "tesseract-ocr",
    "ffprobe": "ffmpeg",
    "dot": "graphviz",
    **dict.fromkeys(("convert", "magick"), "imagemagick"),
    **dict.fromkeys(("pdftotext", "pdftoppm", "pdfimages", "pdfinfo"), "poppler-utils"),
    **{name: name for name in ("jq", "ffmpeg", "pandoc", "qpdf", "git", "gcc", "tmux", "curl")},
    **{name: name for name in ("ruby", "perl", "zsh", "zip", "unzip", "sqlite3", "libreoffice")},
}


def of(home: Home, skill: Skill) -> list[str]:
    """Return sentences in Markdown for the owner, or none if all is there."""
    wanted = needs.of(skill)
    if wanted.systems & {"darwin", "macos", "win32", "windows"} and "linux" not in wanted.systems:
        text = _("It is made for {names}, and the sandbox is Linux. Look for a version for Linux.")
        return [text.format(names=_named(wanted.systems))]
    lines = []
    if (skill.scripts or (wanted.programs and not wanted.only_shown)) and (
        advice := sandbox.missing()
    ):
        lines.append(advice)
    lines += _programs(wanted, has_scripts=bool(skill.scripts))
    lines += _packages(home, skill, wanted)
    lines += _access(wanted)
    if wanted.compatibility:
        lines.append(_("Its author notes: {text}").format(text=_code(wanted.compatibility, 500)))
    return lines


def _programs(wanted: Needs, *, has_scripts: bool) -> Iterator[str]:
    absent = sorted(group for group in wanted.programs if not any(map(bubblewrap.has, group)))
    if absent:
        text = _("The sandbox lacks {names}. Install that system-wide, in /usr or /usr/local.")
        line = text.format(names=_named(" / ".join(group) for group in absent))
        known = _DEBIAN | wanted.apt
        if debian := sorted({known[group[0]] for group in absent if group[0] in known}):
            command = f"`sudo apt install {' '.join(debian)}`"
            line += " " + _("On Debian or Ubuntu: {command}.").format(command=command)
        yield line
    is_offline = not (wanted.network or wanted.keys)
    if wanted.programs and is_offline and not has_scripts and (absent or not wanted.only_shown):
        yield _("It has no scripts, and I run nothing else. Cody can run its commands, offline.")


def _packages(home: Home, skill: Skill, wanted: Needs) -> Iterator[str]:
    if len(absent := packages.missing(home, skill.name, wanted)) > packages.MOST:
        text = _("It declares more than {count} Python packages. Remove some, and add it again.")
        yield text.format(count=packages.MOST)
    elif absent and not skill.scripts:
        text = _("It uses the Python packages {names}. Add a script, and I offer to install them.")
        yield text.format(names=_named(absent))
    elif absent:
        text = _("It needs the Python packages {names}. Tap their card: `/skills packages {name}`.")
        yield text.format(names=_named(absent), name=skill.name)
    elif modules := packages.unimportable(home, skill.name, wanted.modules):
        text = _(
            "Its scripts import {names}, which the sandbox lacks. Name the packages in "
            "`skills/{name}/requirements.txt`, and I offer to install them."
        )
        yield text.format(names=_named(modules), name=skill.name)
    if wanted.unusable and skill.scripts:
        text = _("I take packages only by name and version, so I leave out {names}.")
        yield text.format(names=_named(wanted.unusable))
    if wanted.node_packages:
        text = _("It needs the npm packages {names}. Bundle them into its scripts.")
        yield text.format(names=_named(wanted.node_packages))


def _access(wanted: Needs) -> Iterator[str]:
    if wanted.keys and wanted.network:
        text = _("It needs the network and {names}, which the sandbox never gets.")
    elif wanted.keys:
        text = _("It needs {names}, and the sandbox gets no keys or variables.")
    elif wanted.network:
        text = _("It needs the network, which the sandbox never gets.")
    else:
        return
    way = _("To reach a service, add its MCP server to `mcp.json`.")
    yield f"{text.format(names=_named(wanted.keys))} {way}"


def _named(names: Iterable[str]) -> str:
    every = sorted(names)
    shown = ", ".join(_code(name, 80) for name in every[:_MOST_NAMED])
    return f"{shown} (+{more})" if (more := len(every) - _MOST_NAMED) > 0 else shown


def _code(text: str, longest: int) -> str:
    line = "".join(filter(str.isprintable, " ".join(text.replace("`", "'").split())))
    return f"`{line[:longest]}{'…' * (len(line) > longest)}`"
