"""Any common picture as a JPEG of the size that models take."""

from io import BytesIO

from PIL import Image, ImageOps

from bot.media.contents import Picture
from config.errors import Problem
from config.i18n import _

LONG_SIDE = 1568
MAX_MEGAPIXELS = 80

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")


def read(content: bytes) -> Picture:
    image = _open(content)
    if image.mode.startswith("I;16"):  # Converting would clip nearly every grey to white.
        image = image.convert("I").point(lambda grey: grey / 257)
    image = image.convert("RGBA")
    image.thumbnail((LONG_SIDE, LONG_SIDE))
    # A new canvas carries none of the metadata, such as where a photo was taken.
    canvas = Image.new("RGB", image.size, "white")
    canvas.paste(image, mask=image)
    jpeg = BytesIO()
    canvas.save(jpeg, "JPEG", quality=85)
    return Picture(jpeg.getvalue())


def _open(content: bytes) -> Image.Image:
    try:
        image = Image.open(BytesIO(content), formats=_FORMATS)
    except Image.DecompressionBombError as error:
        raise _too_large() from error
    image.draft(None, (LONG_SIDE, LONG_SIDE))  # A JPEG can be decoded at a fraction of its size.
    if image.width * image.height > MAX_MEGAPIXELS * 10**6:
        raise _too_large()
    ImageOps.exif_transpose(image, in_place=True)
    return image


def _too_large() -> Problem:
    return Problem(_("This picture has too many pixels. Send a smaller copy or a screenshot."))
