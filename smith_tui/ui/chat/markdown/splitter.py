"""Cut Markdown, line by line, into short blocks that can each be parsed alone.

A block ends at a blank line, a list item, a fence or a size limit. No later line changes a finished block.
"""

import re
from dataclasses import dataclass, field, replace

from smith_tui.model.frozen import frozen
from smith_tui.ui.chat.blocks import Block, Gap
from smith_tui.ui.chat.markdown.code import Code, language_in
from smith_tui.ui.chat.markdown.margin import Margin, bullet, task_box
from smith_tui.ui.chat.markdown.prose import Prose

PROSE_CHARACTERS = 4000
_PROSE_LINES = 50
_FENCE = re.compile(r"(`{3,}(?=[^`]*$)|~{3,})(.*)")
_ITEM = re.compile(r"(?:[-*+]|(\d{1,9})[.)])(?:[ \t]+|$)")
_RULE = re.compile(r"([-*_])(?: *\1){2,} *$")
_HEADING = re.compile(r"#{1,6}(?: |$)")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|: ]+$")


@frozen
class _Item:
    """An open list item."""

    indent: int
    """Of its marker in the source."""
    column: int
    """Where its content begins in the source."""
    margin: int
    """Where its content begins on the screen."""
    written: int | None
    number: int | None


@frozen
class _Fence:
    mark: str
    indent: int
    language: str
    continues: bool = False


@dataclass(slots=True)
class Splitter:
    role: str
    blocks: list[Block] = field(default_factory=list)
    fence: _Fence | None = None
    _lines: list[str] = field(default_factory=list)
    _items: tuple[_Item, ...] = ()
    _marker: str = ""
    _wants_gap: bool = False
    _begun: bool = False

    def add(self, line: str) -> None:
        if self.fence:
            self._add_code(line, self.fence)
        elif text := line.lstrip(" \t"):
            self._add_prose(text, len(line[: -len(text)].expandtabs(4)))
        else:
            self._close()
            self._wants_gap = True

    def unfinished(self, partial_line: str) -> list[Block]:
        """The blocks that would follow the finished ones if the text ended here."""
        ending = replace(self, blocks=[], _lines=list(self._lines))
        # Half of a closing fence would flash up as code.
        if partial_line.strip(self.fence.mark + " " if self.fence else " "):
            ending.add(partial_line)
        ending._close()
        return ending.blocks

    def _add_prose(self, text: str, indent: int) -> None:
        rule, heading = _RULE.match(text), _HEADING.match(text)
        item = _ITEM.match(text) if not rule and (self._items or indent < 4) else None
        leaves_item = indent < self._column and (rule or text[0] in ">|")
        if self._lines and not (item or heading or leaves_item or _FENCE.match(text)):
            self._cut_long_prose()
        else:
            self._close()
            sibling = self._leave_items(indent)
            if item:
                text = self._open_item(item, indent, sibling)
                indent = self._column
            if fence := _FENCE.match(text):
                self.fence = _Fence(fence[1], indent, language_in(fence[2]))
                self._wants_gap |= not self._items
                return
            self._wants_gap |= bool(heading)
        self._lines.append(" " * (indent - self._column) + text)

    def _leave_items(self, indent: int) -> _Item | None:
        """Two spaces are enough to nest, even under a number, as models write it. Returns the last item left."""
        left = None
        while self._items and indent < self._items[-1].indent + 2:
            self._items, left = self._items[:-1], self._items[-1]
        return left

    def _open_item(self, item: re.Match[str], indent: int, sibling: _Item | None) -> str:
        text = item.string[item.end() :]
        written = number = int(item[1]) if item[1] else None
        if sibling and sibling.number is not None and sibling.written == written:
            number = sibling.number + 1  # a list numbered 1, 1, 1
        box = task_box(text) if number is None else ""
        self._marker = box or (bullet(len(self._items)) if number is None else f"{number}. ")
        self._items += (_Item(indent, indent + item.end(), self._margin + len(self._marker), written, number),)
        return text[4:] if box else text

    def _cut_long_prose(self) -> None:
        lines = self._lines
        if len(lines) >= _PROSE_LINES or sum(map(len, lines)) >= PROSE_CHARACTERS:
            rule = next((index for index in range(1, len(lines) - 1) if _TABLE_RULE.match(lines[index])), 0)
            self._close()
            if rule:  # a long table goes on under its header again
                self._lines, self._wants_gap = lines[rule - 1 : rule + 1], True

    def _add_code(self, line: str, fence: _Fence) -> None:
        indent = len(line) - len(line.lstrip(" "))
        text = line.strip()
        if text.startswith(fence.mark) and not text.strip(fence.mark) and indent < fence.indent + 4:
            self._close()
            self.fence, self._wants_gap = None, not self._items
            return
        line = line[min(indent, fence.indent) :]
        if _can_highlight_afresh(self._lines, line):
            self._close()
            self.fence = replace(fence, continues=True)
        self._lines.append(line)

    def _close(self) -> None:
        if not self._lines:
            return
        if self._wants_gap and self._begun:
            self.blocks.append(Gap())
        source, margin = "\n".join(self._lines), Margin(self._margin, self._marker)
        if self.fence:
            self.blocks.append(Code(source, self.fence.language, margin, self.fence.continues))
        else:
            self.blocks.append(Prose(source, margin, self.role))
        self._lines, self._marker, self._wants_gap, self._begun = [], "", False, True

    @property
    def _column(self) -> int:
        return self._items[-1].column if self._items else 0

    @property
    def _margin(self) -> int:
        return self._items[-1].margin if self._items else 0


def _can_highlight_afresh(before: list[str], line: str) -> bool:
    """Each block is lexed alone, so it should begin at the top level, and outside any long string or comment."""
    if len(before) < (20 if line[:1].isalpha() else 50):
        return False
    source = "\n".join(before)
    inside = source.rfind("/*") > source.rfind("*/") or any(source.count(mark) % 2 for mark in ('"""', "'''", "`"))
    return not inside or len(before) >= 200
