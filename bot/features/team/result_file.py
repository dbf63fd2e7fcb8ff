"""Packing what a task or a skill has made into the one file that a message can carry."""

import io
import mimetypes
import zipfile
from collections.abc import Mapping
from pathlib import PurePosixPath

from bot.agent import workspace
from bot.readers.rewriting import rewritten
from config.core import Tx
from config.tables import files
from config.text import decoded


def store(tx: Tx, made: Mapping[str, bytes], zip_name: str, *, outside: bool) -> tuple[int, str]:
    """Store the files, zipped if there are several, and return the file's id and name."""
    contents = {path: defused(path, content) for path, content in made.items()}
    path, content = next(iter(contents.items()))
    name = PurePosixPath(path).name
    if len(contents) > 1 or not content:  # Platforms refuse an empty file.
        name, content = zip_name, _zipped(contents)
    media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    values = {"name": name, "media_type": media_type, "content": content, "outside": outside}
    return tx.insert(files, at=tx.now, **values), name


def defused(path: str, content: bytes) -> bytes:
    """Return the content without spreadsheet formulas, if it is CSV or TSV."""
    if not path.lower().endswith((".csv", ".tsv")):
        return content
    safe = workspace.without_formulas(text := decoded(content))
    return content if safe == text else rewritten(safe, content)


def _zipped(contents: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in contents.items():
            archive.writestr(path, content)
    return packed.getvalue()
