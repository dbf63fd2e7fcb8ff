"""A backup's files, of which some are unpacked so that they can be changed."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

from bot.backup import archive
from bot.backup.archive import DATABASE, HOME, Manifest
from config.home import Home


class BackupFiles:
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
        archive.unpack(self.file, missing, self.home.path)
        self._unpacked |= missing

    def note_changes(self) -> None:
        for name in self._unpacked:
            try:
                with (self.home.path / name).open("rb") as content:
                    self.manifest.checksums[HOME + name] = archive.checksum(content)
            except FileNotFoundError:
                self.manifest.checksums.pop(HOME + name, None)

    def pack(self, draft: Path, database: Path | None) -> None:
        """Write the backup anew, with the files as they now are and, if given, this database."""
        changed = {HOME + name: self.home.path / name for name in self._unpacked}
        if database:
            changed[DATABASE] = database
        checksums = self.manifest.checksums
        with zipfile.ZipFile(self.file) as old, archive.drafting(draft, self.manifest) as new:
            for name in [name for name, digest in checksums.items() if digest]:
                mode = old.getinfo(name).external_attr >> 16
                with changed[name].open("rb") if name in changed else old.open(name) as content:
                    checksums[name] = archive.add(new, name, content, mode)
