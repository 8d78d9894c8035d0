"""The table `[plugin.drafts]`."""

from typing import Literal

from smith_tui.plugins._table import Table

Mechanism = Literal["overlay", "copy"]


class Options(Table):
    mechanism: Mechanism | None = None
    """By default, the best that works."""
    network: bool = False
    setup: str = ""
    """A command that prepares a new copy."""
