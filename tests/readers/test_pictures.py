"""Pix's charts and pictures."""

import io
import zipfile

from PIL import Image

from tests.support.team import closing, will_delegate


def chart(kind, labels=("Tea", "Coffee"), series=((3, 5.5),), **more):
    fields = {"path": kind, "kind": kind, "title": r"From $5_ to $\9", "labels": labels}
    return "make_chart", fields | {"series": series} | more


async def test_each_kind_of_chart_is_drawn_and_bad_figures_are_explained(ivy, model):
    pix = will_delegate(model)
    pix.will_call_all(
        chart("bar", series=[[1, 2], [3, -4]], names=["2025", "_2026"]),
        chart("line", labels=[2025, 2026]),
        chart("pie", labels=["Tea", "咖啡"]),
        chart("scatter", labels=[1.5, "2"]),
        chart("bar", series=[[1]]),
        chart("bar", series=[[1, 2], [3, 4]]),
        chart("pie", series=[[1, -1]]),
        chart("scatter"),
        chart("line", labels=[], series=[]),
    )
    pix.will_say("Here they are.")

    _started, file, _closed = await ivy.say("Chart it")

    archive = zipfile.ZipFile(io.BytesIO(file.document[1]))
    assert archive.namelist() == ["bar.png", "line.png", "pie.png", "scatter.png"]
    assert {Image.open(archive.open(name)).width for name in archive.namelist()} == {1080}
    advice = (
        "as boxes",
        "needs 2 values",
        "name of its own",
        "positive",
        "be numbers",
        "Give 1 to",
    )
    assert [pix.prompt().count(each) for each in advice] == [1] * 6
    assert "make_image" not in str(pix.requests[0]["tools"])


async def test_a_picture_is_reserved_beforehand_and_charged_to_its_task(ivy, model, home):
    async def ask(image_model, prompt="A teapot"):
        await ivy.configure(image_model=image_model)
        pix = will_delegate(model)
        pix.will_call("make_image", path="pot.jpg", prompt=prompt)
        pix.will_say("That is all.")
        return await ivy.say("Paint it"), ivy.rows("charges", item=image_model)

    (_started, file, _closed), [charge] = await ask("gpt-image-1")
    assert file.document[0] == "pot.png"
    assert (charge.state, charge.microdollars) == ("settled", 40_050)
    assert ivy.rows("runs", id=charge.run_id)[0].task_id == 1

    sent, [charge] = await ask("openai/dall-e-3")
    assert (charge.microdollars, charge.tokens_out) == (None, 100_000)
    assert any(each.document for each in sent)

    model.painting_outage = 500
    _sent, [charge] = await ask("gpt-image-1-mini")
    assert charge.state == "released"
    assert "IVY_IMAGE_MODEL failed (busy)" in model.agent("Pix").prompt()

    model.painting_outage = None
    await ask("gpt-image-1.5", f"A sign that says {model.key}")
    home.write("agents/pix.md", home.read("agents/pix.md").replace("0.60", "0.10"))
    await ivy.configure(cost_threshold="0.2")
    sent, charges = await ask("gpt-image-2")
    assert "could go over the budget" in model.agent("Pix").prompt()
    assert closing(sent)
    assert (charges, model.painted) == ([], ["A teapot"] * 2)
