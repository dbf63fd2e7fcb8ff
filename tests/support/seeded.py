"""Hypothesis from a fixed seed. `MORE_EXAMPLES=50` makes fifty times as many as the suite does."""

import os

from hypothesis import HealthCheck, settings


def seeded(examples, **options):
    return settings(
        max_examples=examples * int(os.environ.get("MORE_EXAMPLES", 1)),
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
        **options,
    )
