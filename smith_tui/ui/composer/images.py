"""Images that reach the composer: dropped on the window, or taken from the clipboard."""

import contextlib
import hashlib
import os
import shlex
import time
from pathlib import Path
from urllib.parse import unquote, urlsplit

_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_LONGEST_DROP = 10_000
_KEPT_SECONDS = 30 * 24 * 3600


def dropped(text: str) -> list[Path]:
    """The images, if a paste is nothing but their absolute paths, in any of the ways that terminals write them."""
    text = text.strip()
    if len(text) > _LONGEST_DROP or not text.lower().rstrip("'\"").endswith(_SUFFIXES):
        return []
    readings = [text.splitlines()]
    with contextlib.suppress(ValueError):
        readings.append(shlex.split(text))
    for words in readings:
        with contextlib.suppress(ValueError):
            paths = [_path(word) for word in words]
            if all(path.is_absolute() and path.suffix.lower() in _SUFFIXES and os.path.isfile(path) for path in paths):
                return paths
    return []


def keep(png: bytes, folder: Path) -> Path:
    """Save a clipboard image where only the user can read it, and remove those that are a month old."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for old in folder.glob("clipboard-*.png"):
        with contextlib.suppress(FileNotFoundError):
            if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                old.unlink()
    path = folder / f"clipboard-{hashlib.sha256(png).hexdigest()[:12]}.png"
    path.write_bytes(png)
    return path


def _path(word: str) -> Path:
    return Path(unquote(urlsplit(word).path) if word.startswith("file://") else os.path.expanduser(word))
