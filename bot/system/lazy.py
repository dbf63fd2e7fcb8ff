"""Importing a heavy library without stalling the event loop."""

import asyncio
import gc
import importlib
import threading
from types import ModuleType

_one_at_a_time = threading.Lock()  # Two threads importing related packages can deadlock.
_loaded: dict[str, ModuleType] = {}


def loaded(name: str) -> ModuleType | None:
    return _loaded.get(name)


async def load(*names: str) -> ModuleType:
    """Import these modules with no other import in between, and return the last."""
    return _loaded.get(names[-1]) or await asyncio.to_thread(_import, names)


def _import(names: tuple[str, ...]) -> ModuleType:
    with _one_at_a_time:
        # These libraries build millions of objects that live forever. Collecting among them
        # slows the import, and would later pause every turn that triggers a full collection.
        gc.disable()
        try:
            for name in names:
                _loaded[name] = importlib.import_module(name)
        finally:
            gc.freeze()
            gc.enable()
    return _loaded[names[-1]]
