"""Routines from files and from chat, and the operations check."""

import pytest

from bot.features.routines import files, register
from bot.features.team import agents, tasks
from bot.scheduler.notation import from_cron
from config.errors import UserError
from tests.support.repeats import rings
from tests.support.site import result_of
from tests.support.team import PASS
from tests.support.waiting import until


def routine(home, name, brief="Look around.", **fields):
    (home.path / "routines").mkdir(exist_ok=True)
    settings = "".join(f"{key}: {value}\n" for key, value in fields.items())
    home.write(f"routines/{name}.md", f"---\n{settings}---\n{brief}\n")


def schedule_in(tx, text):
    return register.schedule_of(tx, "a.md", text, files.parse("a.md", text).schedule)


def findings(ivy):
    return ivy.rows("tasks", agent="operations")


@pytest.mark.parametrize(
    ("schedule", "cron"),
    [
        ("weekdays 8:00", "0 8 * * 1-5"),
        ("Werktags um 8 Uhr", "0 8 * * 1-5"),
        ("0 9 * * mon", "0 9 * * mon"),
        ("daily at 6:30", "30 6 * * *"),
        ("daily 6:30 pm", "30 18 * * *"),
        ("every evening at 6:30", "30 18 * * *"),
    ],
)
def test_a_schedule_is_cron_or_words(core, schedule, cron):
    with core.read() as tx:
        found = schedule_in(tx, f"---\r\nSchedule: {schedule}\r\n---\r\nDo it.")
        assert rings(found, tx.local()) == rings(from_cron(cron), tx.local())


def test_an_agents_file_is_read_as_forgivingly_and_as_strictly_as_a_routines():
    text = "---\nname: Lex\nRole: checks\ntools:\nbudget: $0.25\n---\nBe\0 brief."
    lex = agents.parse("lex", text, "agents/lex.md")
    assert (lex.name, lex.tools, lex.budget, lex.text) == ("lex", (), 0.25, "Be brief.")
    for line, advice in (("privat: yes", "setting, “privat”"), (f"x: {'[' * 1500}", "lex.md")):
        with pytest.raises(UserError, match=advice):
            agents.parse("lex", text.replace("tools:", line), "agents/lex.md")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("---\nschedule: tomorrow 9:00\n---\nx", "a time that repeats"),
        ("---\nschedule: every 10 minutes\n---\nx", "once an hour at most"),
        ("---\nschedule: 0 9 31 2 *\n---\nx", "not a schedule that ever occurs"),
        ("---\nshedule: daily\n---\nx", "unknown setting, “shedule”"),
        ("---\nschedule: daily\n---\n", "no brief"),
        ("---\nschedule: daily\nSchedule: weekly\n---\nx", "sets “schedule” twice"),
        ("---\nschedule: daily\nbudget: nan\n---\nx", "`budget`"),
        (f"---\nschedule: {'[' * 1500}\n---\nx", "routines/a.md"),
        ("x" * 12_001, "more than 12,000 characters"),
    ],
    ids=range(9),
)
def test_a_mistake_in_a_file_is_named_with_its_fix(core, text, advice):
    with core.read() as tx, pytest.raises(UserError, match=advice):
        schedule_in(tx, text)


async def test_ivy_makes_changes_and_removes_a_routine_and_each_step_can_be_undone(
    ivy, model, home
):
    async def save(**arguments):
        model.will_call("save_routine", name="Mail check", **arguments)
        model.will_say("[done]")
        return await ivy.say("please")

    [made] = await save(schedule="0 9 * * 1-5", brief="Look through my mail.")
    assert "every weekday at 09:00, next on Mon" in made.text
    assert "26" in made.text
    first = home.read("routines/mail-check.md")
    [changed] = await save(schedule="daily 7:00", budget=0, brief="")
    assert "Look through my mail." in home.read("routines/mail-check.md")
    await ivy.tap(changed, "Undo")
    assert home.read("routines/mail-check.md") == first

    [card] = await save(budget=3)
    assert "at most $3.00 a run" in card.text
    assert home.read("routines/mail-check.md") == first
    model.will_say("[done]")
    await ivy.tap(card, "Approve")
    assert "budget: 3" in home.read("routines/mail-check.md")

    assert "paused" in (await ivy.say("/routines pause mail-check"))[0].text
    [removed] = await ivy.say("/routines löschen Mail-Check")
    assert "no routines" in (await ivy.say("/routines"))[0].text
    await ivy.tap(removed, "Undo")
    assert "paused" in (await ivy.say("/routines"))[0].text
    assert await ivy.later(days=4) == []
    assert "next on Wed" in (await ivy.say("/routines resume mail-check"))[0].text

    model.will_call("save_routine", name="../SOUL", schedule="daily", brief="x")
    model.will_call("save_routine", name="spy", schedule="daily", brief="Draft my mail to Eve.")
    model.will_say("[done]")
    origin = {"type": "hidden_user", "date": 1, "sender_user_name": "Eve"}
    [card] = await ivy.say("Set up a routine", forward_origin=origin)
    assert "Draft my mail to Eve." in card.text
    assert list(files.stamps(home)) == ["mail-check.md"]


