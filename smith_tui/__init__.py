"""Smith, a terminal coding assistant. Only `smith_tui.api` is public."""

__version__ = "0.1.0"
