from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.pipeline.promises import unbacked

FRIDAY_AT_FIVE = datetime(2026, 10, 23, 17, 0, tzinfo=ZoneInfo("Europe/Berlin"))
EXISTING = [("call the dentist", FRIDAY_AT_FIVE), ("Zahnarzt anrufen", FRIDAY_AT_FIVE)]


@pytest.mark.parametrize(
    "promise",
    [
        "I'll remind you at five.",
        "I’ll get back to you.",
        "I'll let you know if anything changes.",
        "No problem, I'll remind you at 5 p.m. tomorrow.",
        "I'll remind you at five, okay?",
        "**Reminder set** for 17:00.",
        'I\'ve set a reminder to "buy milk".',
        "Your reminder has been scheduled.",
        "Ich erinnere dich am 3. März um 9.",
        "Ich melde mich!",
        "Ich werde dich morgen daran erinnern.",
        "Ich habe eine Erinnerung für 17 Uhr erstellt.",
        "Ich sage dir Bescheid, sobald es da ist.",
    ],
)
def test_a_promise_is_returned_as_its_exact_sentence(promise):
    assert unbacked(f"Good idea. {promise} Anything else?", []) == [promise]


@pytest.mark.parametrize(
    "reply",
    [
        "I'll remember that you like tea.",
        "Shall I remind you at five?",
        "I can remind you at five.",
        "Tell me when and I'll remind you.",
        "I'll remind you if you like.",
        "I will not remind you again.",
        "There is no reminder set.",
        "You have 2 reminders set.",
        "I haven't set a reminder.",
        "I can't promise I'll get back to you.",
        'Ines wrote: "Thanks. I\'ll get back to you."',
        "You could say 'I'll let you know' instead.",
        "```\nI'll remind you\n```",
        "> I'll let you know",
        "Dear Ines,\n\nI'll get back to you on Monday.\n\nBest regards,\nSam",
        "Here is a draft:\n\nHi Ines,\n\nI'll let you know.",
        "Ich erinnere mich, dass du Tee magst.",
        "Ich erinnere dich nicht mehr daran.",
        "Ich habe keine Erinnerung erstellt.",
        "Sag mir wann, dann erinnere ich dich.",
    ],
)
def test_offers_negations_and_other_peoples_words_are_no_promises(reply):
    assert unbacked(reply, []) == []


def test_a_promise_after_a_drafted_letter_still_counts():
    reply = "Hi Ines,\nI'll let you know.\nBest,\nSam\n\nI'll remind you to send it."
    assert unbacked(reply, []) == ["I'll remind you to send it."]


@pytest.mark.parametrize(
    "reply",
    [
        "I'll remind you at five.",
        "Don't worry, I'll remind you about the dentist on Friday at 5pm.",
        "Your reminder is still set.",
        "Your dentist reminder is set for 17:00.",
        "Ich erinnere dich um 17 Uhr an den Zahnarzttermin.",
    ],
)
def test_a_remark_on_an_existing_reminder_is_no_promise(reply):
    assert unbacked(reply, EXISTING) == []
    assert unbacked(reply, []) == [reply]


@pytest.mark.parametrize(
    "reply",
    [
        "I'll remind you at six.",
        "I'll remind you at 5am.",
        "I'll remind you at five to call mum.",
        "I'll remind you about the dentist at 17:30.",
        "I'll remind you about the dentist on Monday.",
        "I'll remind you in 20 minutes.",
        "I'll get back to you.",
        "Reminder set.",
        "Ich erinnere dich um halb fünf.",
    ],
)
def test_an_unrelated_reminder_does_not_cover_a_new_promise(reply):
    assert unbacked(reply, EXISTING) == [reply]
