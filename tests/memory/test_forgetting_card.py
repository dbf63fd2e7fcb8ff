"""A forgetting takes what its card showed, and the owner has the last word on each item."""

import io
import json
import re
import zipfile

import pytest
from playwright.async_api import expect

from bot.agent import runs, transcript
from bot.agent.cards import board
from bot.features.todos import todos
from bot.memory.forgetting import erasure, words
from bot.memory.forgetting.writes import Forget
from config import tables
from tests.memory.test_forgetting import call, chat, fact, known, live_in_leeds, number_of
from tests.pipeline.test_media import document
from tests.support.files import pdf
from tests.support.mail import DRAFTS, letter
from tests.support.team import will_delegate
from tests.support.traces import traces

LEASE = pdf("Lease of the flat in Mill Lane\nThe rent is due monthly.\nWitness: Richard")


async def card_for(ivy, command):
    """The text of the card, in however many parts it came, and the part with the buttons."""
    parts = await ivy.say(command)
    return "\n".join(part.text for part in parts), next(p for p in reversed(parts) if p.buttons)


async def forget(ivy, query):
    _text, card = await card_for(ivy, f"/forget {query}")
    return await ivy.tap(card, "Forget")


def reminders(ivy):
    return [row.text for row in ivy.rows("commitments")]


def in_chat(ivy):
    return " | ".join(row.text for row in ivy.rows("messages", in_chat=True))


async def test_what_is_made_after_the_card_stays_though_it_has_the_word(ivy, model):
    said = "Bill is my dentist"
    await call(ivy, model, said, fact(said, said))
    [card] = await ivy.say("/forget Bill")
    model.will_call("set_reminder", text="pay the water bill", in_minutes=60)
    model.will_say("The water bill is usually due in November.")
    await ivy.say("Remind me to pay the water bill")

    [closed] = await ivy.tap(card, "Forget")

    assert reminders(ivy) == ["pay the water bill"]
    assert "due in November" in in_chat(ivy)
    assert "Remind me to pay" in in_chat(ivy)
    assert "not on the card" in closed.text
    assert traces(ivy, "dentist") == []


async def test_later_copies_of_the_items_go_with_them(ivy, model):
    await live_in_leeds(ivy, model)
    await ivy.say("/remind in 5 minutes post the form to Leeds")
    [card] = await ivy.say("/forget Leeds")
    [ring] = await ivy.later(minutes=5)
    await ivy.say("/memory")
    await chat(ivy, model, "Where do I live?", "In Leeds.")
    await ivy.say("/forget #1")

    await ivy.tap(card, "Forget")

    assert "Leeds" in ring.text
    assert traces(ivy, "leeds") == []


async def test_an_entry_that_was_learned_from_an_item_since_the_card_goes_with_it(ivy, model):
    await ivy.configure(learning="on")
    await chat(ivy, model, "Bill is my dentist")
    [card] = await ivy.say("/forget Bill")
    await chat(ivy, model, "I pay the water bill in May")
    learned = [
        {"kind": "fact", "text": "The owner's dentist is Bill", "quote": "Bill is my dentist"},
        {
            "kind": "fact",
            "text": "Pays the water bill in May",
            "quote": "pay the water bill in May",
        },
    ]
    model.will_say(json.dumps({"summary": "A chat.", "progress": "done", "entries": learned}))
    await ivy.later(hours=1)
    assert len(known(ivy)) == 2

    await ivy.tap(card, "Forget")

    assert known(ivy) == ["Pays the water bill in May"]
    assert traces(ivy, "dentist") == []


async def test_a_reminder_that_was_reworded_since_the_card_stays(ivy, model):
    await ivy.say("/remind in 5 hours call Zwolfaxer")
    [card] = await ivy.say("/forget Zwolfaxer")
    await call(ivy, model, "Make it milk", ("change_reminder", {"id": 1, "text": "buy milk"}))

    await ivy.tap(card, "Forget")

    assert reminders(ivy) == ["buy milk"]
    assert traces(ivy, "lfaxer") == []


async def test_an_answer_goes_only_if_it_holds_what_is_forgotten(ivy, model):
    said = "I see a therapist on Tuesdays"
    await call(ivy, model, said, fact("The owner sees a therapist on Tuesdays", said))
    await ivy.later(minutes=31)
    others = {
        "A quick recipe for Tuesdays?": "Lentil soup.",
        "Translate: see you on Tuesday": "Bis Dienstag.",
        "Which days do I see to the garden?": "Water it on Tuesdays.",
    }
    for question, answer in others.items():
        await chat(ivy, model, question, answer)
    await chat(ivy, model, "Am I free on Tuesdays?", "No, you have your therapist.")
    assert len({row.run_id for row in ivy.rows("supplies", ref="memory:1")}) >= 4

    text, card = await card_for(ivy, f"/forget {said}")
    await ivy.tap(card, "Forget")

    assert [answer for answer in others.values() if answer not in in_chat(ivy)] == []
    assert "you have your therapist" in text
    assert traces(ivy, "therapist") == []


