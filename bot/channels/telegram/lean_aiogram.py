"""Import this before aiogram, which would otherwise build a validator for each of its hundreds of
types: four seconds and 100 MB. Now pydantic builds those that are used, when they are."""

import sys
from typing import Any
from unittest.mock import patch

from pydantic import BaseModel

_rebuild = vars(BaseModel)["model_rebuild"].__func__


def _put_off(model: type[BaseModel], /, **options: Any) -> object:
    names = options.get("_types_namespace")
    if not (names and model.__module__.startswith("aiogram.")):
        return _rebuild(model, **options)
    # aiogram's types name one another without imports; pydantic will look in their modules.
    module = vars(sys.modules[model.__module__])
    module.update(names | module)
    return None


with (
    patch.object(BaseModel, "model_rebuild", classmethod(_put_off)),
    patch.dict(BaseModel.model_config, defer_build=True),
):
    import aiogram  # noqa: F401
