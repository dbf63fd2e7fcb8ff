"""Skills to install, and ways to look at what Ivy made of them."""

import pytest

from bot.features.team import sandbox
from tests.support.waiting import until

needs_sandbox = pytest.mark.skipif(bool(sandbox.missing()), reason="needs bubblewrap")


def manifest(name, body="Brew at 80 °C.", description="Brews tea."):
    return f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"


def write_skill(parent, name, *text, files=None):
    for path, content in {"SKILL.md": manifest(name, *text), **(files or {})}.items():
        (parent / name / path).parent.mkdir(parents=True, exist_ok=True)
        (parent / name / path).write_text(content, encoding="utf-8")
    return parent / name


async def noticed(ivy, action):
    """The messages that a change to the skills folder brings."""

    async def change_and_wait():
        seen = len(ivy.phone.sent)
        action()
        await until(lambda: len(ivy.phone.sent) > seen)

    return await ivy.after(change_and_wait)


def last_result(script):
    return [each for each in script.requests[-1]["messages"] if each["role"] == "tool"][-1][
        "content"
    ]


def offered(script, index=-1):
    return {each["function"]["name"] for each in script.requests[index]["tools"]}
