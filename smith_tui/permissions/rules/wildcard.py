"""Patterns for commands and external calls, in which `*` stands for any text and `[*]` for a star."""

import re

_LITERAL_STAR = "[*]"
_WILDCARD = re.compile(r"(?<!\[)\*|\*(?!\])")


def escape(text: str) -> str:
    """The pattern that matches only `text`."""
    return text.replace("*", _LITERAL_STAR)


class Wildcard:
    def __init__(self, pattern: str) -> None:
        self._pieces = [piece.replace(_LITERAL_STAR, "*") for piece in _WILDCARD.split(pattern)]
        self.is_exact = len(self._pieces) == 1
        self.start = self._pieces[0]
        """The text before the first wildcard."""

    def matches(self, text: str) -> bool:
        """Never backtracks, so no text makes it slow."""
        if self.is_exact:
            return text == self.start
        first, *middle, last = self._pieces
        position, end = len(first), len(text) - len(last)
        if position > end or not text.startswith(first) or not text.endswith(last):
            return False
        for piece in middle:
            if (found := text.find(piece, position, end)) < 0:
                return False
            position = found + len(piece)
        return True
