"""What the model is given of a long conversation."""

from hypothesis import given
from hypothesis import strategies as st

from bot.agent import transcript
from bot.agent.transcript import Role, StoredMessage
from bot.features.todos import todos
from tests.support.seeded import seeded
from tests.support.upkeep import keep
from tests.support.waiting import until


async def fill(ivy, count=9):
    for number in range(count):
        await ivy.say(f"chapter {number} " + "word " * 600)


async def test_a_long_conversation_is_compacted_in_the_background(ivy, model):
    await ivy.say("Never book before 10:00.")
    model.default = "SUMMARY: nothing before 10:00."
    await fill(ivy)
    [summary_request] = [n for n, request in enumerate(model.requests) if "tools" not in request]

    await ivy.say("and now?")

    assert "Never book before 10:00." in model.prompt(summary_request)
    assert "[Summary of the conversation so far]\nSUMMARY" in model.prompt()
    assert "chapter 0" not in model.prompt()
    assert "chapter 8" in model.prompt()


async def test_a_cut_off_summary_changes_nothing(ivy, model):
    await fill(ivy, 7)
    model.will_say("Done.")
    model.will_say("Half a summ", finish_reason="length")
    await ivy.say("chapter 7 " + "word " * 700)

    assert [job.state for job in ivy.rows("jobs")] == ["skipped"]
    assert ivy.rows("summaries") == []


async def test_a_prompt_too_long_for_the_model_is_retried_with_less_history(ivy, model):
    await fill(ivy, 6)
    model.will_fail(
        400, "This model's maximum context length is 4096 tokens", "context_length_exceeded"
    )

    assert [reply.text for reply in await ivy.say("newest")] == ["Done."]
    assert "chapter 0" not in model.prompt()
    assert model.prompt().rstrip().endswith("newest")


async def test_a_long_reading_fades_at_a_pause_once_it_is_three_turns_old(ivy, model):
    for number in range(9):
        keep(ivy.core, f"The garden's bed number {number} " + "is full of roses and " * 5)
    model.will_call("recall", query="garden")
    await ivy.say("What grows in my garden?")
    reading = model.requests[-1]["messages"][-1]

    async def after(minutes):
        await ivy.later(minutes=minutes)
        await ivy.say("Thanks")
        return next(each for each in model.requests[-1]["messages"] if each["role"] == "tool")

    assert [await after(minutes) for minutes in (6, 6, 6, 1)] == [reading] * 4
    assert (await after(6))["content"].startswith("[Left out by now")


async def test_new_starts_afresh_and_keeps_open_objects(ivy, model):
    await ivy.say("a secret")
    await ivy.say("/remind 17:00 bins")
    await ivy.say("/new")

    await ivy.say("hi")

    assert "a secret" not in model.prompt()
    assert "Reminder #1 bins" in model.prompt()


async def test_what_was_open_at_the_last_handover_stays_put_while_now_has_the_changes(ivy, model):
    model.will_call_all(("add_todo", {"text": "milk"}), ("add_todo", {"text": "eggs"}))
    await ivy.say("note milk and eggs")
    await ivy.say("/remind 17:00 bins")
    await ivy.later(minutes=31)
    model.will_call_all(("close_todo", {"id": 1}), ("add_todo", {"text": "jam"}))

    await ivy.say("got milk, need jam")

    before, after = (request["messages"][1]["content"] for request in model.requests[-2:])
    assert before == after
    assert "To-do: milk (#1)\nTo-do: eggs (#2)" in after
    assert "Last handover" in after
    assert "To-do: jam (#3)\nDone: milk (#1)\n</now>" in model.prompt()
    assert model.prompt().count("Reminder #1 bins") == 1

    await ivy.later(minutes=31)
    await ivy.say("hi")
    assert "To-do: milk" not in model.prompt()


async def test_ticked_off_todos_crowd_no_open_one_out_of_the_prompt(ivy, model):
    with ivy.core.write() as tx:
        for number in range(1, 12):
            todos.add(tx, f"chore {number}", source="owner", outside=False)
    await ivy.say("hi")
    await ivy.later(minutes=31)
    model.will_call("close_todo", id=1)

    await ivy.say("the first is done")

    assert "To-do: chore 11 (#11)\nDone: chore 1 (#1)\n</now>" in model.prompt()


async def test_a_reminder_going_off_mid_turn_parts_no_call_from_its_result(ivy, model, telegram):
    await ivy.say("/remind in 1 minute tea")
    model.will_call_all(("list_reminders", {}), ("think_harder", {}))
    thinking = model.will_wait()
    model.will_call("cancel_reminder", id=7)
    telegram.write("go")
    await until(lambda: thinking.reached)
    ivy.clock.advance(minutes=1)
    await until(lambda: "⏰ tea" in telegram.texts)

    await ivy.after(thinking.open)
    await ivy.say("and?")

    assert model.rejected == []
    assert "⏰ tea" in model.prompt()


@st.composite
def conversations(draw):
    """Stored rows: a message may come between results, and a turn stop short of some."""
    rows, unanswered = [], []

    def add(role, text, data=None, parent=None):
        padded = text + "." * draw(st.integers(0, 60))
        rows.append(
            StoredMessage(len(rows), None, role, padded, False, data, 1, parent, None, None)
        )

    for role in draw(st.lists(st.sampled_from([*Role, Role.RESULT, Role.MODEL]), max_size=25)):
        if role is Role.MODEL:
            ids = [f"{len(rows)}-{n}" for n in range(draw(st.integers(0, 3)))]
            unanswered = [(len(rows), call_id) for call_id in ids]
            add(role, "", {"calls": [{"id": i, "name": "tool", "arguments": "{}"} for i in ids]})
        elif role is not Role.RESULT:
            add(role, "words")
        elif unanswered:
            parent, call_id = unanswered.pop(0)
            add(role, f"for {call_id}", parent=parent)
    return rows


@seeded(100)
@given(conversations(), st.integers(0, 5), st.integers(0, 1500))
def test_trimming_keeps_the_newest_that_fits_and_each_result_behind_its_call(rows, lost, room):
    history = transcript.blocks(rows[lost:])

    kept = transcript.newest(history, room)

    dropped = history[: len(history) - len(kept)]
    assert [*dropped, *kept] == history
    assert sum(block.size for block in kept) <= room
    assert not dropped or sum(block.size for block in [dropped[-1], *kept]) > room
    entries = iter([entry for block in kept for entry in block.entries(1)])
    for entry in entries:
        assert entry.role != "tool"
        for call in entry.calls:
            result, stored = next(entries), [r.text for r in rows if f"for {call.id}" in r.text]
            assert result.answers == call.id
            assert [result.text] == (stored or ["Not carried out: the turn was stopped."])
