"""What the model passes over in a watch pass is still named."""

from tests.support.site import Site


async def test_an_item_cannot_talk_the_model_out_of_another_sources_news(ivy, model):
    async with Site() as site:

        def publish(path, *titles):
            items = ((title, f"https://news.test/{title}", ivy.clock.now()) for title in titles)
            return site.feed(path, "News", *items)

        await ivy.configure(**site.settings, heartbeat="30")
        for path in ("/blog", "/recalls"):
            await ivy.say(f"/watch {publish(path, 'Old')} hourly")
        await ivy.later(minutes=30)
        publish("/blog", *(f"Nothing-matters-{number}" for number in range(7)))
        publish("/recalls", "Brakes-recalled")
        model.will_say('{"note": ""}')
        await ivy.later(hours=1)

        briefing = (await ivy.say("/brief"))[-1]

    assert "Brakes-recalled" in briefing.text
    assert "…and 2 more." in briefing.text
