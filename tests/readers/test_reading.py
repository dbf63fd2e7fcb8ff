"""Files become text, a picture or a recording, or a message that says what to send instead."""

import asyncio
import subprocess
import sys
from datetime import date, datetime, time, timedelta
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import psutil
import pytest
from openpyxl import Workbook
from PIL import Image
from pypdf import PdfWriter

from bot.pipeline.speech import whisper
from bot.readers import child
from bot.readers.contents import Document, Recording
from bot.readers.formats import parse
from bot.readers.reading import read
from config import i18n
from config.errors import UserError
from tests.support.files import docx, pdf, png, saved, wav, xlsx
from tests.support.process import ROOT

MP4 = b"\0\0\0\x10ftypisom\0\0\0\0\0\0\0\x14hdlr\0\0\0\0\0\0\0\0"
WEBM = b"\x1aE\xdf\xa3\x87\x42\x82\x84webm\x86\x86"


def text(content):
    return parse("", "application/octet-stream", content).text


def picture(content):
    return Image.open(BytesIO(parse("", "", content).jpeg), formats=["JPEG"])


def zipped(members):
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def edited(workbook, old, new):
    with ZipFile(BytesIO(workbook)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert old in members["xl/worksheets/sheet1.xml"]
    return zipped({name: content.replace(old, new) for name, content in members.items()})


def locked(password):
    writer = PdfWriter(clone_from=BytesIO(pdf("Rent")))
    writer.encrypt(password, owner_password="owner", algorithm="AES-128")
    return saved(writer.write)


async def test_the_content_decides_what_a_file_is():
    assert await read("a.jpg", "image/jpeg", pdf("Grüße")) == Document("[Page 1]\nGrüße")
    assert await read("", "text/plain", wav(1.5)) == Recording(1.5, "wav")
    assert Image.open(BytesIO((await read("", "", png(4, 3))).jpeg)).size == (4, 3)
    with pytest.raises(UserError, match="empty"):
        await read("a.txt", "text/plain", b"")


def test_the_assistant_itself_loads_no_parser():
    code = "import sys, bot.readers.reading, bot.pipeline.speech.whisper; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert not {"pypdf", "docx", "openpyxl", "PIL", "tinytag", "faster_whisper"} & set(loaded)


def test_a_pdf_has_page_markers():
    assert text(pdf("Rent\n900", "", "Signed")) == (
        "[Page 1]\nRent\n900\n\n[Page 2]\n[Page is blank]\n\n[Page 3]\nSigned"
    )


def test_a_pdf_with_only_an_owner_password_reads():
    assert text(locked("")) == "[Page 1]\nRent"


def test_a_filled_in_form_keeps_its_entries():
    writer = PdfWriter(clone_from=BytesIO(pdf("Application")))
    writer.add_annotation(0, {"/Subtype": "/Widget", "/T": "Name", "/V": "Sam"})
    assert text(saved(writer.write)) == "[Page 1]\nApplication\n[Name: Sam]"


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (0.1 + 0.7, "General", "0.8"),
        (0.075, "0.0%", "7.5%"),
        (19, '0"%"', "19 %"),
        (1234.565, "#,##0.00\\ [$€-407]", "1234.57 €"),
        (-5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "-5.00 $"),
        (1500000, '0.0,,"M"', "1500000"),
        (1067, "00000", "01067"),
        (True, "General", "TRUE"),
        (date(2026, 2, 1), "dd/mm/yyyy", "2026-02-01"),
        (datetime.fromisoformat("2026-02-01 09:30"), "m/d/yy h:mm", "2026-02-01 09:30"),
        (time(9, 30), "h:mm", "09:30"),
        (timedelta(hours=37.5), "[h]:mm", "37:30:00"),
        ("two\nlines", "General", "two lines"),
        ("=B1*2", "General", "=B1*2"),
    ],
)
def test_a_cell_reads_as_a_person_sees_it(value, number_format, shown):
    workbook = Workbook()
    workbook.active.cell(1, 1, value).number_format = number_format
    assert text(saved(workbook.save)) == f"[Sheet: Sheet]\n{shown}"


def test_each_sheet_comes_by_name():
    workbook = Workbook()
    workbook.create_sheet("May").append(["Rent", None, 900])
    workbook.create_sheet("June").append([None, 0])
    assert text(saved(workbook.save)) == "[Sheet: May]\nRent\t\t900\n\n[Sheet: June]\n\t0"


def test_a_formula_gives_its_cached_result():
    workbook = xlsx([["=1+2", "=T(1)", "end"]])
    workbook = edited(workbook, b"<f>1+2</f>", b"<f>1+2</f><v>3</v>")
    workbook = edited(workbook, b'<c r="B1"', b'<c r="B1" t="str"')
    assert text(workbook) == "[Sheet: Sheet]\n3\t\tend"