async def test_what_a_model_thought_goes_and_takes_no_answer_along(ivy, model):
    await live_in_leeds(ivy, model)
    thoughts = {"Lentil soup.": "Sam lives in Leeds.", "Bis morgen.": "Sam is from Yorkshire."}
    for answer, thought in thoughts.items():
        await chat(ivy, model, "A quick question", answer)
        [step] = ivy.rows("messages", text=answer)
        with ivy.core.write() as tx:
            data = {"reasoning": {"deepseek/deepseek-reasoner": {"reasoning_content": thought}}}
            tx.update(tables.messages, step.id, data=data)

    await forget(ivy, "Leeds")

    assert [answer for answer in thoughts if answer not in in_chat(ivy)] == []
    assert traces(ivy, "leeds", "Yorkshire") == []


async def test_a_word_that_she_writes_all_the_time_gives_nothing_away(ivy, model):
    said = "Sign my mails with Cheers"
    await call(ivy, model, said, fact(said, said, kind="rule"))
    with ivy.core.write() as tx:
        run_id = runs.start(tx, runs.MAIN_AGENT, channel="telegram")
        for number in range(60):
            transcript.add(tx, run_id, transcript.Role.MODEL, f"Letter {number}. Cheers")
        runs.end(tx, run_id, "answered")

    await forget(ivy, "#1")

    assert in_chat(ivy).count("Cheers") == 60


async def test_the_answer_to_the_rest_of_a_message_stays_unless_it_is_ticked(ivy, model):
    await chat(ivy, model, "Zwolfaxer has left me. How long do eggs boil?", "Seven minutes.")
    await chat(ivy, model, "I miss Zwolfaxer", "A break-up takes time.")
    await ivy.say("/forget Zwolfaxer")
    [listed] = await ivy.say("/forget list")

    _text, card = await card_for(ivy, f"/forget also {number_of(listed.text, 'break-up')}")
    await ivy.tap(card, "Forget")

    assert in_chat(ivy).startswith("Seven minutes.")
    assert traces(ivy, "lfaxer", "break-up") == []


async def two_bills(ivy):
    await ivy.say("/remind in 5 hours pay the water bill")
    await ivy.say("/remind in 6 hours call Bill about the divorce")


async def test_any_item_can_be_spared(ivy):
    await two_bills(ivy)
    text, _first = await card_for(ivy, "/forget Bill")
    spared = [number_of(text, "Reminder: pay"), number_of(text, "hours pay")]

    text, second = await card_for(ivy, f"/forget keep {', '.join(spared)}")

    assert f"☐ {spared[0]}. Reminder: pay the water bill" in text
    assert [row.state for row in ivy.rows("approvals")] == ["replaced", "open"]
    await ivy.tap(second, "Forget")
    assert reminders(ivy) == ["pay the water bill"]
    assert traces(ivy, "divorce") == []
    assert "water bill" in (await ivy.later(hours=5))[0].text


async def test_any_item_can_be_spared_on_whatsapp(ivy, whatsapp):
    await test_any_item_can_be_spared(ivy)


async def test_any_item_can_be_spared_in_the_terminal(ivy, process):
    await two_bills(ivy)

    _status, output = await process.run("chat", typed="/forget Bill\n/forget keep 1\n/1\n/3\n")

    assert "☐ 1. Reminder: pay the water bill" in output
    assert "no longer applies" in output
    assert reminders(ivy) == ["pay the water bill"]


async def test_any_item_can_be_spared_under_approvals(ivy, room):
    await two_bills(ivy)
    await ivy.say("/forget Bill")
    await room.open("approvals")

    await room.page.get_by_text("See all items and choose").click()
    await expect(room.page.get_by_role("button", name="Forget")).to_be_hidden()
    await room.page.get_by_label("Reminder: pay the water bill").uncheck()
    await room.check()
    await room.press("Save the choice")
    await ivy.after(lambda: room.press("Forget"))

    assert reminders(ivy) == ["pay the water bill"]


