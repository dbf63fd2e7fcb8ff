"""Logs go to standard error. They name rows by id and never hold anyone's text."""

import logging
import warnings


def configure(settings: object = None) -> None:
    logging.basicConfig(
        level=logging.WARNING, format="%(asctime)s %(name)s: %(message)s", datefmt="%F %T"
    )
    logging.getLogger("LiteLLM").disabled = True  # Its warnings quote prompts and replies.
    warnings.filterwarnings("ignore", module="pydantic")  # About litellm's types, with their text.
