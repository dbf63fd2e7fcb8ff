"""`python -m bot.cli` is `ivy`."""

from bot.cli import main

main()
