"""Find text in the transcript, folded parts included."""

import asyncio
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from smith_tui.ui.chat.entries.entry import Entry
from smith_tui.ui.chat.layout import Layout, Place
from smith_tui.ui.drawing.wrap import expand_tabs, plain

MOST_MATCHES = 1000
_SLICE_SECONDS = 0.005


class Matches(NamedTuple):
    current: int
    """Counted from 1, newest first. 0 where there are none."""
    total: int
    capped: bool
    """There are more, older than these."""


@dataclass
class Search:
    """Case matters only if the text has a capital letter."""

    text: str
    places: list[Place] = field(default_factory=list)
    """Newest first, each as it is when its entry is expanded."""
    index: int = 0
    _opened: Entry | None = None

    def __post_init__(self) -> None:
        self.pattern = re.compile(re.escape(self.text), 0 if self.text != self.text.lower() else re.IGNORECASE)

    @property
    def current(self) -> Place | None:
        return self.places[self.index] if self.places else None

    @property
    def matches(self) -> Matches:
        return Matches(self.index + bool(self.places), len(self.places), len(self.places) == MOST_MATCHES)

    async def run(self, layout: Layout) -> None:
        """Works in short slices, so that typing goes on."""
        pause_at = time.monotonic() + _SLICE_SECONDS
        for places in self._scan(layout):
            self.places += places[: MOST_MATCHES - len(self.places)]
            if len(self.places) == MOST_MATCHES:
                return
            if time.monotonic() > pause_at:
                await asyncio.sleep(0.001)
                pause_at = time.monotonic() + _SLICE_SECONDS

    def move(self, step: int, layout: Layout) -> Place | None:
        """Make another match the current one. Its entry is expanded until the search moves on."""
        self.fold_again()
        if not self.places:
            return None
        self.index = (self.index + step) % len(self.places)
        place = self.places[self.index]
        if layout.is_foldable(place.entry) and not layout.is_expanded(entry := layout.entries[place.entry]):
            entry.expanded, self._opened = True, entry
        return place

    def fold_again(self) -> None:
        if self._opened:
            self._opened.expanded, self._opened = None, None

    def _scan(self, layout: Layout) -> Iterator[list[Place]]:
        words = re.findall(r"[^\W_]+", self.text.lower())
        for index, entry in reversed(list(enumerate(layout.entries))):
            source = entry.source().lower()
            blocks = entry.blocks(expanded=True) if all(word in source for word in words) else ()
            yield []
            for number, block in reversed(list(enumerate(blocks, 1))):
                texts = [plain(expand_tabs(line.segments)) for line in block.lines(layout.page)]
                found = [(line, match) for line, text in enumerate(texts) for match in self.pattern.finditer(text)]
                yield [Place(index, number, line, match.start()) for line, match in reversed(found)]
