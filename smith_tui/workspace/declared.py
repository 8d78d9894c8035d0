"""Encodings that a file declares, or that .editorconfig declares for it."""

import codecs
import re
from pathlib import Path

from smith_tui.model.errors import ToolError
from smith_tui.workspace.disk import open_regular
from smith_tui.workspace.globs import compile_glob

_DECLARATION = re.compile(
    rb"""\A(?:.*\n)??[ \t]*(?:\#|//|/\*|--|;|%).*?coding[:=][ \t]*([-\w.]+)
       | \A<\?xml[^>]*encoding=["']([-\w.]+)
       | \A@charset\ "([-\w.]+)
       | \A\s*<(?s:.*?)<meta[^>]*charset=["']?([-\w.]+)""",
    re.VERBOSE | re.IGNORECASE,
)
_ASCII = bytes(range(128)) + rb"\u0041"


def declared_encoding(data: bytes, path: Path | None) -> str | None:
    """The declared encoding, provided that Python knows it and ASCII is itself in it."""
    found = _DECLARATION.match(data[:1024])
    name = found[found.lastindex or 0].decode() if found else _configured(path) if path else ""
    try:
        return codecs.lookup(name).name if _ASCII.decode(name) == _ASCII.decode() and name != "idna" else None
    except (LookupError, ValueError):
        return None


def _configured(path: Path) -> str:
    for folder in path.parents:
        try:
            with open_regular(folder / ".editorconfig") as file:
                text = file.read(2**20).decode("utf-8-sig", "replace")
            charset, is_root = _charset(text, path.relative_to(folder).as_posix())
        except (OSError, ToolError):
            continue
        if charset or is_root:
            return charset
    return ""


def _charset(config: str, name: str) -> tuple[str, bool]:
    """The charset that one .editorconfig gives to `name`, and whether it is the outermost that counts."""
    section, charset, is_root = "", "", False
    for line in map(str.strip, config.splitlines()):
        key, _, value = (part.strip().lower() for part in line.partition("="))
        if line.startswith("[") and line.endswith("]"):
            section = line[1:-1]
        elif key == "root" and not section:
            is_root = value == "true"
        elif key == "charset" and section and compile_glob(section).fullmatch(name):
            charset = value
    return charset, is_root
