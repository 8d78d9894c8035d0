"""Walk the transcript's rows from any place, laying out only the blocks that are passed."""

from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from smith_tui.ui.chat.blocks import Block, Gap, Page
from smith_tui.ui.chat.entries.entry import Entry
from smith_tui.ui.chat.rows import Row, rows_of

if TYPE_CHECKING:
    from smith_tui.ui.chat.transcript import Transcript

_CACHED_ROWS = 600
_GAP, _NO_GAP = Gap(), Gap(0)


class Place(NamedTuple):
    """A character in the transcript. It stays the same character when the width changes or text is added."""

    entry: int
    block: int = 0
    """Block 0 is the gap above the entry."""
    line: int = 0
    offset: int = 0


Placed = tuple[Place, Row]


class Layout:
    def __init__(self, transcript: "Transcript | None", page: Page) -> None:
        self.transcript = transcript
        self.page = page
        self._expand_all = False
        self._cache: OrderedDict[Block, list[Row]] = OrderedDict()
        self._cached_rows = 0
        self._in_use: set[int] = set()

    @property
    def entries(self) -> Sequence[Entry]:
        return self.transcript.entries if self.transcript else ()

    @property
    def end(self) -> Place:
        return Place(len(self.entries))

    def begin_frame(self, page: Page) -> None:
        """Trim the cache. What the last frame drew stays, however large, or it would be laid out for every frame."""
        if page != self.page:
            self.page, self._cached_rows = page, 0
            self._cache.clear()
        while self._cached_rows > _CACHED_ROWS and len(self._cache) > len(self._in_use):
            self._cached_rows -= len(self._cache.popitem(last=False)[1])
        self._in_use.clear()

    def is_expanded(self, entry: Entry) -> bool:
        return (self._expand_all or entry.starts_expanded) if entry.expanded is None else entry.expanded

    def toggle_all(self) -> None:
        self._expand_all = not self._expand_all
        for entry in self.entries:
            entry.expanded = None

    def is_foldable(self, index: int) -> bool:
        """False also for an entry that has gone since it was drawn."""
        return index < len(self.entries) and self.entries[index].foldable

    def blocks(self, index: int) -> Sequence[Block]:
        entry = self.entries[index]
        blocks = entry.blocks(self.is_expanded(entry))
        return [_GAP if blocks and self._is_spaced(index) else _NO_GAP, *blocks]

    def rows(self, block: Block) -> list[Row]:
        if (rows := self._cache.get(block)) is None:
            rows = self._cache[block] = rows_of(block.lines(self.page), self.page.width)
            self._cached_rows += len(rows)
        self._cache.move_to_end(block)
        self._in_use.add(id(rows))
        return rows

    def rows_from(self, place: Place) -> Iterator[Placed]:
        """Downwards, beginning with the row that holds `place`."""
        for entry in range(place.entry, len(self.entries)):
            blocks = self.blocks(entry)
            for block in range(place.block if entry == place.entry else 0, len(blocks)):
                rows = self.rows(blocks[block])
                first = _index_of(place, rows) if (entry, block) == place[:2] else 0
                for row in rows[first:]:
                    yield Place(entry, block, row.number, row.start), row

    def rows_before(self, place: Place) -> Iterator[Placed]:
        """Upwards, beginning with the row above the one that holds `place`."""
        for entry in range(min(place.entry, len(self.entries) - 1), -1, -1):
            blocks = self.blocks(entry)
            for block in range(min(place.block, len(blocks) - 1) if entry == place.entry else len(blocks) - 1, -1, -1):
                rows = self.rows(blocks[block])
                last = _index_of(place, rows) if (entry, block) == place[:2] else len(rows)
                for row in reversed(rows[:last]):
                    yield Place(entry, block, row.number, row.start), row

    def _is_spaced(self, index: int) -> bool:
        """Calls stand in a tight list, until one has something under it."""
        if index == 0:
            return False
        above, entry = self.entries[index - 1], self.entries[index]
        if above.is_listed and entry.is_listed:
            return len(above.blocks(self.is_expanded(above))) > 1
        return True


def _index_of(place: Place, rows: Sequence[Row]) -> int:
    if rows and place.line > rows[-1].number:
        return len(rows)
    return max(0, bisect_right(rows, place[2:], key=lambda row: (row.number, row.start)) - 1)
