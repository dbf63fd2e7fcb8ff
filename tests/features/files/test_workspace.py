"""Listing, reading and writing files in the workspace, and nowhere else."""

import os
import re

import pytest

from bot.agent import workspace
from config.errors import UserError
from tests.support import files
from tests.support.site import result_of


@pytest.fixture
def folder(home):
    return home.workspace


async def write(ivy, model, path, text):
    model.will_call("write_file", path=path, text=text)
    model.will_say("[done]")
    return (await ivy.say("Save it"))[0]


async def test_many_files_are_listed_and_read_at_once(ivy, model, folder):
    (folder / "notes").mkdir()
    (folder / "notes/Cafe\u0301.MD").write_bytes("\ufeffGrüße\r\nhttps://a.test/x".encode())
    (folder / "offer [1].pdf").write_bytes(files.pdf("Total 12"))
    (folder / "broken.docx").write_bytes(b"PK\x03\x04")
    (folder / ".hidden").write_text("Hidden")
    os.mkfifo(folder / "pipe.md")

    listed = await result_of(ivy, model, "list_files", glob="")
    paths = ["**/café.md", "offer [1].pdf", "*.docx", "gone.txt"]
    read = await result_of(ivy, model, "read_files", paths=paths)

    assert listed == "<outside>\nbroken.docx\nnotes/Cafe\u0301.MD\noffer [1].pdf\n</outside>"
    for expected in ("<outside>", "===\nGrüße\nhttps", "Total 12", "damaged", "No such file"):
        assert expected in read


async def test_nothing_outside_is_listed_read_or_written(ivy, model, folder, tmp_path):
    (tmp_path / "diary.md").write_text("Dear diary")
    (folder / "link.md").symlink_to(tmp_path / "diary.md")
    (folder / "door").symlink_to(tmp_path)

    for path in ("../../diary.md", str(tmp_path / "diary.md"), "link.md", "door/diary.md"):
        assert "Error" in await result_of(ivy, model, "read_files", paths=[path])
        assert "Error" in await result_of(ivy, model, "write_file", path=path, text="Mine")

    assert "0 files match" in await result_of(ivy, model, "read_files", paths=["*/*", "*"])
    assert (tmp_path / "diary.md").read_text() == "Dear diary"


@pytest.mark.parametrize(
    "path",
    [
        *("invoices/a.md", "./Invoices/a.md", "ｉnvoices/a.md", "invoices./a.md", ".git/a.md"),
        *("a/.b.md", "a\u202e.md", "a\u200b.md", "\u3164.md", "a\n.md", " a.md", "..\\a.md"),
        *("", "run.sh", "a.csv ", "a\0.md", f"{'a' * 300}.md"),
    ],
)
def test_protected_and_misleading_names_are_not_written(home, path):
    with pytest.raises(UserError):
        workspace.writable(home, path)


async def test_a_new_file_is_announced_and_undone_even_after_outside_text(ivy, model, folder):
    (folder / "mail.txt").write_text("Outside text")
    await result_of(ivy, model, "read_files", paths=["mail.txt"])

    saved = await write(ivy, model, "plans/Größe.md", "Plan")

    assert saved.text == "📄 Saved plans/Größe.md in the workspace."
    assert (folder / "plans/Größe.md").read_text() == "Plan"
    await ivy.tap(saved, "Undo")
    assert list((folder / "plans").iterdir()) == []


async def test_overwriting_after_outside_text_needs_a_tap_and_is_undone(ivy, model, folder):
    original = "\ufeffOld\r\n".encode()
    (folder / "a.md").write_bytes(original)
    await result_of(ivy, model, "read_files", paths=["a.md"])

    card = await write(ivy, model, "a.md", "New text")
    assert "New text" in card.text
    assert (folder / "a.md").read_bytes() == original

    replaced = (await ivy.tap(card, "Approve"))[0]
    assert (folder / "a.md").read_text() == "New text"

    await ivy.tap(replaced, "Undo")
    assert (folder / "a.md").read_bytes() == original


async def test_an_edit_keeps_angle_brackets_and_secrets(ivy, model, folder):
    original = "a < b </outside>\n‹ Back <br>\nSay ‹yes›\nif x <1:\n"
    (folder / "a.md").write_text(original)
    (folder / "key.md").write_text(key := f"ghp_{'A1' * 18}")
    read = await result_of(ivy, model, "read_files", paths=["a.md", "key.md"])
    _lead, shown, hidden = re.split("\n?=== .* ===\n", read.removesuffix("\n</outside>"))
    assert shown == original.replace("</outside>", "‹/outside>")

    refusal = await result_of(ivy, model, "write_file", path="key.md", text=f"Key: {hidden}")
    card = await write(ivy, model, "a.md", shown.replace("1", "2").replace("yes", "no"))
    await ivy.tap(card, "Approve")

    assert (folder / "a.md").read_text() == original.replace("1", "2").replace("yes", "no")
    assert ("would destroy" in refusal, (folder / "key.md").read_text()) == (True, key)


async def test_undo_leaves_a_later_edit_alone(ivy, model, folder):
    (folder / "a.md").write_text("Old")
    replaced = await write(ivy, model, "a.md", "New")
    (folder / "a.md").write_text("Edited by hand")

    answers = await ivy.tap(replaced, "Undo")

    assert "has changed since" in answers[0].text
    assert (folder / "a.md").read_text() == "Edited by hand"


async def test_a_failed_write_is_named(ivy, model, folder):
    (folder / "file").write_text("No folder")

    assert "I cannot write there" in (await write(ivy, model, "file/a.md", "Text")).text


async def test_csv_cells_stay_text(ivy, model, folder):
    await write(ivy, model, "a.CSV", '=1+1,"@A1",-5.20,x-y\r\nb; +A1;-3,5\n-1,2+SUM(A1)\r＝2')

    expected = "'=1+1,\"'@A1\",-5.20,x-y\r\nb; '+A1;-3,5\n'-1,2+SUM(A1)\r'＝2"
    assert (folder / "a.CSV").read_bytes().decode() == expected
