"""The app: it composes the widgets and routes events. What keys and commands do lives elsewhere."""

import asyncio
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any, Literal

from textual import events as ui
from textual.app import ComposeResult
from textual.containers import Container
from textual.notifications import SeverityLevel

from smith_tui.model import events
from smith_tui.model.errors import SmithError
from smith_tui.ui import keys
from smith_tui.ui.bars.activity import ActivityLine
from smith_tui.ui.bars.hints import HintLine, Hints
from smith_tui.ui.bars.status import Status, StatusLine
from smith_tui.ui.bars.tray import Tray
from smith_tui.ui.chat.pane import ChatPane
from smith_tui.ui.composer.composer import Composer
from smith_tui.ui.launch import Launch
from smith_tui.ui.terminal.background import BackgroundReported
from smith_tui.ui.terminal.driver import driver_class
from smith_tui.ui.theme.app import ThemedApp
from smith_tui.ui.theme.selection import ThemeSelection

if TYPE_CHECKING:
    from smith_tui.assistant.assistant import Assistant
    from smith_tui.ui.desk import Desk
    from smith_tui.ui.reviews import Reviews

_NARROW = 110


class Draft(Composer):
    """The composer, which tells the app of every change."""

    app: "SmithApp"

    def show_change(self) -> None:
        super().show_change()
        self.app.draft_changed()

    def press(self, key: ui.Key) -> bool:
        return not (key.character == "?" and self.is_blank() and self.app.desk) and super().press(key)


class SmithApp(ThemedApp[Literal["tour"]], inherit_bindings=False):
    """It paints with only these widgets. The agent and all that needs it load afterwards, and become the `desk`."""

    CSS_PATH = "smith.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "Composer"

    def __init__(self, launch: Launch) -> None:
        settings, paths = launch.loaded.settings, launch.paths
        self.themes = ThemeSelection(self, paths.config, settings.theme)
        super().__init__(self.themes.first(), driver_class=driver_class(settings.kitty_keyboard))
        self.launch = launch
        self.reviews: Reviews | None = None
        self.assistant: Assistant | None = None
        self.desk: Desk | None = None
        self.inbox: asyncio.Queue[Composer.Sent] = asyncio.Queue()
        """What the user sent, in order. It waits here until the desk is ready."""
        self.keymap = keys.Keymap(settings.keys)
        self.chat = ChatPane(paths.folder)
        self.panes = Container(self.chat, id="panes")
        self.tray = Tray()
        self.activity = ActivityLine()
        history = paths.project_state / "history.jsonl"
        self.composer = Draft(paths.folder, history, self._commands, self._take_back, keys=settings.keys)
        self.hint_line = HintLine(self._hints)
        self.status_line = StatusLine(Status(paths.folder, settings.mode, settings.model))
        self._was_blank = True
        self._loading_reviews = asyncio.Lock()

    def compose(self) -> ComposeResult:
        yield from (self.panes, self.tray, self.activity, self.composer, self.hint_line, self.status_line)

    def on_mount(self) -> None:
        # From Python 3.12, Textual makes tasks start at once. The agent and plugins must behave as they do under -p.
        asyncio.get_running_loop().set_task_factory(None)
        self.main_screen = self.screen
        self.call_after_refresh(lambda: self.run_worker(self._serve()))

    def on_resize(self, event: ui.Resize) -> None:
        self.set_class(event.size.width < _NARROW, "-narrow")

    def on_composer_sent(self, sent: Composer.Sent) -> None:
        self.inbox.put_nowait(sent)

    def on_background_reported(self, background: BackgroundReported) -> None:
        self.themes.suit(background.light)

    def on_chat_pane_selected(self, selected: ChatPane.Selected) -> None:
        if self.desk:
            self.desk.copy(selected.text)

    def on_chat_pane_browse_ended(self) -> None:
        self.composer.focus()

    def on_descendant_focus(self) -> None:
        self.hint_line.repaint()

    def on_key(self, event: ui.Key) -> None:
        if self.screen is self.main_screen and keys.press(self, event):
            event.prevent_default()

    async def review_pane(self) -> "Reviews":
        """It is loaded when first wanted, since neither typing nor the first request needs it."""
        async with self._loading_reviews:
            if self.reviews is None:
                await asyncio.to_thread(__import__, "smith_tui.ui.reviews")
                from smith_tui.ui.reviews import Reviews

                if not self.panes.is_attached:  # the app has ended meanwhile
                    raise asyncio.CancelledError
                self.reviews = Reviews(self)
                self._reviews_mounted = self.panes.mount(self.reviews)
            await self._reviews_mounted
        return self.reviews

    def draft_changed(self) -> None:
        if self.reviews:
            self.reviews.draft_changed()
        if self._was_blank != self.composer.is_blank():
            self._was_blank = not self._was_blank
            self.hint_line.repaint()

    def notify(self, message: str, *, severity: SeverityLevel = "information", **_: Any) -> None:
        """Passing news goes to the hint line. What the user may need to read twice stays in the chat."""
        if severity == "information":
            self.hint_line.flash(message)
        else:
            self.chat.show(events.Notice(message, severity))
            self.chat.follow()

    def spawn(self, work: Coroutine[Any, Any, object]) -> None:
        self.run_worker(self.reporting(work))

    async def reporting(self, work: Coroutine[Any, Any, object]) -> None:
        try:
            await work
        except SmithError as error:
            self.notify(str(error), severity="warning")

    async def close(self) -> None:
        """Call once the app has ended."""
        if self.assistant:
            if self.desk:
                self.desk.leave()
            await self.assistant.close()

    async def _serve(self) -> None:
        try:
            opened = None
            if self.launch.resume is not None:
                await asyncio.to_thread(__import__, "smith_tui.ui.resuming")
                from smith_tui.ui.resuming import show_saved

                opened = await show_saved(self, self.launch.resume)
            await asyncio.to_thread(__import__, "smith_tui.ui.starting")
            from smith_tui.ui.starting import serve

            await serve(self, opened)
        except SmithError as error:
            self.failure = error
            self.exit()

    def _commands(self) -> list[tuple[str, str]]:
        return self.desk.commands() if self.desk else []

    def _take_back(self) -> str | None:
        return self.desk.take_back() if self.desk else None

    def _hints(self) -> Hints:
        return keys.hints(self)
