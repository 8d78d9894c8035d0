"""Reading the user's own small text files, whichever editor saved them."""

import codecs
import os
import stat
from contextlib import suppress
from pathlib import Path

from smith_tui.model.errors import SettingsError
from smith_tui.model.frozen import frozen

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKED_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")


class NoSuchFile(SettingsError):
    """Nothing is at the path. A link that leads nowhere is a plain `SettingsError`."""


@frozen
class TextFile:
    """A file's text with LF line ends, and how it was saved."""

    text: str = ""
    encoding: str = "utf-8"
    bom: bytes = b""
    line_end: str = "\n"

    def encode(self, text: str) -> bytes:
        """Other text, saved the same way."""
        return self.bom + text.replace("\n", self.line_end).encode(self.encoding)


def read_text(path: Path, max_bytes: int) -> str:
    """The text with LF line ends. Raises `SettingsError` naming the file, or `NoSuchFile`."""
    return decode(read_bytes(path, max_bytes), path).text


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        # Opening a pipe or a device could wait for ever.
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):
            kind = "a folder" if stat.S_ISDIR(mode) else "a pipe or a device"
            raise SettingsError(f"{path}: this is {kind}. Put a text file in its place.")
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except (FileNotFoundError, NotADirectoryError):
        if os.path.islink(path):
            raise SettingsError(f"{path}: this link leads nowhere. Mend or remove it.") from None
        raise NoSuchFile(f"{path}: there is no such file.") from None
    except OSError as error:
        raise SettingsError(f"{path}: cannot be read ({error.strerror}). Check the file and its folder.") from None
    if len(data) > max_bytes:
        raise SettingsError(f"{path}: larger than the limit of {max_bytes:,} bytes. Shorten it.")
    return data


def decode(data: bytes, path: Path) -> TextFile:
    """`path` only names the file in an error."""
    bom, encodings = _likely_encodings(data)
    for encoding in encodings:
        with suppress(UnicodeDecodeError):
            text = codecs.decode(data[len(bom) :], encoding)
            if "\0" not in text:
                line_end = next((end for end in ("\r\n", "\n", "\r") if end in text), "\n")
                return TextFile(text.replace("\r\n", "\n").replace("\r", "\n"), encoding, bom, line_end)
    raise SettingsError(f"{path}: this is not text, or it is damaged. Save it again as UTF-8.")


def _likely_encodings(data: bytes) -> tuple[bytes, tuple[str, ...]]:
    for encoding in _MARKED_ENCODINGS:
        if data.startswith(bom := "\ufeff".encode(encoding)):
            return bom, (encoding,)
    if b"\0" in data:
        # In UTF-16, the high half of every ASCII character is zero.
        return b"", ("utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be",)
    return b"", ("utf-8", "cp1252", "latin-1")
