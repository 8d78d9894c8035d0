"""The model's words, and the output of a slash command."""

from collections.abc import Sequence

from smith_tui.ui.chat.blocks import Block
from smith_tui.ui.chat.entries.entry import CHARACTERS_A_ROW, Entry
from smith_tui.ui.chat.markdown.document import Document


class Note(Entry):
    def __init__(self, markdown: str = "") -> None:
        self.document = Document(markdown)

    def blocks(self, expanded: bool) -> Sequence[Block]:
        return self.document.blocks()

    def source(self) -> str:
        return self.document.text

    def rough_height(self) -> int:
        return 2 + self.document.size // CHARACTERS_A_ROW


class Answer(Note):
    """Markdown that the model wrote."""
