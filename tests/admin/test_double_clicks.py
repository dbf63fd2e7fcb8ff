"""A click acts only on what the owner looked at: real double clicks in Chromium."""

import asyncio
from datetime import timedelta

import pytest
from playwright.async_api import expect

from tests.features.mail.test_drafts import draft, subjects
from tests.support.waiting import until

DESKTOP = {"width": 1280, "height": 900}
GAPS = (0.1, 0.4, 0.8)


class Hand:
    """Clicks at fixed coordinates, whatever lies there by then.

    The page's clock advances by the gap alone, so that a busy machine cannot stretch it.
    """

    def __init__(self, page, ivy):
        self.page, self._ivy, self._now = page, ivy, 1_800_000_000

    async def __aenter__(self):
        self._input = await self.page.context.new_cdp_session(self.page)
        await self.passes(0)
        return self

    async def __aexit__(self, *error):
        await self._input.detach()

    async def passes(self, seconds):
        self._now += seconds
        await self.page.clock.set_fixed_time(self._now)

    async def aim(self, control):
        await control.scroll_into_view_if_needed()
        box = await control.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    async def click(self, spot):
        await self.page.mouse.click(*spot)

    async def touch(self, spot):
        for kind, points in (
            ("touchStart", [dict(zip("xy", spot, strict=True))]),
            ("touchEnd", []),
        ):
            await self._input.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": points}
            )

    async def twice(self, control, gap, how="click"):
        spot = await self.aim(control)
        if how == "key":
            await control.focus()
        act = self._enter if how == "key" else getattr(self, how)
        await act(spot)
        await asyncio.sleep(gap)  # Input, not a wait.
        await self.passes(gap)
        await act(spot)
        await self.rest()

    async def rest(self):
        """Until Ivy has dealt with whatever the page has sent, and every button works again."""
        await self.page.wait_for_load_state("networkidle")
        await self._ivy.settle()
        await self.passes(60)

    async def _enter(self, spot):
        await self.page.keyboard.press("Enter")


@pytest.fixture
async def hand(room, ivy):
    async with Hand(room.page, ivy) as hand:
        yield hand


def button(scope, label):
    return scope.get_by_role("button", name=label, exact=True)


async def drafts(ivy, model, count):
    for number in range(count):
        await draft(ivy, model, subject=f"Lunch {number}")


async def rung(ivy, count):
    for number in range(count):
        await ivy.say(f"/remind in {number + 1} minutes Call {number}")
    await ivy.later(minutes=count)


def ticked(ivy):
    return [row.id for row in ivy.rows("firings", state="done")]


async def test_a_double_click_on_send_sends_one_mail(room, hand, ivy, model, mail):
    await room.page.set_viewport_size(DESKTOP)
    await drafts(ivy, model, 4)

    for count, gap in enumerate(GAPS, 1):
        await room.open("approvals")
        await hand.twice(button(room.page, "Send").first, gap)

        assert subjects(mail.sent) == ["Lunch 3", "Lunch 2", "Lunch 1"][:count]
    await expect(room.page.locator(".approval .status").first).to_contain_text("Sen")


@pytest.mark.parametrize("how", ["click", "touch"])
async def test_a_double_click_on_done_ticks_off_one_reminder(room, hand, ivy, how):
    await rung(ivy, 4)

    for count, gap in enumerate(GAPS, 1):
        await room.open("today")
        await hand.twice(button(room.page, "Done").first, gap, how)

        assert len(ticked(ivy)) == count


@pytest.mark.parametrize("how", ["click", "touch", "key"])
async def test_a_double_click_on_pause_leaves_ivy_paused(room, hand, ivy, how):
    for gap in GAPS:
        await room.open("today")
        await hand.twice(button(room.page, "Pause"), gap, how)

        assert ivy.rows("marks", name="paused_since"), gap
        await room.press("Resume")
        await hand.rest()
        assert not ivy.rows("marks", name="paused_since")


async def test_reminders_are_ticked_off_one_after_another_without_waiting(room, hand, ivy):
    await rung(ivy, 4)
    await room.open("today")
    buttons = await button(room.page, "Done").all()
    await buttons[-1].scroll_into_view_if_needed()
    spots = [await hand.aim(each) for each in buttons]

    for spot in spots[:3]:
        async with room.page.expect_navigation():
            await hand.click(spot)

    assert ticked(ivy) == [1, 2, 3]
    assert await hand.aim(button(room.page, "Done")) == pytest.approx(spots[3], abs=1)


