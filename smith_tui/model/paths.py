"""Paths as people read them."""

from pathlib import Path


def shorten(path: Path | str, folder: Path) -> str:
    """Relative inside `folder`, else absolute."""
    path = Path(path)
    return str(path.relative_to(folder) if path.is_relative_to(folder) else path)
