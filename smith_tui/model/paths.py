"""Paths as people read them."""

from pathlib import Path


def shorten(path: Path | str, folder: Path) -> str:
    """Relative inside `folder`, else absolute."""
    path = Path(path)
    return str(path.relative_to(folder) if path.is_relative_to(folder) else path)


def at_home(path: Path) -> str:
    home = Path.home()
    return str("~" / path.relative_to(home) if path.is_relative_to(home) and home.parent != home else path)