@pytest.mark.parametrize("declared", [b"A1", b"A1:XFD1048576"])
def test_a_wrong_dimension_loses_nothing(declared):
    assert text(edited(xlsx([[1, 2], [3, 4]]), b"A1:B2", declared)) == "[Sheet: Sheet]\n1\t2\n3\t4"


def test_text_loses_its_mark_and_odd_line_ends():
    assert text("\ufeffBMW;Köln\r\n%PDF-1.4\rend\n".encode()) == "BMW;Köln\n%PDF-1.4\nend"
    assert len(text(b"a" * 1_000_000)) == 1_000_000


@pytest.mark.parametrize(
    "photo", [b"PHOTO;ENCODING=b:AAAA\r\n BBBB", b"PHOTO;BASE64:AAAA\r\nBBBB==\r\n"]
)
def test_a_contact_comes_without_its_photo(photo):
    card = b"BEGIN:VCARD\r\nFN:Ines\r\n%s\r\nTEL:+4930123\r\nEND:VCARD\r\n" % photo
    assert text(card) == "BEGIN:VCARD\nFN:Ines\nTEL:+4930123\nEND:VCARD"


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF"])
def test_a_picture_becomes_a_small_jpeg(kind):
    assert picture(saved(Image.new("RGB", (3136, 20)).save, kind)).size == (1568, 10)


def test_a_photo_is_upright_and_without_metadata():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Camera"})
    photo = picture(saved(Image.new("RGB", (40, 20)).save, "JPEG", exif=exif, comment="Home"))
    assert photo.size == (20, 40)
    assert not {"exif", "comment"} & set(photo.info)


@pytest.mark.parametrize(("mode", "colour", "grey"), [("RGBA", 0, 255), ("I;16", 32896, 128)])
def test_transparency_is_white_and_deep_grey_stays_grey(mode, colour, grey):
    assert picture(saved(Image.new(mode, (8, 8), colour).save, "PNG")).getpixel((0, 0))[0] == grey


@pytest.mark.parametrize(
    ("content", "extension"),
    [
        (WEBM + b"A_OPUS", "webm"),
        (MP4 + b"soun", "m4a"),
        (b"OggS\0\2", "ogg"),
        (b"ID3\4\0\0\0\0\0\0", "mp3"),
        (b"fLaC\0", "flac"),
    ],
)
def test_a_recording_need_not_state_its_length(content, extension):
    assert parse("", "video/webm", content) == Recording(None, extension)


REFUSED = {
    "needs a password": lambda: locked("secret"),
    "damaged": lambda: pdf("Rent")[:200],
    "damaged or incomplete": lambda: docx("Offer")[:2000],
    "no text in this file": lambda: xlsx([]),
    "not text": lambda: bytes(range(256)),
    "another format": lambda: bytes(range(1, 256)),
    "Export it as": lambda: zipped({"Index/Document.iwa": ""}),
    "archives": lambda: zipped({"word/list.txt": "Milk"}),
    "videos": lambda: MP4 + b"vide",
    "watch videos": lambda: WEBM + b"V_VP8",
    "20,000,000 characters": lambda: b"a" * 20_000_001,
    "200 MB": lambda: zipped(dict.fromkeys(map(str, range(201)), bytes(10**6))),
    "too many pixels": lambda: saved(Image.new("1", (9000, 9000)).save, "PNG"),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_read_says_why(message):
    with pytest.raises(UserError, match=message):
        parse("", "", REFUSED[message]())


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Puts a module where only a child's PYTHONPATH leads."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return lambda name, source: (tmp_path / f"{name}.py").write_text(source)


@pytest.fixture
def in_child(module):
    def start(expression, seconds=60):
        imports = "import os, time; from bot.readers import child; from config import i18n"
        module("job", f"{imports}; child.serve(lambda content: {expression})")
        return child.run("job", [], b"", seconds=seconds, memory=2**28)

    return start


def running_jobs():
    return [process for process in psutil.Process().children() if "job" in process.cmdline()]


@pytest.mark.processes
async def test_the_child_knows_the_language_and_no_secret(in_child, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    i18n.use("de")
    assert await in_child("[i18n.language(), os.getenv('OPENAI_API_KEY')]") == ["de", None]


@pytest.mark.processes
async def test_a_slow_child_is_killed(in_child):
    with pytest.raises(UserError, match="too long"):
        await in_child("time.sleep(60)", seconds=0.3)
    assert running_jobs() == []


@pytest.mark.processes
async def test_a_cancelled_child_is_killed(in_child):
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(in_child("time.sleep(60)"), 0.3)
    assert running_jobs() == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
@pytest.mark.processes
async def test_a_child_cannot_swell(in_child):
    with pytest.raises(UserError, match="memory"):
        await in_child("len(bytes(2**29))")


async def test_transcribing_without_the_package_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    assert not whisper.is_installed()
    with pytest.raises(UserError, match=r"ivy-assistant\[voice\]"):
        await whisper.transcribe("small", wav(1))
