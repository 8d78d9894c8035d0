"""Reaching a user who is looking elsewhere: the window's title, the bell and desktop notifications."""

import os
from typing import Any

from textual.app import App

from smith_tui.ui.drawing.safe import one_line
from smith_tui.ui.terminal.driver import driver_of

_LONGEST = 200


def set_title(app: App[Any], title: str) -> None:
    if driver := driver_of(app):
        driver.show_title(f"\x1b]0;{one_line(title[:_LONGEST])}\x07")


def alert(app: App[Any], sentence: str) -> None:
    """Ring and notify, unless the terminal has said that it has the focus."""
    driver = driver_of(app)
    if driver and not driver.focused:
        sequence = _notification(one_line(sentence[:_LONGEST]))
        if sequence and "TMUX" in os.environ:
            sequence = "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\"
        driver.write(sequence + "\x07")


def _notification(sentence: str) -> str:
    # Under tmux or SSH, only some of these variables are left to tell which terminal it is.
    names = " ".join(os.environ.get(name, "") for name in ("TERM", "TERM_PROGRAM", "LC_TERMINAL")).lower()
    if "kitty" in names or "KITTY_WINDOW_ID" in os.environ:
        return f"\x1b]99;;Smith: {sentence}\x1b\\"
    if "iterm" in names:
        return f"\x1b]9;Smith: {sentence}\x07"
    return "" if names.startswith("linux") else f"\x1b]777;notify;Smith;{sentence}\x07"
