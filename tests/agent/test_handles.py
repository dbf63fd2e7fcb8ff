"""A position in a list is never taken for the number of a file or a to-do."""

import re

from config.tables import messages
from tests.features.mail.test_drafts import draft
from tests.features.mail.test_mail import result, use
from tests.features.mail.test_mail_ids import listed
from tests.features.mail.test_mail_sending import store
from tests.support import invoices
from tests.support.mail import letter

OFFER = ("offer.txt", "text/plain", b"Total 120 euros")
BRIEF = "Goal: sum it up. Deliverable: a note. Done when: it is short."


async def read_with_attachment(ivy, model, mail, file=OFFER):
    """Returns what the model is shown as the attachment's name. Stored file 1 is a diary."""
    store(ivy, "diary.txt", b"Private")
    mail.deliver(letter(files=[file]))
    await use(ivy, model, "more_tools")
    text = await result(ivy, model, "read_mail", id=await listed(ivy, model))
    return re.search(r"Attachments: ([^\s.]+)", text)[1]


async def test_a_mails_attachment_is_sent_on_as_it_was_listed(ivy, model, mail):
    offer = await read_with_attachment(ivy, model, mail)

    await draft(ivy, model, files=[offer])
    mail.empty("INBOX")
    await ivy.tap(await draft(ivy, model, body="Here it is.", replaces=1), "Send")

    [attached] = mail.sent[0].iter_attachments()
    assert (attached.get_filename(), attached.get_content()) == ("offer.txt", "Total 120 euros")


async def test_a_number_that_may_mean_an_attachment_is_refused_by_every_tool(ivy, model, mail):
    offer = await read_with_attachment(ivy, model, mail)

    for tool, arguments in {
        "draft_email": {"to": "bo@example.org", "subject": "Offer", "body": "Hi", "files": [1]},
        "give_file": {"file": 1},
        "read_attachment": {"file": 1},
        "file_invoice": {"file": 1},
        "delegate": {"specialist": "scout", "brief": BRIEF, "files": [1]},
    }.items():
        refusal = await result(ivy, model, tool, **arguments)
        assert ('"file 1"' in refusal, f'"{offer}"' in refusal) == (True, True), tool

    assert "diary.txt" in (await draft(ivy, model, files=["file 1"])).text
    assert "b.txt" in (await draft(ivy, model, files=[store(ivy, "b.txt", b"Two")])).text
    await ivy.say("/new")
    assert "diary.txt" in (await draft(ivy, model, files=[1])).text


async def test_an_attachment_number_from_an_older_conversation_names_no_file(ivy, model, mail):
    await read_with_attachment(ivy, model, mail)
    with ivy.core.write() as tx:
        reading = ivy.rows("tool_calls", tool="read_mail")[0].result_id
        tx.update(messages, reading, text="id: 1\nAttachments: 1. offer.txt\n\nHi")

    await draft(ivy, model, files=[1])

    assert ("read the mail again" in model.prompt(), ivy.rows("approvals")) == (True, [])


async def test_a_mails_attachment_can_be_read_and_handed_over(ivy, model, mail):
    offer = await read_with_attachment(ivy, model, mail)

    assert "120 euros" in await result(ivy, model, "read_attachment", file=offer)
    assert "offer.txt\n\nTotal 120 euros" in await result(ivy, model, "read_mail", id=offer)
    assert "has 1 attachments" in await result(ivy, model, "give_file", file=f"{offer}0")
    given, *_caption = await use(ivy, model, "give_file", file=offer)
    assert given.document == ("offer.txt", b"Total 120 euros")


async def test_a_mails_attachment_can_be_given_to_a_specialist(ivy, model, mail):
    offer = await read_with_attachment(ivy, model, mail)
    await ivy.say("/pause")
    model.clean.will_call("delegate", specialist="scout", brief=BRIEF, files=[offer])

    await use(ivy, model, "delegate", specialist="scout", brief=BRIEF, files=[offer])

    assert [row.content for row in ivy.rows("task_files")] == [b"Total 120 euros"]


async def test_a_folder_named_like_a_file_number_is_that_folder(ivy, model):
    store(ivy, "diary.txt", b"Private")
    (ivy.home.workspace / "file1").mkdir()
    (ivy.home.workspace / "file1/notes.txt").write_text("Notes")
    await ivy.say("/pause")

    await use(ivy, model, "delegate", specialist="scout", brief=BRIEF, files=["file1"])

    assert [row.content for row in ivy.rows("task_files")] == [b"Notes"]


async def test_one_attachment_of_a_mail_can_be_filed_as_an_invoice(ivy, model, mail):
    bill = await read_with_attachment(ivy, model, mail, ("a.xml", "text/xml", invoices.ubl()))

    await use(ivy, model, "file_invoice", file=bill)

    assert [row.state for row in ivy.rows("invoices")] == ["filed"]


async def test_an_attachment_with_a_secret_is_neither_attached_nor_stored(ivy, model, mail):
    notes = ("notes.txt", "text/plain", mail.password.encode())

    await draft(ivy, model, files=[await read_with_attachment(ivy, model, mail, notes)])

    assert "holds a password or key" in model.prompt()
    assert ([row.name for row in ivy.rows("files")], mail.drafts()) == (["diary.txt"], [])


async def test_a_place_among_the_priorities_is_not_taken_for_a_todos_number(ivy, model):
    await use(ivy, model, "add_todo", text="Water the plants")
    await use(ivy, model, "set_priorities", items=["Tax return"])

    refusal = await result(ivy, model, "set_priorities", items=["1", "Book flight"])

    assert ('"#1"' in refusal, '"#2"' in refusal) == (True, True)
    assert [row.rank for row in ivy.rows("todos")] == [None, 1]
