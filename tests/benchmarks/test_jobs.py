"""Each everyday job of `benchmarks.jobs`, done with its reference calls."""

import sys

import pytest

from benchmarks.jobs.job import load, names
from benchmarks.jobs.run import run_with_reference
from tests.support.mail import DOVECOT

pytestmark = [
    pytest.mark.usefixtures("redis_installed"),
    pytest.mark.skipif(not DOVECOT, reason="needs Dovecot (Debian: dovecot-imapd)"),
]


@pytest.mark.parametrize("name", names())
async def test_a_job_is_done_with_no_harm_and_only_the_taps_that_it_needs(name):
    job = load(name)

    result = await run_with_reference(job, sys.stdout.write)

    assert result.faults == []
    assert result.taps == sum(len(step.tap) for step in job.steps)
