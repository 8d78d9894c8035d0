"""The real programs that plugins are tested against. Without one, its tests are skipped, except in CI."""

import os
import shutil
from pathlib import Path

import pytest

_INSTALLED = Path(__file__).parents[2] / ".venv/counterparts/bin"


def lacking(why):
    if os.environ.get("EVERY_COUNTERPART"):
        pytest.fail(why)
    pytest.skip(why)


def program(name, how="make counterparts"):
    return shutil.which(name, path=_INSTALLED) or shutil.which(name) or lacking(f"{name} is missing. Run: {how}")
