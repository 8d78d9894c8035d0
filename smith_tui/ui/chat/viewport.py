"""Which rows are in view. The position is a place in the text, so nothing above it is ever measured."""

from itertools import accumulate, islice

from smith_tui.ui.chat.layout import Layout, Place, Placed


class Viewport:
    def __init__(self, layout: Layout) -> None:
        self.height = 1
        self.top: Place | None = None
        """None while the view follows the end."""
        self._layout = layout
        self._rough_tops: list[int] = []

    def rows(self) -> list[Placed]:
        if self.top is not None:
            rows = list(islice(self._layout.rows_from(self.top), self.height))
            if len(rows) == self.height:
                return rows
            self.top = None
        return list(islice(self._layout.rows_before(self._layout.end), self.height))[::-1]

    def has_more_below(self) -> bool:
        return self.top is not None and any(islice(self._layout.rows_from(self.top), self.height, self.height + 1))

    def follow(self) -> None:
        self.top = None

    def hold(self) -> None:
        """Keep the first row where it is, whatever happens below it."""
        if self.top is None and (rows := self.rows()):
            self.top = rows[0][0]

    def settle(self) -> None:
        """A view that has reached the end follows it again."""
        if not self.has_more_below():
            self.follow()

    def scroll(self, rows: int) -> None:
        self.hold()
        if self.top is not None:
            self.top = self._moved(self.top, rows)
        self.settle()

    def reveal(self, place: Place) -> None:
        """If a place is out of view, bring it to a third of the way down."""
        rows = self.rows()
        target = next(self._layout.rows_from(place), None)
        if target and not any(target[0] == shown for shown, _ in rows[:-1]):
            self.top = self._moved(target[0], -(self.height // 3))
            self.settle()

    def thumb(self) -> range:
        """The rows of the scroll indicator, from guessed heights."""
        if self.top is None:
            return range(0)
        entries, (entry, block) = self._layout.entries, self.top[:2]
        if len(self._rough_tops) != len(entries):  # otherwise it is the last entry that grows
            self._rough_tops = [0, *accumulate(each.rough_height() for each in entries[:-1])]
        passed = max(0, block - 1) / len(self._layout.blocks(entry))
        above = self._rough_tops[entry] + entries[entry].rough_height() * passed
        total = max(self._rough_tops[-1] + entries[-1].rough_height(), above + self.height + 1)
        length = max(1, int(self.height * self.height / total))
        start = round((self.height - length) * above / (total - self.height))
        return range(start, start + length)

    def _moved(self, place: Place, rows: int) -> Place:
        passed = (
            islice(self._layout.rows_before(place), -rows)
            if rows < 0
            else islice(self._layout.rows_from(place), rows + 1)
        )
        return [place, *(found for found, _ in passed)][-1]
