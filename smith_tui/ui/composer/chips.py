"""Long pastes and images, which stand in the text as short labels."""

import re
from pathlib import Path

from smith_tui.model.frozen import frozen
from smith_tui.model.paths import shorten


@frozen
class Pasted:
    text: str


Chip = Pasted | Path
MessageParts = tuple[str | Chip, ...]
"""A message as it was written: typed text, long pastes and images, in order."""

_LABEL = re.compile(r"(\[(?:Paste|Image) #\d+[^][]*\])")


class Chips:
    """Labels last as long as the composer, because undo and yank can bring one back."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.by_label: dict[str, Chip] = {}

    def fold(self, message: MessageParts) -> str:
        """The text for the box."""
        return "".join(part if isinstance(part, str) else self._label(part) for part in message)

    def unfold(self, text: str) -> MessageParts:
        return tuple(self.by_label.get(piece, piece) for piece in _LABEL.split(text) if piece)

    def expand(self, message: MessageParts) -> str:
        """The text to send."""
        return "".join(map(self._in_full, message))

    def refold(self, text: str) -> str:
        """Fold those chips again that are still whole in an expanded text."""
        for label, chip in sorted(self.by_label.items(), key=lambda item: -len(self._in_full(item[1]))):
            text = text.replace(self._in_full(chip), label)
        return text

    def _in_full(self, part: str | Chip) -> str:
        match part:
            case Pasted(text):
                return text
            case Path():
                return f"[image: {shorten(part, self._folder)}]"
            case _:
                return part

    def _label(self, chip: Chip) -> str:
        for label, known in self.by_label.items():
            if known == chip:
                return label
        number = 1 + sum(isinstance(known, Path) == isinstance(chip, Path) for known in self.by_label.values())
        label = f"[Image #{number}]" if isinstance(chip, Path) else f"[Paste #{number} · {_size(chip.text)}]"
        self.by_label[label] = chip
        return label


def _size(text: str) -> str:
    lines = text.removesuffix("\n").count("\n") + 1
    return f"{lines:,} lines" if lines > 1 else f"{len(text):,} characters"
