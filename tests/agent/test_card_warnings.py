"""A card has the same warnings and reasons wherever it is shown, and passes for nothing else."""

from contextlib import closing

import pytest

from bot.agent.cards import board
from bot.startup import open_core
from guard import approvals
from tests.admin.test_console_work import edit
from tests.backup.test_released import unpack
from tests.features.mail.test_drafts import draft

DOUBT = "may have gone out already"
REFUSED = "refused gone@example.com"


async def in_doubt(ivy, model, mail):
    card = await draft(ivy, model)
    mail.drop_after_data = True
    [again] = await ivy.tap(card, "Send")
    mail.drop_after_data = False
    return again


async def refused(ivy, model, mail):
    mail.refuse["gone@example.com"] = "550 No such user"
    [again] = await ivy.tap(await draft(ivy, model, to="gone@example.com"), "Send")
    return again


async def surfaces(room, ivy, model):
    """What each place says of the one open card."""
    [card] = await ivy.say("/approvals")
    model.will_say("Fine.")
    await ivy.say("How is it going?")
    shown = {"/approvals": card.text, "model": model.prompt().rpartition("<now>")[2]}
    for path, part in (
        ("approvals", ".approval"),
        ("today", "main"),
        ("", "#log .entry:has(button)"),
    ):
        await room.open(path)
        shown[path or "web chat"] = await room.page.locator(part).last.inner_text()
    return shown


def lacking(words, shown):
    return [place for place, said in shown.items() if words not in said]


@pytest.mark.parametrize(("trouble", "words"), [(in_doubt, DOUBT), (refused, REFUSED)])
async def test_every_surface_says_why_a_card_is_asked_again(room, ivy, model, mail, trouble, words):
    assert words in (await trouble(ivy, model, mail)).text

    assert lacking(words, await surfaces(room, ivy, model)) == []


async def test_the_doubt_outlasts_edits_and_a_second_failure(room, ivy, model, mail):
    await in_doubt(ivy, model, mail)

    await room.open("approvals")
    await edit(room, Text="One o'clock?")
    assert DOUBT in await room.page.locator(".approval").inner_text()

    mail.refuse["gone@example.com"] = "550 No such user"
    revised = await draft(ivy, model, cc="gone@example.com", replaces=3)
    assert DOUBT in revised.text

    [again] = await ivy.tap(revised, "Send")
    assert lacking(DOUBT, {"again": again.text, **await surfaces(room, ivy, model)}) == []
    assert REFUSED in again.text
    assert DOUBT not in (await draft(ivy, model, subject="Dinner")).text


async def test_an_edit_keeps_the_reason_until_it_puts_the_address_right(ivy, model, mail):
    await refused(ivy, model, mail)

    reworded = await draft(ivy, model, to="gone@example.com", body="One?", replaces=2)
    corrected = await draft(ivy, model, replaces=3)

    assert (REFUSED in reworded.text, "⚠️" in corrected.text) == (True, False)


async def test_a_long_cards_buttons_carry_the_doubt_on_whatsapp(ivy, model, mail, whatsapp):
    card = await draft(ivy, model, body="Noon? " * 400)
    mail.drop_after_data = True

    *_text, with_buttons = await ivy.tap(card, "Send")

    assert "Send" in with_buttons.buttons
    assert DOUBT in with_buttons.text


def test_a_card_that_the_release_offered_again_has_its_warning(home, clock):
    unpack(home.path.parent)

    with closing(open_core(home, clock)) as core, core.read() as tx:
        cards = {card.key: board.text(tx, card) for card in approvals.undecided(tx)}

    warned = {
        key.partition(":")[0]: text.count(DOUBT) for key, text in cards.items() if DOUBT in text
    }
    assert warned == {"again": 1}


async def test_the_outbox_tells_a_card_from_what_it_asks_for(room, ivy, model, mail):
    card = await draft(ivy, model)
    await ivy.tap(card, "Edit")
    await ivy.later(seconds=2)
    await ivy.tap(card, "Discard")
    model.will_call("propose_profile", text="Sam likes tea.")
    model.will_say("[done]")
    await ivy.say("Note that I like tea")

    await room.open("outbox")

    rows = await room.page.locator(".rows > li").all_inner_texts()
    profile, question, shown = (row for row in rows if "Mail to" in row or "USER.md" in row)
    assert question.startswith("Message to you")
    for row, stage in ((shown, "discarded"), (profile, "waiting for your tap")):
        assert row.startswith("Request for your approval")
        assert stage in row
    assert [row for row in rows if "delivered" in row and "Message to you" not in row] == []
