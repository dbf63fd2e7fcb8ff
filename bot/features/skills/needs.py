"""What a skill needs in order to work, from what it declares and what its scripts use."""

import json
import re
import sys
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

from bot.features.skills import prose, usage
from bot.features.skills.skill_format import Skill, text_of

_MOST = 200
_NAME = re.compile(r"\w[\w.+-]{0,63}", re.ASCII)
_SHELLS = ("bash", "sh", "shell", "zsh")
_PEP_723 = re.compile(r"(?m)^# /// script\n((?:#(?: .*)?\n){1,200}?)# ///")
_PIP_INSTALL = re.compile(r"\bpip3? install ([^`#&|;\n]{1,300})")
_PIP_FLAGS = {"-U", "--upgrade", "-q", "--quiet", "--user", "--system", "--break-system-packages"}
_RUNTIME = re.compile(r"(?i)(?:python3?|pip|uv)(?![\w.-])")
_TOLD_TO_RUN = re.compile(r"(?i)\b(?:run|execute|führe):? `([a-z\d-]{1,30} [^`]{1,300})`")
_LIKE_A_COMMAND = re.compile(r"(?m)^[ \t]{0,9}(?:\$ .*|[a-z\d-]{2,30} (?:--?\w|\S{1,80}\.\w).*)")
_ALLOWED = re.compile(r"Bash\(([\w-]{1,30})[: )]")
# A package is never guessed from a module's name, which anyone could have registered.
_WELL_KNOWN = {
    **{"PIL": "pillow", "yaml": "pyyaml", "bs4": "beautifulsoup4", "dateutil": "python-dateutil"},
    **{"docx": "python-docx", "pptx": "python-pptx", "sklearn": "scikit-learn"},
    **{name: name for name in ("numpy", "pandas", "scipy", "matplotlib", "sympy", "openpyxl")},
    **{name: name for name in ("pypdf", "pdfplumber", "pdf2image", "reportlab", "imageio")},
    **{name: name for name in ("lxml", "defusedxml", "jinja2", "markdown", "qrcode")},
}


@dataclass
class Needs:
    programs: set[tuple[str, ...]] = field(default_factory=set)
    """One of each group will do."""
    only_shown: bool = False
    """The programs are not declared, and stand only in its examples."""
    packages: list[Requirement] = field(default_factory=list)
    """The Python packages that it declares, by name and version alone."""
    unusable: set[str] = field(default_factory=set)
    """Declared as a package, but an address, a path or an option."""
    modules: set[str] = field(default_factory=set)
    node_packages: set[str] = field(default_factory=set)
    keys: set[str] = field(default_factory=set)
    network: bool = False
    systems: set[str] = field(default_factory=set)
    apt: dict[str, str] = field(default_factory=dict)
    """The Debian package that it names for a program."""
    compatibility: str = ""


def of(skill: Skill) -> Needs:
    needs = Needs(compatibility=" ".join(_texts(skill.fields.get("compatibility"))))
    places, blocks = _places(skill), [*prose.blocks(skill.instructions)]
    declared = [line for place in places for line in _read_fields(place, needs)]
    if not needs.programs:  # Whoever lists programs has left the optional ones out.
        needs.only_shown = not skill.scripts
        allowed = _ALLOWED.findall(" ".join(_texts(skill.fields.get("allowed-tools"))))
        for commands in ("\n".join(allowed), *map(_commands_in, blocks)):
            _add(needs, usage.of_shell(commands))
    own = {PurePosixPath(part).stem for path in skill.files for part in path.split("/")}
    for path, command in skill.scripts.items():
        source = (text_of(skill.files[path].content) or "").replace("\r\n", "\n")
        _add(needs, usage.of_script(source, command[0]))
        declared += _toml_list(_script_metadata(source), "dependencies")
    needs.modules -= own
    needs.programs -= {(name,) for name in own - {skill.name}}
    declared += _read_files(skill, needs)
    needs.network |= any(usage.ONLINE_PROGRAMS.issuperset(group) for group in needs.programs)
    foreign = needs.modules - sys.stdlib_module_names
    # These fields also list programs and other skills, whose names anyone could have registered.
    anything = (line for place in places for line in _listed(place, "dependencies", "packages"))
    programs = {name for group in needs.programs for name in group}
    declared += (it for it in anything if (foreign or "=" in it) and it not in programs)
    if not declared and (foreign or not skill.scripts):
        known = (_WELL_KNOWN[module] for module in sorted(foreign & _WELL_KNOWN.keys()))
        declared = [*map(str.lower, _pip_installs(blocks)), *known]
    _add_packages(needs, [it for it in declared if skill.scripts or it not in programs])
    return needs


def _commands_in(block: prose.Block) -> str:
    if block.language in _SHELLS:
        return block.text
    # Prose and other blocks also hold output, names of tools and plain text.
    pattern = _LIKE_A_COMMAND if block.is_code else _TOLD_TO_RUN
    is_fit = block.language in ("", "console") and not block.is_example
    return "\n".join(pattern.findall(block.text)) if is_fit else ""


