"""Logs go to standard error. They name rows by id and never hold anyone's text."""

import logging


def configure() -> None:
    logging.basicConfig(
        level=logging.WARNING, format="%(asctime)s %(name)s: %(message)s", datefmt="%F %T"
    )
    logging.getLogger("LiteLLM").disabled = True  # Its warnings quote prompts and replies.
