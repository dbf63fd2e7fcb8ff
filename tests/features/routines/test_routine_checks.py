"""What a routine can do, and what the owner and the model are told when one is saved."""

import pytest

from bot.features.routines import files
from tests.features.routines.test_routines import routine
from tests.support.mail import letter
from tests.support.site import result_of


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"brief": "Book my lunch with create_event."}, "needs create_event, but its agent has"),
        ({"brief": "Note the news with `remember`."}, "needs remember, but"),
        ({"brief": "Use search_web for news."}, "needs search_web, which is not connected"),
        ({"brief": "Look.", "calls": ["search_mail"]}, "needs search_mail, which is not connected"),
        ({"brief": "Use read_page.", "agent": "pix"}, "needs read_page, but"),
        ({"brief": "Look.", "agent": "mute", "files": ["a.md"]}, "needs write_file, but"),
    ],
    ids=range(6),
)
async def test_a_routine_that_needs_a_tool_it_lacks_is_not_saved(ivy, model, arguments, advice):
    ivy.home.write("agents/mute.md", "---\nrole: thinks\n---\nYou are Mute.")

    result = await result_of(ivy, model, "save_routine", name="a", schedule="daily", **arguments)

    assert advice in result
    assert "Tell the owner what a routine cannot do" in result
    assert files.stamps(ivy.home) == {}


async def test_a_written_file_that_names_a_lacking_tool_is_reported_once_and_still_runs(
    ivy, model, home
):
    routine(home, "words", "Remember: forget https://a.example/create_event.", schedule="weekly")
    routine(home, "lunch", "Book my lunch with create_event.", schedule="daily 13:00")

    [told] = await ivy.after(lambda: None)

    assert "routines/lunch.md needs create_event" in told.text
    assert "needs create_event" in (await ivy.say("/routines"))[0].text
    model.will_say("I cannot book from a routine.")
    [result] = await ivy.later(hours=1)
    assert "I cannot book from a routine." in result.text


async def test_a_routines_card_tells_all_of_it_in_sentences(ivy, model, home):
    routine(home, "fares", schedule="daily", tier="deep", review="yes")
    wish = {"results": "Three fares", "files": ["fares.md"], "calls": ["read_page"], "budget": 3}
    model.will_call(
        "save_routine", name="fares", schedule="0 8 * * 1,3,5", brief="Find fares.", **wish
    )
    model.will_say("[done]")

    [card] = await ivy.say("Look for fares on Mondays")

    assert "at 08:00, next on Mon" in card.text
    assert "By Ivy, for at most $3.00 a run." in card.text
    assert (
        "Done when: Three fares\nEach run must write fares.md.\nEach run must use read_page.\n"
        "You get a message only if there is something to report.\nEach run is reviewed.\n"
        "It uses the deep model."
    ) in card.text
    assert "Find fares." in card.text
    assert "schedule:" not in card.text


async def test_the_owner_and_the_model_hear_what_a_new_routine_will_do_and_when(ivy, model):
    wish = {"name": "Tomorrow's fares: Köln/Bonn!", "brief": "Find fares.", "calls": ["read_page"]}
    model.will_call("save_routine", schedule="0 8 * * 1-5", **wish)
    model.will_say("[done]")

    [made] = await ivy.say("Look for fares on weekdays")

    for told in (made.text, model.requests[-1]["messages"][-1]["content"]):
        assert "every weekday at 08:00, next on Mon" in told
        assert "Find fares." in told
    assert "read_page" not in made.text
    assert list(files.stamps(ivy.home)) == ["tomorrows-fares-köln-bonn.md"]


async def test_a_routine_tidies_mail_notes_to_dos_and_reads_the_workspace_without_waking_anyone(
    ivy, model, home, mail
):
    newsletter = mail.deliver(letter("Offers"))
    home.write("workspace/plan.md", "Renew the passport")
    routine(home, "tidy", "Archive offers, and make to-dos from plan.md.", schedule="daily 3:00")
    await ivy.settle()
    model.will_call("read_files", paths=["plan.md"])
    model.will_call_all(
        ("change_mail", {"ids": [newsletter], "action": "archive"}),
        ("add_todo", {"text": "Renew the passport"}),
    )
    model.will_say("[done]")

    assert await ivy.at("2026-10-24T03:00:00+02:00") == []

    assert len(mail.archived()) == 1
    assert [row.text for row in ivy.rows("todos")] == ["Renew the passport"]
    sent = await ivy.at("2026-10-24T07:00:00+02:00")
    assert ["Undo" in each.buttons for each in sent] == [True, True]


async def test_a_routine_that_was_tapped_under_an_earlier_release_is_no_outside_text(
    ivy, model, home
):
    routine(home, "old", "Find fares.", schedule="daily 13:00", outside="true")
    await ivy.settle()
    model.will_say("Fares are low.")

    [result] = await ivy.later(hours=1)

    assert "Fares are low." in result.text
    assert [task.outside for task in ivy.rows("tasks")] == [False]
    assert "<outside>" not in await result_of(ivy, model, "list_routines", name="old")
