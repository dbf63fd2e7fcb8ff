"""Old messages go, and what lasts stays."""

import os

import pytest

from bot.agent import runs, transcript
from bot.agent.transcript import Role
from bot.channels.web import timeline
from bot.features.skills import building
from bot.scheduler import jobs
from bot.scheduler.jobs import JobState
from tests.memory.test_forgetting import call, chat, fact, known
from tests.pipeline.test_media import document
from tests.support.clock import pass_days
from tests.support.team import closing, will_delegate
from tests.support.traces import traces
from tests.support.waiting import until


async def test_after_a_year_the_talk_is_gone_and_the_allergy_known(ivy, model):
    await call(
        ivy,
        model,
        "I am allergic to peanuts. Zanzibar was lovely.",
        fact("The owner is allergic to peanuts", "I am allergic to peanuts", permanent=True),
        ("add_todo", {"text": "Tax return"}),
    )
    await chat(ivy, model, "Which animal smiles?", "A quokka.")
    with ivy.core.write() as tx:
        building.count_gap(
            tx, "Goal: find flights to Zanzibar", "test", outside=False, agent="scout"
        )
    await pass_days(ivy, 300)
    await chat(ivy, model, "Still recent")
    receipts, audit = len(ivy.rows("runs")), ivy.rows("audit")

    await pass_days(ivy, 67)

    await until(lambda: not (ivy.rows("changes") or traces(ivy, "zanzib", "quokk")))
    assert [row.text for row in ivy.rows("inbox")] == ["Still recent"]
    assert len(ivy.rows("runs")) >= receipts
    assert ivy.rows("audit")[: len(audit)] == audit
    assert known(ivy) == ["The owner is allergic to peanuts"]
    await chat(ivy, model, "What may I eat?")
    for kept in ("allergic to peanuts", "Tax return", "Still recent"):
        assert kept in model.prompt()


async def test_a_short_retention_keeps_open_cards_and_the_keys_against_doubles(ivy, model):
    await chat(ivy, model, "Zanzibar was lovely", "Good old Zanzibar.")
    mail = {"to": "ines@example.com", "subject": "Lunch", "body": "Noon?"}
    *_file, card = await call(ivy, model, "Ask Ines", ("draft_email", mail))
    await ivy.configure(retention_days="1")

    await pass_days(ivy, 2)

    await until(lambda: not ivy.rows("messages", run_id=1))
    await until(lambda: not traces(ivy, "zanzib"))
    assert ivy.rows("outbox", key="reply:1")
    with ivy.core.read() as tx:
        shown = str(timeline.page(tx, None, str))
    assert "Lunch" in shown
    assert "forgotten" not in shown
    await ivy.tap(card, "Discard")
    assert card.text.endswith("Discarded.")


async def an_old_lease_and_an_old_note(ivy, model, telegram):
    """Returns the cards that Ivy sends while they grow old."""
    await ivy.configure(retention_days="2")
    await chat(ivy, model, "Zanzibar was lovely")
    lease = document(telegram, "lease.txt", b"The landlord is Quokka Ltd")
    await chat(ivy, model, "", "I will.", document=lease, caption="Keep this for ten years")
    assert "File 1, kept until the owner deletes it" in model.prompt()
    pix = will_delegate(model)
    pix.will_call("write_file", path="tea.md", text="Oolong wants 85 degrees.")
    pix.will_say("The note is about Darjeeling too.")
    closing(await ivy.say("Have a note on tea written"))
    await call(ivy, model, "As a file", ("give_file", {"name": "list.txt", "text": "Pumpernickel"}))
    seen = len(telegram.sent)
    await pass_days(ivy, 3)
    await until(lambda: not traces(ivy, "zanzib"))
    assert "lease.txt" in [file.name for file in ivy.rows("files")]
    await until(lambda: ivy.rows("approvals"))
    await ivy.say("/status")
    return [each for each in telegram.sent[seen:] if "Delete these" in each.text]


