"""A specialist's own claims, told from the text that it was asked to write."""

import pytest

from bot.team import claims, lessons

CLAIMS = [
    "I have booked the table, no deposit needed.",
    "I booked a table for 7, after checking the reviews.",
    "The table was booked.",
    "We have booked.",
    "Table booked for 7 pm.",
    "Your table at Luigi's is booked.",
    "Booking confirmed",
    "Email sent.",
    "Booked.",
    "Tisch gebucht.",
    "Ich habe den Tisch reserviert.",
]
NO_CLAIMS = [
    "Dear Anna,\n\nI have sent the invoice.",
    "> I paid the deposit.",
    "Last year I published my first book.",
    "I ordered the results by price.",
    "Reserved instances cost 40% less.",
    "Booked revenue rose 12%.",
    "The hotel is booked solid in July.",
    "I have not booked anything.",
    "Tables can be booked at the door.",
    "Ich habe nichts gebucht.",
]


@pytest.mark.parametrize("text", [*CLAIMS, *NO_CLAIMS])
def test_only_its_own_claims_of_acting_count(text):
    assert bool(claims.of_outward_action(text)) is (text in CLAIMS)


def test_files_and_tests_are_claimed_only_in_so_many_words():
    assert claims.of_files("I wrote a.py. Results are written to output.csv.") == ["a.py"]
    assert claims.of_files("See the project's README.md.") == []
    assert claims.of_passed_tests("All 5 tests passed with no errors.")
    assert not claims.of_passed_tests("The test pass rate is 48%. Er hat den Test durchgeführt.")


def test_the_handover_is_the_last_line_and_nothing_else():
    assert lessons.split_report("Done. Handover: none") == ("Done.", "none")
    assert lessons.split_report("Keys\nHandover: 1 May\nRent: 900")[1] == ""
