"""Text that is piped into Smith."""

import os
import select
import sys
from contextlib import suppress

from smith_tui.model.errors import SmithError
from smith_tui.settings.textfile import as_text

MAX_BYTES = 10_000_000
_PATIENCE = 3


def piped_input() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    if not select.select([sys.stdin], [], [], _PATIENCE)[0]:
        print(f"smith: waiting for piped input. If there is none, add < {os.devnull}", file=sys.stderr)
    data = sys.stdin.buffer.read(MAX_BYTES + 1)
    if not data:
        return ""
    if len(data) > MAX_BYTES:
        raise SmithError(
            f"The piped input is over {MAX_BYTES // 1_000_000} MB. Save it to a file and name that instead."
        )
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := as_text(data))[:8000]:
            return text
    raise SmithError("The piped input is not text. To attach an image, name it in the prompt: @picture.png")


def take_keys_from_terminal() -> None:
    if not os.isatty(0):
        terminal = os.open(os.ttyname(2), os.O_RDWR)
        os.dup2(terminal, 0)
        os.close(terminal)
        sys.stdin = open(0, closefd=False)  # noqa: SIM115
