"""Importing aiogram builds hardly any validators. Run this when raising its version bound."""

import subprocess
import sys

SCRIPT = """
from pydantic import BaseModel

import bot.channels.telegram.lean_aiogram
from aiogram import methods, types

every = [each for module in (types, methods) for each in vars(module).values()]
models = [each for each in every if isinstance(each, type) and issubclass(each, BaseModel)]
assert len(models) > 400
assert sum(each.__pydantic_complete__ for each in models) < 10

message = {"message_id": 1, "date": 1, "chat": {"id": 7, "type": "private"}}
assert types.Message.model_validate(message).chat.id == 7


class Other(BaseModel):
    number: int


assert Other.__pydantic_complete__
assert Other.model_rebuild.__module__ == "pydantic.main"
"""


def test_validators_are_built_on_first_use_and_other_models_are_unaffected():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
