"""Old messages go, and what lasts stays."""

from bot.channels import timeline
from bot.skills import gaps
from tests.support.traces import traces
from tests.support.waiting import until
from tests.test_forgetting import call, chat, fact, known
from tests.test_media import document


async def test_after_a_year_the_talk_is_gone_and_the_allergy_known(ivy, model, telegram):
    await call(
        ivy,
        model,
        "I am allergic to peanuts. Zanzibar was lovely.",
        fact("The owner is allergic to peanuts", "I am allergic to peanuts", permanent=True),
        ("add_todo", {"text": "Tax return"}),
    )
    await chat(ivy, model, "", "A quokka.", document=document(telegram, "a.txt", b"Quokka"))
    with ivy.core.write() as tx:
        gaps.note(tx, "Goal: find flights to Zanzibar", "test", outside=False, agent="scout")
    await ivy.later(days=300)
    await chat(ivy, model, "Still recent")
    receipts, audit = len(ivy.rows("runs")), ivy.rows("audit")

    await ivy.later(days=66)

    await until(lambda: not ivy.rows("files"))
    await until(lambda: not traces(ivy, "zanzib", "quokk"))
    assert [row.text for row in ivy.rows("inbox")] == ["Still recent"]
    assert ivy.rows("files") == ivy.rows("attachments") == ivy.rows("changes") == []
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

    await ivy.later(days=2)

    await until(lambda: not ivy.rows("messages", run_id=1))
    await until(lambda: not traces(ivy, "zanzib"))
    assert ivy.rows("outbox", key="reply:1")
    with ivy.core.read() as tx:
        shown = str(timeline.page(tx, None, str))
    assert "Lunch" in shown
    assert "forgotten" not in shown
    await ivy.tap(card, "Discard")
    assert card.text.endswith("Discarded.")
