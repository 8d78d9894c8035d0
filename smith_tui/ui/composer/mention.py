"""The `@path` that is being typed."""

import os
import re
from pathlib import Path

from smith_tui.model.frozen import frozen

_BEFORE_CURSOR = re.compile(r'(?<![^\s(\[])@(?:"([^"\n]*)|([^\s"@][^\s"]*|))\Z')
_LINE_RANGE = re.compile(r":[\d-]*\Z")
_LONGEST = 500


@frozen
class Mention:
    start: int
    end: int
    query: str

    @classmethod
    def at(cls, text: str, cursor: int) -> "Mention | None":
        match = _BEFORE_CURSOR.search(text, max(cursor - _LONGEST, 0), cursor)
        if not match or _LINE_RANGE.search(match[0]):
            return None
        quoted = match[1] is not None
        rest = re.compile(r'(?:[^"\n]*")?' if quoted else r"\S*").match(text, cursor)
        return cls(match.start(), rest.end() if rest else cursor, match[1] if quoted else match[2])

    def is_whole(self, folder: Path) -> bool:
        return bool(self.query) and os.path.exists(folder / os.path.expanduser(self.query))


def spell(path: str) -> tuple[str, str]:
    """The text before the cursor and after it. In a folder, typing goes on."""
    quote = '"' if re.search(r"\s", path) or path.startswith("@") else ""
    return (f"@{quote}{path}", quote) if path.endswith("/") else (f"@{quote}{path}{quote} ", "")
