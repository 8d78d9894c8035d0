"""Import Textual as Smith needs it. This must come before any other import of it."""

import importlib
import os
import sys
from types import ModuleType


class _NoPalette(ModuleType):
    """Stands in for Textual's command palette, which is switched off, and would bring a dozen widgets with it."""

    def __getattr__(self, name: str) -> type:
        if not name[0].isupper():
            raise AttributeError(name)
        return type(name, (), {})


def import_textual() -> None:
    if "textual.app" in sys.modules:
        return
    os.environ["TEXTUAL_FPS"] = "500"  # repaints otherwise wait for a 60 Hz timer
    sys.modules["textual.command"] = _NoPalette("textual.command")
    try:
        importlib.import_module("textual.app")
    finally:
        del os.environ["TEXTUAL_FPS"], sys.modules["textual.command"]
