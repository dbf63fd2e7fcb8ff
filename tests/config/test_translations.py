"""Everything that code says to the owner exists in German."""

import ast
import re

from babel.messages.pofile import read_po
from jinja2 import Environment, nodes

from tests.support.process import ROOT


def said_in_the_source():
    """Babel's own extractor misses calls inside f-strings."""
    for package in ("config", "guard", "bot", "workers"):
        for path in sorted((ROOT / package).rglob("*.py")):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                name = isinstance(node, ast.Call) and getattr(node.func, "id", None)
                if name == "_":
                    yield node.args[0].value
                elif name == "ngettext":
                    yield node.args[0].value, node.args[1].value
    for path in sorted((ROOT / "bot/admin/console/templates").iterdir()):
        calls = Environment().parse(path.read_text(encoding="utf-8")).find_all(nodes.Call)
        yield from (call.args[0].value for call in calls if getattr(call.node, "name", "") == "_")


def german():
    with (ROOT / "config/locale/de.po").open("rb") as file:
        return {message.id: message.string for message in read_po(file) if message.id}


def test_the_catalog_has_exactly_what_the_source_says():
    assert {text for text, translation in german().items() if translation} == set(
        said_in_the_source()
    )


def test_translations_keep_their_placeholders():
    for text, translation in german().items():
        assert sorted(re.findall(r"{\w+}", str(text))) == sorted(
            re.findall(r"{\w+}", str(translation))
        )
