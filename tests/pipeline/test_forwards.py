"""A forwarded message, and when its original was written."""

from datetime import timedelta

import pytest

JO = {"type": "user", "sender_user": {"id": 7, "is_bot": False, "first_name": "Jo"}}
CLUB = {
    "type": "channel",
    "chat": {"id": -7, "type": "channel", "title": "Verein"},
    "message_id": 3,
}


def ago(ivy, origin, days):
    return origin | {"date": int((ivy.clock.now() - timedelta(days=days)).timestamp())}


@pytest.mark.parametrize(
    ("text", "origin", "days", "written"),
    [
        ("Dinner tomorrow at 7, my place", JO, 3, "Tue 2026-10-20"),
        ("Heute 18 Uhr fällt aus", CLUB, 9, "Wed 2026-10-14"),
    ],
)
async def test_the_model_is_told_the_originals_date(ivy, model, text, origin, days, written):
    await ivy.say(text, forward_origin=ago(ivy, origin, days))

    assert f"first written {written}" in model.prompt()
    assert f"<outside>\n{text}" in model.prompt()


async def test_a_forward_without_words_has_its_date_too(ivy, model):
    place = {"latitude": 52.5, "longitude": 13.4}

    await ivy.say(None, location=place, forward_origin=ago(ivy, JO, 3))

    assert "first written Tue 2026-10-20" in model.prompt()


async def test_the_owners_own_message_has_no_such_date(ivy, model):
    await ivy.say("Dinner tomorrow at 7")

    assert "first written" not in model.prompt()
