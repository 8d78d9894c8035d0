"""The process that matches lines for grep. It reads a request, then batches of paths, and prints records."""

import json
import os
import signal
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import regex

from smith_tui.model.errors import ToolError
from smith_tui.workspace.disk import open_regular
from smith_tui.workspace.search.ripgrep import narrow
from smith_tui.workspace.search.syntax import compile_pattern
from smith_tui.workspace.streams import as_text

WIDTH = 500
_BLOCK = 2**20
_LONGEST_LINE = 64 * 2**20


class _LineTooLong(Exception):
    pass


class Scanner:
    def __init__(self, pattern: "regex.Pattern[str]", request: dict[str, Any]) -> None:
        self._search = pattern.search
        self._before, self._after = (min(request[side], 10_000) for side in ("before", "after"))
        self._per_file = request["per_file"]
        # Lookarounds and sets can see past a line's end in a block, and so miss there or take quadratic time.
        self._by_block = not regex.search(r"\(\?(?!-f\)|:)|\[\^|\\[DW]|[*+?}]\+", pattern.pattern)

    def scan(self, path: str) -> None:
        try:
            with open_regular(Path(path)) as file:
                opened = as_text(file, Path(path).absolute())
                if opened is None:
                    _emit("binary", path)
                    return
                for number, line, match in self._lines(opened[0]):
                    _emit("line", path, number, _excerpt(line, match), match is not None, len(line) > WIDTH)
        except (OSError, ToolError, _LineTooLong):
            _emit("unreadable", path)

    def _lines(self, stream: TextIO) -> Iterator[tuple[int, str, "regex.Match[str] | None"]]:
        """Matching lines and their context."""
        recent: deque[tuple[int, str, None]] = deque(maxlen=self._before)
        passed = owed = matches = 0
        for block in _blocks(stream):
            if self._by_block and not owed and not self._before and not self._search(block):
                passed += block.count("\n") + 1
                continue
            for number, line in enumerate(block.split("\n"), passed + 1):
                if matches == self._per_file and not owed:
                    return
                if matches != self._per_file and (match := self._search(line)):
                    yield from recent
                    recent.clear()
                    yield number, line, match
                    owed, matches = self._after, matches + 1
                elif owed:
                    yield number, line, None
                    owed -= 1
                elif self._before:
                    recent.append((number, line, None))
            passed = number


def _blocks(stream: TextIO) -> Iterator[str]:
    """Runs of whole lines, each without its last line end."""
    while block := stream.read(_BLOCK):
        if not block.endswith("\n"):
            rest = stream.readline(_LONGEST_LINE)
            if len(rest) == _LONGEST_LINE:
                raise _LineTooLong
            block += rest
        yield block.removesuffix("\n")


def _excerpt(line: str, match: "regex.Match[str] | None") -> str:
    if len(line) <= WIDTH:
        return line
    start = min(max(0, match.start() - WIDTH // 3), len(line) - WIDTH) if match else 0
    return "…" * (start > 0) + line[start : start + WIDTH] + "…" * (start + WIDTH < len(line))


def _emit(*record: object) -> None:
    print(json.dumps(record), flush=True)


def main() -> None:
    request = json.loads(sys.stdin.readline())
    signal.alarm(int(request["timeout"]) + 5)  # Ends this process even if Smith is killed first.
    os.chdir(request["root"])
    source, options = request["pattern"], {name: request[name] for name in ("literal", "ignore_case")}
    try:
        scanner = Scanner(compile_pattern(source, **options), request)
    except (regex.error, RecursionError, OverflowError) as error:
        hint = "" if request["literal"] else " Escape special characters, or set literal to search for plain text."
        _emit("error", f"Invalid pattern: {getattr(error, 'msg', error)}.{hint}")
        return
    for batch in sys.stdin:
        for path in narrow(json.loads(batch), source, **options):
            scanner.scan(path)
    _emit("done")


if __name__ == "__main__":
    main()
