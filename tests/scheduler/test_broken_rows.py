"""One row that raises stops no other."""

from bot.agent.cards import board
from config import tables
from guard.payloads import Kind
from tests.features.mail.test_drafts import draft
from tests.features.routines.test_routines import routine
from tests.support.team import PASS


def texts(messages):
    return sorted(message.text for message in messages)


def damage(ivy, table, row_id, **values):
    with ivy.core.write() as tx:
        tx.update(tables.metadata.tables[table], row_id, **values)


async def test_a_broken_reminder_stops_no_other_reminder_or_briefing(ivy):
    await ivy.configure(briefing_evening="19:00", model=None)
    await ivy.say("/remind every day at 18:00 broken")
    await ivy.say("/remind 19:00 tablets")
    damage(ivy, "commitments", 1, rule="no schedule")

    ring, warning, briefing = texts(await ivy.at("2026-10-23T19:00+02:00"))

    assert ring == "⏰ tablets"
    assert "keeps failing" in warning
    assert "Evening briefing" in briefing
    assert await ivy.later(minutes=1) == []


async def test_a_broken_routine_stops_no_other(ivy, model):
    model.agent("Ada").default, model.agent("Pix").default = PASS, "All is well."
    for name in ("a", "b"):
        routine(ivy.home, name, schedule="daily 13:00", agent="pix")
    await ivy.settle()
    damage(ivy, "routines", 1, rule="no schedule")

    assert any("All is well." in text for text in texts(await ivy.at("2026-10-23T13:00+02:00")))


async def test_a_broken_held_message_stops_no_other(ivy):
    await ivy.at("2026-10-23T23:00+02:00")
    await ivy.post(Kind.RESULT, "Broken", "Whole")
    damage(ivy, "outbox", 1, payload={})

    assert "Whole" in texts(await ivy.at("2026-10-24T07:00+02:00"))


async def test_a_card_that_cannot_be_updated_blocks_no_further_mail(ivy, model, mail, monkeypatch):
    first, second = await draft(ivy, model), await draft(ivy, model, subject="Dinner")
    monkeypatch.setattr(board, "_show_outcome", lambda *_arguments: 1 / 0)

    await ivy.tap(first, "Send")
    await ivy.tap(second, "Send")

    assert [each["Subject"] for each in mail.sent] == ["Lunch", "Dinner"]
