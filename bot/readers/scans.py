"""The child process that draws the scanned pages of a file for a model to look at."""

from base64 import b64encode

from bot.readers import child, formats, pictures
from bot.readers.detection import format_of
from bot.readers.office import pasted


def draw(pages: list[int], content: bytes) -> dict[int, bytes]:
    """Return JPEGs by page number. A page that the file does not have is left out."""
    if pictures.extension(content):
        return pictures.draw(content, pages)
    if (kind := format_of("scan.pdf", "", content)) != "pdf":
        return pasted.draw(kind, content, pages) if kind in pasted.KINDS else {}
    from bot.readers import pdf

    drawn = pdf.draw(content, pages, pictures.LONG_SIDE)
    return {page: pictures.as_jpeg(image) for page, image in drawn}


def _as_json(pages: str, content: bytes) -> dict[int, str]:
    with formats.opening(content):
        drawn = draw([int(page) for page in pages.split()], content)
    return {page: b64encode(jpeg).decode() for page, jpeg in drawn.items()}


if __name__ == "__main__":
    child.serve(_as_json)
