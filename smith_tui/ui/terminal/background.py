"""Whether the terminal's background is light."""

import os
import re

from textual.message import Message

QUERY = "\x1b]11;?\x1b\\"
_REPLY = re.compile(r"\x1b\]11;rgba?:([0-9a-f]{1,4})/([0-9a-f]{1,4})/([0-9a-f]{1,4})", re.IGNORECASE)


class BackgroundReported(Message):
    """Sent to the app when the terminal answers, which some never do."""

    def __init__(self, light: bool) -> None:
        super().__init__()
        self.light = light


def guess_light() -> bool:
    """What the environment says, for a first paint that does not wait for the terminal."""
    return os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")


def read_reply(sequence: str) -> BackgroundReported | None:
    if not (match := _REPLY.match(sequence)):
        return None
    red, green, blue = (int(digits, 16) / (16 ** len(digits) - 1) for digits in match.groups())
    return BackgroundReported(light=0.299 * red + 0.587 * green + 0.114 * blue > 0.5)
