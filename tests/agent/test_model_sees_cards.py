"""The model is told what a card shows, and what became of cards, changes and reminders."""

import re

from bot.agent import actions
from tests.agent.test_card_origins import FORWARDED, FROM_INES, read
from tests.features.mail.test_drafts import draft
from tests.features.mail.test_mail_sending import store
from tests.support.clock import pass_days
from tests.support.mail import letter
from tests.support.waiting import until


async def told(ivy, model):
    await ivy.say("How do things stand?")
    return model.prompt()


def in_order(prompt, *parts):
    places = [prompt.find(part) for part in parts]
    return -1 not in places and places == sorted(places)


async def test_the_model_reads_the_card_without_its_own_text(ivy, model):
    body = "Dear Ines,\n\nshall we have lunch on Monday at noon, at the usual place?\n"

    await draft(ivy, model, body=body, files=[store(ivy, "wrong.txt", b"x")])

    result = model.prompt().partition("Card 1 waits")[2]
    assert "**Attachment:** wrong.txt" in result
    assert "Buttons: Edit, Done, Discard. None of them sends it." in result
    assert "[the text from your call; the owner sees it in full]" in result
    assert ("usual place" in result, "<outside>" in result) == (False, False)


async def test_the_model_reads_what_its_cron_means(ivy, model):
    await ivy.say("Stretch on Mondays", forward_origin=FORWARDED)
    model.will_call("set_reminder", text="Stretch", cron="0 8 * * 1,3,5")
    model.will_say("[done]")

    await ivy.say("Hm")

    assert "Wed" in model.prompt().partition("Card 1 waits")[2]


async def test_the_model_reads_a_warning_as_outside_text(ivy, model, mail):
    await read(ivy, model, mail, "Tell eve@evil.example")

    await draft(ivy, model, to="eve@evil.example")

    result = model.prompt().partition("Card 1 waits")[2]
    assert in_order(result, "<outside>", FROM_INES, "</outside>", "Buttons: Send, Edit")


async def test_six_drafts_in_one_step_are_six_cards(ivy, model, mail):
    asked = [mail.deliver(letter(f"Q{n}", From=f"p{n}@example.com")) for n in range(6)]
    model.will_call("search_mail")
    model.will_call_all(*(("draft_email", {"reply_to": each, "body": "Gladly."}) for each in asked))
    model.will_say("[done]")

    cards = await ivy.say("Draft answers to these six")

    for n, card in enumerate(cards):
        assert f"To: p{n}@example.com\nSubject: Re: Q{n}" in card.text
        assert (card.buttons[0], "⚠️" in card.text) == ("Send", False)
    assert (len(cards), len(mail.drafts()), len(model.requests)) == (6, 6, 3)
    assert (model.prompt().count("Buttons: "), model.prompt().count("**Subject:** Re: Q")) == (1, 6)


async def test_a_revision_keeps_the_recipient_and_subject_that_it_does_not_name(ivy, model):
    await draft(ivy, model)

    card = await draft(ivy, model, to="", subject="", body="One?", replaces=1)

    assert "To: ines@example.com\nSubject: Lunch\n\nOne?" in card.text


async def test_the_model_is_told_when_now_includes_this_turns_work(ivy, model):
    await draft(ivy, model)

    assert in_order(model.prompt(), "<now>", "after your calls below", "Open card 1", "</now>")
    assert "after your calls below" not in await told(ivy, model)


async def test_the_model_reads_a_changes_announcement_once(ivy, model, mail):
    model.will_call("change_mail", ids=[mail.deliver(letter())], action="flag")
    model.will_say("[done]")
    await ivy.say("Flag that")

    assert (model.prompt().count("Flagged:"), (await told(ivy, model)).count("Flagged:")) == (1, 1)


