"""Finds the pastes that a terminal does not bracket: lines that come faster than anybody types."""

import math
import re
import unicodedata

from textual import events
from textual.message import Message

_BURST_GAP = 0.01
"""Seconds. An Enter that comes this soon after text was not pressed by hand."""
_ENTER_WAIT = 0.04
"""How long such an Enter waits for a further line. A script's text and Enter have none."""
_PASTE_WAIT = 0.15
"""How long a paste waits for its next piece."""
_LINES = re.compile(r"[^\r\n][\r\n]+[^\r\n]|[\r\n][^\r\n]+[\r\n]")


class Bursts:
    """Messages pass through in order. Call `release` if none follows within `patience` seconds."""

    def __init__(self) -> None:
        self._held: list[events.Key] = []
        self._after_text = self._is_paste = False
        self._text_at = -math.inf

    def feed(self, messages: list[Message], now: float) -> list[Message]:
        """`messages` came in one read."""
        if not self._held:
            self._after_text = now - self._text_at < _BURST_GAP
        passed: list[Message] = []
        for message in messages:
            if isinstance(message, events.Key) and _is_text(message):
                self._held.append(message)
            elif isinstance(message, events.Key) and self._found_paste():
                continue  # a control character in a paste, such as a form feed, is no key
            elif isinstance(message, events.Key | events.Paste):
                passed += [*self.release(), message]
            else:
                passed.append(message)
        if not self._found_paste() and not re.search(r"[^\r\n][\r\n]", self._text()):
            is_typing = bool(self._held) and self._held[-1].character not in ("\r", "\n")
            passed += self.release()
            self._text_at = now if is_typing else -math.inf
        return passed

    @property
    def patience(self) -> float | None:
        return _PASTE_WAIT if self._is_paste else _ENTER_WAIT if self._held else None

    def release(self) -> list[Message]:
        held: list[Message] = [*self._held]
        if self._found_paste():
            held = [events.Paste("".join(key.character or "" for key in self._held))]
        self._held, self._after_text, self._is_paste, self._text_at = [], False, False, -math.inf
        return held

    def _found_paste(self) -> bool:
        self._is_paste = self._is_paste or bool(_LINES.search(self._text()))
        return self._is_paste

    def _text(self) -> str:
        """What is held, after a stand-in for text that has just passed."""
        return "x" * self._after_text + "".join(key.character or "" for key in self._held)


def _is_text(key: events.Key) -> bool:
    if key.character is None:
        return False
    return key.key in ("enter", "ctrl+j", "tab") or unicodedata.category(key.character[0]) != "Cc"