async def test_a_card_from_before_there_were_items_takes_no_more_than_a_new_one(ivy, model):
    await chat(ivy, model, "Richard owes me money", "Ask him for it.")
    await ivy.say("/remind in 5 hours call Ms Richardson")
    refs = ("inbox:1", "message:1", "message:2", "outbox:1", "inbox:2", "commitment:1")

    def leave_open():
        with ivy.core.write() as tx:
            write = Forget(title="Forget?", verb="Forget", query="Richard", refs=refs, card="old")
            approval = board.propose(tx, "old", write, source="test", outside=False)
            board.show(tx, "old", approval, "telegram", recorded=True)

    [card] = await ivy.after(leave_open)
    await ivy.say("/remind in 6 hours meet Richard")

    [closed] = await ivy.tap(card, "Forget")

    assert reminders(ivy) == ["call Ms Richardson", "meet Richard"]
    assert "not on the card" in closed.text
    assert traces(ivy, "owes me money") == []


async def test_a_long_list_can_be_read_to_its_end(ivy, model):
    with ivy.core.write() as tx:
        for number in range(50):
            todos.add(tx, f"Quokka job {number}!", source="test", outside=False)

    [card] = await ivy.say("/forget quokka")
    pages = [(await ivy.say(f"/forget list {page}"))[0].text for page in (1, 2)]

    assert "/forget list" in card.text
    assert "/forget list 2" in pages[0]
    assert [n for n in range(50) if f"job {n}!" not in "".join(pages)] == []
    for mistake, advice in {"list 3": "page 2", "keep 51": "1 to 50", "keep 9-2": "1 to"}.items():
        assert advice in (await ivy.say(f"/forget {mistake}"))[0].text
    [card] = await ivy.say("/forget keep 2-49")
    await ivy.tap(card, "Forget")
    assert len(ivy.rows("todos")) == 48
    assert "No card" in (await ivy.say("/forget keep 1"))[0].text
    assert traces(ivy, "job 0!", "job 49!") == []


async def test_a_name_takes_neither_a_longer_one_nor_a_document_that_mentions_it(
    ivy, model, telegram
):
    await chat(ivy, model, "Richard owes me money")
    await ivy.say("/remind in 5 hours call Ms Richardson")
    await chat(ivy, model, "", "It is a lease.", document=document(telegram, "lease.pdf", LEASE))
    await chat(ivy, model, "", document=document(telegram, "Richard tax.pdf", pdf("Tax " * 40)))
    await ivy.say("From Richard", document=document(telegram, "scan.pdf", pdf("")))

    text, card = await card_for(ivy, "/forget Richard")
    await ivy.tap(card, "Forget")

    assert reminders(ivy) == ["call Ms Richardson"]
    assert [row.name for row in ivy.rows("files")] == ["lease.pdf", "Richard tax.pdf", "scan.pdf"]
    assert "The rent is due" in in_chat(ivy)
    assert re.search(r"☐ \d\. File: lease.pdf .*Witness: Richard", text)
    assert traces(ivy, "owes me money") == []
    await forget(ivy, "richard tax")
    assert [row.name for row in ivy.rows("files")] == ["lease.pdf", "scan.pdf"]


async def test_a_document_goes_once_it_is_ticked(ivy, model, telegram):
    await chat(ivy, model, "", "It is a lease.", document=document(telegram, "lease.pdf", LEASE))
    [card] = await ivy.say("/forget Richard")
    assert "Nothing is ticked" in card.text

    [card] = await ivy.say("/forget also 1")
    await ivy.tap(card, "Forget")

    assert ivy.rows("files") == []
    assert traces(ivy, "Richard", "Mill Lane") == []


async def test_a_specialists_result_goes_only_if_it_is_shown_and_ticked(ivy, model):
    pix = will_delegate(model)
    pix.will_call("read_file", path="richard.md")
    pix.will_say("Brew at 80 °C.")
    await ivy.say("Have a note on tea written")
    will_delegate(model).will_say("Steep it well. " * 150 + "So says Richard.")
    await ivy.say("And a long one")

    text, card = await card_for(ivy, "/forget Richard")
    await ivy.tap(card, "Forget")

    assert "Brew at 80 °C." in (await ivy.say("/tasks 1"))[0].text
    assert "Steep it well." in (await ivy.say("/tasks 2"))[0].text
    assert re.search(r"☐ \d\. Result of task #2: .*So says Richard", text)
    text, _card = await card_for(ivy, "/forget Richard")
    _text, card = await card_for(ivy, f"/forget also {number_of(text, 'Result')}")
    await ivy.tap(card, "Forget")
    assert traces(ivy, "richard", "Steep it") == []


async def test_a_tasks_file_also_leaves_the_zip_file_that_carried_it(ivy, model):
    pix = will_delegate(model)
    pix.will_call("write_file", path="guests.md", text="Invite Zwolfaxer.")
    pix.will_call("write_file", path="tea.md", text="Use water at 80 °C.")
    pix.will_say("I wrote two files.")
    await ivy.say("Have a note on tea written")

    await forget(ivy, "Zwolfaxer")

    parcels = [zipfile.ZipFile(io.BytesIO(row.content)) for row in ivy.rows("files")]
    assert [each.namelist() for each in parcels] == []
    file, _board = await ivy.say("/tasks 1")
    assert file.document[0] == "tea.md"


