"""Finding, in a command's result, where the core saved the whole output."""

import re

_SAVED = re.compile(r"^\[.* left out\. (.*)\]$", re.MULTILINE)


def whereabouts(output: str) -> str:
    """Empty if the output was short."""
    return found[1] if (found := _SAVED.search(output)) else ""