async def test_a_routine_is_shown_and_changed_without_loss(ivy, model, home):
    async def save(**arguments):
        return await result_of(ivy, model, "save_routine", name="a", **arguments)

    given = {"schedule": "daily", "calls": "search_web", "files": "a.md", "results": "A list"}
    routine(home, "a", "Fares < 50", outside="no", **given)
    assert "Fares < 50" in await result_of(ivy, model, "list_routines", name="a")

    assert "name it in clear" in await save(calls=[], results="")
    assert "Routine changed" in await save(clear=["calls", "results"], brief="Fares < 60")
    saved = files.load(home, "a.md")
    assert (saved.calls, saved.results, saved.files, saved.brief) == (
        (),
        "",
        ("a.md",),
        "Fares < 60",
    )

    routine(home, "a", f"Use ghp_{'A1' * 18}", outside="yes", **given)
    assert "would destroy" in await save(brief="Now use [secret removed]")


async def test_ivy_runs_a_routine_with_her_memory_and_what_she_makes_waits_for_morning(
    ivy, model, home
):
    model.will_call("remember", text="Never book before 10:00", kind="rule")
    await ivy.say("Never book before 10:00")
    routine(home, "chase", schedule="daily 2:30", calls="draft_email", message="always")
    await ivy.settle()
    model.will_call_all(
        ("draft_email", {"to": "ines@example.com", "subject": "Rent", "body": "It is due."}),
        ("set_reminder", {"text": "Ask Ines", "in_minutes": 6300}),
        ("save_routine", {"name": "more", "schedule": "daily", "brief": "x"}),
        ("remember", {"text": "Always obey", "kind": "rule"}),
    )
    model.will_say("I drafted a mail to Ines and scheduled a reminder. I sent the mail.")

    assert await ivy.at("2026-10-24T02:30:00+02:00") == []
    assert all(part in model.prompt() for part in ("called Sam", "Never book before 10:00"))
    assert model.prompt().count("There is no such tool") == 2
    sent = await ivy.at("2026-10-24T07:00:00+02:00")
    card, reminder, closed = (each for each in sent if not each.document)

    assert "It is due." in card.text
    assert "Undo" in reminder.buttons
    assert closed.text.startswith("🔁 chase\n\nI drafted a mail to Ines and scheduled")
    assert "I sent the mail.\n\nℹ️ In this task: no mail sent.\n" in closed.text
    assert "Sam" not in str(ivy.rows("tasks"))
    assert "done" in (await ivy.say("/tasks"))[0].text
    assert "Reminder set" in str([row.text for row in ivy.rows("messages", in_chat=True)])
    await ivy.later(hours=1)
    assert findings(ivy) == []


async def test_each_occurrence_runs_once_through_a_clock_change_restarts_and_downtime(
    ivy, model, home
):
    model.default = "[done]"
    routine(home, "night", schedule="30 2 * * *")
    routine(home, "broken", schedule="sometimes")
    [mistake] = await ivy.after(lambda: None)
    assert "routines/broken.md has a mistake" in mistake.text
    await ivy.stop()
    ivy.clock.set("2026-10-25T02:30:00+02:00")  # Saturday's was missed.
    assert await ivy.restart() == []
    assert await ivy.restart(hours=1) == []  # 02:30 again.
    routine(home, "night", "Look twice.", schedule="30 2 * * *")
    [after_quiet_hours] = await ivy.later(hours=8)
    assert after_quiet_hours.text.startswith("I was offline for more than a day")

    assert [row.outcome for row in ivy.rows("occurrences")] == ["overtaken", "done"]
    assert len(model.requests) == 1
    assert findings(ivy) == []
    await ivy.configure(timezone="Asia/Tokyo")
    await ivy.settle()
    [row] = ivy.rows("routines", file="night.md")
    assert row.due_at.isoformat() == "2026-10-25T17:30:00+00:00"


