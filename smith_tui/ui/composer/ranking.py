"""Which paths a few typed letters most likely mean."""

import re
from collections.abc import Sequence
from itertools import compress

LIMIT = 50
_SCORED = 200
"""Of the paths that hold the letters only scattered, this many of the shortest are compared closely."""
_WORD_BREAKS = "/_-. "


class Ranking:
    """Takes paths, shortest first, a batch at a time, so that the caller can pause in between."""

    def __init__(self, query: str) -> None:
        self._query = query.lower()
        letters = (f"[^{letter}]*+{letter}" for letter in map(re.escape, self._query))
        self._holds_letters = re.compile("".join(letters)).match
        self._exact: list[str] = []
        self._name_starts: list[str] = []
        self._name_holds: list[str] = []
        self._path_holds: list[str] = []
        self._scattered_in_name: list[str] = []
        self._scattered: list[str] = []

    def add(self, paths: Sequence[str]) -> None:
        for path in compress(paths, map(self._holds_letters, map(str.lower, paths))):
            if len(tier := self._tier(path.lower())) < _SCORED:
                tier.append(path)

    def best(self) -> list[str]:
        best = self._exact + self._name_starts + self._name_holds + self._path_holds
        if len(best) < LIMIT:
            best += sorted(self._scattered_in_name + self._scattered, key=lambda path: _fit(self._query, path)[0])
        return best[:LIMIT]

    def _tier(self, path: str) -> list[str]:
        name = path.rfind("/", 0, -1) + 1
        found = path.rfind(self._query)
        if found < 0:
            return self._scattered_in_name if self._holds_letters(path, name) else self._scattered
        if path.removesuffix("/") == self._query:
            return self._exact
        if path.startswith(self._query, name) or (found == 0 and len(self._query) >= name):
            return self._name_starts
        return self._name_holds if found + len(self._query) > name else self._path_holds


def matched(query: str, path: str) -> frozenset[int]:
    """The offsets of the query's letters in a path that holds them."""
    return frozenset(_fit(query.lower(), path)[1]) if query else frozenset()


def _fit(query: str, path: str) -> tuple[int, list[int]]:
    """The cheapest placing of the letters. A jump costs, and less if it lands on the start of a word."""
    lower = path.lower()
    name = lower.rfind("/", 0, -1) + 1
    placings = []
    start = len(lower)
    while (start := lower.rfind(query[0], 0, start)) >= 0:
        offsets = [start]
        cost = 0 if _starts_word(path, start) else 3
        for letter in query[1:]:
            if (offset := lower.find(letter, offsets[-1] + 1)) < 0:
                break
            if offset > offsets[-1] + 1:
                cost += 1 if _starts_word(path, offset) else 3
            offsets.append(offset)
        else:
            placings.append((cost + (offsets[-1] < name), offsets))
    return min(placings, key=lambda placing: placing[0])


def _starts_word(path: str, offset: int) -> bool:
    before = path[offset - 1 : offset]
    return before in _WORD_BREAKS or (before.islower() and path[offset : offset + 1].isupper())
