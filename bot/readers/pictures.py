"""Any common picture as a JPEG of the size that models take."""

from collections.abc import Iterator
from io import BytesIO

from pi_heif import register_heif_opener
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from bot.readers.contents import Document, Picture, document, scan_mark
from config.errors import UserError
from config.i18n import _

LONG_SIDE = 1568
MAX_MEGAPIXELS = 80

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF")
_SUBFILE_TYPE, _THUMBNAIL_OR_MASK = 254, 0b101


def read(content: bytes) -> Picture | Document:
    """Return the picture or, for a TIFF of several pages, a document that marks each."""
    if (count := sum(1 for _page in _pages(content))) == 1:
        return Picture(draw(content, [1])[1])
    return document(f"[Page {page}]\n{scan_mark(page)}\n" for page in range(1, count + 1))


def extension(content: bytes) -> str | None:
    """Return the usual end of such a file's name, or None if it is no picture."""
    try:
        kind = _open(content).format or ""
    except UnidentifiedImageError:
        return None
    return {"JPEG": "jpg", "MPO": "jpg", "HEIF": "heic"}.get(kind, kind.lower())


def size(content: bytes) -> tuple[int, int]:
    """Return the width and height in pixels, or zeros if it is no picture."""
    try:
        return _open(content).size
    except OSError:
        return 0, 0


def draw(content: bytes, pages: list[int]) -> dict[int, bytes]:
    """Return JPEGs by page number, counted from 1."""
    numbered = enumerate(_pages(content), start=1)
    return {page: as_jpeg(_upright(image)) for page, image in numbered if page in pages}


def as_jpeg(image: Image.Image) -> bytes:
    if image.mode.startswith("I;16"):  # Converting would clip nearly every grey to white.
        image = image.convert("I").point(lambda grey: grey / 257)
    image = image.convert("L" if image.mode == "1" else "RGBA")  # Grey shrinks much faster.
    image.thumbnail((LONG_SIDE, LONG_SIDE))
    image = image.convert("RGBA")
    # A new canvas carries none of the metadata, such as where a photo was taken.
    canvas = Image.new("RGB", image.size, "white")
    canvas.paste(image, mask=image)
    jpeg = BytesIO()
    canvas.save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()


def _open(content: bytes) -> Image.Image:
    register_heif_opener()
    try:
        return Image.open(BytesIO(content), formats=_FORMATS)
    except Image.DecompressionBombError as error:
        raise _too_large() from error


def _pages(content: bytes) -> Iterator[Image.Image]:
    """Yield a TIFF's frames, or the picture. Other formats' frames are animation or depth."""
    image = _open(content)
    if image.format != "TIFF":
        yield image
        return
    for index, frame in enumerate(ImageSequence.Iterator(image)):
        if not (index and frame.getexif().get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK):
            yield frame


def _upright(image: Image.Image) -> Image.Image:
    image.draft(None, (LONG_SIDE, LONG_SIDE))  # A JPEG can be decoded at a fraction of its size.
    if image.width * image.height > MAX_MEGAPIXELS * 10**6:
        raise _too_large()
    ImageOps.exif_transpose(image, in_place=True)
    across, down = map(float, image.info.get("dpi", (0, 0)))
    if image.format == "TIFF" and down and 1.5 < across / down < 2.5:  # A fax has half the lines.
        return image.resize((image.width, round(image.height * across / down)))
    return image


def _too_large() -> UserError:
    return UserError(_("This picture has too many pixels. Send a smaller copy or a screenshot."))
