"""Imports aiogram so that pydantic builds each validator only when it is first used.

Building those of all its hundreds of types takes four seconds and 100 MB. This relies on how
aiogram imports them, which is why pyproject.toml bounds its version.
"""

import sys
from typing import Any

from pydantic import BaseModel

_rebuild = vars(BaseModel)["model_rebuild"]


def _defer(model: type[BaseModel], /, **options: Any) -> object:
    names = options.get("_types_namespace")
    if not (names and model.__module__.startswith("aiogram.")):
        return _rebuild.__func__(model, **options)
    # aiogram's types name one another without imports; pydantic will look in their modules.
    module = vars(sys.modules[model.__module__])
    module.update(names | module)
    return None


_config = BaseModel.model_config
BaseModel.model_rebuild = classmethod(_defer)  # type: ignore[assignment, method-assign]
BaseModel.model_config = _config | {"defer_build": True}
try:
    import aiogram  # noqa: F401
finally:
    BaseModel.model_rebuild = _rebuild  # type: ignore[method-assign]
    BaseModel.model_config = _config
