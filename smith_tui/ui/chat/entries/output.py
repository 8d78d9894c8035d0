"""What a call printed or returned, made fit to read."""

import re

from smith_tui.ui.chat.blocks import Block, Fit, Plain, in_pieces
from smith_tui.workspace.limits import counted

# Colours, cursor movement and erasing, and a sequence still cut short. Any other escape stays, to be shown as text.
_STYLING = re.compile(r"\x1b\[[0-9;:?]*[A-HJKSTfhlmsu]|\x1b\(B|\x1b(?:\[[0-9;:?]*)?\Z")
_BACK_TO_START = re.compile(r"\x1b\[[01]?G")
_RUBBED_OUT = re.compile(r"[^\x08]\x08")
_GUTTER = "  │ "


def as_printed(output: str) -> str:
    """A command's output without its colours, and with each progress bar in its last state."""
    if "\x1b" in output:
        output = _STYLING.sub("", _BACK_TO_START.sub("\r", output))
    if "\r" in output or "\x08" in output:
        output = "\n".join(map(_last_state, output.split("\n")))
    return output.rstrip().lstrip("\n")


def whole(text: str) -> list[Block]:
    return [quoted(piece, "code") for piece in in_pieces(text)] if text else []


def ending(text: str, lines: int, earlier: int = 0) -> list[Block]:
    """The last lines, one row each. `earlier` counts lines that came before `text`."""
    if not text:
        return []
    hidden = earlier + text.count("\n") + 1 - lines
    if hidden <= 1 and not earlier:
        return [quoted(text, "clip")]
    last = "\n".join(text.rsplit("\n", lines)[-lines:])
    return [quoted(f"… {counted(max(hidden, earlier), 'earlier line')}", "clip", "faint"), quoted(last, "clip")]


def quoted(text: str, fit: Fit, role: str = "muted") -> Block:
    return Plain(text, role, _GUTTER, _GUTTER, lead_role="border", fit=fit)


def _last_state(line: str) -> str:
    states = [state for state in line.split("\r") if state.strip()]
    return _RUBBED_OUT.sub("", states[-1]).replace("\x08", "") if states else ""
