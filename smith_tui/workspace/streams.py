"""Read a text file of any size within bounded memory."""

import io
from pathlib import Path
from typing import BinaryIO, TextIO

from smith_tui.workspace.text import Decoded, decode, is_binary, printable

_SAMPLE = 2**20


def as_text(file: BinaryIO, path: Path) -> tuple[TextIO, Decoded] | None:
    """The file as text with LF line ends, and the start that its encoding was judged by. None for a binary file."""
    head = file.read(8000)
    if is_binary(head):
        return None
    head += file.read(_SAMPLE - len(head))
    is_whole = len(head) < _SAMPLE
    if not is_whole and b"\0" not in head[:8000]:
        head = head.rpartition(b"\n")[0] or head  # Half a character at the cut would look like an invalid byte.
    decoded = decode(head, None if len(head) < _SAMPLE // 2 and head.isascii() else path)  # .editorconfig costs time.
    if is_whole and not head.isascii():
        # The very text that an edit matches against. A stream's decoder counts invalid bytes differently.
        return io.StringIO(printable(decoded.text), newline=None), decoded
    file.seek(len(decoded.bom))
    return io.TextIOWrapper(file, decoded.encoding, errors="replace", newline=None), decoded
