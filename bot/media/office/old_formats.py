"""The `.doc` and `.ppt` files of Office 97 to 2003, converted to `.docx` and `.pptx`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from bot.media.kinds import refusal

_FORM_FIELDS = {"FORMCHECKBOX", "FORMDROPDOWN"}
_FORMS_LOST = "[Left out: check boxes and drop-down lists. A .docx or PDF would have them.]"
_SLIDES_LOST = "[Left out: any list numbers and chart data. A .pptx or PDF would have them.]"


def converted(kind: str, content: bytes) -> tuple[bytes, str]:
    """Return the `.docx` or `.pptx`, and a line that says what it lacks, or "". Raises Problem."""
    with TemporaryDirectory() as folder:  # The converters take nothing but paths.
        old, new = Path(folder, f"old.{kind}"), Path(folder, f"new.{kind}x")
        old.write_bytes(content)
        lacking = _convert_document(old, new) if kind == "doc" else _convert_slides(old, new)
        return new.read_bytes(), lacking


def _convert_document(old: Path, new: Path) -> str:
    from doc2docx import convert, errors

    try:
        findings = convert(old, new).report.diagnostics
    except errors.EncryptedDocumentError:
        raise refusal("locked") from None
    except errors.Doc2DocxError as error:
        raise refusal("old office") from error
    dropped = {name for each in findings for name in each.details.get("field_types", ())}
    return _FORMS_LOST if dropped & _FORM_FIELDS else ""


def _convert_slides(old: Path, new: Path) -> str:
    from ppt2pptx import convert, errors

    try:
        convert(old, new)
    except errors.EncryptedPresentationError:
        raise refusal("locked") from None
    except errors.Ppt2PptxError as error:
        raise refusal("old office") from error
    return _SLIDES_LOST
