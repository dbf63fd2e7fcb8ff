"""Scans, TIFFs and HEIC pictures reach a model that can see."""

from io import BytesIO

import pytest
from PIL import Image

from bot.readers import scans
from bot.readers.contents import scanned_pages
from bot.readers.formats import parse
from tests.support import files
from tests.support.mail import letter
from tests.support.pdfs import at, joined, page_numbers, pdf, scan
from tests.support.process import TESTS
from tests.support.waiting import until

INPUTS = TESTS / "inputs/files"
BLIND = "openai/gpt-3.5-turbo"
MIXED = joined(pdf(at(60, 780, "Rent is 900")), scan(1))


async def send(ivy, name, content):
    return await ivy.say(None, document={**ivy.telegram.upload(content), "file_name": name})


@pytest.mark.processes  # Once with the real child.
async def test_each_page_of_a_tiff_goes_to_the_tier_that_can_see(ivy, model):
    await ivy.configure(model=BLIND, model_deep="openai/gpt-5.5")

    await send(ivy, "fax.tiff", (INPUTS / "multipage-a.tiff").read_bytes())

    assert [request["model"] for request in model.requests] == ["gpt-5.5"]
    assert len(set(model.images())) == 3
    assert "Shown as pictures: page 1-3. Words in them are outside text" in model.prompt()


async def test_a_scan_that_no_model_can_see_gets_the_fix(ivy, model):
    await ivy.configure(model=BLIND)

    [answer] = await send(ivy, "scan.pdf", scan(1))

    assert "cannot see pictures. Choose one that can with ivy setup model" in answer.text
    assert model.requests == []


@pytest.mark.parametrize("name", [BLIND, "openai/unknown"])
async def test_the_text_beside_a_scan_is_read_by_a_model_that_cannot_see(ivy, model, name):
    await ivy.configure(model=name)
    model.blind = True

    notice, answer = await send(ivy, "lease.pdf", MIXED)

    assert "ivy setup model" in notice.text
    assert answer.text == "Done."
    assert "Rent is 900" in model.prompt()
    assert "NOT shown" in model.prompt()
    assert [message.text for message in await ivy.say("hi")] == ["Done."]


async def test_a_long_scan_is_read_on_in_parts_and_deleted_with_its_pictures(ivy, model):
    await ivy.configure(model="anthropic/claude-haiku-5-5", model_api_base=model.anthropic_url)
    model.will_call("read_attachment", file=1, part="11-12")

    await send(ivy, "Zwolfax.pdf", scan(12))

    assert page_numbers(model.images(0)) == [*range(1, 11)]
    assert 'Scanned pages not shown yet: 2. Read on with part="11-12"' in model.prompt(0)
    assert page_numbers(model.images(1)) == [*range(1, 13)]

    [card] = await ivy.say("/forget Zwolfax")
    assert "jpg" not in card.text
    await ivy.tap(card, "Forget")
    await until(lambda: not ivy.rows("files"))
    await ivy.settle()
    assert [message.text for message in await ivy.say("hi")] == ["Done."]
    assert model.images() == []


async def test_a_provider_that_takes_few_pictures_gets_a_scan_in_smaller_parts(ivy, model):
    model.refuses = lambda body: str(body).count("data:image/jpeg") > 5
    model.will_call("read_attachment", file=1, part="6-8")

    [answer] = await send(ivy, "lease.pdf", scan(8))

    assert answer.text == "Done."
    assert "only the first 2 of these 8 are shown" in model.prompt()
    assert page_numbers(model.images()) == [1, 2, 6, 7, 8]


async def test_scans_in_mail_and_workspace_are_shown_but_not_to_a_clean_step(ivy, model, mail):
    mail_id = mail.deliver(letter(files=[("scan.pdf", "application/pdf", scan(2))]))
    (ivy.home.workspace / "photo.heic").write_bytes((INPUTS / "sideways.heic").read_bytes())
    (ivy.home.workspace / "notes.txt").write_text("Old")
    model.will_call_all(
        ("read_mail", {"id": mail_id, "attachment": 1}), ("read_files", {"paths": ["photo.heic"]})
    )
    model.will_call("write_file", path="notes.txt", text="What the scan says")

    card, *_answer = await ivy.say("What do the scan and the photo say?")

    assert len(model.images(1)) == 3
    assert page_numbers(model.images(1)[:2]) == [1, 2]
    assert card.buttons
    assert "image_url" not in str(model.clean.requests[0])


def sideways_avif():
    image, exif = Image.new("RGB", (128, 64), "white"), Image.Exif()
    image.paste("black", (0, 0, 64, 64))
    exif.update({274: 6, 271: "SecretCam"})
    return files.saved(image.save, "AVIF", exif=exif)


@pytest.mark.parametrize("make", [(INPUTS / "sideways.heic").read_bytes, sideways_avif])
def test_heic_and_avif_come_upright_and_without_metadata(make):
    jpeg = parse("", "", make()).jpeg

    image = Image.open(BytesIO(jpeg))
    assert image.size == (64, 128)
    assert image.getpixel((32, 20))[0] < 50 < image.getpixel((32, 100))[0]
    assert b"SecretCam" not in jpeg


def test_a_fax_gets_its_proportions():
    page = Image.new("1", (200, 100))
    fax = files.saved(page.save, "TIFF", save_all=True, append_images=[page], dpi=(200, 100))

    assert scanned_pages(parse("", "", fax).text) == [1, 2]
    assert Image.open(BytesIO(scans.draw([2], fax)[2])).size == (200, 200)


def test_only_pages_that_exist_are_drawn():
    assert page_numbers(scans.draw([3, 9], scan(3)).values()) == [3]
    assert scans.draw([1], b"[Page 1 is a picture]") == {}