async def test_a_double_click_that_closes_the_editor_does_not_send(room, hand, ivy, model, mail):
    await drafts(ivy, model, 1)
    await room.open("approvals")
    summary = room.page.get_by_text("Edit it here")
    await summary.click()
    await hand.rest()
    await room.page.set_viewport_size(DESKTOP)
    box = await summary.bounding_box()

    for _click in range(2):
        await hand.click((box["x"] + 30, box["y"] + box["height"] / 2))
    await hand.rest()

    await expect(button(room.page, "Send")).to_be_visible()
    assert [row.state for row in ivy.rows("approvals")] == ["open"]


async def test_a_double_tap_on_telegram_misses_the_new_buttons(ivy, model, mail, clock):
    card = await draft(ivy, model)
    for meant, slipped_under_the_finger in (("Edit", "Discard"), ("Leave as it is", "Send")):
        await ivy.later(seconds=2)
        await ivy.tap(card, meant)
        moment = ivy.rows("inbox")[-1].received_at + timedelta(seconds=0.4)
        clock.now = lambda moment=moment: moment
        assert await ivy.tap(card, slipped_under_the_finger) == []
        del clock.now

    assert ([row.state for row in ivy.rows("approvals")], mail.sent) == (["open"], [])


async def test_a_double_click_in_the_chat_misses_the_new_buttons(room, hand, ivy, model, mail):
    log = room.page.get_by_role("log")
    await ivy.tap(await draft(ivy, model), "Edit")
    await expect(log.get_by_text("what should I change?")).to_be_visible()
    await hand.passes(60)
    spot = await hand.aim(button(log, "Leave as it is"))

    await hand.click(spot)
    await expect(button(log, "Send")).to_be_visible()
    await hand.passes(0.8)
    await hand.click(spot)
    await hand.rest()

    assert ([row.state for row in ivy.rows("approvals")], mail.sent) == (["open"], [])
    await button(log, "Send").click()
    await until(lambda: mail.sent)


async def test_a_card_that_scrolls_into_anothers_place_is_not_sent(room, hand, ivy, model, mail):
    send = button(room.page.get_by_role("log"), "Send")
    await drafts(ivy, model, 2)
    await expect(send).to_have_count(2)
    await hand.passes(60)
    spot = await hand.aim(send.last)

    await draft(ivy, model, subject="Lunch 2")
    await expect(send).to_have_count(3)
    assert await hand.aim(send.last) == pytest.approx(spot, abs=2)
    await hand.click(spot)
    await hand.passes(1)
    await send.nth(1).click()

    await until(lambda: mail.sent)
    await ivy.settle()
    assert subjects(mail.sent) == ["Lunch 1"]


async def test_a_card_that_the_chat_scrolls_to_after_a_tap_waits(room, hand, ivy, model, mail):
    await room.page.set_viewport_size(DESKTOP)
    send = button(room.page.get_by_role("log"), "Send")
    await drafts(ivy, model, 4)
    await expect(send).to_have_count(4)
    await hand.passes(60)
    first, second = [await hand.aim(send.nth(number)) for number in (2, 3)]

    await hand.click(first)
    await until(lambda: mail.sent)
    await draft(ivy, model, subject="Lunch 4")
    await expect(send).to_have_count(4)
    await hand.passes(1.05)
    await expect(send.last).to_be_in_viewport(ratio=1)
    assert await hand.aim(send.last) == pytest.approx(second, abs=2)
    await hand.click(second)
    await hand.rest()

    assert subjects(mail.sent) == ["Lunch 2"]


async def test_a_double_click_on_a_link_to_a_card_does_not_send(room, hand, ivy, model, mail):
    await drafts(ivy, model, 4)
    send = button(room.page.locator("#card-3"), "Send")
    await room.open("approvals#card-3")
    await expect(send).to_be_in_viewport()
    spot = await hand.aim(send)
    await room.open("today")
    box = await room.page.locator("[href='approvals#card-3']").bounding_box()
    await room.page.locator("main").evaluate(
        "(main, by) => main.scrollTop += by", box["y"] + box["height"] / 2 - spot[1]
    )

    async with room.page.expect_navigation():
        await hand.click(spot)
    await expect(send).to_be_in_viewport()
    await hand.passes(0.4)
    await hand.click(spot)
    await hand.rest()

    assert mail.sent == []
