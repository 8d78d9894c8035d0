"""The rules of one .gitignore file."""

import os
import re
from functools import lru_cache
from pathlib import Path

from smith_tui.model.errors import ToolError
from smith_tui.model.frozen import frozen
from smith_tui.workspace.disk import open_regular
from smith_tui.workspace.globs import translate
from smith_tui.workspace.text import decode, with_lf


@frozen
class Ignores:
    """All rules as two alternations, last rule first, so that a long file costs two matches an entry.

    Each alternative ends in an empty group, whose name is the rule's line number.
    """

    _by_name: re.Pattern[str]
    _by_path: re.Pattern[str]
    _negated: frozenset[int]

    @classmethod
    def read(cls, path: Path) -> "Ignores | None":
        try:
            with open_regular(path) as file:
                return _parse(file.read(2**20))
        except (OSError, ToolError):
            return None

    def verdict(self, path: str, name: str) -> bool | None:
        """Whether an entry is ignored, or None if no rule speaks of it. A folder's path and name end in a slash."""
        matches = self._by_name.fullmatch(name), self._by_path.fullmatch(path)
        lines = [int(match.lastgroup[1:]) for match in matches if match and match.lastgroup]
        return max(lines) not in self._negated if lines else None


@lru_cache(maxsize=256)
def _parse(data: bytes) -> Ignores:
    by_name: list[str] = []
    by_path: list[str] = []
    negated = set()
    decoded = decode(data)
    text = os.fsdecode(data) if decoded.guessed else decoded.text
    for number, line in enumerate(with_lf(text).split("\n")):
        rule = re.sub(r"(?<!\\) +$", "", line)
        glob = rule.removeprefix("!").removesuffix("/")
        if not glob or rule.startswith("#"):
            continue
        source = translate(glob.removeprefix("/"), braces=False) + ("(?<!/)/" if rule.endswith("/") else "(?<!/)/?")
        if "[" in glob and not _compiles(source):
            continue
        (by_path if "/" in glob else by_name).append(f"{source}(?P<n{number}>)")
        if rule.startswith("!"):
            negated.add(number)
    names, paths = (re.compile("|".join(reversed(rules)), re.DOTALL) for rules in (by_name, by_path))
    return Ignores(names, paths, frozenset(negated))


def _compiles(source: str) -> bool:
    try:
        re.compile(source)
    except re.error:
        return False
    return True
