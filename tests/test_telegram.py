"""What is particular to Telegram."""

import re

from tests.support.waiting import until


def polls(telegram):
    return [params for method, params in telegram.calls if method == "getUpdates"]


async def test_the_command_menu_is_set_and_follows_the_language(ivy, telegram):
    await until(lambda: telegram.commands)
    assert {entry["command"] for entry in telegram.commands} == {
        *("help", "status", "stop", "new", "deep", "cost"),
        *("remind", "reminders", "approvals", "brief"),
    }

    await ivy.configure(language="de")

    await until(lambda: "Erinnerung" in telegram.commands[0]["description"])


async def test_typing_shows_for_as_long_as_ivy_thinks(ivy, telegram, model):
    def typing():
        return sum(method == "sendChatAction" for method, _params in telegram.calls)

    thinking = model.will_wait()
    telegram.write("hi")
    await until(lambda: thinking.reached and typing())
    shown = typing()

    ivy.clock.advance(seconds=5)

    await until(lambda: typing() > shown)


async def test_a_poll_that_never_returns_is_restarted(ivy, telegram):
    await until(lambda: polls(telegram))
    telegram.hang("getUpdates")
    telegram.write("first")
    await until(lambda: telegram.sent and len(polls(telegram)) == 2)
    telegram.write("second")

    await ivy.later(seconds=41)

    assert telegram.texts == ["Done.", "Done."]


async def test_polling_outlasts_errors_and_a_forgotten_webhook(ivy, telegram):
    await ivy.stop()
    telegram.webhook = "https://example.com/hook"
    telegram.fail("getMe", 502, times=2)
    telegram.fail("getUpdates", 500, times=2)
    telegram.write("hi")

    assert [reply.text for reply in await ivy.restart()] == ["Done."]


async def test_a_second_poller_is_reported_once(ivy, telegram):
    telegram.fail("getUpdates", 409, "Conflict: terminated by other getUpdates request", times=3)

    await ivy.say("hi")

    assert sum("Another program is reading" in text for text in telegram.texts) == 1


async def test_a_malformed_update_does_not_block_those_behind_it(ivy, telegram):
    telegram.push({"update_id": 1, "message": {"text": "no chat, no id"}})

    assert [reply.text for reply in await ivy.say("hi")] == ["Done."]


async def test_a_long_answer_arrives_whole_in_order_and_valid(ivy, model):
    code = "\n".join(f"    print({number})  # a_b <3 & 🙂" for number in range(300))
    model.will_say(f"🙂**bold**🙂 and **unclosed\n\n```python\n{code}\n```\n\nThe end.")

    parts = await ivy.say("go")

    whole = "\n".join(part.text for part in parts)
    assert re.findall(r"print\((\d+)\)  # a_b <3 & 🙂", whole) == [str(n) for n in range(300)]
    assert whole.startswith("🙂bold🙂 and **unclosed")
    assert whole.endswith("The end.")
    assert parts[0].entities[0] == {"type": "bold", "offset": 2, "length": 4}
    assert all(part.entities[-1]["language"] == "python" for part in parts[1:])
    assert len(parts) >= 3


async def test_formatting_that_telegram_rejects_is_dropped_not_the_message(ivy, telegram, model):
    telegram.fail("sendMessage", 400, "can't parse entities", None, lambda call: "entities" in call)
    model.will_say("**Hello**, see [this](https://example.com/x)")

    [reply] = await ivy.say("hi")

    assert (reply.text, reply.entities) == ("Hello, see this (https://example.com/x)", [])


async def test_the_pairing_link_works_once_and_only_with_its_code(ivy, telegram, capsys):
    await ivy.configure(telegram_owner=None)
    await ivy.restart()
    code = (
        await until(lambda: re.search(r"t\.me/ivy_test_bot\?start=(\S+)", capsys.readouterr().out))
    )[1]

    assert await ivy.say("/start guess", sender=666) == []
    [welcome] = await ivy.say(f"/start {code}")
    assert await ivy.say(f"/start {code}", sender=666) == []

    assert welcome.text.startswith("I am Ivy.")
    assert ivy.core.settings.telegram_owner == telegram.OWNER
