"""Reading a model's answer as the JSON that it was asked for."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from bot.agent.loop import Answered

Shape = TypeVar("Shape", bound=BaseModel)


def parsed(shape: type[Shape], answer: Answered | None) -> Shape | None:
    """Models put fences and remarks around it. None unless all of it is valid."""
    text = answer.text if answer else ""
    try:
        return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError:
        return None
