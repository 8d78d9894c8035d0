"""What the app is opened with."""

from collections.abc import Callable, Mapping
from dataclasses import field
from typing import Any

from smith_tui.model.frozen import frozen
from smith_tui.settings.load import Loaded
from smith_tui.settings.paths import Paths


@frozen
class Launch:
    paths: Paths
    loaded: Loaded
    flags: Mapping[str, Any]
    """To load the settings again once the project is trusted."""
    prompt: str = ""
    piped: str = ""
    resume: str | None = None
    """A saved conversation; empty is the latest."""
    pick: bool = False
    """Begin with the list of saved conversations."""
    plugins: Mapping[str, Callable[..., None]] = field(default_factory=dict)
    """More `setup` functions, by name."""
