"""Dedupe, limits, quiet hours, windows and retries. The clock starts at noon on a Friday."""

from datetime import timedelta

import psutil
import pytest

from guard import gate, outbox
from guard.digest import attach, held_back
from guard.payloads import Kind, Message
from tests.support.clock import pass_days
from tests.support.mail import letter
from tests.support.waiting import until
from tests.support.web import WebClient

REPEAT = "↻ Possible repeat: the first try may have reached you.\n\n"
NIGHT = "2026-10-24T03:00+02:00"


def texts(messages):
    return [message.text for message in messages]


def numbered(count, start=0):
    return [f"note {number}." for number in range(start, start + count)]


async def test_a_key_is_sent_once(ivy, telegram):
    for text in ("first", "second"):
        with ivy.core.write() as tx:
            outbox.post(tx, "the-occasion", Kind.TIMED, Message(text=text))
        await ivy.restart()

    assert telegram.texts == ["first"]
    assert len(ivy.rows("audit", event="duplicate_stopped")) == 1


async def test_the_same_unprompted_words_go_once_a_day_even_if_redis_is_wiped(ivy):
    assert len(await ivy.post(Kind.UNPROMPTED, "Disk full", urgent=True)) == 1
    ivy.redis().flushall()
    await ivy.later(hours=23)
    assert await ivy.post(Kind.UNPROMPTED, "Disk full", urgent=True) == []
    await ivy.later(hours=2)
    assert len(await ivy.post(Kind.UNPROMPTED, "Disk full", urgent=True)) == 1

    assert [row.reason for row in ivy.rows("outbox", state="skipped")] == ["duplicate_content"]


async def test_a_flood_of_results_ends_in_one_digest_and_swallows_no_reply_or_reminder(ivy):
    await ivy.say("/remind in 10 minutes tea")

    assert texts(await ivy.post(Kind.RESULT, *numbered(100))) == numbered(12)
    assert texts(await ivy.say("hi")) == ["Done."]
    assert texts(await ivy.later(minutes=10)) == ["⏰ tea"]
    assert "88 held by the hourly limit" in (await ivy.say("/status"))[0].text
    [digest] = await ivy.later(minutes=51)

    assert digest.text.startswith("88 messages were held back")
    assert all(note in digest.text for note in numbered(88, 12))
    assert {row.state for row in ivy.rows("outbox")} == {"delivered"}


async def test_a_message_that_is_bundled_while_redis_is_asked_goes_once(ivy, monkeypatch):
    await ivy.post(Kind.RESULT, *numbered(12), "Late news")
    admit = gate.Gate.admit

    async def bundle_meanwhile(*arguments):
        with ivy.core.write() as tx:
            if held := held_back(tx):
                briefing = Message(text="With late news")
                attach(tx, outbox.post(tx, "briefing", Kind.TIMED, briefing), held)
        return await admit(*arguments)

    monkeypatch.setattr(gate.Gate, "admit", bundle_meanwhile)

    assert texts(await ivy.later(minutes=61)) == ["With late news"]
    assert {row.state for row in ivy.rows("outbox")} == {"delivered"}


async def test_a_flood_on_ivys_own_initiative_is_one_daily_digest(ivy):
    assert await ivy.post(Kind.UNPROMPTED, *numbered(100)) == []

    [digest] = await ivy.later(days=1)

    assert digest.text.startswith("100 messages were held back")


@pytest.mark.parametrize("mishap", ["restart", "wipe", "kill"])
async def test_the_hourly_limit_survives(ivy, mishap):
    assert len(await ivy.post(Kind.UNPROMPTED, *numbered(3), urgent=True)) == 3
    if mishap == "restart":
        await ivy.restart()
    elif mishap == "wipe":
        ivy.redis().flushall()
    else:
        psutil.Process(ivy.redis().info()["process_id"]).kill()

    assert len(await ivy.post(Kind.UNPROMPTED, *numbered(3, 3), urgent=True)) == 1


async def test_while_redis_is_away_input_is_stored_and_nothing_is_sent(ivy, telegram):
    redis = ivy.redis()
    redis.execute_command("ACL", "SETUSER", "default", "-evalsha")
    telegram.write("hi")
    await until(lambda: ivy.rows("outbox"))
    await ivy.next_tick()
    assert telegram.sent == []

    await ivy.after(lambda: redis.execute_command("ACL", "SETUSER", "default", "+evalsha"))

    assert telegram.texts == ["Done."]


async def test_a_change_that_expires_untried_blames_no_server(ivy, model, telegram, mail):
    model.will_call("change_mail", ids=[mail.deliver(letter())], action="archive")
    archived, *_answer = await ivy.say("Archive that")
    redis = ivy.redis()
    redis.execute_command("ACL", "SETUSER", "default", "-evalsha")
    telegram.tap(archived, "Undo")
    await until(lambda: ivy.rows("changes", state="undoing"))
    ivy.clock.advance(minutes=61)
    await until(lambda: ivy.rows("changes", state="failed"))

    await ivy.after(lambda: redis.execute_command("ACL", "SETUSER", "default", "+evalsha"))

    assert telegram.texts[-1].endswith("I did not get to it in time.")


async def test_an_undo_that_the_hourly_limit_holds_is_not_dropped(ivy, model, home, monkeypatch):
    monkeypatch.setattr(gate, "hourly_limit", lambda kind, _: 1 if kind is Kind.WRITE else 600)
    model.will_call("write_file", path="plan.md", text="Sell piano")
    saved, *_answer = await ivy.say("Save my plan")
    await ivy.tap(saved, "Undo")
    assert ivy.rows("outbox", action="put_workspace_file", reason="hourly_limit")

    for _write in range(3):  # The Undo also edits its message twice.
        await ivy.later(minutes=70)

    assert not (home.workspace / "plan.md").exists()


