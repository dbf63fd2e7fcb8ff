"""What holds on every channel."""

import re

import pytest

from tests.support import files
from tests.support.chats import ApiChat, TelegramChat, WhatsAppChat


@pytest.fixture(params=["telegram", "whatsapp", "web", "terminal"])
def chat(request, ivy, telegram, twilio, both_phones):
    ivy.phone = twilio if request.param == "whatsapp" else telegram
    phones = {"telegram": TelegramChat(ivy, telegram), "whatsapp": WhatsAppChat(ivy, twilio)}
    return phones.get(request.param) or ApiChat(ivy, request.param)


async def texts(chat):
    return [message.text for message in await chat.shown()]


async def test_a_message_is_answered_once_and_where_it_came_from(chat, ivy, model):
    await chat.say("hi")
    await ivy.restart()
    await chat.deliver_again()

    assert await texts(chat) == ["Done."]
    assert (len(ivy.rows("outbox")), len(model.requests)) == (1, 1)


async def test_a_stranger_gets_silence(chat, ivy):
    await chat.say_as_stranger("hi")

    assert (await texts(chat), ivy.rows("inbox")) == ([], [])


async def test_a_long_answer_arrives_whole_and_in_order_without_reasoning(chat, model):
    code = "\n".join(f"a_b({number}) <3 & 🙂" for number in range(600))
    model.will_say(f"<think>hidden</think>Look:\n\n```\n{code}\n```\n\nThe end.")

    await chat.say("go")

    whole = "\n".join(await texts(chat))
    assert re.findall(r"a_b\((\d+)\) <3 & 🙂", whole) == [str(number) for number in range(600)]
    assert whole.endswith("The end.")
    assert "hidden" not in whole


async def test_a_card_is_shown_whole_sends_once_and_tells_the_outcome(chat, model, mail):
    model.will_call("draft_email", to="ines@example.com", subject="Lunch", body="*Noon*?\nSam")
    await chat.say("draft it")
    assert "*Noon*?\nSam" in "\n".join(await texts(chat))
    assert mail.sent == []

    await chat.tap("Send")
    assert any("✓ Sent" in text for text in await texts(chat))
    await chat.tap("Send")

    assert (await texts(chat))[-1].startswith("That button no longer applies")
    assert len(mail.sent) == 1


async def test_a_command_and_its_undo_work(chat, ivy):
    await chat.say("/remind 17:00 bins")
    await chat.tap("Undo")

    assert "Fri 23 Oct 2026, 17:00" in (await texts(chat))[0]
    assert [row.state for row in ivy.rows("commitments")] == ["cancelled"]


async def test_a_file_is_read_as_outside_text_and_can_be_handed_back(chat, model):
    pdf = files.pdf("Rent is 900")
    model.will_call("give_file", file=1)

    await chat.attach("lease.pdf", "application/pdf", pdf)

    assert re.search(r"<outside>\nlease.pdf\n.*Rent is 900.*</outside>", model.prompt(), re.DOTALL)
    assert [message.file for message in await chat.shown() if message.file] == [pdf]


async def test_a_picture_reaches_the_model_and_can_be_handed_back(chat, model):
    png = files.png(64, 48)
    model.will_call("give_file", file=1)

    await chat.attach("cat.png", "image/png", png)

    assert [image[:3] for image in model.images(0)] == [b"\xff\xd8\xff"]
    assert [message.file for message in await chat.shown() if message.file] == [png]


async def test_a_voice_note_alone_is_echoed_and_answered(chat, ivy, model):
    await ivy.configure(transcription_model="openai/whisper-1")
    model.will_hear("What is planned?")

    await chat.attach("", "audio/wav", files.wav(2), spoken=True)

    assert await texts(chat) == ["🎙 What is planned?", "Done."]
    assert model.prompt().rstrip().endswith("[Voice note, transcribed]\nWhat is planned?")


async def test_what_cannot_be_read_gets_its_cause(chat, model):
    await chat.attach("old.txt", "text/plain", bytes(range(256)))

    [answer] = await texts(chat)
    assert "not text" in answer
    assert model.requests == []


async def test_a_file_over_the_limit_is_refused_unread(chat, ivy, telegram, twilio):
    await chat.attach("huge.pdf", "application/pdf", bytes(20_000_001))

    [answer] = await texts(chat)
    assert "larger than the 20 MB" in answer
    assert (ivy.rows("files"), telegram.downloads, twilio.downloads) == ([], 0, 0)
