"""The example in docs/features.md works as it is printed."""

import re
import runpy
import sys

import pytest

import bot.features
from bot.features import registry
from tests.support.process import ROOT

FILE = re.compile(r"^`(\S+\.py)`\n\n```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.fixture
def example(tmp_path, monkeypatch):
    """Adds the page's folder and its line in the list, and returns the path of its test."""
    files = dict(FILE.findall((ROOT / "docs/features.md").read_text(encoding="utf-8")))
    for name, source in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(source, encoding="utf-8")
    folders = [*bot.features.__path__, str(tmp_path / "bot/features")]
    monkeypatch.setattr(bot.features, "__path__", folders)
    monkeypatch.setattr(registry, "NAMES", (*registry.NAMES, "water"))
    yield tmp_path / "tests/features/water/test_water.py"
    for name in [name for name in sys.modules if name.startswith("bot.features.water")]:
        del sys.modules[name]


async def test_the_example_passes_its_own_test(example, ivy, model):
    await runpy.run_path(example)["test_water_is_counted_undone_and_reset"](ivy, model)

    assert "/water" in (await ivy.say("/help"))[0].text
