"""What can be told of code in any language: its depth, what a line declares, and where lines recur."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

UNSTATED_REMOVAL = 20
"""The most lines by which one piece may shrink a file on the word of its anchors alone."""
_WORD = re.compile(r"\w")
_STEM = re.compile(r"[^=(:{]*")


def depth(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def has_words(line: str) -> bool:
    return bool(_WORD.search(line))


def stem(line: str) -> str:
    """The start of a line, which an edit of its arguments or value leaves alone: `def total`, `TIMEOUT`."""
    found = _STEM.match(line)
    assert found
    return found[0].strip()


def filled(lines: Iterable[str]) -> list[str]:
    return [line for line in lines if line.strip()]


def lost_block(removed: Sequence[str], written: Sequence[str], level: int) -> str | None:
    """The first line of a block, at `level` or outside it, that `removed` holds and `written` has no version of."""
    stems = set(map(stem, written))
    for line, following in pairwise(filled(removed)):
        if depth(line) <= level and depth(following) > depth(line) and stem(line) not in stems:
            return line
    return None


class Spelling:
    """Lines as one character each, so that runs of lines are found at the speed of `str.find`."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._letters = {line: chr(number) for number, line in enumerate(dict.fromkeys(lines), 1)}

    def of(self, lines: Iterable[str]) -> str:
        """Lines that it was not given all look alike, and like no other."""
        return "".join(self._letters.get(line, "\0") for line in lines)


def longest_start(run: str, text: str) -> int:
    """The length of the longest start of `run` that occurs in `text`."""
    low, high = 0, len(run)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if run[:middle] in text else (low, middle - 1)
    return low


def places(run: str, text: str, start: int = 0, end: int | None = None) -> Iterator[int]:
    while (start := text.find(run, start, end)) >= 0:
        yield start
        start += 1
