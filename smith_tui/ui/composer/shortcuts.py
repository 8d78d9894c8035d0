"""The keys of the text box and the composer, as data that can be listed and rebound."""

from collections.abc import Iterable, Mapping

from smith_tui.model.frozen import frozen


@frozen
class Shortcut:
    action: str
    keys: str
    """Textual's names, separated by commas."""
    description: str


EDITOR_KEYS = (
    Shortcut("submit", "enter", "Send"),
    Shortcut("new_line", "shift+enter,ctrl+j,alt+enter", "New line"),
    Shortcut("cursor_left", "left,ctrl+b", "Back a character"),
    Shortcut("cursor_right", "right,ctrl+f", "Forward a character"),
    Shortcut("cursor_up", "up", "Up a line, then earlier messages"),
    Shortcut("cursor_down", "down", "Down a line, then later messages"),
    Shortcut("word_left", "ctrl+left,alt+left,alt+b", "Back a word"),
    Shortcut("word_right", "ctrl+right,alt+right,alt+f", "Forward a word"),
    Shortcut("line_start", "home,ctrl+a,super+left", "Start of the line"),
    Shortcut("line_end", "end,ctrl+e,super+right", "End of the line"),
    Shortcut("text_start", "ctrl+home", "Start of the text"),
    Shortcut("text_end", "ctrl+end", "End of the text"),
    Shortcut("delete_left", "backspace,shift+backspace,ctrl+h", "Delete the character before"),
    Shortcut("delete_right", "delete,ctrl+d", "Delete the character after"),
    Shortcut("cut_to_space", "ctrl+w", "Cut back to a space"),
    Shortcut("cut_word_left", "ctrl+backspace,alt+backspace", "Cut the word before"),
    Shortcut("cut_word_right", "ctrl+delete,alt+delete,alt+d", "Cut the word after"),
    Shortcut("cut_to_start", "ctrl+u,super+backspace", "Cut to the start of the line"),
    Shortcut("cut_to_end", "ctrl+k", "Cut to the end of the line"),
    Shortcut("yank", "ctrl+y", "Put back what was cut"),
    Shortcut("undo_typing", "ctrl+underscore,ctrl+minus,ctrl+shift+minus,ctrl+slash,super+z", "Undo typing"),
)

COMPOSER_KEYS = (
    *EDITOR_KEYS,
    Shortcut("search_history", "ctrl+r", "Search earlier messages"),
    Shortcut("external_editor", "ctrl+g", "Write in $EDITOR"),
    Shortcut("paste_image", "ctrl+v", "Paste an image from the clipboard"),
)


def actions_by_key(shortcuts: Iterable[Shortcut], rebound: Mapping[str, str]) -> dict[str, str]:
    """A rebound action loses its usual keys, and takes its new ones from whichever action had them."""
    return {
        key.strip(): shortcut.action
        for shortcut in sorted(shortcuts, key=lambda shortcut: shortcut.action in rebound)
        for key in rebound.get(shortcut.action, shortcut.keys).split(",")
    }