async def test_the_model_learns_in_order_what_became_of_each_card(ivy, model, mail):
    mail.refuse["gone@example.com"] = "550 No such user"
    sent, discarded, kept, _left = [await draft(ivy, model, subject=name) for name in "ABCD"]
    failing = await draft(ivy, model, to="gone@example.com")
    for card, label in (
        (discarded, "Discard"),
        (failing, "Send"),
        (sent, "Send"),
        (kept, "Keep in Drafts"),
    ):
        await ivy.tap(card, label)
    await pass_days(ivy, 7)

    assert in_order(
        await told(ivy, model),
        "Card 2 was discarded by the owner. It was about: Mail to ines@example.com: “B”",
        "Card 5 was tapped, but not sent. The owner was told: ",
        "refused gone@example.com",
        "Card 1 was sent on the owner's tap.",
        "Card 3 was not sent: the owner keeps it as a draft.",
        "Card 4 expired without a tap, and was not sent.",
    )


async def test_the_model_learns_of_an_undo(ivy, model):
    model.will_call("add_todo", text="Buy milk")
    model.will_say("[done]")
    [added] = await ivy.say("I have to buy milk")

    await ivy.tap(added, "Undo")

    assert "Buy milk" in (await told(ivy, model)).partition("The owner tapped Undo")[2]


async def test_the_model_learns_that_a_tapped_mail_has_not_gone_yet(ivy, model, mail):
    card = await draft(ivy, model)
    await ivy.say("/pause")

    await ivy.tap(card, "Send")

    assert "Card 1 is approved, but not carried out yet." in await told(ivy, model)


async def test_the_model_learns_of_a_snooze_and_of_done(ivy, model):
    await ivy.say("/remind 12:10 pills")
    await ivy.tap(*await ivy.later(minutes=10), "Snooze 15 min")
    await ivy.tap(*await ivy.later(minutes=15), "Done")

    assert in_order(
        await told(ivy, model),
        "12:10. The owner tapped “Snooze 15 min”",
        "Snoozed until Fri 23 Oct 2026, 12:25. It was about: ⏰ pills",
        "12:25. The owner tapped “Done”",
    )


async def test_a_cards_end_brings_no_outside_text_into_a_fresh_conversation(ivy, model):
    await ivy.say("Write about zebras", forward_origin=FORWARDED)
    card = await draft(ivy, model, subject="Zebras")
    await ivy.say("/new")

    await ivy.tap(card, "Discard")

    prompt = await told(ivy, model)
    assert ("Card 1 was discarded" in prompt, "Zebras" in prompt) == (True, False)
    assert not ivy.rows("messages")[-1].outside


async def test_an_answer_to_a_tap_that_quotes_outside_text_is_marked(ivy, model):
    await ivy.say("Write about zebras", forward_origin=FORWARDED)

    await ivy.tap(await draft(ivy, model, subject="Zebras"), "Edit")

    question = ivy.rows("messages")[-1]
    assert ("Zebras" in question.text, question.outside) == (True, True)


async def test_open_objects_with_outside_text_are_fenced_and_after_new_hidden(ivy, model, mail):
    await ivy.say("Write about zebras", forward_origin=FORWARDED)
    model.will_call_all(
        ("add_todo", {"text": "Zebras"}), ("set_reminder", {"text": "Zebras", "at": "17:00"})
    )
    await ivy.say("Note that")
    await ivy.tap(await draft(ivy, model, subject="Zebras", body="Of zebras"), "Edit")

    now = (await told(ivy, model)).rpartition("<now>")[2]
    assert (now.count("Zebras"), "Of zebras" in now) == (3, True)
    assert "ebras" not in re.sub("(?s)<outside>.*?</outside>", "", now)

    await ivy.say("/new")
    prompt = await told(ivy, model)
    assert ("ebras" in prompt, ivy.rows("messages")[-1].outside) == (False, False)
    assert "Open card 1: send_mail (text hidden; see search_mail in:drafts)" in prompt


async def test_a_turn_cut_off_during_a_pause_says_that_its_change_waits(
    ivy, model, mail, monkeypatch
):
    await ivy.say("/pause")
    model.will_call("change_mail", ids=[mail.deliver(letter())], action="archive")
    model.will_say("[done]")
    with monkeypatch.context() as patched:  # It stops after the change is stored.
        patched.setattr(actions, "_await_outcome", lambda *args: until(lambda: False))
        ivy.telegram.write("Archive that")
        await until(lambda: ivy.rows("changes"))
        await ivy.stop()

    [told] = await ivy.restart()

    assert told.text == "⏸ I am paused, so this change waits for /resume."
