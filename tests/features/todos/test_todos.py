"""To-dos and priorities, in chat and in briefings."""

from datetime import timedelta

import pytest

from bot.agent.sections import Place, Section
from bot.features.briefings import overview
from bot.features.reminders import reminders
from bot.features.todos import todos
from bot.scheduler.schedule import Once
from guard import gate
from guard.payloads import Kind


async def call(ivy, model, tool, /, **arguments):
    model.will_call(tool, **arguments)
    model.will_say("[done]")
    return (await ivy.say("please"))[0]


@pytest.fixture
async def three(ivy, model):
    for text in ("Tax return", "Fix *bike*", "Call bank"):
        await call(ivy, model, "add_todo", text=text)


@pytest.mark.usefixtures("three")
async def test_todos_are_kept_ranked_and_ticked_off(ivy, model):
    ranked = await call(ivy, model, "set_priorities", items=["#3", "Book flight", "tax return"])
    done = await call(ivy, model, "close_todo", id=3)

    [listing] = await ivy.say("/todos")

    assert (
        ranked.text
        == "Priorities set\n\n1. Call bank (#3)\n2. Book flight (#4)\n3. Tax return (#1)"
    )
    assert done.text == "☑ Done: Call bank (#3)"
    assert listing.text == (
        "Priorities\n\n1. Book flight (#4)\n2. Tax return (#1)\n\nTo-dos\n\n• Fix *bike* (#2)"
    )
    assert "Priority 2: Book flight (#4)" in model.prompt()


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("add_todo", {"text": "More"}),
        ("close_todo", {"id": 1, "drop": True}),
        ("set_priorities", {"items": ["New", "#2"]}),
    ],
)
@pytest.mark.usefixtures("three")
async def test_each_change_can_be_undone_once(ivy, model, tool, arguments):
    await call(ivy, model, "set_priorities", items=["#1"])
    [before] = await ivy.say("/todos")
    change = await call(ivy, model, tool, **arguments)
    assert (await ivy.say("/todos"))[0].text != before.text

    await ivy.tap(change, "Undo")
    [stale] = await ivy.tap(change, "Undo")

    assert (await ivy.say("/todos"))[0].text == before.text
    assert stale.text.endswith("I did nothing. ↩ Undone.")


async def test_an_undo_takes_effect_with_the_tap_whatever_the_hourly_limit(ivy, model, monkeypatch):
    monkeypatch.setattr(gate, "hourly_limit", lambda kind, _: 1 if kind is Kind.WRITE else 600)
    for text in ("Sell piano", "Learn Dutch"):
        await ivy.tap(await call(ivy, model, "add_todo", text=text), "Undo")

    assert not ivy.rows("outbox", action="restore_todos")
    assert [row.state for row in ivy.rows("todos")] == ["dropped", "dropped"]


@pytest.mark.usefixtures("three")
async def test_the_morning_has_priorities_and_the_evening_reviews_and_proposes(ivy, model):
    for text in ("Sell piano", "Learn Dutch"):
        await call(ivy, model, "add_todo", text=text)
    await ivy.later(days=8)
    await call(ivy, model, "add_todo", text="Buy rosin")
    await call(ivy, model, "set_priorities", items=["#3", "#2"])
    await call(ivy, model, "close_todo", id=3)
    await ivy.configure(model=None)

    _coming, morning = await ivy.say("/brief morning")
    _coming, evening = await ivy.say("/brief evening")

    assert "Priorities\n\n1. Fix *bike* (#2)" in morning.text
    for expected in (
        "Done today\n\n• Call bank (#3)\n\n",
        "Still open\n\n• Buy rosin (#6)",
        "open for over a week\n\n• Learn Dutch (#5)",
        "for tomorrow\n\n1. Fix *bike* (#2)\n2. Tax return (#1)\n3. Sell piano (#4)",
    ):
        assert expected in evening.text


@pytest.mark.usefixtures("three")
async def test_an_old_undo_does_not_reopen_what_was_done_since(ivy, model):
    ranked = await call(ivy, model, "set_priorities", items=["#1", "Tax return", "#2"])
    await call(ivy, model, "close_todo", id=1)

    [refusal] = await ivy.tap(ranked, "Undo")

    assert refusal.text.endswith("Your to-dos have changed since.")
    assert [(row.state, row.rank) for row in ivy.rows("todos")][:2] == [("done", None), ("open", 2)]


@pytest.mark.parametrize("tool", ["close_todo", "cancel_reminder"])
async def test_a_change_to_a_row_of_outside_text_is_marked(ivy, model, tool):
    with ivy.core.write() as tx:
        for number in range(1, 51):  # The last is out of the model's view.
            origin = {"source": "owner", "outside": number == 50}
            todos.add(tx, f"Chore {number}", **origin)
            reminders.create(tx, str(number), "Tea", Once(tx.now + timedelta(number)), **origin)

    await call(ivy, model, tool, id=50)

    [made] = ivy.rows("tool_calls")
    [result] = ivy.rows("messages", id=made.result_id)
    [asked] = ivy.rows("messages", id=result.parent_id)
    assert (made.outcome, asked.outside, result.outside) == ("changed", False, True)


async def test_a_warning_is_not_cut_off_with_a_long_list(ivy):
    crowded = Section("Calendar", [*(f"event {n}" for n in range(40)), "⚠️ One feed failed."])

    with ivy.core.read() as tx:
        first, *_rest = overview.gather(tx, False, [(Place.EVENTS, [crowded])])

    assert "One feed failed" in first.text
