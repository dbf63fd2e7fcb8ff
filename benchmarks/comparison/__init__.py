"""Ivy beside nanobot, in one run: `.venv/bin/python -m benchmarks.comparison ENVIRONMENT`.

Both run with their default settings, except that Ivy's briefings are off, in a network namespace
that has nothing but loopback. Needs Linux, `unshare` and `ip`.
"""
