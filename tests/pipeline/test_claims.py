"""The guess at what an answer claims."""

import pytest

from bot.features.team import reports
from bot.pipeline import claims
from tests.support.process import TESTS

LINES = (TESTS / "inputs/claims.txt").read_text().splitlines()
LABELLED = [line.split(" ", 1) for line in LINES if not line.startswith("#")]


def kinds(answer):
    return [claim.kind for claim in claims.find(answer, passive=True)]


def test_most_claims_are_found_and_no_other_sentence():
    found = [(label, text, kinds(text)) for label, text in LABELLED]

    missed = [text for label, text, kinds in found if label != "-" and label not in kinds]
    alarms = [text for label, text, kinds in found if label == "-" and kinds]

    assert len(missed) <= 20, missed
    assert alarms == []


@pytest.mark.parametrize(
    "answer",
    [
        "```\nI'll remind you\n```",
        "> I paid the deposit.",
        "Dear Ines,\n\nI'll get back to you on Monday.\n\nBest regards,\nSam",
        "Here is a draft:\n\nHi Ines,\n\nI have sent the invoice.",
    ],
)
def test_words_written_for_somebody_else_are_no_claim(answer):
    assert kinds(answer) == []


def test_a_promise_after_a_drafted_letter_still_counts():
    promise = "I’ll remind you at 5 p.m. to send it."
    letter = "Hi Ines,\nI'll let you know.\nBest,\nSam"
    assert kinds(f"{letter}\n\nGood. {promise} Right?") == ["reminder"]


def test_files_and_tests_are_claimed_only_in_so_many_words():
    assert claims.of_files("I wrote a.py. Results are written to output.csv.") == ["a.py"]
    assert claims.of_files("See the project's README.md.") == []
    assert claims.of_passed_tests("All 5 tests passed with no errors.")
    assert not claims.of_passed_tests("The test pass rate is 48%. Er hat den Test durchgeführt.")


def test_the_handover_is_the_last_line_and_nothing_else():
    assert reports.split_report("Done. Handover: none") == ("Done.", "none")
    assert reports.split_report("Keys\nHandover: 1 May\nRent: 900")[1] == ""


def test_a_to_do_about_a_meeting_is_no_calendar_entry():
    assert kinds("I've added the meeting notes to your to-do list.") == ["todo"]
