"""`/memory` and `/why` in chat."""

from bot.memory import entries
from bot.memory.entries import Draft
from bot.memory.kinds import Kind, Trust
from config import tables


def keep(ivy, text, trust=Trust.OWNER, **fields):
    with ivy.core.write() as tx:
        return entries.keep(tx, Draft(text, trust, "ivy", **fields), ()).entry.id


async def reply(ivy, text):
    [message] = await ivy.say(text)
    return message.text


async def test_memory_can_be_browsed_and_searched_without_a_model(ivy):
    await ivy.configure(model=None)
    assert "I have no entries yet" in await reply(ivy, "/memory")
    keep(ivy, "Never book before 10:00", kind=Kind.RULE)
    for choice in ("MySQL", "SQLite"):
        decision = {"kind": Kind.DECISION, "topic": "database", "about": ["Atlas"]}
        keep(ivy, f"Use {choice}", reason="One *file*", alternatives="Oracle", **decision)
    keep(ivy, "Atlas ships in 2031", Trust.OUTSIDE, about=["Atlas"])
    keep(ivy, "Waiting for the plumber", Trust.INFERRED, kind=Kind.THREAD)

    overview = await reply(ivy, "/memory")
    assert overview.startswith("Facts: 1 · Standing rules: 1 · Decisions: 1 · Open threads: 1")
    assert "Waiting for the plumber (#5, inferred, Fri 23 Oct 2026)" in overview
    assert "MySQL" not in overview
    assert "kappa" not in overview
    entry = await reply(ivy, "/memory 3")
    for part in (
        "decision, strategic, your word, active",
        "Reason: One *file*",
        "Said: 1×",
        "Confidence: 100%",
        "About: Atlas",
        "Replaces\n\n• Use MySQL (#2, replaced",
        "Linked entries\n\n• Atlas ships in 2031 (#4, outside text",
    ):
        assert part in entry
    assert "Replaced by\n\n• Use SQLite" in await reply(ivy, "/memory #2")
    assert "Never book before 10:00" in await reply(ivy, "/memory Regeln")
    assert "Use SQLite (decision, ivy" in await reply(ivy, "/memory log")
    assert "No entry or message matches" in await reply(ivy, "/memory good zebras")
    assert "There is no entry #99" in await reply(ivy, "/memory #99")

    assert "Atlas ships in 2031" in await reply(ivy, "/memory 2031")
    answer = ivy.rows("outbox")[-1]
    assert answer.payload["outside"]
    assert ivy.rows("sources", derived=f"outbox:{answer.id}", source="memory:4")


async def test_the_owner_corrects_drops_and_restores_and_can_undo_each(ivy):
    keep(ivy, "Sam lives in Leeds", Trust.INFERRED, topic="home address")
    keep(ivy, "Waiting for the plumber", kind=Kind.THREAD)

    def active():
        return [(row.text, row.trust) for row in ivy.rows("memories", state="active", kind="fact")]

    leeds, york = [("Sam lives in Leeds", "inferred")], [("I live in York", "owner")]
    [corrected] = await ivy.say("/memory correct 1 I live in York")
    assert corrected.text.startswith("Corrected: I live in York (#3")
    assert active() == york
    await ivy.tap(corrected, "Undo")
    assert active() == leeds

    await ivy.say("/memory korrigiere #1: I live in York")
    assert "replaced by #4" in await reply(ivy, "/memory correct 1 I live in Hull")
    [restored] = await ivy.say("/memory restore 1")
    assert active() == leeds
    await ivy.tap(restored, "Undo")
    assert active() == york

    [dropped] = await ivy.say("/memory drop 4")
    assert active() == []
    assert "#4 is dropped already" in await reply(ivy, "/memory drop 4")
    await ivy.tap(dropped, "Undo")
    assert "I changed nothing" in await reply(ivy, "/memory correct 4")
    assert "at most 2,000" in await reply(ivy, "/memory correct 4 " + "long " * 500)
    keep(ivy, "Sam lives in Hull", Trust.INFERRED, topic="home address")
    assert york[0] in active()

    await ivy.say("/memory correct 4 I live in YORK")
    assert ("I live in YORK", "owner") in active()
    assert (await reply(ivy, "/memory drop 2")).startswith("Closed: Waiting for the plumber")
    await ivy.say("/memory bad 1")
    assert "Your rating: 👎" in await reply(ivy, "/memory 1")


async def test_why_shows_what_the_last_answer_rested_on(ivy, model):
    assert "not answered anything" in await reply(ivy, "/why")
    keep(ivy, "Never book before 10:00", kind=Kind.RULE)
    keep(ivy, "The dentist is Dr Okafor")
    keep(ivy, "Parking costs four pounds", Trust.OUTSIDE)
    model.will_call("recall", query="parking")
    model.will_say("Dr Okafor.")
    await ivy.say("Who is the dentist?")
    with ivy.core.write() as tx:  # A summary that is written later was not in view.
        later = {"at": tx.now, "role": "model", "in_chat": False}
        summary = tx.insert(tables.messages, text="They talked about teeth.", **later)
        tx.insert(tables.summaries, at=tx.now, up_to=1, message_id=summary)

    why = await reply(ivy, "/why")

    for part in (
        "Always in view\n\n• Never book before 10:00 (#1",
        "Found for your message\n\n• The dentist is Dr Okafor (#2",
        "Looked up\n\n• Parking costs four pounds (#3, outside text",
        "recall: read only",
        "Outside text was in view",
        "Model: openai/stand-in. Calls: 2",
    ):
        assert part in why
    assert "teeth" not in why
    model.will_say("Welcome.")
    await ivy.say("Thanks")
    assert "They talked about teeth." in await reply(ivy, "/why")
