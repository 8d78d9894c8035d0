"""The app: the terminal, the theme, and the conversation on the screen."""

import asyncio
from typing import TYPE_CHECKING, Any, Literal

from textual import events as ui
from textual.app import ComposeResult
from textual.notifications import SeverityLevel

from smith_tui.model.errors import SmithError
from smith_tui.ui import actions
from smith_tui.ui.conversation_view import ConversationView
from smith_tui.ui.launch import Launch
from smith_tui.ui.terminal import attention
from smith_tui.ui.terminal.background import BackgroundReported
from smith_tui.ui.terminal.driver import driver_class
from smith_tui.ui.theme.app import ThemedApp
from smith_tui.ui.theme.selection import ThemeSelection

if TYPE_CHECKING:
    from smith_tui.assistant.assistant import Assistant

_NARROW = 110


class SmithApp(ThemedApp[Literal["tour"]], inherit_bindings=False):
    """It paints first. The assistant, and all that needs it, load afterwards."""

    CSS_PATH = "smith.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "Composer"

    def __init__(self, launch: Launch) -> None:
        settings = launch.loaded.settings
        self.themes = ThemeSelection(self, launch.paths.config, settings.theme)
        super().__init__(self.themes.first(), driver_class=driver_class(settings.kitty_keyboard))
        self.view = ConversationView(launch.paths, settings)
        self._launch = launch
        self._assistants: list[Assistant] = []

    def compose(self) -> ComposeResult:
        yield self.view

    def on_mount(self) -> None:
        # From Python 3.12, Textual makes tasks start at once. The agent and plugins must behave as they do under -p.
        asyncio.get_running_loop().set_task_factory(None)
        self.call_after_refresh(lambda: self.run_worker(self._serve()))

    def on_resize(self, event: ui.Resize) -> None:
        self.set_class(event.size.width < _NARROW, "-narrow")

    def on_background_reported(self, background: BackgroundReported) -> None:
        self.themes.follow_background(background.light)

    def on_key(self, event: ui.Key) -> None:
        if self.view.screen.is_active and actions.press(self.view, event):
            event.prevent_default()

    def on_conversation_view_changed(self) -> None:
        view = self.view
        state = "◆ waiting for you · " if view.is_reviewing else "● working · " if view.activity.activity.doing else ""
        if view.assistant:
            attention.set_title(self, f"{state}Smith · {view.paths.folder.name}")

    def on_conversation_view_alert(self, alert: ConversationView.Alert) -> None:
        if self.view.settings.notify:
            attention.alert(self, alert.sentence)

    def notify(self, message: str, *, severity: SeverityLevel = "information", **_: Any) -> None:
        """Passing news goes to the hint line. What the user may need to read twice stays in the chat."""
        (self.view.hint_line.flash if severity == "information" else self.view.warn)(message)

    async def close(self) -> None:
        """Call once the app has ended."""
        await asyncio.gather(*(assistant.close() for assistant in self._assistants))

    async def _serve(self) -> None:
        try:
            opened = None
            if self._launch.resume is not None:
                await asyncio.to_thread(__import__, "smith_tui.ui.resuming")
                from smith_tui.ui.resuming import show_saved

                opened = await show_saved(self.view, self._launch.resume)
            await asyncio.to_thread(__import__, "smith_tui.ui.starting")
            from smith_tui.ui.starting import serve

            await serve(self.view, self._launch, self.themes, opened, self._assistants)
        except SmithError as error:
            self.failure = error
            self.exit()
