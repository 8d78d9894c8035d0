"""The keys that work anywhere, what they do, and the hints that go with the moment."""

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

from textual.events import Key

from smith_tui.ui.bars.hints import Hints
from smith_tui.ui.composer.shortcuts import Shortcut, actions_by_key

if TYPE_CHECKING:
    from smith_tui.ui.app import SmithApp

APP_KEYS = (
    Shortcut("stop", "escape", "Stop the turn"),
    Shortcut("switch_pane", "tab", "Go between the composer and the review"),
    Shortcut("next_mode", "shift+tab", "Next mode"),
    Shortcut("page_up", "pageup", "Scroll the chat up"),
    Shortcut("page_down", "pagedown", "Scroll the chat down"),
    Shortcut("expand_output", "ctrl+o", "Expand or fold all tool output"),
    Shortcut("browse_calls", "ctrl+t", "Choose a tool call to expand"),
    Shortcut("search_chat", "ctrl+s", "Search the conversation"),
    Shortcut("palette", "ctrl+p", "List every action"),
    Shortcut("redraw", "ctrl+l", "Redraw the screen"),
    Shortcut("interrupt", "ctrl+c", "Copy the selection, else clear the draft, else (twice) quit"),
    Shortcut("quit", "ctrl+d", "Quit"),
    Shortcut("suspend", "ctrl+z", "Suspend"),
)
_TWICE = 2.0


class Keymap:
    def __init__(self, rebound: Mapping[str, str]) -> None:
        self.actions = actions_by_key(APP_KEYS, rebound)
        self.interrupted_at = -_TWICE

    def hint(self, action: str, words: str) -> Hints:
        key = next((key for key, bound in self.actions.items() if bound == action), "")
        return [(key.replace("escape", "esc"), words)] if key else []


def press(app: "SmithApp", event: Key) -> bool:
    """Whether the key meant something."""
    if app.chat.has_focus and event.key == "escape":
        return False  # it leaves the choosing of calls
    action = "palette" if event.character == "?" and app.composer.has_focus else app.keymap.actions.get(event.key)
    if action:
        perform(app, action)
    return bool(action) or bool(app.desk and app.desk.press_plugin_key(event.key))


def perform(app: "SmithApp", action: str) -> None:
    match action:
        case "page_up" | "page_down":
            app.chat.page(-1 if action == "page_up" else 1)
        case "expand_output":
            app.chat.toggle_output()
        case "browse_calls":
            if not app.chat.browse():
                app.notify("There is no tool call to expand yet.")
        case "switch_pane" if app.reviews and app.composer.has_focus:
            app.reviews.take_focus()
        case "switch_pane":
            app.composer.take("")
        case "redraw":
            app.screen.refresh(layout=True)
        case "interrupt":
            _interrupt(app)
        case "quit":
            app.exit()
        case "suspend":
            app.action_suspend_process()
        case "stop" if app.reviews and not app.desk:
            app.reviews.withdraw()
        case _ if app.desk:
            app.desk.perform(action)


def hints(app: "SmithApp") -> Hints:
    hint = app.keymap.hint
    busy = hint("stop", "stop") if app.desk and app.desk.busy else []
    if app.chat.has_focus:
        return [("↑↓", "choose"), ("enter", "expand or fold"), ("esc", "back")]
    if app.desk and app.desk.search_line.has_focus:
        return app.desk.search_line.hints()
    if app.reviews and (reviewing := app.reviews.hints()):
        return [*reviewing, *(busy if app.composer.has_focus else [])]
    if not app.composer.is_blank():
        return [("enter", "steer" if busy else "send"), ("ctrl+j", "new line"), ("ctrl+g", "editor"), *busy]
    queued = [("↑", "take back")] if app.tray.queued else []
    return [*busy, *queued, *hint("next_mode", "mode"), *hint("expand_output", "expand"), ("?", "all actions")]


def _interrupt(app: "SmithApp") -> None:
    before, app.keymap.interrupted_at = app.keymap.interrupted_at, -_TWICE
    if app.desk and (selected := app.chat.selected_text()):
        app.desk.copy(selected)
        app.chat.clear_selection()
    elif not app.composer.is_blank():
        app.composer.clear()
    elif time.monotonic() - before < _TWICE:
        app.exit()
    else:
        app.keymap.interrupted_at = time.monotonic()
        stop = " Esc stops the turn." if app.desk and app.desk.busy else ""
        app.hint_line.flash(f"Press it again to quit.{stop}", _TWICE)
