"""The line in which the user searches the conversation. It stands in for the composer while open."""

from rich.segment import Segment
from textual import events

from smith_tui.ui.bars.hints import HintLine, Hints
from smith_tui.ui.chat.pane import ChatPane
from smith_tui.ui.chat.search import Matches
from smith_tui.ui.composer.composer import Composer
from smith_tui.ui.composer.editor import Editor

_STEPS = {"enter": 1, "up": 1, "ctrl+s": 1, "down": -1, "shift+enter": -1}


class SearchLine(Editor):
    GUTTER = 2

    def __init__(self, chat: ChatPane, composer: Composer, hint_line: HintLine) -> None:
        super().__init__(placeholder="Search the conversation", max_height=1)
        self._chat, self._composer, self._hint_line = chat, composer, hint_line
        self._searched = ""
        self._matches = Matches(0, 0, False)

    async def open(self, text: str = "") -> None:
        if not self.is_attached:
            await self._composer.screen.mount(self, after=self._composer)
        self.display, self._composer.display = True, False
        self.screen.set_focus(self)
        self.text = text

    def hints(self) -> Hints:
        current, total, capped = self._matches
        count = f"{current} of {total}{'+' * capped}" if total else "no match" if self.text else ""
        return [*[(count, "")] * bool(count), ("↑", "older"), ("↓", "newer"), ("esc", "close")]

    def press(self, key: events.Key) -> bool:
        if key.key in _STEPS:
            self._show(self._chat.next_match(_STEPS[key.key]))
        elif key.key in ("escape", "ctrl+c"):
            self._close()
            self.screen.set_focus(self._composer)
        else:
            self._composer.last_key_at = key.time  # a review waits for this typing too
            return super().press(key)
        return True

    def on_blur(self) -> None:
        self._close()

    def show_change(self) -> None:
        super().show_change()
        if self.text != self._searched:
            self._searched = self.text
            self.run_worker(self._search(self.text), exclusive=True)

    def draw_gutter(self, row: int, shown: range) -> list[Segment]:
        return [Segment("/ ", self.looks.style("key"))]

    def _close(self) -> None:
        self.text = ""
        self.display, self._composer.display = False, True

    async def _search(self, text: str) -> None:
        self._show(await self._chat.search(text))

    def _show(self, matches: Matches) -> None:
        self._matches = matches
        self._hint_line.repaint()
