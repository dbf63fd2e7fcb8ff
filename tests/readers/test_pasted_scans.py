"""A document or a deck that holds nothing but scans is looked at, like a scanned PDF."""

from io import BytesIO

import docx
import pytest
from PIL import Image

from bot.readers import scans
from bot.readers.contents import scanned_pages
from tests.readers.test_office import RELATIONS, text, zipped
from tests.readers.test_scans import send
from tests.support import files

RED, BLUE = (
    files.saved(Image.new("RGB", (600, 800), colour).save, "PNG") for colour in ("red", "blue")
)


def word(words, *pictures):
    file = docx.Document()
    file.add_paragraph(words)
    for picture in pictures:
        file.add_picture(BytesIO(picture))
    return files.saved(file.save)


def opendocument(body):
    content = f"<d><body>{body}</body></d>"
    return zipped({"mimetype": "opendocument.text", "content.xml": content, "r": RED, "b": BLUE})


def deck(*slides):
    """Each slide is given as the names of its pictures."""
    link = f'<Relationship Id="{{0}}" Type="{RELATIONS}/officeDocument" Target="/ppt/{{0}}"/>'
    members = {"[Content_Types].xml": "", "ppt/r": RED, "ppt/b": BLUE}
    members["_rels/.rels"] = f"<R>{link.format('deck')}</R>"
    members["ppt/_rels/deck.rels"] = f"<R>{''.join(map(link.format, range(len(slides))))}</R>"
    listed = "".join(f'<sldId r:id="{number}"/>' for number in range(len(slides)))
    members["ppt/deck"] = f'<p xmlns:r="{RELATIONS}"><sldIdLst>{listed}</sldIdLst></p>'
    for number, names in enumerate(slides):
        shapes = "".join(f'<pic><blip r:embed="{name}"/></pic>' for name in names)
        members[f"ppt/{number}"] = f'<sld xmlns:r="{RELATIONS}">{shapes}</sld>'
        members[f"ppt/_rels/{number}.rels"] = f"<R>{''.join(map(link.format, names))}</R>"
    return zipped(members)


def colours(jpeg):
    """Name the colour of the left and of the right half."""
    image = Image.open(BytesIO(jpeg))
    spots = (image.getpixel((image.width * eighths // 8, image.height // 2)) for eighths in (1, 5))
    return "".join("r" if red > blue else "b" for red, _green, blue in spots)


IMAGES = [f'<frame><image href="{name}"/></frame>' for name in "rb"]


@pytest.mark.parametrize(
    ("content", "pages"),
    [
        (word("", RED, files.png(90, 40), BLUE), {1: "rr", 2: "bb"}),
        (opendocument(f"<text><p>{''.join(IMAGES)}</p></text>"), {1: "rr", 2: "bb"}),
        (opendocument(f"<presentation><page/><page>{IMAGES[1]}</page></presentation>"), {2: "bb"}),
        (rb"{\rtf1{\pict\pngblip{\*\blipuid ffd0}" + RED.hex("\n", 64).encode() + b"}}", {1: "rr"}),
        (deck("b", "", "r"), {1: "bb", 3: "rr"}),
        (deck("rb"), {1: "rb"}),
    ],
    ids=["docx", "odt", "odp", "rtf", "pptx", "two on a slide"],
)
def test_each_pasted_scan_is_a_page_to_look_at(content, pages):
    assert scanned_pages(text(content)) == list(pages)
    drawn = scans.draw([1, 2, 3], content)
    assert {page: colours(jpeg) for page, jpeg in drawn.items()} == pages


def test_a_picture_that_illustrates_a_text_is_only_named():
    assert text(word("Rent is due. " * 30, RED)).endswith("Rent is due.\n[image]")


async def test_pasted_scans_reach_the_model_with_their_caption(ivy, model):
    await ivy.configure(model="openai/gpt-5.5")

    await send(ivy, "letter.docx", word("From the tax office", RED, BLUE))

    assert len(set(model.images())) == 2
    assert "From the tax office" in model.prompt()