def _add(needs: Needs, used: usage.Usage) -> None:
    needs.programs |= {(name,) for name in used.programs}
    needs.modules |= used.modules
    needs.keys |= used.keys
    needs.network |= used.network


def _places(skill: Skill) -> list[Mapping[str, Any]]:
    """Return where needs may be declared: at the top, in `metadata`, or one level below."""
    metadata = _mapping(skill.fields.get("metadata"))
    return [skill.fields, metadata, *map(_mapping, islice(metadata.values(), 20))]


def _read_fields(place: Mapping[str, Any], needs: Needs) -> Iterator[str]:
    """Add to `needs`, and yield the declared packages."""
    for each in _with_inner(place):
        programs = _names(each, "bins", "commands", "required_commands")
        needs.programs |= {(name,) for name in programs}
        needs.programs |= {tuple(_names(each, "anyBins"))} - {()}
        needs.keys |= {*_names(each, "env", "env_vars", "required_environment_variables")}
        needs.keys |= {*_names(each, "primaryEnv")}
        needs.network |= each.get("network") in ("true", "yes", "required")
    yield from _listed(place, "pip", "python", "python_packages")
    needs.systems |= {name.lower() for name in _names(place, "os", "platforms")}
    for step in map(_mapping, _items(place.get("install"))):
        if step.get("kind") in ("pip", "uv"):
            yield from _texts(step.get("package"))
        elif step.get("kind") == "apt" and (package := _names(step, "package")):
            needs.apt |= dict.fromkeys(_names(step, "bins"), package[0])


def _with_inner(place: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    inner = (_mapping(place.get(key)) for key in ("requires", "prerequisites", "dependencies"))
    return [place, *inner]


def _listed(place: Mapping[str, Any], *keys: str) -> Iterator[str]:
    for each in _with_inner(place):
        for text in (text for key in keys for text in _texts(each.get(key))):
            yield from re.split(r",\s*(?=[A-Za-z])", text) if text[:1].isalpha() else ()


def _read_files(skill: Skill, needs: Needs) -> Iterator[str]:
    """Add to `needs`, and yield the declared packages."""
    for path, file in skill.files.items():
        folder, _slash, name = path.rpartition("/")
        if folder and not any(script.startswith(f"{folder}/") for script in skill.scripts):
            continue  # A template or an example.
        if name == "requirements.txt":
            lines = (text_of(file.content) or "").replace("\\\n", " ").splitlines()
            yield from (re.split(r"(?:^|\s)(?:#|--hash|\\$)", line)[0] for line in lines)
        elif name == "pyproject.toml":
            yield from _toml_list(text_of(file.content) or "", "project", "dependencies")
        elif name == "package.json":
            listed = _mapping(_mapping(text_of(file.content)).get("dependencies"))
            needs.node_packages |= {*islice(listed, _MOST)}


def _pip_installs(blocks: list[prose.Block]) -> Iterator[str]:
    """Yield the packages of each `pip install` that is set as code and takes only names."""
    for block in blocks:
        code = block.text if block.is_code else "\n".join(block.text.split("`")[1::2])
        for found in _PIP_INSTALL.findall(code):
            words = [word.strip("\"'") for word in found.split() if word not in _PIP_FLAGS]
            yield from () if any(word.startswith("-") for word in words) else words


def _add_packages(needs: Needs, declared: list[str]) -> None:
    for line in islice(dict.fromkeys(filter(None, map(str.strip, declared))), _MOST):
        if _RUNTIME.match(line):
            continue
        try:
            wanted = Requirement(line) if len(line) < _MOST else None
        except InvalidRequirement:
            wanted = None
        if not wanted or wanted.url or re.search(r"[/:]|===", str(wanted.specifier)):
            needs.unusable.add(line)
        else:
            needs.packages.append(wanted)


def _script_metadata(source: str) -> str:
    found = _PEP_723.search(source)
    return re.sub(r"(?m)^# ?", "", found[1]) if found else ""


def _toml_list(text: str, *keys: str) -> list[str]:
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        value: Any = tomllib.loads(text)
        for key in keys:
            value = _mapping(value).get(key)
        return _texts(value)
    return []


def _mapping(value: object) -> Mapping[str, Any]:
    """Return the value as a mapping. `metadata` allows only text, so some put JSON there."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return value if isinstance(value, dict) else {}


def _items(value: object) -> list[Any]:
    return value[:_MOST] if isinstance(value, list) else [value]


def _texts(value: object) -> list[str]:
    """Return a text, a list of texts, or the names of the mappings that are not optional."""
    wanted = (
        each.get("name") if isinstance(each, dict) else each
        for each in _items(value)
        if not isinstance(each, dict)
        or not (each.get("optional") in ("true", True) or each.get("required") in ("false", False))
    )
    return [each[:1000] for each in wanted if isinstance(each, str)]


def _names(place: Mapping[str, Any], *keys: str) -> list[str]:
    texts = (text for key in keys for text in _texts(place.get(key)))
    words = (word for text in texts for word in text.replace(",", " ").split())
    return [*islice(filter(_NAME.fullmatch, words), _MOST)]