async def test_sparing_an_item_spares_what_it_cannot_be_without(ivy):
    await ivy.say("/watch https://quokka.example/feed")
    await ivy.say("/watch predict 1 They get rarer")
    [card] = await ivy.say("/forget quokka")

    [card] = await ivy.say(f"/forget keep {number_of(card.text, 'P1')}")
    await ivy.tap(card, "Forget")

    assert [row.statement for row in ivy.rows("predictions")] == ["They get rarer"]


async def test_what_was_spared_is_spared_again_in_a_backup(ivy, model):
    await chat(ivy, model, "Zwolfaxer has left me. How long do eggs boil?", "Seven minutes.")
    await forget(ivy, "Zwolfaxer")
    [record] = ivy.rows("forgettings")

    with ivy.core.write() as tx:
        erasure.repeat(tx, record.refs)

    assert "Seven minutes." in in_chat(ivy)


@pytest.mark.parametrize(
    ("query", "found", "not_found"),
    [
        ("Richard", ["RICHARD's car", "Richards Auto"], ["Richardson", "Pritchard"]),
        ("Müller", ["Mueller", "MÜLLER", "Muller"], ["Müllerstraße"]),
        ("Mueller", ["Müller", "Mueller"], ["Muller"]),
        ("poet", ["a poet"], ["a pot"]),
        ("Straße 12", ["Strasse 12"], ["Strasse 120"]),
        (
            "0171 2345678",
            ["01712345678", "(0171) 234-56 78", "+49 171 2345678", "+49 (0)171/2345678"],
            ["0171 2345679", "017123456789", "0172 2345678"],
        ),
        ("01712345678", ["0171 2345678", "0049171 2345678"], ["101712345678"]),
        ("+49 171 2345678", ["01712345678", "+491712345678"], ["+43 171 2345678"]),
        ("23.10.2026", ["2026-10-23"], ["23.11.2026"]),
    ],
)
def test_words_match_whole_and_however_they_are_spelled(query, found, not_found):
    phrase = words.Phrase.of(query)

    assert [text for text in found + not_found if phrase.is_in(words.fold(text))] == found


async def test_a_number_and_a_name_are_forgotten_in_their_other_spellings(ivy, model):
    await chat(ivy, model, "The plumber is on 01712345678")
    await chat(ivy, model, "Frau Mueller rang")

    await forget(ivy, "0171 2345678")
    await forget(ivy, "Müller")

    assert traces(ivy, "01712345678", "mueller") == []


async def draft(ivy, model, subject, body):
    mail = {"to": "ines@example.com", "subject": subject, "body": body}
    [card] = await call(ivy, model, "Write to Ines", ("draft_email", mail))
    return card


async def test_her_drafts_leave_the_mailbox_and_the_others_stay(ivy, model, mail):
    await draft(ivy, model, "Open", "About Zwolfaxer")
    await ivy.tap(await draft(ivy, model, "Kept", "More on Zwolfaxer"), "Keep in Drafts")
    await draft(ivy, model, "Spared", "Greetings to Zwolfaxer")
    await draft(ivy, model, "Lunch", "Noon?")
    text, _card = await card_for(ivy, "/forget Zwolfaxer")
    _text, card = await card_for(ivy, f"/forget keep {number_of(text, 'Spared')}")

    await ivy.tap(card, "Forget")

    assert sorted(each["Subject"] for each in mail.drafts()) == ["Lunch", "Spared"]
    assert traces(ivy, "About Zwolfaxer", "More on Zwolfaxer") == []


async def test_a_draft_leaves_the_mailbox_once_it_answers_again(ivy, model, mail):
    await draft(ivy, model, "Open", "About Zwolfaxer")
    await mail.stop_imap()

    await forget(ivy, "Zwolfaxer")
    assert traces(ivy, "lfaxer") == []
    await mail.start_imap()
    await ivy.later(minutes=10)

    assert mail.drafts() == []


async def test_a_draft_that_the_owner_has_rewritten_stays_and_they_are_told(ivy, model, mail):
    await draft(ivy, model, "Open", "About Zwolfaxer")
    [mine] = mail.drafts()
    mail.empty(DRAFTS)
    headers = {"Message_ID": mine["Message-ID"], "To": "ines@example.com"}
    mail.deliver(letter("Open", "An hour's work", **headers), DRAFTS)

    told = await forget(ivy, "Zwolfaxer")

    assert len(mail.drafts()) == 1
    assert any("changed in your mail program" in each.text for each in told)
