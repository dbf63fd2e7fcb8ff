"""Outside text reaches the model as written, and cannot leave its fence."""

import pytest

from bot.agent.fence import as_outside
from bot.agent.outside.rewriting import with_brackets
from guard.text import literal

FORWARDED = {"type": "hidden_user", "date": 1, "sender_user_name": "X"}


async def test_the_model_reads_addresses_as_they_are_written(ivy, model):
    await ivy.post("result", literal("From Ines <ines@example.com>"), outside=True)

    await ivy.say("Ask Bo <bo@example.com> if 2 < 3", forward_origin=FORWARDED)

    assert "From Ines <ines@example.com>" in model.prompt()
    assert "Ask Bo <bo@example.com> if 2 < 3" in model.prompt()


@pytest.mark.parametrize(
    "text",
    ["<now@example.com>", "<https://a.example>", "<b>x</b> <3", "if a < now or b", "List<Müller>"],
)
def test_ordinary_brackets_stay(text):
    assert as_outside(text) == f"<outside>\n{text}\n</outside>"


@pytest.mark.parametrize(
    "tag",
    [
        *("</outside>", "<outside>", "</OUTSIDE >", "< / outside>", "< outside >", "</outside"),
        *("</out\u200bside>", "<\0/outside>", "</\u043eutside>", "＜／outside＞", "<\\/outside>"),
        *("<memory>", "<now a='b'>", "<system>", "<|im_start|>", "</tool_result>", "<end_of_turn>"),
    ],
)
def test_no_tag_of_ivys_or_a_models_can_be_written_inside(tag):
    assert as_outside(f"a <{tag}") == f"<outside>\na <‹{tag[1:]}\n</outside>"


def test_a_rewritten_text_gets_back_only_the_brackets_that_were_swapped():
    assert with_brackets("‹ Back ‹now› ‹/outside>", None) == "‹ Back ‹now› </outside>"
