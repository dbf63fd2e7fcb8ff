"""Mail and web pages that were saved as files."""

import plistlib
from contextlib import nullcontext
from email.message import EmailMessage
from functools import reduce
from io import BytesIO
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from bot.features.mail import attachments
from bot.readers.formats import parse
from bot.readers.mail.message import LoadedFile
from config.errors import UserError
from tests.features.mail.test_mail import result
from tests.readers.test_office import INPUTS
from tests.support import files
from tests.support.mail import letter

MAIL = (INPUTS / "saved-mail-a.eml").read_bytes()
OUTLOOK = (INPUTS / "letter.msg").read_bytes()
SAFARI = {
    "WebResourceData": "<s>Да</s>".encode("koi8-r"),
    "WebResourceMIMEType": "text/html",
    "WebResourceTextEncodingName": "koi8-r",
}


def text(content, name=""):
    return parse(name, "", content, ZoneInfo("Europe/London")).text


def saved_mail(**attached):
    message = EmailMessage()
    message["From"] = "nora@example.org"
    message.set_content("Open this in a browser.")
    message.add_alternative('<p><s>Monday</s> Friday<p style="display:none">Secret', "html")
    for name, content in attached.items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message.as_bytes()


@pytest.mark.parametrize(
    "content",
    [
        MAIL,
        b"\xef\xbb\xbf" + MAIL,
        MAIL.decode().encode("utf-16"),
        b"\n" + MAIL,
        b"%-10d\n%b<plist/>" % (len(MAIL), MAIL),
    ],
    ids=["plain", "marked", "wide", "blank line", "emlx"],
)
def test_a_saved_mail_has_its_head_in_the_owners_time(content):
    assert text(content).startswith(
        "Date: Wed 2026-12-30 09:00\nFrom: Nora Beck <nora@example.org>\nTo: owner@example.com\n"
        "Subject: Kündigung\n\nSehr geehrte Frau Beck,"
    )


def test_a_draft_without_a_sender_is_a_mail():
    draft = b"To: sam@example.org\nMIME-Version: 1.0\nContent-Transfer-Encoding: base64\n\nSGk="
    assert text(draft).split() == ["To:", "sam@example.org", "Hi"]


def test_a_saved_mail_shows_what_a_mail_program_would():
    read = text(saved_mail())
    assert "~~Monday~~ Friday\n\n[Left out:" in read
    assert "Secret" not in read
    assert "browser" not in read


def test_attachments_are_read_or_said_not_to_be():
    read = text(saved_mail(offer=files.docx("Rent 900"), logo=files.png(4, 3), broken=b"PK\3\4"))

    assert "Attachments: offer; logo; broken" in read
    assert "[Attachment: offer]\nRent 900\n\n[Attachment: logo]\n[Not read: a picture" in read
    assert "[Attachment: broken]\n[Not read: This file is damaged" in read


def test_mails_within_mails_end():
    content = MAIL
    for _depth in range(6):
        content = saved_mail(inner=content)
    assert text(content).endswith("[Not read: it is inside too many other files.]")


def test_each_mail_in_a_mailbox_file_is_read():
    separator = b"From nora@example.org Wed Dec 30 10:00:00 2026\n"
    read = text(separator + saved_mail() + b"\n" + separator + MAIL)
    assert "Friday" in read
    assert "184,20 €" in read


def test_an_outlook_file_reads_like_any_mail():
    assert text(OUTLOOK) == (
        "Date: Wed 2026-12-30 09:00\nFrom: Nora Beck <nora@example.org>\n"
        'To: "Öz, Sam" <owner@example.com>\nCc: Ben\nSubject: Kündigung\n'
        "Attachments: Zähler.txt; Earlier\n\n"
        "Ihr Vertrag endet am ~~28. Februar~~ 31. März 2027: 184,20 €\n\n"
        "[Attachment: Zähler.txt]\nStand: 4711\n\n"
        "[Attachment: Earlier]\nFrom: Ben <ben@example.org>\nSubject: Привет\n\nДо завтра"
    )


async def test_an_outlook_file_is_read_from_a_mail_and_from_the_workspace(ivy, model, mail, home):
    mail_id = mail.deliver(letter(files=[("a.msg", "application/octet-stream", OUTLOOK)]))
    (home.workspace / "a.msg").write_bytes(OUTLOOK)

    assert "184,20 €" in await result(ivy, model, "read_mail", id=mail_id, attachment=1)
    assert "184,20 €" in await result(ivy, model, "read_files", paths=["a.msg"])


