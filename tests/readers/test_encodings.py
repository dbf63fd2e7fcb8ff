"""Files read alike however Notepad or Excel saved them, and rewriting does not damage them."""

import pytest

from bot.features.team import reports
from bot.memory.forgetting import words
from bot.readers.plain import rewritten
from config import env_file
from config.text import decoded, is_binary
from tests.features.files.test_workspace import write
from tests.memory.test_memory_access import found, take_in
from tests.support.site import result_of

ENCODINGS = pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])


@ENCODINGS
def test_the_home_folders_files_and_an_import_are_read(core, encoding):
    (core.home.path / "SOUL.md").write_bytes("Grüße\r\n5 €\r\n".encode(encoding))
    core.home.env_file.write_bytes("IVY_MAIL_PASSWORD=süß\r\n".encode(encoding))

    env_file.update(core.home, {"IVY_LANGUAGE": "de"})
    take_in(core, "notes.md", "- The Bäckerei opens at six\r\n".encode(encoding))

    assert core.home.read("SOUL.md") == "Grüße\n5 €\n"
    assert env_file.read(core.home) == {"IVY_MAIL_PASSWORD": "süß", "IVY_LANGUAGE": "de"}
    assert "Bäckerei opens" in str(found(core, "Bäckerei"))


@ENCODINGS
def test_forgetting_and_the_formula_guard_see_through_the_encoding(encoding):
    content = "Süß;=CMD(1)\n".encode(encoding)

    assert "Süß" in words.within(content)
    assert reports.defused("a.csv", content) == "Süß;'=CMD(1)\n".encode(encoding)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
async def test_a_rewritten_file_keeps_its_form_and_undo_its_bytes(ivy, model, home, encoding):
    path, before = home.workspace / "list.csv", "Süß;4,80 €\r\n".encode(encoding)
    path.write_bytes(before)
    assert "Süß;4,80 €\n" in await result_of(ivy, model, "read_files", paths=["list.csv"])

    done = await write(ivy, model, "list.csv", "Süß;4,80 €\nTee;2\n")
    assert path.read_bytes() == "Süß;4,80 €\r\nTee;2\r\n".encode(encoding)

    await ivy.tap(done, "Undo")
    assert path.read_bytes() == before


def test_a_character_that_the_old_encoding_lacks_is_not_lost():
    assert rewritten("Süß, Łódź", "Süß".encode("cp1252")) == "Süß, Łódź".encode("utf-8-sig")


def test_an_empty_file_is_text_and_logs_nothing(caplog):
    assert (decoded(b""), decoded(b"\xef\xbb\xbf"), is_binary(b"")) == ("", "", False)
    assert caplog.records == []


@pytest.mark.parametrize(
    ("content", "charset", "text"),
    [
        ("Grüße ".encode() + b"\xe9 5 \xe2\x82\xac", "UTF-8", "Grüße \ufffd 5 €"),
        ("Grüße".encode(), "us-ascii", "Grüße"),
        ("5 €".encode("cp1252"), "latin1", "5 €"),
        ("①髙".encode("cp932"), "Shift_JIS", "①髙"),
        ("镕".encode("gbk"), "gb2312", "镕"),
        ("안녕".encode("cp949"), "ks_c_5601-1987", "안녕"),
        ("안녕".encode("iso2022_kr"), "ISO-2022-KR", "안녕"),
        ("Süß".encode("cp850"), "cp850", "Süß"),
        ("Süß".encode("utf-16"), "utf-8", "Süß"),
    ],
)
def test_a_declared_character_set_is_read_as_browsers_read_it(content, charset, text):
    assert decoded(content, charset) == text
