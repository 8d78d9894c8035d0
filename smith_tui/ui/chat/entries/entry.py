"""What the chat asks of any entry."""

from collections.abc import Sequence

from smith_tui.ui.chat.blocks import Block

CHARACTERS_A_ROW = 45


class Entry:
    expanded: bool | None = None
    """The choice made for this entry alone, if any."""
    foldable = False
    """Expanding it may show more."""
    starts_expanded = False
    is_listed = False
    """It needs no gap from another of its kind."""

    def blocks(self, expanded: bool) -> Sequence[Block]:
        raise NotImplementedError

    def source(self) -> str:
        """Holds every word of its expanded form, so that a search can pass it by without laying it out."""
        raise NotImplementedError

    def rough_height(self) -> int:
        """A guess that costs nothing, for the scroll indicator."""
        return 2
