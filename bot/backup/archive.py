"""The backup file: a zip of `manifest.json`, `ivy.db` and `home/`."""

import hashlib
import io
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal

from pydantic import AwareDatetime, BaseModel, ValidationError

from config.errors import UserError
from config.home import Home
from config.i18n import _

MANIFEST = "manifest.json"
DATABASE = "ivy.db"
HOME = "home/"
_LARGEST_MANIFEST = 200_000_000
_CHUNK = 1 << 20
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError)


class Listing(BaseModel):
    """What a backup holds of the home folder, or would."""

    checksums: dict[str, str]
    """SHA-256 by member. A folder's name ends in a slash, and its checksum is empty."""
    withheld: list[str]
    """Variables and files that were left out as secrets."""
    skipped: list[str]
    """Links, what else is no plain file, what could not be read, and `.env:7` for a bad line."""

    @property
    def home_files(self) -> dict[str, str]:
        saved = self.checksums.items()
        return {name.removeprefix(HOME): digest for name, digest in saved if name != DATABASE}


class _Header(BaseModel):
    format: Literal[1]
    version: str
    made_at: AwareDatetime
    instance: str | None
    dialect: str
    revision: str | None
    """None if the database had no tables yet."""
    rows: dict[str, int]
    last_ids: dict[str, int]


class Manifest(Listing, _Header):
    """The header comes first, so that a newer format is the first fault found."""


@contextmanager
def drafting(draft: Path, manifest: Manifest) -> Iterator[zipfile.ZipFile]:
    """Write a backup, closing it with `manifest` as it then is, and read it back."""
    draft.touch(mode=0o600)
    with draft.open("wb") as output:
        with zipfile.ZipFile(output, "w") as packed:
            yield packed
            add(packed, MANIFEST, io.BytesIO(manifest.model_dump_json().encode()))
        output.flush()
        os.fsync(output.fileno())
    verify(draft)


def checksum(content: IO[bytes]) -> str:
    digest: str = hashlib.file_digest(content, "sha256").hexdigest()  # type: ignore[call-overload]
    return digest


def add(archive: zipfile.ZipFile, name: str, content: IO[bytes], mode: int = 0o600) -> str:
    """Add a member, and return the checksum of what was written, even if the file is changing."""
    member, digest = zipfile.ZipInfo(name), hashlib.sha256()
    member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, mode << 16
    with archive.open(member, "w", force_zip64=True) as target:
        while chunk := content.read(_CHUNK):
            digest.update(chunk)
            target.write(chunk)
    return digest.hexdigest()


def peek(path: Path) -> Manifest | None:
    """Return the manifest, if this looks like a backup."""
    try:
        with _opened(path) as archive:
            return _manifest(path, archive)
    except UserError:
        return None


def verify(path: Path) -> Manifest:
    with _opened(path) as archive:
        manifest = _manifest(path, archive)
        for name in {DATABASE, *manifest.checksums}:
            if not _stays_inside(name):
                text = _("{path} names a file outside the home folder, so I will not use it.")
                raise UserError(text.format(path=path))
            if not name.endswith("/"):
                with archive.open(name) as member:
                    if checksum(member) != manifest.checksums[name]:
                        raise zipfile.BadZipFile(f"SHA-256: {name}")
        return manifest


def extract(archive: zipfile.ZipFile, name: str, target: Path) -> None:
    executable = archive.getinfo(name).external_attr >> 16 & 0o100
    target.touch(mode=0o600 | executable, exist_ok=False)
    with archive.open(name) as member, target.open("wb") as file:
        shutil.copyfileobj(member, file, _CHUNK)
        file.flush()
        os.fsync(file.fileno())


def _stays_inside(name: str) -> bool:
    parts = name.removesuffix("/").split("/")
    plain = "\0" not in name and not {"", ".", ".."}.intersection(parts)
    return name == DATABASE or (name.startswith(HOME) and len(parts) > 1 and plain)


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except OSError as error:
        text = _("I cannot read {path} ({cause}). Make it a file that I may read.")
        raise UserError(text.format(path=path, cause=error.strerror)) from error
    except _DAMAGE as error:
        text = _("{path} is damaged, cut short or no backup ({cause}). Use another file.")
        raise UserError(text.format(path=path, cause=error)) from error


def _manifest(path: Path, archive: zipfile.ZipFile) -> Manifest:
    foreign = _("{path} is no backup of Ivy's. Name a file that `ivy backup` made.")
    if MANIFEST not in archive.namelist():
        raise UserError(foreign.format(path=path))
    try:
        with archive.open(MANIFEST) as member:
            return Manifest.model_validate_json(member.read(_LARGEST_MANIFEST))
    except ValidationError as error:
        first = error.errors()[0]
        if (first["loc"], first["type"]) == (("format",), "literal_error"):
            raise too_new(path) from None
        raise UserError(foreign.format(path=path)) from None


def too_new(path: Path) -> UserError:
    return UserError(_("A newer Ivy made {path}. Upgrade, then restore it.").format(path=path))


class BackupFiles:
    """A backup's files, of which some are unpacked so that they can be changed."""

    def __init__(self, file: Path, manifest: Manifest, folder: Path) -> None:
        self.file = file
        self.manifest = manifest.model_copy(deep=True)
        """It follows the unpacked files with each `note_changes`."""
        self.home = Home(folder)
        self.home.data.mkdir(mode=0o700, parents=True)
        self._unpacked: set[str] = set()

    def names(self) -> list[str]:
        return [name for name, digest in self.manifest.home_files.items() if digest]

    def unpack(self, names: Iterable[str]) -> None:
        missing = set(self.names()).intersection(names) - self._unpacked
        with zipfile.ZipFile(self.file) as archive:
            for name in missing:
                (self.home.path / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                extract(archive, HOME + name, self.home.path / name)
        self._unpacked |= missing

    def note_changes(self) -> None:
        for name in self._unpacked:
            try:
                with (self.home.path / name).open("rb") as content:
                    self.manifest.checksums[HOME + name] = checksum(content)
            except FileNotFoundError:
                self.manifest.checksums.pop(HOME + name, None)

    def pack(self, draft: Path, database: Path | None) -> None:
        """Write the backup anew, with the files as they now are and, if given, this database."""
        changed = {HOME + name: self.home.path / name for name in self._unpacked}
        if database:
            changed[DATABASE] = database
        checksums = self.manifest.checksums
        with zipfile.ZipFile(self.file) as old, drafting(draft, self.manifest) as new:
            for name in [name for name, digest in checksums.items() if digest]:
                mode = old.getinfo(name).external_attr >> 16
                with changed[name].open("rb") if name in changed else old.open(name) as content:
                    checksums[name] = add(new, name, content, mode)
