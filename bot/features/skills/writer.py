"""Installs and removes skills, starts builds, and downloads the packages that were tapped for."""

import asyncio
import os
import re
import subprocess
import sys
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from bot.features.skills import building, needs, packages, store, switching
from bot.features.skills.writes import BuildSkill, InstallPackages, InstallSkill, SwitchSkill
from bot.features.team import bubblewrap, sandbox, tasks
from bot.features.team.tasks import Order
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _
from config.tables import approvals
from config.tables.skills import gaps, skill_versions
from config.text import decoded
from guard import outbox
from guard.outcomes import Accepted, Attempt, Failed
from guard.payloads import Kind, Message, Write, fingerprint
from guard.text import literal

MOST_MB = 200
_SECONDS = 600
_PASSED_ON = ("PIP_", "SSL_", "XDG_", "HOME", "PATH", "LANG", "NETRC", "REQUESTS_CA_BUNDLE")
_PIP = Path(__file__).with_name("confined_pip.py")
_OPTIONS = ("--only-binary=:all:", "--no-cache-dir", "--no-input", "--disable-pip-version-check")


class PackageWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        assert isinstance(write, InstallPackages)
        core = self._core
        with core.read() as tx:
            if refusal := _refusal(tx, write):
                return refusal
        try:
            with packages.download_folder(core.home) as folder:
                await _download(write.requirements, folder)
                names = await asyncio.to_thread(_checked, folder / "wheels")
                with core.write() as tx:
                    if refusal := _refusal(tx, write):
                        return refusal
                    packages.put(core.home, write, folder / "wheels")
                    _announce(tx, write, names)
        except (UserError, OSError, zipfile.BadZipFile) as error:
            text = _(
                "I could not install the packages of `{name}`: {cause} "
                "`/skills packages {name}` offers them again."
            )
            cause = literal(str(error).rstrip("."))
            return Failed(
                "skill_refused", text.format(name=write.name, cause=f"{cause}."), final=True
            )
        return Accepted()


def _refusal(tx: Tx, write: InstallPackages) -> Failed | None:
    skill = store.named(tx, write.name)
    if skill and packages.declared(needs.of(skill)) == list(write.requirements):
        return None
    text = _("I installed no packages, as `{name}` has been changed or removed since.")
    return Failed("skill_gone", text.format(name=write.name), final=True)


def _announce(tx: Tx, write: InstallPackages, names: Sequence[str]) -> None:
    text = _("📦 `{name}` now has {packages}.")
    text = text.format(name=write.name, packages=literal(", ".join(names)))
    key = f"packages:{fingerprint([write.key, *names])}"
    outbox.post(tx, key, Kind.REPLY, Message(text=text, outside=True), channel=write.channel)


async def _download(requirements: Sequence[str], folder: Path) -> None:
    """Run pip on Ivy's Python, since the sandbox's may be too old for it."""
    version = sandbox.python().version
    command = [sys.executable, "-I", str(_PIP), version, "download", "--quiet", *_OPTIONS]
    command += [f"--python-version={version}", "--retries=2", "--dest=wheels", "--"]
    environment = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(_PASSED_ON) or name.lower().endswith("_proxy")
    }
    with (folder / "log").open("w+b") as log:
        process = await asyncio.create_subprocess_exec(
            *command,
            *requirements,
            cwd=folder,
            env=environment | {"TMPDIR": str(folder), "PIP_REQUIRE_VIRTUALENV": "0"},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
        )
        try:
            await _wait(process, folder)
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
        if process.returncode:
            log.seek(0)
            raise UserError(_cause(decoded(log.read())))


async def _wait(process: asyncio.subprocess.Process, folder: Path) -> None:
    for _second in range(_SECONDS):
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), 1)
            return
        # At the end pip holds each wheel twice.
        if await asyncio.to_thread(_size, folder) > 2 * MOST_MB * 10**6:
            raise _too_large()
    raise UserError(_("It ran out of time."))


def _cause(log: str) -> str:
    """Return why pip failed in Ivy's own words, since pip quotes a package's author."""
    if "Retrying (" in log:
        return _("The package index cannot be reached. Check the network and PIP_INDEX_URL.")
    if "===by-address" in log:
        return _("One of them needs a package from an address, and I take only the index's.")
    if wanted := re.search(r"No matching distribution found for ([\w.,<>=!~*-]{1,60})", log):
        text = _("The index has no wheel of {package} for Python {version} on this machine.")
        return text.format(package=wanted[1], version=sandbox.python().version)
    if "ResolutionImpossible" in log:
        return _("No set of wheels fits the versions that they ask for.")
    return _("pip refused them. To see why, run pip download with their names.")


def _checked(folder: Path) -> list[str]:
    """Return each wheel's name and version, once all are within the limits and on the disk."""
    names, unpacked = [], 0
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file, zipfile.ZipFile(file) as wheel:
            unpacked += sum(each.file_size for each in wheel.infolist())
            os.fsync(file.fileno())
        names.append(" ".join(path.name.split("-")[:2]))
    if _size(folder) > MOST_MB * 10**6 or unpacked > bubblewrap.PACKAGES_MB * 10**6:
        raise _too_large()
    return names


def _size(folder: Path) -> int:
    total = 0
    with suppress(FileNotFoundError):  # pip is at work in it.
        for path in folder.rglob("*"):
            total += path.lstat().st_size
    return total


def _too_large() -> UserError:
    text = _("They are larger than {size} MB, or {unpacked} MB unpacked.")
    return UserError(text.format(size=MOST_MB, unpacked=bubblewrap.PACKAGES_MB))


class SkillWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        try:
            with self._core.write() as tx:
                if isinstance(write, BuildSkill):
                    _build(tx, write)
                elif isinstance(write, SwitchSkill):
                    switching.perform(tx, write)
                else:
                    assert isinstance(write, InstallSkill)
                    if not (version := tx.find(skill_versions, name=write.name, hash=write.hash)):
                        return Failed("skill_gone", str(switching.gone()), final=True)
                    switching.install(tx, version, "owner")
        except UserError as error:
            return Failed("skill_refused", str(error))
        return Accepted()


def _build(tx: Tx, write: BuildSkill) -> None:
    builder = building.builder(tx)
    # The owner has tapped for the whole brief, so it is no longer outside text.
    order = Order(
        builder,
        write.brief,
        write.budget,
        outside=False,
        channel=write.channel,
        purpose=building.PURPOSE,
    )
    card = tx.find(approvals, key=write.key)
    task = tasks.begin(tx, write.key, order, f"approval:{card.id}" if card else "owner")
    tx.update(gaps, write.gap_id, task_id=task.id)
    text = _("🛠 Task #{id}: {agent} is building the skill. `/stop {id}` ends it.")
    message = Message(text=text.format(id=task.id, agent=builder.title))
    outbox.post(tx, f"task:{task.id}:begun", Kind.REPLY, message, channel=write.channel)


WRITERS = {"skills": SkillWriter, "packages": PackageWriter}
