"""Picking from a list, with search and a preview."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from typing import Generic, TypeVar

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.geometry import Size
from textual.strip import Strip

from smith_tui.model.choices import Choice, Choices, Picked
from smith_tui.ui.bars.hints import Hints
from smith_tui.ui.dialogs.frame import Dialog, DialogHints, Field, Heading
from smith_tui.ui.drawing.lines import LineView
from smith_tui.ui.drawing.safe import one_line
from smith_tui.ui.drawing.wrap import shorten

T = TypeVar("T")
_STEPS = {"up": -1, "ctrl+p": -1, "down": 1, "ctrl+n": 1, "pageup": -10, "pagedown": 10}
_MOST_ROWS, _PREVIEW_ROWS, _LONGEST = 16, 6, 400


class Picker(Dialog[Picked[T]]):
    def __init__(
        self,
        heading: str,
        choices: Choices[T],
        *,
        verb: str = "choose",
        extra_keys: Mapping[str, str] | None = None,
        many: bool = False,
        preview: Callable[[T], Sequence[str]] | None = None,
        on_move: Callable[[T], None] | None = None,
        more: AsyncIterator[Sequence[Choice[T]]] | None = None,
        placeholder: str = "Type to search",
    ) -> None:
        """`more` brings further choices while the user is already looking."""
        super().__init__()
        self.choices, self.many, self.preview, self.searching = choices, many, preview, more is not None
        self._heading, self._on_move, self._more = heading, on_move, more
        self._keys = {"enter": verb, **(extra_keys or {})}
        self._field = Field("", placeholder, self._press, self._search)
        self._list = _List(self)
        self._last = choices.current

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Heading(self._heading)
            yield self._field
            yield self._list
            yield DialogHints(self._hints)

    def on_mount(self) -> None:
        self.set_focus(self._field)
        if self._more:
            self.run_worker(self._gather(self._more))

    def move(self, step: int) -> None:
        self.choices.move(step)
        self._show()

    def finish(self, key: str) -> None:
        if chosen := self.choices.ticked or list(filter(None, [self.choices.current])):
            self.leave(Picked([choice.value for choice in chosen], key))

    def _press(self, key: str) -> bool:
        if key in _STEPS:
            self.move(_STEPS[key])
        elif key in self._keys:
            self.finish(key)
        elif self.many and (key == "tab" or (key == "space" and not self._field.text)):
            self.choices.tick()
            self._field.text = ""
        else:
            return False
        return True

    def _search(self, text: str) -> None:
        self.choices.search(text)
        self._show()

    def _show(self) -> None:
        self._list.repaint()
        current = self.choices.current
        if self._on_move and current and current is not self._last:
            self._on_move(current.value)
        self._last = current

    def _hints(self) -> Hints:
        return [*self._keys.items(), *[("space", "tick")] * self.many, ("↑↓", "move"), ("esc", "close")]

    async def _gather(self, more: AsyncIterator[Sequence[Choice[T]]]) -> None:
        async for batch in more:
            self.choices.extend(batch)
            self._list.refresh(layout=len(self.choices.all) - len(batch) < _MOST_ROWS)
        self.searching = False
        self._list.refresh()


class _List(LineView, Generic[T]):
    GROUND = "surface"

    def __init__(self, picker: Picker[T]) -> None:
        super().__init__()
        self._picker = picker
        self._top = 0

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        wanted = min(len(self._picker.choices.all) + 1, _MOST_ROWS) + (_PREVIEW_ROWS if self._picker.preview else 0)
        heading = self._picker.query_one(Heading).get_content_height(container, viewport, width)
        return max(min(wanted, viewport.height - heading - 8), 1)

    def scroll_lines(self, rows: int) -> None:
        self._picker.move(rows)

    def on_click(self, event: events.Click) -> None:
        choices, index = self._picker.choices, self._top + event.y
        if event.y < self._room(self.size.height) and index < len(choices.shown):
            choices.cursor = index
            if self._picker.many:
                choices.tick()
                self.repaint()
            else:
                self._picker.finish("enter")

    def draw(self, width: int, height: int) -> Sequence[Strip]:
        picker, choices, room = self._picker, self._picker.choices, self._room(height)
        self._top = max(min(max(self._top, choices.cursor - room + 1), choices.cursor, len(choices.shown) - room), 0)
        shown = choices.shown[self._top : self._top + room]
        detail_width = min(max((cell_len(choice.detail[:_LONGEST]) for choice in shown), default=0), width // 2)
        label_width = min(
            max((cell_len(choice.label[:_LONGEST]) for choice in shown), default=0), width - detail_width - 8
        )
        rows = [self._row(choice, max(label_width, 1), width) for choice in shown]
        if not shown:
            rows = [self._line("  Looking…" if picker.searching else "  Nothing matches.", "faint", width)]
        rows += [Strip([])] * (room - len(rows))
        hidden = len(choices.shown) > room
        rows.append(self._line(f"  {choices.cursor + 1} of {len(choices.shown)}" if hidden else "", "faint", width))
        if picker.preview and choices.current:
            lines = picker.preview(choices.current.value)[: _PREVIEW_ROWS - 1]
            rows += [self._line("─" * width, "border", width), *(self._line(line, "muted", width) for line in lines)]
        return rows

    def _room(self, height: int) -> int:
        """For choices. In a low window the preview gives way, so that three still show."""
        previews = self._picker.preview and height > _PREVIEW_ROWS + min(len(self._picker.choices.all), 3)
        return max(height - 1 - (_PREVIEW_ROWS if previews else 0), 1)

    def _row(self, choice: Choice[T], label_width: int, width: int) -> Strip:
        style, choices = self.looks.style, self._picker.choices
        is_current = choice is choices.current
        tick = ("[x] " if choice in choices.ticked else "[ ] ") if self._picker.many else ""
        label = Strip(shorten([Segment(one_line(choice.label[:_LONGEST]), style("text"))], label_width))
        segments = [
            Segment(("▸ " if is_current else "  ") + tick, style("accent")),
            *label.adjust_cell_length(label_width + 2),
            Segment(one_line(choice.detail[:_LONGEST]), style("muted")),
        ]
        row = Strip(shorten(segments, width)).adjust_cell_length(width)
        return row.apply_style(style("selection")) if is_current else row

    def _line(self, text: str, role: str, width: int) -> Strip:
        return Strip(shorten([Segment(one_line(text[:_LONGEST]), self.looks.style(role))], width))
