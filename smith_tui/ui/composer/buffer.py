"""Text being edited, with its cursor, undo and the last cut."""

from collections import deque
from collections.abc import Callable, Collection, Iterator

from smith_tui.ui.composer import graphemes

_UNDO_STEPS = 200


class Buffer:
    """`chips` are labels that the cursor steps over and a deletion removes whole."""

    def __init__(self, text: str = "", chips: Collection[str] = ()) -> None:
        self.text = text
        self.cursor = len(text)
        self.chips = chips
        self._cut = ""
        self._earlier: deque[tuple[str, int]] = deque(maxlen=_UNDO_STEPS)
        self._typed_to: int | None = None
        self._cut_at: int | None = None

    def perform(self, action: str) -> bool:
        """Carry out an action of `keys.EDITOR_KEYS`. False if it is not one that concerns the text alone."""
        if action in _ACTIONS:
            _ACTIONS[action](self)
        return action in _ACTIONS

    # Changes

    def replace(self, start: int, end: int, text: str) -> None:
        if self.text[start:end] != text:
            self._earlier.append((self.text, self.cursor))
            self.text = self.text[:start] + text + self.text[end:]
        self.cursor = start + len(text)
        self._typed_to = self._cut_at = None

    def replace_all(self, text: str) -> None:
        self.replace(0, len(self.text), text)

    def insert(self, text: str) -> None:
        self.replace(self.cursor, self.cursor, text)

    def type(self, character: str) -> None:
        """Insert, so that undo takes back a word at a time."""
        same_word = self._typed_to == self.cursor and not character.isspace()
        self.insert(character)
        if same_word:
            self._earlier.pop()
        self._typed_to = self.cursor

    def delete_to(self, offset: int) -> None:
        self.replace(min(offset, self.cursor), max(offset, self.cursor), "")

    def cut_to(self, offset: int) -> None:
        """Delete, keeping the text for `yank`. Cuts in a row add up."""
        if offset == self.cursor:
            return
        kept = self._cut if self._cut_at == self.cursor else ""
        self._cut = self.text[offset : self.cursor] + kept + self.text[self.cursor : offset]
        self.delete_to(offset)
        self._cut_at = self.cursor

    def yank(self) -> None:
        self.insert(self._cut)

    def undo(self) -> None:
        if self._earlier:
            self.text, self.cursor = self._earlier.pop()
            self._typed_to = self._cut_at = None

    def move_to(self, offset: int) -> None:
        self.cursor = self._outside_chips(offset, forward=offset > self.cursor)
        self._typed_to = self._cut_at = None

    # Paths, seen from the cursor

    def left(self) -> int:
        return self._outside_chips(graphemes.before(self.text, self.cursor), forward=False)

    def right(self) -> int:
        return self._outside_chips(graphemes.after(self.text, self.cursor), forward=True)

    def word_left(self) -> int:
        return self._past_word(_is_word, forward=False)

    def word_right(self) -> int:
        return self._past_word(_is_word, forward=True)

    def space_left(self) -> int:
        return self._past_word(lambda character: not character.isspace(), forward=False)

    def line_start(self) -> int:
        return self.text.rfind("\n", 0, self.cursor) + 1

    def line_end(self) -> int:
        end = self.text.find("\n", self.cursor)
        return len(self.text) if end < 0 else end

    def chip_spans(self) -> Iterator[tuple[int, int]]:
        for label in self.chips:
            end = 0
            while (start := self.text.find(label, end)) >= 0:
                end = start + len(label)
                yield start, end

    def _past_word(self, in_word: Callable[[str], bool], forward: bool) -> int:
        step, limit = (graphemes.after, len(self.text)) if forward else (graphemes.before, 0)
        offset = self.cursor
        for wanted in (False, True):
            while offset != limit:
                beyond = step(self.text, offset)
                if in_word(self.text[min(offset, beyond)]) != wanted:
                    break
                offset = beyond
        return self._outside_chips(offset, forward)

    def _outside_chips(self, offset: int, forward: bool) -> int:
        for start, end in self.chip_spans():
            if start < offset < end:
                return end if forward else start
        return offset


def _is_word(character: str) -> bool:
    return character.isalnum() or character == "_"


_ACTIONS: dict[str, Callable[[Buffer], None]] = {
    "new_line": lambda buffer: buffer.insert("\n"),
    "cursor_left": lambda buffer: buffer.move_to(buffer.left()),
    "cursor_right": lambda buffer: buffer.move_to(buffer.right()),
    "word_left": lambda buffer: buffer.move_to(buffer.word_left()),
    "word_right": lambda buffer: buffer.move_to(buffer.word_right()),
    "line_start": lambda buffer: buffer.move_to(buffer.line_start()),
    "line_end": lambda buffer: buffer.move_to(buffer.line_end()),
    "text_start": lambda buffer: buffer.move_to(0),
    "text_end": lambda buffer: buffer.move_to(len(buffer.text)),
    "delete_left": lambda buffer: buffer.delete_to(buffer.left()),
    "delete_right": lambda buffer: buffer.delete_to(buffer.right()),
    "cut_to_space": lambda buffer: buffer.cut_to(buffer.space_left()),
    "cut_word_left": lambda buffer: buffer.cut_to(buffer.word_left()),
    "cut_word_right": lambda buffer: buffer.cut_to(buffer.word_right()),
    # With nothing left to cut on the line, these two take the line break.
    "cut_to_start": lambda buffer: buffer.cut_to(min(buffer.line_start(), buffer.left())),
    "cut_to_end": lambda buffer: buffer.cut_to(max(buffer.line_end(), buffer.right())),
    "yank": Buffer.yank,
    "undo_typing": Buffer.undo,
}
