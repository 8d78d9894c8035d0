"""A search of earlier messages, during which the box holds the words to look for."""

from collections.abc import Sequence
from itertools import islice

from smith_tui.ui.composer.buffer import Buffer
from smith_tui.ui.composer.chips import Chips, MessageParts
from smith_tui.ui.composer.menu import Choice, Menu

_LIMIT = 50
_LEAD = 30
"""Characters shown before the first word found, in a long message."""


class Search:
    def __init__(self, set_aside: Buffer, earlier: Sequence[MessageParts], chips: Chips) -> None:
        self.set_aside = set_aside
        self._earlier = [(message, chips.expand(message)) for message in earlier]
        self.look_for("")

    def look_for(self, query: str) -> None:
        words = query.lower().split()
        found = ((message, text) for message, text in self._earlier if all(word in text.lower() for word in words))
        self._found = list(islice(found, _LIMIT))
        note = (
            "Enter takes it · Ctrl+R next · Esc cancels" if self._found else "No earlier message matches · Esc cancels"
        )
        self.menu = Menu([_choice(text, words) for _, text in self._found], note)

    @property
    def chosen(self) -> MessageParts | None:
        return self._found[self.menu.selected][0] if self._found else None


def _choice(text: str, words: Sequence[str]) -> Choice:
    first = text.lower().find(words[0]) if words else 0
    label = "…" + text[first - _LEAD : first + 300] if first > 2 * _LEAD else text[:300]
    starts = [(label.lower().find(word), len(word)) for word in words]
    return Choice(label, matched=frozenset(start + n for start, size in starts if start >= 0 for n in range(size)))
