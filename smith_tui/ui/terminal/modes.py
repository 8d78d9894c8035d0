"""The terminal's modes: set for a full-screen app, and put back as they were found."""

import contextlib
import os
import re
import select
import termios
import time
import tty

from smith_tui.ui.terminal.keyboard import KITTY_FLAGS

_ATTRIBUTES_QUERY = b"\x1b[c"
_ATTRIBUTES_REPLY = re.compile(rb"\x1b\[\?[\d;]*c")
_REPLY_SECONDS = 0.5


class Modes:
    """Sets the modes when made. `write` and `restore` do nothing once the terminal is gone."""

    def __init__(self, keys: int, screen: int, kitty_keyboard: bool) -> None:
        self._keys, self._screen = keys, screen
        self._switches = _switches(kitty_keyboard)
        self._found = termios.tcgetattr(keys)
        raw = termios.tcgetattr(keys)
        raw[tty.IFLAG] &= ~(termios.IXON | termios.IXOFF | termios.ICRNL | termios.INLCR | termios.IGNCR)
        raw[tty.LFLAG] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN | termios.ISIG)
        raw[tty.CC][termios.VMIN], raw[tty.CC][termios.VTIME] = 1, 0
        termios.tcsetattr(keys, termios.TCSANOW, raw)
        self.typed_ahead = self._read(0).replace(b"\n", b"\r")
        """What was typed before now, with Enter as the key sent it."""
        self.write("".join(on for on, _ in self._switches).encode())

    def write(self, given: bytes) -> None:
        data = memoryview(given)
        with contextlib.suppress(OSError):
            while data:
                try:
                    data = data[os.write(self._screen, data) :]
                except BlockingIOError:  # another program left the terminal non-blocking
                    select.select([], [self._screen], [])

    def restore(self) -> None:
        # Mouse reports may still be on their way. The terminal answers in order, so its reply comes after the last.
        self.write("".join(off for _, off in reversed(self._switches)).encode() + _ATTRIBUTES_QUERY)
        deadline = time.monotonic() + _REPLY_SECONDS
        received = b""
        with contextlib.suppress(OSError, termios.error):
            while not _ATTRIBUTES_REPLY.search(received) and (left := deadline - time.monotonic()) > 0:
                if not (data := self._read(left)):
                    break
                received = received[-100:] + data
            termios.tcsetattr(self._keys, termios.TCSANOW, self._found)

    def _read(self, seconds: float) -> bytes:
        return os.read(self._keys, 1 << 16) if select.select([self._keys], [], [], seconds)[0] else b""


def _switches(kitty_keyboard: bool) -> list[tuple[str, str]]:
    switches = [
        ("\x1b[22;0t", "\x1b[23;0t"),  # keep the title
        ("\x1b[?1049h", "\x1b[?1049l"),  # the alternate screen
        ("\x1b[?25l", "\x1b[?25h"),  # no cursor
        ("\x1b[?7l", "\x1b[?7h"),  # no wrapping
        ("\x1b[?2004h", "\x1b[?2004l"),  # bracketed paste
        ("\x1b[?1004h", "\x1b[?1004l"),  # focus reports
        ("\x1b[?1000h\x1b[?1003h\x1b[?1006h", "\x1b[?1003l\x1b[?1000l\x1b[?1006l"),  # the mouse
    ]
    if kitty_keyboard:
        switches.append((f"\x1b[>{KITTY_FLAGS}u", "\x1b[<u"))
        if "TMUX" in os.environ:
            switches.append(("\x1b[>4;1m", "\x1b[>4m"))  # tmux reports Shift+Enter only in xterm's way
    return switches
