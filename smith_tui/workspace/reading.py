"""One page of a text file, or a picture."""

import asyncio
import hashlib
import os
from pathlib import Path
from typing import BinaryIO, TextIO

from smith_tui.model.errors import ToolError
from smith_tui.model.frozen import frozen
from smith_tui.model.messages import Image
from smith_tui.workspace.disk import MAX_BYTES, open_regular
from smith_tui.workspace.images import is_image, load_image
from smith_tui.workspace.limits import MAX_RESULT_BYTES, MAX_RESULT_LINES, counted
from smith_tui.workspace.streams import as_text

_CHUNK = 2**19
_MAX_COUNTED = 256 * 2**20


@frozen
class Page:
    text: str
    """With LF line ends. For a picture, its format and size."""
    first: int = 1
    """The number of the first line."""
    lines: int = 0
    notices: tuple[str, ...] = ()
    """Sentences for the model: what was cut, how to go on, a guessed encoding."""
    image: Image | None = None


async def read_page(path: Path, offset: int, limit: int | None) -> tuple[Page, str]:
    """The page, and the file's digest (empty if it is too large ever to be changed)."""
    with await asyncio.to_thread(open_regular, path) as file:
        size = os.fstat(file.fileno()).st_size
        head, digest = await asyncio.to_thread(_identify, file, size)
        if is_image(head):
            if size > MAX_BYTES:
                raise ToolError(f"{path} is an image of over {MAX_BYTES >> 20} MB. Shrink it first.")
            image, words = await asyncio.to_thread(lambda: load_image(file.read()))
            return Page(f"Read image file [{image.media_type}], {words}", image=image), digest
        opened = await asyncio.to_thread(as_text, file, path)
        if opened is None:
            raise ToolError(f"{path} is a binary file of {counted(size, 'byte')}. Inspect it with a command.")
        stream, decoded = opened
        window = await _window(stream, offset)
        text, lines, is_cut = _fit(window, min(limit or MAX_RESULT_LINES, MAX_RESULT_LINES))
        last = offset + lines - 1
        notices = [decoded.caveat] if decoded.caveat else []
        if is_cut:
            notices.append(
                f"Line {last} is over {MAX_RESULT_BYTES >> 10} KB and is cut here. Use grep or bash for the rest of it."
            )
        if len(text) < len(window):
            total = offset - 1 + await _count(stream, window) if size <= _MAX_COUNTED else None
            if total != last:
                of = f"{total}" if total else f"a file of {size >> 20:,} MB"
                notices.append(f"Showing lines {offset}-{last} of {of}. Use offset={last + 1} to continue.")
        return Page(text, offset, lines, tuple(notices)), digest


def _identify(file: BinaryIO, size: int) -> tuple[bytes, str]:
    head = file.read(16)
    content = hashlib.sha256(head)
    while size <= MAX_BYTES and (chunk := file.read(_CHUNK)):
        content.update(chunk)
    file.seek(0)
    return head, content.hexdigest() if size <= MAX_BYTES else ""


async def _window(stream: TextIO, offset: int) -> str:
    """The text from line `offset` on: all of it, or more than a page holds."""
    passed, last = 0, "\n"
    while chunk := await asyncio.to_thread(stream.read, _CHUNK):
        ends = chunk.count("\n")
        if passed + ends >= offset - 1:
            window = chunk.split("\n", offset - 1 - passed)[-1] + await asyncio.to_thread(stream.read, _CHUNK)
            if window:
                return window
        passed, last = passed + ends, chunk[-1]
    if offset > 1:
        total = counted(passed + (last != "\n"), "line")
        raise ToolError(f"Offset {offset} is past the end of the file, which has {total}.")
    return ""


def _fit(window: str, limit: int) -> tuple[str, int, bool]:
    """The whole lines that fit, and their number; or, flagged, the start of a first line that does not."""
    room = window[:MAX_RESULT_BYTES].encode()[:MAX_RESULT_BYTES].decode(errors="ignore")
    *whole, rest = room.split("\n", limit)
    if len(whole) < limit and len(room) == len(window):
        return room, len(whole) + bool(rest), False
    if not whole:
        return room, 1, True
    return room[: len(room) - len(rest)], len(whole), False


async def _count(stream: TextIO, start: str) -> int:
    """The lines in `start` and the rest of the stream."""
    lines, last = start.count("\n"), start[-1]
    while chunk := await asyncio.to_thread(stream.read, _CHUNK):
        lines, last = lines + chunk.count("\n"), chunk[-1]
    return lines + (last != "\n")
