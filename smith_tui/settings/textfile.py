"""Reading the user's own small text files, whichever editor saved them."""

import codecs
import json
import os
import stat
from contextlib import suppress
from pathlib import Path

from smith_tui.model.errors import SettingsError


class NoSuchFile(SettingsError):
    """Nothing is at the path. A link that leads nowhere is a plain `SettingsError`."""


def read_text(path: Path, max_bytes: int) -> str:
    """The text with LF line ends. Raises `SettingsError` naming the file, or `NoSuchFile`."""
    return decode(read_bytes(path, max_bytes), path)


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


def decode(data: bytes, path: Path) -> str:
    """The text with LF line ends. `path` only names the file in an error."""
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := as_text(data)):
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise SettingsError(f"{path}: this is not text, or it is damaged. Save it again as UTF-8.")


def as_text(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, less any BOM. Raises `UnicodeDecodeError` if one of the last two is damaged."""
    return data.decode(json.detect_encoding(data), "smith.windows-1252")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Files saved as Latin-1 or "ANSI" opened in earlier releases, so bytes that are not UTF-8 are read that way."""
    if not isinstance(error, UnicodeDecodeError) or error.encoding != "utf-8":
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("smith.windows-1252", _as_windows_1252)
