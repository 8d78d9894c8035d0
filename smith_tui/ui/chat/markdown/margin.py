"""The gutter that lists and quotes put beside their content."""

from collections.abc import Sequence
from dataclasses import replace

from rich.segment import Segment

from smith_tui.model.frozen import frozen
from smith_tui.ui.chat.blocks import Line, Page

_BULLETS = "•◦"
_TASKS = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
_COPIED = str.maketrans({"•": "-", "◦": "-", "☐": "- [ ]", "☑": "- [x]"})


@frozen
class Margin:
    width: int = 0
    marker: str = ""
    """A list item's bullet or number, at the margin's right on the first row."""

    def narrow(self, page: Page) -> Page:
        return replace(page, width=max(1, page.width - self.width)) if self.width else page

    def around(self, lines: Sequence[Line], page: Page) -> Sequence[Line]:
        if not self.width:
            return lines
        blank, first = " " * self.width, self.marker.rjust(self.width)
        rest = Segment(blank)
        head, *tail = lines or [Line()]
        return [
            beside(head, page.ink(first, "accent"), rest, first.translate(_COPIED)),
            *(beside(line, rest, rest, blank) for line in tail),
        ]


NO_MARGIN = Margin()


def beside(line: Line, first: Segment, rest: Segment, copied: str) -> Line:
    hang = line.lead if line.hang is None else line.hang
    # Code is copied bare, to paste as it is.
    copied_lead = "" if line.fit == "code" else copied + line.copied_lead
    return Line(line.segments, [first, *line.lead], [rest, *hang], line.fit, line.ground, copied_lead)


def bullet(depth: int) -> str:
    return f"{_BULLETS[depth % len(_BULLETS)]} "


def task_box(text: str) -> str:
    """The box for an item that begins with the four characters of a task's mark, or an empty string."""
    return _TASKS.get(text[:4], "")