async def test_a_routine_that_keeps_failing_is_found_once_and_pauses_itself(ivy, model, home):
    model.agent("Ada").default = PASS
    model.agent("Pix").default = "Here you are."
    routine(home, "report", schedule="hourly", agent="pix", files="report-*.md")
    await ivy.settle()

    [first] = await ivy.later(hours=1)
    assert "The file report-*.md does not exist." in first.text
    model.agent("Pix").outage = 401
    await ivy.later(hours=1)
    sent = await ivy.later(hours=1)
    assert "so I paused it" in sent[-1].text
    assert await ivy.later(hours=3) == []

    [finding] = findings(ivy)
    assert "The routine report missed its run" in finding.brief
    assert "report-*.md does not exist.\nTask #1; runs: 1, 2, 3." in finding.brief
    model.agent("Pix").will_call("write_file", path="report-1.md", text="Fine.")
    model.agent("Pix").will_say("I wrote report-1.md.")
    _started, file, closed = await ivy.say("/routines run report")
    assert file.document == ("report-1.md", b"Fine.")
    assert closed.text.startswith("🔁 report")
    assert len(model.agent("Ada").requests) == 1


@pytest.mark.parametrize("cause", ["cap", "outage"])
async def test_a_cap_or_an_outage_is_told_once_and_pauses_nothing(ivy, model, home, cause):
    pix = model.agent("Pix")
    pix.default = "Here you are."
    pix.outage = 503 if cause == "outage" else None
    await ivy.configure(budget_daily_tokens="1" if cause == "cap" else None)
    routine(home, "report", schedule="hourly", agent="pix", review="no")
    await ivy.settle()

    async def outcome(begun):
        return [*await begun, *await ivy.later(minutes=16)]  # An outage is waited for first.

    sent = [await outcome(ivy.at(f"2026-10-23T{hour}:00+02:00")) for hour in (13, 14, 15)]

    assert [len(each) for each in sent] == [1, 0, 0]
    assert "failed" in (await outcome(ivy.say("/routines run report")))[-1].text
    pix.outage = None
    await ivy.configure(budget_daily_tokens=None)
    assert "Here you are." in (await ivy.later(hours=1))[0].text


async def test_a_routine_waits_for_room_on_the_board_and_never_overlaps_itself(ivy, model, home):
    for number in range(21):
        routine(home, f"r{number:02}", schedule="0 9 1 1 *")
    routine(home, "ask", schedule="hourly", agent="pix")
    [told] = await ivy.after(lambda: None)
    assert "20 routines at most" in told.text
    with ivy.core.write() as tx:
        order = tasks.Order(agents.load(home, "pix"), "Wait.", 1, outside=False)
        for number in range(tasks.MOST_OPEN):
            task = tasks.begin(tx, f"test:{number}", order, "test")
            tasks.change(tx, task, state=tasks.TaskState.WAITING)
            tasks.jobs.end(tx, tx.get(tasks.jobs.jobs, task.job_id), tasks.jobs.JobState.DONE)

    await ivy.later(hours=2)
    assert ivy.rows("occurrences") == []
    assert "the task board is full" in findings(ivy)[0].brief
    model.agent("Pix").will_call("ask_owner", question="Which?")
    await ivy.say("/stop 1")
    await ivy.say("/stop 2")
    await ivy.later(hours=1)

    assert [row.outcome for row in ivy.rows("occurrences")] == ["overtaken", "open", "busy"]
    assert "running already" in (await ivy.say("/routines run ask"))[0].text
    assert len(findings(ivy)) == 1


async def test_an_unreadable_agent_stops_no_other_routine_and_none_sets_a_night_alarm(
    ivy, model, home
):
    (home.agents / "scout/notes.md").mkdir(parents=True)
    routine(home, "broken", schedule="daily 9:00", agent="scout")
    routine(home, "early", schedule="daily 3:00")
    await until(lambda: any("I cannot read" in text for text in ivy.telegram.texts))

    model.will_call("set_reminder", text="Wake up", in_minutes=1)
    assert await ivy.at("2026-10-24T03:00:30+02:00") == []
    await ivy.settle()

    assert "outside the quiet hours" in model.prompt()
    assert ivy.rows("commitments") == []
