"""The clipboard, through the terminal and through the system's own tools."""

import asyncio
import base64
import contextlib
import os
import re
import shutil
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Sequence
from typing import Any

from textual.app import App

from smith_tui.model.errors import SmithError
from smith_tui.ui.terminal.driver import driver_of

MAX_TERMINAL_BYTES = 750_000
"""Terminals drop or print a longer sequence."""

_SECONDS = 5
_PNG = b"\x89PNG\r\n\x1a\n"
_POWERSHELL_PNG = (
    "Add-Type -AssemblyName System.Windows.Forms; $image = [Windows.Forms.Clipboard]::GetImage(); if ($image) { "
    "$png = New-Object IO.MemoryStream; $image.Save($png, [Drawing.Imaging.ImageFormat]::Png); "
    "[BitConverter]::ToString($png.ToArray()).Replace('-', '') }"
)
# Each with the variable that says that its display is there.
_COPIERS = (
    (["pbcopy"], ""),
    (["wl-copy"], "WAYLAND_DISPLAY"),
    (["xclip", "-selection", "clipboard"], "DISPLAY"),
    (["xsel", "--clipboard", "--input"], "DISPLAY"),
    (["clip.exe"], ""),
)
_IMAGE_READERS = (
    (["wl-paste", "--type", "image/png"], "WAYLAND_DISPLAY"),
    (["xclip", "-selection", "clipboard", "-target", "image/png", "-out"], "DISPLAY"),
    (["pngpaste", "-"], ""),
    (["osascript", "-e", "the clipboard as «class PNGf»"], ""),
    (["powershell.exe", "-NoProfile", "-STA", "-Command", _POWERSHELL_PNG], ""),
)


async def copy(app: App[Any], text: str) -> str:
    """Returns a sentence that says what is known to have happened."""
    data = text.encode(errors="replace")
    driver = driver_of(app) if len(data) <= MAX_TERMINAL_BYTES else None
    if driver:
        driver.write(f"\x1b]52;c;{base64.b64encode(data).decode()}\x07")
    # By default tmux ignores that sequence, but sends one itself when asked to.
    in_tmux = "TMUX" in os.environ and await _run(["tmux", "load-buffer", "-w", "-"], data) is not None
    for command in _installed(_COPIERS):
        given = text.encode("utf-16", "replace") if command == ["clip.exe"] else data
        if await _run(command, given) is not None:
            if "SSH_CONNECTION" not in os.environ:
                return "Copied."
            break  # this machine's clipboard need not be the user's
    if in_tmux:
        return "Copied to tmux's buffer, and offered to the terminal's clipboard, which does not confirm it."
    if driver:
        return "Sent to the terminal's clipboard, which does not confirm it. If nothing pastes, allow OSC 52 there."
    return "Not copied: no clipboard tool worked, and the terminal cannot take this text. Use /export instead."


async def read_image() -> bytes:
    """The clipboard's image as a PNG. Raises `SmithError` if there is none."""
    commands = _installed(_IMAGE_READERS)
    if not commands:
        raise SmithError(
            "The clipboard cannot be read here: that needs a desktop with wl-paste, xclip, pngpaste or PowerShell. "
            "Paste the image's path instead."
        )
    for command in commands:
        output = await _run(command) or b""
        if output.startswith(_PNG):
            return output
        if digits := re.search(_PNG.hex().encode() + rb"[0-9a-f]*", output, re.IGNORECASE):
            with contextlib.suppress(ValueError):
                return bytes.fromhex(digits[0].decode())
    raise SmithError("There is no image in the clipboard. To paste text, use the terminal's own paste key.")


def _installed(tools: Sequence[tuple[list[str], str]]) -> list[list[str]]:
    return [
        command for command, display in tools if (not display or display in os.environ) and shutil.which(command[0])
    ]


async def _run(command: Sequence[str], given: bytes | None = None) -> bytes | None:
    """The output, or None if the tool failed."""
    # A tool that copies leaves a child behind to serve the text, which would hold a pipe open.
    stdin, stdout = (DEVNULL, PIPE) if given is None else (PIPE, DEVNULL)
    try:
        process = await asyncio.create_subprocess_exec(
            *command, stdin=stdin, stdout=stdout, stderr=DEVNULL, start_new_session=True
        )
    except OSError:
        return None
    try:
        output, _ = await asyncio.wait_for(process.communicate(given), _SECONDS)
    except TimeoutError:
        return None
    finally:
        if process.returncode is None:
            process.kill()
    return (output or b"") if process.returncode == 0 else None
