"""Files as a language server knows them: their text, their URIs, and positions in its unit of counting."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from smith_tui.api import File, FileState, ToolError

MAX_BYTES = 2_000_000
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
ENCODINGS = tuple(reversed(_UNITS))
# For any other extension, the protocol's name for the language is the extension itself.
_LANGUAGES = {
    "python": "py pyi",
    "javascript": "js mjs cjs",
    "javascriptreact": "jsx",
    "typescript": "ts mts cts",
    "typescriptreact": "tsx",
    "c": "h",
    "cpp": "cc cxx hh hpp hxx",
    "csharp": "cs",
    "elixir": "ex exs",
    "erlang": "erl",
    "haskell": "hs",
    "kotlin": "kt kts",
    "markdown": "md",
    "ocaml": "ml",
    "perl": "pl",
    "ruby": "rb",
    "rust": "rs",
    "shellscript": "sh bash",
    "yaml": "yml",
}


@dataclass(frozen=True)
class Places:
    """Between the project's paths, a server's, and Smith's own way to the files. They differ in a draft."""

    on_disk: Callable[[Path], Path] = Path
    inside: Callable[[Path], Path] = Path
    own: Callable[[Path], Path] = Path
    real: Callable[[Path], Path] = Path.resolve

    def uri(self, path: Path) -> str:
        return self.inside(path).as_uri()

    def path(self, uri: str) -> Path | None:
        path = path_of(uri)
        return path and self.own(path)

    def text(self, path: Path) -> str | None:
        return text_on_disk(self.on_disk(path))


def language_of(path: Path) -> str:
    extension = path.suffix[1:].lower()
    return next((name for name, known in _LANGUAGES.items() if extension in known.split()), extension)


def text_of(path: Path, state: FileState | None) -> str | None:
    """Decoded as `read` does it. None for what is missing, binary, too large or a link. Blocking."""
    if state is None or state.is_link or len(state.data) > MAX_BYTES:
        return None
    try:
        # To the protocol, a lone CR would end a line. To Smith's line numbers it does not.
        return File(path.name, path, state, seen=False, stale=False).text.replace("\r", " ")
    except ToolError:
        return None


def text_on_disk(path: Path) -> str | None:
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return text_of(path, FileState(file.read(MAX_BYTES + 1)))
    except OSError:
        return None


def path_of(uri: str) -> Path | None:
    """Servers differ in which characters they escape, so URIs are compared as paths."""
    parts = urlsplit(uri)
    path = unquote(parts.path, errors="surrogateescape")
    return Path(os.path.normpath(path)) if parts.scheme == "file" and "\0" not in path else None


def to_units(line: str, index: int, encoding: str) -> int:
    codec, width = _UNITS[encoding]
    return len(line[:index].encode(codec, "replace")) // width


def to_index(line: str, units: int, encoding: str) -> int:
    codec, width = _UNITS[encoding]
    return len(line.encode(codec, "replace")[: max(units, 0) * width].decode(codec, "ignore"))
