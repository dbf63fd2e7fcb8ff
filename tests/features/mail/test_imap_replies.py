"""What IMAP servers may answer, and names and words that need care on the way to them."""

import imaplib
from datetime import UTC, datetime

import pytest

from bot.features.mail.imap import replies
from tests.features.mail.test_mail import result, subjects, use
from tests.support.mail import letter

PLAIN = '"TEXT" "PLAIN" ("CHARSET" "utf-8") NIL NIL "7BIT" 12 1'


def test_an_unsolicited_fetch_changes_no_other_mail():
    lines = [
        (rb"1 (FLAGS (\Flagged 2026) BODY[HEADER] {2}", b"\r\n"),
        b" UID 3)",
        rb"3 (FLAGS (\Seen))",
    ]

    [(uid, items)] = replies.fetched(lines).items()

    assert (uid, replies.flags(items[b"FLAGS"]), replies.content(items)) == (
        3,
        {"flagged"},
        b"\r\n",
    )


@pytest.mark.parametrize(
    "written",
    [" 1-Jul-2026 00:30:00 +0200", "30-Jun-2026 19:00:00 -0330", "30-Jun-2026 22:30:00 -0000"],
)
def test_the_time_of_arrival_is_read_in_its_own_zone(written):
    found = replies.fetched([f'1 (UID 1 INTERNALDATE "{written}")'.encode()])

    assert replies.arrival(found[1]) == datetime(2026, 6, 30, 22, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("structure", "expected"),
    [
        ('("MIXED" ("BOUNDARY" "b") NIL NIL)', False),
        (f'(({PLAIN})("ALTERNATIVE" ("BOUNDARY" "c") NIL NIL) "MIXED")', False),
        (f'(("RELATED" NIL NIL NIL)({PLAIN}) "MIXED")', False),
        (f'(({PLAIN})({PLAIN} NIL ("ATTACHMENT" NIL)))', True),
        (f"({PLAIN} NIL (NIL NIL))", False),
        (f'({PLAIN} NIL ("ATTACHMENT"))', True),
        (f'({PLAIN} NIL ("INLINE" ("FILENAME*" "a.txt")))', True),
        ('(NIL NIL NIL NIL NIL "7BIT" 0)', False),
    ],
)
def test_the_structure_of_a_malformed_mail_fails_no_search(structure, expected):
    found = replies.fetched([f"1 (UID 1 BODYSTRUCTURE {structure})".encode()])

    assert replies.has_attachment(found[1][b"BODYSTRUCTURE"]) is expected


def test_a_folder_may_be_named_in_a_literal_and_have_no_delimiter():
    lines = [(rb"(\Sent) NIL {10}", b'a "b" &-c '), b""]

    assert list(replies.folders(lines)) == [('a "b" &c ', "", {"sent"})]


async def test_a_folder_of_any_name_is_searched(ivy, model, mail):
    names = ["Büro & Co", "請求書", "2026", "007", "NIL", "a[b", 'say "hi"']
    for name in names:
        with mail.program() as client:
            client.create(replies.encoded_folder(name))
        mail.deliver(letter("Filed"), name)

    found = await result(ivy, model, "search_mail", query="filed")

    assert found.startswith(f"Mails 1-{len(names)} of {len(names)}.")


async def test_a_search_word_is_never_taken_for_syntax(ivy, model, mail):
    mail.deliver(letter("Sum (net) {3} 100% Tür"))

    for words in ("(net)", "{3}", "100%", "(net tür"):
        assert "Mails 1-1" in await result(ivy, model, "search_mail", query=words), words
    assert await result(ivy, model, "search_mail", query='"a\r\nb LOGOUT"') == "No mail matches."


async def test_without_move_and_uidplus_the_original_is_only_marked(ivy, model, mail, monkeypatch):
    def uid(client, command, *arguments):
        return send(client, "FETCH" if command == "EXPUNGE" else command, *arguments)  # So BAD.

    send = imaplib.IMAP4.uid
    mail.deliver(letter("The owner's"), flags=r"\Deleted")
    ids = [mail.deliver(letter("Lunch"))]
    monkeypatch.setattr(imaplib.IMAP4, "capability", lambda _client: ("OK", [b"IMAP4rev1"]))
    monkeypatch.setattr(imaplib.IMAP4, "uid", uid)

    await use(ivy, model, "change_mail", ids=ids, action="archive")

    assert subjects(mail.archived()) == ["Lunch"]
    assert [message.flags for message in mail.inbox()] == [{r"\Deleted"}] * 2