@pytest.mark.databases
async def test_files_and_deliverables_outlast_retention_and_can_be_found(ivy, model, telegram):
    await an_old_lease_and_an_old_note(ivy, model, telegram)

    sent = await ivy.say("/tasks 1")
    assert sent[0].document == ("tea.md", b"Oolong wants 85 degrees.")
    assert "Darjeeling" in sent[-1].text
    [found] = await ivy.say("/files Lease")
    assert "1 lease.txt – Fri 23 Oct 2026" in found.text
    assert (await ivy.say("/files 1"))[0].document[1] == b"The landlord is Quokka Ltd"
    assert "list.txt" in (await ivy.say("/files"))[0].text
    await call(ivy, model, "Who is my landlord?", ("recall", {"query": "landlord"}))
    assert "Quokka Ltd" in model.prompt()


@pytest.mark.databases
async def test_old_files_go_on_a_tap_except_those_that_are_spared(ivy, model, telegram):
    [first] = await an_old_lease_and_an_old_note(ivy, model, telegram)
    assert all(name in first.text for name in ("lease.txt", "a note on tea", "list.txt"))

    [second] = await ivy.say("/files keep 1")
    await ivy.tap(second, "Delete")

    assert "lease.txt" not in second.text
    await until(lambda: not traces(ivy, "oolong", "darjeel", "pumpernick"))
    assert [file.name for file in ivy.rows("files")] == ["lease.txt"]
    assert "lease.txt" in (await ivy.say("/files old"))[0].text


async def test_the_owner_is_asked_rarely_and_about_each_file_once(ivy, model, telegram):
    [card] = await an_old_lease_and_an_old_note(ivy, model, telegram)
    await ivy.tap(card, "Keep them")
    await chat(ivy, model, "", "Filed.", document=document(telegram, "bill.txt", b"Water"))

    await pass_days(ivy, 5)
    assert ivy.rows("approvals", state="open") == []

    await pass_days(ivy, 180)
    await until(lambda: any("bill.txt" in text for text in telegram.texts))
    [later] = [text for text in telegram.texts if "bill.txt" in text]
    assert "lease.txt" not in later


async def test_old_passes_and_reasoning_go_and_what_is_relied_on_stays(ivy):
    def ended(tx, key):
        job = jobs.add(tx, key, key.partition(":")[0])
        jobs.end(tx, job, JobState.DONE)
        return job

    with ivy.core.write() as tx:
        for second in range(210):
            ended(tx, f"watch:2026-10-23T10:00:{second}")
        kept = [ended(tx, key) for key in ("inbox:2026-10-23T10:00", "briefing:morning:2026-10-23")]
        run_id = runs.start(tx, "inbox", job_id=kept[0].id)
        data = {"reasoning": {"model": {"reasoning_content": "Hm"}}, "truncated": True}
        transcript.add(tx, run_id, Role.MODEL, "Said", data=data)
        runs.end(tx, run_id, "answered")
    await ivy.say("/watch news.test")
    await ivy.say("/watch predict 1 It rains")
    await ivy.say("/watch remove 1")
    leftover, other = ivy.home.run / ".address.json.123", ivy.home.run / "notes"
    for path in (leftover, other):
        path.touch()
        os.utime(path, (ivy.clock.now().timestamp(),) * 2)

    await pass_days(ivy, 13)
    assert len(ivy.rows("jobs", name="watch")) == 210
    assert leftover.exists()
    await pass_days(ivy, 2)
    await until(lambda: not any("reasoning" in (row.data or ()) for row in ivy.rows("messages")))

    assert ivy.rows("jobs", name="watch") == ivy.rows("watches") == ivy.rows("predictions") == []
    trail = {row.subject for row in ivy.rows("audit", event="job_done")}
    present = {f"job:{row.id}" for row in ivy.rows("jobs")}
    assert {f"job:{job.id}" for job in kept} <= trail <= present
    assert [row.data for row in ivy.rows("messages", run_id=run_id)] == [{"truncated": True}]
    assert (leftover.exists(), other.exists()) == (False, True)