async def test_redis_holds_no_text(ivy):
    await ivy.say("/remind in 1 minute xylophone")
    await ivy.post(Kind.UNPROMPTED, "xylophone", urgent=True)
    await ivy.say("/brief")

    stored = b"".join(path.read_bytes() for path in ivy.home.data.rglob("*.aof"))
    assert b":guard:hour:" in stored
    assert b"xylophone" not in stored


async def test_quiet_hours_hold_results_but_not_reminders_or_what_is_urgent(ivy):
    await ivy.say("/remind tomorrow 03:00 flight")

    assert texts(await ivy.at(NIGHT)) == ["⏰ flight"]
    assert await ivy.post(Kind.RESULT, "minor") == []
    assert texts(await ivy.post(Kind.UNPROMPTED, "fire", urgent=True)) == ["fire"]
    assert await ivy.later(hours=2) == []
    assert await ivy.restart(hours=1, minutes=58) == []
    assert texts(await ivy.later(minutes=2)) == ["minor"]


async def test_quiet_hours_lift_for_half_an_hour_after_the_owner_writes(ivy):
    await ivy.at(NIGHT)
    await ivy.post(Kind.RESULT, "first")

    assert texts(await ivy.say("can't sleep")) == ["first", "Done."]
    await ivy.later(minutes=29)
    assert texts(await ivy.post(Kind.RESULT, "second")) == ["second"]
    await ivy.later(minutes=2)
    assert await ivy.post(Kind.RESULT, "third") == []


@pytest.mark.parametrize("outage", [timedelta(seconds=10), timedelta(minutes=10)])
async def test_after_an_outage_messages_arrive_once_and_in_order(ivy, telegram, model, outage):
    telegram.fail("sendMessage", 502, times=None)
    for answer in ("one", "two", "three"):
        model.will_say(answer)
        await ivy.say("hi")
        await ivy.later(seconds=outage.total_seconds() / 3)
    telegram.heal()

    assert texts(await ivy.later(seconds=60)) == ["one", "two", "three"]


async def test_telegrams_request_for_a_pause_is_honoured(ivy, telegram):
    telegram.fail("sendMessage", 429, retry_after=30)

    assert await ivy.say("hi") == []
    assert await ivy.later(seconds=20) == []
    assert texts(await ivy.later(seconds=11)) == ["Done."]


async def test_a_send_that_may_have_arrived_goes_again_marked_but_not_for_ever(ivy, telegram):
    telegram.drop("sendMessage")
    assert texts(await ivy.say("hi")) == ["Done.", f"{REPEAT}Done."]

    telegram.drop("sendMessage", times=2, perform=False)
    assert await ivy.say("hi") == []
    assert texts(await ivy.later(seconds=1)) == [f"{REPEAT}Done."]

    telegram.drop("sendMessage", times=None)
    sent = await ivy.say("hi")
    for _try in range(5):
        sent += await ivy.later(minutes=1)
    assert texts(sent) == ["Done.", *[f"{REPEAT}Done."] * 4]
    assert [row.state for row in ivy.rows("outbox")] == ["delivered", "delivered", "uncertain"]


async def test_a_proxy_that_gave_up_waiting_may_have_passed_it_on(ivy, telegram):
    telegram.fail("sendMessage", 504)
    assert texts(await ivy.say("hi")) == [f"{REPEAT}Done."]


async def test_a_send_cut_off_by_a_restart_resumes_at_that_part(ivy, telegram, model):
    model.will_say("\n\n".join(letter * 3000 for letter in "abc"))
    telegram.fail("sendMessage", 502, when=lambda call: call["text"].startswith("b"))
    await ivy.say("hi")
    telegram.hang("sendMessage", perform=True)
    ivy.clock.advance(seconds=5)
    await until(lambda: len(telegram.sent) == 2)

    await ivy.restart()

    assert telegram.texts == ["a" * 3000, "b" * 3000, REPEAT + "b" * 3000, "c" * 3000]


@pytest.mark.parametrize("status", [400, 500])
async def test_an_undeliverable_message_blocks_no_other(ivy, telegram, status):
    telegram.fail("sendMessage", status, times=None, when=lambda call: "bad" in call["text"])

    sent = await ivy.post(Kind.TIMED, "bad 1", "bad 2", "good")
    assert sent[0].text == "good"
    sent += await pass_days(ivy, 3) + await ivy.later(minutes=1)

    assert len([message for message in sent if message.text.startswith("⚠️")]) == 1
    assert len(ivy.rows("outbox", state="failed")) == 2
    async with WebClient(ivy.address) as web:
        notes = {entry["content"]: entry["note"] for entry in await web.history()}
    assert notes["bad 1"] == "Could not be delivered on Telegram."


async def test_a_daily_reminder_does_not_pile_up_during_an_outage(ivy, telegram):
    await ivy.say("/remind every day at 13:00 pill")
    telegram.fail("sendMessage", 502, times=None)
    await ivy.later(hours=1)
    await ivy.later(days=1)
    telegram.heal()

    assert texts(await ivy.later(minutes=1)) == ["⏰ pill"]


async def test_every_outcome_is_audited_with_its_reason(ivy):
    await ivy.at(NIGHT)
    await ivy.post(Kind.RESULT, "minor")
    await ivy.later(hours=5)

    trail = [(row.event, row.reason) for row in ivy.rows("audit", subject="outbox:1")]
    assert trail == [("held", "quiet_hours"), ("delivered", None)]