async def test_an_outlook_file_counts_as_screened_only_if_all_of_it_was_read(ivy):
    with_binary = OUTLOOK.replace(b"Stand: 4711", bytes(11))
    for content, complete in ((OUTLOOK, True), (with_binary, False)):
        found = await attachments.screen(LoadedFile("a.msg", "", content), ivy.core.settings)
        assert found.complete is complete


def outlook_file(properties):
    """Stands in for the container, with these streams: a dictionary is a folder."""

    def entry(name, value):
        kids = [entry(*each) for each in value.items()] if isinstance(value, dict) else []
        return SimpleNamespace(name=name, kids=kids)

    def openstream(path):
        value = reduce(
            lambda folder, name: folder[name], path.upper().split("/"), upper(properties)
        )
        return BytesIO(value.encode("utf-16-le") if isinstance(value, str) else value)

    def upper(value):
        return {k.upper(): upper(v) for k, v in value.items()} if isinstance(value, dict) else value

    file = SimpleNamespace(root=entry("", properties), openstream=openstream, exists={}.get)
    return lambda _content: nullcontext(file)


def test_a_signed_outlook_mail_has_its_attachments_and_its_senders_address(monkeypatch):
    signed = saved_mail(offer=b"Rent 900").replace(b"From:", b"X:").replace(b"/mixed", b"/signed")
    properties = {
        "__substg1.0_001A001F": "IPM.Note.SMIME.MultipartSigned",
        "__substg1.0_0042001F": "Nora",
        "__substg1.0_0065001F": "/O=ACME/CN=NORA@HQ",
        "__substg1.0_007D001F": "Received: x\r\nFrom: Nora\r\n <nora@example.org>\r\n",
        "__attach0": {"__substg1.0_370E001F": "multipart/signed", "__substg1.0_37010102": signed},
    }
    monkeypatch.setattr("bot.readers.outlook.OleFileIO", outlook_file(properties))

    read = text(OUTLOOK)
    assert read.startswith("From: Nora <nora@example.org>\nAttachments: offer\n\n~~Monday~~")
    assert read.endswith("[Attachment: offer]\nRent 900")


def test_an_outlook_invitation_has_its_time_and_place():
    read = text((INPUTS / "meeting.msg").read_bytes())
    assert "Bring ~~two~~ three copies." in read
    assert "Tue 2027-01-12 16:00-17:00 (Europe/London)\nPlace: Room 4" in read


@pytest.mark.parametrize(
    ("stream", "message"), [("EncryptedPackage", "has a password"), ("WordDocument", "old format")]
)
def test_other_files_in_outlooks_container_say_what_to_do(stream, message):
    def entry(name):
        size = 2 * len(name) + 2
        return name.encode("utf-16-le").ljust(64, b"\0") + size.to_bytes(2, "little")

    with pytest.raises(UserError, match=message):
        text(OUTLOOK.replace(entry("__properties_version1.0"), entry(stream)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("", '<!-- saved --><!DOCTYPE html><meta charset="koi8-r"><s>Да</s>'.encode("koi8-r")),
        ("", "<html><s>Да</s>".encode("utf-16")),
        ("export.doc", "<p><s>Да</s>".encode()),
        ("a.htm", "<s>Да</s>".encode()),
        (
            "",
            b"From: <Saved by Blink>\nMIME-Version: 1.0\nContent-Type: multipart/related;\n"
            b' boundary="b"\n\n--b\nContent-Type: text/html\n'
            b"Content-Transfer-Encoding: quoted-printable\n\n<s>=D0=94=D0=B0</s>\n"
            b"--b\nContent-Type: text/css\n\np {}\n--b--\n",
        ),
        (
            "wiki.doc",
            'Message-ID: <1@wiki>\nContent-Type: multipart/related; boundary="b"\n\n'
            "--b\nContent-Type: text/html\n\n<s>Да</s>\n--b--\n".encode(),
        ),
        ("", plistlib.dumps({"WebMainResource": SAFARI}, fmt=plistlib.FMT_BINARY)),
    ],
    ids=["declared", "wide", "export", "fragment", "mhtml", "wiki", "webarchive"],
)
def test_a_saved_page_becomes_markdown(name, content):
    assert text(content, name) == "~~Да~~"


@pytest.mark.parametrize(
    "source", ["From: Sam\nTo: All\nSubject: Keys\nReturn them.", "<p align=center>\n\n# Notes"]
)
def test_text_that_only_resembles_mail_or_html_stays_text(source):
    assert text(source.encode(), "notes.md") == source
