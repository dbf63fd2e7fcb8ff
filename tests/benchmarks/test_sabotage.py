"""benchmarks/sabotage.py takes minutes. This keeps it from going stale between its runs."""

import re

import pytest

from benchmarks.sabotage import IMPORT_CONTRACTS, ROOT, SABOTAGES


def test_every_promise_is_broken():
    assert {each.promise for each in SABOTAGES} == set(range(1, 9))


@pytest.mark.parametrize("sabotage", SABOTAGES, ids=lambda each: each.what)
def test_each_edit_applies_and_its_check_exists(sabotage):
    compile(sabotage.applied_in(ROOT), sabotage.path, "exec")
    if sabotage.check == IMPORT_CONTRACTS:
        contract = sabotage.symptom.removesuffix(" BROKEN")
        assert f'name = "{contract}"' in (ROOT / "pyproject.toml").read_text()
    else:
        path, name = sabotage.check.partition("[")[0].split("::")
        assert f"def {name}(" in (ROOT / path).read_text()


def test_the_test_files_that_the_page_of_promises_names_exist():
    named = set(re.findall(r"`(test_\w+\.py)`", (ROOT / "docs/promises.md").read_text()))

    assert named
    assert [name for name in named if not any((ROOT / "tests").rglob(name))] == []
